"""What a car knows of the floor: the mission's map, and what its range finders and bumper have met."""

import math
from functools import cached_property

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.jit import njit
from olfactbot.messages import Mission, Observation, Point
from olfactbot.navigation.distances import DrivingDistances
from olfactbot.rooms.plan import FloorPlan
from olfactbot.rooms.routes import FloorCells

# A distant echo could come from anywhere across a wide beam.
TRUSTED_RANGE_M = 1.1
# Odometry drifts, so an old echo is no longer where it was put.
ECHO_LIFE_S = 60.0
ON_THE_MAP_M = 0.1
MARGIN_M = 0.05
COMFORT_M = 0.15
# Not infinite, so that a car which drift has put inside a wall still finds its way out.
BLOCKED_COST = 1000.0


class FloorMap:
    """One map, which all the parts of a controller share.

    A controller may set `hazard_per_m`, an array over the cells, to the extra cost of driving a metre there.
    """

    def __init__(self, mission: Mission) -> None:
        self.plan = FloorPlan(mission.room)
        self.cells = FloorCells(self.plan)
        self.hazard_per_m = np.zeros(self.cells.clearance_m.shape)
        self._car = mission.car
        self._angles_rad = np.radians(mission.car.range_finders.angles_deg)
        self._trusted_m = min(TRUSTED_RANGE_M, 0.9 * mission.car.range_finders.max_range_m)
        self._heard_s = np.full(self.cells.clearance_m.shape, -np.inf)
        self._time_s = 0.0

    def add(self, seen: Observation) -> None:
        self._time_s = seen.time_s
        cells, (x, y, heading) = self.cells, seen.pose
        _mark_echoes(
            self._heard_s,
            (x - cells.origin_m[0]) / cells.cell_m,
            (y - cells.origin_m[1]) / cells.cell_m,
            heading + self._angles_rad,
            (seen.ranges_m + self._car.radius_m) / cells.cell_m,
            (self._trusted_m + self._car.radius_m) / cells.cell_m,
            float(seen.time_s),
        )

    @cached_property
    def distances_m(self) -> DrivingDistances:
        """Between many pairs of points, on the mission's map alone. The first use is slow."""
        return DrivingDistances(self.plan, self.cells, self._car.radius_m)

    def add_bump(self, point_m: Point) -> None:
        self._heard_s[self.cells.index(point_m)] = self._time_s

    def cost_per_m(self) -> Floats:
        """1 on open floor, more by obstacles and hazards, BLOCKED_COST or more where the car won't fit."""
        cells, needed_m = self.cells, self._car.radius_m + MARGIN_M
        clearance_m = cells.clearance_m.copy()
        reach = math.ceil((needed_m + COMFORT_M) / cells.cell_m)
        # Echoes from what the map already shows would thicken it, and close narrow ways.
        is_new = (self._heard_s > self._time_s - ECHO_LIFE_S) & (clearance_m > ON_THE_MAP_M)
        _stamp_echoes(clearance_m, is_new, cells.cell_m, reach)
        crowding = np.maximum(1 - (clearance_m - needed_m) / COMFORT_M, 0)
        free = 1 + 4 * crowding + np.minimum(self.hazard_per_m, BLOCKED_COST / 2)
        return np.where(crowding > 1, BLOCKED_COST * crowding, free)


@njit(cache=True)
def _mark_echoes(
    heard_s: Floats, x: float, y: float, angles: Floats, lengths: Floats, trusted: float, time_s: float
) -> None:
    """Clear the cells that each beam crossed, and date the one where it ended. Lengths are in cells."""
    last_i, last_j = heard_s.shape[0] - 1, heard_s.shape[1] - 1
    for beam in range(len(angles)):
        cos, sin, length = math.cos(angles[beam]), math.sin(angles[beam]), lengths[beam]
        for along in range(1, int(min(length, trusted) - 1)):
            i, j = int(x + along * cos), int(y + along * sin)
            heard_s[min(max(i, 0), last_i), min(max(j, 0), last_j)] = -np.inf
        if length < trusted:
            i, j = int(x + length * cos), int(y + length * sin)
            heard_s[min(max(i, 0), last_i), min(max(j, 0), last_j)] = time_s


@njit(cache=True)
def _stamp_echoes(clearance_m: Floats, heard: np.ndarray, cell_m: float, reach: int) -> None:
    nx, ny = heard.shape
    for i in range(nx):
        for j in range(ny):
            if heard[i, j]:
                for near_i in range(max(i - reach, 0), min(i + reach + 1, nx)):
                    for near_j in range(max(j - reach, 0), min(j + reach + 1, ny)):
                        distance_m = cell_m * math.sqrt((near_i - i) ** 2 + (near_j - j) ** 2)
                        clearance_m[near_i, near_j] = min(clearance_m[near_i, near_j], distance_m)
