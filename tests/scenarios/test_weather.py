import pickle

import numpy as np
import pytest

from olfactbot.envs import SimulatedCarEnv
from olfactbot.errors import UserError
from olfactbot.scenarios import load_scenario


def test_each_episode_draws_its_weather_and_the_mission_follows():
    env, draws = SimulatedCarEnv("wild", physics="kinematic", overrides={"plume.head_start_s": 1}), []
    for seed in (*range(30), 0):
        env.reset(seed=seed)
        drawn, (source,) = env.world.scenario, env.world.layout.sources
        assert env.mission.wind_speed_m_s == drawn.wind.speed_m_s
        factor = drawn.plume.turbulence
        assert env.world.plume._turbulence.growth_m_s == pytest.approx(0.035 * factor * drawn.wind.speed_m_s)
        air = drawn.wind.speed_m_s, drawn.wind.eddies_rad, factor, drawn.air.background_ppm
        draws.append((*air, source.position_m[2]))
    shares = (np.array(draws) - (0.3, 0.1, 0.6, 0, 0.02)) / (0.9, 0.6, 1.4, 30, 0.58)
    assert draws[0] == draws[-1] and abs(shares - 0.5).max() < 0.5 and np.ptp(shares, axis=0).min() > 0.7


def test_a_range_survives_copying_and_is_not_its_middle():
    wild = load_scenario("wild", {"plume.filaments.max_sigma_m": [1, 2]})
    assert pickle.loads(pickle.dumps(wild)) == load_scenario(wild, {"name": "wild"}) == wild
    assert load_scenario(wild, {"wind.speed_m_s": 0.75}) != wild


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"wind.speed_m_s": [2, 1]}, "runs backwards"),
        ({"wind.speed_m_s": [1, 99]}, "wind.speed_m_s = 99"),
        ({"wind.speed_m_s": [0, 1]}, "wind.speed_m_s"),
        ({"sources.0.z_m": [1, 2, 3]}, "neither a number nor a range"),
        ({"sources.0.z_m": [1, 4]}, "z_m is outside the room"),
        ({"wind.eddies_rad": 0.2, "plume.kind": "gaussian"}, "steady, uniform wind"),
        ({"wind.eddies_rad": 0.2, "wind.speed_m_s": 0}, "needs a wind"),
    ],
)
def test_bad_weather_is_refused(changes, words):
    with pytest.raises(UserError, match=words):
        SimulatedCarEnv("breeze", physics="kinematic", overrides=changes).reset(seed=0)


def test_the_background_is_everywhere_swings_smoothly_and_is_not_in_the_baseline():
    clean, env = (
        SimulatedCarEnv("breeze", physics="kinematic", overrides={"sources": [], "air.background_ppm": ppm})
        for ppm in (0, 10)
    )
    clean.reset(seed=0), env.reset(seed=0)
    assert env.baseline_volts == pytest.approx(clean.baseline_volts)
    levels = []
    for _ in range(3000):
        env.world.advance(1)
        levels.append(env.world.ppm(np.array([(1, 1, 0.1), (9, 5, 2)]))[:, 0])
    here, there = np.transpose(levels)
    assert (here == there).all() and here.mean() == pytest.approx(10, rel=0.05)
    assert 7 <= here.min() < 7.2 and 12.8 < here.max() <= 13 and abs(np.diff(here)).max() < 0.5
