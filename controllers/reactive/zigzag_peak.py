"""Zigzagging to the highest concentration, with one reading at the end of each straight leg.

After two opening legs, a smooth surface fitted to the logarithm of the readings says where the gas grows.
Each leg heads for the top of that surface, by no more than a step, and lands to the left and right of it in
turn. The step grows while the gas does, and the swing narrows as the ridge is pinned down. The search
stops when the top has stopped moving; it is never told how high the peak is.
"""

import math

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.controllers.navigator import TURN_GAIN_PER_S, Navigator
from olfactbot.controllers.reactive.base import Driving
from olfactbot.messages import Command, Mission, Observation, Point, Pose
from olfactbot.steering import clamp

# The surface is a polynomial. A plume changes over metres along the wind, and is a parabola across it.
ALONG_DEGREE, ACROSS_DEGREE = 4, 2
ALONG_M, ACROSS_M = 4.0, 0.5
FAINTEST_PPM = 1e-9
GROWTH, NARROWING = 1.25, 0.6
LONGEST_STEPS = 2.0
SETTLED_SHARE, SETTLED_FITS = 0.25, 3
AIMED_RAD, ARRIVED_M, AT_REST_M_S = 0.02, 0.004, 0.003


class PeakClimb:
    def __init__(self, mission: Mission, step_m: float, angle_rad: float, side: int) -> None:
        self._mission, self._navigator = mission, Navigator(mission)
        self._frame = Pose(*mission.start[:2], mission.wind_towards_rad + math.pi)
        self._points_m: list[Point] = []
        self._levels: list[float] = []
        self._commands = self._search(step_m, angle_rad, side)

    def act(self, seen: Observation) -> Command:
        self._seen = seen
        self._navigator.see(seen)
        return next(self._commands)

    def _search(self, first_step_m: float, angle_rad: float, side: int) -> Driving:
        self._take_reading()
        along_m, swing_m = first_step_m * math.cos(angle_rad), first_step_m * math.sin(angle_rad)
        yield from self._leg(np.array([along_m, side * swing_m]))
        # Swing back: a little if the gas grew, and right across the start's line if it fell.
        side = side if self._levels[1] > self._levels[0] else -side
        yield from self._leg(np.array([2 * along_m, side * swing_m / 2]))

        step_m, settled_m = first_step_m, SETTLED_SHARE * self._mission.found_radius_m
        tops_m: list[Floats] = []
        while True:
            best_m = np.array(self._points_m[int(np.argmax(self._levels))])
            top_m = highest_point(np.array(self._points_m), np.array(self._levels), best_m, step_m)
            remaining_m = math.dist(top_m, self._points_m[-1])
            tops_m = [*tops_m[1 - SETTLED_FITS :], top_m]
            is_settled = len(tops_m) == SETTLED_FITS and np.ptp(tops_m, axis=0).max() < settled_m
            if is_settled and remaining_m < settled_m:
                yield Command(source=self._frame.to_room(*top_m))
            side, swing_m = -side, NARROWING * min(swing_m, remaining_m + settled_m)
            yield from self._leg(top_m + np.array([0, side * swing_m / 2]))
            step_m = min(GROWTH * step_m, LONGEST_STEPS * first_step_m)

    def _take_reading(self) -> None:
        assert self._seen.ppm is not None
        self._points_m.append(self._frame.to_car(*self._seen.pose[:2]))
        self._levels.append(math.log(self._seen.ppm.mean() + FAINTEST_PPM))

    def _leg(self, goal_in_frame_m: Floats) -> Driving:
        """Turn on the spot, drive straight, stop and read."""
        car, navigator = self._mission.car, self._navigator
        goal_m = self._frame.to_room(*goal_in_frame_m.tolist())
        give_up_s = self._seen.time_s + 10 + 3 * self._seen.pose.distance_to(goal_m) / car.max_speed_m_s
        is_aimed = False
        while self._seen.time_s < give_up_s:
            detour = navigator.drive_to(goal_m)
            forward_m, left_m = self._seen.pose.to_car(*goal_m)
            error_rad = math.atan2(left_m, forward_m)
            is_aimed = is_aimed or abs(error_rad) < AIMED_RAD
            if navigator.is_detouring:
                if navigator.remaining_m < 0.05:
                    break
                is_aimed = False
                yield detour
            elif not is_aimed:
                yield Command(0, clamp(TURN_GAIN_PER_S * error_rad, car.max_turn_rad_s))
            elif forward_m > ARRIVED_M:
                yield Command(min(detour.speed_m_s, 3 * forward_m), error_rad if forward_m > 0.1 else 0)
            else:
                break
        yield Command()
        while abs(self._seen.speed_m_s) > AT_REST_M_S:
            yield Command()
        self._take_reading()


def highest_point(points_m: Floats, levels: Floats, centre_m: Floats, reach_m: float) -> Floats:
    """The top, within `reach_m` of `centre_m`, of the smoothest surface through the readings."""
    terms = _terms(points_m - centre_m)
    # Far from the centre a polynomial is a poorer likeness, so readings there may be missed by more.
    slack = 1e-12 + (np.hypot(*(points_m - centre_m).T) / ALONG_M) ** 8
    weights = np.linalg.solve(terms @ terms.T + np.diag(slack), levels - levels.max())
    coefficients = terms.T @ weights

    top_m, half_width_m = np.zeros(2), reach_m
    grid = np.stack(np.meshgrid(*[np.linspace(-1, 1, 21)] * 2), axis=-1).reshape(-1, 2)
    for _ in range(4):
        candidates_m = top_m + half_width_m * grid
        candidates_m = candidates_m[np.hypot(*candidates_m.T) <= reach_m]
        top_m, half_width_m = candidates_m[(_terms(candidates_m) @ coefficients).argmax()], half_width_m / 5
    return centre_m + top_m


def _terms(offsets_m: Floats) -> Floats:
    scaled = offsets_m / (ALONG_M, ACROSS_M)
    return np.polynomial.polynomial.polyvander2d(scaled[:, 0], scaled[:, 1], (ALONG_DEGREE, ACROSS_DEGREE))
