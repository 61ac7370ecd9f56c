"""The gas in one table, which has a row per reading, a column per sensor, or one sensor's readings."""

from dataclasses import dataclass

import numpy as np

from olfactbot.arrays import Floats, Ints
from olfactbot.errors import UserError
from olfactbot.readings.calibrated import predicted
from olfactbot.readings.columns import Given, gas_in, sensor_columns, split_unit, unit_of
from olfactbot.readings.positions import Positions, sensor_key
from olfactbot.readings.roles import find, naming
from olfactbot.tables import Table
from olfactbot.tables.cells import name_key
from olfactbot.tables.notices import say
from olfactbot.units import gas_name

MOST_READINGS = 20_000_000


@dataclass(frozen=True, eq=False)
class Log:
    """Each array has an entry per reading."""

    table: Table
    columns: list[str]
    """The one that holds the gas, or one for each of `names`."""
    values: Floats
    rows: Ints
    sensors: Ints
    """Positions in `names`."""
    names: list[str]
    """As the table spells them. There are none if it does not tell its sensors apart."""
    label: str | None = None
    """The column of names."""

    def column(self, reading: int) -> str:
        """The column in which a reading stands."""
        return self.columns[self.sensors[reading] if len(self.columns) > 1 else 0]


def read_log(table: Table, given: Given, positions: Positions | None) -> Log:
    """Read a table's gas, and which sensor read it. `positions` lists the sensors that stay in place."""
    label = found.name if (found := find(table, "sensor", given)) else None
    names, gas = [], predicted(table, given)
    if positions and not label:
        if not gas and (columns := sensor_columns(positions.names, table.names)):
            return _by_column(table, columns, positions, given)
        found = find(table, "name", given)
        if found and set(map(sensor_key, table.head(found.name))) & set(map(sensor_key, positions.names)):
            label = found.name
        elif not (names := _named_by_file(table, positions.names)) and given.track is None:
            raise UserError(
                f"{table.path} has no column 'sensor' or 'exposure' to say where each row was read."
                if gas
                else f"{table.path} has no column for any sensor in {positions.path}, such as "
                f"'{positions.names[0]}'. Head each column with its sensor's name, name the file after its "
                f"sensor, or add a column 'sensor'; if that has another name, give {naming('sensor')}."
            )
    check_size(table, len(table))
    column, values = gas or _concentration(table, given)
    sensors = np.zeros(len(table), int)
    if label and (any(cells := table.text(label)) or positions):
        numbers = {cell: number for number, cell in enumerate(dict.fromkeys(cells))}
        names, sensors = list(numbers), np.array([numbers[cell] for cell in cells])
    return Log(table, [column], values, np.arange(len(table)), sensors, names, label)


def check_size(table: Table, readings: int) -> None:
    if readings > MOST_READINGS:
        raise UserError(f"{table.path} is over the limit of {MOST_READINGS:,} readings. Split it by time.")


def _named_by_file(table: Table, listed: list[str]) -> list[str]:
    """The one sensor that the file or its folder is named after, as north_may.csv is after north."""
    for title in map(name_key, (table.path.stem, table.path.parent.name)):
        whole = [name for name in listed if title in (key := sensor_key(name), f"sensor_{key}")]
        # A number within a longer name may belong to a date.
        parts = [name for name in listed if f"_{sensor_key(name)}_" in f"_{title}_" and not name.isdigit()]
        if len(whole) == 1:
            return whole
        if len(parts) == 1:
            say(f"{table.path}: took this to be the log of sensor {parts[0]}.")
            return parts
    return []


def _concentration(table: Table, given: Given) -> tuple[str, Floats]:
    found = [name for name in table.names if split_unit(name)[1]]
    if chosen := find(table, "gas", given):
        found = [chosen.name]
    elif given.column:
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


def _by_column(table: Table, found: dict[int, str], positions: Positions, given: Given) -> Log:
    if unplaced := [name for name in table.names if split_unit(name)[1] and name not in found.values()]:
        say(f"{table.path}: left out {', '.join(unplaced)}, with no position in {positions.path}.")
    first, *others = columns = list(found.values())
    kind = unit_of(table, first, given), gas_in(first)
    if odd := next((c for c in others if (unit_of(table, c, given), gas_in(c)) != kind), None):
        raise UserError(f"{table.path}: '{first}' and '{odd}' differ in gas or unit. Convert one.")
    check_size(table, len(table) * len(found))
    values = table.numbers(columns)
    rows, sensors = np.nonzero(~np.isnan(values))
    return Log(table, columns, values[rows, sensors], rows, sensors, [positions.names[at] for at in found])
