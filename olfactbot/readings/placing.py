"""Which sensor each reading is from, and where that was: by a list of sensors, a track, or its own row."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from olfactbot.arrays import Floats, Ints, number_rows
from olfactbot.errors import UserError, suggest
from olfactbot.io.coordinates import LocalFrame
from olfactbot.readings.clocks import Timetable
from olfactbot.readings.columns import Given
from olfactbot.readings.joining import places_at
from olfactbot.readings.logs import Log
from olfactbot.readings.places import positions_m
from olfactbot.readings.positions import Positions, sensor_key
from olfactbot.readings.roles import find, naming
from olfactbot.tables import Table
from olfactbot.tables.notices import say

CLEAN_AIR = "clean air"
"""A recording of the car's begins with this exposure, which was measured nowhere in particular."""
FASTEST_M_S, STRAY_M = 100.0, 50.0
"""From one fix to the next, a track may go this fast, and this much further by its error."""


class Placed(NamedTuple):
    """As in a Survey. A reading that is from nowhere has NaN in its point."""

    names: list[str]
    sensors: Ints
    points_m: Floats
    ends_m: Floats


def by_own_rows(
    logs: Sequence[Log], given: Given, frame: LocalFrame | None, no_height_m: float | None
) -> Placed:
    """Place readings whose tables hold their positions. Where nothing names them, each place is a sensor."""
    corners = [np.hstack(positions_m(log.table, given, frame, no_height_m)) for log in logs]
    points_m, ends_m = np.hsplit(np.vstack(corners), 2)
    if any(log.names for log in logs):
        return Placed(*_numbered(logs, []), points_m, ends_m)
    sensors = number_rows([*points_m.T, *ends_m.T])
    names = [str(number + 1) for number in range(sensors.max() + 1)]
    # A column of names, or the files' names, will do if they go with the places one to one.
    cells: list[str] = []
    for log, title in zip(logs, _titles(logs), strict=True):
        label = find(log.table, "name", given)
        cells += log.table.text(label.name) if label else [title * (len(logs) > 1)] * len(log.table)
    pairs = dict(zip(sensors.tolist(), cells, strict=True))
    if len(set(cells)) == len(set(pairs.values())) == len(names) and all(cells):
        names = [pairs[number] for number in range(len(names))]
    return Placed(names, sensors, points_m, ends_m)


def by_list(logs: Sequence[Log], positions: Positions | None, tracked: bool) -> Placed:
    """Place the readings of listed sensors. Others are refused, unless they are `tracked`."""
    listed = positions.names if positions else []
    names, sensors = _numbered(logs, listed)
    places_m = np.full((len(names), 6), np.nan)
    if positions:
        places_m[: len(listed)] = np.hstack([positions.points_m, positions.ends_m])
        if not tracked:
            _refuse_strays(logs, positions)
            names, sensors = listed, np.where(sensors < len(listed), sensors, -1)
            places_m = np.vstack([places_m[: len(listed)], np.full(6, np.nan)])
        heard = {sensor_key(name) for log in logs for name in log.names}
        absent = [name for name in listed if sensor_key(name) not in heard]
        if absent and not any(log.label for log in logs):
            say(f"{logs[0].table.path}: no column for {', '.join(absent)}, which {positions.path} lists.")
    return Placed(names, sensors, *np.hsplit(places_m[sensors], 2))


def along_tracks(
    placed: Placed,
    times_s: Floats,
    tracks: Sequence[Table],
    clock: Timetable,
    given: Given,
    frame: LocalFrame | None,
    no_height_m: float | None,
) -> Placed:
    """Place the readings that are not placed yet. A track with a column of sensors serves each of those."""
    moving = np.unique(placed.sensors[np.isnan(placed.points_m[:, 0])]).tolist()
    if not moving:
        raise UserError(
            "`sensors` places every reading, so `track` has no use. Take moving sensors off that list."
        )
    log_s = np.concatenate([clock.seconds[track] for track in tracks])
    fixes_m = np.vstack([_fixes_m(track, given, frame, no_height_m) for track in tracks])
    owners = np.array([key for track in tracks for key in _owners(track, given)])
    if not any(owners) and len(placed.names) > 1:
        say(f"{tracks[0].path}: took it as the track of {', '.join(placed.names[each] for each in moving)}.")
    points_m, ends_m = placed.points_m.copy(), placed.ends_m.copy()
    for sensor in moving:
        own = owners == sensor_key(name := placed.names[sensor])
        if not own.any():
            # A log that does not name its sensor can only mean the track's one.
            own = owners == (owners[0] if len(moving) == len(set(owners)) == 1 else "")
        if not own.any():
            raise UserError(
                f"{tracks[0].path} has no sensor '{name}'. {suggest(name, np.unique(owners).tolist())}"
            )
        _refuse_leaps(tracks, np.flatnonzero(own & ~np.isnan(log_s + fixes_m[:, 0])), log_s, fixes_m)
        rows = placed.sensors == sensor
        points_m[rows] = ends_m[rows] = places_at(times_s[rows], log_s[own], fixes_m[own], given.max_gap_s)
    return placed._replace(points_m=points_m, ends_m=ends_m)


def _fixes_m(track: Table, given: Given, frame: LocalFrame | None, no_height_m: float | None) -> Floats:
    points_m = positions_m(track, given, frame, no_height_m)[0]
    if np.isnan(points_m).any(axis=1).all():
        raise UserError(
            f"{track.path}: no row has both a position and a height. Add them, or give `sensor_height_m`."
        )
    return points_m


def _owners(track: Table, given: Given) -> list[str]:
    if not (label := find(track, "sensor", given)):
        return [""] * len(track)
    cells = track.text(label.name)
    keys = {cell: sensor_key(cell) for cell in set(cells)}
    return [keys[cell] for cell in cells]


def _refuse_leaps(tracks: Sequence[Table], fixes: Ints, log_s: Floats, fixes_m: Floats) -> None:
    """Two sensors' tracks in one would be averaged into a path that neither took."""
    fixes = fixes[np.argsort(log_s[fixes], kind="stable")]
    leaps_m, steps_s = np.hypot(*np.diff(fixes_m[fixes, :2], axis=0).T), np.diff(log_s[fixes])
    for at in np.flatnonzero(leaps_m > STRAY_M + FASTEST_M_S * steps_s)[:1]:
        track, row = [(track, row) for track in tracks for row in track.rows][fixes[at + 1]]
        raise UserError(
            f"{track.path}, row {row}: the track leaps {leaps_m[at]:,.0f} m in {steps_s[at]:g} s. Delete a "
            f"false fix; or, if these are several sensors' tracks, tell them apart with {naming('sensor')}."
        )


def _titles(logs: Sequence[Log]) -> list[str]:
    """What each file would call its sensor."""
    stems = [log.table.path.stem for log in logs]
    return stems if len(set(stems)) == len(stems) else [str(log.table.path.with_suffix("")) for log in logs]


def _numbered(logs: Sequence[Log], listed: list[str]) -> tuple[list[str], Ints]:
    """The listed names and then the others; and each reading's place among them."""
    spelt = [log.names or [title] for log, title in zip(logs, _titles(logs), strict=True)]
    others = {sensor_key(name): name for names in reversed(spelt) for name in reversed(names)}
    numbers = {sensor_key(name): number for number, name in enumerate(listed)}
    names = [*listed, *(others[key] for key in sorted(others) if key not in numbers)]
    numbers = {sensor_key(name): number for number, name in enumerate(names)}
    sensors = [
        np.array([numbers[sensor_key(name)] for name in own])[log.sensors]
        for log, own in zip(logs, spelt, strict=True)
    ]
    return names, np.concatenate(sensors)


def _refuse_strays(logs: Sequence[Log], positions: Positions) -> None:
    known = set(map(sensor_key, [*positions.names, "", CLEAN_AIR]))
    for log in logs:
        for number, name in enumerate(log.names):
            if log.label and sensor_key(name) not in known:
                place = log.table.place(int(np.argmax(log.sensors == number)), log.label)
                raise UserError(
                    f"{place}: {positions.path} has no '{name}'. {suggest(name, positions.names)}"
                )
