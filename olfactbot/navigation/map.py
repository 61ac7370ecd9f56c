"""What a car knows of the floor: the mission's map, and what its range finders and bumper have met."""

import math
from functools import cached_property

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.jit import njit
from olfactbot.messages import Mission, Observation, Point
from olfactbot.navigation.distances import DrivingDistances
from olfactbot.navigation.echoes import LIFE_S, Echoes
from olfactbot.rooms.plan import FloorPlan
from olfactbot.rooms.routes import MARGIN_M, FloorCells

COMFORT_M = 0.15
# Not infinite, so that a car which drift has put inside a wall still finds its way out.
BLOCKED_COST, MOST_HAZARD = 1000.0, 500.0
# The arc of an echo from further off may span a gap that is open, so it makes the way dear but not closed.
SURE_RANGE_M, DOUBTFUL_COST = 0.35, 15.0


class FloorMap:
    """One map, which all the parts of a controller share.

    A controller may set `hazard_per_m`, an array over the cells, to the extra cost of driving a metre there,
    up to MOST_HAZARD.
    """

    def __init__(self, mission: Mission) -> None:
        self.plan = FloorPlan(mission.room)
        self.cells = FloorCells(self.plan)
        self.hazard_per_m = np.zeros(self.cells.clearance_m.shape)
        self._car = mission.car
        self._echoes = Echoes(mission.car, self.plan)
        self._bumps = np.empty((0, 3))
        """x, y and when. No beam clears these, since the range finders missed them in the first place."""
        self._time_s = 0.0

    def add(self, seen: Observation) -> None:
        self._time_s = seen.time_s
        self._echoes.add(seen)
        self._bumps = self._bumps[self._bumps[:, 2] > seen.time_s - LIFE_S]

    @cached_property
    def distances_m(self) -> DrivingDistances:
        """Between many pairs of points, on the mission's map alone. The first use is slow."""
        return DrivingDistances(self.plan, self.cells, self._car.radius_m + MARGIN_M)

    def add_bump(self, point_m: Point) -> None:
        self._bumps = np.vstack([self._bumps, (*point_m, self._time_s)])

    def surfaces_m(self, point_m: Point) -> Floats:
        """Every echo and bump, and the point of each mapped wall and obstacle that is nearest `point_m`."""
        (x, y), (west, south, east, north), boxes = point_m, self.plan.bounds_m, self.plan.obstacles_m
        walls = [(west, y), (east, y), (x, south), (x, north)]
        nearest = np.clip(point_m, boxes[:, :2], boxes[:, 2:])
        return np.vstack([self._echoes.points_m, self._bumps[:, :2], walls, nearest])

    def cost_per_m(self) -> Floats:
        """1 on open floor, more by obstacles and hazards, BLOCKED_COST or more where the car won't fit."""
        needed_m, (points_m, ranges_m) = self._car.radius_m + MARGIN_M, self._echoes.unmapped
        sure_m = self._clearance_m(np.vstack([points_m[ranges_m < SURE_RANGE_M], self._bumps[:, :2]]))
        least_m = np.minimum(sure_m, self._clearance_m(points_m))
        crowding = np.maximum(1 - (least_m - needed_m) / COMFORT_M, 0)
        free = 1 + 4 * crowding + np.minimum(self.hazard_per_m, MOST_HAZARD)
        free += DOUBTFUL_COST * (least_m < needed_m)
        # Arcs overstate what they came from, and the avoidance has the last word there.
        fits = self.cells.fits(self._car.radius_m) & (sure_m >= self._car.radius_m + MARGIN_M / 2)
        return np.where(fits, free, BLOCKED_COST * np.maximum(crowding, 1))

    def _clearance_m(self, points_m: Floats) -> Floats:
        cells, clearance_m = self.cells, self.cells.clearance_m.copy()
        reach = math.ceil((self._car.radius_m + MARGIN_M + COMFORT_M) / cells.cell_m)
        _stamp(clearance_m, (points_m - cells.origin_m) / cells.cell_m - 0.5, cells.cell_m, reach)
        return clearance_m


@njit(cache=True)
def _stamp(clearance_m: Floats, points: Floats, cell_m: float, reach: int) -> None:
    """Lower each cell's clearance to its distance from the nearest point. Points are given in cells."""
    nx, ny = clearance_m.shape
    for n in range(len(points)):
        x, y = points[n, 0], points[n, 1]
        for i in range(max(round(x) - reach, 0), min(round(x) + reach + 1, nx)):
            for j in range(max(round(y) - reach, 0), min(round(y) + reach + 1, ny)):
                clearance_m[i, j] = min(clearance_m[i, j], cell_m * math.sqrt((i - x) ** 2 + (j - y) ** 2))
