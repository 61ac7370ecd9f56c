"""The parts of a virtual car as people really get and wire them, faults included."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from olfactbot.hardware.board import Signals
from olfactbot.hardware.motors import Motors
from olfactbot.hardware.profile import Profile
from olfactbot.hardware.protocol import ANALOG_INPUTS, GAS_INPUTS, WHEELS

Axes = tuple[tuple[float, float], tuple[float, float]]


@dataclass
class Parts:
    """By default every part is sound. Sonars, channels and wheels are numbered in the profile's order."""

    motors: Motors = field(default_factory=Motors)
    dead_encoders: Collection[int] = ()
    latching_sonars: Collection[int] = ()
    """Clones that hold their output high for good after one missed echo."""
    unheated: Collection[int] = ()
    """Gas channels whose heaters have no supply."""
    cold_ratio: float = 50.0
    """A cold sensor's resistance over a warm one's. It is assumed, like the time constant."""
    heater_lag_s: float = 5.0
    wind_axes: Axes = ((1, 0), (0, 1))
    """What the wind sensor's forward and left outputs each make of the forward and the left wind."""


class Wiring:
    """Turns the signals of sound parts into those of the parts fitted."""

    def __init__(self, parts: Parts, profile: Profile) -> None:
        self._parts, self._profile = parts, profile
        self._coldness = [float(channel in parts.unheated) for channel in range(len(profile.gas_pins))]
        self._latched: set[int] = set()
        self._ticks = [0] * len(WHEELS)

    def carry(self, sound: Signals, seconds: float) -> Signals:
        """What reaches the board, `seconds` after the last call."""
        parts = self._parts
        self._latched |= {sonar for sonar in parts.latching_sonars if sound.ranges_m[sonar] == math.inf}
        ranges_m, holds_s = list(sound.ranges_m), list(sound.echo_holds_s)
        for sonar in self._latched:
            ranges_m[sonar] = holds_s[sonar] = math.inf
        self._ticks = [
            self._ticks[wheel] if wheel in parts.dead_encoders else ticks
            for wheel, ticks in enumerate(sound.ticks)
        ]
        analog_v = list(sound.analog_v)
        self._cool(analog_v, sound.supply_v, seconds)
        if self._profile.car.anemometer:
            calm_v, wind = sound.supply_v / 2, slice(GAS_INPUTS, ANALOG_INPUTS)
            forward_v, left_v = (volts - calm_v for volts in analog_v[wind])
            analog_v[wind] = (calm_v + a * forward_v + b * left_v for a, b in parts.wind_axes)
        return replace(sound, analog_v=analog_v, ranges_m=ranges_m, ticks=self._ticks, echo_holds_s=holds_s)

    def _cool(self, analog_v: list[float], supply_v: float, seconds: float) -> None:
        """An element's temperature relaxes, and its resistance is about exponential in that."""
        parts = self._parts
        for channel, pin in enumerate(self._profile.gas_pins):
            change = (channel in parts.unheated) - self._coldness[channel]
            self._coldness[channel] += change * (1 - math.exp(-seconds / parts.heater_lag_s))
            if coldness := self._coldness[channel]:
                volts = analog_v[pin]
                analog_v[pin] = supply_v * volts / (volts + (supply_v - volts) * parts.cold_ratio**coldness)
