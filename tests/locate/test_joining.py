"""Several logs, a wind log and a track, joined by time."""

import numpy as np
import pandas as pd
import pytest

from olfactbot.errors import UserError
from olfactbot.locating.problem import Problem
from olfactbot.readings.columns import Given

WIND = {"wind_speed_m_s": 2, "wind_from_deg": 270}


def read(paths, **given):
    return Problem.read(paths, Given(**given), box=(0, 9, 0, 9)).survey


def gas(times, name="time"):
    return pd.DataFrame({name: times, "x_m": 0, "y_m": 0, "z_m": 2, "so2_mg_m3": np.arange(len(times))})


def wind(times, east, name="time"):
    return pd.DataFrame({name: times, "wind_east_m_s": east, "wind_north_m_s": 0})


def test_a_mast_without_wind_takes_the_vector_mean_of_the_others(table):
    rows = ["0,a,0,0,2,1,2,350", "0,b,5,0,2,,2,10", "0,c,9,0,2,3,,", "60,a,0,0,2,4,3,90", "60,c,9,0,2,5,,"]
    header = "time_s,sensor,x_m,y_m,z_m,so2_mg_m3,wind_speed_m_s,wind_from_deg"
    survey = read(table("\n".join([header, *rows, "120,c,9,0,2,6,,", "9000,c,9,0,2,7,,"])))
    assert survey.values.tolist() == [1, 3, 4, 5]
    own = -2j * np.exp(1j * np.radians(10))
    assert survey.winds_m_s == pytest.approx([own, -2j * np.cos(np.radians(10)), -3, -3])


def test_a_faster_wind_log_is_averaged_around_each_reading():
    seconds = np.arange(-30, 150)
    log = wind(seconds, 3 + seconds / 60 + (-1.0) ** seconds, "time_s")
    assert read(gas([0, 60, 120], "time_s"), winds=log).winds_m_s == pytest.approx([3, 4, 5], abs=0.02)


def test_a_slower_wind_log_is_interpolated_but_not_across_a_gap():
    readings = gas(np.arange(0, 6001, 60), "time_s")
    log = wind([0, 600, 1200, 5400, 6000], [1, 2, 3, 10, 11], "time_s")
    survey = read(readings, winds=log)
    found = dict(zip(survey.times_s, survey.winds_m_s, strict=True))
    assert found[300] == pytest.approx(1.5) and found[1440] == 3 and not {1560, 3000, 5040} & set(found)
    assert read(readings, winds=log, max_gap_s=5000).winds_m_s[50] == pytest.approx(6)


@pytest.mark.parametrize(
    ("readings", "given", "epoch"),
    [
        (gas(["2031-07-03T10:00:00+02:00", "2031-07-03T10:01:00+02:00"]), {}, "10:00:00+02:00"),
        (gas(["2031-07-03 10:00", "2031-07-03 10:01"]), {"timezone": "Europe/Berlin"}, "10:00:00+02:00"),
        (
            gas(["07/03/2031 03:00", "07/03/2031 03:01"]),
            {"timezone": "-05:00", "date_order": "mdy"},
            "03:00:00-05:00",
        ),
        (gas(["2031-07-03 08:00", "2031-07-03 08:01"], "time_utc"), {}, "08:00:00+00:00"),
        (gas([1940832000, 1940832060], "time_s"), {}, "08:00:00+00:00"),
    ],
)
def test_clocks_in_different_zones_meet(readings, given, epoch):
    log = wind(pd.date_range("2031-07-03", periods=1440, freq="min", tz="UTC"), np.arange(1440) / 100)
    survey = read(readings, winds=log, **given)
    assert survey.winds_m_s == pytest.approx([4.8, 4.81])
    assert str(survey.epoch) == f"2031-07-03 {epoch}" and survey.times_s.tolist() == [0, 60]


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (
            ["2031-07-03 12:00", "2031-07-03 12:01"],
            "runs from 2031-07-03 08:00:00 .* from 2031-07-03 12:00:00",
        ),
        (["2031-07-03 08:00Z", "2031-07-03 08:01Z"], "have none. Give theirs"),
        (["03/07/2031 08:00", "03/07/2031 08:01"], "day or its month first.*`date_order"),
        (["08:00", "08:01"], "has dates, but .* times of day"),
        ([0, 60], "no times by which to join"),
    ],
)
def test_clocks_that_may_not_meet_are_refused(times, message):
    with pytest.raises(UserError, match=message):
        read(gas(["2031-07-03 08:00", "2031-07-03 08:01"]), winds=wind(times, 2))


def test_the_order_of_day_and_month_is_asked_for_only_if_it_matters():
    assert read(gas(["03/07/2031 08:00", "03/07/2031 09:00"]), **WIND).times_s.tolist() == [0, 3600]
    days = ["03/07/2031 08:00", "04/07/2031 08:00"]
    for readings in gas(days), [gas(days[:1]), gas(days[1:])]:
        with pytest.raises(UserError, match="date_order"):
            read(readings, **WIND)
        assert read(readings, date_order="dmy", **WIND).times_s[1] == 86_400
        assert read(readings, date_order="mdy", **WIND).times_s[1] == 31 * 86_400


def test_plain_seconds_have_no_epoch():
    survey = read(gas([5, 65], "time_s"), **WIND)
    assert survey.epoch is None and survey.times_s.tolist() == [5, 65]


def test_a_log_per_sensor_is_named_by_its_file(table):
    places = table("sensor,x_m,y_m,z_m\nnorth,0,9,2\nsouth,0,1,2\n", "sensors.csv")
    south = table("time_s,so2_mg_m3,wind_speed_m_s,wind_from_deg\n0,1,2,270\n60,2,4,270\n", "South.csv")
    north = table("time_ms,so2_mg_m3\n30000,3\n", "north_may.csv")
    survey = read([south, north], sensors=places)
    assert survey.points_m[:, 1].tolist() == [1, 1, 9] and survey.winds_m_s == pytest.approx([2, 4, 3])
    for other, message in (
        (south, "given twice"),
        (table("time_s,so2_mg_m3\n0,3\n", "east.csv"), "name the file after its sensor"),
        (table("time_s,so2_ppm\n0,3\n", "north_ppm.csv"), "differ in gas or unit"),
        (table("time_s,so2_mg_m3\n9000,3\n", "north_late.csv"), "no reading has a wind near it"),
    ):
        with pytest.raises(UserError, match=message):
            read([south, other], sensors=places)


def test_a_track_places_a_moving_sensor_but_not_in_a_gap():
    seconds = np.r_[0:10, 60:70]
    track = pd.DataFrame({"time_s": seconds, "lat": 50 + seconds / 111_229, "lon": 10.0, "ele": 312})
    track.loc[3, ["lat", "lon"]] = 0
    readings = pd.DataFrame({"time_s": [0.5, 3, 30, 65.25, 80], "so2_mg_m3": 1})
    survey = read(readings, track=track, origin=(50, 10), ground_altitude_m=310, **WIND)
    assert survey.points_m == pytest.approx(np.array([[0, 0.5, 2], [0, 3, 2], [0, 65.25, 2]]), abs=1e-3)
    assert len(survey.names) == 1


def test_each_sensor_follows_its_own_track_or_stays_where_it_is_listed():
    track = pd.DataFrame({"time_s": [0, 0, 2, 2], "sensor": list("abab"), "x_m": [0, 100, 2, 104]})
    track = track.assign(y_m=0, z_m=1)
    readings = pd.DataFrame({"time_s": 1, "sensor": ["b", "mast", "a"], "so2_mg_m3": 1})
    masts = pd.DataFrame({"sensor": ["mast"], "x_m": 7, "y_m": 0, "z_m": 2})
    assert read(readings, track=track, sensors=masts, **WIND).points_m[:, 0].tolist() == [102, 7, 1]
    with pytest.raises(UserError, match="has no sensor 'mast'"):
        read(readings, track=track, **WIND)
    with pytest.raises(UserError, match="leaps 100 m"):
        read(readings, track=track.drop(columns="sensor"), **WIND)
