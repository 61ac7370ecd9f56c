"""The places where the range finders have heard something.

An echo may come from anywhere across its beam, so it is kept as an arc of points. A beam also shows that
all of its cone is empty up to the echo, so later beams pare the arcs down to what is really there.
"""

import math

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.car import Car
from olfactbot.jit import njit
from olfactbot.messages import Observation
from olfactbot.rooms.plan import RAYS_PER_BEAM, FloorPlan, clearance_at

# The arc of a more distant echo is too wide to be of use.
TRUSTED_RANGE_M = 1.1
ON_THE_MAP_M = 0.08
# Odometry drifts, so an old echo is no longer where it was put. One from a mapped surface matters only
# while the car passes it.
LIFE_S, MAPPED_LIFE_S = 120.0, 3.0
TOLERANCE_M = 0.02
CAPACITY = 4000
X, Y, EXPIRES, RANGE, IS_NEW = range(5)


class Echoes:
    def __init__(self, car: Car, plan: FloorPlan) -> None:
        self._car, self._plan = car, plan
        self._angles_rad = np.radians(car.range_finders.angles_deg)
        self._rows, self._count = np.zeros((CAPACITY, 5)), 0
        # Loads the compiled code before the car is waiting on us.
        _add_arc(self._rows.copy(), 0, (0.0, 0.0, 0.0, 0.3, 0.5), 0.0, plan.bounds_m, plan.obstacles_m)

    def add(self, seen: Observation) -> None:
        finders, plan = self._car.range_finders, self._plan
        x, y, heading = map(float, seen.pose)
        rows, time_s = self._rows, float(seen.time_s)
        trusted_m = min(TRUSTED_RANGE_M, 0.9 * finders.max_range_m)
        for angle, range_m in zip((heading + self._angles_rad).tolist(), seen.ranges_m.tolist(), strict=True):
            rim = x + self._car.radius_m * math.cos(angle), y + self._car.radius_m * math.sin(angle)
            beam = (*rim, angle, math.radians(finders.beam_deg), float(min(range_m, trusted_m)))
            self._count = _pare(rows, self._count, beam, time_s)
            if range_m < trusted_m:
                self._count = _add_arc(rows, self._count, beam, time_s, plan.bounds_m, plan.obstacles_m)

    @property
    def points_m(self) -> Floats:
        return self._rows[: self._count, :2]

    @property
    def unmapped(self) -> tuple[Floats, Floats]:
        """The points that the map does not explain, and the least range from which each was heard."""
        rows = self._rows[: self._count]
        rows = rows[rows[:, IS_NEW] > 0]
        return rows[:, :2], rows[:, RANGE]


@njit(cache=True)
def _pare(rows: Floats, count: int, beam: tuple[float, ...], time_s: float) -> int:
    """Drop the points that have expired or that the beam passed through, and count the rest."""
    x, y, angle, width, range_m = beam
    cos, sin, spread = math.cos(angle), math.sin(angle), math.tan(width / 2)
    for n in range(count - 1, -1, -1):
        dx, dy = rows[n, X] - x, rows[n, Y] - y
        along, across = dx * cos + dy * sin, dy * cos - dx * sin
        in_cone = along > 0 and abs(across) < max(along * spread - TOLERANCE_M / 2, TOLERANCE_M / 4)
        if rows[n, EXPIRES] < time_s or (in_cone and math.hypot(dx, dy) < range_m - TOLERANCE_M):
            count -= 1
            rows[n] = rows[count]
    return count


@njit(cache=True)
def _add_arc(
    rows: Floats, count: int, beam: tuple[float, ...], time_s: float, bounds: Floats, obstacles: Floats
) -> int:
    """Where the map explains an echo, only the point of its arc that is nearest a mapped surface is kept."""
    x, y, angle, width, range_m = beam
    angles = angle + width * np.linspace(-0.5, 0.5, RAYS_PER_BEAM)
    xs, ys = x + range_m * np.cos(angles), y + range_m * np.sin(angles)
    gaps = np.array([clearance_at(bounds, obstacles, xs[ray], ys[ray]) for ray in range(RAYS_PER_BEAM)])
    is_new = gaps.min() > ON_THE_MAP_M
    for ray in range(RAYS_PER_BEAM):
        if not is_new and ray != gaps.argmin():
            continue
        n = 0
        while n < count and abs(rows[n, X] - xs[ray]) + abs(rows[n, Y] - ys[ray]) > TOLERANCE_M:
            n += 1
        nearest_m = min(rows[n, RANGE], range_m) if n < count else range_m
        n = n if n < len(rows) else int(rows[:, EXPIRES].argmin())
        count = max(count, n + 1)
        rows[n, X], rows[n, Y], rows[n, RANGE], rows[n, IS_NEW] = xs[ray], ys[ray], nearest_m, is_new
        rows[n, EXPIRES] = time_s + (LIFE_S if is_new else MAPPED_LIFE_S)
    return count
