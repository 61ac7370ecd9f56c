"""From a window's features to its kind, with the chance that this is right."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from olfactbot.arrays import Floats, Ints
from olfactbot.recognition.events.encoding import Encoder
from olfactbot.recognition.events.novelty import Novelty
from olfactbot.recognition.events.selection import Selection, Trial
from olfactbot.recognition.events.svm import Svm
from olfactbot.recognition.events.windows import Windows
from olfactbot.settings import Settings

# An SVM's cost grows faster than the square of its windows.
MAX_WINDOWS = 3000
# The log odds of being right at a margin of 0, and their slope, until held-out events show otherwise.
PRIOR_ODDS = np.array([0.0, 2.0])
# Windows of one event are nearly alike, so an event counts as only this many trials.
TRIALS_PER_EVENT = 3
BLOCK_CELLS = 500_000


class Classifier(Settings):
    encoder: Encoder
    svm: Svm
    novelty: Novelty
    odds: tuple[float, float]

    @classmethod
    def fit(cls, windows: Windows, selection: Selection, feature_sets: Sequence[str]) -> Self:
        """`selection` must be over the same windows."""
        choice, sample = selection.best(feature_sets), windows.at_most(MAX_WINDOWS)
        encoder = Encoder.fit(choice.features, sample)
        return cls(
            encoder=encoder,
            svm=Svm.fit(encoder(sample.features), sample.kinds, choice.gamma, choice.cost),
            novelty=Novelty.fit(sample, selection.splits),
            odds=_odds(selection.trial(choice), len(np.unique(windows.events))),
        )

    def __call__(self, features: Floats) -> tuple[Ints, Floats]:
        """The likeliest kinds and their chances, even for windows that `novelty` would call unknown."""
        rows = BLOCK_CELLS // max(len(self.svm.support), len(self.svm.one_vs_one.kinds) ** 2)
        points = self.encoder(features)
        blocks = [self.svm(points[first : first + rows]) for first in range(0, len(points), rows)]
        kinds, margins = map(np.concatenate, zip(*blocks, strict=True))
        return kinds, _chance(np.array(self.odds), margins)


def _chance(odds: Floats, margins: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh((odds[0] + odds[1] * margins) / 2)


def _odds(trial: Trial, events: int) -> tuple[float, float]:
    """Platt's logistic curve through the held-out margins, by Newton's method, with a unit normal prior."""
    design, odds = np.column_stack([np.ones(len(trial.margins)), trial.margins]), PRIOR_ODDS.copy()
    weight = min(TRIALS_PER_EVENT * events / max(len(design), 1), 1)
    # The curvature is at most a quarter, and steps taken as if it always were cannot overshoot.
    curvature = weight * design.T @ design / 4 + np.eye(2)
    for _ in range(200):
        slope = weight * design.T @ (trial.right - _chance(odds, trial.margins)) - (odds - PRIOR_ODDS)
        odds += np.linalg.solve(curvature, slope)
    return float(odds[0]), float(odds[1])
