"""Detecting readings that lie outside the distribution that a network was trained on.

Drift seldom takes one sensor out of its range: it changes the pattern across them. So distance is measured
after whitening, which magnifies the directions in which the training rows hardly varied.
"""

from functools import cached_property, partial
from typing import Self

import numpy as np
from pydantic import PositiveFloat

from olfactbot.arrays import Bools, Floats, Ints
from olfactbot.calibration.blocks import in_blocks
from olfactbot.calibration.stored import Matrix
from olfactbot.settings import Settings

MAX_EXAMPLES = 500
MAX_CANDIDATES = 4000
# Differences under this share of a feature's spread never make a reading unfamiliar.
RESOLUTION = 0.003
# How far a feature may lie outside the examples, as a share of their span.
RANGE_MARGIN = 0.15
CORE_PERCENT = 90
TUKEY_FENCE, MIN_REACH = 2, 0.25


class OutlierDetector(Settings):
    """A reading is familiar within `reach` of an example. Drift correction uses their concentrations."""

    examples: Matrix
    concentrations: Matrix
    whitening: Matrix
    reach: PositiveFloat

    @classmethod
    def fit(
        cls, features: Floats, concentrations: Floats, folds: Ints, trusted: Bools, rng: np.random.Generator
    ) -> tuple[Self, Bools]:
        """Examples are `trusted` rows, and the reach is how far rows lie from the examples of other folds.

        Also returns the rows that lie beyond it.
        """
        rows = rng.permutation(np.flatnonzero(trusted))[:MAX_CANDIDATES]
        whitening = _whitening(features[rows])
        chosen = rows[_farthest_points(features[rows] @ whitening)]
        distances = np.full(len(features), 1e6)
        for fold in np.unique(folds):
            if len(others := chosen[folds[chosen] != fold]):
                nearest = partial(_nearest, whitening, _targets(features[others] @ whitening))
                distances[folds == fold] = in_blocks(nearest, features[folds == fold])
        # Tukey's fence rests on quartiles, so a few odd rows do not move it.
        lower, upper = np.percentile(distances[trusted], [25, 75])
        reach = max(upper + TUKEY_FENCE * (upper - lower), MIN_REACH)
        examples = {"examples": features[chosen].round(5), "concentrations": concentrations[chosen]}
        return cls(**examples, whitening=whitening, reach=reach), distances > reach

    def outliers(self, features: Floats) -> Bools:
        centre, half_span = self._range
        inside = (np.abs(features - centre) > half_span) @ np.ones(len(centre)) == 0
        return ~(inside & (self.distances(features) <= self.reach))

    def distances(self, features: Floats) -> Floats:
        return _nearest(self.whitening, self._targets, features)

    @cached_property
    def _range(self) -> tuple[Floats, Floats]:
        """With few exposures the reach is long, as they lie far apart. It must not excuse extrapolation."""
        lowest, highest = self.examples.min(axis=0), self.examples.max(axis=0)
        return (lowest + highest) / 2, (0.5 + RANGE_MARGIN) * (highest - lowest) + RESOLUTION

    @cached_property
    def _targets(self) -> Floats:
        return _targets(self.examples @ self.whitening)


def _targets(points: Floats) -> Floats:
    return _right(points).astype(np.float32)


def _nearest(whitening: Floats, targets: Floats, features: Floats) -> Floats:
    # Single precision halves the time. The clip keeps squares within it.
    left = _left(np.clip(features @ whitening, -1e15, 1e15)).astype(np.float32)
    return np.sqrt(np.maximum((targets @ left.T).min(axis=0), 0))


def _whitening(features: Floats) -> Floats:
    core = features
    for _ in range(3):
        centre = core.mean(axis=0)
        variances, axes = np.linalg.eigh((core - centre).T @ (core - centre) / len(core))
        whitening = axes / np.sqrt(np.maximum(variances, 0) + RESOLUTION**2)
        radii = (((features - centre) @ whitening) ** 2).sum(axis=1)
        core = features[radii <= np.percentile(radii, CORE_PERCENT, method="higher")]
    return whitening


def _farthest_points(points: Floats) -> list[int]:
    """Half are the first points, and each of the rest is the one farthest from all chosen before."""
    chosen = list(range(min(len(points), MAX_EXAMPLES // 2)))
    left, right = _left(points), _right(points)
    gaps = (left @ right[chosen].T).min(axis=1)
    while len(chosen) < min(len(points), MAX_EXAMPLES):
        chosen.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, left @ right[chosen[-1]])
    return chosen


def _left(points: Floats) -> Floats:
    """Its product with `_right` gives squared distances: |p - o|² = |p|² - 2 p·o + |o|²."""
    return np.column_stack([points, np.einsum("ij,ij->i", points, points), np.ones(len(points))])


def _right(points: Floats) -> Floats:
    return np.column_stack([-2 * points, np.ones(len(points)), (points * points).sum(axis=1)])
