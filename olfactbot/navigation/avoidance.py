"""The last word on where to head: no closer to what the range finders have just heard nearby.

A route is only as exact as the map's cells, and a car that turns loses sight of the corner beside it.
"""

import math
from collections import deque

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.car import Car
from olfactbot.messages import Observation, Pose

NEAR_M = 0.35
MEMORY_S = 4.0
MARGIN_M = 0.035
# Nearest first, so that the car keeps as close to its course as it can.
SWERVES_RAD = np.array(sorted(np.linspace(-math.pi, math.pi, 49), key=abs))


class LocalAvoidance:
    def __init__(self, car: Car) -> None:
        self._radius_m = car.radius_m
        finders = car.range_finders
        self._near_m = min(NEAR_M + car.max_speed_m_s**2, 0.9 * finders.max_range_m)
        self._axes = np.exp(1j * np.radians(finders.angles_deg))
        # An echo may come from anywhere across its beam.
        self._fan = np.exp(1j * np.radians(finders.beam_deg) * np.array([-0.5, 0, 0.5]))
        self._echoes: deque[tuple[float, np.ndarray]] = deque()

    def add(self, seen: Observation) -> None:
        while self._echoes and self._echoes[0][0] < seen.time_s - MEMORY_S:
            self._echoes.popleft()
        near = seen.ranges_m < self._near_m
        if near.any():
            x, y, heading = seen.pose
            from_centre = self._axes[near, None] * (self._radius_m + seen.ranges_m[near, None] * self._fan)
            self._echoes.append((seen.time_s, complex(x, y) + np.exp(1j * heading) * from_centre.ravel()))

    def steer(self, pose: Pose, bearing_rad: float, run_m: float) -> tuple[float, float]:
        """The bearing nearest to the one wanted that is free for `run_m`, and the free run dead ahead."""
        if not self._echoes:
            return bearing_rad, math.inf
        bearings_rad = np.append(bearing_rad + SWERVES_RAD, 0.0)
        free_m = self._free_runs_m(pose, bearings_rad)
        best = np.minimum(free_m[:-1], run_m).argmax()
        return math.remainder(bearings_rad[best], math.tau), float(free_m[-1])

    def _free_runs_m(self, pose: Pose, bearings_rad: Floats) -> Floats:
        echoes = np.concatenate([points for _, points in self._echoes]) - complex(pose.x_m, pose.y_m)
        seen_from = np.exp(-1j * (pose.heading_rad + bearings_rad))[:, None] * echoes
        overlap = (self._radius_m + MARGIN_M) ** 2 - seen_from.imag**2
        in_the_way = (seen_from.real > 0) & (overlap > 0)
        runs_m = np.where(in_the_way, seen_from.real - np.sqrt(np.abs(overlap)), np.inf)
        return np.maximum(runs_m.min(axis=1), 0)
