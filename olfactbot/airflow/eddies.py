"""Eddies that the mean wind carries along: a sum of random Fourier modes (Kraichnan 1970).

Their velocity is horizontal, and is the curl of a stream function, so it has no divergence and cannot gather
gas anywhere. Near solids the stream function fades to 0, so no air crosses them.
"""

import math
from functools import lru_cache

import numpy as np
from scipy.optimize import brentq
from scipy.spatial import KDTree

from olfactbot.airflow.faces import cell_index, find_cell
from olfactbot.airflow.wind import UniformWind, Wind
from olfactbot.arrays import Floats, Ints
from olfactbot.jit import njit
from olfactbot.rooms.grid import Grid

MODES = 16
PHASES_SAMPLED = 2048


class EddyingWind:
    """Adds eddies to another wind.

    Args:
        mean: The wind without them.
        drift: The typical mean wind, which carries them. Their speed is in proportion to its own.
        sd_rad: The standard deviation of the direction that they give to `drift`, away from solids.
        lengths_m: The shortest and the longest wavelength.
        rng: Draws the modes.
        grid: Its solid cells, and indoors its sides, are walls to the eddies.
    """

    def __init__(
        self,
        mean: Wind,
        drift: UniformWind,
        sd_rad: float,
        lengths_m: tuple[float, float],
        rng: np.random.Generator,
        grid: Grid | None = None,
    ) -> None:
        self.mean = mean
        shortest_m, longest_m = lengths_m
        waves_m = shortest_m * (longest_m / shortest_m) ** ((np.arange(MODES) + rng.random(MODES)) / MODES)
        bearings_rad = rng.uniform(0, math.tau, MODES)
        # Kolmogorov's law: an eddy's speed grows as the cube root of its size.
        speeds = np.cbrt(waves_m / longest_m)
        speeds *= drift.speed_m_s * _scale(speeds, bearings_rad, sd_rad, rng)
        headings_rad = bearings_rad + drift.towards_rad
        self._modes = np.array(
            [
                np.cos(headings_rad) / waves_m,
                np.sin(headings_rad) / waves_m,
                -drift.speed_m_s * np.cos(bearings_rad) / waves_m,
                rng.random(MODES),
                speeds * waves_m,
            ]
        )
        self._fade = _fade(grid, math.sqrt(shortest_m * longest_m) / math.tau)

    def velocity(self, points_m: Floats, time_s: float) -> Floats:
        points_m = np.ascontiguousarray(points_m, float)
        return _add(self.mean.velocity(points_m, time_s), points_m, float(time_s), self._modes, *self._fade)


def _scale(speeds: Floats, bearings_rad: Floats, sd_rad: float, rng: np.random.Generator) -> float:
    """The factor on the modes' speeds at which they turn a wind of 1 by `sd_rad`."""
    waves = speeds * np.cos(rng.uniform(0, math.tau, (PHASES_SAMPLED, MODES)))
    along, across = waves @ np.sin(bearings_rad), waves @ np.cos(bearings_rad)
    return brentq(lambda by: np.mean(np.arctan2(by * across, 1 + by * along) ** 2) - sd_rad**2, 0, 1e3)


@lru_cache(maxsize=1)
def _fade(grid: Grid | None, fade_m: float) -> tuple[Floats, Floats, Floats, Ints]:
    """The share of the stream function left at each cell's corners, by layer, and the grid's index."""
    if grid is None:
        return np.empty((0, 0, 0)), *cell_index([np.arange(2.0)] * 3)
    solid = np.pad(grid.solid, [(1, 1), (1, 1), (0, 0)], constant_values=not grid.outdoors)
    on_wall = solid[1:, 1:] | solid[:-1, 1:] | solid[1:, :-1] | solid[:-1, :-1]
    corners_m = np.stack(np.meshgrid(*grid.edges_m[:2], indexing="ij"), axis=-1)
    layers, which = np.unique(on_wall, axis=2, return_inverse=True)
    gaps_m = np.dstack([KDTree(corners_m[wall]).query(corners_m)[0] for wall in np.moveaxis(layers, 2, 0)])
    return np.ascontiguousarray(np.tanh(gaps_m / fade_m)[..., which.ravel()]), *cell_index(grid.edges_m)


@njit(cache=True, fastmath=True, error_model="numpy")
def _add(
    mean_m_s: Floats,
    points_m: Floats,
    time_s: float,
    modes: Floats,
    fade: Floats,
    edges_m: Floats,
    per_m: Floats,
    slots: Ints,
) -> Floats:
    """`modes` has rows of turns per metre along x and y, turns per second, phase, and 2π times amplitude."""
    velocity, last = mean_m_s.copy(), slots.shape[1] - 1
    x_slots, y_slots, z_slots = last / (edges_m[:, -1] - edges_m[:, 0])
    for point in range(len(points_m)):
        x_m, y_m = points_m[point, 0], points_m[point, 1]
        stream = u = v = 0.0
        for mode in range(MODES):
            turns = modes[0, mode] * x_m + modes[1, mode] * y_m + modes[2, mode] * time_s + modes[3, mode]
            # Series for half the angle are good to 1e-4, and unlike sin and cos they run in SIMD.
            half = math.pi * (turns - np.floor(turns + 0.5))
            square = half * half
            sin = half * (1 - square * (1 / 6 - square * (1 / 120 - square * (1 / 5040 - square / 362880))))
            cos = 1 - square * (1 / 2 - square * (1 / 24 - square * (1 / 720 - square / 40320)))
            slope = modes[4, mode] * (1 - 2 * sin * sin)
            stream += modes[4, mode] * sin * cos / math.pi
            u += slope * modes[1, mode]
            v -= slope * modes[0, mode]
        if fade.size:
            i, x = find_cell(edges_m, per_m, slots, 0, x_slots, x_m)
            j, y = find_cell(edges_m, per_m, slots, 1, y_slots, y_m)
            k, _ = find_cell(edges_m, per_m, slots, 2, z_slots, points_m[point, 2])
            # Beyond the grid the fade is as at its surface, so it has no slope.
            x_per_m = per_m[0, i] if edges_m[0, 0] <= x_m <= edges_m[0, -1] else 0.0
            y_per_m = per_m[1, j] if edges_m[1, 0] <= y_m <= edges_m[1, -1] else 0.0
            south_rise = fade[i + 1, j, k] - fade[i, j, k]
            north_rise = fade[i + 1, j + 1, k] - fade[i, j + 1, k]
            south, north = fade[i, j, k] + x * south_rise, fade[i, j + 1, k] + x * north_rise
            left = south + y * (north - south)
            u = left * u + stream * (north - south) * y_per_m
            v = left * v - stream * (south_rise + y * (north_rise - south_rise)) * x_per_m
        velocity[point, 0] += u
        velocity[point, 1] += v
    return velocity
