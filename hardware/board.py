"""A microcontroller as the rest of a virtual car sees it: signals in, motor duties out, and a serial line."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from olfactbot.hardware.protocol import ADC_COUNTS, ANALOG_INPUTS, SONARS, WHEELS

ECHO_HOLD_S = 0.038


@dataclass
class Signals:
    """What is on the board's pins. NaN stands for a part that is not fitted."""

    analog_v: Sequence[float] = (0.0,) * ANALOG_INPUTS
    """A0 to A7, and then a multiplexer's Y1 to Y3 if there is one."""
    ranges_m: Sequence[float] = (float("nan"),) * SONARS
    """Infinite where no echo comes back."""
    turn_rad_s: float = float("nan")
    supply_v: float = 5.0
    ticks: Sequence[int] = (0,) * len(WHEELS)
    bumper: bool = False
    echo_holds_s: Sequence[float] = (ECHO_HOLD_S,) * SONARS
    """How long each sonar holds its output high when no echo comes back."""

    def count(self, volts: float) -> int:
        """What the board's converter makes of a voltage."""
        return min(max(round(volts / self.supply_v * ADC_COUNTS), 0), ADC_COUNTS - 1)


class MotorPins(NamedTuple):
    """The three inputs of one motor's H-bridge, each as the share of the time for which it is high."""

    enable: float
    forward: float
    backward: float

    @classmethod
    def driving(cls, duty: float) -> "MotorPins":
        return cls(abs(duty), duty >= 0, duty < 0)

    @property
    def duty(self) -> float:
        return self.enable * (self.forward - self.backward)


class Board(Protocol):
    @property
    def duties(self) -> Sequence[float]:
        """Each motor's share of the battery voltage, from -1 to 1."""
        ...

    def run(self, signals: Signals, received: bytes, seconds: float) -> bytes:
        """Let time pass, and return what the board sent."""
        ...

    def reset(self) -> None: ...


def motor_pins(board: Board) -> Sequence[MotorPins]:
    """What a board puts on its H-bridges. One that does more than drive them has `motor_pins` of its own."""
    return getattr(board, "motor_pins", None) or [MotorPins.driving(duty) for duty in board.duties]
