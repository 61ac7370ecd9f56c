"""Surge and cast, as a moth does: straight upwind in the gas, and ever wider across the wind out of it."""

import math
from typing import ClassVar

from pydantic import Field

from olfactbot.controllers.reactive.base import Driving, Reactive
from olfactbot.settings import Settings


class SurgeCastSettings(Settings):
    surge_m: float = Field(0.4, ge=0.1)
    first_cast_m: float = Field(0.4, ge=0.1)
    widest_cast_m: float = Field(1.3, gt=0)
    """When casts this wide find nothing further upwind, the last contact is declared."""
    lost_share: float = Field(0.2, ge=0, le=1)
    """Gas below this share of the strongest so far counts as lost."""


class SurgeCast(Reactive[SurgeCastSettings]):
    name, settings_kind = "surge-cast", SurgeCastSettings
    TUNING: ClassVar = {
        "surge_m": (0.15, 1.0),
        "first_cast_m": (0.2, 1.0),
        "widest_cast_m": (0.5, 2.5),
        "lost_share": (0.02, 0.6),
    }

    def script(self) -> Driving:
        yield from self.find_gas()
        while True:
            end_m = self.contact.point_m
            yield from self.leg(self.settings.surge_m, 0)
            if math.dist(end_m, self.contact.point_m) < 0.1 or not self._is_in_plume():
                yield from self._cast()

    def _cast(self) -> Driving:
        settings, end_m = self.settings, self.contact.point_m
        width_m = settings.first_cast_m
        for _ in range(2):
            while True:
                self.side = -self.side
                for command in self.drive_to(self.facing_wind(end_m).to_room(0.3, self.side * width_m)):
                    yield command
                    if math.dist(end_m, self.contact.point_m) > 0.15 and self._is_in_plume():
                        return
                if width_m >= settings.widest_cast_m:
                    break
                width_m = min(1.5 * width_m, settings.widest_cast_m)
        yield from self.declare(end_m)

    def _is_in_plume(self) -> bool:
        return self.smells_gas and self.now.ppm >= self.settings.lost_share * self.strongest.ppm
