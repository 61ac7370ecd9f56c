"""The times of several tables on one clock."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, tzinfo
from typing import TYPE_CHECKING

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.errors import UserError
from olfactbot.readings.columns import Given
from olfactbot.readings.roles import SECONDS, find, naming
from olfactbot.tables import Table
from olfactbot.tables.clock import UNIX_S, Clock, are_times_of_day, clock_of, lacks_unit, read_clock
from olfactbot.tables.notices import say

if TYPE_CHECKING:
    from pandas import Timestamp

KINDS = {"dates": "dates", "hours": "times of day with no date", "counts": "a count of seconds"}


@dataclass(frozen=True)
class Timetable:
    seconds: dict[Table, Floats]
    """For each table, each row's time. It is empty if the readings have no times."""
    epoch: "Timestamp | None" = None

    def span(self, tables: Sequence[Table]) -> str:
        """From when to when some tables run, for a message."""
        seconds = np.concatenate([self.seconds[table] for table in tables])
        first, last = (
            f"{each:,.0f} s" if self.epoch is None else self.epoch + np.timedelta64(round(each), "s")
            for each in (np.nanmin(seconds), np.nanmax(seconds))
        )
        return f"from {first} to {last}"


def timetable(readings: Sequence[Table], others: Sequence[Table], given: Given) -> Timetable:
    """Put tables on one clock. With dates, it starts at the first reading.

    Args:
        readings: These may all lack times, if there are no `others`.
        others: The logs that are to be joined to them.
        given: Names the time's column, the order of day and month, and the zone of stamps that state none.
    """
    zone = _zone(given.timezone)
    found = {table: _clock(table, given) for table in (*readings, *others)}
    clocks = {table: clock for table, clock in found.items() if clock}
    if not clocks and not others:
        return Timetable({})
    for table in found:
        if table not in clocks or (len(found) > 1 and np.isnan(clocks[table].seconds).all()):
            raise UserError(
                f"{table.path} has no times by which to join it to the other tables. Add a column 'time', or "
                f"name it with {naming('time')}."
            )
    clocks = _of_one_kind(_in_one_order(clocks, given.date_order))
    first = clocks[readings[0]]
    if first.kind != "dates" or np.isnan(first.seconds).all():
        return Timetable({table: clock.seconds for table, clock in clocks.items()})
    import pandas as pd

    seconds = _in_one_zone(clocks, zone)
    start_s = np.floor(np.fmin.reduce(np.concatenate([seconds[table] for table in readings])))
    epoch = None if np.isnan(start_s) else pd.Timestamp(int(start_s), unit="s", tz=zone or first.zone)
    return Timetable({table: each - start_s for table, each in seconds.items()}, epoch)


def _zone(name: str | None) -> tzinfo | None:
    if name is None:
        return None
    import pandas as pd

    try:
        return pd.Timestamp(0, tz=name).tzinfo
    except (ValueError, LookupError, TypeError, OSError):
        raise UserError(
            f"`timezone` {name} is not known. Give a name such as Europe/Berlin or UTC, or an offset such as "
            "+02:00."
        ) from None


def _clock(table: Table, given: Given) -> Clock | None:
    time, date = find(table, "time", given), find(table, "date", given)
    if not (either := time or date):
        return read_clock(table)
    name = table.name("time") if not time and "time" in table else either.name
    unit_s = SECONDS[time.unit] if time and time.unit else None
    if not unit_s and lacks_unit(table, [name]):
        raise UserError(
            f"{table.path}: what unit is column '{name}' in? Say so, as in {naming('time_s', name)}; "
            "time_ms, time_min, time_h and time_days will do too."
        )
    dates = [date.name] if date else ["date"] * ("date" in table)
    return clock_of(table, [*dates * are_times_of_day(table.head(name)), name], unit_s)


def _in_one_order(clocks: dict[Table, Clock], order: str | None) -> dict[Table, Clock]:
    """Whether the day comes first cannot matter if the other way moves all the times alike."""
    doubtful = [table for table, clock in clocks.items() if clock.month_first_s is not None]
    if order == "mdy":
        return clocks | {table: replace(clocks[table], seconds=clocks[table].other_s) for table in doubtful}
    if doubtful and order is None:
        table = doubtful[0]
        shifts_s = np.concatenate([clock.other_s - clock.seconds for clock in clocks.values()])
        row = int(np.argmax(np.abs(clocks[table].other_s - clocks[table].seconds) > 0))
        name = clocks[table].names[0]
        cell = f"{table.place(row, name)}: '{table.select(slice(row, row + 1)).text(name)[0]}'"
        if np.nanmax(shifts_s) - np.nanmin(shifts_s) > 1:
            raise UserError(
                f'{cell} may have its day or its month first. Say which with `date_order="dmy"` or '
                '`date_order="mdy"`.'
            )
        say(f'{cell} was read day first. `date_order="mdy"` would change only the dates that are reported.')
    return clocks


def _of_one_kind(clocks: dict[Table, Clock]) -> dict[Table, Clock]:
    if any(clock.kind == "dates" for clock in clocks.values()):
        clocks = clocks | {
            table: replace(clock, kind="dates", zone=UTC)
            for table, clock in clocks.items()
            if clock.kind == "counts" and np.nanmedian(clock.seconds) > UNIX_S
        }
    (first, one), *others = clocks.items()
    for table, clock in others:
        if clock.kind != one.kind:
            raise UserError(
                f"{first.path} has {KINDS[one.kind]}, but {table.path} has {KINDS[clock.kind]}, so they "
                "cannot be joined. Write the times of both in one way."
            )
    if one.kind == "hours":
        _refuse_mixed_zones(clocks, "Add the dates, and give `timezone`.")
    return clocks


def _refuse_mixed_zones(clocks: dict[Table, Clock], cure: str) -> None:
    by_zone = {clock.zone is not None: table for table, clock in clocks.items()}
    if len(by_zone) > 1:
        raise UserError(
            f"The times in {by_zone[True].path} have a time zone, but those in {by_zone[False].path} have "
            f"none. {cure}"
        )


def _in_one_zone(clocks: dict[Table, Clock], zone: tzinfo | None) -> dict[Table, Floats]:
    """Seconds since 1970 in UTC; or as they are written, if nothing has a zone."""
    if zone is None:
        _refuse_mixed_zones(clocks, 'Give theirs, as in `timezone="Europe/Berlin"` or `timezone="UTC"`.')
    return {
        table: clock.seconds if clock.zone or not zone else _in_utc(table, clock, zone)
        for table, clock in clocks.items()
    }


def _in_utc(table: Table, clock: Clock, zone: tzinfo) -> Floats:
    import pandas as pd

    written = pd.to_datetime(np.floor(clock.seconds), unit="s")
    universal = written.tz_localize(zone, ambiguous="NaT", nonexistent="NaT").tz_convert(None)
    for row in np.flatnonzero(universal.isna() & written.notna())[:1]:
        say(
            f"{table.place(row, clock.names[-1])}: the clocks change in this hour, so its times are not used."
        )
    return clock.seconds + (universal - written).total_seconds().to_numpy()
