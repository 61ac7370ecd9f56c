"""The speed loop in ros_arduino_bridge, whose speeds are whole numbers of encoder ticks a frame."""

import math
from typing import NamedTuple

from olfactbot.hardware.profile import Profile

FRAME_S = 0.033
FULL_PWM = 255
# The stock gains suit a wheel that counts about this many ticks a frame at full power, give or take a factor.
STOCK_FREE_TICKS, STOCK_RANGE = 240, 1.5


class Gains(NamedTuple):
    """In the order of the firmware's `u` command. The defaults are the ones that it boots with."""

    kp: int = 20
    kd: int = 12
    ki: int = 0
    ko: int = 50

    def pwm_step(self, error: float, speeding_up: int = 0, integral: int = 0) -> int:
        """What one frame adds to a motor's PWM. The division rounds towards zero."""
        return math.trunc((self.kp * error - self.kd * speeding_up + integral) / self.ko)

    @property
    def deadband(self) -> int:
        """The largest error, in ticks a frame, that the loop ignores."""
        return math.ceil(self.ko / self.kp) - 1


def gains_for(profile: Profile) -> Gains:
    """Gains that correct this car's speed as quickly as the stock ones do on a car that they suit."""
    stock, scale = Gains(), STOCK_FREE_TICKS / (profile.free_ticks_s * FRAME_S)
    if scale > STOCK_RANGE:
        return stock._replace(kp=round(stock.kp * scale), kd=round(stock.kd * scale))
    return stock._replace(ko=round(stock.ko / scale)) if scale < 1 / STOCK_RANGE else stock
