"""Simulated sonars: each reports the nearest surface in its beam."""

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.car import Car
from olfactbot.jit import njit
from olfactbot.messages import Pose
from olfactbot.rooms.plan import FloorPlan, cast_beams, fan_of_rays


class SimulatedRangeFinders:
    def __init__(self, car: Car, plan: FloorPlan, noise_m: float, rng: np.random.Generator) -> None:
        self.plan, self._rng = plan, rng
        sonars = car.range_finders
        self.rays = fan_of_rays(np.radians(sonars.angles_deg), np.radians(sonars.beam_deg))
        self._figures = (car.radius_m, sonars.max_range_m, noise_m)

    def read(self, pose: Pose) -> Floats:
        noise, ranges_m = self._rng.standard_normal(len(self.rays)), np.empty(len(self.rays))
        read_ranges(
            self.plan.bounds_m, self.plan.obstacles_m, self.rays, *pose, *self._figures, noise, ranges_m
        )
        return ranges_m


@njit(cache=True)
def read_ranges(
    bounds: Floats,
    obstacles: Floats,
    rays: Floats,
    x: float,
    y: float,
    heading: float,
    rim: float,
    limit: float,
    noise_m: float,
    noise: Floats,
    ranges: Floats,
) -> None:
    cast_beams(bounds, obstacles, rays, x, y, heading, rim, ranges)
    for beam in range(len(rays)):
        ranges[beam] = min(max(ranges[beam] + noise_m * noise[beam], 0.0), limit)
