"""Readings and concentrations out of a user's table."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from olfactbot.arrays import Bools, Floats, Ints
from olfactbot.calibration.folds import MIN_EXPOSURES
from olfactbot.calibration.model import Model
from olfactbot.calibration.placeholders import concentration_placeholder, reading_placeholder
from olfactbot.calibration.scaling import MAX_VALUE
from olfactbot.errors import UserError
from olfactbot.tables import Table, read_table
from olfactbot.tables.cells import name_key
from olfactbot.tables.notices import say
from olfactbot.units import MOLAR_MASS_G_MOL, OTHER_NAMES

EXPOSURE_COLUMN = "exposure"
BOOKKEEPING = re.compile(
    r"(elapsed_|unix_)?(time|timestamp|elapsed|date|datetime|epoch|millis|second|minute|hour|day)s?(_\w{1,7})?"
    r"|t_m?s|index|id|row|no|(sample|run|trial|exposure|repeat|cycle)(_id|_no|_number)?|unnamed_0"
)
# A reference analyser near zero may read below it, by up to this share of its highest reading.
ZERO_NOISE = 0.05
MIN_ROWS, MAX_INPUTS, MAX_TARGETS = 5, 2000, 32
SWITCH = dict.fromkeys(["1", "on", "true", "yes"], True) | dict.fromkeys(["0", "off", "false", "no"], False)


@dataclass(frozen=True)
class Dataset:
    """The complete rows of `table`. `exposures` labels the rows that are held out together."""

    table: Table
    inputs: list[str]
    targets: list[str]
    readings: Floats
    concentrations: Floats
    exposures: Ints | None


def gas_of(column: str) -> str | None:
    """The gas of a column named like `ethanol_ppm` or `CH4 (ppm)`."""
    spelling, _, unit = name_key(column).rpartition("_")
    gas = OTHER_NAMES.get(spelling, spelling)
    return gas if unit == "ppm" and gas in MOLAR_MASS_G_MOL else None


def dataset_of(
    table: Table, targets: Sequence[str], inputs: Sequence[str] | None = None, group: str | None = None
) -> Dataset:
    """`inputs` default to the other numeric columns, and `group` to a column called "exposure"."""
    targets = list(dict.fromkeys(map(table.name, targets)))
    if group is None and EXPOSURE_COLUMN in table:
        group = EXPOSURE_COLUMN
    taken = [*targets, *([table.name(group)] if group else [])]
    inputs = list(dict.fromkeys(map(table.name, inputs))) if inputs else default_inputs(table, taken)
    if both := [name for name in inputs if name in targets]:
        raise UserError(f"'{both[0]}' is both an input and a target. Give it as one or the other.")
    if len(inputs) > MAX_INPUTS or len(targets) > MAX_TARGETS:
        raise UserError(f"The limits are {MAX_INPUTS:,} inputs and {MAX_TARGETS} targets. Choose fewer.")
    table, values = table.complete([*targets, *inputs])
    concentrations, readings = np.hsplit(values, [len(targets)])
    for name, column in zip(targets, concentrations.T, strict=True):
        _refuse_overflow(table, name, column)
        _refuse_placeholder(table, name, column, concentration_placeholder(column))
        if column.min() < -ZERO_NOISE * column.max():
            raise UserError(
                f"{table.place(int(column.argmin()), name)}: a concentration cannot be {column.min():.12g}. "
                "Correct the column's zero, or if this is a placeholder, add it to `missing`."
            )
        if below := np.count_nonzero(column < 0):
            say(f"{table.path}: took '{name}' as 0 in the {below:,} rows where it is slightly negative.")
    _check_readings(table, inputs, readings)
    exposures = np.unique(table.text(group), return_inverse=True)[1] if group else None
    return Dataset(table, inputs, targets, readings, np.maximum(concentrations, 0), exposures)


def dataset_for(model: Model, path: str | Path, missing: Iterable[str] = ()) -> Dataset:
    """The columns that `model` knows, from another table."""
    table = read_table(path, [*missing, *model.missing])
    _require(table, [*model.inputs, *model.targets])
    return dataset_of(table, model.targets, model.inputs)


def check_trainable(data: Dataset) -> None:
    path = data.table.path
    if len(data.table) < MIN_ROWS:
        raise UserError(f"{path} has {len(data.table)} complete rows. Training needs at least {MIN_ROWS}.")
    for name, column in zip(data.targets, data.concentrations.T, strict=True):
        if not np.ptp(column):
            raise UserError(f"{path}: '{name}' is {column[0]:g} in every row. Add other concentrations.")
    if not np.ptp(data.readings, axis=0).any():
        raise UserError(f"{path}: no input ever changes. Check the sensors, and the columns in `inputs`.")
    if data.exposures is not None and data.exposures.max() + 1 < MIN_EXPOSURES:
        raise UserError(f"{path} labels under {MIN_EXPOSURES} exposures, so none can be held out. Add more.")


def readings_of(table: Table, inputs: Sequence[str]) -> Floats:
    """For every row, with NaN where there is none."""
    _require(table, inputs)
    readings = table.numbers(inputs)
    _check_readings(table, inputs, readings)
    return readings


def cycles_of(
    table: Table, inputs: Sequence[str] | None, state: str | None
) -> tuple[Floats, list[str], Bools | None]:
    """A log's readings, their names, and when the source was on if the column `state` says."""
    names = (
        [*map(table.name, inputs)] if inputs else default_inputs(table, [table.name(state)] if state else [])
    )
    table, readings = table.complete(names)
    _check_readings(table, names, readings)
    if not state:
        return readings, names, None
    cells = table.text(state)
    words = [cell.lower().removesuffix(".0") for cell in cells]
    for row, word in enumerate(words):
        if word not in SWITCH:
            raise UserError(f"{table.place(row, state)}: '{cells[row]}' is neither on nor off. Write 1 or 0.")
    return readings, names, np.array([SWITCH[word] for word in words])


def default_inputs(table: Table, taken: Sequence[str]) -> list[str]:
    """Every other numeric column, but for those that would hand the model its answer or be absent in use."""
    gases = {gas_of(name) for name in taken} - {None}
    inputs: list[str] = []
    passed: list[str] = []
    for name in table.numeric_names():
        if name not in taken:
            other_gas = gases and gas_of(name) and gas_of(name) not in gases
            bookkeeping = BOOKKEEPING.fullmatch(name_key(name)) or _is_unnamed_counter(table, name)
            (passed if other_gas or bookkeeping or _is_prediction(table, name) else inputs).append(name)
    if passed:
        say(f"{table.path}: not inputs, as times, counters, predictions or other gases: {', '.join(passed)}.")
    if not inputs:
        raise UserError(f"{table.path} has no column of readings to learn from. Name them with `inputs`.")
    return inputs


def _is_prediction(table: Table, name: str) -> bool:
    target, _, ending = name.rpartition("_")
    return ending in ("predicted", "low", "high") and f"{target}_predicted" in table


def _is_unnamed_counter(table: Table, name: str) -> bool:
    if name != "column_1" or len(table) < 3:
        return False
    steps = np.diff(table.numbers([name])[:, 0])
    return bool(steps.min() > 0 and steps.std() < 0.1 * steps.mean())


def _require(table: Table, names: Sequence[str]) -> None:
    if lacking := [name for name in names if name not in table]:
        raise UserError(
            f"{table.path} lacks columns that the model needs: {', '.join(lacking)}. Add or rename them."
        )


def _check_readings(table: Table, inputs: Sequence[str], readings: Floats) -> None:
    for name, column in zip(inputs, readings.T, strict=True):
        _refuse_overflow(table, name, column)
        _refuse_placeholder(table, name, column, reading_placeholder(column))


def _refuse_overflow(table: Table, name: str, column: Floats) -> None:
    if len(rows := np.flatnonzero(np.abs(column) >= MAX_VALUE)):
        raise UserError(
            f"{table.place(rows[0], name)}: {column[rows[0]]:g} is no measurement. Empty the cell."
        )


def _refuse_placeholder(table: Table, name: str, column: Floats, placeholder: float | None) -> None:
    if placeholder is not None:
        rows = np.flatnonzero(column == placeholder)
        raise UserError(
            f"{table.place(rows[0], name)}: {placeholder:.12g} looks like a placeholder, not a measurement "
            f"({len(rows):,} in this column). Give `missing` {placeholder:.12g} to treat it as empty."
        )
