"""The emulators' wheel-speed control: the loop in firmware/olfactbot_car/wheels.h, which explains it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from olfactbot.hardware.board import MotorPins
from olfactbot.hardware.protocol import WHEELS

PROPORTIONAL, INTEGRAL_PER_S = 0.4, 8.0
IDLE_DUTY, MAX_STRAIN_S = 0.3, 0.15
PROGRESS_PER_S, MIN_PROGRESS = 500, 3
SILENT_POWER_S, PUSH_PER_S, MAX_SILENT_STRAIN_S, SILENT_STRAIN_TICKS = 0.02, 4.0, 0.04, 20
BRAKE_S, BRAKE_SPEED_MARGIN = 0.5, 0.1


@dataclass
class _Silence:
    """What has added up since an encoder last moved."""

    ticks: int = 0
    lag_ticks: float = 0.0
    power_s: float = 0.0
    strain_s: float = 0.0
    push: float = 0.0


@dataclass
class _Wheel:
    target_ticks_s: float = 0.0
    duty: float = 0.0
    integral: float = 0.0
    progress: int = 0
    strain_s: float = 0.0
    brake_s: float = 0.0
    brake_ticks_s: float = 0.0
    silence: _Silence = field(default_factory=_Silence)

    def _listen(self, moved: int, seconds: float) -> bool:
        """Whether the wheel may have power."""
        silence, sign = self.silence, 1 if self.target_ticks_s > 0 else -1
        silence.ticks += moved
        silence.lag_ticks += self.target_ticks_s * seconds - moved
        if abs(silence.ticks) >= MIN_PROGRESS:
            self.integral += silence.push / 2
            self.silence = _Silence(lag_ticks=sign * min(sign * silence.lag_ticks, 0))
            return True
        silence.power_s += abs(self.duty) * seconds
        silence.strain_s += max(abs(self.duty) - IDLE_DUTY, 0) * seconds
        if silence.power_s < SILENT_POWER_S:
            return True
        if behind := sign * silence.lag_ticks >= 2 * MIN_PROGRESS:
            silence.push += sign * PUSH_PER_S * seconds
        return behind

    def correct(self, moved: int, seconds: float, free_ticks_s: int) -> None:
        powered, target = self._listen(moved, seconds), self.target_ticks_s / free_ticks_s
        error = target - moved / seconds / free_ticks_s
        self.integral = min(max(self.integral + INTEGRAL_PER_S * error * seconds, -1), 1)
        duty = target + PROPORTIONAL * error + self.integral + self.silence.push
        self.duty = min(max(duty, -1), 1) if powered else 0.0
        self.progress = max(self.progress + (moved if self.duty > 0 else -moved), 0)
        self.strain_s += max(abs(self.duty) - IDLE_DUTY, 0) * seconds
        if self.progress >= MIN_PROGRESS + free_ticks_s // PROGRESS_PER_S:
            self.strain_s = self.progress = 0


class SpeedLoop:
    """Holds each wheel at its side's speed, and brakes it when that is zero."""

    def __init__(self, free_ticks_s: int, encoders: int) -> None:
        self.free_ticks_s, self.encoders = free_ticks_s, encoders
        self._wheels = [_Wheel() for _ in WHEELS]

    @property
    def duties(self) -> list[float]:
        return [wheel.duty for wheel in self._wheels]

    @property
    def motor_pins(self) -> list[MotorPins]:
        return [
            MotorPins.driving(wheel.duty) if wheel.duty else MotorPins(float(wheel.brake_s > 0), True, True)
            for wheel in self._wheels
        ]

    def aim(self, left_ticks_s: float, right_ticks_s: float) -> None:
        for index, target in enumerate([left_ticks_s, right_ticks_s] * 2):
            wheel = self._wheels[index]
            if wheel.target_ticks_s and not target:
                self._wheels[index] = _Wheel(brake_s=BRAKE_S, brake_ticks_s=wheel.brake_ticks_s)
            else:
                wheel.target_ticks_s = target

    def regulate(self, moved_ticks: Sequence[int], seconds: float) -> bool:
        """Correct each duty. Returns False if a wheel has stalled."""
        for index, wheel in enumerate(self._wheels):
            moved = moved_ticks[index] if index < self.encoders else 0
            if not wheel.target_ticks_s:
                most = (wheel.brake_ticks_s + BRAKE_SPEED_MARGIN * self.free_ticks_s) * seconds + MIN_PROGRESS
                wheel.brake_s = 0 if abs(moved) > most else max(wheel.brake_s - seconds, 0)
                continue
            wheel.brake_s, wheel.brake_ticks_s = 0, max(abs(moved) / seconds, abs(wheel.target_ticks_s))
            if index >= self.encoders:
                wheel.duty = self._wheels[index - 2].duty
            else:
                wheel.correct(moved, seconds, self.free_ticks_s)
        most_silent_s = MAX_SILENT_STRAIN_S + SILENT_STRAIN_TICKS / self.free_ticks_s
        return all(
            wheel.strain_s < MAX_STRAIN_S and wheel.silence.strain_s < most_silent_s for wheel in self._wheels
        )
