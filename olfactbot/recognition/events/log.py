"""Readings in order of time, cut into recordings and into the unbroken stretches that windows slide over."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from olfactbot.arrays import Bools, Floats, Ints
from olfactbot.calibration.dataset import readings_of
from olfactbot.errors import UserError
from olfactbot.recognition.events.clock import GAP_STEPS, tick_of
from olfactbot.recognition.events.codes import changes, series_of
from olfactbot.recognition.events.columns import SELDOM, Columns
from olfactbot.tables import Table
from olfactbot.tables.clock import seconds_of

HIGHEST_READING = 1e15
# After a pause longer than both of these, the same label is another event.
PAUSE_S, PAUSE_STEPS = 600, 60


@dataclass(frozen=True)
class Log:
    """Row `n` is row `order[n]` of the table. `opens` marks a recording's first, `resumes` a stretch's."""

    table: Table
    columns: Columns
    order: Ints
    values: Floats
    seconds: Floats
    opens: Bools
    resumes: Bools

    def stamp(self, row: int) -> str:
        """A row's time as the table writes it."""
        return " ".join(self._text[name][self.order[row]] for name in self.columns.clock)

    def recording(self, row: int) -> str:
        return " ".join(self._text[name][self.order[row]] for name in self.columns.recordings)

    def file_row(self, row: int) -> int:
        return int(self.table.rows[self.order[row]])

    @cached_property
    def _text(self) -> dict[str, list[str]]:
        return {name: self.table.text(name) for name in [*self.columns.clock, *self.columns.recordings]}


def log_of(table: Table, columns: Columns, tick_s: float | None = None, sort: bool = True) -> Log:
    """`tick_s` is the clock's usual step, for a table too short to show it."""
    values = readings_of(table, columns.inputs)
    for row, channel in np.argwhere(np.abs(values) > HIGHEST_READING)[:1]:
        raise UserError(
            f"{table.place(row, columns.inputs[channel])}: {values[row, channel]:g} is too large. "
            "If it is a placeholder, pass it to `missing`."
        )
    seconds = seconds_of(table, columns.clock) if columns.clock else np.full(len(table), np.nan)
    recordings = series_of(table, columns.recordings)
    order = _order(seconds, recordings) if sort else np.arange(len(table))
    values, seconds = np.ascontiguousarray(values[order]), seconds[order]

    opens, gaps = changes(recordings[order]), np.zeros(len(table), bool)
    timed = np.flatnonzero(~np.isnan(seconds))
    if tick := tick_s or tick_of(seconds):
        steps, rows = np.diff(seconds[timed]), np.diff(timed)
        gaps[timed[1:]] = (steps < 0) | (steps > (GAP_STEPS + rows - 1) * tick)
        opens[timed[1:]] |= (steps < -GAP_STEPS * tick) | (steps / rows > max(PAUSE_S, PAUSE_STEPS * tick))
    # A row that lacks a reading is a stretch of its own, too short for any window.
    blank = np.isnan(values).any(axis=1)
    return Log(table, columns, order, values, seconds, opens, opens | gaps | blank | np.roll(blank, 1))


def window_starts(resumes: Bools, window: int) -> Ints:
    """The first row of every window that lies within one stretch."""
    if window > len(resumes):
        return np.empty(0, np.int64)
    stretches = np.cumsum(resumes)
    return np.flatnonzero(stretches[: len(resumes) - window + 1] == stretches[window - 1 :])


def why_no_window(log: Log, window: int) -> str:
    longest = np.bincount(np.cumsum(log.resumes)).max()
    blanks = np.isnan(log.values).sum(axis=0)
    emptiest = f" '{log.columns.inputs[blanks.argmax()]}' is blank in {blanks.max():,} rows." * bool(
        blanks.any()
    )
    return f"{log.table.path} has no {window} rows on end without a gap; the most is {longest}.{emptiest}"


def _order(seconds: Floats, recordings: Ints) -> Ints:
    """As in the file, unless that is newest first, shuffled, or has several loggers take turns."""
    backward = np.mean(np.diff(seconds, prepend=np.nan) < 0) > SELDOM
    if backward and not np.isnan(seconds).all():
        return np.lexsort([seconds, recordings])
    if changes(recordings).mean() > SELDOM:
        return np.argsort(recordings, kind="stable")
    return np.arange(len(seconds))
