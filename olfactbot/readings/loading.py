"""A table with a row per reading, or with a column per sensor, as a Survey."""

from dataclasses import replace

import numpy as np

from olfactbot.arrays import Floats, Ints, number_rows
from olfactbot.errors import UserError, suggest
from olfactbot.readings import columns, weather
from olfactbot.readings.calibrated import gains_and_zeros, predicted
from olfactbot.readings.columns import (
    HIGHEST_VALUE,
    SENSOR_COLUMNS,
    Given,
    first_of,
    gas_in,
    sensor_columns,
    split_unit,
)
from olfactbot.readings.positions import Positions, sensor_key
from olfactbot.readings.survey import Survey
from olfactbot.tables import Table
from olfactbot.tables.cells import name_key
from olfactbot.tables.clock import times_s
from olfactbot.tables.notices import say, say_left_out
from olfactbot.units import gas_name

MOST_READINGS = 20_000_000
GAP_MARKER = -99
CLEAN_AIR = "clean air"
"""A recording of the car's begins with this exposure, which was measured nowhere in particular."""


def read_survey(
    table: Table, given: Given, needs_wind: bool, raw: bool = False, convert: bool = True
) -> Survey:
    """With `raw`, readings may have no unit and sensors no height. Only `convert` needs the gas and air."""
    positions = None if given.sensors is None else Positions.read(given.sensors, raw)
    label = first_of(table, SENSOR_COLUMNS)
    if positions and not label:
        if predicted(table, given):
            raise UserError(
                f"{table.path} has no column 'sensor' or 'exposure' to say where each row was read."
            )
        column, values, rows, sensors = _by_column(table, positions, given)
        names, points_m, ends_m = positions.names, positions.points_m[sensors], positions.ends_m[sensors]
    else:
        _check_size(table, 1)
        column, values = predicted(table, given) or _concentration(table, given)
        rows = np.arange(len(table))
        names, sensors, points_m, ends_m = _by_row(table, label, positions, raw)
    unit = columns.unit_of(table, column, given)
    if unit is None and not raw:
        raise UserError(f"{table.path}: what unit is column '{column}' in? Give `unit` as ppm, ppb or mg/m3.")
    per_unit = (
        weather.mg_m3_per_unit(table, column, unit, given)
        if unit and convert
        else np.full(len(table), np.nan)
    )
    winds = None if raw else weather.winds_m_s(table, given, needs_wind)
    # Noise can dip below zero, but a whole number far below it stands for a gap.
    marker = (
        (values <= GAP_MARKER) & (-values > np.nanmax(values, initial=0) / 2) & (values == values.round())
    )
    if len(huge := np.flatnonzero((np.abs(values) > HIGHEST_VALUE) | (marker & (unit is not None)))):
        raise UserError(
            f"{table.path}, row {table.rows[rows[huge[0]]]}: {values[huge[0]]:g} is no concentration. "
            "If it marks a gap, name it with `missing`."
        )
    gains, zeros = gains_and_zeros(names, given)
    values = gains[sensors] * (values - zeros[sensors])
    times, stability = times_s(table), weather.stability(table, given)
    survey = Survey(
        values=values,
        unit=unit or "",
        mg_m3_per_unit=per_unit[rows],
        sensors=sensors,
        names=names,
        points_m=points_m,
        ends_m=ends_m,
        times_s=None if times is None else times[rows],
        winds_m_s=None if winds is None else winds[rows],
        stability=None if stability is None else stability[rows],
        background=given.background,
        noise=given.noise,
    )
    if label and name_key(label) == "exposure":
        if not given.calibration:
            say(f"{table.path}: took the ppm typed while recording. To read the sensors, give `calibration`.")
        clean = np.array(table.text(label)) == CLEAN_AIR
        if given.background is None and np.isfinite(values[clean]).any():
            survey = replace(survey, background=float(np.nanmedian(values[clean])))
        survey, rows = survey.select(~clean), rows[~clean]
    return _complete(survey, table, rows)


def _check_size(table: Table, per_row: int) -> None:
    if len(table) * per_row > MOST_READINGS:
        raise UserError(f"{table.path} is over the limit of {MOST_READINGS:,} readings. Split it by time.")


def _concentration(table: Table, given: Given) -> tuple[str, Floats]:
    found = [name for name in table.names if split_unit(name)[1]]
    if given.column:
        found = [table.name(given.column)]
    elif len(found) > 1 and given.gas:
        found = [name for name in found if gas_in(name) == gas_name(given.gas)] or found
    elif not found:
        found = [
            name
            for name in table.names
            if gas_in(name) or name_key(name) in ("concentration", "value", "reading")
        ]
    if not found:
        raise UserError(
            f"{table.path}: which column holds the gas? Name it with its gas and unit, as in ch4_ppm, or "
            "give `column`. For a column per sensor, give their positions with `sensors`."
        )
    if len(found) > 1:
        raise UserError(
            f"{table.path}: both '{found[0]}' and '{found[1]}' hold a gas. Choose one with `column`; or, if "
            "each is a sensor, give their positions with `sensors`."
        )
    return found[0], table.numbers(found)[:, 0]


def _by_row(
    table: Table, label: str | None, positions: Positions | None, flat: bool
) -> tuple[list[str], Ints, Floats, Floats]:
    cells = table.text(label) if label else []
    if label is None or not any(cells):
        points_m, ends_m = columns.positions_m(table, flat)
        sensors = number_rows(list(np.hstack([points_m, ends_m]).T))
        return [str(number + 1) for number in range(sensors.max() + 1)], sensors, points_m, ends_m
    spellings = {sensor_key(cell): cell for cell in reversed(dict.fromkeys(cells))}
    names = positions.names if positions else [spellings[key] for key in sorted(spellings)]
    numbers = {sensor_key(name): number for number, name in enumerate(names)}
    known = {cell: numbers.get(sensor_key(cell), -1) for cell in dict.fromkeys(cells)}
    sensors = np.array([known[cell] for cell in cells])
    if positions is None:
        return names, sensors, *columns.positions_m(table, flat)
    if stray := next((cell for cell in known if known[cell] < 0 and cell not in ("", CLEAN_AIR)), None):
        raise UserError(
            f"{table.place(cells.index(stray), label)}: {positions.path} has no '{stray}'. "
            + suggest(stray, names)
        )
    unplaced = np.where(sensors < 0, np.nan, 0)[:, None]
    return names, sensors, positions.points_m[sensors] + unplaced, positions.ends_m[sensors]


def _by_column(table: Table, positions: Positions, given: Given) -> tuple[str, Floats, Ints, Ints]:
    """One column's name, which stands for all; then each reading's value, row and sensor."""
    found = sensor_columns(positions.names, table.names)
    if not found:
        raise UserError(
            f"{table.path} has no column for any sensor in {positions.path}, such as '{positions.names[0]}'. "
            "Head each column with its sensor's name, or add a column 'sensor'."
        )
    if absent := [name for place, name in enumerate(positions.names) if place not in found]:
        say(f"{table.path}: no column for {', '.join(absent)}, which {positions.path} lists.")
    if unplaced := [name for name in table.names if split_unit(name)[1] and name not in found.values()]:
        say(f"{table.path}: left out {', '.join(unplaced)}, with no position in {positions.path}.")
    first, *others = found.values()
    kind = columns.unit_of(table, first, given), gas_in(first)
    if odd := next((c for c in others if (columns.unit_of(table, c, given), gas_in(c)) != kind), None):
        raise UserError(f"{table.path}: '{first}' and '{odd}' differ in gas or unit. Convert one.")
    _check_size(table, len(found))
    values = table.numbers(list(found.values()))
    rows, places = np.nonzero(~np.isnan(values))
    return first, values[rows, places], rows, np.array(list(found))[places]


def _complete(survey: Survey, table: Table, rows: Ints) -> Survey:
    keep = np.ones(len(survey), bool)
    for what, values in (
        ("a reading", survey.values),
        ("a position", survey.points_m.sum(axis=1)),
        ("the wind", survey.winds_m_s),
        ("a time", survey.times_s),
    ):
        if values is not None:
            lacking = keep & np.isnan(values)
            keep &= ~lacking
            if not keep.any():
                raise UserError(f"{table.path}: every row lacks {what}.")
            say_left_out(table.path, np.unique(table.rows[rows[lacking]]).tolist(), f"lacking {what}")
    return survey if keep.all() else survey.select(keep)
