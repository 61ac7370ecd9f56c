"""The adjoint model, and networks, in a coarse copy of `district` and in a small room."""

import json
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from olfactbot.cli.app import app
from olfactbot.dispersion.adjoint import ForwardResponse
from olfactbot.errors import UserError
from olfactbot.experiments.airflow import airflow
from olfactbot.experiments.search import search
from olfactbot.inference.placement import SyntheticReleases, choose
from olfactbot.inference.source_estimate import Source
from olfactbot.locating.locate import locate
from olfactbot.locating.place import place
from olfactbot.locating.problem import Problem
from olfactbot.locating.site import Site
from olfactbot.locating.study import study, synthetic_problem
from olfactbot.readings.columns import Given
from olfactbot.readings.positions import Positions
from olfactbot.readings.weather import winds_towards
from olfactbot.tables import read_table

TRUTH = Source(42, 48, 1, 1.0)
ROOM = """
[room]
size_m = [6, 4, 2]
boxes = [{ low_m = [2.5, 1.5, 0], high_m = [3.5, 2.5, 2] }]
openings = [
    { low_m = [0, 1, 0], high_m = [0, 3, 2], inflow_m_s = 0.5 },
    { low_m = [6, 1, 0], high_m = [6, 3, 2] },
]
[airflow]
cell_m = 0.25
[[sources]]
x_m = 1.5
y_m = 3
[start]
x_m = 5
y_m = 1
"""


@pytest.fixture(scope="module")
def district():
    return Site("district", {"airflow.cell_m": 9})


def readings(site, truth, sensors_m, turn=0):
    mg_m3 = 1000 * truth.rate_g_s * ForwardResponse(site.transport(turn))(np.array([truth[:3]]), sensors_m)[0]
    mg_m3 *= np.random.default_rng(0).lognormal(0, 0.2, len(mg_m3))
    return {**dict(zip(("x_m", "y_m", "z_m"), sensors_m.T, strict=True)), "ch4_mg_m3": mg_m3}


def test_each_row_has_its_own_wind_and_speed(district, table):
    sensors_m = district.box._replace(z_m=(3, 3)).draw(40, np.random.default_rng(0))
    sensors_m = sensors_m[district.in_air(sensors_m)]
    west, south = readings(district, TRUTH, sensors_m), readings(district, TRUTH, sensors_m, turn=5)
    columns = {name: np.r_[west[name], south[name] / (4 if "ch4" in name else 1)] for name in west}
    columns |= {
        "wind_from_deg": np.repeat([255, 180], len(sensors_m)),
        "wind_speed_m_s": np.repeat([4, 16], len(sensors_m)),
    }
    found = locate(table(columns), site=district)
    errors = found.errors(TRUTH)
    assert found.model == "adjoint" and found.chains.converged and found.fit.explained > 0.95
    assert errors.horizontal_m < 4 and errors.vertical_m < 4 and errors.rate_ratio < 1.3
    assert district.in_air(found.samples[:, :3]).all()


def test_a_room_with_a_background_and_a_sensor_in_a_wall(table, caplog, tmp_path):
    site, truth = Site(table(ROOM, "room.toml")), Source(1.5, 3, 0.5, 0.01)
    sensors_m = site.box.draw(40, np.random.default_rng(0))
    columns = readings(site, truth, np.vstack([sensors_m, [3, 2, 1]]))
    columns["ch4_mg_m3"] += 1.3
    found = locate(table(columns), site=site, out=tmp_path / "out")
    assert "solid cells" in caplog.text
    assert found.detected and found.errors(truth).horizontal_m < 0.7 and found.errors(truth).rate_ratio < 1.5
    with pytest.raises(UserError, match="site's own coordinates"):
        locate(table(columns | {"x_m": columns["x_m"] + 100}), site=site)


def test_gas_that_fills_a_room_evenly_is_detected(table):
    site, spots_m = (
        Site(table(ROOM, "room.toml")),
        np.array([[5.2, 3, 0.5], [5.4, 3, 0.5], [5.3, 3.05, 0.5], [5.3, 3, 0.55]]),
    )
    columns = readings(site, Source(1.5, 3, 0.5, 0.01), spots_m.repeat(10, axis=0))
    found = locate(table(columns), site=site, given=Given(background=0, noise=0.01))
    assert np.ptp(np.log(found.fit.observed)) < 0.5
    assert found.detected and "poor_fit" not in found.warnings


def test_a_source_against_a_wall_is_not_at_the_edge_of_the_box(table):
    site = Site(table(ROOM, "room.toml"))
    spots_m = site.box._replace(x_m=(0, 2), z_m=(0.3, 0.7)).draw(60, np.random.default_rng(0))
    found = locate(
        table(readings(site, Source(1, 3.95, 0.5, 0.01), spots_m)),
        (0, 6, -6, 4),
        site=site,
        given=Given(background=0),
    )
    assert "at_edge" not in found.warnings
    assert "north" in replace(found, walls=(False,) * 4).warnings["at_edge"]


def test_a_drifting_car_is_put_back_on_the_map(table, tmp_path):
    site = Site(table(ROOM, "room.toml"), {"physics": "kinematic", "sources.0.rate_mg_s": 50})
    run = search(site.scenario, "sweep", seed=0).columns
    # A gyro's bias bends the odometry's path.
    bent_rad = 0.002 * run["time_s"]
    places = run["x_m"] + 1j * run["y_m"]
    drifted = places[0] + np.cumsum(np.diff(places, prepend=places[0]) * np.exp(1j * bent_rad))
    log = table(
        run | {"x_m": drifted.real, "y_m": drifted.imag, "heading_rad": run["heading_rad"] + bent_rad}
    )
    straight, mapped = (Problem.read(path, Given(), site=site) for path in (table(run, "straight.csv"), log))
    assert np.abs(drifted - places).max() > 0.15
    assert np.abs(mapped.survey.points_m - straight.survey.points_m).max() < 0.07
    found = mapped.solve(np.random.default_rng(0))
    assert found.detected and found.errors(Source(1.5, 3)).horizontal_m < 0.7 and len(found.fit.counts) <= 120


def test_an_imported_wind(table):
    points_m = np.stack(np.meshgrid(*(np.arange(0.125, size, 0.25) for size in (6, 4, 2))), axis=-1).reshape(
        -1, 3
    )
    velocity = airflow(table(ROOM, "room.toml")).field.velocity(points_m)
    names = ["Points:0", "Points:1", "Points:2", "U:0", "U:1", "U:2"]
    table(dict(zip(names, np.hstack([points_m, velocity]).T, strict=True)), "wind.csv")
    site = Site(table(ROOM.replace("[airflow]\ncell_m = 0.25", '[wind]\nfile = "wind.csv"'), "imported.toml"))
    truth = Source(1.5, 3, 0.5, 0.01)
    columns = readings(site, truth, site.box.draw(40, np.random.default_rng(0)))
    assert site.scenario.wind_kind == "imported"
    assert locate(table(columns), site=site, given=Given(background=0)).errors(truth).horizontal_m < 0.7


def test_a_study_shows_errors_falling_with_more_sensors(district, tmp_path):
    problem, truth = synthetic_problem(district, np.random.default_rng(0))
    result = study(problem, truth, sizes=(5, 30), subsets=24, out=tmp_path)
    few, many = result.summary()
    assert truth == TRUTH and many["random"]["horizontal_m"] < few["random"]["horizontal_m"] / 2
    saved = read_table(tmp_path / "study.csv")
    assert saved.text("set") == 2 * (["random"] * 24 + ["best", "worst"])
    assert [len(each.split(";")) for each in saved.text("members")] == [5] * 26 + [30] * 26


def test_the_worst_agreeing_set_holds_the_faulty_sensor(olfactbot, table, fence, tmp_path):
    columns = fence()
    columns["ch4_ppm"] = np.where(
        np.array(columns["sensor"]) == "S1", 30 * columns["ch4_ppm"], columns["ch4_ppm"]
    )
    words = "--size", 3, "--subsets", 2, "--truth", "10,-5,1,0.5", "--out", "out", "--json"
    assert (
        json.loads(olfactbot("network", "study", table(columns), *words).stdout)["results"][0]["sensors"] == 3
    )
    best, worst = read_table(tmp_path / "out/study.csv").text("members")[-2:]
    assert "S1" in worst and "S1" not in best


def test_placing_passes_over_blind_and_duplicate_candidates():
    sources_m = np.array([[0.0, 0, 0], [10, 0, 0], [20, 0, 0], [30, 0, 0]])
    blind, east, odd = [0, 0, 0, 0], [0, 0, 50, 50], [0, 50, 0, 50]
    floors = np.array([blind, east, east, blind, odd], float).T
    wind = SyntheticReleases(sources_m, floors, sources_m.repeat(100, axis=0), floors.repeat(100, axis=0))
    chosen = choose([wind], 2, np.random.default_rng(0))
    assert sorted(chosen) in ([1, 4], [2, 4])


def test_placed_sensors_beat_random_ones(district, tmp_path):
    network = place(district, 6, winds=winds_towards(np.array([255.0])), out=tmp_path)
    placed_m, random_m = np.median(network.trials(40), axis=0)
    assert placed_m < 0.8 * random_m
    assert Positions.read(tmp_path / "sensors.csv").points_m == pytest.approx(network.sensors_m, abs=1e-3)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("locate", "either a table"),
        ("locate readings.csv --box 1,2,3", "XMIN,XMAX,YMIN,YMAX"),
        ("locate readings.csv --model adjoint", "--site"),
        ("locate readings.csv --model buoyant", "--threshold"),
        ("locate readings.csv --height -5", "below the ground"),
        ("locate readings.csv --noise 1e300", "--noise"),
        ("locate readings.csv --truth 1e300,0", "--truth"),
        ("locate readings.csv --effort 0", "--effort"),
        ("locate readings.csv --out readings.csv/out", "Cannot write"),
        ("locate gap.csv", "--missing"),
        ("network place --wind-from nan", "--wind-from"),
        ("network place --wind-from 400", "degrees"),
        ("network place room.toml --count 0", "--count"),
        ("network place room.toml --box 0,1e7,0,1e-9", "no air"),
    ],
)
def test_mistakes_get_a_message(table, fence, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    table(fence(minutes=2))
    table(ROOM, "room.toml")
    table("x_m,y_m,z_m,so2_mg_m3,wind_east_m_s,wind_north_m_s\n0,0,1,3,-999,1\n", "gap.csv")
    done = CliRunner().invoke(app, words.split())
    assert done.exit_code == 2 and message in done.stderr and "Traceback" not in done.stderr
    assert not (tmp_path / "runs").exists()


def test_the_models_error_is_inferred_so_exact_readings_give_an_exact_place(table):
    site, rng = Site(table(ROOM, "room.toml")), np.random.default_rng(0)
    sensors_m = site.box._replace(x_m=(4, 6)).draw(60, rng)
    mg_m3 = 10 * site.adjoint(0)(np.array([[1.5, 3, 0.5]]), sensors_m)[0]
    columns = dict(zip(("x_m", "y_m", "z_m"), sensors_m.T, strict=True))
    exact, rough = (
        locate(table(columns | {"ch4_mg_m3": mg_m3 * rng.lognormal(0, sd, 60)}), site=site, background=0)
        for sd in (0, 0.3)
    )
    assert exact.parameters["model_sd"] < 0.02 and rough.parameters["model_sd"] == pytest.approx(
        0.3, rel=0.35
    )
    assert (
        exact.errors(Source(1.5, 3)).horizontal_m < 0.25 and exact.region.radius_m < rough.region.radius_m / 3
    )
