"""Run and tumble, as a bacterium does: keep on while the gas grows, and turn at random when it does not."""

import math
from typing import ClassVar

from pydantic import Field

from olfactbot.controllers.reactive.base import Driving, Reactive
from olfactbot.settings import Settings


class ChemotaxisSettings(Settings):
    run_m: float = Field(0.77, ge=0.15)
    leash_m: float = Field(2.7, gt=0)
    """Further than this from the strongest gas, a tumble heads back to it."""
    patience_s: float = Field(68.0, gt=0)
    """After this long with no stronger gas, the strongest is declared."""


class Chemotaxis(Reactive[ChemotaxisSettings]):
    name, settings_kind = "chemotaxis", ChemotaxisSettings
    TUNING: ClassVar = {"run_m": (0.2, 1.2), "leash_m": (0.4, 3.0), "patience_s": (15.0, 120.0)}

    def script(self) -> Driving:
        yield from self.find_gas()
        settings, best, best_s, turn_rad = self.settings, self.strongest, self.seen.time_s, 0.0
        while self.seen.time_s < best_s + settings.patience_s:
            before_ppm = self.now.ppm
            offset_m = settings.run_m * math.cos(turn_rad), settings.run_m * math.sin(turn_rad)
            yield from self.drive_to(self.seen.pose.to_room(*offset_m))
            if self.strongest.ppm > 1.1 * best.ppm:
                best, best_s = self.strongest, self.seen.time_s
            turn_rad = 0.0 if self.smells_gas and self.now.ppm > before_ppm else self._tumble()
        yield from self.declare(self.strongest.point_m)

    def _tumble(self) -> float:
        forward_m, left_m = self.seen.pose.to_car(*self.strongest.point_m)
        if math.hypot(forward_m, left_m) > self.settings.leash_m:
            return math.atan2(left_m, forward_m)
        return self.rng.uniform(-math.pi, math.pi)
