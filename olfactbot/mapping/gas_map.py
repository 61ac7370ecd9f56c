"""Kernel DM+V (Lilienthal et al. 2009): maps of the mean and the variance of what a moving sensor read.

Each reading speaks for its surroundings with a Gaussian weight. Where the weights add up to little, the
confidence is low, and the maps fall back on the mean and the variance of all the readings.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.files import atomic

FORMAT = 1
KERNEL_M = 0.25
READINGS_AT_ONCE = 4096


@dataclass(frozen=True)
class GasMap:
    """The maps have a row for each of `ys_m` and a column for each of `xs_m`."""

    xs_m: Floats
    ys_m: Floats
    mean_ppm: Floats
    variance_ppm2: Floats
    confidence: Floats
    """From 0, far from any reading, to 1."""

    def save(self, path: Path) -> None:
        with atomic(path) as draft:
            np.savez_compressed(draft, format=FORMAT, **vars(self))


def gas_map(points_m: Floats, ppm: Floats, xs_m: Floats, ys_m: Floats, kernel_m: float = KERNEL_M) -> GasMap:
    """`points_m` has a row of x and y for each reading."""

    def spread(values: Floats) -> Floats:
        """The weighted sum in each cell. The kernel is a product of one along x and one along y."""
        total = np.zeros((len(ys_m), len(xs_m)))
        for first in range(0, len(values), READINGS_AT_ONCE):
            some = slice(first, first + READINGS_AT_ONCE)
            along_x, along_y = (
                np.exp(-np.minimum(0.5 * ((points_m[some, axis, None] - centres_m) / kernel_m) ** 2, 100))
                for axis, centres_m in enumerate((xs_m, ys_m))
            )
            total += (along_y.T * values[some]) @ along_x
        return total

    # Weights are in units of one reading at its own place, which is the method's scale for the confidence.
    weights = spread(np.ones(len(ppm)))
    confidence = -np.expm1(-(weights**2))

    def blend(values: Floats) -> Floats:
        return confidence * spread(values) / weights + (1 - confidence) * values.mean()

    mean_ppm = blend(ppm)
    column, row = (
        np.searchsorted((centres_m[1:] + centres_m[:-1]) / 2, points_m[:, axis])
        for axis, centres_m in enumerate((xs_m, ys_m))
    )
    return GasMap(xs_m, ys_m, mean_ppm, blend((ppm - mean_ppm[row, column]) ** 2), confidence)
