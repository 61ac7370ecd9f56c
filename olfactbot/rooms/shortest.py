"""The shortest drive to a goal, against which a search's path is measured."""

import math
from collections.abc import Sequence

import numpy as np

from olfactbot.arrays import Bools, Floats
from olfactbot.jit import njit
from olfactbot.rooms.plan import FloorPlan
from olfactbot.rooms.routes import FloorCells


def shortest_path_m(
    plan: FloorPlan, radius_m: float, start_m: tuple[float, float], goals_m: Sequence[tuple[float, float]]
) -> float:
    """How far a round car must drive to the nearest goal or, if it cannot stand there, as near as it can."""
    if not len(plan.obstacles_m):
        low_m, high_m = plan.bounds_m[:2] + radius_m, plan.bounds_m[2:] - radius_m
        return min(math.dist(start_m, np.clip(goal_m, low_m, high_m)) for goal_m in goals_m)
    cells = FloorCells(plan)
    distances_m = cells.distances_from(start_m, radius_m)
    i, j = np.nonzero(np.isfinite(distances_m))
    lengths_m = []
    for goal_m in goals_m:
        gaps_m = np.hypot(cells.xs_m[i] - goal_m[0], cells.ys_m[j] - goal_m[1])
        nearest = gaps_m.argmin()
        last_m = (cells.xs_m[i[nearest]], cells.ys_m[j[nearest]])
        end_m = goal_m if gaps_m[nearest] < cells.cell_m else last_m
        route = (
            np.vstack([end_m, cells.route_back(distances_m, last_m), start_m]) - cells.origin_m
        ) / cells.cell_m
        lengths_m.append(cells.cell_m * _pulled_tight(route, cells.clearance_m >= radius_m))
    return min(lengths_m)


@njit(cache=True)
def _pulled_tight(route: Floats, free: Bools) -> float:
    """A route from cell to cell runs in eight directions only, and is up to 8% longer than a taut one."""
    lengths = np.zeros(len(route))
    for point in range(1, len(route)):
        x, y = route[point, 0], route[point, 1]
        lengths[point] = math.inf
        for earlier in range(point):
            dx, dy = route[earlier, 0] - x, route[earlier, 1] - y
            length = lengths[earlier] + math.hypot(dx, dy)
            if length < lengths[point] and (earlier == point - 1 or _in_sight(free, x, y, dx, dy)):
                lengths[point] = length
    return lengths[-1]


@njit(cache=True)
def _in_sight(free: Bools, x: float, y: float, dx: float, dy: float) -> bool:
    looks = int(2 * math.hypot(dx, dy)) + 1
    for look in range(1, looks):  # noqa: SIM110 (numba has no generators in all())
        if not free[int(x + dx * look / looks), int(y + dy * look / looks)]:
            return False
    return True
