"""Latitude and longitude, in and out."""

import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.path import Path as Outline
from typer.testing import CliRunner

from olfactbot.cli.app import app
from olfactbot.errors import UserError
from olfactbot.io.coordinates import LocalFrame
from olfactbot.locating.degrees import true_source
from olfactbot.locating.geojson import write_geojson
from olfactbot.locating.problem import Problem
from olfactbot.readings.columns import Given
from olfactbot.readings.positions import Positions

WIND = {"wind_speed_m_s": 2, "wind_from_deg": 270}
# From the usual series for the length of a degree on WGS 84, at 50° N.
NORTH_M, EAST_M = 111_229.0, 71_695.8
PAIR = "lat,lon,z_m,ch4_ppm\n50,10,2,2\n50.001,10.002,2,3\n"


def read(path, box=None, box_deg=None, **given):
    return Problem.read(path, Given(**WIND | given), box=box, box_deg=box_deg)


def test_metres_agree_with_the_length_of_a_degree_and_convert_back():
    frame = LocalFrame(50, 10)
    assert frame.to_metres(50.001, 9.998) == pytest.approx([-0.002 * EAST_M, 0.001 * NORTH_M], abs=0.01)
    far = np.array([[50.3, 10.4], [49.8, 9.5]])
    assert frame.to_degrees(frame.to_metres(*far.T)) == pytest.approx(far, abs=1e-7)


@pytest.mark.parametrize(
    "text",
    [
        PAIR,
        "Latitude (°),Longitude (°),height,ch4_ppm\n50,179.999,2,2\n50.001,-179.999,2,3\n",
        "lat_deg,lon_deg,height_m,ch4_ppm\n50,359.999,2,2\n0,0,2,9\n50.001,0.001,2,3\n",
        "lat_deg,lon_deg,z_cm,ch4_ppm\n50.001 S,10.002 W,200,2\n50 S,10 W,200,3\n",
    ],
)
def test_degrees_become_metres_east_and_north(table, text):
    first, second = read(table(text)).survey.points_m
    assert second - first == pytest.approx([0.002 * EAST_M, 0.001 * NORTH_M, 0], abs=0.01)
    assert first[2] == 2


def test_beams_and_candidates_share_the_sensors_frame(table):
    sensors = table(
        "name,lat,lon,height,lat_end,lon_end\na,50,10,2,50.001,10\nb,50,10.001,3,,\n", "masts.csv"
    )
    plant = pd.DataFrame(
        {
            "name": ["tank", "vent"],
            "lat": 50.001,
            "lon": [10, 10.001],
            "z_m": [None, 4],
            "radius_m": [3, None],
        }
    )
    problem = read(
        table("time_s,name,ch4_ppm\n0,a,2\n0,b,3\n"),
        sensors=sensors,
        candidates=plant,
        origin=(50, 10),
        lag_s=8,
    )
    assert problem.survey.ends_m == pytest.approx(np.array([[0, 111.23, 2], [71.7, 0, 3]]), abs=0.01)
    found = problem.candidates
    assert found.names == ["tank", "vent"] and problem.survey.lag_s == 8
    expected = np.array([[0, 111.23, np.nan], [71.7, 111.23, 4]])
    assert found.points_m == pytest.approx(expected, abs=0.01, nan_ok=True)
    assert found.radii_m == pytest.approx([3, np.nan], nan_ok=True)


def test_an_altitude_counts_only_from_a_given_ground(table):
    path = table("lat,lon,alt,ch4_ppm\n50,10,22,2\n50.001,10,25,3\n")
    with pytest.raises(UserError, match="'alt' seems to be above the sea"):
        read(path)
    assert read(path, ground_altitude_m=20).survey.points_m[:, 2].tolist() == [2, 5]
    assert read(path, sensor_height_m=1.5).survey.points_m[:, 2].tolist() == [1.5, 1.5]
    assert read(path, columns={"z": "alt"}).survey.points_m[:, 2].tolist() == [22, 25]


def test_a_box_in_degrees_may_cross_the_date_line(table):
    path = table("lat,lon,z_m,ch4_ppm\n50,179.999,2,2\n50,-179.999,2,3\n")
    box = read(path, box_deg=(49.999, 50.002, 179.998, -179.997)).box
    expected = [-0.002 * EAST_M, 0.003 * EAST_M, -0.001 * NORTH_M, 0.002 * NORTH_M]
    assert [*box.x_m, *box.y_m] == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (PAIR, {"box": (0, 100, 0, 100)}, "`box` is in metres, but the positions are in degrees"),
        (PAIR, {"box": (9.999, 10.002, 49.999, 50.002), "origin": (50, 10)}, "look like degrees"),
        (PAIR, {"box_deg": (9.999, 10.002, 49.999, 50.002)}, "swapped"),
        (PAIR, {"box_deg": (49.999, 50.002, 10.002, 9.999)}, "SOUTH,NORTH,WEST,EAST"),
        (PAIR, {"box_deg": (0, 100, 0, 100)}, "km from"),
        (PAIR, {"ground_altitude_m": 1}, "there is none"),
        (PAIR, {"lag_s": -1}, "`lag_s` is -1"),
        ("x_m,y_m,z_m,ch4_ppm\n0,0,1,2\n", {"box_deg": (49, 50, 9, 10)}, "`origin`"),
        (PAIR + "50,10.001,2,2\n10,50,2,2\n", {}, "row 5.*swapped"),
        (PAIR + "50,10.001,2,2\n-50,-170,2,2\n", {}, "row 5.* km from"),
        ("lat,lon,z_m,ch4_ppm\n-105,40,2,2\n", {}, "row 2, column 'lat'.*swapped"),
        ("lat,lon,z_m,ch4_ppm\n0,0,2,2\n", {}, "other than 0, 0"),
        ("lat,lon,height,ch4_ppm\n50,10,120,2\n", {}, "may be above the sea"),
        ("lat,lon,alt,ch4_ppm\n50,10,19,2\n", {"ground_altitude_m": 20}, "1 m below the ground"),
        (PAIR, {"candidates": pd.DataFrame({"name": ["a"], "x_m": 1, "y_m": 2})}, "in metres, but"),
        (PAIR, {"candidates": pd.DataFrame({"name": ["a", "A"], "lat": 50, "lon": 10})}, "listed twice"),
        (
            PAIR,
            {"candidates": pd.DataFrame({"name": ["a"], "lat": 50, "lon": 10, "radius_m": -1})},
            "radius_m",
        ),
    ],
)
def test_what_could_be_misread_is_refused(table, text, options, message):
    with pytest.raises(UserError, match=message):
        read(table(text), **options)


def test_a_truth_in_metres_needs_a_chosen_origin():
    with pytest.raises(UserError, match="`truth_deg`"):
        true_source((50.0001, 10.0002), None, LocalFrame(50, 10), Given())
    assert true_source((50, 10), None, LocalFrame(50, 10), Given(origin=(50, 10)))[:2] == (50, 10)


def test_jobs_that_answer_only_in_metres_refuse_degrees(table):
    with pytest.raises(UserError, match="Give x_m and y_m"):
        Positions.read(table("name,lat,lon,z_m\na,50,10,2\n"))


def square(half_m, x_m=0):
    return np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]]) * half_m + [x_m, 0.0]


@pytest.mark.parametrize(("lon_deg", "rings"), [(10, [2, 1, 1]), (180, [1] * 5), (-179.9997, [1, 1, 1, 2])])
def test_a_region_keeps_its_holes_and_area_wherever_it_lies(tmp_path, lon_deg, rings):
    outlines = [square(5), square(30)[::-1], square(2, 60), square(10)]
    write_geojson(tmp_path / "map.json", LocalFrame(50, lon_deg), [({"z_m": np.nan}, 20, 0, outlines)] * 2)
    features = json.loads((tmp_path / "map.json").read_text())["features"]
    assert features[3]["properties"] == {"source": 2, "feature": "region", "z_m": None}
    polygons, total_m2 = features[1]["geometry"]["coordinates"], 0
    assert sorted(map(len, polygons)) == sorted(rings)
    for polygon in polygons:
        for number, ring in enumerate(polygon):
            x, y = ((np.array(ring) - ring[0]) * [EAST_M, NORTH_M]).T
            area_m2 = (x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2
            assert ring[0] == ring[-1] and np.abs(ring).max() <= 180 and (area_m2 > 0) == (number == 0)
            total_m2 += area_m2
    assert total_m2 == pytest.approx(60**2 - 20**2 + 10**2 + 4**2, rel=1e-3)


def test_the_command_answers_in_degrees(table, fence, tmp_path):
    columns = fence(minutes=60)
    columns |= {"lat": 50 + columns.pop("y_m") / NORTH_M, "lon": 10 + columns.pop("x_m") / EAST_M}
    columns["WS (knots)"] = columns.pop("wind_speed_m_s") * 3600 / 1852
    truth, out = (50 - 5 / NORTH_M, 10 + 10 / EAST_M), tmp_path / "out"
    options = ["--box-deg", "49.9995,50.0005,9.999,10.001", "--truth-deg", "{},{},1,0.5".format(*truth)]
    options += ["--map", "wind_speed=WS (knots)", "--out", str(out), "--json"]
    found = json.loads(CliRunner().invoke(app, ["locate", str(table(columns)), *options]).stdout)
    assert (found["lat_deg"], found["lon_deg"]) == pytest.approx(truth, abs=5e-5)
    assert found["horizontal_m"] < 4 and found["rate_ratio"] < 1.8
    assert found["files"][-1] == str(out / "sources.geojson")
    point, region = (
        each["geometry"] for each in json.loads((out / "sources.geojson").read_text())["features"]
    )
    assert point["coordinates"] == pytest.approx([found["lon_deg"], found["lat_deg"]], abs=1e-8)
    polygon = region["coordinates"] if region["type"] == "Polygon" else region["coordinates"][0]
    assert Outline(polygon[0]).contains_point(point["coordinates"])
