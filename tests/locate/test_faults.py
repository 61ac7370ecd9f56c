"""Backgrounds that move, and sensors that fail."""

import math

import numpy as np
import pytest

from olfactbot.readings.columns import Given
from olfactbot.readings.faults import stuck
from olfactbot.readings.loading import read_survey
from olfactbot.tables import read_table

FAULTS = {
    "dies": lambda ppm, share, rng: np.where(share > 0.4, 0, ppm),
    "sticks": lambda ppm, share, rng: np.where(share > 0.4, 3.7, ppm),
    "drifts": lambda ppm, share, rng: ppm + 2 * share,
    "offset": lambda ppm, share, rng: ppm + 1.5,
    "noisy": lambda ppm, share, rng: ppm + np.abs(rng.normal(0, 2, len(ppm))),
}


def broken(readings, fault):
    own = readings.sensor == "s0"
    ppm = readings.ch4_ppm[own].to_numpy()
    readings.loc[own, "ch4_ppm"] = FAULTS[fault](ppm, np.linspace(0, 1, len(ppm)), np.random.default_rng(1))
    return readings


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_sensor_is_named_and_makes_no_source(yard, solved, fault):
    found = solved(broken(yard(), fault))
    assert not found.detected and list(found.faults) == ["s0"]
    assert "Sensor s0" in found.warnings["faulty_sensor"]


@pytest.mark.parametrize("fault", ["dies", "drifts", "noisy"])
def test_a_faulty_sensor_does_not_move_a_source(yard, solved, fault):
    found = solved(broken(yard((40, 60, 0.3)), fault))
    assert len(found.sources) == 1 and math.dist(found.estimate[:2], (40, 60)) < 3
    assert list(found.faults) == ["s0"]


def test_one_high_sensor_in_one_wind_is_inconclusive(yard, solved):
    found = solved(broken(yard(turning=False), "offset"))
    assert found.verdict == "inconclusive" and "s0" in found.warnings["inconclusive"]


@pytest.mark.parametrize("sources", [[], [(40, 60, 0.3)]])
def test_a_background_that_doubles_neither_makes_nor_hides_a_source(yard, solved, sources):
    readings = yard(*sources)
    readings["ch4_ppm"] += 2 * readings.time_s / readings.time_s.max()
    found = solved(readings)
    assert not found.warnings.keys() - {"unconverged"} and len(found.sources) == len(sources)
    assert all(math.dist(each.estimate[:2], (40, 60)) < 3 for each in found.sources)


@pytest.mark.parametrize("coarse", [lambda ppm: ppm.round(1), lambda ppm: (ppm - 2.2).clip(0)])
def test_coarse_or_clipped_sensors_are_not_stuck(yard, coarse):
    readings = yard((40, 60, 0.3))
    survey = read_survey(read_table(readings.assign(ch4_ppm=coarse(readings.ch4_ppm))), Given(), True)
    assert not stuck(survey)[0].any()


def test_fixed_sensors_whose_gps_jitters_stand_still(yard, solved):
    readings = yard((40, 60, 0.5, (120, 240)))
    readings[["x_m", "y_m"]] += np.random.default_rng(0).normal(0, 0.5, (len(readings), 2))
    found = solved(readings)
    assert math.dist(found.estimate[:2], (40, 60)) < 3 and found.events[0][1].start_s > 100 * 60


def test_a_plume_that_covers_every_sensor_is_not_background(yard, solved):
    masts_m = [(110 + dx, 50 + dy, 2) for dx in (0, 4) for dy in (-6, -2, 2, 6)]
    found = solved(yard((30, 50, 1), minutes=360, masts_m=masts_m))
    assert found.region.holds(np.array([30, 50])) and found.estimate.rate_g_s == pytest.approx(1, rel=0.6)


def test_a_precise_sensor_sees_a_plume_far_below_its_background(yard, solved):
    readings = yard((40, 60, 0.003), noise=0.0005)
    assert readings.ch4_ppm.max() < 2.1 and math.dist(solved(readings).estimate[:2], (40, 60)) < 3


def test_a_mast_that_was_moved_and_a_slip_in_one_position_leave_the_checks_working(yard, solved):
    readings = broken(yard((40, 60, 0.3)), "noisy")
    readings.loc[(readings.sensor == "s4") & (readings.time_s > 7200), "x_m"] += 15
    readings.loc[5, "x_m"] += 10
    found = solved(readings)
    assert list(found.faults) == ["s0"] and found.events and math.dist(found.estimate[:2], (40, 60)) < 3


@pytest.mark.parametrize("ppm", [0, 2])
@pytest.mark.parametrize("after_s", [0, 1800])
def test_readings_that_never_change_do_not_show_clean_air(yard, solved, ppm, after_s):
    readings = yard()
    readings.loc[readings.time_s >= after_s, "ch4_ppm"] = ppm
    assert solved(readings).verdict == "inconclusive"


def test_a_coarse_sensor_that_reads_zero_with_a_few_blips_finds_nothing(yard, solved):
    readings = yard()
    assert not solved(readings.assign(ch4_ppm=0.01 * (readings.ch4_ppm > 2.06))).detected
