"""The tables of one survey, opened."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from olfactbot.errors import UserError
from olfactbot.readings.columns import Given, Tables
from olfactbot.readings.roles import check_chosen, find, naming
from olfactbot.tables import Table, TableLike, read_table


@dataclass(frozen=True)
class Inputs:
    readings: list[Table]
    sensors: Table | None
    winds: list[Table]
    tracks: list[Table]
    candidates: Table | None

    @classmethod
    def beside(cls, readings: list[Table], given: Given) -> "Inputs":
        """Open the tables that `given` names. Its `missing` is for logs, and not for lists of places."""
        sensors, candidates = (
            None if path is None else read_table(path) for path in (given.sensors, given.candidates)
        )
        winds, tracks = (read_tables(paths, given) for paths in (given.winds, given.track))
        tables = [*readings, *winds, *tracks, *filter(None, [sensors, candidates])]
        check_chosen(given, tables)
        if given.ground_altitude_m is not None and not any(find(each, "altitude", given) for each in tables):
            raise UserError(
                "`ground_altitude_m` is taken from a column of altitudes, and there is none. Name it with "
                f"{naming('altitude')}."
            )
        return cls(readings, sensors, winds, tracks, candidates)


def as_list(paths: "Tables | None") -> "list[TableLike]":
    """None, one table or several, as a list."""
    return [] if paths is None else list(paths) if isinstance(paths, list | tuple) else [paths]


def read_tables(paths: "Tables | None", given: Given) -> list[Table]:
    """Read none, one or several logs. Among several, messages number each DataFrame from 1."""
    listed, tables = as_list(paths), []
    _refuse_repeats([Path(path) for path in listed if isinstance(path, str | PathLike)])
    for number, path in enumerate(listed, 1):
        table = read_table(path, given.missing)
        if len(listed) > 1 and not isinstance(path, str | PathLike):
            table = replace(table, path=Path(f"{table.path} {number}"))
        tables.append(table)
    return tables


def _refuse_repeats(paths: Sequence[Path]) -> None:
    firsts: dict[Path, int] = {}
    for number, path in enumerate(paths):
        if firsts.setdefault(path.resolve(), number) < number:
            raise UserError(f"{path} is given twice, so its rows would count twice. Give it once.")
