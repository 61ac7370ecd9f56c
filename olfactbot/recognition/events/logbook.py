"""Labels from a logbook: a table of events, each with its start and end."""

import re
from collections.abc import Sequence

import numpy as np

from olfactbot.arrays import Floats, Ints
from olfactbot.errors import UserError
from olfactbot.recognition.events.codes import codes_of, filled_down
from olfactbot.recognition.events.log import Log
from olfactbot.tables import Table
from olfactbot.tables.cells import name_key
from olfactbot.tables.clock import (
    DAY_S,
    are_stamps,
    are_times_of_day,
    counted_seconds,
    has_zone,
    stamp_seconds,
    unit_of,
    zone_seconds,
)
from olfactbot.tables.notices import say, say_left_out

START, END = "start(ed)?|begin|began|from|on", "end(ed)?|stop(ped)?|finish(ed)?|to|until|off"


def labels_from(book: Table, label: str, logs: Sequence[Log]) -> tuple[list[str], list[Ints]]:
    """The events' names and, for each log, each row's place among them: -1 outside every entry."""
    for log in logs:
        if np.isnan(log.seconds).all():
            raise UserError(f"{log.table.path} has no times to match the logbook's. Name them with `time`.")
    names, kinds = codes_of(book.text(label))
    seconds, starts, ends = _times(book, logs)
    if recording := next((name for name in logs[0].columns.recordings if name in book), None):
        _, codes = codes_of([*book.text(recording), *(c for log in logs for c in log.table.text(recording))])
        wanted, *shown = np.split(codes, np.cumsum([len(book), *(len(log.table) for log in logs[:-1])]))
        places = np.concatenate([filled_down(part)[log.order] for part, log in zip(shown, logs, strict=True)])
    else:
        wanted, places = np.zeros(len(book), int), np.zeros(sum(len(log.order) for log in logs), int)
        _refuse_restarts(book, logs)
    order = np.lexsort([seconds, places])
    seconds, places = seconds[order], places[order]

    labels, used, previous = np.full(len(order), -1), np.zeros(len(book), bool), None
    for entry in np.lexsort([starts, wanted]):
        if previous is not None and wanted[previous] != wanted[entry]:
            previous = None
        if previous is not None and starts[entry] < ends[previous] and kinds[entry] != kinds[previous]:
            raise UserError(
                f"{book.path}: rows {book.rows[previous]} and {book.rows[entry]} overlap. Give each moment "
                "one label; two things at once can have a name of their own."
            )
        previous = entry if previous is None or ends[entry] > ends[previous] else previous
        low, high = np.searchsorted(places, [wanted[entry], wanted[entry] + 1])
        first = low + np.searchsorted(seconds[low:high], starts[entry])
        last = low + np.searchsorted(seconds[low:high], ends[entry], "right")
        labels[order[first:last]], used[entry] = kinds[entry], last > first
    if not used.any():
        raise UserError(
            f"{book.path}: no entry falls within the log, which runs from {logs[0].stamp(0)} to "
            f"{logs[-1].stamp(-1)}. Write the times as the log does."
        )
    say_left_out(book.path, book.rows[~used].tolist(), "for which there are no readings")
    return names, np.split(labels, np.cumsum([len(log.order) for log in logs[:-1]], dtype=int))


def _times(book: Table, logs: Sequence[Log]) -> tuple[Floats, Floats, Floats]:
    """The logs' rows, and the entries' starts and ends, on one clock."""
    first, last, clock = _column(book, START, "start"), _column(book, END, "end"), logs[0].columns.clock[-1]
    seconds = np.concatenate([log.seconds for log in logs])
    zones = {has_zone(book, first), *(has_zone(log.table, clock) for log in logs)}
    if as_written := len(zones) > 1:
        say(f"{book.path}: not all of its times and the log's give a time zone, so all are taken as written.")
        seconds += np.concatenate([zone_seconds(log.table, clock)[log.order] for log in logs])
    starts, ends = (
        _seconds(book, name, words, seconds, unit_of(clock)) + as_written * zone_seconds(book, name)
        for name, words in ((first, START), (last, END))
    )
    if are_times_of_day(book.text(last)):
        ends += DAY_S * (starts - ends > DAY_S / 2)
    for entry in np.flatnonzero(~(starts <= ends))[:1]:
        raise UserError(f"{book.place(entry, last)}: an entry needs a start, and an end that follows it.")
    return seconds, starts, ends


def _column(book: Table, words: str, plain: str) -> str:
    for name in book.names:
        if re.fullmatch(rf"((t|time|event)_)?({words})(_?(time|at))?(_\w+)?(?<!_date)", name_key(name)):
            return name
    raise UserError(f"{book.path} has no column '{plain}'. A logbook needs start, end and label.")


def _seconds(book: Table, name: str, words: str, seconds: Floats, unit_s: float) -> Floats:
    """`words` name the column's own date, if it has one. `seconds` and `unit_s` are the logs'."""
    cells = book.text(name)
    if not are_stamps(cells):
        return counted_seconds(book, [name], unit_s)
    if not are_times_of_day(cells):
        return stamp_seconds(book, name)
    for pattern in (rf"({words})_?date|date_({words})", "date", rf"({START})_?date|date_({START})", "day"):
        if dates := [column for column in book.names if re.fullmatch(pattern, name_key(column))]:
            return stamp_seconds(book, dates[0], name)
    opening = np.nanmin(seconds)
    if np.nanmax(seconds) - opening >= DAY_S:
        raise UserError(f"{book.place(0, name)}: the log covers more than a day. Add a column 'date'.")
    # The day that puts each time nearest the middle of the log.
    times = stamp_seconds(book, name)
    return times + DAY_S * np.round(((opening + np.nanmax(seconds)) / 2 - times) / DAY_S)


def _refuse_restarts(book: Table, logs: Sequence[Log]) -> None:
    """An entry must point at one recording, so no two may share their times."""
    seconds = np.concatenate([log.seconds for log in logs])
    opens = np.flatnonzero(np.concatenate([log.opens for log in logs]))
    firsts, lasts = np.fmin.reduceat(seconds, opens), np.fmax.reduceat(seconds, opens)
    order = np.argsort(firsts)
    if (firsts[order][1:] <= firsts[order][:-1]).any() or (
        lasts[order][:-1] - firsts[order][1:] > 3600
    ).any():
        raise UserError(
            f"{book.path}: several recordings share the same times. Number them in a column of both the log "
            "and the logbook, and name it with `group`."
        )
