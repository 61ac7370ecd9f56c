"""Rooms, winds and plumes as a scenario names them."""

import math
from pathlib import Path

import numpy as np
import pytest

from olfactbot.envs import SimulatedCarEnv
from olfactbot.errors import UserError
from olfactbot.experiments.search import search
from olfactbot.rooms.plan import FloorPlan
from olfactbot.rooms.routes import FloorCells
from olfactbot.scenarios import load_scenario
from olfactbot.scenarios.air import build_air, build_room
from olfactbot.scenarios.layout import build_mission, draw_layout

WINDOW = {"low_m": [0, 1, 1], "high_m": [0, 2, 2], "inflow_m_s": 0.5}
BOX = {"low_m": [5, 2.5, 0], "high_m": [5.6, 3.5, 0.6]}
FIXED = {"sources.0.x_m": 2, "sources.0.y_m": 3, "sources.0.rate_mg_s": 100}


def air(name, overrides, seed=0):
    scenario, rng = load_scenario(name, overrides), np.random.default_rng(seed)
    room = build_room(scenario)
    return build_air(scenario, room, draw_layout(scenario, room, rng).sources, rng)


def series(plume, points, seconds):
    return np.array(
        [plume.advance(1) or plume.concentration(np.array(points, float))[:, 0] for _ in range(seconds)]
    )


@pytest.mark.parametrize(
    ("overrides", "wind", "plume"),
    [
        ({}, "uniform", "gaussian"),
        ({"wind.meander_rad": 0.1}, "uniform", "filaments"),
        ({"sources.0.stop_s": 30}, "uniform", "filaments"),
        ({"plume.filaments.per_s": 30, "wind.speed_m_s": 0}, "uniform", "filaments"),
        ({"room.outdoors": True}, "profile", "filaments"),
        ({"room.outdoors": True, "room.boxes": [BOX]}, "solved", "filaments"),
        ({"room.openings": [WINDOW]}, "solved", "filaments"),
        ({"wind.file": "case"}, "imported", "filaments"),
        ({"plume.file": "frames.npz"} | FIXED, "uniform", "recorded"),
    ],
)
def test_the_kinds_follow_from_the_other_keys(overrides, wind, plume):
    scenario = load_scenario("breeze", overrides)
    assert (scenario.wind_kind, scenario.plume_kind) == (wind, plume)
    assert load_scenario(scenario, {"name": "breeze"}) == scenario


@pytest.mark.parametrize(
    ("name", "overrides", "message"),
    [
        ("breeze", {"room.file": "map.yaml"}, "nothing says how the air moves"),
        ("breeze", {"room.file": ["a.yaml", "b.stl"]}, "only STL files can be combined"),
        ("breeze", {"room.openings": [{"low_m": [0, 1, 1]}]}, "either low_m and high_m"),
        ("breeze", {"room.openings": [WINDOW | {"high_m": [0, 1, 2]}]}, "two of high_m's"),
        (
            "breeze",
            {"room.openings": [WINDOW | {"low_m": [3, 1, 1], "high_m": [3, 2, 2]}]},
            "openings.0 lies on no wall",
        ),
        ("breeze", {"room.floor_m": 5}, "between 0 and 3"),
        ("breeze", {"plume.kind": "filament"}, "Did you mean 'filaments'"),
        ("breeze", {"plume.filaments.sigma": 1}, "Did you mean 'sigma_m'"),
        ("breeze", {"plume.head_start_s": 5}, "no effect on a gaussian plume"),
        ("breeze", {"plume.file": "frames.npz"}, "source cannot move"),
        ("breeze", {"plume.kind": "recorded"}, "needs plume.file"),
        ("breeze", {"wind.kind": "imported"}, "needs wind.file"),
        ("breeze", {"plume.kind": "gaussian", "sources.0.stop_s": 5}, "has a start or a stop"),
        ("gusts", {"sources.0.start_s": 9, "sources.0.stop_s": 5}, "later than start_s"),
        ("gusts", {"plume.kind": "gaussian"}, "needs a steady, uniform wind"),
        ("gusts", {"search.goal": "peak"}, "needs the Gaussian plume"),
        ("office", {"wind.speed_m_s": 1}, "wind.speed_m_s has no effect"),
    ],
)
def test_keys_that_clash_are_explained(name, overrides, message):
    with pytest.raises(UserError, match=message):
        build_room(load_scenario(name, overrides))


def test_files_are_found_from_the_scenarios_own_folder(tmp_path):
    (tmp_path / "s.toml").write_text(
        'room = { file = ["a.stl"], openings = [{ file = "b.stl" }] }\nwind.file = "c"'
    )
    scenario = load_scenario(tmp_path / "s.toml", {"plume.kind": "filaments", "plume.file": "d.npz"})
    found = [*scenario.room.file, scenario.room.openings[0].file, scenario.wind.file, scenario.plume.file]
    assert found == [tmp_path / "a.stl", tmp_path / "b.stl", tmp_path / "c", Path("d.npz")]


def test_gusts_is_intermittent_where_breeze_is_steady():
    gusty, steady = (series(air(name, FIXED)[1], [(5, 3, 0.15)], 1500) for name in ("gusts", "breeze"))
    assert steady.std() < 1e-9
    assert 0.2 < (gusty < 0.1 * gusty.mean()).mean() < 0.6
    assert gusty.max() > 4 * gusty.mean()


def test_release_times_count_from_the_start_of_the_search():
    _, plume = air("gusts", FIXED | {"sources.0.start_s": 10, "wind.meander_rad": 0})
    levels = series(plume, [(3, 3, 0.15)], 20)[:, 0]
    assert not levels[:10].any() and levels[13:].all()
    _, plume = air("gusts", FIXED | {"sources.0.start_s": -3, "sources.0.stop_s": -1})
    assert (plume.mass_mg, plume.time_s) == pytest.approx((200, 0))


def test_gas_goes_around_a_box_in_a_uniform_wind_and_does_not_heap_against_it():
    points = [(4.95, 3, 0.15), (9, 3, 0.15)]
    free, blocked = (
        series(air("gusts", FIXED | extra)[1], points, 600).mean(axis=0)
        for extra in ({}, {"room.boxes": [BOX]})
    )
    assert (0.3 * free < blocked).all() and (blocked < 3 * free).all()


def test_outdoors_the_wind_grows_with_height_and_the_operator_is_told_the_cars():
    overrides = {
        "room.outdoors": True,
        "airflow.profile": {"speed_m_s": 3, "height_m": 2, "towards_deg": math.degrees(1)},
    }
    low, high = air("breeze", overrides)[0].velocity(np.array([(1, 1, 0.15), (1, 1, 2)]), 0)
    assert high == pytest.approx([3 * math.cos(1), 3 * math.sin(1), 0])
    scenario = load_scenario("breeze", overrides)
    mission = build_mission(scenario, build_room(scenario), None)
    assert (mission.wind_speed_m_s, mission.wind_towards_rad) == pytest.approx((math.hypot(*low), 1))
    assert mission.wind_speed_m_s < 1.5


def test_in_the_office_source_and_start_are_anywhere_reachable_and_4_m_apart():
    scenario = load_scenario("office")
    room = build_room(scenario)
    cells = FloorCells(FloorPlan(room))
    layouts = [draw_layout(scenario, room, np.random.default_rng(seed)) for seed in range(100)]
    for layout in layouts:
        assert layout.start.distance_to(layout.goals_m[0]) >= 4
        assert np.isfinite(cells.distances_from(layout.start, 0.12)[cells.index(layout.goals_m[0])])
    assert (np.ptp([layout.goals_m[0] for layout in layouts], axis=0) > (9, 7)).all()
    assert room.inflow_m3_s == pytest.approx(1)


def test_a_source_that_may_be_anywhere_is_never_in_a_sealed_off_corner():
    wall = {"low_m": [5, 0, 0], "high_m": [5.1, 6, 3]}
    scenario = load_scenario(
        "breeze", {"room.boxes": [wall], "sources.0.x_m": "anywhere", "search.found_radius_m": 3}
    )
    room = build_room(scenario)
    assert min(draw_layout(scenario, room, np.random.default_rng(n)).goals_m[0][0] for n in range(30)) > 5.1


@pytest.mark.parametrize(("x_m", "outcome"), [(1, "found"), (3, "found"), (5, "wrong")])
def test_any_source_of_the_missions_gas_counts_as_found(x_m, outcome):
    from olfactbot.messages import Command

    sources = [{"x_m": 1, "y_m": 3}, {"x_m": 3, "y_m": 3}, {"x_m": 5, "y_m": 3, "gas": "methane"}]
    env = SimulatedCarEnv("gusts", overrides={"sources": sources}, physics="kinematic")
    env.reset(seed=0)
    env.drive(Command(source=(x_m, 3)))
    assert env.outcome == outcome


def test_a_pid_reads_ethanol_in_proportion_and_is_blind_to_methane():
    def rise_v(gas):
        sensors = {"heads": [{"name": "nose"}], "channels": [{"name": "pid", "model": "PID", "head": "nose"}]}
        overrides = FIXED | {"sources.0.gas": gas, "search.gas": gas, "start.x_m": 7, "start.y_m": 3}
        exact = {"imperfections.r0_spread": 0, "imperfections.resistance_noise": 0}
        env = SimulatedCarEnv(
            "breeze", overrides=overrides | exact | {"car.sensors": sensors}, physics="kinematic"
        )
        observation, info = env.reset(seed=0)
        return observation["volts"][0] - env.baseline_volts[0], info["true_ppm"][0]

    volts, ppm = rise_v("ethanol")
    assert volts == pytest.approx(0.01 * ppm / 3.1, rel=0.05)
    assert rise_v("methane")[0] == pytest.approx(0, abs=0.006)


def test_the_lab_imports_as_it_is_and_is_searched(data, monkeypatch, caplog):
    # Infotaxis solves once for each receptor, which would be most of this test's time.
    monkeypatch.setattr("olfactbot.controllers.bayesian.mean_field.MAX_RECEPTORS", 60)
    files = {"room.file": data / "lab_room", "wind.file": data / "lab_room", "search.time_limit_s": 40}
    result = search(load_scenario(Path(__file__).parents[2] / "examples/lab_room.toml", files)).episode
    assert result.path_m > 2 and result.collisions == 0
    assert "could not model the room" not in caplog.text


@pytest.mark.parametrize("kind", ["filaments", "grid"])
def test_all_the_gas_passes_down_a_duct_until_its_source_stops(kind):
    # 100 mg/s in 0.5 m³/s is 200 mg/m³.
    ends = [{"low_m": [x, 0, 0], "high_m": [x, 1, 1]} for x in (0, 10)]
    overrides = {
        "room": {"size_m": [10, 1, 1], "openings": [ends[0] | {"inflow_m_s": 0.5}, ends[1]]},
        "sources": [{"x_m": 1, "y_m": 0.5, "z_m": 0.5, "rate_mg_s": 100, "stop_s": 60.25}],
        "plume": {"kind": kind, "filaments": {"buoyancy": False}},
        "start.y_m": 0.5,
        "airflow.cell_m": 0.2,
    }
    wind, plume = air("breeze", overrides)
    section = np.array([(9, y, z) for y in np.arange(0.1, 1, 0.2) for z in np.arange(0.1, 1, 0.2)])
    passing_mg_s = series(plume, section, 150) @ wind.velocity(section, 0)[:, 0] * 0.04
    assert passing_mg_s[:60].mean() == pytest.approx(100, rel=0.04)
    assert passing_mg_s[-1] < 0.1
