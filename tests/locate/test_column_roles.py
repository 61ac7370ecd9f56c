"""Columns under unusual names, and numbers that mark a gap."""

import numpy as np
import pytest
from typer.testing import CliRunner

from olfactbot.cli.app import app
from olfactbot.errors import UserError
from olfactbot.locating.problem import Problem
from olfactbot.readings.columns import Given

WIND = {"wind_speed_m_s": 2, "wind_from_deg": 270}
PLACE = "x_m,y_m,z_m,so2_mg_m3"


def read(path, **given):
    return Problem.read(path, Given(**given), box=(0, 9, 0, 9)).survey


def test_any_column_can_be_named(table):
    path = table("A,B,C,D,E,F,G,H,I,J,x_m\n1500,one,1,2,10,22.414,18,270,32,506.625,7\n")
    roles = ["time_ms", "sensor", "x", "y_m", "z_ft", "gas", "wind_speed_km_h", "wind_to", "temperature_f"]
    columns = dict(zip([*roles, "pressure_hpa"], "ABCDEFGHIJ", strict=True))
    survey = read(path, columns=columns, gas="methane", unit="ppm")
    assert survey.names == ["one"] and survey.times_s.tolist() == [1.5]
    assert survey.points_m[0] == pytest.approx([1, 2, 3.048]) and survey.winds_m_s == pytest.approx([-5])
    assert survey.values * survey.mg_m3_per_unit == pytest.approx([16.043 / 2], rel=1e-4)


def test_a_role_may_have_another_name_in_each_table(table):
    path = table(f"Tag,Uhr,{PLACE}\n3.7.2031,08:00:30,0,0,2,1\n")
    log = table("when,speed,dir\n2031-07-03 08:00,2,90\n2031-07-03 08:01,4,90\n", "wind.csv")
    survey = read(path, winds=log, columns={"date": "Tag", "time": ["Uhr", "when"]})
    assert survey.winds_m_s == pytest.approx([-3])


@pytest.mark.parametrize(
    ("text", "assumed"),
    [
        (f"{PLACE},wind.speed,wind.direction\n0,0,2,1,5,90\n", ["m/s", "comes from"]),
        (f"{PLACE},wind_speed,wind_from\n0,0,2,1,18 km/h,90\n", []),
        (f"{PLACE},WS,WD\nm,m,m,mg/m3,km/h,deg\n0,0,2,1,18,90\n", ["comes from"]),
        (f"{PLACE},wind_speed,wind_east_m_s,wind_north_m_s\n0,0,2,1,18,-5,0\n", []),
    ],
)
def test_what_is_assumed_of_the_wind_is_said(table, caplog, text, assumed):
    assert read(table(text)).winds_m_s == pytest.approx([-5])
    assert [words for words in ("m/s", "comes from") if words in caplog.text] == assumed


@pytest.mark.parametrize(
    ("header", "cells", "given", "message"),
    [
        ("ws,wd", "2,4.71", {}, "may be in radians"),
        ("ws,wd", "2,-120", {}, "negative angles"),
        ("ws,wd,wind_dir", "2,90,270", {}, "both 'wind_dir' and 'wd'"),
        ("ws,wd", "4 bft,90", {}, "in 'bft', which is not known"),
        ("T", "20", WIND | {"columns": {"temperature": "T"}}, "what unit is column 'T'"),
        ("T", "20", WIND | {"columns": {"time": "T"}}, "what unit is column 'T'"),
        ("T", "20", WIND | {"columns": {"tempreature": "T"}}, "Did you mean 'temperature'"),
        ("stamp", "20", WIND | {"columns": {"time": "stmp"}}, "Did you mean 'stamp'"),
        ("T", "20", WIND | {"timezone": "Mars/Olympus"}, "`timezone` Mars/Olympus is not known"),
    ],
)
def test_what_is_ambiguous_is_refused(table, header, cells, given, message):
    with pytest.raises(UserError, match=message):
        read(table(f"x_m,y_m,z_m,ch4_ppm,{header}\n0,0,2,1,{cells}\n"), **given)


def test_the_command_words_a_cure_as_it_can_be_typed(table, tmp_path):
    path = table(f"{PLACE},ws,Wind dir\n0,0,2,1,2,4.71\n")
    result = CliRunner().invoke(app, ["locate", str(path), "--out", str(tmp_path / "out")])
    assert result.exit_code == 2 and "--map 'wind_from_deg=Wind dir'" in result.stderr


def with_values(table, fence, values, scale=1):
    columns = fence(rate_g_s=0.05)
    columns["ch4_ppm"] *= scale
    columns["ch4_ppm"][100 : 100 + len(values)] = values
    return table(columns)


@pytest.mark.parametrize(
    ("marker", "count", "scale"),
    [
        (9999, 20, 1),
        (999.9, 1, 1),
        (65535, 1, 1),
        (99999, 600, 1),
        (5000, 4, 1),
        (-999.9, 1, 1),
        (-999, 1, 1000),
    ],
)
def test_a_marker_is_refused_until_it_is_named(table, fence, marker, count, scale):
    path = with_values(table, fence, [marker] * count, scale)
    with pytest.raises(UserError, match=f"row 102, column 'ch4_ppm': {marker} .*`missing={marker}`"):
        read(path)
    assert len(read(path, missing=(str(marker),))) == 960 - count


@pytest.mark.parametrize(
    "values", [[8731.2], [40, 300, 700, *[999.9] * 20], [*np.geomspace(3, 90, 9), *[100] * 50], [0] * 200]
)
def test_peaks_saturation_and_zeros_are_readings(table, fence, values):
    assert read(with_values(table, fence, values)).values[100 : 100 + len(values)] == pytest.approx(values)


def test_a_marker_is_found_in_a_sensors_own_column_and_in_the_wind(table):
    places = table("sensor,x_m,y_m,z_m\na,0,0,1\nb,1,0,1\n", "sensors.csv")
    with pytest.raises(UserError, match="row 3, column 'b': 9999"):
        read(table("a,b\n2,2.1\n2.2,9999\n"), sensors=places, unit="mg/m3", **WIND)
    with pytest.raises(UserError, match=r"row 3, column 'wind_speed_m_s': 99\.9"):
        read(table(f"{PLACE},wind_speed_m_s\n0,0,2,1,3\n0,0,2,1,99.9\n"), wind_from_deg=90)
