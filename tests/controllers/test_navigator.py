from dataclasses import replace

import numpy as np
import pytest

from olfactbot.controllers.navigator import Navigator
from olfactbot.envs.simulated import SimulatedCarEnv
from olfactbot.errors import UserError
from olfactbot.navigation.localiser import Localiser
from olfactbot.navigation.map import BLOCKED_COST, FloorMap


def behind_a_door(width_m, south_m):
    wall = [([5, 0, 0], [5.3, south_m, 2]), ([5, south_m + width_m, 0], [5.3, 6, 2])]
    boxes = [{"low_m": low, "high_m": high} for low, high in wall]
    places = {"start.x_m": 6.5, "start.y_m": 2, "sources.0.x_m": 2, "sources.0.y_m": 3}
    env = SimulatedCarEnv(overrides=places | {"room.boxes": boxes}, physics="kinematic")
    env.reset(seed=0)
    return env


def drive(env, goal_m, floor=None, mission=None, limit_s=60):
    mission = mission or env.mission
    floor = floor or FloorMap(mission)
    localiser, navigator, path = Localiser(mission, floor.plan), Navigator(mission, floor), []
    while env.outcome is None and env.pose.distance_to(goal_m) > 0.2 and env.observation.time_s < limit_s:
        navigator.see(localiser.correct(env.observation))
        env.drive(navigator.drive_to(goal_m))
        path.append(env.pose[:2])
    return np.array(path)


@pytest.mark.parametrize("width_m", [0.46, 0.5, 0.6])
@pytest.mark.parametrize("south_m", [3.0, 3.02, 3.05])
def test_the_car_passes_a_door_or_the_layout_is_refused(width_m, south_m):
    try:
        env = behind_a_door(width_m, south_m)
    except UserError as error:
        assert width_m < 0.6 and "cannot get from its start" in str(error)
        return
    drive(env, (4, 2))
    assert env.pose.distance_to((4, 2)) <= 0.2 and env.collisions == 0


@pytest.mark.parametrize("south_m", [3.0, 3.05])
def test_the_car_finds_its_way_through_a_door_that_is_not_on_the_map(south_m):
    env = behind_a_door(0.6, south_m)
    drive(env, (4, 2), mission=replace(env.mission, room=replace(env.room, boxes_m=np.empty((0, 6)))))
    assert env.pose.distance_to((4, 2)) <= 0.2 and env.collisions == 0


def test_a_goal_that_cannot_be_reached_does_not_leave_the_car_stuck():
    env = behind_a_door(0.6, 3.0)
    drive(env, (5.15, 1))
    assert (env.outcome, env.collisions) == (None, 0) and env.pose.distance_to((5.15, 1)) < 1.2


def test_routes_go_round_a_hazard_which_blocks_nothing():
    env = behind_a_door(0.6, 3.0)
    floor = FloorMap(env.mission)
    blocked = floor.cost_per_m() >= BLOCKED_COST
    floor.hazard_per_m = 1e6 * (np.hypot(floor.cells.xs_m[:, None] - 7.7, floor.cells.ys_m - 2) < 0.5)
    assert ((floor.cost_per_m() >= BLOCKED_COST) == blocked).all()
    path = drive(env, (9, 2), floor)
    assert env.pose.distance_to((9, 2)) <= 0.2 and np.hypot(*(path - (7.7, 2)).T).min() > 0.35
