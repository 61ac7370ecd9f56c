"""A table of named places, such as where each sensor stands."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.errors import UserError
from olfactbot.io.coordinates import LocalFrame
from olfactbot.readings.columns import Given
from olfactbot.readings.places import frame_of, positions_m
from olfactbot.readings.roles import find, naming
from olfactbot.tables import Table, TableLike, read_table
from olfactbot.tables.cells import name_key


@dataclass(frozen=True)
class Positions:
    path: Path
    names: list[str]
    points_m: Floats
    ends_m: Floats

    @classmethod
    def read(cls, path: TableLike, flat: bool = False) -> "Positions":
        """Read sensors' positions in metres. If `flat`, they need no heights."""
        table = read_table(path)
        require_metres(table, frame_of(table, Given()))
        return cls.of(table, Given(), None, 0.0 if flat else None)

    @classmethod
    def of(
        cls,
        table: Table,
        given: Given,
        frame: LocalFrame | None,
        no_height_m: float | None,
        kind: str = "sensor",
    ) -> "Positions":
        """Read named places into `frame`, as `positions_m` does. `kind` is "sensor" or "name"."""
        labels = (find(table, role, given) for role in (kind, "name", "sensor"))
        if (label := next((each.name for each in labels if each), None)) is None:
            raise UserError(
                f"{table.path} has no column '{kind}'. Add one with the name of each, or give {naming(kind)}."
            )
        names, (points_m, ends_m) = table.text(label), positions_m(table, given, frame, no_height_m)
        needed = 2 if no_height_m is not None and np.isnan(no_height_m) else 3
        for row in np.flatnonzero(np.isnan(points_m[:, :needed]).any(axis=1))[:1]:
            raise UserError(f"{table.place(row, label)}: '{names[row]}' lacks a position. Add it.")
        firsts: dict[str, int] = {}
        for row, name in enumerate(names):
            if not name:
                raise UserError(f"{table.place(row, label)}: this place has no name. Add one.")
            if firsts.setdefault(sensor_key(name), row) < row:
                raise UserError(f"{table.place(row, label)}: '{name}' is listed twice. Keep one.")
        return cls(table.path, names, points_m, ends_m)


def require_metres(table: Table, frame: LocalFrame | None) -> None:
    """Refuse degrees, for a job that has no way to answer in them."""
    if frame:
        raise UserError(f"{table.path}: latitude and longitude cannot be used here. Give x_m and y_m.")


def sensor_key(name: str) -> str:
    """What two spellings of a sensor's name, or of a recording's spot, have in common.

    >>> sensor_key("Exposure 3") == sensor_key("3")
    True
    """
    return name_key(name).removeprefix("exposure_")
