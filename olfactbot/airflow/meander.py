"""A wind whose direction wanders."""

import math

import numpy as np

from olfactbot.airflow.wind import Wind
from olfactbot.arrays import Floats

KNOTS_PER_MEMORY = 100
KNOTS_PER_DRAW = 4096


class MeanderingWind:
    """Turns another wind, everywhere at once, by an angle that follows an Ornstein-Uhlenbeck process.

    The angle's standard deviation is `sd_rad`, and its correlation falls to 1/e in `memory_s`. It is drawn
    at fixed times, forwards and backwards from 0, so that it does not depend on when or how often you ask.
    """

    def __init__(self, mean: Wind, sd_rad: float, memory_s: float, rng: np.random.Generator) -> None:
        self.mean = mean
        self._sd_rad = sd_rad
        self._knot_s = memory_s / KNOTS_PER_MEMORY
        first_rad = rng.normal(0, sd_rad)
        self._knots_rad = ([first_rad], [first_rad])
        self._rngs = rng.spawn(2)

    def angle_rad(self, time_s: float) -> float:
        """How far the wind has turned anticlockwise from its mean."""
        knots = self._knots_rad[int(time_s < 0)]
        knot, share = divmod(abs(time_s) / self._knot_s, 1)
        while len(knots) < knot + 2:
            self._extend(knots, self._rngs[int(time_s < 0)])
        return (1 - share) * knots[int(knot)] + share * knots[int(knot) + 1]

    def velocity(self, points_m: Floats, time_s: float) -> Floats:
        angle = self.angle_rad(time_s)
        cos, sin = math.cos(angle), math.sin(angle)
        return self.mean.velocity(points_m, time_s) @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])

    def _extend(self, knots: list[float], rng: np.random.Generator) -> None:
        kept = math.exp(-1 / KNOTS_PER_MEMORY)
        for kick in rng.normal(0, self._sd_rad * math.sqrt(1 - kept**2), KNOTS_PER_DRAW).tolist():
            knots.append(kept * knots[-1] + kick)
