"""Checking that each wheel, its encoder and the gyro agree about which way is forward."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from olfactbot.hardware.driver import Driver, Reading
from olfactbot.hardware.faults import STALL, Halted
from olfactbot.hardware.person import Operator
from olfactbot.hardware.protocol import WHEELS
from olfactbot.hardware.sensor_check import Finding
from olfactbot.hardware.warm_up import gyro_bias_rad_s
from olfactbot.hardware.wind_check import check_wind
from olfactbot.odometry import wheel_travel

TRIAL_S, REST_S, MAX_COAST_S = 1.5, 0.5, 10.0
SPEED_SHARE = 0.6
# Of the ticks that were asked for.
STILL, SLOW, FAST = 0.1, 0.6, 1.4
# A braked wheel runs on for less than it would cover in this time.
COAST_S = 0.25
SWAP_MOTOR = "swap its motor's two leads"
SWAP_ENCODER = "swap its encoder's A and B wires"


class Trial(NamedTuple):
    """The readings before a short drive, as the power was cut, and with the wheels at rest again."""

    before: Reading
    stopped: Reading
    after: Reading
    driven_s: float
    mishap: str | None
    """What cut it short, unless that was a wheel."""


def check_wheels(driver: Driver, operator: Operator, confirmed: bool = False) -> Iterator[Finding]:
    """Nothing moves unless the operator agrees, or has `confirmed` beforehand."""
    car = driver.profile.car
    if driver.CAUTION:
        operator.tell(driver.CAUTION)
    if not (
        confirmed or operator.agrees("Lift the wheels off the floor, and watch. Turn each side in turn?")
    ):
        yield Finding("wheels", "skipped", "Confirm the test, or run `olfactbot car check --yes`.")
        return
    speed_rad_s = SPEED_SHARE * car.max_speed_m_s / car.wheel_radius_m
    sound = True
    for side, name in enumerate(("left", "right")):
        trial = _trial(driver, speed_rad_s * (side == 0), speed_rad_s * (side == 1))
        if trial.mishap:
            yield Finding(f"{name} wheels", "failed", f"The test was cut short. {trial.mishap}")
            return
        ticks_s = speed_rad_s * driver.profile.ticks_per_rad
        shares = np.subtract(trial.stopped.ticks, trial.before.ticks) / (ticks_s * trial.driven_s)
        seen_forward = operator.agrees(f"Did the {name} wheels, and only they, turn as if to drive forward?")
        for wheel in range(side, car.encoders, 2):
            finding = _diagnose(f"{WHEELS[wheel]} wheel", shares[wheel], shares[wheel ^ 1], seen_forward)
            sound &= finding.verdict == "ok"
            yield finding
        coast_s = trial.after.ticks_since(trial.stopped)[side] / ticks_s
        if sound and coast_s > COAST_S:
            coast_m = coast_s * speed_rad_s * car.wheel_radius_m
            yield Finding(
                f"{name} brake",
                "warning",
                f"The wheels ran on for {coast_m:.2f} m after the stop, so the motor driver lets them coast. "
                "Leave room round the arena, or lower car.max_speed_m_s.",
            )
    if (
        car.gyro
        and sound
        and (confirmed or operator.agrees("Put the car on the floor. Spin it on the spot?"))
    ):
        yield _gyro_direction(driver)
    if sound:
        yield from check_wind(driver, operator, confirmed)


def _trial(driver: Driver, left_rad_s: float, right_rad_s: float) -> Trial:
    before = latest = driver.stand()
    mishap = None
    driver.arm()
    try:
        while latest.time_s < before.time_s + TRIAL_S:
            latest = driver.drive(left_rad_s, right_rad_s)
        driven_s, stopped = latest.time_s - before.time_s, latest
    except Halted as halt:
        mishap = None if STALL in str(halt) else str(halt)
        driven_s, stopped = max(latest.time_s - before.time_s, driver.profile.car.step_s), driver.stand()
    return Trial(before, stopped, _rest(driver)[-1], driven_s, mishap)


def _rest(driver: Driver) -> list[Reading]:
    """Stand for a moment, and for as long as a wheel still coasts."""
    readings = driver.rest(REST_S)
    while readings[-1].ticks != readings[-2].ticks and readings[-1].time_s < readings[0].time_s + MAX_COAST_S:
        readings.append(driver.stand())
    return readings


def _diagnose(part: str, share: float, opposite_share: float, seen_forward: bool | None) -> Finding:
    """`seen_forward` is what the operator saw, or None if nobody watched."""
    if share < STILL < abs(opposite_share):
        cause = "The opposite encoder counted instead: swap left and right, of the motors or the encoders."
    elif abs(share) < STILL:
        cause = {
            True: "It turned, but its encoder counted nothing: check the encoder's supply and wires.",
            False: "It did not turn: check the motor battery, its wires and the driver's standby pin.",
            None: "It counted nothing. If it turned, check the encoder's wires; if not, the motor's power.",
        }[seen_forward]
    elif share < 0:
        cause = {
            True: f"It turned forward but counted backwards: {SWAP_ENCODER}.",
            False: f"It turned backwards: {SWAP_MOTOR}.",
            None: f"It counted backwards. If it turned backwards, {SWAP_MOTOR}; if forward, {SWAP_ENCODER}.",
        }[seen_forward]
    elif not SLOW < share < FAST:
        cause = f"It ran at {share:.0%} of its speed: check the battery, ticks_per_turn and motor_rpm."
    elif seen_forward is False:
        doubt = f"It counted forward. If this wheel turned backwards, {SWAP_MOTOR} and {SWAP_ENCODER}."
        return Finding(part, "warning", doubt)
    else:
        return Finding(part, "ok", f"counted forward at {share:.0%} of the speed asked")
    return Finding(part, "failed", cause)


def _gyro_direction(driver: Driver) -> Finding:
    car, part = driver.profile.car, "gyro direction"
    bias_rad_s = gyro_bias_rad_s(_rest(driver))
    wheel_rad_s = SPEED_SHARE * car.max_turn_rad_s * car.skid_track_m / 2 / car.wheel_radius_m
    before, _, after, *_ = _trial(driver, -wheel_rad_s, wheel_rad_s)
    _, counted_rad = wheel_travel(car, *after.ticks_since(before))
    if (turned_rad := after.yaw_since(before, bias_rad_s)) is None or counted_rad <= 0:
        return Finding(part, "skipped", "It needs a gyro that answers and wheels that turn.")
    share = turned_rad / counted_rad
    detail = f"{share:.0%} of the left turn that the wheels counted"
    if share < -STILL:
        return Finding(part, "failed", "It felt a left turn as a right one. Set GYRO_SIGN to -1 in pins.h.")
    if not SLOW < share < FAST:
        cure = "Is the car on the floor, and the gyro level? Check car.track_m, wheel_radius_m and skid."
        return Finding(part, "warning", f"It felt {detail}. {cure}")
    return Finding(part, "ok", f"felt {detail}, so car.skid is about {max(car.skid / share, 1):.2f}")
