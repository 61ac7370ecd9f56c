"""A board that behaves as ros_arduino_bridge does, with its blocking ping and its integer speed loop."""

import math
import re
from dataclasses import dataclass

from olfactbot.hardware.board import MotorPins, Signals
from olfactbot.hardware.bridge import AUTO_STOP_S, BLOCKED_S, BridgeDriver
from olfactbot.hardware.bridge_loop import FRAME_S, FULL_PWM, Gains
from olfactbot.hardware.bridge_wiring import reserved_pins
from olfactbot.hardware.profile import Profile

NO_ECHO_CM = 319
BUFFER_BYTES = 63


@dataclass
class Motor:
    ticks: int
    target: int = 0
    speed: int = 0
    integral: int = 0
    pwm: int = 0

    def run_frame(self, ticks: int, gains: Gains) -> None:
        speed = ticks - self.ticks
        pwm = self.pwm + gains.pwm_step(self.target - speed, speed - self.speed, self.integral)
        if abs(pwm) < FULL_PWM:
            self.integral += gains.ki * (self.target - speed)
        self.ticks, self.speed, self.pwm = ticks, speed, min(max(pwm, -FULL_PWM), FULL_PWM)


class EmulatedBridge:
    """Like the firmware, it obeys every waiting command first, and then runs every frame that is overdue."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._ticks = [0, 0]
        self.reset()

    def reset(self) -> None:
        self._zero, self._waiting, self._gains = self._ticks, b"", Gains()
        self._time_s, self._frame_due_s, self._commanded_s = 0.0, FRAME_S, 0.0
        self._blocked_until_s: float | None = None
        self._stop()

    @property
    def duties(self) -> list[float]:
        return [motor.pwm / FULL_PWM for motor in self._motors] * 2

    @property
    def motor_pins(self) -> list[MotorPins]:
        """The stock L298 build keeps enable high, and puts the PWM on a direction input."""
        return [MotorPins(1, max(duty, 0), max(-duty, 0)) for duty in self.duties]

    def run(self, signals: Signals, received: bytes, seconds: float) -> bytes:
        before, self._ticks = self._ticks, list(signals.ticks[:2])
        self._time_s += seconds
        self._waiting += received
        replies: list[str | int] = []
        if self._blocked_until_s is not None:
            self._waiting = self._waiting[:BUFFER_BYTES]
            if self._time_s < self._blocked_until_s:
                return b""
            replies, before, self._blocked_until_s = [0], self._ticks, None
        while b"\r" in self._waiting and self._blocked_until_s is None:
            command, self._waiting = self._waiting.split(b"\r", 1)
            if (reply := self._answer(command, signals)) is not None:
                replies.append(reply)
        if self._blocked_until_s is None:
            self._waiting = self._waiting[-BUFFER_BYTES:]
            self._run_frames(before, seconds)
        return "".join(f"{reply}\r\n" for reply in replies).encode()

    def _run_frames(self, before: list[int], seconds: float) -> None:
        while self._frame_due_s <= self._time_s:
            # A frame falls between two of the simulation's steps, and so do the counts that it sees.
            ago = min((self._time_s - self._frame_due_s) / seconds, 1)
            for motor, old, new in zip(self._motors, before, self._ticks, strict=True):
                if self._moving:
                    motor.run_frame(round(new - ago * (new - old)), self._gains)
            self._frame_due_s += FRAME_S
        if not self._moving or self._time_s - self._commanded_s >= AUTO_STOP_S:
            self._stop()

    def _stop(self) -> None:
        self._motors, self._moving = [Motor(ticks) for ticks in self._ticks], False

    def _answer(self, command: bytes, signals: Signals) -> str | int | None:
        numbers = [*map(int, re.findall(rb"-?\d{1,10}", command[1:])), 0, 0, 0, 0]
        first, second = numbers[:2]
        match command[:1]:
            case b"a":
                return signals.count(signals.analog_v[first]) if 0 <= first < len(signals.analog_v) else 0
            case b"b":
                return self._profile.board.baud or BridgeDriver.BAUD
            case b"e":
                return f"{self._ticks[0] - self._zero[0]} {self._ticks[1] - self._zero[1]}"
            case b"m" if first or second:
                self._motors[0].target, self._motors[1].target = first, second
                self._moving, self._commanded_s = True, self._time_s
            case b"m":
                self._stop()
            case b"p":
                return self._ping(first, signals)
            case b"r":
                self._zero = self._ticks
                self._stop()
            case b"u" if numbers[3]:
                self._gains = Gains(*numbers[:4])
            case _:
                return "Invalid Command"
        return "OK"

    def _ping(self, pin: int, signals: Signals) -> int | None:
        range_m = dict(zip(self._profile.board.sonar_pins, signals.ranges_m, strict=False)).get(pin, math.nan)
        if math.isnan(range_m) or pin in reserved_pins(self._profile):
            self._blocked_until_s = self._time_s + BLOCKED_S
            return None
        return max(1, round(min(100 * range_m, NO_ECHO_CM)))
