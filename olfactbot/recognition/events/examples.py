"""Labelled logs, and the labelled windows that are drawn from them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike

import numpy as np

from olfactbot.arrays import Bools, Floats, Ints
from olfactbot.errors import UserError
from olfactbot.recognition.events.clock import RATE_TOLERANCE, period_of
from olfactbot.recognition.events.codes import changes, codes_of, filled_down
from olfactbot.recognition.events.columns import columns_of, find_label
from olfactbot.recognition.events.features import features_of
from olfactbot.recognition.events.log import Log, log_of, why_no_window, window_starts
from olfactbot.recognition.events.logbook import labels_from
from olfactbot.recognition.events.windows import Windows, majority, thin
from olfactbot.tables import read_table
from olfactbot.tables.cells import name_key
from olfactbot.tables.notices import say

File = str | PathLike[str]
MAX_KINDS = 50
MAX_WINDOWS = 12_000
SHORTEST_WINDOW, LONGEST_DEFAULT_WINDOW = 2, 240
# So many changes of reading, in the same order, are no coincidence.
DUPLICATE_CHANGES = 20
QUIET = re.compile(r"background|baseline|normal|none|nothing|idle|ambient|(clean_)?air|no_\w+")


@dataclass(frozen=True)
class Examples:
    """Each row of the logs, end to end, has a place among `names` and a group, or -1 for none."""

    logs: list[Log]
    label: str
    names: list[str]
    labels: Ints
    groups: Ints
    missing: list[str]

    def usual_window(self) -> int:
        """A quarter of the usual length of an event."""
        firsts = np.flatnonzero(changes(self.labels) | self._joined("opens"))
        lengths = np.diff(firsts, append=len(self.labels))[self.labels[firsts] >= 0]
        return int(np.clip(np.median(lengths) // 4, SHORTEST_WINDOW + 1, LONGEST_DEFAULT_WINDOW))

    def windows(self, window: int) -> Windows:
        """Those in which one label has a majority. Of a long log, an even sample stands for them all."""
        if window < SHORTEST_WINDOW:
            raise UserError(f"A window needs at least {SHORTEST_WINDOW} rows.")
        starts = window_starts(self._joined("resumes"), window)
        if not len(starts):
            cure = "Choose a shorter `window`, or the channels with `inputs`."
            raise UserError(f"{why_no_window(self.logs[0], window)} {cure}")
        kinds = majority(self.labels + 1, starts, window) - 1
        starts, kinds = starts[kinds >= -1], kinds[kinds >= -1]
        runs = np.cumsum(changes(kinds) | changes(np.cumsum(self._joined("opens"), dtype=np.int64)[starts]))
        events = np.where(self.groups[starts] >= 0, self.groups[starts], self.groups.max() + runs)
        starts, kinds, events = starts[kinds >= 0], kinds[kinds >= 0], events[kinds >= 0]
        if len(np.unique(kinds)) < 2:
            raise UserError(
                f"{self.logs[0].table.path}: under two kinds of event fill most of a {window}-row window. "
                "Choose a shorter `window`, or keep each event's rows together."
            )
        sample = thin(kinds, MAX_WINDOWS)
        weights = np.bincount(kinds)[kinds[sample]] / np.bincount(kinds[sample])[kinds[sample]]
        values: Floats = np.concatenate([log.values for log in self.logs])
        features = features_of(values, starts[sample], window)
        return Windows(
            window, values.shape[1], starts[sample], features, kinds[sample], events[sample], weights
        )

    def _joined(self, marks: str) -> Bools:
        return np.concatenate([getattr(log, marks) for log in self.logs])


def read_examples(
    *paths: File,
    label: str | None = None,
    logbook: File | None = None,
    group: str | None = None,
    inputs: Sequence[str] | None = None,
    time: str | None = None,
    background: str | None = None,
    missing: Iterable[str | float] = (),
) -> Examples:
    """Read logs whose events are named in their column `label`, or in that column of a `logbook`.

    Rows of one `group` are held out together; without one, each unbroken run of a label is an event.
    `background` is the label for rows that have none.
    """
    written = [str(value) for value in missing]
    tables = [read_table(path, written) for path in paths]
    if len({table.path.resolve() for table in tables}) < len(tables) or not tables:
        raise UserError("Give each log once: a copy would put the same events on both sides of a test.")
    book = read_table(logbook) if logbook else None
    label = find_label(tables[0] if book is None else book, label)
    columns = columns_of(tables, tables[0].name(label) if label in tables[0] else None, group, inputs, time)
    logs = [log_of(table, columns) for table in tables]
    _refuse_copies(logs)
    _refuse_other_rates(logs)
    if book is None:
        names, labels = _codes(logs, label)
    else:
        names, parts = labels_from(book, label, logs)
        labels = np.concatenate(parts)
        if not any(QUIET.fullmatch(name_key(name)) for name in names):
            background = background or "background"
    if background and (labels < 0).any():
        names, places = codes_of([*names, background])
        labels = places[labels]
    if unlabelled := np.count_nonzero(labels < 0):
        say(f"{paths[0]}: rows with no label, left out unless `background` names them: {unlabelled:,}.")
    if not 2 <= len(names) <= MAX_KINDS:
        raise UserError(
            f"{logbook or paths[0]}: '{label}' names {len(names):,} kinds of event, and it takes 2 to "
            f"{MAX_KINDS}. Check `label`."
        )
    groups = filled_down(_codes(logs, group)[1]) if group else np.full(len(labels), -1)
    ranks = np.append(np.argsort(np.argsort(names)), -1)
    return Examples(logs, label, sorted(names), ranks[labels], groups, written)


def _refuse_copies(logs: Sequence[Log]) -> None:
    """If two exports of one logger overlap, one of them opens with readings that the other holds too."""
    sums = [np.nansum(log.values, axis=1) for log in logs]
    wholes = [each.tobytes() for each in sums]
    for log, own in zip(logs, sums, strict=True):
        for last in np.flatnonzero(changes(own))[DUPLICATE_CHANGES : DUPLICATE_CHANGES + 1]:
            opening = own[: last + 1].tobytes()
            for other, whole in zip(logs, wholes, strict=True):
                if other is not log and opening in whole:
                    raise UserError(
                        f"{log.table.path} opens with readings that are also in {other.table.path}, which "
                        "would put the same events on both sides of a test. Give each row once."
                    )


def _refuse_other_rates(logs: Sequence[Log]) -> None:
    periods = sorted((period_s, log.table.path) for log in logs if (period_s := period_of(log.seconds)))
    if periods and periods[-1][0] >= RATE_TOLERANCE * periods[0][0]:
        (fast_s, fast), (slow_s, slow) = periods[0], periods[-1]
        raise UserError(
            f"{fast} has a row every {fast_s:.3g} s, and {slow} one every {slow_s:.3g} s. "
            "Resample them to one rate."
        )


def _codes(logs: Sequence[Log], column: str) -> tuple[list[str], Ints]:
    names, codes = codes_of([cell for log in logs for cell in log.table.text(column)])
    offsets = np.cumsum([0, *(len(log.order) for log in logs)])
    return names, codes[np.concatenate([log.order + offsets[n] for n, log in enumerate(logs)])]
