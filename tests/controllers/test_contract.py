"""What every built-in controller must do."""

import numpy as np
import pytest

from olfactbot.controllers import BUILT_IN, Controller, make_controller
from olfactbot.envs import SimulatedCarEnv
from olfactbot.errors import UserError
from olfactbot.experiments.episode import run_episode
from olfactbot.messages import Outcome

pytestmark = pytest.mark.parametrize("name", BUILT_IN)


def run(name, seed, scenario="breeze", **overrides):
    with SimulatedCarEnv(scenario, overrides=overrides) as env:
        return run_episode(env, make_controller(name), seed)


def test_it_stops_by_itself_among_crates_without_a_collision(name):
    # A walk at random often stops short of the source.
    allowed = {Outcome.FOUND, Outcome.WRONG} if name == "chemotaxis" else {Outcome.FOUND}
    # A sweep of this floor takes about 250 s, so the usual limit can cut it short.
    longer = {"search.time_limit_s": 400} if name == "sweep" else {}
    episodes = [run(name, seed, "crates", **longer) for seed in range(2)]
    assert {each.outcome for each in episodes} <= allowed
    assert [each.collisions for each in episodes] == [0, 0]


def test_it_follows_a_wind_from_any_direction(name):
    turned = {
        "room.size_m": [6, 10, 3],
        "wind.towards_deg": -90,
        "sources.0.y_m": 8,
        "start.x_m": 2,
        "start.y_m": 3,
    }
    # A walk at random gets there about half the time.
    seeds = range(5 if name == "chemotaxis" else 1)
    assert any(run(name, seed, physics="kinematic", **turned).error_m < 0.5 for seed in seeds)


def test_it_does_not_declare_a_source_in_clean_air(name):
    small = {"room.size_m": [4, 3, 3], "start.x_m": 3, "start.y_m": 1, "search.time_limit_s": 100}
    assert run(name, 0, physics="kinematic", sources=[], **small).outcome is Outcome.NO_SOURCE


def test_a_seed_fixes_the_search_even_for_a_used_controller(name):
    controller = make_controller(name)
    assert isinstance(controller, Controller)
    with SimulatedCarEnv(physics="kinematic", overrides={"search.time_limit_s": 40}) as env:
        first, other, again = (run_episode(env, controller, seed) for seed in (1, 2, 1))
    assert first == again != other


def test_its_commands_follow_from_observations_alone(name):
    """Replayed with no world behind them, the observations give the same commands."""
    record = []
    with SimulatedCarEnv("crates", physics="kinematic", overrides={"search.time_limit_s": 40}) as env:
        run_episode(env, make_controller(name), 3, watchers=[lambda *step: record.append(step)])
    assert not len(env.mission.room.boxes_m), "the crates are not on the map"
    controller = make_controller(name)
    controller.reset(env.mission, 3)
    assert [controller.act(seen) for seen, _ in record] == [command for _, command in record]
    assert np.abs([(command.speed_m_s / 0.25, command.turn_rad_s / 1.5) for _, command in record]).max() <= 1


def test_a_misspelt_parameter_is_named(name):
    with pytest.raises(UserError, match=f"controllers.{name}: 'nonsense' is not a known key"):
        make_controller(name, {"nonsense": 1})


def test_its_defaults_lie_in_the_ranges_that_it_is_tuned_over(name):
    controller = make_controller(name)
    assert all(
        low <= getattr(controller.settings, key) <= high for key, (low, high) in controller.TUNING.items()
    )
