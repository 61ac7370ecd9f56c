"""Spiral search: wind outwards, and start a new spiral wherever the gas is stronger than before."""

import math
from typing import ClassVar

from pydantic import Field

from olfactbot.controllers.reactive.base import Driving, Reactive
from olfactbot.settings import Settings

CHORD_M = 0.4


class SpiralSettings(Settings):
    pitch_m: float = Field(1.0, ge=0.1)
    """The gap between turns."""
    widest_m: float = Field(2.3, gt=0)
    """A spiral that reaches this radius with no stronger gas has the source at its centre."""
    surge_m: float = Field(0.96, ge=0)
    """How far upwind of the stronger gas the new spiral starts."""
    stronger_by: float = Field(1.03, ge=1)


class Spiral(Reactive[SpiralSettings]):
    name, settings_kind = "spiral", SpiralSettings
    TUNING: ClassVar = {
        "pitch_m": (0.3, 1.5),
        "widest_m": (0.6, 2.5),
        "surge_m": (0.0, 1.2),
        "stronger_by": (1.0, 2.0),
    }

    def script(self) -> Driving:
        yield from self.find_gas()
        while True:
            best = self.strongest
            for command in self._spiral():
                yield command
                if self.strongest.ppm > self.settings.stronger_by * best.ppm:
                    break
            else:
                yield from self.declare(self.strongest.point_m)

    def _spiral(self) -> Driving:
        settings = self.settings
        centre = self.facing_wind(self.facing_wind(self.strongest.point_m).to_room(settings.surge_m, 0))
        angle_rad = radius_m = 0.0
        while radius_m < settings.widest_m:
            offset_m = radius_m * math.cos(angle_rad), self.side * radius_m * math.sin(angle_rad)
            yield from self.drive_to(centre.to_room(*offset_m), within_m=CHORD_M / 2)
            angle_rad += CHORD_M / max(radius_m, CHORD_M)
            radius_m = settings.pitch_m * angle_rad / math.tau
