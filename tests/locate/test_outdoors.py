"""The Gaussian plume, from made-up and from real readings."""

import json
from dataclasses import replace

import numpy as np
import pytest

from olfactbot.dispersion.gaussian import STABILITY_CLASSES, GaussianResponse
from olfactbot.experiments.search import search
from olfactbot.inference.mcmc import ROUGH
from olfactbot.inference.source_estimate import Source
from olfactbot.locating.locate import locate
from olfactbot.locating.problem import Problem
from olfactbot.readings.columns import Given
from olfactbot.tables import read_table

BOX, TRUTH = (-60, 60, -50, 50), Source(10, -5, 1, 0.5)


def rough(path, box=BOX, **given):
    return Problem.read(path, Given(**given), box=box).solve(np.random.default_rng(0), ROUGH)


def test_the_command_finds_a_source_and_writes_its_files(olfactbot, table, fence, tmp_path):
    words = (
        "locate",
        table(fence()),
        "--box",
        "-60,60,-50,50",
        "--truth",
        "10,-5,1,0.5",
        "--out",
        "out",
        "--json",
    )
    found = json.loads(olfactbot(*words).stdout)
    assert found["detected"] and found["converged"] and found["truth_in_region"] and not found["warnings"]
    assert found["horizontal_m"] < 2 and found["rate_ratio"] < 1.6 and found["region_radius_m"] < 6

    posterior = read_table(tmp_path / "out/posterior.csv")
    assert posterior.names == ["x_m", "y_m", "z_m", "rate_g_s"]
    assert np.median(posterior.numbers(posterior.names), axis=0) == pytest.approx(
        [found[n] for n in posterior.names], abs=0.3
    )
    observed, predicted = read_table(tmp_path / "out/fit.csv").numbers(["observed_ppm", "predicted_ppm"]).T
    assert np.corrcoef(observed, predicted)[0, 1] > 0.8
    saved = json.loads((tmp_path / "out/location.json").read_text())
    assert saved["format"] == 1 and saved["region_outlines_m"] and saved["x_m"] == found["x_m"]
    assert (tmp_path / "out/locate.png").stat().st_size > 20_000
    again = olfactbot(*words)
    assert again.returncode == 2 and "already exists" in again.stderr


def test_clean_air_has_no_source_and_no_estimate(table, fence, tmp_path):
    found = locate(table(fence(rate_g_s=0)), BOX, out=tmp_path / "out")
    assert not found.detected and not found.warnings and found.summary()["x_m"] is None
    assert (tmp_path / "out/posterior.csv").read_text() == "x_m,y_m,z_m,rate_g_s\n"


@pytest.mark.parametrize(
    ("count", "level", "sd"), [(1, 2, 0), (8, 0, 0), (8, 2, 0.02), (20, 0, 1), (100, 2, 0.1)]
)
def test_one_noisy_reading_from_each_sensor_has_no_source(table, count, level, sd):
    rng = np.random.default_rng(count)
    x_m, y_m = rng.uniform(-50, 50, (2, count))
    path = table({"x_m": x_m, "y_m": y_m, "z_m": np.ones(count), "so2_mg_m3": rng.normal(level, sd, count)})
    assert not rough(path, wind_speed_m_s=3, wind_from_deg=270).detected


def test_a_source_beyond_the_box_is_reported_at_its_edge(table, fence):
    assert "east" in rough(table(fence()), (-60, 4, -50, 50)).warnings["at_edge"]


def test_readings_that_ignore_the_wind_are_not_passed_off_as_a_source(table, fence):
    columns = fence()
    columns["wind_from_deg"] = np.random.default_rng(0).permutation(columns["wind_from_deg"])
    assert {"poor_fit", "unexplained"} & set(rough(table(columns)).warnings)


def test_one_raised_sensor_is_inconclusive(table):
    path = table({"x_m": [0, 0, 0, 0], "y_m": [-30, -10, 10, 30], "z_m": [1] * 4, "so2_mg_m3": [0, 2, 0, 0]})
    found = rough(path, wind_speed_m_s=3, wind_from_deg=270, background=0, noise=0.05)
    assert found.verdict == "inconclusive" and "inconclusive" in found.warnings


def test_unconverged_chains_are_stated(table, fence):
    found = rough(table(fence()))
    assert "R-hat 1.30" in replace(found, chains=replace(found.chains, r_hat=1.3)).warnings["unconverged"]


def test_a_seed_fixes_the_result_wherever_the_origin_lies(table, fence):
    columns, shift_m = fence(), 5_000_000
    here = rough(table(columns)).estimate
    assert rough(table(columns)).estimate == here
    there = rough(
        table(columns | {"y_m": columns["y_m"] + shift_m}), (-60, 60, shift_m - 50, shift_m + 50)
    ).estimate
    assert (there.x_m, there.y_m - shift_m) == pytest.approx(here[:2], abs=1)


def test_beams_alone_find_a_source(table):
    rng, corners = (
        np.random.default_rng(0),
        np.array([[-40.0, -30, 2], [40, -30, 2], [40, 30, 2], [-40, 30, 2]]),
    )
    side, from_deg = np.arange(400) % 4, rng.uniform(0, 360, 100).repeat(4)
    starts, ends = corners[side], corners[(side + 1) % 4]
    plume = GaussianResponse(3.0, np.radians(270 - from_deg), *STABILITY_CLASSES["D"])
    along = [
        plume(np.array([TRUTH[:3]]), starts + share * (ends - starts))[0] for share in np.linspace(0, 1, 200)
    ]
    columns = dict(
        zip(("x_m", "y_m", "z_m", "x_end_m", "y_end_m"), np.hstack([starts, ends]).T, strict=False)
    )
    columns |= {
        "so2_mg_m3": 500 * np.mean(along, axis=0) + rng.normal(0, 0.005, 400),
        "wind_from_deg": from_deg,
    }
    assert rough(table(columns), wind_speed_m_s=3).errors(TRUTH).horizontal_m < 4


def test_the_log_of_a_search(tmp_path):
    fixed = {"physics": "kinematic", "sources.0.x_m": 2.5, "sources.0.y_m": 3.5, "sources.0.rate_mg_s": 80}
    search("breeze", "zigzag", seed=1, overrides=fixed, out=tmp_path)
    found = locate(tmp_path, (0, 10, 0, 6))
    errors = found.errors(Source(2.5, 3.5, 0.15, 0.08))
    assert found.detected and errors.horizontal_m < 0.6 and errors.rate_ratio < 2.5
