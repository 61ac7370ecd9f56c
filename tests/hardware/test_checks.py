"""`car check`'s diagnoses and `car drive`'s keys, on cars with known faults."""

import math
import os
import select
import termios
from dataclasses import replace

import pytest

from olfactbot.hardware.sensor_check import check_sensors
from olfactbot.hardware.teleop import drive_by_keys, keyboard
from olfactbot.hardware.wheel_check import check_wheels


def problems(findings):
    return {found.part: f"{found.verdict}: {found.detail}" for found in findings if found.verdict != "ok"}


def scaled(values, factors):
    return [value * factor for value, factor in zip(values, factors, strict=True)]


@pytest.mark.parametrize("profile", ["standard", "two_mq3", "ros_arduino_bridge"])
def test_a_sound_car_passes(rig, operator, profile):
    driver = rig(profile=profile).driver()
    findings = [*check_sensors(driver, operator), *check_wheels(driver, operator, confirmed=True)]
    assert problems(findings).keys() <= {"link"}
    assert {"warm-up", "front left wheel", "front right wheel"} <= {found.part for found in findings}


@pytest.mark.parametrize(
    ("spoil", "part", "words"),
    [
        (lambda board: board.force_pin(0, 0), "left_tgs2611", "failed: It is dead"),
        (lambda board: board.force_pin(5, 5), "right_mp4", "failed: It is saturated"),
        (lambda board: board.force_pin(1, 0.045), "left_tgs2620", "only 9 counts"),
        (lambda board: board.force_pin(1, 0.06), "left_tgs2620", "cannot tell a warm sensor from a cold"),
        (lambda board: board.force_pin(1, 4), "left_tgs2620", "check load_ohm"),
        (lambda board: board.force_pin(2, lambda _: 1 + board.time_s % 0.2), "left_mp4", "noisy"),
        (lambda board: board.force(supply_v=4.1), "supply", "about 4.1 V"),
        (lambda board: board.force(bumper=True), "bumper", "reads as pressed"),
        (lambda board: board.force(turn_rad_s=math.nan), "gyro", "SDA"),
        (
            lambda board: board.force(ranges_m=[1, 1, 1, 1, math.nan]),
            "range finder at -60°",
            "does not answer",
        ),
    ],
)
def test_a_faulty_sensor_is_diagnosed(rig, operator, spoil, part, words):
    rig = rig(overrides={"board.settle_s": 4})
    spoil(rig.board)
    found = problems(check_sensors(rig.driver(), operator))
    assert words in found[part] and found.keys() <= {part, "warm-up"}


def test_a_load_that_lets_channels_leak_is_named(rig, operator):
    rig = rig(profile="two_mq3", overrides={"car.sensors.channels.0.load_ohm": 200_000})
    assert "source impedance" in problems(check_sensors(rig.driver(), operator))["left_mq3"]


@pytest.mark.parametrize("works", [True, False])
def test_the_bumper_is_tried_if_the_operator_presses_it(rig, operator, works):
    rig = rig()
    operator.answers["bumper"] = lambda: rig.board.force(bumper=works) or True
    assert ("bumper" in problems(check_sensors(rig.driver(), operator))) != works


@pytest.mark.parametrize("answer", [None, False])
def test_the_wheels_do_not_turn_without_confirmation(rig, operator, answer):
    rig = rig()
    operator.answers["Lift the wheels"] = answer
    assert [found.verdict for found in check_wheels(rig.driver(), operator)] == ["skipped"]
    assert rig.board.powered_s is None


@pytest.mark.parametrize(
    ("motor", "encoder", "seen_forward", "words"),
    [
        (-1, 1, False, "It turned backwards: swap its motor's two leads."),
        (1, -1, True, "counted backwards: swap its encoder's A and B"),
        (1, -1, None, "If it turned backwards, swap its motor's two leads; if forward, swap its encoder's"),
        (-1, -1, False, "two leads and swap its encoder's"),
        (1, 0, True, "check the encoder's supply"),
        (0, 1, False, "It did not turn"),
        (0.1, 1, True, "check the battery"),
    ],
)
def test_a_miswired_wheel_is_diagnosed(rig, firmware, operator, motor, encoder, seen_forward, words):
    rig = rig(firmware)
    rig.board.motors = lambda duties: scaled(duties, [1, 1, 1, motor])
    rig.board.inputs = lambda signals: replace(signals, ticks=scaled(signals.ticks, [1, 1, 1, encoder]))
    operator.answers = {"Lift the wheels": True, "the left wheels": True, "the right wheels": seen_forward}
    found = problems(check_wheels(rig.driver(), operator))
    assert words in found.pop("rear right wheel")
    assert not any(detail.startswith("failed") for detail in found.values())


def test_swapped_sides_are_diagnosed(rig, operator):
    rig = rig()
    rig.board.motors = lambda duties: [duties[wheel ^ 1] for wheel in range(4)]
    found = problems(check_wheels(rig.driver(), operator, confirmed=True))
    assert len(found) == 4 and all("swap left and right" in detail for detail in found.values())


def test_an_upside_down_gyro_is_diagnosed(rig, operator):
    rig = rig()
    rig.board.inputs = lambda signals: replace(signals, turn_rad_s=-signals.turn_rad_s)
    assert "GYRO_SIGN" in problems(check_wheels(rig.driver(), operator, confirmed=True))["gyro direction"]


def press(rig, operator, keys):
    """Press a key, or call a function, at each step. Returns how far the car went and turned."""
    driver, keys = rig.driver(), iter([*keys, "q"])
    drive_by_keys(driver, lambda: (key() or "") if callable(key := next(keys)) else key, operator)
    start, end = rig.car.chassis.world.layout.start, rig.car.chassis.robot.body.pose
    return start.to_car(*end[:2])[0], math.remainder(end.heading_rad - start.heading_rad, math.tau)


@pytest.mark.parametrize(
    ("key", "forward_m", "turn_rad"), [("w", 0.3, 0), ("s", -0.3, 0), ("a", 0, 1.9), ("d", 0, -1.9)]
)
def test_a_key_drives_only_while_it_is_held(rig, operator, key, forward_m, turn_rad):
    moved = press(rig(), operator, [key] * 10 + [""] * 30)
    assert moved == pytest.approx((forward_m, turn_rad), rel=0.15, abs=0.03)


def test_a_held_key_does_not_arm_the_car_after_a_bump_but_a_new_press_does(rig, operator):
    rig, powered_s = rig(), []

    def note():
        powered_s.append(rig.board.powered_s)

    bump = [lambda: rig.board.force(bumper=True), rig.board.mend]
    press(rig, operator, ["w", "w", *bump, note, *["w"] * 20, *[""] * 11, note, "s", note])
    assert powered_s[0] == powered_s[1] < powered_s[2]
    assert "bumper was hit" in operator.heard[0]


def test_the_keyboard_knows_arrows_and_restores_the_terminal():
    master, slave = os.openpty()
    before = termios.tcgetattr(slave)
    with keyboard(slave) as last_key:
        assert last_key() == ""
        keys = {b"\x1b[A": "w", b"w\x1bOD": "a", b"D": "d", b"ww ": " ", b"qw": "q"}
        # Shift with the up arrow, F4, and F1 on a Linux console.
        for typed, key in (keys | {b"\x1b[1;2A": "w", b"\x1bOS": " ", b"\x1b[[A": " "}).items():
            os.write(master, typed)
            select.select([slave], [], [])
            assert last_key() == key
    assert termios.tcgetattr(slave) == before
    os.close(master)
    os.close(slave)
