"""SOAP (Vyas and others, 2024): Adam, run in the axes along which a matrix's gradients are uncorrelated."""

import numpy as np

from olfactbot.arrays import Floats

MOMENTUM, MEMORY = 0.9, 0.99
STEPS_PER_SAMPLE, STEPS_PER_TURN = 4, 100


class Soap:
    """Improves one matrix in place."""

    def __init__(self, weights: Floats) -> None:
        self._weights, self._steps = weights, 0
        self._mean, self._power = np.zeros_like(weights), np.zeros_like(weights)
        self._spreads = [np.zeros((size, size), weights.dtype) for size in weights.shape]

    def descend(self, gradient: Floats, rate: float) -> None:
        if self._steps % STEPS_PER_SAMPLE == 0:
            for spread, side in zip(self._spreads, (gradient, gradient.T), strict=True):
                spread += (1 - MEMORY) * (side @ side.T - spread)
        if self._steps % STEPS_PER_TURN == 0:
            self._turn_axes()
        self._steps += 1
        turned = self._left.T @ gradient @ self._right
        self._mean += (1 - MOMENTUM) * (turned - self._mean)
        self._power += (1 - MEMORY) * (turned * turned - self._power)
        rate *= (1 - MEMORY**self._steps) ** 0.5 / (1 - MOMENTUM**self._steps)
        self._weights -= self._left @ (rate * self._mean / (np.sqrt(self._power) + 1e-9)) @ self._right.T

    def _turn_axes(self) -> None:
        left, right = (np.linalg.eigh(spread)[1] for spread in self._spreads)
        if self._steps:
            to_left, to_right = left.T @ self._left, self._right.T @ right
            self._mean = to_left @ self._mean @ to_right
            self._power = to_left**2 @ self._power @ to_right**2
        self._left: Floats = left
        self._right: Floats = right
