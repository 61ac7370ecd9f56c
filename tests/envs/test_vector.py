import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers.vector import DictInfoToList, FlattenObservation, RecordEpisodeStatistics

from olfactbot.envs import SimulatedCarEnv, WithNose
from olfactbot.envs.vector import VectorCarEnv
from olfactbot.envs.wrappers import VectorWithNose
from olfactbot.errors import UserError

NOISES = (
    "resistance_noise",
    "anemometer_noise_rad",
    "anemometer_speed_noise",
    "range_noise_m",
    "gyro_noise_rad_s",
)
QUIET = {f"imperfections.{name}": 0 for name in NOISES} | {
    "search.time_limit_s": 40,
    "car.sensors.adc_bits": 0,
}
STAND, DECLARE = (0, 0, -1), (0, 0, 1)


def everyone(action, cars):
    return np.tile(action, (cars, 1))


@pytest.mark.parametrize(
    ("scenario", "changes"),
    [
        ("crates", {"start.x_m": [9.5, 9.7]}),
        ("breeze", {"wind.towards_deg": 20, "sources": [{}, {"gas": "methane", "z_m": 0.4}, {"x_m": 5}]}),
        (
            "breeze",
            {"car.gyro": False, "car.anemometer": False, "car.range_finders.angles_deg": [], "sources": []},
        ),
        ("breeze", {"car.climate_sensor": True, "imperfections.humidity_step_pct": 20, "car.control_hz": 4}),
        (
            "breeze",
            {
                "imperfections.dead_sensors": 1,
                "imperfections.exact_odometry": True,
                "room.boxes": [{"low_m": [6, 1, 0], "high_m": [6.8, 5, 1]}],
            },
        ),
        ("gusts", {"search.time_limit_s": 8, "imperfections.baseline_ppm": 200}),
        ("wild", {"search.time_limit_s": 4, "sources.0.on_s": 1, "sources.0.off_s": [1, 2]}),
        ("breeze", {"search.time_limit_s": 4, "wind.speed_m_s": [0.3, 1]}),
        ("breeze", {"search.time_limit_s": 4, "sources.0.z_m": [0, 1]}),
        ("breeze", {"search.time_limit_s": 4, "air.background_ppm": 9, "sources": []}),
        ("breeze", {"search.time_limit_s": 4, "wind.speed_m_s": 0, "plume.head_start_s": 20}),
    ],
)
def test_each_car_does_what_a_single_one_does_with_its_seed(scenario, changes):
    cars = VectorWithNose(VectorCarEnv(4, scenario, overrides=QUIET | changes, autoreset_mode="Disabled"))
    # The first car stands until it is stuck, the second declares, and the others roam until the time is up.
    plan = np.random.default_rng(0).uniform((-0.3, -0.7, -1), (1.5, 0.7, 0), (20, 4, 3)).repeat(20, axis=0)
    plan[:, 0], plan[25, 1] = STAND, DECLARE
    together = [cars.reset(seed=7), *map(cars.step, plan)]
    single = WithNose(SimulatedCarEnv(scenario, overrides=QUIET | changes, physics="kinematic"))
    for car in range(4):
        alone = [single.reset(seed=7 + car)]
        while single.unwrapped.outcome is None:
            alone.append(single.step(plan[len(alone) - 1, car]))
        for part in (0, -1):
            for key in alone[0][part]:
                got = [step[part][key][car] for step in together[: len(alone)]]
                np.testing.assert_allclose(got, [step[part][key] for step in alone], 2e-4, 1e-5, err_msg=key)
        for one, many in zip(alone[1:], together[1:], strict=False):
            assert one[1:4] == (pytest.approx(many[1][car]), many[2][car], many[3][car])
        assert many[4]["outcome"][car] == one[4]["outcome"]
        assert together[-1][4]["true_pose"][car] == pytest.approx(one[4]["true_pose"])


def test_the_noise_is_as_large_as_a_single_cars_and_independent_between_sensors():
    def readings(steps):
        return np.array(
            [np.hstack([s[0][key] for key in ("volts", "ranges_m", "wind_m_s", "velocity")]) for s in steps]
        )

    corner = {"start.x_m": 9.3, "start.y_m": 3, "start.heading_deg": 0, "car.control_hz": 50}
    cars, single = VectorCarEnv(2, overrides=corner), SimulatedCarEnv(overrides=corner, physics="kinematic")
    cars.reset(seed=3), single.reset(seed=3)
    many = np.delete(readings(cars.step(everyone(STAND, 2)) for _ in range(1200)), -2, axis=-1)
    one = np.delete(readings(single.step(STAND) for _ in range(1200)), -2, axis=-1)
    assert many[:, 0].std(axis=0) == pytest.approx(one.std(axis=0), rel=0.2)
    assert np.abs(np.corrcoef(many.reshape(1200, -1).T) - np.eye(28)).max() < 0.2


def test_it_is_gymnasiums_vector_and_resets_at_the_next_step():
    env = gymnasium.make_vec("olfactbot/KinematicCar-v0", 3, overrides={"search.found_radius_m": 20})
    assert isinstance(env, VectorCarEnv)
    seen, first = env.reset(seed=0)
    assert seen in env.observation_space
    env = DictInfoToList(RecordEpisodeStatistics(FlattenObservation(env)))
    env.reset(seed=0)
    env.step(everyone(STAND, 3))
    _, rewards, terminated, _, infos = env.step([STAND, DECLARE, STAND])
    assert (terminated.tolist(), rewards[1]) == ([False, True, False], pytest.approx(0.9998))
    assert (infos[1]["outcome"], infos[1]["episode"]["l"], "outcome" in infos[0]) == ("found", 2, False)
    _, rewards, terminated, _, infos = env.step([STAND, DECLARE, STAND])
    assert (terminated.any(), rewards[1], env.unwrapped.steps.tolist()) == (False, 0, [3, 0, 3])
    assert [(infos[n]["goals_m"] == first["goals_m"][n]).all() for n in range(3)] == [True, False, True]


@pytest.mark.parametrize(("steps_per_world", "worlds"), [(0, 8 * 31), (40, 16 + 60 * 8 // 40 - 2)])
def test_new_worlds_come_at_the_stated_rate_and_a_seed_fixes_them(monkeypatch, steps_per_world, worlds):
    monkeypatch.setattr("olfactbot.envs.fleet.FEWEST_WORLDS", 16)
    env, runs = VectorCarEnv(8, steps_per_world=steps_per_world), []
    for _ in range(2):
        steps = [env.reset(seed=1), *(env.step(everyone(DECLARE, 8)) for _ in range(60))]
        runs.append(np.concatenate([step[-1]["goals_m"][:, 0, 0] for step in steps]))
    assert len(set(runs[0])) == pytest.approx(worlds, abs=2)
    assert (runs[0] == runs[1]).all()


def test_an_earlier_world_starts_as_it_first_did(monkeypatch):
    monkeypatch.setattr("olfactbot.envs.fleet.FEWEST_WORLDS", 1)
    env = VectorWithNose(VectorCarEnv(1, "crates", overrides=QUIET, autoreset_mode="Disabled"))
    env.reset(seed=0)
    drives = []
    for _ in range(2):
        drives.append([np.hstack(list(env.step([(1, 0.2, -1)])[0].values())) for _ in range(100)])
        env.reset(options={"reset_mask": np.array([True])})
    np.testing.assert_array_equal(*drives)


def test_bad_use_is_refused_and_moves_nothing():
    env = VectorCarEnv(2)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(everyone(STAND, 2))
    env.reset(seed=0)
    for actions in (everyone(STAND, 3), [STAND, (np.nan, 0, 0)]):
        with pytest.raises(UserError, match="finite actions of shape"):
            env.step(actions)
    assert not env.steps.any()
    for arguments in ({"scenario": "peak"}, {"physics": "pybullet"}, {"autoreset_mode": "SameStep"}):
        with pytest.raises(UserError, match="vectorization_mode='sync'"):
            VectorCarEnv(2, **arguments)


@pytest.mark.parametrize(
    ("car", "mode", "autoreset", "scenario"),
    [
        ("Car", "sync", "NextStep", "breeze"),
        ("KinematicCar", "sync", "SameStep", "peak"),
        ("KinematicCar", "sync", "Disabled", "breeze"),
        *(("KinematicCar", "async", mode, "breeze") for mode in ("NextStep", "SameStep", "Disabled")),
    ],
)
def test_the_nose_over_gymnasiums_vectors_smells_as_a_single_cars_does(car, mode, autoreset, scenario):
    def make(**more):
        changes = {"car.climate_sensor": True, "imperfections.humidity_step_pct": 20}
        options = {"scenario": scenario, "overrides": changes, "max_episode_steps": 15} | more
        return gymnasium.make_vec(
            f"olfactbot/{car}-v0", 2, mode, vector_kwargs={"autoreset_mode": autoreset}, **options
        )

    def drive(env):
        seen = [env.reset(seed=[4, 9])[0]]
        for step in range(40):
            actions = np.array([(1, 0.3, -1), DECLARE if step in (0, 2, 9) else (0.5, 0, -1)])
            observations, _, terminated, truncated, info = env.step(actions)
            assert observations in env.observation_space
            seen += [observations, *filter(None, info.get("final_obs", []))]
            if autoreset == "Disabled" and (terminated | truncated).any():
                seen.append(env.reset(options={"reset_mask": terminated | truncated})[0])
        env.close()
        return np.vstack([each["ppm"] for each in seen])

    expected = drive(make(wrappers=[WithNose]))
    assert expected.max() > 0
    np.testing.assert_allclose(drive(VectorWithNose(make())), expected, rtol=2e-3, atol=1e-3)


@pytest.mark.parametrize("mode", [None, "sync"])
def test_a_calibration_function_gets_rows_in_every_mode(mode):
    cars = gymnasium.make_vec("olfactbot/KinematicCar-v0", 2, mode)
    env = VectorWithNose(cars, lambda responses: np.full_like(responses[:, :1], 7))
    assert env.reset(seed=0)[0]["ppm"].tolist() == [[7], [7]]


def test_the_nose_refuses_what_is_no_car():
    with pytest.raises(UserError, match="cars' own observations"):
        VectorWithNose(gymnasium.make_vec("olfactbot/Grid-v0", 2))


@pytest.mark.parametrize("autoreset", ["NextStep", "Disabled"])
def test_step_limits_and_lists_of_seeds_act_as_in_gymnasiums_own_vector(autoreset):
    def drive(**options):
        env = gymnasium.make_vec("olfactbot/KinematicCar-v0", 3, max_episode_steps=4, **options)
        goals_m, endings = env.reset(seed=[8, 2, 8])[1]["goals_m"], []
        for step in range(14):
            actions = np.array([STAND, DECLARE if step == 1 else STAND, DECLARE if step == 3 else STAND])
            _, rewards, terminated, truncated, _ = env.step(actions)
            endings.append([rewards, terminated, truncated])
            if autoreset == "Disabled" and (terminated | truncated).any():
                env.reset(options={"reset_mask": terminated | truncated})
        return np.array(goals_m.tolist()), np.array(endings)

    goals_m, endings = drive(autoreset_mode=autoreset)
    expected = drive(vectorization_mode="sync", vector_kwargs={"autoreset_mode": autoreset})
    np.testing.assert_allclose(goals_m, expected[0])
    np.testing.assert_allclose(endings, expected[1])
    assert endings[3, 2].tolist() == [1, 0, 1]


def test_a_list_of_seeds_may_have_gaps_and_a_wrong_one_is_refused():
    env = VectorCarEnv(2)
    first = env.reset(seed=np.int64(3))[1]["goals_m"]
    assert (env.reset(seed=np.array([3, 4]))[1]["goals_m"] == first).all()
    assert (env.reset(seed=[None, 4])[1]["goals_m"] == first).all(axis=(1, 2)).tolist() == [False, True]
    for seed in ([1], [1, -2], [1, 2.5], -1, "12"):
        with pytest.raises(UserError, match="a list of 2"):
            env.reset(seed=seed)


def test_a_vector_of_grids_takes_a_step_limit_and_a_list_of_seeds():
    env = gymnasium.make_vec("olfactbot/Grid-v0", 2, scenario="grid-windy", max_episode_steps=2)
    sources = env.reset(seed=[5, 5])[1]["source"]
    assert (sources[0] == sources[1]).all()
    assert [env.step([2, 2])[3].tolist() for _ in range(2)] == [[False, False], [True, True]]
