import math

import numpy as np
import pytest

from olfactbot.controllers import make_controller
from olfactbot.envs import SimulatedCarEnv
from olfactbot.errors import UserError
from olfactbot.experiments.episode import run_episode
from olfactbot.hardware.emulator import EmulatedMega
from olfactbot.hardware.env import RealCarEnv
from olfactbot.hardware.faults import CarFault
from olfactbot.hardware.radio import Radio
from olfactbot.messages import Command, Outcome
from olfactbot.rooms.plan import FloorPlan

REAL = {"physics": "pybullet", "board.settle_s": 20}


def search_error_m(rig, seed, controller="infotaxis"):
    with RealCarEnv(rig.scenario, rig.port(), profile=rig.profile) as env:
        episode = run_episode(env, make_controller(controller), seed)
    assert (episode.outcome, episode.error_m, episode.collisions) == (Outcome.DECLARED, None, 0)
    assert not any(rig.board.duties)
    return rig.car.chassis.error_m(env.declared_from_car_m)


def test_the_compiled_firmware_drives_the_pybullet_car_to_the_source(rig, firmware):
    assert search_error_m(rig(firmware, seed=1, overrides=REAL), 1) <= 0.5


@pytest.mark.parametrize(
    ("profile", "scenario", "controller"),
    [
        ("two_mq3", "breeze", "infotaxis"),
        ("ros_arduino_bridge", "breeze", "infotaxis"),
        ("standard", "breeze", "zigzag"),
        ("mast", "breeze", "zigzag"),
        ("standard", "floor", "infotaxis"),
    ],
)
def test_an_emulated_car_finds_the_source(rig, profile, scenario, controller):
    # Without a gyro, only a measured car stays sure of its place across a room of 10 m.
    measured = {"tolerances.wheel_radius_pct": 2, "tolerances.skid_pct": 2} if profile != "standard" else {}
    assert search_error_m(rig(None, profile, scenario, 2, REAL | measured), 2, controller) <= 0.5


def test_so_does_one_on_a_slow_and_lossy_radio(rig):
    radio = Radio(EmulatedMega(), latency_s=0.1, loss=0.02, seed=3)
    assert search_error_m(rig(radio, seed=1, overrides=REAL), 1) <= 0.5


@pytest.mark.parametrize("profile", ["standard", "two_mq3"])
def test_it_has_the_simulators_spaces_and_start(rig, profile):
    rig = rig(profile=profile, seed=7)
    env, simulated = rig.env(), SimulatedCarEnv(rig.scenario)
    simulated.reset(seed=7)
    assert (env.observation_space, env.action_space) == (simulated.observation_space, simulated.action_space)
    assert env.mission.start == simulated.mission.start == rig.car.chassis.world.layout.start
    observation, _, terminated, _, info = env.step(np.array([1, 0.5, -1], np.float32))
    assert observation in env.observation_space and not terminated and info == {}
    _, _, terminated, _, info = env.step(np.array([0, 0, 1], np.float32))
    assert terminated and info["outcome"] == "declared"
    assert env.reset()[0]["time_s"] == 0


def test_one_sensor_is_enough_to_drive(rig):
    sensors = {"heads": [{"name": "nose"}], "channels": [{"name": "only", "model": "MQ-135", "head": "nose"}]}
    assert rig(overrides={"car.sensors": sensors}).env().drive(Command(0.1)).volts.shape == (1,)


def test_odometry_and_wind_follow_the_truth_despite_a_strongly_biased_gyro(rig, board):
    rig = rig(
        board, overrides={"imperfections.gyro_bias_rad_s": 0.2, "imperfections.anemometer_noise_rad": 0}
    )
    env = rig.env()
    for command in [Command(0.25, 0.8)] * 30 + [Command()] * 6:
        seen = env.drive(command)
    assert seen.time_s == pytest.approx(3.6, abs=0.01)
    assert seen.pose == pytest.approx(rig.car.chassis.robot.body.pose, abs=0.04)
    assert seen.room_wind_m_s() == pytest.approx((0.5, 0), abs=0.1)


def test_a_slow_first_decision_costs_nothing_because_the_first_step_arms(rig):
    rig = rig()
    env = rig.env()
    rig.wait(10)
    assert rig.board.powered_s is None
    assert env.drive(Command(0.1)).time_s == pytest.approx(0.1, abs=0.02)


def test_it_waits_for_cold_sensors_and_takes_their_warm_baseline(rig):
    warm, cold = (rig(overrides={"board.settle_s": 20}) for _ in range(2))
    cold.board.force_pin(1, lambda volts: volts * (1 + 3 * math.exp(-cold.board.time_s / 30)))
    assert cold.env().baseline_volts == pytest.approx(warm.env().baseline_volts, rel=0.05)
    assert warm.board.time_s < 25 and cold.board.time_s > 120
    assert cold.board.powered_s is None


def test_sensors_that_never_settle_are_named(rig, monkeypatch):
    monkeypatch.setattr("olfactbot.hardware.warm_up.MAX_WAIT_S", 5)
    rig = rig()
    rig.board.force_pin(2, lambda volts: volts * (1 + rig.board.time_s / 4))
    with pytest.raises(CarFault, match="left_mp4 drifts"):
        rig.env()


@pytest.mark.parametrize("speed_m_s", [0.25, -0.25])
@pytest.mark.parametrize("heading_deg", [0, 70, 180])
def test_a_controller_that_charges_ahead_is_kept_off_the_walls_and_furniture(rig, heading_deg, speed_m_s):
    box = {"low_m": [2.5, 0, 0], "high_m": [2.6, 2, 1]}
    rig = rig(scenario="floor", overrides={"start.heading_deg": heading_deg, "room.boxes": [box]})
    env = rig.env()
    for _ in range(120):
        env.drive(Command(speed_m_s))
    assert env.collisions == 0
    assert 0.17 < FloorPlan(env.room).clearance(*rig.car.chassis.robot.body.pose[:2]) < 0.25


FAULTS = {
    "right_tgs2611 is dead: A3": lambda board: board.force_pin(3, 0),
    "left_tgs2620 is saturated: A1": lambda board: board.force_pin(1, 5),
    "gyro does not answer": lambda board: board.force(turn_rad_s=math.nan),
    "range finder at 30° does not answer": lambda board: board.force(ranges_m=[1, math.nan, 1, 1, 1]),
    "wind sensor is at the end of its scale": lambda board: board.force_pin(6, 0),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_failed_part_is_named_before_a_search_or_during_one_but_a_glitch_passes(rig, message):
    early, late = rig(), rig()
    FAULTS[message](early.board)
    with pytest.raises(CarFault, match=message):
        early.env()

    env = late.env()
    for spoil in (FAULTS[message], type(late.board).mend):
        spoil(late.board)
        for _ in range(3):
            assert np.isfinite(env.drive(Command(0.05)).ranges_m).all()
    FAULTS[message](late.board)
    with pytest.raises(CarFault, match=message):
        for _ in range(30):
            env.drive(Command(0.05))
    assert not any(late.board.duties)


def test_a_peak_search_is_refused_before_the_port_is_opened():
    with pytest.raises(UserError, match="peak"):
        RealCarEnv("peak", "no port", profile="standard")


def test_a_car_whose_baseline_was_taken_in_gas_says_so(rig):
    car = rig(overrides={"imperfections.baseline_ppm": 5, "sources": [], "search.time_limit_s": 30})
    with RealCarEnv(car.scenario, car.port(), profile=car.profile) as env:
        episode = run_episode(env, make_controller("infotaxis"), 0)
    assert episode.outcome is Outcome.UNSURE and "the baseline was taken in gas" in episode.reason
