"""A virtual car's geared motors and their H-bridges. The figures are assumed, for small motors under load."""

import math
from dataclasses import dataclass
from typing import Literal

from olfactbot.hardware.board import MotorPins


@dataclass(frozen=True)
class Motors:
    h_bridge: Literal["TB6612", "L298"] = "TB6612"
    lag_s: float = 0.05
    friction_duty: float = 0.05
    strengths: tuple[float, float] = (0.9, 0.85)
    """Left and right. They differ, so that only a speed loop drives straight."""

    def speed_after(self, speed: float, duty: float, pins: MotorPins, side: int, seconds: float) -> float:
        """A wheel's speed after a short time, as a share of its free speed.

        A motor whose leads are joined is braked by its own voltage. With them open, only friction slows it.
        """
        strength = self.strengths[side]
        pull = math.copysign(max(abs(duty) - self.friction_duty, 0), duty) * strength
        joined = speed + (pull - speed) * (1 - math.exp(-seconds / self.lag_s))
        if self._can_brake(pins) or duty * speed < 0 or abs(joined) >= abs(speed):
            return joined
        coasting = abs(speed) - self.friction_duty * strength * seconds / self.lag_s
        return math.copysign(max(coasting, abs(joined)), speed)

    def _can_brake(self, pins: MotorPins) -> bool:
        """Whether the leads are joined while the motor has no power, by the chips' truth tables."""
        if self.h_bridge == "L298":
            return pins.enable == 1
        return pins.forward == 1 or pins.backward == 1
