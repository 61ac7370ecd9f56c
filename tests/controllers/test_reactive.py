import pytest

from olfactbot.controllers import make_controller
from olfactbot.envs import SimulatedCarEnv
from olfactbot.experiments.episode import run_episode
from olfactbot.messages import Outcome

REACTIVE = ["zigzag", "surge-cast", "spiral", "chemotaxis", "sweep"]
CLEAN = {"room.size_m": [5, 3, 3], "start.x_m": 4, "start.y_m": 1, "sources": [], "search.time_limit_s": 120}


def run(name, overrides, scenario="breeze", seed=0):
    with SimulatedCarEnv(scenario, overrides=overrides, physics="kinematic") as env:
        return run_episode(env, make_controller(name), seed)


@pytest.mark.parametrize("name", REACTIVE)
def test_a_background_is_no_plume(name):
    assert run(name, CLEAN | {"air.background_ppm": 30}).outcome is Outcome.NO_SOURCE


@pytest.mark.parametrize("name", REACTIVE)
def test_with_no_time_to_cover_the_floor_it_times_out(name):
    assert run(name, CLEAN | {"search.time_limit_s": 15}).outcome is Outcome.TIMEOUT


@pytest.mark.parametrize(("door_m", "outcome"), [(0.6, Outcome.NO_SOURCE), (0.3, Outcome.TIMEOUT)])
def test_sweep_vouches_only_for_rooms_that_it_has_entered(door_m, outcome):
    wall = {"low_m": [1, door_m, 0], "high_m": [1.1, 3, 2]}
    assert run("sweep", CLEAN | {"room.boxes": [wall]}).outcome is outcome


@pytest.mark.parametrize("scenario", ["breeze", "gusts"])
@pytest.mark.parametrize("background_ppm", [0, 30])
def test_zigzag_finds_a_source_without_touching_it(scenario, background_ppm):
    episode = run("zigzag", {"air.background_ppm": background_ppm}, scenario, seed=1)
    assert (episode.outcome, episode.touched) == (Outcome.FOUND, False)
