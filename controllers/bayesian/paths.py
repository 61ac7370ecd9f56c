"""The ways that the car would take to many goals, as points along each."""

import math
from typing import NamedTuple

import numpy as np

from olfactbot.arrays import Floats, Ints
from olfactbot.jit import njit
from olfactbot.messages import Pose
from olfactbot.navigation.map import BLOCKED_COST, FloorMap
from olfactbot.rooms.routes import descend


class Paths(NamedTuple):
    points_m: Floats
    lengths_m: Floats
    costs_m: Floats
    """Lengths with the extra cost of crowded and hazardous floor. Infinite where there is no way."""


def paths_to(floor: FloorMap, pose: Pose, goals_m: Floats, count: int) -> Paths:
    """Straight where the floor is open, as the navigator drives, and elsewhere by the cheapest route.

    Args:
        floor: The map, with its obstacles and hazards.
        pose: Where the car is.
        goals_m: A row of x and y for each goal.
        count: How many evenly spaced points to give on each way. The last is the goal's cell.
    """
    cells, cost_per_m = floor.cells, floor.cost_per_m()
    costs, goals = cells.costs_out_from(pose, cost_per_m, cost_per_m < BLOCKED_COST), cells.index(goals_m)
    points, lengths = _trace(costs, cost_per_m, np.array(cells.index(pose)), np.column_stack(goals), count)
    return Paths(cells.origin_m + cells.cell_m * (points + 0.5), cells.cell_m * lengths, costs[goals])


@njit(cache=True)
def _trace(costs: Floats, cost_per_m: Floats, start: Ints, goals: Ints, count: int) -> tuple[Floats, Floats]:
    points, lengths = np.empty((len(goals), count, 2)), np.zeros(len(goals))
    for n, (i, j) in enumerate(goals):
        steps = max(abs(i - start[0]), abs(j - start[1])) + 1
        route = np.column_stack((np.linspace(i, start[0], steps), np.linspace(j, start[1], steps)))
        for x, y in route:
            if cost_per_m[round(x), round(y)] > 1:
                route = descend(costs, i, j)
                break
        for k in range(1, len(route)):
            lengths[n] += math.hypot(route[k, 0] - route[k - 1, 0], route[k, 1] - route[k - 1, 1])
        for k in range(count):
            points[n, k] = route[int((len(route) - 1) * (1 - (k + 1) / count))]
    return points, lengths
