"""Everywhere that a car may be, given how wrong its odometry may be.

Most of odometry's error is systematic: a wheel size, a skid or a gyro bias that is a little off, and stays so
(Borenstein and Feng 1996). How much that matters depends on the path. Driving back undoes a wrong wheel size,
and turning back undoes a wrong skid. So an ensemble of cars, whose errors span the tolerances, follows the
path that was really driven.
"""

import math
from itertools import product

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.car import Car
from olfactbot.hardware.profile import Tolerances
from olfactbot.messages import Point, Pose

# The extremes alone would not do: once headings fan out, a middling error can lead furthest.
LEVELS = np.linspace(-1, 1, 4)


class PoseEnsemble:
    """One pose for each mix of errors. The start's position is left out, since its error never grows."""

    def __init__(self, car: Car, tolerances: Tolerances, start: Pose) -> None:
        wheel, turn, drift, slip, heading = np.array(list(product(LEVELS, repeat=5))).T
        self._distance_scale = _ratio(wheel, tolerances.wheel_radius_pct)
        if car.gyro:
            self._turn_scale = _ratio(turn, tolerances.gyro_scale_pct)
            self._drift_rad_s = drift * math.radians(tolerances.gyro_bias_deg_s)
            self._drift_rad_m = self._slip_rad = np.zeros_like(drift)
        else:
            self._turn_scale = self._distance_scale * _ratio(turn, tolerances.skid_pct)
            self._drift_rad_s = np.zeros_like(drift)
            mismatch = drift * tolerances.wheel_mismatch_pct / 100
            self._drift_rad_m = self._distance_scale * mismatch / car.skid_track_m
            self._slip_rad = slip * math.radians(tolerances.slip_deg)
        self.xs_m, self.ys_m = np.full_like(wheel, start.x_m), np.full_like(wheel, start.y_m)
        self._headings_rad = start.heading_rad + heading * math.radians(tolerances.start_deg)
        self._circles = 0.0

    def advance(self, distance_m: float, turn_rad: float, elapsed_s: float) -> None:
        """Follow a short stretch, as odometry measured it."""
        before, self._circles = self._circles, self._circles + abs(turn_rad) / math.tau
        turns_rad = (
            self._turn_scale * turn_rad
            + self._drift_rad_m * distance_m
            + self._drift_rad_s * elapsed_s
            # Chance slips add up as a random walk, and turning back does not undo them.
            + self._slip_rad * (math.sqrt(self._circles) - math.sqrt(before))
        )
        self._headings_rad += turns_rad / 2
        self.xs_m, self.ys_m = self.ahead(distance_m)
        self._headings_rad += turns_rad / 2

    def ahead(self, distance_m: float, bearing_rad: float = 0.0) -> tuple[Floats, Floats]:
        """Each member's x and y after going this far by odometry, at this angle to its nose."""
        distances_m = self._distance_scale * distance_m
        return (
            self.xs_m + distances_m * np.cos(self._headings_rad + bearing_rad),
            self.ys_m + distances_m * np.sin(self._headings_rad + bearing_rad),
        )

    def furthest_m(self, point_m: Point) -> float:
        return float(np.hypot(self.xs_m - point_m[0], self.ys_m - point_m[1]).max())


def _ratio(levels: Floats, tolerance_pct: float) -> Floats:
    """The truth over the profile's value, where either may be off from the other by the tolerance."""
    return (1 - tolerance_pct / 100) ** -levels
