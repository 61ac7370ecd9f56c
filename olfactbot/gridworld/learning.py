"""Fitting the planner's value network to a replay buffer of its recent steps."""

from itertools import pairwise

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.gridworld.soap import Soap

HIDDEN_UNITS = (96, 64)
MEMORY, BATCH, REPLAYS = 50_000, 512, 4


class ValueTrainer:
    """A network, and its replay buffer."""

    def __init__(self, inputs: int, rng: np.random.Generator) -> None:
        sizes = (inputs, *HIDDEN_UNITS, 1)
        # The features are roots of probabilities, so their squares add up to 1 however many they are.
        spreads = (0.3, (2 / HIDDEN_UNITS[0]) ** 0.5, 0.02)
        self.layers: list[Floats] = [
            np.vstack([rng.normal(0, spread, size), np.zeros(size[1])], dtype=np.float32)
            for spread, size in zip(spreads, pairwise(sizes), strict=True)
        ]
        self.layers[-1][-1] = 2
        self.seen = self._replayed = 0
        self._optimisers, self._rng = [Soap(layer) for layer in self.layers], rng
        self._features = np.zeros((MEMORY, inputs), np.float32)
        self._targets = np.zeros((2, MEMORY), np.float32)

    def store(self, features: Floats, distances: Floats, steps_left: Floats) -> None:
        rows = (self.seen + np.arange(len(features))) % MEMORY
        self._features[rows], self._targets[:, rows] = features, (distances, steps_left)
        self.seen += len(rows)

    def fit(self, rate: float) -> None:
        while self._replayed < REPLAYS * (self.seen - 4 * BATCH):
            rows = self._rng.integers(min(self.seen, MEMORY), size=BATCH)
            gradients = _gradients(self.layers, self._features[rows], *self._targets[:, rows])
            for optimiser, gradient in zip(self._optimisers, gradients, strict=True):
                optimiser.descend(gradient, rate)
            self._replayed += BATCH


def _gradients(layers: list[Floats], features: Floats, distances: Floats, targets: Floats) -> list[Floats]:
    """Of the gamma deviance, which weighs errors by their share and is least at the mean."""
    signals = [features]
    for layer in layers[:-1]:
        signals.append(np.maximum(signals[-1] @ layer[:-1] + layer[-1], 0))
    extra = np.exp(signals[-1] @ layers[-1][:-1, 0] + layers[-1][-1, 0])
    left = distances + extra
    slope = (np.clip(1 - targets / left, -3, 3) * extra / left / len(left))[:, None]
    gradients = []
    for depth in reversed(range(len(layers))):
        gradients.append(np.vstack([signals[depth].T @ slope, slope.sum(axis=0)]))
        if depth:
            slope = slope @ layers[depth][:-1].T * (signals[depth] > 0)
    return gradients[::-1]
