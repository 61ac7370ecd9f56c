"""The ways that the car would take to many goals, as points along each."""

import math
from typing import NamedTuple

import numpy as np

from olfactbot.arrays import Floats, Ints
from olfactbot.jit import njit
from olfactbot.messages import Pose
from olfactbot.navigation.map import FloorMap
from olfactbot.rooms.routes import descend


class Paths(NamedTuple):
    points_m: Floats
    lengths_m: Floats
    risks: Floats
    costs: Floats


def paths_to(floor: FloorMap, pose: Pose, goals_m: Floats, count: int, risk_per_m: Floats) -> Paths:
    """Straight where the floor is open, as the navigator drives, and elsewhere by the cheapest route.

    Args:
        floor: The map, with its obstacles and hazards.
        pose: Where the car is.
        goals_m: A row of x and y for each goal.
        count: How many evenly spaced points to give on each way. The last is the goal's cell.
        risk_per_m: A value for each cell, which is summed along each way.
    """
    cells, cost_per_m = floor.cells, floor.cost_per_m()
    costs, goals = cells.costs_from(pose, cost_per_m), cells.index(goals_m)
    points, lengths, risks = _trace(
        costs, cost_per_m, risk_per_m, np.array(cells.index(pose)), np.column_stack(goals), count
    )
    return Paths(
        cells.origin_m + cells.cell_m * (points + 0.5),
        cells.cell_m * lengths,
        cells.cell_m * risks,
        costs[goals],
    )


@njit(cache=True)
def _trace(
    costs: Floats, cost_per_m: Floats, risk: Floats, start: Ints, goals: Ints, count: int
) -> tuple[Floats, Floats, Floats]:
    points, (lengths, risks) = np.empty((len(goals), count, 2)), np.zeros((2, len(goals)))
    for n, (i, j) in enumerate(goals):
        steps = max(abs(i - start[0]), abs(j - start[1])) + 1
        route = np.column_stack((np.linspace(i, start[0], steps), np.linspace(j, start[1], steps)))
        for x, y in route:
            if cost_per_m[round(x), round(y)] > 1:
                route = descend(costs, i, j)
                break
        for k in range(1, len(route)):
            step = math.hypot(route[k, 0] - route[k - 1, 0], route[k, 1] - route[k - 1, 1])
            lengths[n] += step
            risks[n] += step * risk[round(route[k - 1, 0]), round(route[k - 1, 1])]
        for k in range(count):
            points[n, k] = route[int((len(route) - 1) * (1 - (k + 1) / count))]
    return points, lengths, risks
