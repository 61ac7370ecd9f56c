"""Choosing features and the machine's settings, by holding out whole events of the training windows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from olfactbot.arrays import Bools, Floats
from olfactbot.recognition.events.encoding import Encoder, squared_distances
from olfactbot.recognition.events.svm import OneVsOne, rbf
from olfactbot.recognition.events.windows import Windows

FOLDS = 4
# Neighbouring windows are nearly alike, so more would cost time and teach little.
MAX_WINDOWS = 900
# The kernel's gamma, for points of unit variance, and the cost of an error. Features compete under the first.
SETTINGS = ((0.3, 5.0), (0.1, 5.0), (0.3, 1.0), (0.3, 50.0), (1.5, 5.0), (6.0, 20.0))
# Other settings must do this much better, on a scale from -1 to 1.
DEFAULT_BONUS = 0.04


class Choice(NamedTuple):
    features: str
    gamma: float
    cost: float


class Trial(NamedTuple):
    """For each held-out window, whether it was named rightly, and by what margin."""

    right: Bools
    margins: Floats


class Selection:
    """Remembers its trials, so that several choices among the same windows share them."""

    def __init__(self, windows: Windows, rng: np.random.Generator) -> None:
        self.splits = list(windows.at_most(MAX_WINDOWS).splits(FOLDS, rng))
        self._trials: dict[Choice, Trial] = {}
        self._features = ""
        self._distances: list[tuple[Floats, Floats]] = []

    def best(self, feature_sets: Sequence[str]) -> Choice:
        """The best features under the usual settings, and then the best settings for those."""
        features = max((Choice(name, *SETTINGS[0]) for name in feature_sets), key=self._score).features
        return max((Choice(features, *settings) for settings in SETTINGS), key=self._score)

    def trial(self, choice: Choice) -> Trial:
        if choice not in self._trials:
            right: list[Bools] = [np.empty(0, bool)]
            margins: list[Floats] = [np.empty(0)]
            for (training, testing), (within, across) in zip(
                self.splits, self._distances_in(choice.features), strict=True
            ):
                one_vs_one, support = OneVsOne.fit(rbf(within, choice.gamma), training.kinds, choice.cost)
                kinds, margin = one_vs_one(rbf(across[:, support], choice.gamma))
                right.append(kinds == testing.kinds)
                margins.append(margin)
            self._trials[choice] = Trial(np.concatenate(right), np.concatenate(margins))
        return self._trials[choice]

    def _score(self, choice: Choice) -> float:
        """Accuracy, softened by the margins. With few events, a plain count is swayed by lucky windows."""
        right, margins = self.trial(choice)
        mean = np.tanh(np.where(right, margins, -np.abs(margins))).sum() / max(len(right), 1)
        return float(mean) + DEFAULT_BONUS * (choice[1:] == SETTINGS[0])

    def _distances_in(self, features: str) -> list[tuple[Floats, Floats]]:
        if features != self._features:
            self._features, self._distances = features, []
            for training, testing in self.splits:
                encode = Encoder.fit(features, training)
                points, others = encode(training.features), encode(testing.features)
                self._distances.append((squared_distances(points, points), squared_distances(others, points)))
        return self._distances
