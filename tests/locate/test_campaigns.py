"""Real releases, given only the readings and the box."""

import numpy as np
import pandas as pd
import pytest

from olfactbot.inference.mcmc import ROUGH
from olfactbot.inference.source_estimate import Source
from olfactbot.locating.problem import Problem
from olfactbot.readings.columns import Given


def solved(readings, box, heights_m=None, **given):
    problem = Problem.read(readings, Given(**given), box=box, heights_m=heights_m)
    return problem.solve(np.random.default_rng(0), ROUGH)


def listed(data, campaign, run, box=None, **options):
    rows = pd.read_csv(data / campaign / "truth.csv", dtype={"run": str}).query("run == @run")
    box = box or tuple(rows[["x_min", "x_max", "y_min", "y_max"]].iloc[0])
    return solved(data / campaign / f"{run}.csv", box, **options), rows.iloc[0]


@pytest.mark.parametrize(
    ("campaign", "run", "within_m"),
    [
        ("prairie_grass", "9", 8),
        ("prairie_grass", "53", 8),
        ("prairie_grass", "59", 12),
        ("metec", "20220512003", 10),
        ("metec", "20220514004", 4),
        ("chilbolton", "rel03", 4),
        ("chilbolton", "rel06", 2.5),
    ],
)
def test_outdoor_releases(data, campaign, run, within_m):
    found, truth = listed(data, campaign, run)
    errors = found.errors(Source(truth.x_m, truth.y_m, 0, truth.rate_g_s))
    assert len(found.sources) == 1 and errors.horizontal_m < within_m and errors.rate_ratio < 2


def test_a_source_that_two_masts_see_in_one_wind_is_in_its_wide_region(data):
    found, truth = listed(data, "metec", "20220510001")
    assert (
        found.detected and found.region.radius_m > 8 and found.region.holds(np.array([truth.x_m, truth.y_m]))
    )


@pytest.mark.parametrize("run", ["none05", "none14"])
def test_quiet_beams_detect_nothing(data, run):
    assert not listed(data, "chilbolton", run)[0].detected


def test_an_erratic_beam_is_named(data):
    assert list(listed(data, "chilbolton", "rel17")[0].faults) == ["beam2"]


def test_lasers_that_wander_with_the_source_off_detect_nothing(data):
    rows = pd.read_csv(data / "ginninderra/readings.csv").query("run == 'off1'")
    assert not solved(rows.drop(columns=["run", "rate_g_s"]), (-80, 50, -70, 70)).detected


@pytest.mark.parametrize("run", ["exp01", "exp09"])
def test_an_office_in_still_air_and_with_a_fan(data, run):
    found, truth = listed(
        data, "orebro", run, (0, 6, 0, 5), heights_m=(0, 2.5), sensors=data / "orebro/sensors.csv"
    )
    assert found.model == "room" and found.detected and not found.faults
    assert found.errors(Source(truth.x_m, truth.y_m)).horizontal_m < 1.5


@pytest.mark.parametrize("run", ["A_3", "B_2"])
def test_a_drone_with_a_slow_sensor(data, run):
    found, truth = listed(data, "drone", run, (-0.2, 2.2, -0.2, 2.2))
    assert len(found.sources) == 1 and found.errors(Source(truth.x_m, truth.y_m)).horizontal_m < 0.3
