"""Cheapest routes across a floor that is divided into square cells."""

import math

import numpy as np

from olfactbot.arrays import Bools, Floats, Ints
from olfactbot.jit import njit
from olfactbot.rooms.plan import FloorPlan

FINEST_CELL_M = 0.1
MAX_CELLS = 60_000
# The room that a car needs beyond its rim to pass.
MARGIN_M = 0.05


class FloorCells:
    """The cells that cover a plan, coarser on a large floor so that a route stays quick to find."""

    def __init__(self, plan: FloorPlan) -> None:
        self.origin_m = plan.bounds_m[:2]
        size_m = plan.bounds_m[2:] - self.origin_m
        self.cell_m = max(FINEST_CELL_M, math.sqrt(size_m.prod() / MAX_CELLS))
        counts = np.ceil(size_m / self.cell_m - 1e-9).astype(int)
        self.xs_m, self.ys_m = (
            low + self.cell_m * (np.arange(count) + 0.5)
            for low, count in zip(self.origin_m, counts, strict=True)
        )
        self._last = counts - 1
        self.clearance_m = plan.clearances(self.xs_m, self.ys_m)

    def index(self, points_m: Floats | tuple[float, ...]) -> tuple[Ints, Ints]:
        """The cell of each point, or the nearest for a point outside, ready to index an array."""
        cells = ((np.asarray(points_m)[..., :2] - self.origin_m) / self.cell_m).astype(int)
        cells = np.minimum(np.maximum(cells, 0), self._last)
        return cells[..., 0], cells[..., 1]

    def fits(self, radius_m: float) -> Bools:
        """The cells through which a car of this radius can be driven."""
        return self.clearance_m >= radius_m + MARGIN_M

    def reachable_from(self, point_m: tuple[float, ...], radius_m: float) -> Bools:
        """The cells to which such a car can be driven."""
        fits = self.fits(radius_m)
        cost_per_m = np.where(self.clearance_m >= radius_m, 1.0, np.inf)
        return fits & np.isfinite(self.costs_out_from(point_m, cost_per_m, fits))

    def costs_out_from(self, point_m: tuple[float, ...], cost_per_m: Floats, is_free: Bools) -> Floats:
        """As `costs_from`, crossing cells that are not free only to get from `point_m` to the nearest."""
        i, j = self.index(point_m)
        away_m = np.hypot(self.xs_m[:, None] - self.xs_m[i], self.ys_m - self.ys_m[j])
        is_way_out = away_m <= away_m[is_free].min(initial=np.inf)
        return self.costs_from(point_m, np.where(is_free | is_way_out, cost_per_m, np.inf))

    def costs_from(self, point_m: tuple[float, ...], cost_per_m: Floats) -> Floats:
        """The cheapest way from `point_m` to every cell. A cell of infinite cost is closed."""
        i, j = self.index(point_m)
        return _spread(cost_per_m * self.cell_m, int(i), int(j))

    def distances_from(self, point_m: tuple[float, ...], radius_m: float) -> Floats:
        """How far a car must drive to each cell; infinite where it cannot."""
        return self.costs_from(point_m, np.where(self.clearance_m >= radius_m, 1.0, np.inf))

    def route_back(self, costs: Floats, point_m: tuple[float, ...]) -> Floats:
        """The centres of the cells from `point_m` to where `costs` was measured from."""
        i, j = self.index(point_m)
        return self.origin_m + self.cell_m * (descend(costs, int(i), int(j)) + 0.5)


@njit(cache=True)
def _spread(cost: Floats, start_i: int, start_j: int) -> Floats:
    """Relax cells to their eight neighbours, in sweeps up and down the grid, until none changes."""
    nx, ny = cost.shape
    total = np.empty((nx + 2, ny + 2))
    total[:] = np.inf
    total[start_i + 1, start_j + 1] = 0.0
    changed = True
    while changed:
        changed = False
        for sweep in range(4):
            di, dj = 1 if sweep % 2 else -1, 1 if sweep % 3 else -1
            for row in range(1, nx + 1):
                i = row if di < 0 else nx + 1 - row
                for column in range(1, ny + 1):
                    j = column if dj < 0 else ny + 1 - column
                    step = cost[i - 1, j - 1]
                    straight = min(total[i + di, j], total[i, j + dj]) + step
                    best = min(straight, total[i + di, j + dj] + math.sqrt(2) * step)
                    if best < total[i, j] - 1e-9:
                        total[i, j] = best
                        changed = True
    return total[1:-1, 1:-1]


@njit(cache=True)
def descend(costs: Floats, i: int, j: int) -> Floats:
    route = np.empty((costs.size, 2))
    for length in range(costs.size):
        route[length, 0], route[length, 1] = i, j
        best_i, best_j = i, j
        for next_i in range(max(i - 1, 0), min(i + 2, costs.shape[0])):
            for next_j in range(max(j - 1, 0), min(j + 2, costs.shape[1])):
                if costs[next_i, next_j] < costs[best_i, best_j]:
                    best_i, best_j = next_i, next_j
        if best_i == i and best_j == j:
            break
        i, j = best_i, best_j
    return route[: length + 1]
