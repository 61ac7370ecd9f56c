"""Rooms with no known airflow, and slow sensors that move."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from olfactbot import UserError
from olfactbot.dispersion.gaussian import GaussianResponse, Width
from olfactbot.locating.problem import Problem
from olfactbot.readings.columns import Given
from olfactbot.readings.lag import estimate_lag_s, without_lag
from olfactbot.readings.motion import settled

ROOM, FLOOR = (0, 8, 0, 6), (0, 6, 0, 6)


def room(puffs, rise_ppm=5):
    """Sensors of unequal gain, as a room fills from minute 10. Puffs fade with the distance from (2, 4)."""
    rng, times_s = np.random.default_rng(0), np.arange(0, 3600, 4.0)
    is_on, frames = times_s > 600, []
    for number, (x_m, y_m) in enumerate(
        np.stack(np.meshgrid([0.5, 2.3, 4, 5.7, 7.5], [0.6, 2.2, 3.8, 5.4]), -1).reshape(-1, 2)
    ):
        puffy = lfilter([0.3], [1, -0.7], rng.exponential(size=len(times_s))) / (
            0.5 + math.dist((x_m, y_m), (2, 4))
        )
        ppm = is_on * (rise_ppm * -np.expm1((600 - times_s) / 500) + puffs * puffy)
        ppm = rng.lognormal(0, 0.5) * ppm + rng.normal(0.3, 0.02, len(times_s))
        frames.append(
            pd.DataFrame({"time_s": times_s, "ethanol_ppm": ppm}).assign(
                sensor=number, x_m=x_m, y_m=y_m, z_m=1
            )
        )
    return pd.concat(frames)


def test_puffs_place_a_source_in_a_room_that_has_filled_but_give_no_rate(solved):
    found = solved(room(puffs=3), ROOM)
    assert found.model == "room" and found.detected and math.dist(found.estimate[:2], (2, 4)) < 0.7
    assert found.region.holds(np.array([2, 4])) and found.summary()["rate_g_s"] is None


@pytest.mark.parametrize("rise_ppm", [0, 5])
def test_a_room_without_puffs_is_inconclusive_whether_or_not_its_background_rises(solved, rise_ppm):
    assert solved(room(0, rise_ppm), ROOM).verdict == "inconclusive"


def test_noise_that_grows_with_a_rising_background_is_not_puffs(solved):
    readings = room(0, 0)
    ppm = 420 + 600 * -np.expm1(-(readings.time_s - 1000).clip(0) / 400)
    readings["ethanol_ppm"] = ppm * np.random.default_rng(0).normal(1, 0.01, len(ppm))
    assert solved(readings, ROOM).verdict == "inconclusive"


@pytest.mark.parametrize("drift", [lambda share: share, lambda share: np.exp(-8 * share)])
def test_a_robots_drift_or_warming_up_is_no_source(solved, drift):
    readings = flight(0)[0].drop(columns=["wind_speed_m_s", "wind_from_deg"])
    share = readings.time_s / readings.time_s.max()
    readings["ethanol_ppm"] = 10 + drift(share) + np.random.default_rng(0).normal(0, 0.05, len(share))
    assert solved(readings, FLOOR).verdict == "inconclusive"


def test_a_large_site_without_wind_is_not_taken_for_a_room(yard, solved):
    with pytest.raises(UserError, match="what was the wind"):
        solved(yard().drop(columns=["wind_speed_m_s", "wind_from_deg"]))


def flight(lag_s):
    """Lanes across a plume from (1.5, 3), at 0.3 m/s, in a table that names no sensor."""
    corners_m = np.array(
        [(x_m, y_m) for lane, x_m in enumerate(np.arange(0.4, 6, 0.8)) for y_m in (0, 6)[:: 1 - lane % 2 * 2]]
    )
    along_m = np.r_[0, np.cumsum(np.linalg.norm(np.diff(corners_m, axis=0), axis=1))]
    times_s = np.arange(0, along_m[-1] / 0.3, 0.2)
    points_m = np.column_stack(
        [*(np.interp(0.3 * times_s, along_m, each) for each in corners_m.T), 0 * times_s + 0.5]
    )
    plume = GaussianResponse(1.0, 0.0, Width(0.2, 0.9, 0.05), Width(0.15, 0.9, 0.05))
    ppm, kept = 3 * plume(np.array([[1.5, 3, 0.4]]), points_m)[0], math.exp(-0.2 / lag_s) if lag_s else 0
    read = 1 + lfilter([1 - kept], [1, -kept], ppm) + np.random.default_rng(0).normal(0, 0.005, len(ppm))
    readings = pd.DataFrame(points_m, columns=["x_m", "y_m", "z_m"]).assign(time_s=times_s, ethanol_ppm=read)
    return readings.assign(wind_speed_m_s=1, wind_from_deg=270), 1 + ppm


@pytest.mark.parametrize("lag_s", [0, 3, 8])
def test_a_sensors_lag_is_read_from_its_peaks_and_undone(lag_s):
    readings, ppm = flight(lag_s)
    survey = settled(Problem.read(readings, Given(), box=FLOOR).survey)
    assert estimate_lag_s(survey) == pytest.approx(lag_s, rel=0.15)
    assert np.corrcoef(without_lag(survey, lag_s).values, ppm)[0, 1] > 0.9


def test_a_slow_sensor_on_the_move_finds_one_source(solved):
    found = solved(flight(8)[0], FLOOR)
    assert len(found.sources) == 1 and math.dist(found.estimate[:2], (1.5, 3)) < 0.5 and not found.events
