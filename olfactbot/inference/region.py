"""The smallest area that holds a given share of a posterior's samples. It may be curved or in pieces."""

import math

import numpy as np
from scipy.ndimage import gaussian_filter

from olfactbot.arrays import Bools, Floats
from olfactbot.jit import njit

SHARE = 0.9
CELLS = 160


class Region:
    def __init__(self, samples_m: Floats, bounds_m: Floats) -> None:
        """Samples are rows of x and y. The bounds, a row of low and high for each, cut the region off."""
        # The map lies along the samples' own axes, so that a thin, slanting posterior is resolved.
        self._centre_m = np.median(samples_m, axis=0)
        self._axes = np.linalg.eigh(np.cov(samples_m.T))[1]
        turned = (samples_m - self._centre_m) @ self._axes
        low, lower, upper, high = np.percentile(turned, [0.5, 25, 75, 99.5], axis=0)
        blur_m = np.maximum((upper - lower) / 1.35 * len(turned) ** (-1 / 6), 1e-9)
        self._low_m, self._cell_m = low - 4 * blur_m, (high - low + 8 * blur_m) / CELLS
        edges = [self._low_m[axis] + self._cell_m[axis] * np.arange(CELLS + 1) for axis in (0, 1)]
        counts = np.histogramdd(turned, edges)[0]

        cells = np.stack(np.meshgrid(np.arange(CELLS), np.arange(CELLS), indexing="ij"), axis=-1)
        cells_m = self._in_site(cells)
        allowed = ((bounds_m[:, 0] <= cells_m) & (cells_m <= bounds_m[:, 1])).all(axis=-1) | (counts > 0)
        self._density = (
            gaussian_filter(counts, np.maximum(blur_m / self._cell_m, 0.7), mode="constant") * allowed
        )
        self._level = max(float(np.quantile(self._density_at(samples_m), 1 - SHARE)), 1e-12)
        self.area_m2 = float(np.count_nonzero(self._density >= self._level) * self._cell_m.prod())

    @property
    def radius_m(self) -> float:
        """Of a circle with the same area."""
        return math.sqrt(self.area_m2 / math.pi)

    def holds(self, points_m: Floats) -> Bools:
        return self._density_at(np.reshape(points_m, (-1, 2))) >= self._level

    def outlines_m(self) -> list[Floats]:
        """Closed lines around each piece and each hole."""
        from contourpy import contour_generator

        lines = contour_generator(z=np.pad(self._density, 1).T).lines(self._level)
        return [self._in_site(np.asarray(line) - 1) for line in lines]

    def _in_site(self, cells: np.ndarray) -> Floats:
        return self._centre_m + (self._low_m + (cells + 0.5) * self._cell_m) @ self._axes.T

    def _density_at(self, points_m: Floats) -> Floats:
        cells = np.floor(((points_m - self._centre_m) @ self._axes - self._low_m) / self._cell_m)
        across, along = (np.clip(cells, -1, CELLS).astype(int) + 1).T
        return np.pad(self._density, 1)[across, along]


@njit(cache=True, fastmath=True)
def spatial_median(points_m: Floats, weights: Floats) -> tuple[float, float]:
    """The point whose weighted mean distance from the others is least, by Weiszfeld's iteration."""
    x_m, y_m = (weights * points_m[:, 0]).sum(), (weights * points_m[:, 1]).sum()
    for _ in range(30):
        total = east_m = north_m = 0.0
        for row in range(len(weights)):
            dx, dy = points_m[row, 0] - x_m, points_m[row, 1] - y_m
            pull = weights[row] / math.sqrt(dx * dx + dy * dy + 1e-18)
            total, east_m, north_m = total + pull, east_m + pull * dx, north_m + pull * dy
        x_m, y_m = x_m + east_m / total, y_m + north_m / total
    return x_m, y_m


@njit(cache=True, fastmath=True)
def densest_place(points_m: Floats, radius_m: float) -> tuple[float, float]:
    """The centre of a soft-edged circle that holds the most points: the best point, then mean shift."""
    xs_m, ys_m = points_m[:, 0].copy(), points_m[:, 1].copy()
    best, x_m, y_m = 0.0, 0.0, 0.0
    for trial in range(len(xs_m) + 5):
        east_m, north_m = (xs_m[trial], ys_m[trial]) if trial < len(xs_m) else (x_m, y_m)
        total = x_sum = y_sum = 0.0
        for row in range(len(xs_m)):
            share = 1 / (1 + (((xs_m[row] - east_m) ** 2 + (ys_m[row] - north_m) ** 2) / radius_m**2) ** 3)
            total, x_sum, y_sum = total + share, x_sum + share * xs_m[row], y_sum + share * ys_m[row]
        if total > best or trial >= len(xs_m):
            best, x_m, y_m = total, x_sum / total, y_sum / total
    return x_m, y_m
