"""Sweep: cover the room in lanes across the wind, then the patch round the strongest gas more finely."""

import math
from typing import ClassVar

import numpy as np
from pydantic import Field

from olfactbot.arrays import Floats
from olfactbot.controllers.reactive.base import Driving, Reactive
from olfactbot.rooms.plan import FloorPlan
from olfactbot.settings import Settings

WAYPOINT_EVERY_M = 0.5


class SweepSettings(Settings):
    lane_m: float = Field(1.6, ge=0.2)
    margin_m: float = Field(0.5, ge=0)
    """The lanes keep this far from the walls."""
    patch_m: float = Field(1.0, ge=0)
    """Half the width of the patch."""
    patch_lane_m: float = Field(0.45, ge=0.1)


class Sweep(Reactive[SweepSettings]):
    name, settings_kind = "sweep", SweepSettings
    TUNING: ClassVar = {
        "lane_m": (0.8, 3.0),
        "margin_m": (0.25, 1.5),
        "patch_m": (0.4, 1.8),
        "patch_lane_m": (0.25, 0.9),
    }

    def script(self) -> Driving:
        settings, plan = self.settings, self.map.plan
        low_m, high_m = plan.bounds_m[:2], plan.bounds_m[2:]
        margin_m = np.minimum(settings.margin_m, (high_m - low_m) / 2)
        yield from self._cover(plan, low_m + margin_m, high_m - margin_m, settings.lane_m)
        yield from self.rule_out()
        # A lane crosses the plume somewhere downwind of its source.
        centre_m = np.array(self.facing_wind(self.strongest.point_m).to_room(settings.patch_m / 2, 0))
        yield from self._cover(
            plan, centre_m - settings.patch_m, centre_m + settings.patch_m, settings.patch_lane_m
        )
        yield from self.declare(self.strongest.point_m)

    def _cover(self, plan: FloorPlan, low_m: Floats, high_m: Floats, lane_m: float) -> Driving:
        """From the corner nearest the car."""
        towards_rad, here_m = self.mission.wind_towards_rad, np.array(self.seen.pose[:2])
        along = 0 if abs(math.cos(towards_rad)) >= abs(math.sin(towards_rad)) else 1
        is_low_nearer = here_m - low_m < high_m - here_m
        first_m, last_m = np.where(is_low_nearer, low_m, high_m), np.where(is_low_nearer, high_m, low_m)
        lanes_m, stops_m = (
            np.linspace(first_m[axis], last_m[axis], 1 + round((high_m - low_m)[axis] / every_m))
            for axis, every_m in ((along, lane_m), (1 - along, WAYPOINT_EVERY_M))
        )
        for number, lane in enumerate(lanes_m.tolist()):
            for stop in stops_m[:: -1 if number % 2 else 1].tolist():
                point_m = (stop, lane) if along else (lane, stop)
                if plan.clearance(*point_m) > self.mission.car.radius_m:
                    yield from self.drive_to(point_m, within_m=0.2)
