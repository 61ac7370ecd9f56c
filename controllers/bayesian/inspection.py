"""Testing an estimate against the gas itself, since a wrong model can be very sure.

The car passes through the estimate and on upwind. At a real source the gas is about as strong as anywhere
that the car has been, and just upwind it is far weaker. A plume that wanders can pass that test by luck, so
the crossing tour crosses the wind above the estimate, and then finds the gas again below it. A room's air
may come from any side, so there the car drives right round.
"""

import math

import numpy as np

from olfactbot.controllers.bayesian.coverage import distances_m
from olfactbot.controllers.navigator import Navigator
from olfactbot.inference.wandering_plume import CarReadings
from olfactbot.messages import Observation, Point, Pose

Tour = tuple[Point, ...]
"""Places downwind of the estimate, and to the left."""

PASS: Tour = ((0.15, 0.0), (-0.5, 0.0))
"""Indoors, only to see whether there is a spike to ring."""
VISIT: Tour = ((0.0, 0.0),)
"""Only to stand where the car will declare, with no time left for a test."""
QUICK: Tour = ((0.15, 0.0), (-0.6, 0.0))
CROSSING: Tour = ((0.15, 0.0), (-0.6, 0.45), (-0.6, -0.5), (0.2, -0.3), (0.2, 0.4))
RING: Tour = (
    (0.0, 0.0),
    (-0.8, 0.0),
    (-0.4, 0.7),
    (0.4, 0.7),
    (0.8, 0.0),
    (0.4, -0.7),
    (-0.4, -0.7),
    (0.1, 0.0),
)
REACHED_M, RECENT_S, PATIENCE_S = 0.17, 5.0, 8.0
NEAR_M, UPWIND_M, AROUND_M = 0.55, 0.35, 1.2
SPIKE_READINGS = 200
ABRUPT_S, ABRUPT_SHARES = 1.2, (0.6, 0.1)
STRONG_SHARE, WEAK_SHARE, RING_SHARE = 0.4, 0.25, 0.6

# Sluggish sensors read low on a quick crossing, so the one below is judged mainly against the one above.
AGAIN_SHARE, AGAIN_OVER_UPWIND = 0.06, 5.0


class Inspection:
    def __init__(self, frame: Pose, tour: Tour, readings: CarReadings) -> None:
        """`frame` stands at the estimate and faces downwind."""
        self.frame, self.tour = frame, tour
        self._began_s = self._turned_back_s = readings.times_s[-1] - RECENT_S
        self._tour_m = [frame.to_room(*place) for place in tour]
        self._give_up_s = math.inf
        recent = readings.select(readings.times_s >= self._began_s)
        while self._tour_m[1:] and distances_m(recent, self._tour_m[0]).min() < REACHED_M:
            del self._tour_m[0]

    def next_place(self, seen: Observation, navigator: Navigator) -> Point | None:
        """None once the tour is over."""
        if self._tour_m and navigator.goal_m == self._tour_m[0]:
            if navigator.remaining_m < 1:
                self._give_up_s = min(self._give_up_s, seen.time_s + PATIENCE_S)
            if navigator.remaining_m < REACHED_M or seen.time_s > self._give_up_s:
                del self._tour_m[0]
                self._give_up_s = math.inf
                if len(self._tour_m) == 2:
                    self._turned_back_s = seen.time_s
        return self._tour_m[0] if self._tour_m else None

    @property
    def is_crossing(self) -> bool:
        """Whether the car has turned across the wind."""
        return self.tour is CROSSING and len(self._tour_m) <= 3

    def is_over(self, seen: Observation, navigator: Navigator, readings: CarReadings) -> bool:
        """The crossing ends as soon as the gas is found again."""
        if self.next_place(seen, navigator) is None:
            return True
        is_returning = self.tour is CROSSING and len(self._tour_m) <= 2
        return is_returning and self.confirms(self.frame[:2], readings)

    def confirms(self, estimate_m: Point, readings: CarReadings) -> bool:
        away_m, ppm, times_s = distances_m(readings, estimate_m), readings.values, readings.times_s
        offsets_m = readings.points_m[:, :2] @ np.array([1, 1j]) - complex(*estimate_m)
        downwind_m = (offsets_m * np.exp(-1j * self.frame.heading_rad)).real
        peak_ppm = ppm[away_m < NEAR_M].max(initial=0)
        upwind = readings.select((downwind_m < -UPWIND_M) & (away_m < AROUND_M) & (times_s >= self._began_s))
        if peak_ppm <= STRONG_SHARE * ppm.max():
            return False
        if self.tour is RING:
            return bool(upwind.values.max(initial=0) < RING_SHARE * peak_ppm)
        if len(upwind) and np.quantile(upwind.values, 0.8) >= WEAK_SHARE * peak_ppm:
            return False
        if self.tour is QUICK:
            return len(upwind) >= 2 and _ends_abruptly(readings)
        # Where a wall kept the car away there are no readings, and no room for the source either.
        above_ppm = np.quantile(upwind.low_ppm, 0.95) if len(upwind) else 0.0
        again_ppm = ppm[(away_m < NEAR_M) & (times_s >= self._turned_back_s)].max(initial=0)
        return bool(again_ppm > max(AGAIN_SHARE * peak_ppm, AGAIN_OVER_UPWIND * above_ppm))


def _ends_abruptly(readings: CarReadings) -> bool:
    """Gas stops at once above a source, but fades when a plume swings away."""
    ppm = readings.values
    strong_s, weak_s = (readings.times_s[ppm >= share * ppm.max()][-1] for share in ABRUPT_SHARES)
    return bool(weak_s - strong_s < ABRUPT_S)


def spike_height(point_m: Point, readings: CarReadings) -> float:
    """The peak over the level elsewhere. Gas that settles from above makes a mound; a source, a spike."""
    is_near = distances_m(readings, point_m) < NEAR_M
    elsewhere = readings.select(np.flatnonzero(~is_near)[-SPIKE_READINGS:])
    background_ppm = np.median(elsewhere.values + elsewhere.floor_ppm) if len(elsewhere) else math.inf
    return float(readings.values[is_near].max(initial=0) / background_ppm)
