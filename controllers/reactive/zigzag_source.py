"""Zigzagging up a plume to its source, smelling all the way.

Legs keep to one side while the gas grows and cross back when it fades. When the contact with the plume stops
advancing, the car casts across the wind beyond it. If the gas ends at the same place on two approaches, that
place is the source.
"""

import math

from pydantic import Field

from olfactbot.controllers.reactive.base import STRONG_SHARE, Driving, Reactive
from olfactbot.messages import Point
from olfactbot.settings import Settings

SHORTEST_STEP_M = 0.35
CAST_AHEAD_M = 0.35
SAME_PLACE_M = 0.3
RUN_UP_M = 0.6


class ZigzagSettings(Settings):
    first_step_m: float = Field(0.8, ge=0.1, le=10)
    first_angle_deg: float = Field(45.0, ge=5, le=85)
    """From straight upwind."""
    cast_m: float = Field(0.7, gt=0)
    """How far to the side the car looks for a plume that it has lost."""


class PlumeTracking(Reactive[ZigzagSettings]):
    name, settings_kind = "zigzag", ZigzagSettings

    def script(self) -> Driving:
        step_m, last_end_m = self.settings.first_step_m, None
        yield from self.leg(step_m, math.radians(self.settings.first_angle_deg))
        yield from self.find_gas()
        while True:
            yield from self._follow(step_m)
            end_m = self.contact.point_m
            yield from self._cast(end_m)
            if self._has_advanced(end_m):
                continue
            if last_end_m and math.dist(last_end_m, end_m) < SAME_PLACE_M:
                yield from self.declare(end_m)
            step_m, last_end_m = SHORTEST_STEP_M, end_m
            yield from self.drive_to(self.facing_wind(end_m).to_room(-RUN_UP_M, 0))

    def _follow(self, step_m: float) -> Driving:
        """Zigzag upwind for as long as the contact advances."""
        first_angle_rad, fruitless_legs = math.radians(self.settings.first_angle_deg), 0
        while fruitless_legs < 2:
            before_m, angle_rad = self.contact.point_m, first_angle_rad
            strong_ppm = STRONG_SHARE * self.strongest.ppm
            if self.now.ppm < max(0.8 * self.leg_peak.ppm, strong_ppm):
                # The gas has faded: turn back, steeply enough to cross the line where it was strongest.
                peak = self.leg_peak if self.leg_peak.ppm > strong_ppm else self.contact
                across_m = self.facing_wind(self.seen.pose[:2]).to_car(*peak.point_m)[1]
                self.side = 1 if across_m > 0 else -1
                if self.now.ppm < 0.2 * self.leg_peak.ppm:
                    step_m = max(0.75 * step_m, SHORTEST_STEP_M)
                angle_rad = max(angle_rad, math.atan2(abs(across_m) + 0.1, step_m * math.cos(angle_rad)))
            yield from self.leg(step_m * math.cos(first_angle_rad) / math.cos(angle_rad), angle_rad)
            fruitless_legs = 0 if self._has_advanced(before_m) else fruitless_legs + 1

    def _cast(self, end_m: Point) -> Driving:
        """Cross the wind just beyond where the gas ended, until it is found again."""
        frame = self.facing_wind(end_m)
        self.side = 1 if frame.to_car(*self.seen.pose[:2])[1] > 0 else -1
        for width_m in (0.65 * self.settings.cast_m, self.settings.cast_m):
            yield from self.drive_to(frame.to_room(CAST_AHEAD_M, self.side * width_m))
            if self._has_advanced(end_m):
                return
            self.side = -self.side

    def _has_advanced(self, from_m: Point) -> bool:
        return math.dist(self.contact.point_m, from_m) > SAME_PLACE_M / 2
