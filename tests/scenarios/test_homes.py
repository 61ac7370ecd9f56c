import hashlib

import numpy as np
import pytest

from olfactbot.airflow.domain import solver_grid
from olfactbot.envs import SimulatedCarEnv
from olfactbot.envs.base import CarEnv
from olfactbot.envs.simulated_robot import SimulatedRobot
from olfactbot.envs.vector import VectorCarEnv
from olfactbot.errors import UserError
from olfactbot.rooms.plan import FloorPlan
from olfactbot.rooms.routes import FloorCells
from olfactbot.scenarios import load_scenario
from olfactbot.scenarios.air import build_room
from olfactbot.scenarios.homes import LARGEST, home
from olfactbot.scenarios.layout import draw_layout
from olfactbot.scenarios.loading import plan_as_toml

HOMES = load_scenario("homes")
# With no airflow to solve and no gas to carry.
UNAIRED = {"wind": {"kind": "uniform"}, "plume": {}, "physics": "kinematic"}


def reachable_m(room, start_m):
    cells = FloorCells(FloorPlan(room))
    i, j = np.nonzero(cells.reachable_from(start_m, HOMES.car.radius_m))
    return np.column_stack([cells.xs_m[i], cells.ys_m[j]])


@pytest.mark.parametrize("number", range(30))
def test_a_plan_is_a_small_flat_whose_every_door_the_car_and_the_air_pass(number):
    room = home(number)
    boxes, sizes_m = room.boxes_m, room.boxes_m[:, 3:] - room.boxes_m[:, :3]
    assert 30 <= room.high_m[0] * room.high_m[1] <= 90 and np.less_equal(room.high_m, LARGEST.high_m).all()
    lintels, furniture = boxes[:, 2] > 0, boxes[:, 5] < room.high_m[2]
    assert lintels.sum() >= 1 + number % 5
    assert set(sizes_m[lintels, :2].max(axis=1).round(2)) <= {0.6, 0.75, 0.9}
    assert len(room.unmapped) == round(furniture.sum() / 5) and furniture[list(room.unmapped)].all()
    inlets = sum(not opening.lets_out for opening in room.openings)
    assert {inlets, len(room.openings) - inlets} <= {1, 2}

    doors_m = (boxes[lintels, :2] + boxes[lintels, 3:5]) / 2
    gaps_m = np.linalg.norm(reachable_m(room, doors_m[0])[:, None] - doors_m, axis=2).min(axis=0)
    assert gaps_m.max() < 0.1
    # No boxes overlap, and the solver's cells neither narrow a door nor thicken a wall.
    grid = solver_grid(room, HOMES.airflow)
    assert grid.volumes_m3[grid.solid].sum() == pytest.approx(sizes_m.prod(axis=1).sum())


def test_the_plans_stay_those_that_results_were_measured_on():
    plans = [(room.boxes_m.tolist(), room.openings, room.unmapped) for room in map(home, range(30))]
    assert hashlib.sha256(repr(plans).encode()).hexdigest()[:12] == "511a6e6f9e53"


def test_half_the_sources_stand_on_furniture_and_all_are_within_reach_and_far_from_the_start():
    raised = 0
    for seed in range(100):
        room = home(seed % 20)
        layout = draw_layout(HOMES, room, np.random.default_rng(seed))
        *place_m, z_m = layout.sources[0].position_m
        below = ((room.boxes_m[:, :2] < place_m) & (place_m < room.boxes_m[:, 3:5])).all(axis=1)
        top_m = room.boxes_m[below & (room.boxes_m[:, 2] == 0), 5].max(initial=0)
        raised += top_m > 0
        assert 0.02 <= z_m - top_m <= 0.3 and z_m <= 1.2
        assert layout.start.distance_to(place_m) >= 3
        assert np.linalg.norm(reachable_m(room, layout.start) - place_m, axis=1).min() <= 1
    assert 38 <= raised <= 62


def test_a_source_on_furniture_is_never_within_reach_only_through_a_wall():
    bed, wall = {"low_m": [2, 0, 0], "high_m": [5, 3, 0.5]}, {"low_m": [5, 0, 0], "high_m": [5.1, 3, 3]}
    scenario = load_scenario("homes", UNAIRED | {"room": {"boxes": [bed, wall]}, "sources.0.on_furniture": 1})
    for seed in range(30):
        x_m, y_m = draw_layout(scenario, build_room(scenario), np.random.default_rng(seed)).goals_m[0]
        assert x_m < 2.8 or y_m > 2.2


def test_the_seed_picks_the_plan_and_the_map_lacks_some_of_what_the_car_meets():
    env, numbers = SimulatedCarEnv("homes", overrides=UNAIRED), []
    for seed in (*range(10), 0):
        observation, info = env.reset(seed=seed)
        numbers.append(env.plan_number)
        room = home(env.plan_number)
        assert observation in env.observation_space
        assert observation["pose"] == pytest.approx(info["true_pose"], abs=1e-5)
        assert np.array_equal(env.world.layout.room.boxes_m, room.boxes_m)
        assert np.array_equal(env.mission.room.boxes_m, np.delete(room.boxes_m, room.unmapped, axis=0))
    assert len(set(numbers)) > 5 and numbers[0] == numbers[-1]


def test_a_plan_written_as_a_file_repeats_the_episode(tmp_path):
    env = SimulatedCarEnv("homes", overrides={"room.plans": [105, 106]}, physics="kinematic")
    _, info = env.reset(seed=1)
    assert env.plan_number == 105
    (tmp_path / "flat.toml").write_text(plan_as_toml("homes", 105))
    again = SimulatedCarEnv(tmp_path / "flat.toml", physics="kinematic")
    np.testing.assert_equal(again.reset(seed=1)[1], info)
    assert np.array_equal(again.mission.room.boxes_m, env.mission.room.boxes_m)


def test_what_needs_one_room_refuses_a_choice_of_plans():
    with pytest.raises(UserError, match=r"30 floor plans.*room.plans = 0"):
        CarEnv(HOMES, SimulatedRobot(HOMES))
    with pytest.raises(UserError, match="no choice of floor plans"):
        VectorCarEnv(2, scenario="homes")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"room.plans": [5, 2]}, "backwards"),
        ({"room.plans": 1.5}, "integer"),
        ({"room.size_m": [4, 4, 3]}, "Leave out size_m"),
        ({"sources.0.x_m": 2}, "anywhere"),
        ({"room": {}, **UNAIRED, "sources.0.on_furniture": 1}, "needs a box"),
    ],
)
def test_keys_that_do_not_fit_are_refused(changes, message):
    with pytest.raises(UserError, match=message):
        SimulatedCarEnv("homes", overrides=changes).reset(seed=0)
