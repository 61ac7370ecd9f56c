"""Parts that fail quietly are named by `car check` and during a search, and sound ones are not."""

import math
import random
from contextlib import nullcontext

import pytest

from olfactbot.airflow.wind import UniformWind
from olfactbot.hardware import protocol
from olfactbot.hardware.board import MotorPins
from olfactbot.hardware.health import PartFailed
from olfactbot.hardware.motors import Motors
from olfactbot.hardware.parts import Parts
from olfactbot.hardware.sensor_check import check_sensors
from olfactbot.hardware.wind_check import check_wind
from olfactbot.messages import Command

WIND_SENSORS = {
    "forward axis reversed": ((-1, 0), (0, 1)),
    "left axis reversed": ((1, 0), (0, -1)),
    "has its axes swapped.": ((0, 1), (1, 0)),
    "swapped and both reversed": ((0, -1), (-1, 0)),
    "turned 180°": ((-1, 0), (0, -1)),
    "turned 90° to the left": ((0, 1), (-1, 0)),
    "turned 90° to the right": ((0, -1), (1, 0)),
    "does not feel the car move": ((0, 0), (0, 0)),
    "on its forward axis": ((0, 0), (0, 1)),
    "on its left axis": ((1, 0), (0, 0)),
}
MIDDLE = {"start.x_m": 3, "start.y_m": 2}


def failed(findings):
    return {found.part: found.detail for found in findings if found.verdict == "failed"}


class Gusts:
    def velocity(self, points_m, time_s):
        wind = UniformWind(0.6 + 0.4 * math.sin(1.3 * time_s), math.sin(0.7 * time_s) + points_m[0, 0])
        return wind.velocity(points_m, time_s)


def wander(env, seconds, seed=0):
    rng = random.Random(seed)
    for _ in range(seconds):
        command = Command(rng.choice([-0.25, 0, 0.25]), rng.uniform(-1.5, 1.5))
        for _ in range(10):
            env.drive(command)


@pytest.mark.parametrize(
    ("h_bridge", "pins", "brakes"),
    [
        ("L298", MotorPins(0, True, False), False),
        ("L298", MotorPins(0, True, True), False),
        ("L298", MotorPins(1, True, True), True),
        ("L298", MotorPins(1, False, False), True),
        ("TB6612", MotorPins(0, True, False), True),
        ("TB6612", MotorPins(0, True, True), True),
        ("TB6612", MotorPins(1, False, False), False),
    ],
)
def test_the_h_bridges_follow_their_truth_tables(h_bridge, pins, brakes):
    speed = Motors(h_bridge, lag_s=0.1, friction_duty=0).speed_after(0.5, 0, pins, 0, 0.1)
    assert speed == pytest.approx(0.5 / math.e if brakes else 0.5)


def test_a_sonar_that_latches_ends_a_search_within_a_second_and_fails_the_check(rig, board, operator):
    parts = Parts()
    rig = rig(board, parts=parts, overrides={"car.range_finders.max_range_m": 0.3, **MIDDLE})
    env = rig.env()
    wander(env, 1)
    parts.latching_sonars, since_s = {2}, rig.board.time_s
    with pytest.raises(PartFailed, match=r"range finder at 0° .* latches"):
        wander(env, 2)
    assert rig.board.time_s - since_s < 1.2 and not any(rig.board.duties)
    assert failed(check_sensors(env.driver, operator)).keys() == {"range finder at 0°"}


@pytest.mark.parametrize(("profile", "cold_ratio"), [("standard", 12), ("standard", 300), ("two_mq3", 20)])
def test_a_sensor_that_was_never_heated_is_steady_but_does_not_pass(rig, operator, profile, cold_ratio):
    rig = rig(profile=profile, parts=Parts(unheated={1}, cold_ratio=cold_ratio))
    name = rig.profile.car.sensors.channels[1].name
    with rig.driver() as driver:
        assert "heater" in failed(check_sensors(driver, operator)).pop(name)
    rig.car.listen()
    with pytest.raises(PartFailed, match=f"{name} .*heater"):
        rig.env()


def test_a_lost_heater_supply_ends_a_search(rig, board):
    rig = rig(board, parts=(parts := Parts()))
    env = rig.env()
    wander(env, 1)
    parts.unheated, since_s = range(6), rig.board.time_s
    with pytest.raises(PartFailed, match="is not heated"):
        wander(env, 10)
    assert rig.board.time_s - since_s < 6 and not any(rig.board.duties)


def test_a_heater_lost_while_the_check_waits_is_a_finding(rig, operator):
    rig, findings = rig(parts=(parts := Parts()), overrides={"board.settle_s": 10}), []
    for found in check_sensors(rig.driver(), operator):
        findings.append(found)
        parts.unheated = {4}
    assert failed(findings).keys() == {"right_tgs2620"}


def test_heaters_that_have_only_just_come_on_are_waited_for(rig, operator):
    rig = rig(parts=(parts := Parts(unheated=range(6), cold_ratio=1000)))
    parts.unheated = ()
    assert not failed(check_sensors(rig.driver(), operator))


@pytest.mark.parametrize("profile", ["standard", "two_mq3"])
def test_high_units_in_cold_dry_air_and_a_baseline_taken_in_gas_are_no_lost_heater(rig, profile):
    air = {"air.temperature_c": 0, "air.humidity_pct": 30, "imperfections.r0_spread": 0.9}
    rig = rig(profile=profile, overrides=air)
    rig.board.force_pin(0, lambda volts: 2 * volts)
    env = rig.env()
    rig.board.mend()
    wander(env, 3)
    assert env.driver.armed


@pytest.mark.parametrize("words", WIND_SENSORS)
def test_the_check_names_what_is_wrong_with_a_wind_sensor(rig, operator, words):
    driver = rig(parts=Parts(wind_axes=WIND_SENSORS[words]), overrides=MIDDLE).driver()
    assert words in failed(check_wind(driver, operator, confirmed=True))["wind direction"]
    assert not driver.armed


@pytest.mark.parametrize("words", WIND_SENSORS)
def test_a_wrong_wind_sensor_ends_a_search(rig, words):
    with pytest.raises(PartFailed, match="wind sensor"):
        wander(rig(parts=Parts(wind_axes=WIND_SENSORS[words]), overrides=MIDDLE).env(), 30)


@pytest.mark.parametrize("dead", [True, False])
def test_a_gentle_circle_tells_a_dead_wind_sensor_from_still_air(rig, dead):
    rig = rig(parts=Parts(wind_axes=((0.7 * (not dead), 0), (0, not dead))), overrides=MIDDLE)
    rig.car.chassis.world.wind = UniformWind(0, 0)
    env = rig.env()
    with pytest.raises(PartFailed, match="does not feel") if dead else nullcontext():
        for _ in range(100):
            env.drive(Command(0.25, 0.35))


@pytest.mark.parametrize("seed", range(4))
def test_a_sound_wind_sensor_is_never_accused(rig, operator, seed):
    noise = {"imperfections.anemometer_noise_rad": 0.1 * seed}
    rig = rig(seed=seed, parts=Parts(wind_axes=((0.7, 0.2), (-0.2, 1.2))), overrides=noise | MIDDLE)
    rig.car.chassis.world.wind = [UniformWind(0, 0), UniformWind(3, 1), Gusts(), UniformWind(0.25, 2)][seed]
    rig.board.force_pin(6, lambda volts: volts + 0.04)
    env = rig.env()
    assert not failed(check_wind(env.driver, operator, confirmed=True))
    wander(env, 20, seed)


@pytest.mark.parametrize("left", [1, -1, 0])
def test_in_still_air_the_left_axis_cannot_be_told(rig, operator, left):
    rig = rig(parts=Parts(wind_axes=((1, 0), (0, left))), overrides=MIDDLE)
    rig.car.chassis.world.wind = UniformWind(0, 0)
    (found,) = check_wind(rig.driver(), operator, confirmed=True)
    assert found.verdict == "skipped" and "Cannot tell whether it has its left axis reversed" in found.detail


@pytest.mark.parametrize("wind_m_s", [0.15, 0.25, 1])
def test_an_output_stuck_near_mid_scale_never_passes(rig, operator, wind_m_s):
    rig = rig(overrides=MIDDLE)
    rig.car.chassis.world.wind = UniformWind(wind_m_s, 0)
    rig.board.force_pin(7, 2.56)
    (found,) = check_wind(rig.driver(), operator, confirmed=True)
    assert found.verdict != "ok" and "left axis" in found.detail


@pytest.mark.parametrize("gyro", [True, False])
def test_a_lifted_car_says_nothing_of_its_wind_sensor(rig, operator, gyro):
    rig = rig(parts=Parts(wind_axes=((0, 0), (0, 0))), overrides={"car.gyro": gyro, **MIDDLE})
    rig.board.force(turn_rad_s=0.0)
    (found,) = check_wind(rig.driver(), operator, confirmed=True)
    assert found.verdict == "skipped" and "floor" in found.detail


def test_the_wind_check_does_not_move_the_car_unasked(rig, operator):
    rig = rig()
    assert [found.verdict for found in check_wind(rig.driver(), operator)] == ["skipped"]
    assert rig.board.powered_s is None


def test_a_board_with_an_older_sketch_works_and_is_told_to_upload_again(rig, operator):
    rig, deframer = rig(), protocol.Deframer()
    rig.board.sent = lambda data: b"".join(
        protocol.frame(protocol.Report.unpack(message)._replace(revised=False).pack())
        for message in deframer.feed(data)
    )
    env = rig.env()
    assert any("Upload the sketch" in message for message in operator.heard)
    wander(env, 1)
    assert ("firmware", "warning") in {found[:2] for found in check_sensors(env.driver, operator)}


def test_the_current_sketch_draws_no_caution(rig, board):
    assert rig(board).driver().CAUTION is None
