"""Windows' predictions, gathered into events. Saved and live logs go through the same steps."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from olfactbot.recognition.events.codes import changes
from olfactbot.recognition.events.log import Log
from olfactbot.recognition.events.model import UNKNOWN, Model, WindowPredictions
from olfactbot.tables import write_table

COLUMNS = ("label", "confidence", "start", "end", "recording", "first_row", "last_row")
# A new label must last for this share of a window, or it is taken for a flicker.
HOLD = 0.25


@dataclass
class Event:
    """Times are as the log writes them, and rows as a spreadsheet numbers them."""

    label: str
    start: str
    end: str
    recording: str
    first_row: int
    last_row: int
    windows: int = 0
    confidence_sum: float = 0.0

    @property
    def confidence(self) -> float | None:
        """The mean over its windows, with 0 for those that named another kind."""
        return None if self.label == UNKNOWN else round(self.confidence_sum / self.windows, 3)

    def as_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in COLUMNS}


class Timeline:
    def __init__(self, model: Model) -> None:
        self.events: list[Event] = []
        self._labels, self._window = model.labels, model.window
        self._candidate: Event | None = None
        self._before_candidate = ("", 0)

    def add(self, log: Log, predictions: WindowPredictions) -> None:
        """Take the windows that follow those already added."""
        starts, kinds, confidences = predictions
        firsts = np.flatnonzero(changes(kinds) | log.resumes[starts])
        counts = np.diff(firsts, append=len(starts))
        sums = np.add.reduceat(np.nan_to_num(confidences), firsts)
        for start, kind, count, confidence_sum in zip(
            starts[firsts], kinds[firsts], counts, sums, strict=True
        ):
            label = self._labels[kind]
            if log.resumes[start]:
                self.events.append(self._opening(log, start, label))
                self._candidate = None
            elif label == self.events[-1].label:
                self._candidate = None
            elif self._candidate is None or self._candidate.label != label:
                # A window speaks for its middle row.
                middle = start + self._window // 2
                self._candidate = self._opening(log, middle, label)
                self._before_candidate = (log.stamp(middle - 1), log.file_row(middle - 1))
            self._count(int(count), float(confidence_sum))
            last = start + count + self._window - 2
            self.events[-1].end, self.events[-1].last_row = log.stamp(last), log.file_row(last)

    def save(self, path: Path) -> None:
        write_table(path, {name: [getattr(event, name) for event in self.events] for name in COLUMNS})

    def _count(self, windows: int, confidence_sum: float) -> None:
        current, candidate = self.events[-1], self._candidate
        current.windows += windows
        if candidate is None:
            current.confidence_sum += confidence_sum
            return
        candidate.windows += windows
        candidate.confidence_sum += confidence_sum
        if candidate.windows >= HOLD * self._window:
            current.windows -= candidate.windows
            current.end, current.last_row = self._before_candidate
            self.events.append(candidate)
            self._candidate = None

    @staticmethod
    def _opening(log: Log, row: int, label: str) -> Event:
        return Event(
            label, log.stamp(row), log.stamp(row), log.recording(row), log.file_row(row), log.file_row(row)
        )
