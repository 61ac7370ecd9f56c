"""The source-tracking problems of Loisy & Eloy (2022) and Loisy & Heinonen (2023).

What a sensor reads depends only on its offset from the source. So each quantity is tabulated once, on a
lattice of offsets twice as wide as the grid, and a window on that table lines up with the grid from any
cell. Arrays over the grid have the shape (rows, width): the last axis, and all the others folded into one.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import special

from olfactbot.arrays import Floats, Ints
from olfactbot.dispersion.hits import hit_probabilities, mean_hits_in_still_air, mean_hits_in_wind
from olfactbot.errors import UserError
from olfactbot.gridworld.settings import GridSettings

WINDY_SHAPE, WINDY_START, WINDY_STEP_LIMIT = (81, 41), (65, 20), 10_000
SHARE_OFF_THE_GRID = 0.001
MAX_TABLE_ENTRIES = 30_000_000
NEGLIGIBLE = 1e-100
"""Smaller probabilities become 0, long before they underflow, which some processors do very slowly."""


class GridProblem(NamedTuple):
    """Move 2k is one cell down axis k, and move 2k + 1 is one cell up it."""

    shape: Ints
    start: Ints
    windy: bool
    lambda_cells: float
    intensity: float
    step_limit: int
    first_hit_probabilities: Floats
    """Every search begins with at least one hit. This is the chance of each count."""
    likelihood: Floats
    """L, the chance of each count of hits (rows) at each offset. It is 0 on the source itself."""
    likelihood_bits: Floats
    """L log₂ L."""
    information: Floats
    """The entropy of the count, and then L for each count above 0."""
    strides: Ints
    """How far one cell along each axis is in a table."""
    row_starts: Ints
    """Where each row of the grid lies in a window."""

    @property
    def levels(self) -> int:
        """How many counts of hits the sensor tells apart."""
        return len(self.likelihood)

    @property
    def offsets(self) -> Ints:
        """The source's position less the sensor's, for each entry of a table: a row per axis."""
        return _offsets(self.shape)


@lru_cache(maxsize=4)
def build_problem(settings: GridSettings) -> GridProblem:
    """The grid's size, the counts of hits and the time limit all follow from λ and R.

    >>> problem = build_problem(GridSettings(lambda_cells=3, intensity=2))
    >>> problem.shape.tolist(), problem.levels, problem.step_limit
    ([53, 53], 4, 2188)
    """
    if settings.windy:
        shape, start, step_limit = np.array(WINDY_SHAPE), np.array(WINDY_START), WINDY_STEP_LIMIT
        first_hits = np.array([0.0, 1.0])
    else:
        first_hits, radius = _first_hits_and_radius(settings)
        shape, start = np.full(settings.dimensions, 2 * radius + 1), np.full(settings.dimensions, radius)
        step_limit = _step_limit(settings, 2 * radius + 1)
    sides = (2 * shape + 1).tolist()
    if len(first_hits) * math.prod(sides) > MAX_TABLE_ENTRIES:
        raise UserError(
            f"A grid of {' x '.join(map(str, shape))} cells with {len(first_hits)} counts of hits is too "
            "large to tabulate. Lower grid.lambda_cells or grid.intensity."
        )

    likelihood = _likelihood(settings, _offsets(shape), len(first_hits))
    bits = special.xlogy(likelihood, likelihood) / math.log(2)
    strides = np.array([math.prod(sides[axis + 1 :]) for axis in range(len(sides))])
    row_starts = (strides @ np.indices(tuple(shape)).reshape(len(shape), -1))[:: shape[-1]].copy()
    information = np.vstack([-bits.sum(axis=0), likelihood[1:]])
    return GridProblem(
        shape,
        start,
        settings.windy,
        settings.lambda_cells,
        settings.intensity,
        step_limit,
        first_hits,
        likelihood,
        bits,
        information,
        strides,
        row_starts,
    )


def _offsets(shape: Ints) -> Ints:
    # One wider than the grid needs, so that a move through a wall can be scored like the rest.
    return np.indices(tuple(2 * shape + 1)).reshape(len(shape), -1) - shape[:, None]


def _mean_hits(settings: GridSettings, distance: Floats | float) -> Floats:
    return mean_hits_in_still_air(distance, settings.dimensions, settings.lambda_cells, settings.intensity)


def _likelihood(settings: GridSettings, offsets: Ints, levels: int) -> Floats:
    distance = np.linalg.norm(offsets, axis=0)
    apart = np.maximum(distance, 1)
    if settings.windy:
        mean = mean_hits_in_wind(apart, -offsets[0].astype(float), settings.intensity)
    else:
        mean = _mean_hits(settings, apart)
    likelihood = hit_probabilities(mean, levels)
    return np.where((distance > 0) & (likelihood > NEGLIGIBLE), likelihood, 0.0)


def _first_hits_and_radius(settings: GridSettings) -> tuple[Floats, int]:
    """Weigh shells of possible sources, in unbounded space, by their chance of giving the first hit."""
    nearest = float(_mean_hits(settings, 1))
    levels = math.ceil(nearest + math.sqrt(nearest)) + 1
    radii = np.arange(1.0, 100 * settings.lambda_cells)
    volumes = (radii + 0.5) ** settings.dimensions - (radii - 0.5) ** settings.dimensions
    weights = hit_probabilities(_mean_hits(settings, radii), levels)[1:] * volumes
    totals = weights.sum(axis=1)
    beyond = 1 - weights.cumsum(axis=1) / totals[:, None]
    radius = radii[(beyond < SHARE_OFF_THE_GRID).argmax(axis=1).max()]
    return np.append(0.0, totals / totals.sum()), int(radius)


def _step_limit(settings: GridSettings, side: int) -> int:
    if settings.dimensions == 1:
        return 4 * side
    typical = float(_mean_hits(settings, settings.lambda_cells))
    if typical < 0.001:
        return 10 * side**settings.dimensions
    return round(5 * 10**settings.dimensions * settings.lambda_cells / math.sqrt(min(typical, 1)))
