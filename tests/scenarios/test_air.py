import math

import numpy as np
import pytest

from olfactbot.envs import SimulatedCarEnv
from olfactbot.errors import UserError
from olfactbot.plumes.recorded import load_recording

STILL = {"wind.speed_m_s": 0, "sources.0.rate_mg_s": 10}
EXACT = {"imperfections.anemometer_noise_rad": 0, "start.heading_deg": 0}


def started(overrides, name="breeze", seed=0):
    env = SimulatedCarEnv(name, physics="kinematic", overrides=overrides)
    env.reset(seed=seed)
    return env


def felt_rad(env):
    u, v = env.observation.wind_m_s
    return math.atan2(v, u)


@pytest.mark.parametrize("outdoors", [False, True])
def test_only_a_closed_room_keeps_its_gas(outdoors):
    tiny = {
        "room.size_m": [2, 2, 1],
        "sources.0.x_m": 0.5,
        "sources.0.y_m": 1,
        "start.x_m": 1.5,
        "start.y_m": 1,
    }
    air = {"wind.kind": "uniform", "plume.kind": "filaments", "plume.filaments.max_sigma_m": 0.1}
    env = started(STILL | tiny | air | {"plume.head_start_s": 150, "room.outdoors": outdoors})
    assert env.mission.closed != outdoors and not started({}).mission.closed
    assert (env.world.plume.mass_mg == pytest.approx(1500, rel=0.01)) != outdoors


@pytest.mark.parametrize("per_s", [0.7, 15])
def test_a_pulsing_source_gives_its_rate_only_while_it_is_on(per_s):
    pulse = {"sources.0.start_s": 0, "sources.0.on_s": 5, "sources.0.off_s": 10}
    world, masses_mg = started(STILL | pulse | {"plume.filaments.per_s": per_s}).world, []
    for dt_s in (7, 6, 9):
        world.advance(dt_s)
        masses_mg.append(world.plume.mass_mg)
    assert masses_mg == pytest.approx([50, 50, 100], rel=1e-4)


def test_the_seed_picks_where_in_its_cycle_a_pulse_is():
    pulse = {"sources.0.on_s": 5, "sources.0.off_s": [5, 10], "plume.head_start_s": 0}
    first, second = (started(pulse, seed=seed).world.layout.sources[0].pulse for seed in (0, 1))
    assert first.on_s == 5 and first.at_s != second.at_s and first.off_s != second.off_s
    with pytest.raises(UserError, match="both on_s and off_s"):
        started({"sources.0.on_s": 5})
    with pytest.raises(UserError, match="pulses, which needs"):
        started(pulse | {"plume.kind": "gaussian"})


class Northerly:
    gases = ("ethanol",)

    def __init__(self, sources, wind, room, rng, width=3):
        self.width = width

    def advance(self, dt_s):
        pass

    def concentration(self, points_m):
        return np.zeros((len(points_m), 1))

    def velocity(self, points_m):
        return np.tile([0, -0.8, 0][: self.width], (len(points_m), 1))


def test_the_anemometer_and_the_mission_follow_a_users_plume():
    own = EXACT | {"plume.kind": f"{__name__}:Northerly"}
    env = started(own)
    assert felt_rad(env) == pytest.approx(-math.pi / 2) and env.mission.wind_speed_m_s == pytest.approx(0.8)
    assert started(own | {"wind.speed_m_s": 2}).mission.wind_speed_m_s == 2
    with pytest.raises(UserError, match="velocity must give a row of finite u, v and w"):
        started(own | {"plume.options.width": 2})


def test_recorded_frames_bring_their_wind(tmp_path):
    path, ones = tmp_path / "frames.npz", np.ones((2, 2, 2))
    frames = {"time_s": [0, 10], "x_m": [0, 10], "y_m": [0, 6], "ethanol_ppm": ones, "u_m_s": ones}
    recorded = EXACT | {"plume.file": str(path), "sources.0.x_m": 2, "sources.0.y_m": 3}
    np.savez(path, **frames, v_m_s=ones * [[[1]], [[-1]]])
    load_recording(path).save(path)
    env = started(recorded)
    assert felt_rad(env) == pytest.approx(math.pi / 4) and env.mission.wind_speed_m_s == pytest.approx(1)
    env.world.advance(7.5)
    assert env.world.wind.velocity(np.array([[3.0, 3, 1]]), 7.5)[0] == pytest.approx([1, -0.5, 0])
    for wind, words in [
        ({}, "both u_m_s and v_m_s"),
        ({"v_m_s": ones[0]}, "shape"),
        ({"v_m_s": -999 * ones}, "over"),
    ]:
        np.savez(path, **frames, **wind)
        with pytest.raises(UserError, match=words):
            load_recording(path)
