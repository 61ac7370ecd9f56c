"""A trained model, and its file."""

from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from olfactbot.arrays import Floats, Ints
from olfactbot.calibration.stored import Stored
from olfactbot.errors import UserError
from olfactbot.recognition.events.classifier import Classifier
from olfactbot.recognition.events.clock import RATE_TOLERANCE, period_of
from olfactbot.recognition.events.columns import Columns, find_recordings
from olfactbot.recognition.events.features import features_of
from olfactbot.recognition.events.log import Log, window_starts
from olfactbot.tables import Table
from olfactbot.tables.clock import find_clock

UNKNOWN = "unknown"
BLOCK_CELLS = 2_000_000


class WindowPredictions(NamedTuple):
    """Each window's first row, its place in `Model.labels`, and its confidence, which is NaN if unknown."""

    starts: Ints
    kinds: Ints
    confidences: Floats


class Model(Stored):
    """`accuracy` is that of the whole training procedure on held-out events, if there were enough to tell."""

    made_by: ClassVar[str] = "olfactbot events train"
    format: Literal["olfactbot-events"] = "olfactbot-events"
    version: Literal[1] = 1
    label: str
    names: list[str]
    columns: Columns
    missing: list[str]
    window: int = Field(ge=2)
    tick_s: float | None = Field(gt=0)
    period_s: float | None = Field(gt=0)
    accuracy: float | None
    classifier: Classifier

    @property
    def labels(self) -> list[str]:
        return [*self.names, UNKNOWN]

    def columns_in(self, table: Table) -> Columns:
        """The same channels. Another logger may have other columns for its times and recordings."""
        own = self.columns
        clock = own.clock if own.clock and all(name in table for name in own.clock) else find_clock(table)
        recordings = [table.name(name) for name in own.recordings if name in table]
        recordings = list(dict.fromkeys([*recordings, *find_recordings(table, self.label, clock)]))
        return Columns(inputs=own.inputs, clock=clock, recordings=recordings)

    def check_rate(self, log: Log) -> None:
        period_s = period_of(log.seconds) if log.columns.clock == self.columns.clock else None
        if period_s and self.period_s and not 1 / RATE_TOLERANCE < period_s / self.period_s < RATE_TOLERANCE:
            raise UserError(
                f"{log.table.path} has a row every {period_s:.3g} s, but the model learnt from one every "
                f"{self.period_s:.3g} s. Log at that rate, or train at this one."
            )

    def classify(self, log: Log, first: int = 0) -> WindowPredictions:
        """Every window of the log that starts at row `first` or later."""
        starts = window_starts(log.resumes, self.window)
        starts = starts[starts >= first]
        kinds, confidences = np.empty(len(starts), np.int64), np.empty(len(starts))
        rows = BLOCK_CELLS // (3 + log.values.shape[1]) ** 2
        for block in (slice(n, n + rows) for n in range(0, len(starts), rows)):
            kinds[block], confidences[block] = self._classify(
                features_of(log.values, starts[block], self.window)
            )
        return WindowPredictions(starts, kinds, confidences)

    def _classify(self, features: Floats) -> tuple[Ints, Floats]:
        (kinds, confidences), unknown = self.classifier(features), self.classifier.novelty(features)
        return np.where(unknown, len(self.names), kinds), np.where(unknown, np.nan, confidences)

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        channels = len(self.columns.inputs)
        try:
            with np.errstate(all="raise", under="ignore"):
                self._classify(np.zeros((1, 4 * channels + channels * (channels - 1) // 2)))
        except (ValueError, IndexError, ArithmeticError) as error:
            raise ValueError("its arrays do not fit together") from error
        if not set(self.classifier.svm.one_vs_one.kinds) <= set(range(len(self.names))):
            raise ValueError("it has more kinds than names")
        return self
