"""Worlds, robots and tasks, put together as a user would."""

import math
from dataclasses import replace

import gymnasium
import numpy as np
import pytest

from olfactbot.controllers import make_controller
from olfactbot.envs import CarEnv, Robot, SimulatedCarEnv, SimulatedRobot, Task, WithNose, World
from olfactbot.errors import UserError
from olfactbot.experiments.episode import run_episode
from olfactbot.messages import Command, Observation, Outcome, Pose
from olfactbot.odometry import along_arc
from olfactbot.scenarios import load_scenario
from olfactbot.scenarios.air import build_room
from olfactbot.scenarios.layout import build_mission

PLACES = {"start.x_m": 5, "start.y_m": 3, "start.heading_deg": 0, "sources.0.x_m": 2, "sources.0.y_m": 3}


def smelt_by(count):
    """The true ppm that each of `count` robots meets on one path, by step and robot."""
    scenario = load_scenario("gusts", PLACES | {"physics": "kinematic"})
    rng, room = np.random.default_rng(4), build_room(scenario)
    world, start, ppm, volts = World(scenario, room, rng), Pose(3, 3, 0), [], []
    for _ in range(count):
        (robot := SimulatedRobot(scenario)).place(world, start, rng)
        robot.reset(build_mission(scenario, room, start))
        robot.observe()
    for _ in range(100):
        for robot in world.robots:
            robot.spin([1] * 4, 0.1)
        world.advance(0.1)
        volts.append([robot.sense(0.1).volts for robot in world.robots])
        ppm.append([robot.true_ppm for robot in world.robots])
    assert world.time_s == pytest.approx(10)
    return np.array(ppm), np.array(volts)


def test_two_robots_meet_the_gas_that_one_would_with_sensors_of_their_own():
    (alone, alone_volts), (pair, volts) = smelt_by(1), smelt_by(2)
    assert alone.std() > 0.1
    assert (pair == alone).all()
    assert (volts[:, 0] == alone_volts[:, 0]).all() and (volts[:, 0] != volts[:, 1]).any()


class Instrumented(SimulatedRobot):
    supplies_ppm = True

    def observe(self):
        seen = super().observe()
        return replace(seen, ppm=self.true_ppm, pose=self.true_pose, volts=np.empty(0))


def test_a_robot_with_its_own_ppm_and_pose_needs_no_nose_and_does_not_drift():
    env = SimulatedCarEnv(
        physics="kinematic", robot=Instrumented, overrides={"imperfections.gyro_bias_rad_s": 0.05}
    )

    def is_exact(seen, _):
        assert seen.pose == seen.ppm_pose == env.pose and (seen.ppm == env.robot.true_ppm).all()

    assert run_episode(env, make_controller("surge-cast"), 1, watchers=[is_exact]).outcome is Outcome.FOUND
    wrapped = WithNose(env)
    observation, info = wrapped.reset(seed=1)
    assert observation in wrapped.observation_space
    assert observation["ppm"] == pytest.approx(info["true_ppm"])
    with pytest.raises(UserError, match="own ppm"):
        run_episode(env, make_controller("surge-cast"), 1, calibration=lambda responses: responses)


class Rover(Robot):
    """Stands in for a robot outside the simulator."""

    supplies_ppm, stops = True, 0

    def reset(self, mission):
        self.pose, self.time_s, self.ppm = mission.start, 0.0, [2.0] * len(mission.car.sensors.heads)

    def drive(self, speed_m_s, turn_rad_s):
        self.pose, self.time_s = along_arc(self.pose, speed_m_s / 10, turn_rad_s / 10), self.time_s + 0.1

    def observe(self):
        return Observation(self.time_s, self.pose, 0, 0, np.empty(0), np.full(5, 2), False, ppm=self.ppm)

    def stop(self):
        self.stops += 1


def test_a_robot_with_no_world_declares_unscored_and_is_stopped_by_a_bad_reading():
    env = CarEnv(load_scenario("breeze", PLACES), rover := Rover())
    env.reset(seed=0)
    assert env.drive(Command(0.2)).pose == pytest.approx((5.02, 3, 0))
    env.drive(Command(source=(2, 3)))
    assert (env.outcome, env.declared_m, env.error_m, rover.stops) == (Outcome.DECLARED, (2, 3), None, 1)
    env.reset(seed=0)
    rover.ppm[0] = math.nan
    with pytest.raises(UserError, match="finite number for each"):
        env.drive(Command(0.2))
    assert rover.stops == 2


class ReachX(Task):
    def ending(self):
        return Outcome.FOUND if self.env.pose.x_m >= 5.49 else super().ending()

    def score(self, command):
        return Outcome.WRONG

    def reward(self):
        return self.env.pose.x_m


def test_a_users_task_sets_the_ending_and_the_reward():
    env = gymnasium.make("olfactbot/KinematicCar-v0", overrides=PLACES, task=ReachX)
    env.reset(seed=0)
    terminated = False
    while not terminated:
        _, reward, terminated, truncated, info = env.step([1, 0, -1])
        assert reward == info["true_pose"][0] and not truncated
    assert 5.49 <= reward < 5.52 and info["is_success"]


@pytest.mark.parametrize(
    ("off_m", "region_m", "outcome"),
    [(0.4, None, "found"), (0.4, 3, "found"), (1, None, "wrong"), (1, 0.5, "wrong"), (1, 0.51, "unsure")],
)
def test_a_position_outside_the_radius_is_unsure_only_with_a_wider_region(off_m, region_m, outcome):
    env = SimulatedCarEnv(physics="kinematic", overrides=PLACES | {"search.found_radius_m": 0.5})
    env.reset(seed=0)
    env.drive(Command(source=(2 + off_m, 3), region_m=region_m))
    assert (env.outcome, env.error_m) == (outcome, pytest.approx(off_m))


def test_a_reset_that_is_interrupted_does_not_leave_the_last_search_running():
    def interrupt(mission):
        raise KeyboardInterrupt

    env = SimulatedCarEnv(physics="kinematic")
    env.reset(seed=0)
    env.robot.reset = interrupt
    with pytest.raises(KeyboardInterrupt):
        env.reset(seed=1)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.drive(Command(0.1, 0))
