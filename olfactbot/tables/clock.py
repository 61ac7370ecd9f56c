"""The one reader of time columns: which columns hold a table's time, and what it is in seconds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, timedelta, timezone, tzinfo
from typing import Literal

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.errors import UserError
from olfactbot.tables.cells import DATE_OR_TIME, is_blank, is_number, name_key
from olfactbot.tables.notices import say
from olfactbot.tables.records import SAMPLE_ROWS
from olfactbot.tables.table import Table

DAY_S = 86_400
UNITS_S = {
    "ns|nanos|nanoseconds?": 1e-9,
    "us|μs|micros|microseconds?": 1e-6,
    "ms|msec|millis|milliseconds?": 1e-3,
    "s|secs?|seconds?": 1.0,
    "mins?|minutes?": 60.0,
    "h|hrs?|hours?": 3600.0,
    "days?": float(DAY_S),
}
UNIT = "|".join(UNITS_S)
# A bare t, h, us or ns is as likely to be a temperature, a humidity, an ultrasonic range or north-south.
TIME_NAME = re.compile(
    rf"((elapsed|unix|epoch|run|up|rel|relative|sample|date)_?)?(time|time_?stamp|elapsed|epoch)(_utc)?(_({UNIT}))?"
    rf"|t_({UNIT})|(?!(s|h|us|ns)$)({UNIT})"
)
CLOCK = re.compile(r"\d\d?([:.])\d\d(?:$|\1\d\d(?:$|[.,]\d+$)|[: ].*[ap]m$)", re.IGNORECASE)
ZONE = re.compile(r":\d\d(?:[.,]\d+)? ?(?:Z|UTC|GMT|(?P<sign>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?)$")
# These can be nothing but the time of a reading. A column `hour` may start again daily, `run_time_s` may be
# a duration, and `T_s` and `T_min` may be temperatures.
PLAIN_NAME = re.compile(rf"(time|time_?stamp|date_?time|unix_?time)(_utc)?(_({UNIT}))?")
# Seconds since 1970 will not reach this for three thousand years.
LATEST_S = 1e11
UNIX_S = 1e9
"""No logger counts this far from its own start."""


@dataclass(frozen=True)
class Clock:
    """A table's times, and what is needed to set them beside another's."""

    names: Sequence[str]
    seconds: Floats
    """NaN for a blank. Dates count from 1970, in UTC if they have a zone, and with the day first."""
    kind: Literal["dates", "hours", "counts"]
    zone: tzinfo | None = None
    month_first_s: Floats | None = None
    """The same with the month first, if the dates read both ways."""

    @property
    def other_s(self) -> Floats:
        """The times if months come first."""
        return self.seconds if self.month_first_s is None else self.month_first_s


def times_s(table: Table) -> Floats | None:
    """Each row's time, with NaN for a blank. None, with a notice of the reason, if the time is in doubt.

    Dates that read both ways are refused, unless the time from row to row is the same in both.
    """
    if (clock := read_clock(table)) is None:
        return None
    shifts_s = clock.other_s - clock.seconds
    if clock.month_first_s is not None and np.nanmax(shifts_s) - np.nanmin(shifts_s) > 1:
        return stamp_seconds(table, *clock.names)
    return clock.seconds


def read_clock(table: Table) -> Clock | None:
    """Find and read a table's times. None, with a notice of the reason, if the time is in doubt."""
    plain = [name for name in table.names if PLAIN_NAME.fullmatch(name_key(name))]
    dates = [name for name in table.names if name_key(name) == "date"]
    named = (find_clock(table, plain + dates) or plain[:1]) if plain else []
    if not (clock := [table.name("time_s")] if "time_s" in table else named or find_clock(table)):
        return None
    name = clock[-1]
    if lacks_unit(table, clock):
        doubt = "has no unit"
    elif name in plain:
        return clock_of(table, clock)
    else:
        try:
            found = clock_of(table, clock)
        except UserError:
            doubt = "cannot be read as times"
        else:
            steps = np.diff(found.seconds[~np.isnan(found.seconds)])
            if (steps > 0).any() != (steps < 0).any():
                return found
            doubt = "does not run in order"
    say(
        f"{table.path}: column '{name}' {doubt}, so it is not used. If it is the time, name it time_s, "
        "time_ms or, for dates, time."
    )
    return None


def clock_of(table: Table, names: Sequence[str], unit_s: float | None = None) -> Clock:
    """The times in the columns that `find_clock` gives. `unit_s` overrules the unit in a number's name."""
    if _is_counted(table, names):
        seconds = table.numbers(names)[:, 0] * unit_s if unit_s else counted_seconds(table, names)
        if _is_unix(names[0]) and UNIX_S < np.fmax.reduce(seconds) < LATEST_S:
            return Clock(names, seconds, "dates", UTC)
        return Clock(names, seconds, "counts")
    zone = UTC if any({"utc", "gmt"} & set(name_key(name).split("_")) for name in names) else None
    if has_zone(table, names[-1]):
        ahead_s = zone_seconds(table.select(slice(SAMPLE_ROWS)), names[-1])
        zone = timezone(timedelta(seconds=next((each for each in ahead_s if 0 < abs(each) < DAY_S), 0)))
    if are_times_of_day(table.head(names[0])):
        return Clock(names, seconds_of(table, names), "hours", zone)
    seconds, *others = map(_since_1970, table.possible_times(*names))
    return Clock(names, seconds, "dates", zone, others[0] if others else None)


def lacks_unit(table: Table, names: Sequence[str]) -> bool:
    """Whether a time is a number whose name does not say of what."""
    return _is_counted(table, names) and not unit_of(names[-1], 0) and not _is_unix(names[-1])


def find_clock(table: Table, among: Sequence[str] | None = None) -> list[str]:
    """A column of time stamps, a date's and a time's, or numeric times; or none at all."""
    cells = {name: table.head(name) for name in among or table.names if table.names.count(name) == 1}
    stamped = [name for name in cells if are_stamps(cells[name])]
    stamped.sort(key=lambda name: -len(set(cells[name])))
    times = [name for name in stamped if are_times_of_day(cells[name])]
    dated = [name for name in stamped if name not in times]
    if whole := [name for name in dated if any(":" in cell for cell in cells[name])]:
        return whole[:1]
    if times:
        return [*dated[:1], times[0]]
    named = [name for name in table.numeric_names() if name in cells and TIME_NAME.fullmatch(name_key(name))]
    named.sort(key=lambda name: (not PLAIN_NAME.fullmatch(name_key(name)), not unit_of(name, 0)))
    parts = [name for name in named if re.fullmatch(UNIT, name_key(name))]
    # Columns such as hour, minute and second add up.
    return [name for name in named if name not in parts][:1] or parts


def are_stamps(cells: Sequence[str]) -> bool:
    filled = [cell.strip() for cell in cells[:SAMPLE_ROWS] if not is_blank(cell)]
    return 2 * sum(bool(DATE_OR_TIME.match(cell) or ":" in cell[9:18]) for cell in filled) > len(filled)


def are_times_of_day(cells: Sequence[str]) -> bool:
    filled = [cell.strip() for cell in cells[:SAMPLE_ROWS] if not is_blank(cell)]
    return 2 * sum(bool(CLOCK.match(cell)) for cell in filled) > len(filled)


def unit_of(name: str, otherwise: float = 1.0) -> float:
    """The seconds in one unit of a numeric time.

    >>> unit_of("Time (ms)"), unit_of("minute")
    (0.001, 60.0)
    """
    ending = name_key(name).rpartition("_")[2]
    return next((unit for names, unit in UNITS_S.items() if re.fullmatch(names, ending)), otherwise)


def stamp_seconds(table: Table, *names: str) -> Floats:
    """Since 1970, with NaN for a blank."""
    return _since_1970(table.times(*names))


def has_zone(table: Table, name: str) -> bool:
    return any(map(ZONE.search, table.head(name)))


def zone_seconds(table: Table, name: str) -> Floats:
    """How far each stamp, as it is written, is ahead of UTC."""

    def ahead_s(zone: re.Match[str] | None) -> int:
        if not zone or not zone["sign"]:
            return 0
        return int(f"{zone['sign']}60") * (60 * int(zone["hours"]) + int(zone["minutes"] or 0))

    cells = table.text(name) if has_zone(table, name) else None
    return np.array([ahead_s(ZONE.search(cell)) for cell in cells], float) if cells else np.zeros(len(table))


def counted_seconds(table: Table, names: Sequence[str], unit_s: float | None = None) -> Floats:
    """The sum of numeric times. `unit_s` is for those whose names give none; the default is seconds."""
    numbers = np.clip(table.numbers(names), -1e30, 1e30)
    seconds = numbers @ np.array([unit_of(name, unit_s or 1.0) for name in names])
    name, known = names[0], seconds[~np.isnan(seconds)]
    if len(known) and np.median(known) > LATEST_S:
        size = np.median(known) / unit_of(name, unit_s or 1.0)
        unit = next(
            (u for u in ("milliseconds", "microseconds") if size * unit_of(u) < LATEST_S), "nanoseconds"
        )
        say(f"{table.path}: took column '{name}' as {unit} since 1970, going by its size.")
        return numbers[:, 0] / round(1 / unit_of(unit))
    if not unit_s and TIME_NAME.fullmatch(name_key(name)) and not unit_of(name, 0):
        say(f"{table.path}: took column '{name}' as seconds. If it is not, add its unit, as in time_ms.")
    return seconds


def seconds_of(table: Table, clock: Sequence[str]) -> Floats:
    """The time in the columns that `find_clock` gives, with NaN for a blank. Any guess is said aloud."""
    if _is_counted(table, clock):
        return counted_seconds(table, clock)
    seconds = stamp_seconds(table, *clock)
    if are_times_of_day(table.head(clock[0])):
        known = np.flatnonzero(~np.isnan(seconds))
        midnights = np.diff(seconds[known], prepend=0) < -DAY_S * 0.9
        seconds[known] += DAY_S * np.cumsum(midnights)
        for row in known[midnights][:1]:
            say(f"{table.place(row, clock[0])}: took this as the next day. If not, add a column 'date'.")
    return seconds


def _is_counted(table: Table, clock: Sequence[str]) -> bool:
    """Whether it holds numbers, not stamps."""
    cells = table.head(clock[0])
    return not are_stamps(cells) and bool(unit_of(clock[0], 0) or any(map(is_number, cells)))


def _is_unix(name: str) -> bool:
    return bool(re.match("unix|epoch", name_key(name)))


def _since_1970(times: np.ndarray) -> Floats:
    return (times - np.datetime64(0, "us")) / np.timedelta64(1, "s")
