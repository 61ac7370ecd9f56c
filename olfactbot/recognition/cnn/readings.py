"""An estimate from a file: a table of readings, the car's gas map, or one map of a dataset."""

from pathlib import Path

import numpy as np

from olfactbot.arrays import Bools, Floats
from olfactbot.errors import UserError
from olfactbot.io.archives import read_arrays
from olfactbot.io.versions import check_version
from olfactbot.locating.car_log import is_car_log
from olfactbot.mapping import gas_map
from olfactbot.readings.columns import Given
from olfactbot.readings.loading import read_survey
from olfactbot.recognition.cnn import archive
from olfactbot.recognition.cnn.dataset import LEVEL_M, Dataset
from olfactbot.recognition.cnn.model import Estimate, Model
from olfactbot.tables import read_table
from olfactbot.tables.notices import say

SOURCE = ["source_x_m", "source_y_m"]
CAR_HIGHEST_M = 0.5
MIN_CONFIDENCE = 0.9
NOT_A_MAP = "is neither the car's gas_map.npz nor a dataset. Give one of those, or a table."


def predict_file(
    model: str | Path | Model, path: str | Path, *, given: Given | None = None, number: int | None = None
) -> Estimate:
    """`path` may be the folder of a search. `number` picks a dataset's map, counting from 0."""
    model, path, given = Model.load(model), Path(path), given or Given()
    path = path / "gas_map.npz" if path.is_dir() else path
    arrays = read_arrays(path, archive.MAX_BYTES, NOT_A_MAP) if path.suffix.lower() == ".npz" else None
    if arrays is not None and given != Given(background=given.background):
        raise UserError(f"{path} is not a table. Leave out `sensors`, `column` and `missing`.")
    if arrays is not None and archive.is_kind(arrays, "dataset"):
        return _from_dataset(model, path, number)
    if number is not None:
        raise UserError(f"{path} is not a dataset. Leave out `number`.")
    points_m, values = _table(path, given, model) if arrays is None else _car_map(path, arrays, model)
    try:
        return model.predict_from(points_m, values - (given.background or 0))
    except UserError as error:
        raise UserError(f"{path}: {error}") from None


def at_height(heights_m: Floats, height_m: float, path: Path, cure: str) -> Bools:
    """The readings at the maps' height."""
    level = np.abs(heights_m - height_m) <= LEVEL_M
    if not level.any():
        span = f"{heights_m.min():g} to {heights_m.max():g} m"
        raise UserError(
            f"{path}: the maps are at {height_m:g} m, and z_m, from {span}, is never near it. {cure}"
        )
    if not level.all():
        say(f"{path}: left out {(~level).sum():,} readings over {LEVEL_M:g} m from z = {height_m:g} m.")
    return level


def _from_dataset(model: Model, path: Path, number: int | None) -> Estimate:
    dataset = Dataset.load(path)
    if (number is None and len(dataset) > 1) or not 0 <= (number or 0) < len(dataset):
        raise UserError(
            f"{path} holds {len(dataset)} maps. Choose one with `number`, from 0 to {len(dataset) - 1}."
        )
    return model.predict(dataset.select(np.arange(len(dataset)) == (number or 0)).like(model.dataset).maps[0])


def _table(path: Path, given: Given, model: Model) -> tuple[Floats, Floats]:
    table = read_table(path, given.missing)
    if is_car_log(table):
        raise UserError(f"{path} is a car's log. Give its folder, or the gas_map.npz beside it.")
    if all(name in table for name in SOURCE) and np.ptp(table.complete(SOURCE)[1], axis=0).any():
        raise UserError(
            f"{path} holds the maps of several sources. Make it a dataset, and pick one with `number`."
        )
    survey = read_survey(table, given, needs_wind=False, raw=True, convert=False)
    height_m = model.dataset.height_m
    if (survey.ends_m != survey.points_m).any():
        raise UserError(f"{path} has beams, and a map needs points. Use `olfactbot locate`.")
    # Without z_m, the heights read as 0.
    if height_m is not None and ("z_m" in table or survey.points_m[:, 2].any()):
        cure = "Train on maps at their height, from `olfactbot cnn dataset --height`."
        survey = survey.select(at_height(survey.points_m[:, 2], height_m, path, cure))
    return survey.points_m[:, :2], survey.values


def _car_map(path: Path, arrays: archive.Arrays, model: Model) -> tuple[Floats, Floats]:
    """The cells that the car came near."""
    try:
        check_version(path, int(arrays["format"]), gas_map.FORMAT)
        points_m = np.stack(np.meshgrid(arrays["xs_m"], arrays["ys_m"]), axis=-1).astype(float)
        visited = (arrays["confidence"] >= MIN_CONFIDENCE) & np.isfinite(points_m).all(axis=2)
        points_m, values = points_m[visited], arrays["mean_ppm"][visited].astype(float)
    except UserError:
        raise
    except (LookupError, ValueError, TypeError):
        raise UserError(f"{path} {NOT_A_MAP}") from None
    if (height_m := model.dataset.height_m or 0) > CAR_HIGHEST_M:
        raise UserError(
            f"{path}: the car smells near the floor, and the model's maps are at {height_m:g} m. Train on a "
            "dataset from `olfactbot cnn dataset --height 0.15`, or at your sensors' own height."
        )
    # The map's kernel reaches into the furniture.
    in_air = model.dataset.air[model.dataset.frame.index(model.dataset.frame.pixels(points_m))]
    return points_m[in_air], values[in_air]
