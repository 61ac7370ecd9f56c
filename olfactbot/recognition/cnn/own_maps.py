"""A dataset from the user's own maps, simulated or measured."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from olfactbot.arrays import Floats, number_rows
from olfactbot.errors import UserError
from olfactbot.readings.columns import FARTHEST_M, Given
from olfactbot.readings.loading import read_survey
from olfactbot.recognition.cnn.dataset import HEIGHT_M, LEVEL_M, Dataset, check_count
from olfactbot.recognition.cnn.frame import PIXELS, Frame
from olfactbot.recognition.cnn.model import MIN_PLACES
from olfactbot.recognition.cnn.readings import SOURCE, at_height
from olfactbot.tables import Table, read_table

WIND = ["u_m_s", "v_m_s"]


def read_maps(
    path: str | Path,
    *,
    column: str | None = None,
    missing: Sequence[str] = (),
    height_m: float | None = None,
    pixels: int = PIXELS,
) -> Dataset:
    """From a table with a row per point of each map. Rows with the same source make one map."""
    table = read_table(path, missing)
    if lacking := [name for name in (*SOURCE, "x_m", "y_m") if name not in table]:
        raise UserError(
            f"{table.path} has no column {lacking[0]}. Give a row for each point of each map, with "
            "source_x_m, source_y_m, x_m, y_m and the gas."
        )
    table, height_m = _one_level(table, height_m)
    table, sources_m = table.complete(SOURCE)
    numbers = number_rows(list(sources_m.T))
    check_count(int(numbers.max()) + 1)
    maps = []
    for number in range(numbers.max() + 1):
        survey = read_survey(
            table.select(numbers == number), Given(column=column), needs_wind=False, raw=True, convert=False
        )
        maps.append(np.column_stack([survey.points_m[:, :2], survey.values]))
    winds = table.complete(["x_m", "y_m", *WIND])[1] if any(name in table for name in WIND) else None
    try:
        return from_points(maps, sources_m[np.unique(numbers, return_index=True)[1]], winds, height_m, pixels)
    except UserError as error:
        raise UserError(f"{table.path}: {error}") from None


def from_points(
    maps: Sequence[ArrayLike],
    sources_m: ArrayLike,
    winds: ArrayLike | None = None,
    height_m: float | None = None,
    pixels: int = PIXELS,
) -> Dataset:
    """Each map has rows of x, y and concentration. `winds` has rows of x, y, u and v, at the maps' height."""
    check_count(len(maps))
    sources_m = _rows(sources_m, 2, "The sources", 1)
    if len(sources_m) != len(maps):
        raise UserError(f"There are {len(maps)} maps and {len(sources_m)} sources. Give a source for each.")
    samples = [
        _rows(each, 3, f"The map of the source at ({x_m:g}, {y_m:g})", MIN_PLACES)
        for each, (x_m, y_m) in zip(maps, sources_m, strict=True)
    ]
    corners_m = np.vstack([extreme(each[:, :2], axis=0) for each in samples for extreme in (np.min, np.max)])
    low_m, high_m = corners_m.min(axis=0), corners_m.max(axis=0)
    if (stray := (np.abs(sources_m - (low_m + high_m) / 2) > high_m - low_m).any(axis=1)).any():
        x_m, y_m = sources_m[stray][0]
        raise UserError(
            f"The source at ({x_m:g}, {y_m:g}) is far outside the maps. Give it in their coordinates."
        )
    frame = Frame.covering(np.vstack([corners_m, sources_m]), pixels)

    def resampled(rows: Floats, column: int) -> Floats:
        return frame.resample(frame.pixels(rows[:, :2]), rows[:, column])

    wind_m_s = np.zeros((4, *frame.shape), np.float32)
    if winds is not None:
        winds = _rows(winds, 4, "The wind", MIN_PLACES)
        wind_m_s[0::2], wind_m_s[1::2] = resampled(winds, 2), resampled(winds, 3)
    wholes = np.array([resampled(each, 2) for each in samples], np.float32)
    return Dataset(frame, wholes, sources_m, np.ones(frame.shape, bool), wind_m_s, height_m)


def _rows(given: ArrayLike, width: int, what: str, fewest: int) -> Floats:
    rows = np.asarray(given, float)
    if rows.ndim != 2 or rows.shape[1] != width or len(rows) < fewest:
        raise UserError(f"{what} must have {fewest} or more points, each a row of {width} numbers.")
    if not ((np.abs(rows) < 1e30).all() and (np.abs(rows[:, :2]) < FARTHEST_M).all()):
        raise UserError(f"{what}: a number is missing or absurdly large. Leave out its row.")
    return rows


def _one_level(table: Table, height_m: float | None) -> tuple[Table, float | None]:
    if "z_m" not in table:
        return table, height_m
    table, heights_m = table.complete(["z_m"])
    if height_m is None:
        height_m = float(np.median(heights_m)) if np.ptp(heights_m) <= LEVEL_M else HEIGHT_M
    return table.select(
        at_height(heights_m[:, 0], height_m, table.path, "Choose one with `height_m`.")
    ), height_m
