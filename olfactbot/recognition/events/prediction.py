"""Naming the events in a saved log."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from olfactbot.arrays import Floats
from olfactbot.errors import UserError
from olfactbot.recognition.events.examples import File
from olfactbot.recognition.events.log import Log, log_of, why_no_window
from olfactbot.recognition.events.model import Model
from olfactbot.recognition.events.timeline import Timeline
from olfactbot.tables import read_table, write_table
from olfactbot.tables.notices import say


@dataclass(frozen=True)
class Prediction:
    """Each of the table's rows has the label and confidence of the window around it, or else "" and NaN."""

    model: Model
    log: Log
    timeline: Timeline
    labels: NDArray[np.str_]
    confidences: Floats

    def save_rows(self, path: Path) -> None:
        name = self.model.label
        columns = {f"{name}_predicted": self.labels, f"{name}_confidence": self.confidences.round(3)}
        write_table(path, columns, beside=self.log.table)


def predict(model: Model, path: File, missing: Iterable[str | float] = ()) -> Prediction:
    table = read_table(path, [*missing, *model.missing])
    log = log_of(table, model.columns_in(table))
    model.check_rate(log)
    starts, kinds, confidences = predictions = model.classify(log)
    if not len(starts):
        raise UserError(
            f"{why_no_window(log, model.window)} Give a longer log, or train with a shorter window."
        )
    timeline = Timeline(model)
    timeline.add(log, predictions)

    # Rows near either end of a stretch take its first or last window.
    stretches, rows = np.cumsum(log.resumes), np.arange(len(table))
    first, last = np.searchsorted(stretches, stretches), np.searchsorted(stretches, stretches, "right")
    covered = last - first >= model.window
    own = np.searchsorted(starts, np.clip(rows - model.window // 2, first, last - model.window)[covered])
    row_kinds, row_confidences = np.full(len(table), -1), np.full(len(table), np.nan)
    row_kinds[log.order[covered]], row_confidences[log.order[covered]] = kinds[own], confidences[own]
    if lacking := np.count_nonzero(~covered):
        say(f"{table.path}: rows that are blank, or between gaps less than a window apart: {lacking:,}.")
    return Prediction(model, log, timeline, np.array([*model.labels, ""])[row_kinds], row_confidences)
