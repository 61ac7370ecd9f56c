"""Checking a standing car, part by part."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.hardware.driver import Driver, Reading
from olfactbot.hardware.health import COLD_RATIO, PartFailed, failures, resistance_ratio, sonar_name
from olfactbot.hardware.person import Operator
from olfactbot.hardware.protocol import ADC_COUNTS
from olfactbot.hardware.warm_up import COLD_S, gyro_bias_rad_s, warm_up
from olfactbot.sensors.array import Channel
from olfactbot.sensors.models import SensorModel

SAMPLES = 20
# Long enough for the firmware to notice a latched sonar.
MIN_STAND_S = 1.0
MIN_COUNTS, MAX_NOISE, MAX_SOURCE_OHM = 10, 0.05, 10_000
# Makers allow R0 a range of about this ratio.
R0_RANGE = 10
# The bandgap that the supply is measured against is itself only good to 10%.
SUPPLY_TOLERANCE = 0.14


class Finding(NamedTuple):
    part: str
    verdict: Literal["ok", "warning", "failed", "skipped"]
    detail: str


def check_sensors(driver: Driver, operator: Operator) -> Iterator[Finding]:
    profile, car = driver.profile, driver.profile.car
    readings = _stand(driver, operator)
    last = readings[-1]
    yield _link(driver, readings)
    if profile.board.firmware == "olfactbot" and driver.CAUTION:
        yield Finding("firmware", "warning", driver.CAUTION)
    if last.reference_v is not None:
        yield _supply(last.reference_v, car.sensors.supply_v)

    recent = [failures(profile, reading) for reading in readings[-SAMPLES // 4 :]]
    broken = {part: cause for part, cause in recent[-1].items() if all(part in each for each in recent)}
    volts = np.array([reading.volts for reading in readings]).T
    channels = zip(car.sensors.channels, car.sensors.channel_models, volts, strict=True)
    findings = [_gas_channel(*each, car.sensors.supply_v) for each in channels]
    for angle_deg, range_m in zip(car.range_finders.angles_deg, last.ranges_m, strict=True):
        findings.append(
            Finding(sonar_name(angle_deg), "ok", f"{range_m:.2f} m" if range_m < math.inf else "no echo")
        )
    if car.gyro:
        findings.append(Finding("gyro", "ok", f"bias {math.degrees(gyro_bias_rad_s(readings)):.2f}°/s"))
    if car.anemometer:
        forward, left = np.mean([reading.wind_m_s or (0, 0) for reading in readings], axis=0)
        findings.append(
            Finding("wind sensor", "ok", f"{forward:.2f} m/s forward, {left:.2f} m/s to the left")
        )
    for found in findings:
        yield Finding(found.part, "failed", f"It {broken[found.part]}.") if found.part in broken else found
    if profile.board.firmware == "olfactbot":
        yield _bumper(driver, operator, last)

    if broken:
        yield Finding("warm-up", "skipped", "Mend the parts that failed first.")
    else:
        yield _warm_up(driver, operator)


def _stand(driver: Driver, operator: Operator) -> list[Reading]:
    """The latest readings, once heaters that have only just come on have had time to work."""
    profile, readings = driver.profile, [driver.stand()]
    channels = {channel.name for channel in profile.car.sensors.channels}
    while (waited_s := readings[-1].time_s - readings[0].time_s) < COLD_S:
        if channels & failures(profile, readings[-1]).keys():
            operator.show(f"Waiting for the gas sensors: {waited_s:.0f} s of at most {COLD_S:g}")
        elif waited_s >= MIN_STAND_S:
            break
        readings.append(driver.stand())
    return [driver.stand() for _ in range(SAMPLES)]


def _warm_up(driver: Driver, operator: Operator) -> Finding:
    began_s = driver.stand().time_s
    try:
        warm_up(driver, operator)
    except PartFailed as failed:
        return Finding(failed.part, "failed", f"It {failed.cause}.")
    return Finding("warm-up", "ok", f"steady after {driver.stand().time_s - began_s:.0f} s")


def _link(driver: Driver, readings: Sequence[Reading]) -> Finding:
    rate_hz = (len(readings) - 1) / (readings[-1].time_s - readings[0].time_s)
    detail = f"{driver.profile.board.firmware} firmware on {driver.port.name}, {rate_hz:.1f} steps a second"
    if rate_hz < 0.8 * driver.profile.car.control_hz:
        return Finding(
            "link", "warning", f"{detail}, which is under car.control_hz. The car will react late."
        )
    return Finding("link", "ok", detail)


def _supply(measured_v: float, expected_v: float) -> Finding:
    if abs(measured_v / expected_v - 1) > SUPPLY_TOLERANCE:
        cure = "Give the heaters and the motors supplies of their own."
        return Finding("supply", "warning", f"about {measured_v:.1f} V, not {expected_v:g} V. {cure}")
    return Finding("supply", "ok", f"about {measured_v:.1f} V")


def _gas_channel(channel: Channel, model: SensorModel, volts: Floats, supply_v: float) -> Finding:
    count_v = supply_v / ADC_COUNTS
    level_v = max(float(volts.mean()), count_v)
    detail, doubts = f"{level_v:.3f} V", []
    # Steps between readings show noise even while the sensor is still warming.
    if np.diff(volts).std() / math.sqrt(2) > MAX_NOISE * level_v + count_v:
        doubts.append("It is noisy: look for a loose wire or a missing load resistor or capacitor.")
    if model.kind == "mox":
        sensor_ohm = channel.load_ohm * (supply_v / level_v - 1)
        clean_ohm = model.r0_ohm * model.clean_air_ratio
        detail += f", {sensor_ohm / 1000:.1f} kΩ"
        if level_v < MIN_COUNTS * count_v:
            doubts.append(
                f"That is only {level_v / count_v:.0f} counts: a load nearer 10 kΩ would resolve more."
            )
        if resistance_ratio(channel, model, level_v / count_v) > COLD_RATIO / 2:
            doubts.append("That is high, and cannot tell a warm sensor from a cold one: check its heater.")
        if sensor_ohm < clean_ohm / R0_RANGE:
            doubts.append(
                f"A warm {channel.model} in clean air has about {clean_ohm / 1000:.0f} kΩ: check load_ohm "
                "and the air."
            )
        if sensor_ohm * channel.load_ohm / (sensor_ohm + channel.load_ohm) > MAX_SOURCE_OHM:
            doubts.append(
                "Above 10 kΩ of source impedance, channels leak into each other: use a smaller load."
            )
    if doubts:
        return Finding(channel.name, "warning", " ".join([f"{detail}.", *doubts]))
    return Finding(channel.name, "ok", detail)


def _bumper(driver: Driver, operator: Operator, at_rest: Reading) -> Finding:
    if at_rest.bumper:
        return Finding(
            "bumper", "failed", "It reads as pressed. Free it, or use the switch's normally open contact."
        )
    if not operator.agrees("To test the bumper, hold it in while you answer. Is it held in?"):
        return Finding("bumper", "ok", "not pressed, and not tried")
    if driver.stand().bumper:
        return Finding("bumper", "ok", "it felt the press")
    return Finding("bumper", "failed", "It felt no press. Check that its switch joins pin 35 to ground.")
