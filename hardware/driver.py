"""What the drivers of both firmwares have in common."""

import math
from abc import ABC, abstractmethod
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import ClassVar, Self

from olfactbot.arrays import Floats
from olfactbot.hardware.exits import stopping_on_exit
from olfactbot.hardware.faults import CarFault
from olfactbot.hardware.port import Port
from olfactbot.hardware.profile import Profile
from olfactbot.messages import Point

# Opening the port resets most boards, which then spend a while in their bootloaders.
HANDSHAKE_S = 5.0
SILENCE_S = 3.0


@dataclass(slots=True)
class Reading:
    """The board's sensors at one moment. Time, ticks and yaw count from the handshake."""

    time_s: float
    ticks: tuple[int, ...]
    """Per encoder, left and right by turns."""
    volts: Floats
    ranges_m: Floats
    """Infinite with no echo, and NaN from a range finder that does not answer."""
    bumper: bool = False
    yaw_rad: float | None = None
    """With the gyro's bias still in it."""
    wind_m_s: Point | None = None
    reference_v: float | None = None
    """The board's own 5 V, known to about 10%."""

    @property
    def side_ticks(self) -> tuple[float, float]:
        per_side = len(self.ticks) // 2
        return sum(self.ticks[::2]) / per_side, sum(self.ticks[1::2]) / per_side

    def ticks_since(self, before: "Reading") -> tuple[float, float]:
        """What the left and the right side have counted."""
        (left, right), (left_before, right_before) = self.side_ticks, before.side_ticks
        return left - left_before, right - right_before

    def yaw_since(self, before: "Reading", bias_rad_s: float = 0.0) -> float | None:
        """The turn that the gyro has felt, less its bias. None unless it answered both times."""
        if self.yaw_rad is None or before.yaw_rad is None:
            return None
        return self.yaw_rad - before.yaw_rad - bias_rad_s * (self.time_s - before.time_s)


class Driver(ABC):
    """Talks to one board. `stand` and `drive` return when the next control step is due.

    Nothing runs in the background, so the wheels turn only for as long as `drive` keeps being called.
    """

    BAUD: ClassVar[int]
    QUIET_S: ClassVar[float]
    """How long a port is left alone once open. A Mega stays in its bootloader while bytes keep coming."""
    CAUTION: str | None = None
    """What a person must be told before the car is armed."""

    def __init__(self, port: Port, profile: Profile) -> None:
        self.port, self.profile = port, profile
        self.armed = False
        with ExitStack() as cleanup:
            cleanup.callback(port.close)
            opened_s = port.time_s()
            while port.time_s() < opened_s + self.QUIET_S:
                port.read()
            self._shake_hands(opened_s + HANDSHAKE_S)
            cleanup.enter_context(stopping_on_exit(self.stop))
            cleanup.callback(self.stop)
            self._cleanup = cleanup.pop_all()

    @abstractmethod
    def arm(self) -> None:
        """Let the wheels turn. Call it only at a person's wish, never to get past a fault."""

    @abstractmethod
    def stand(self) -> Reading:
        """Disarm, and read the sensors."""

    def rest(self, seconds: float) -> list[Reading]:
        """Stand for this long, and return every reading."""
        return [self.stand() for _ in range(1 + round(seconds * self.profile.car.control_hz))]

    def drive(self, left_rad_s: float, right_rad_s: float) -> Reading:
        """Turn the wheels, slowing both sides alike if one is over the limit, and read the sensors."""
        if not self.armed:
            raise CarFault("The car is not armed, so it stays where it is.")
        try:
            if not (math.isfinite(left_rad_s) and math.isfinite(right_rad_s)):
                raise CarFault(
                    f"The wheels were asked for {left_rad_s} and {right_rad_s} rad/s: the car has stopped."
                )
            limit_rad_s = self.profile.limit_ticks_s / self.profile.ticks_per_rad
            scale = self.profile.limit_ticks_s / max(abs(left_rad_s), abs(right_rad_s), limit_rad_s)
            return self._drive(left_rad_s * scale, right_rad_s * scale)
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        """Disarm now. A link that has failed is no error here: the firmware's timeout stops the car."""
        self.armed = False
        with suppress(CarFault):
            self._stop()

    def close(self) -> None:
        self._cleanup.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def _shake_hands(self, deadline_s: float) -> None: ...

    @abstractmethod
    def _drive(self, left_ticks_s: float, right_ticks_s: float) -> Reading: ...

    @abstractmethod
    def _stop(self) -> None: ...

    def _stranger(self, heard: bytes, cure: str) -> CarFault:
        """The fault of a handshake that failed, having heard this much."""
        what = (
            f"It sent {heard[-40:]!r}, so it is another device, or set to another rate"
            if heard
            else "It is silent"
        )
        return CarFault(
            f"{self.port.name} does not answer as the {self.profile.board.firmware} firmware would at "
            f"{self.port.baud} baud. {what}. Check `port` against `olfactbot car ports`, and {cure}."
        )
