"""The last word on where to head. A route is only as exact as the map's cells; this uses exact places."""

import math

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.car import Car
from olfactbot.messages import Pose
from olfactbot.navigation.map import FloorMap

# The gap at the rim below which the car swerves if it can, and the gap at which it stops.
WANTED_GAP_M, LEAST_GAP_M = 0.08, 0.02
SQUEEZE_COST_RAD, TURN_COST = 1.2, 0.2
SWERVES_RAD = np.linspace(-math.pi, math.pi, 73)


class LocalAvoidance:
    def __init__(self, car: Car, floor: FloorMap) -> None:
        self._radius_m, self._map = car.radius_m, floor
        self._reach_m = car.radius_m + 0.6 + car.max_speed_m_s

    def steer(self, pose: Pose, bearing_rad: float, run_m: float) -> tuple[float, float]:
        """The bearing that best trades a swerve against a squeeze over `run_m`, and the free run ahead."""
        bearings_rad = np.append(bearing_rad + SWERVES_RAD, 0.0)
        points = self._points(pose, bearings_rad)
        if not points.size:
            return bearing_rad, math.inf
        free_m = self._free_runs_m(points)
        gaps_m = np.abs(points - np.clip(points.real, run_m / 2, run_m)).min(axis=1) - self._radius_m
        squeeze = np.maximum(1 - gaps_m / WANTED_GAP_M, 0) ** 2
        turns_rad = np.angle(np.exp(1j * bearings_rad))
        costs = SQUEEZE_COST_RAD * squeeze + TURN_COST * np.abs(turns_rad) + math.tau * (free_m < run_m / 2)
        best = (costs[:-1] + np.abs(SWERVES_RAD)).argmin()
        return float(turns_rad[best]), float(free_m[-1])

    def most_open_rad(self, pose: Pose) -> float:
        """The bearing with the longest free run."""
        return float(SWERVES_RAD[self._free_runs_m(self._points(pose, SWERVES_RAD)).argmax()])

    def _points(self, pose: Pose, bearings_rad: Floats) -> np.ndarray:
        """What is near, as complex numbers, with a row for the view along each bearing."""
        points = (self._map.surfaces_m(pose[:2]) - pose[:2]) @ np.array([1, 1j])
        near = points[np.abs(points) < self._reach_m]
        return np.exp(-1j * (pose.heading_rad + bearings_rad))[:, None] * near

    def _free_runs_m(self, points: np.ndarray) -> Floats:
        overlap = (self._radius_m + LEAST_GAP_M) ** 2 - points.imag**2
        in_the_way = (points.real > 0) & (overlap > 0)
        runs_m = np.where(in_the_way, points.real - np.sqrt(np.abs(overlap)), np.inf)
        return np.maximum(runs_m.min(axis=1, initial=np.inf), 0)
