"""Where in the box a source is likely to be: near the ground, and near known equipment."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.stats import qmc

from olfactbot.arrays import Floats
from olfactbot.inference.priors import Box, Theta

LOW_M = 0.2
"""Outdoors, a height z is likely in proportion to 1 / (z + this), counting from the lowest."""
ELSEWHERE = 0.1
"""The chance that a source is at none of the known places."""
USUAL_RADIUS, LEAST_RADIUS = 0.02, 0.004
"""Of a known place, as shares of the box's longer side."""


@dataclass(frozen=True, eq=False)
class PlacePrior:
    """Call it for the logarithm of its density, over that of a uniform prior.

    Args:
        box: Where a source may be.
        is_low: Whether low sources are likelier than high ones.
        known_m: A row of x, y and z for each known place. z may be NaN.
        radii_m: How far each reaches, or NaN.
    """

    box: Box
    is_low: bool
    known_m: Floats
    radii_m: Floats

    def __call__(self, theta: Theta) -> Floats:
        return np.log(self._parts(theta.positions_m).sum(axis=-1)).sum(axis=0)

    def chances(self, positions_m: Floats) -> Floats:
        """Of each known place, given a source's samples."""
        parts = self._parts(positions_m)
        return (parts / parts.sum(axis=-1, keepdims=True)).mean(axis=0)[1:]

    def lattice_m(self, count: int) -> Floats:
        """Places spread evenly over the box, and then the known ones."""
        (low_m, high_m), shares = np.transpose(self.box), qmc.Halton(3, scramble=False).random(count + 1)[1:]
        shares[:, 2] **= 1 + self.is_low
        known_m = np.where(np.isnan(self.known_m), low_m + (high_m - low_m) / 4, self.known_m)
        return np.vstack([low_m + shares * (high_m - low_m), known_m.clip(low_m, high_m)])

    def _parts(self, positions_m: Floats) -> Floats:
        """Along a last axis: the density of a source at no known place, and then at each."""
        spans_m, heights_m = np.ptp(self.box, axis=1), positions_m[..., 2:] - self.box.z_m.low
        usual = np.ones_like(heights_m)
        if self.is_low and spans_m[2]:
            usual = spans_m[2] / math.log1p(spans_m[2] / LOW_M) / (heights_m + LOW_M)
        if not len(self.known_m):
            return usual
        longer_m = spans_m[:2].max()
        sds_m = (
            np.fmax(
                np.where(np.isnan(self.radii_m), USUAL_RADIUS * longer_m, self.radii_m),
                LEAST_RADIUS * longer_m,
            )
            / 2
        )
        offsets = (positions_m[..., None, :] - self.known_m) / sds_m[:, None]
        across = (
            spans_m[:2].prod() / (math.tau * sds_m**2) * np.exp(-(offsets[..., :2] ** 2).sum(axis=-1) / 2)
        )
        upright = np.maximum(spans_m[2] / (math.sqrt(math.tau) * sds_m), 1) * np.exp(
            -(offsets[..., 2] ** 2) / 2
        )
        at_known = across * np.where(np.isnan(upright), usual, upright) * (1 - ELSEWHERE) / len(sds_m)
        return np.concatenate([ELSEWHERE * usual, at_known], axis=-1)
