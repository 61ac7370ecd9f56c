"""Checking which way a wind sensor faces, by moving the car through the air."""

import math
from collections.abc import Iterator

from olfactbot.hardware.driver import Driver, Reading
from olfactbot.hardware.faults import Halted
from olfactbot.hardware.person import Operator
from olfactbot.hardware.sensor_check import Finding
from olfactbot.hardware.wind_watch import WindWatch

PART = "wind direction"
# Each round turns a quarter of the way round, then drives ahead and back twice.
ROUNDS, LEG_M, ROOM_M = 8, 0.2, 0.35


def check_wind(driver: Driver, operator: Operator, confirmed: bool = False) -> Iterator[Finding]:
    """Shuttle and turn on the floor until the wind sensor is shown right or wrong, or cannot be.

    Call it only for a car whose wheels are sound. Nothing moves unless the operator agrees, or has
    `confirmed` beforehand.
    """
    car = driver.profile.car
    if not car.anemometer:
        return
    question = f"Stand the car on the floor in a fan's wind, with {ROOM_M} m clear all round. Drive it about?"
    if not (confirmed or operator.agrees(question)):
        yield Finding(PART, "skipped", "Confirm the test, or run `olfactbot car check --yes`.")
        return
    watch = WindWatch(driver.profile)
    try:
        obstacle = _exercise(driver, watch, seen_on_floor=not confirmed)
    except Halted as halt:
        obstacle = str(halt)
    finally:
        driver.stop()
    if obstacle:
        yield Finding(PART, "skipped", f"Cannot tell. {obstacle}")
    elif watch.failure:
        yield Finding(PART, "failed", f"It {watch.failure}.")
    elif watch.doubts:
        doubt = f"Cannot tell whether it has {', or has '.join(watch.doubts)}."
        yield Finding(PART, "skipped", f"{doubt} Try again in a fan's steady wind of 0.3 to 1 m/s.")
    else:
        yield Finding(PART, "ok", "both axes follow the car's own motion")


def _exercise(driver: Driver, watch: WindWatch, seen_on_floor: bool) -> str | None:
    """Returns what kept the car from moving as the test needs, if anything did."""
    car = driver.profile.car
    speed_m_s = min(car.max_speed_m_s, 2 * LEG_M)
    rim_m_s, quarter_s = car.max_turn_rad_s * car.skid_track_m / 2, math.pi / 2 / car.max_turn_rad_s
    reading = driver.stand()
    driver.arm()

    def move(left_m_s: float, right_m_s: float, seconds: float) -> Reading:
        latest = reading
        while latest.time_s < reading.time_s + seconds - car.step_s / 2:
            watch.add(latest := driver.drive(left_m_s / car.wheel_radius_m, right_m_s / car.wheel_radius_m))
        return latest

    for _ in range(ROUNDS):
        before, reading = reading, move(-rim_m_s, rim_m_s, quarter_s)
        if (turned_rad := reading.yaw_since(before)) is not None:
            if turned_rad < math.pi / 4:
                return "The gyro did not feel the car turn. Is it on the floor?"
            seen_on_floor = True
        for sign in (1, -1, 1, -1):
            if sign > 0 and (reading.ranges_m < LEG_M + 0.05).any():
                break
            reading = move(sign * speed_m_s, sign * speed_m_s, LEG_M / speed_m_s)
        if watch.deaf or not watch.doubts:
            break
    if watch.deaf and not seen_on_floor:
        return "It felt no motion, but the wheels may be off the floor. Check again, and confirm each step."
    return None
