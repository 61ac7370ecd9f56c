"""A wind that changes is told and drawn as its mean over time."""

import math

import numpy as np
import pytest

from olfactbot.airflow.imports.loading import import_wind
from olfactbot.experiments.airflow import airflow
from olfactbot.messages import Pose
from olfactbot.scenarios import load_scenario
from olfactbot.scenarios.air import build_room
from olfactbot.scenarios.layout import build_mission

DOORS = [
    {"low_m": [0, 1, 1], "high_m": [0, 2, 2], "inflow_m_s": 3},
    {"low_m": [10, 1, 0], "high_m": [10, 2, 2]},
]


def told(scenario):
    mission = build_mission(scenario, build_room(scenario), Pose(1, 1, 0))
    return mission.wind_speed_m_s, mission.wind_towards_rad


def write_frames(folder, centres, velocities):
    for number, velocity in enumerate(velocities):
        rows = np.hstack([centres.reshape(-1, 3), np.tile(velocity, (1000, 1))])
        np.savetxt(folder / f"wind_{number}.csv", rows, "%g", ",", header="x,y,z,u,v,w", comments="")


@pytest.mark.parametrize("openings", [[], DOORS])
def test_a_log_is_told_and_drawn_as_its_mean(tmp_path, openings):
    (tmp_path / "log.csv").write_text("u,v\n-1,0\n0.5,1\n0.5,1\n0,2\n")
    overrides = {"wind.file": tmp_path / "log.csv", "room.openings": openings, "airflow.cell_m": 1}
    scenario = load_scenario("breeze", overrides)
    assert told(scenario) == pytest.approx((1, math.pi / 2))
    assert airflow(scenario).field.velocity_m_s[2, 2, 1] == pytest.approx([0, 1, 0])


def test_frames_outdoors_are_told_as_their_mean(tmp_path, centres):
    write_frames(tmp_path, centres, [(1, 0, 0), (0, 1, 0)])
    (tmp_path / "field.toml").write_text('room = { size_m = [4, 2, 1], outdoors = true }\nwind.file = "."')
    assert told(load_scenario(tmp_path / "field.toml")) == pytest.approx((0.5**0.5, math.pi / 4), rel=1e-3)


@pytest.mark.parametrize(("loop", "span_s"), [(True, 14), (False, 10)])
def test_the_mean_of_uneven_rows_is_that_of_the_wind_that_blows(tmp_path, duct, loop, span_s):
    rows = np.column_stack([[50, 50.5, 51, 56, 60], np.random.default_rng(3).normal(size=(5, 3))])
    np.savetxt(tmp_path / "log.csv", rows, "%g", ",", header="time_s,u,v,w", comments="")
    imported, point = import_wind(tmp_path / "log.csv", duct, loop=loop), np.ones((1, 3))
    blown = [imported.wind.velocity(point, time_s) for time_s in np.arange(0.25, span_s, 0.5)]
    assert imported.average.velocity(point, 7) == pytest.approx(np.mean(blown, axis=0))
