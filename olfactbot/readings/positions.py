"""A table of where each sensor stands."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.errors import UserError
from olfactbot.readings import columns
from olfactbot.readings.columns import SENSOR_COLUMNS, first_of
from olfactbot.tables import TableLike, read_table
from olfactbot.tables.cells import name_key


@dataclass(frozen=True)
class Positions:
    path: Path
    names: list[str]
    points_m: Floats
    ends_m: Floats

    @classmethod
    def read(cls, path: TableLike, flat: bool = False) -> "Positions":
        table = read_table(path)
        label = first_of(table, (*SENSOR_COLUMNS, "name", "id"))
        if label is None:
            raise UserError(f"{table.path} has no column 'sensor'. Add one, with the name of each.")
        names, (points_m, ends_m) = table.text(label), columns.positions_m(table, flat)
        keys = [sensor_key(name) for name in names]
        if len(lacking := np.flatnonzero(np.isnan(points_m).any(axis=1))):
            raise UserError(f"{table.place(lacking[0], label)}: this sensor lacks a position. Add it.")
        if len(set(keys)) < len(keys):
            again = next(row for row, key in enumerate(keys) if keys.index(key) < row)
            raise UserError(f"{table.place(again, label)}: '{names[again]}' is listed twice. Keep one.")
        return cls(table.path, names, points_m, ends_m)


def sensor_key(name: str) -> str:
    """What two spellings of a sensor's name, or of a recording's spot, have in common.

    >>> sensor_key("Exposure 3") == sensor_key("3")
    True
    """
    return name_key(name).removeprefix("exposure_")
