"""Keeping odometry on the map, by comparing the range finders with what the map says they should hear.

An extended Kalman filter follows the position, the heading and the gyro's bias. Over ten minutes that bias
alone would turn the map by tens of degrees.
"""

from dataclasses import replace

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.messages import Mission, Observation, Point, Pose
from olfactbot.odometry import wrap
from olfactbot.rooms.plan import FloorPlan, cast_beams, fan_of_rays

UPDATE_EVERY_S = 0.3
# x, y, heading and bias: their sd at the start, and what each gains over a second.
START_SD = np.array([0.03, 0.03, 0.02, 0.005])
DRIFT_SD = np.array([0.01, 0.01, 0.004, 1e-5])
RANGE_SD_M = 0.05
NUDGES = np.diag([0.03, 0.03, 0.02])
# An echo further than this from the map's is from something that is not on the map.
GATE_SD, GATE_M = 2.5, 0.3


class Localiser:
    def __init__(self, mission: Mission, plan: FloorPlan) -> None:
        self._car, self._plan = mission.car, plan
        sonars = mission.car.range_finders
        self._rays = fan_of_rays(np.radians(sonars.angles_deg), np.radians(sonars.beam_deg))
        self._on_map = self._odometry = mission.start
        self.bias_rad_s = self._time_s = 0.0
        self._covariance = np.diag(START_SD**2)
        # Loads the compiled code before the car is waiting on us.
        self._expected_m(np.array(mission.start, float))

    def correct(self, seen: Observation) -> Observation:
        """The observation with its poses on the map."""
        if seen.time_s >= self._time_s + UPDATE_EVERY_S - 1e-6:
            self._predict(seen)
            self._update(seen.ranges_m)
        return replace(
            seen, pose=self._mapped(seen.pose), ppm_pose=seen.ppm_pose and self._mapped(seen.ppm_pose)
        )

    def to_odometry(self, point_m: Point) -> Point:
        return self._odometry.to_room(*self._on_map.to_car(*point_m))

    def _mapped(self, pose: Pose) -> Pose:
        turn_rad = self._on_map.heading_rad - self._odometry.heading_rad
        return Pose(
            *self._on_map.to_room(*self._odometry.to_car(*pose[:2])), wrap(pose.heading_rad + turn_rad)
        )

    def _predict(self, seen: Observation) -> None:
        elapsed_s, moved = seen.time_s - self._time_s, self._mapped(seen.pose)
        change = np.eye(4)
        change[:2, 2] = self._on_map.y_m - moved.y_m, moved.x_m - self._on_map.x_m
        change[2, 3] = -elapsed_s
        self._covariance = change @ self._covariance @ change.T + np.diag(DRIFT_SD**2 * elapsed_s)
        self._on_map = moved._replace(heading_rad=moved.heading_rad - self.bias_rad_s * elapsed_s)
        self._odometry, self._time_s = seen.pose, seen.time_s

    def _update(self, ranges_m: Floats) -> None:
        is_echo = ranges_m < 0.95 * self._car.range_finders.max_range_m
        if not is_echo.any():
            return
        pose = np.array(self._on_map)
        expected_m = self._expected_m(pose)
        ahead, behind = (
            np.array([self._expected_m(pose + side * nudge) for nudge in NUDGES]) for side in (1, -1)
        )
        slopes = np.vstack([(ahead - behind) / (2 * NUDGES.diagonal()[:, None]), np.zeros(len(ranges_m))]).T
        # A beam that grazes a corner jumps with the least nudge.
        is_smooth = np.abs(ahead + behind - 2 * expected_m).max(axis=0) < RANGE_SD_M
        surprise_m = ranges_m - expected_m
        sd_m = np.sqrt(((slopes @ self._covariance) * slopes).sum(axis=1) + RANGE_SD_M**2)
        used = is_echo & is_smooth & (np.abs(surprise_m) < np.minimum(GATE_SD * sd_m, GATE_M))

        slopes, spread = slopes[used], slopes[used] @ self._covariance
        gain = np.linalg.solve(spread @ slopes.T + RANGE_SD_M**2 * np.eye(len(slopes)), spread).T
        *shift, bias_rad_s = (gain @ surprise_m[used]).tolist()
        self._on_map = Pose(*(pose + shift).tolist())
        self.bias_rad_s += bias_rad_s
        self._covariance -= gain @ spread

    def _expected_m(self, pose: Floats) -> Floats:
        plan, (x, y, heading), ranges_m = self._plan, pose.tolist(), np.empty(len(self._rays))
        cast_beams(plan.bounds_m, plan.obstacles_m, self._rays, x, y, heading, self._car.radius_m, ranges_m)
        return ranges_m
