import json
import math

import numpy as np
import pytest

from olfactbot.car import Car
from olfactbot.experiments.real_search import real_search
from olfactbot.experiments.replay import replay
from olfactbot.experiments.run_log import load_run
from olfactbot.hardware.connection import connect
from olfactbot.hardware.doubt import PoseEnsemble
from olfactbot.hardware.env import RealCarEnv
from olfactbot.hardware.faults import Halted
from olfactbot.hardware.fence import Fence
from olfactbot.hardware.measuring import Measurer
from olfactbot.hardware.profile import Tolerances, equip, load_profile
from olfactbot.messages import Pose
from olfactbot.odometry import Odometry
from olfactbot.scenarios.air import build_room

EXACT = dict.fromkeys(Tolerances.model_fields, 0)
QUICK = {"board.settle_s": 2}
# The world has walls only far beyond the 4 x 3 m of tape.
TAPED = {"room.size_m": [14, 13, 2.5], "start.x_m": 8.5, "start.y_m": 6, "sources": []}


def ensemble(gyro, **tolerances):
    return PoseEnsemble(Car(gyro=gyro), Tolerances(**EXACT | tolerances), Pose(0, 0, 0))


def outside_m(x_m, y_m):
    return math.hypot(max(-x_m, x_m - 4, 0), max(-y_m, y_m - 3, 0))


def test_doubt_from_wheel_size_grows_with_distance_and_goes_on_the_way_back():
    poses = ensemble(True, wheel_radius_pct=10)
    poses.advance(3, 0, 1)
    assert (poses.xs_m.min(), poses.xs_m.max()) == pytest.approx((3 * 0.9, 3 / 0.9))
    poses.advance(-3, 0, 1)
    assert poses.furthest_m((0, 0)) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize(
    ("gyro", "tolerance", "off_rad"),
    [
        (False, {"skid_pct": 5}, math.tau * (1 / 0.95 - 1)),
        (True, {"skid_pct": 5}, 0),
        (True, {"gyro_bias_deg_s": 0.1}, math.radians(10)),
        (False, {"slip_deg": 2}, math.radians(2)),
    ],
)
def test_a_wrong_heading_after_a_circle_leads_off_by_a_chord(gyro, tolerance, off_rad):
    poses = ensemble(gyro, **tolerance)
    poses.advance(0, math.tau, 100)
    poses.advance(2, 0, 0)
    assert poses.furthest_m((2, 0)) == pytest.approx(4 * math.sin(off_rad / 2), abs=1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_no_driver_takes_a_car_whose_errors_are_within_the_tolerances_far_over_the_tape(seed):
    rng, gyro = np.random.default_rng(seed), seed % 2 == 0
    scenario, profile = equip("floor", "standard" if gyro else "two_mq3")
    wheel, skid, mismatch, scale, bias, heading = rng.choice([-1, -0.6, 0.2, 1], 6)
    car, start = profile.car, Pose(3.5, 1, math.pi)
    true_car = car.model_copy(
        update={"wheel_radius_m": 0.04 * (1 + 0.1 * wheel), "track_m": 0.2 * (1 + 0.05 * skid)}
    )
    believed, true = Odometry(car, start), Odometry(true_car, Pose(3.5, 1, math.pi + 0.05 * heading))
    fence, path_m = Fence(build_room(scenario), profile, believed), 0
    for step in range(1500):
        if step % 30 == 0:
            wish_m_s, turn_rad_s = rng.choice([0.25, 0.25, -0.25]), rng.choice([0, 0, 0.4, -1, 1.5])
        speed_m_s = fence.allowed_speed(wish_m_s, 0.1)
        ticks = (speed_m_s + np.array([-1, 1]) * turn_rad_s * car.skid_track_m / 2) * 0.1 / 0.04
        ticks *= profile.ticks_per_rad
        true.update(*ticks * (1 + np.array([-1, 1]) * 0.0015 * mismatch), None, 0.1)
        felt_rad = 0.1 * (true.turn_rad_s * (1 + 0.03 * scale) + 0.0025 * bias)
        believed.update(*ticks, felt_rad if gyro else None, 0.1)
        fence.follow(0.1)
        path_m += abs(speed_m_s) * 0.1
        assert outside_m(*true.pose[:2]) < 0.25
        assert true.pose.distance_to(believed.pose[:2]) <= fence.doubt_m
    assert path_m > 3


@pytest.mark.parametrize(
    ("car", "wrong"), [("two_mq3", {"car.track_m": 0.21}), ("two_mq3", {"car.wheel_radius_m": 0.044})]
)
def test_a_search_of_clean_air_ends_inside_with_a_guess_and_a_reason(rig, tmp_path, car, wrong, monkeypatch):
    # So that the search must go to the edges.
    monkeypatch.setattr("olfactbot.controllers.bayesian.belief.COVERED_WITHIN_M", 0.4)
    rig = rig(profile=car, scenario="floor", overrides=TAPED | wrong)
    body, places_m = rig.car.chassis.robot.body, []
    episode = real_search(
        "floor",
        rig.port(),
        tmp_path,
        profile=car,
        overrides=QUICK,
        watchers=[lambda *_: places_m.append(body.pose[:2])],
    ).episode
    assert max(outside_m(x_m - 5, y_m - 5) for x_m, y_m in places_m) < 0.3 and not any(rig.board.duties)
    assert episode.outcome == "unsure" and "inside the arena" in episode.reason
    assert episode.region_m > 1 and "best guess" in episode.summary and episode.path_m > 2
    header = json.loads((tmp_path / "run.json").read_text())
    assert (header["reason"], header["region_m"]) == (episode.reason, episode.region_m)
    assert replay(load_run(tmp_path)).differs_from_s is None


def test_it_truncates_a_gymnasium_episode_and_a_measured_car_goes_on(rig):
    def charge(**tolerances):
        settings = QUICK | {f"tolerances.{key}": value for key, value in tolerances.items()}
        port = rig(scenario="floor", overrides=TAPED).port()
        with RealCarEnv("floor", port, profile="standard", overrides=settings) as env:
            env.reset(seed=0)
            for _ in range(300):
                seen, _, terminated, truncated, info = env.step(np.array([1, 0, -1], np.float32))
                if terminated or truncated:
                    break
            return seen["pose"][0], truncated, info

    x_m, truncated, info = charge(wheel_radius_pct=20)
    # Wheels that roll 1.25 times as far would by now be 0.17 m over the line.
    assert x_m == pytest.approx(3.5 - 3.67 / 1.25, abs=0.05)
    assert truncated and info["outcome"] == "unsure" and "car check" in info["reason"]
    x_m, truncated, _ = charge(wheel_radius_pct=2)
    assert x_m < 0.25 and not truncated


def test_between_solid_walls_doubt_need_not_hold_the_car_but_is_still_told():
    def charge(overstep_m):
        settings = {"tolerances.wheel_radius_pct": 20, "tolerances.overstep_m": overstep_m}
        scenario, profile = equip("floor", "standard", settings)
        odometry = Odometry(profile.car, Pose(3.5, 1, math.pi))
        fence = Fence(build_room(scenario), profile, odometry)
        for _ in range(300):
            ticks = fence.allowed_speed(0.25, 0.1) * 0.1 / 0.04 * profile.ticks_per_rad
            odometry.update(ticks, ticks, 0.0, 0.1)
            fence.follow(0.1)
        return odometry.pose.x_m - profile.car.radius_m, fence

    gap_m, fence = charge(100)
    assert 0 < gap_m < 0.05 and not fence.is_lost and fence.doubt_m > 0.25 * 3.2
    gap_m, fence = charge(0.2)
    assert gap_m > 0.3 and fence.is_lost


@pytest.mark.parametrize("cut_at_m", [0.6, 0.45, 0.38, 0.3])
def test_a_bridge_whose_ping_blocks_near_the_tape_runs_on_no_further_than_the_tape(rig, cut_at_m):
    truth = TAPED | {"start.x_m": 6.2, "imperfections.odometry_scale": 0}
    rig = rig(profile="ros_arduino_bridge", scenario="floor", overrides=truth)
    settings = QUICK | {"start.x_m": 1.2}
    with RealCarEnv("floor", rig.port(), profile="ros_arduino_bridge", overrides=settings) as env:
        env.reset(seed=0)
        with pytest.raises(Halted, match="fell silent"):
            for _ in range(200):
                if env.step(np.array([1, 0, -1], np.float32))[0]["pose"][0] < cut_at_m:
                    rig.board.force(ranges_m=[math.nan] * 5)
    rig.wait(1)
    assert rig.car.chassis.robot.body.pose.x_m - 5 > rig.profile.car.radius_m - 0.02


def measured(rig, operator, profile):
    with connect(rig.port(), load_profile(profile)) as driver:
        measurer = Measurer(driver, operator)
        return measurer, [found.verdict for found in measurer.measure(confirmed=True)]


def test_a_sonar_and_a_gyro_measure_the_wheels_and_the_skid(rig, operator):
    truth = {"car.wheel_radius_m": 0.043, "car.skid": 1.3, "imperfections.odometry_scale": 0}
    measurer, verdicts = measured(
        rig(scenario="floor", overrides=truth | {"start.x_m": 1.9}), operator, "standard"
    )
    assert verdicts == ["ok", "ok"]
    assert measurer.values["car.wheel_radius_m"] == pytest.approx(0.043, rel=0.03)
    assert measurer.values["car.skid"] == pytest.approx(1.3, rel=0.04)


def test_so_does_the_operator_and_the_offer_is_a_profile(rig, operator, tmp_path):
    truth = {"car.wheel_radius_m": 0.034, "car.track_m": 0.18, "imperfections.odometry_scale": 0}
    rig = rig(profile="two_mq3", scenario="floor", overrides=truth)

    def look(question):
        pose = rig.car.chassis.robot.body.pose
        if "centimetres" in question:
            return round(100 * pose.distance_to((3.5, 1)))
        return 360 + round(math.degrees(pose.heading_rad) % 360 - 180)

    operator.measures = look
    measurer, verdicts = measured(rig, operator, "two_mq3")
    assert verdicts == ["failed", "failed"]
    (tmp_path / "car.toml").write_text(measurer.toml())
    offered = load_profile(tmp_path / "car.toml")
    assert offered.car.wheel_radius_m == pytest.approx(0.034, rel=0.01)
    assert offered.car.skid_track_m == pytest.approx(0.18 * 1.04, rel=0.02)
    assert offered.tolerances.wheel_radius_pct == offered.tolerances.skid_pct == 2


def test_a_measurement_no_better_than_the_tolerance_does_not_fail_a_sound_car(rig, operator):
    rig = rig(scenario="floor", overrides={"imperfections.odometry_scale": 0})
    body = rig.car.chassis.robot.body
    operator.measures = lambda question: 100 * body.pose.distance_to((3.5, 1)) + 1.5
    with connect(rig.port(), equip("floor", "standard", {"tolerances.wheel_radius_pct": 1})[1]) as driver:
        assert next(Measurer(driver, operator).measure(confirmed=True)).verdict == "warning"


@pytest.mark.parametrize(("answer", "verdict"), [(None, "skipped"), (1.02, "failed")])
def test_nothing_is_offered_without_a_credible_measurement(rig, operator, answer, verdict):
    operator.measures = lambda question: answer
    measurer, verdicts = measured(rig(profile="two_mq3", scenario="floor"), operator, "two_mq3")
    assert verdicts == [verdict] * 2 and not measurer.values


def test_measuring_moves_nothing_unasked(rig, operator):
    rig = rig()
    assert [found.verdict for found in Measurer(rig.driver(), operator).measure()] == ["skipped"]
    assert rig.board.powered_s is None
