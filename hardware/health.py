"""Telling from its readings that one of a car's sensors has failed."""

import math

from olfactbot.hardware.driver import Reading
from olfactbot.hardware.faults import CarFault
from olfactbot.hardware.profile import Profile
from olfactbot.hardware.protocol import ADC_COUNTS
from olfactbot.hardware.wind_watch import WindWatch
from olfactbot.sensors.array import Channel
from olfactbot.sensors.models import SensorModel

RAIL_COUNTS = 2
# A glitch is over sooner.
PATIENCE_S = 0.5
# Times the model's resistance in clean air. A warm unit can have 4 times, by its maker's range, and 1.8 times
# that in cold, dry air. Gas only lowers it.
COLD_RATIO = 8


class PartFailed(CarFault):
    """A sensor has failed. `cause` is the rest of a sentence that starts with its name."""

    def __init__(self, part: str, cause: str) -> None:
        super().__init__(f"The car's {part} {cause}. `olfactbot car check` tests every part.")
        self.part, self.cause = part, cause


def resistance_ratio(channel: Channel, model: SensorModel, count: float) -> float:
    """The least that a MOX sensor's resistance can be at this count, over its model's in clean air."""
    if model.kind != "mox":
        return 0.0
    return channel.load_ohm * (ADC_COUNTS / (count + 0.5) - 1) / (model.r0_ohm * model.clean_air_ratio)


def sonar_name(angle_deg: float) -> str:
    return f"range finder at {angle_deg:g}°"


def failures(profile: Profile, reading: Reading) -> dict[str, str]:
    """What is wrong with each part that looks broken in this reading, and its cure."""
    car, found = profile.car, {}
    counts = (reading.volts * (ADC_COUNTS / car.sensors.supply_v)).tolist()
    marks = map(profile.gas_pin_name, profile.gas_pins)
    channels = zip(car.sensors.channels, car.sensors.channel_models, marks, counts, strict=True)
    for channel, model, mark, count in channels:
        if count < 0.5:
            found[channel.name] = (
                f"is dead: {mark} reads 0 V. Check the sensor's socket, its heater's supply and its wire. "
                "If it warms but stays at 0 V, fit a larger load resistor"
            )
        elif count >= ADC_COUNTS - RAIL_COUNTS:
            found[channel.name] = (
                f"is saturated: {mark} reads the full supply. Look for a short or a missing load resistor, "
                "or use less gas or a smaller load"
            )
        elif (ratio := resistance_ratio(channel, model, count)) > COLD_RATIO:
            found[channel.name] = (
                f"is not heated: it has {ratio:.0f} times the resistance of a warm {channel.model} in clean "
                "air. Check the heaters' supply and wires. If it is warm, check load_ohm, or describe the "
                "sensor under car.sensors.models"
            )
    for angle_deg, range_m in zip(car.range_finders.angles_deg, reading.ranges_m.tolist(), strict=True):
        if math.isnan(range_m):
            found[sonar_name(angle_deg)] = (
                "does not answer. If cutting its power cures that, it is a clone that latches after a missed "
                "echo: replace it. Otherwise check its wires, or take it out of car.range_finders.angles_deg"
            )
    if car.gyro and reading.yaw_rad is None:
        found["gyro"] = "does not answer. Check its wires to SDA (20) and SCL (21), or set car.gyro = false"
    if reading.wind_m_s and max(map(abs, reading.wind_m_s)) > 0.99 * profile.board.wind_full_scale_m_s:
        found["wind sensor"] = (
            "is at the end of its scale. Check its wires to A6 and A7, or set car.anemometer = false"
        )
    return found


class Watch:
    """Raises PartFailed once a failure has lasted, or the car's motion shows the wind sensor wrong."""

    def __init__(self, profile: Profile, gas_patience_s: float = PATIENCE_S) -> None:
        self._profile, self._wind = profile, WindWatch(profile)
        self._since_s: dict[str, float] = {}
        sonars = profile.car.range_finders.angles_deg
        # ros_arduino_bridge reads one range finder a step, and our firmware all of them.
        turns = 1 if profile.board.firmware == "olfactbot" else len(sonars)
        self._patience_s = dict.fromkeys(map(sonar_name, sonars), PATIENCE_S * turns)
        self._patience_s |= {channel.name: gas_patience_s for channel in profile.car.sensors.channels}

    def check(self, reading: Reading) -> bool:
        """Whether every part looks sound at the moment."""
        found = failures(self._profile, reading)
        self._since_s = {part: self._since_s.get(part, reading.time_s) for part in found}
        for part, since_s in self._since_s.items():
            if reading.time_s - since_s >= self._patience_s.get(part, PATIENCE_S):
                raise PartFailed(part, found[part])
        if "wind sensor" not in found:
            self._wind.add(reading)
        if cause := self._wind.failure:
            raise PartFailed("wind sensor", cause)
        return not found
