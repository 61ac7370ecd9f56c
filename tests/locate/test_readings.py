"""Tables as users hold them."""

from pathlib import Path

import numpy as np
import pytest

from olfactbot import calibration
from olfactbot.calibration.linear import LinearCalibration
from olfactbot.calibration.model import Model
from olfactbot.errors import UserError
from olfactbot.experiments.run_log import load_run
from olfactbot.locating.problem import Problem
from olfactbot.locating.record import Record
from olfactbot.readings.background import excess
from olfactbot.readings.columns import Given
from olfactbot.readings.loading import read_survey
from olfactbot.readings.means import FEW_PLACES
from olfactbot.tables import read_table

WIND = {"wind_speed_m_s": 2, "wind_from_deg": 270}


def read(path, **given):
    return read_survey(read_table(path, given.get("missing", ())), Given(**given), needs_wind=True)


def mg_m3(survey):
    return survey.values * survey.mg_m3_per_unit


@pytest.mark.parametrize(
    ("header", "cells", "given"),
    [
        ("ch4_mg_m3", "16.043", {}),
        ("Methane (µg/m³)", "16043", {}),
        ("CH4 (ppm),temp_k,pressure_pa", "22.414,273.15,101325", {}),
        ("ch4_ppb,Temperature (°F),pressure_hpa", "44828,32,506.625", {}),
        ("value", "22.414", {"gas": "CH4", "unit": "ppm", "temperature_c": 0}),
        ("co2_ppm,ch4_ppm", "400,22.414", {"gas": "methane", "temperature_c": 0}),
    ],
)
def test_a_millimole_of_methane_in_every_unit(table, header, cells, given):
    survey = read(table(f"x_m,y_m,z_m,{header}\n0,0,1,{cells}\n"), **WIND, **given)
    assert mg_m3(survey) == pytest.approx([16.043], rel=1e-4)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("wind_speed_m_s,wind_from_deg", "5,90"),
        ("Wind speed (km/h),wind from", "18,90"),
        ("wind_east_m_s,wind_north_m_s", "-5,0"),
    ],
)
def test_an_east_wind_blows_west(table, header, cells):
    assert read(table(f"x_m,y_m,z_m,so2_mg_m3,{header}\n0,0,1,3,{cells}\n")).winds_m_s == pytest.approx([-5])


def test_a_column_per_sensor_equals_a_row_per_reading(table):
    places = table("sensor,x_m,y_m,z_m,x_end_m,y_end_m\nNorth,0,9,2,,\nbeam,1,1,2,5,1\n", "sensors.csv")
    wide = read(
        table("time_s;beam_ch4_ppm;north (CH4 ppm)\n0;2,5;3\n60;-999;4\n"),
        sensors=places,
        missing=("-999",),
        **WIND,
    )
    rows = "time_s,sensor,ch4_ppm\n0,north,3\n0,beam,2.5\n60,NORTH,4\n"
    long = read(table(rows, "long.csv"), sensors=places, **WIND)
    for name in "values", "sensors", "points_m", "ends_m", "times_s", "mg_m3_per_unit":
        assert getattr(wide, name).tolist() == getattr(long, name).tolist()
    assert wide.ends_m.tolist() == [[0, 9, 2], [5, 1, 2], [0, 9, 2]]


def test_a_linear_calibration_is_matched_by_name(table, tmp_path):
    zeros = [0, 0]
    fit = LinearCalibration(
        inputs=["b", "a"], alpha=[2, 3], beta=[1, 10], alpha_error=zeros, beta_error=zeros, cycles=1
    )
    fit.save(tmp_path / "linear.json")
    places = table("sensor,x_m,y_m,z_m\na,0,0,1\nb,1,0,1\n", "sensors.csv")
    survey = read(
        table("a,b\n11,5\n"), sensors=places, calibration=tmp_path / "linear.json", unit="mg/m3", **WIND
    )
    assert survey.values.tolist() == [3, 8]


@pytest.mark.parametrize(
    ("text", "given", "message"),
    [
        ("x_m,y_m,z_m,ch4\n0,0,1,2", WIND, "what unit is column 'ch4'"),
        ("x_m,y_m,z_m,ppm\n0,0,1,2", WIND, "which gas"),
        ("x_m,y_m,z_m,ch4_ppm\n0,0,1,2", {}, "`wind_speed_m_s`; and .* `wind_from_deg`"),
        ("x_m,y_m,z_m,ch4_ppm,speed,wind_from_deg\n0,0,1,2,3,4", {}, "wind_speed_m_s"),
        ("x_m,y_m,z_m,ch4_ppm,wind_speed_m_s,heading\n0,0,1,2,3,4", {}, "where it comes from"),
        ("x_m,y_m,ch4_ppm\n0,0,2", WIND, "no column z_m"),
        ("x_m,y_m,z_m,ch4_ppm,co_ppm\n0,0,1,2,3", WIND, "Choose one with `column`"),
        ("x_m,y_m,z_m,ch4_ppm\n0,0,1,2", WIND | {"unit": "ppb"}, "is not in ppb"),
        ("x_m,y_m,z_m,ch4_ppm\n0,0,1,2", WIND | {"gas": "ethanol"}, "holds methane"),
        ("x_m,y_m,z_m,ch4_ppm,temp_c\n0,0,1,2,288", WIND, "row 2, column 'temp_c': 288 °C"),
        ("x_m,y_m,z_m,ch4_ppm,stability\n0,0,1,2,Q", WIND, "row 2.* not a stability class"),
        ("x_m,y_m,z_m,ch4_ppm,x_end_m,y_end_m\n0,0,1,2,4,", WIND, "needs both"),
        ("x_m,y_m,z_m,ch4_ppm\n0,0,1,2\n1,0,1,2\n2,0,1,-9999", WIND, "row 4, .*: -9999 .* `missing=-9999`"),
    ],
)
def test_what_is_missing_or_odd_is_asked_for(table, text, given, message):
    with pytest.raises(UserError, match=message):
        read(table(text + "\n"), **given)


def test_each_sensor_loses_its_own_drifting_background(table, fence):
    columns = fence(rate_g_s=0, minutes=600)
    columns["ch4_ppm"] += 0.15 * np.sin(columns["time_s"] / 10_000)
    above = excess(read(table(columns)))
    assert above.noise == pytest.approx(0.02, rel=0.3)
    assert abs(above.values.mean()) < 0.01 and above.values.std() < 0.03


def test_a_steady_plume_is_not_taken_for_background(table):
    sensor = np.arange(400) % 4
    columns = {
        "x_m": sensor,
        "y_m": 0 * sensor,
        "z_m": 0 * sensor,
        "ch4_mg_m3": np.where(sensor == 0, 5.0, 1.3),
    }
    assert Record(read(table(columns), **WIND)).steady.values == pytest.approx([3.7, 0, 0, 0], abs=0.05)


def test_many_readings_of_a_moving_sensor_become_few_means_that_keep_their_sum(table):
    rng = np.random.default_rng(0)
    columns = {name: rng.uniform(0, 300, 30_000) for name in ("x_m", "y_m", "so2_mg_m3", "wind_from_deg")}
    means = Record(read(table(columns | {"z_m": np.ones(30_000)}), wind_speed_m_s=3, background=0)).steady
    assert len(means) <= 24 * FEW_PLACES
    assert means.values @ means.counts == pytest.approx(columns["so2_mg_m3"].sum())


def test_a_recording_of_the_car_is_read_by_a_network_at_listed_spots(table):
    path = Path(calibration.__file__).parent / "models/ethanol_methane.json"
    model = Model.load(path)
    responses = np.outer([1, 1.5, 2.5], np.ones(len(model.inputs)))
    columns = {"exposure": ["clean air", "exposure 1", "exposure 2"], "ethanol_ppm": [0, 0, 0]}
    spots = table("exposure,x_m,y_m,z_m\n2,5,1,0.15\nexposure 1,3,1,0.15\n", "spots.csv")
    recording = table(columns | dict(zip(model.inputs, responses.T, strict=True)))
    survey = read(recording, sensors=spots, calibration="shipped", **WIND)
    assert survey.points_m[:, 0].tolist() == [3, 5]
    assert survey.values == pytest.approx(model.predict(responses)[1:, 0])
    assert survey.background == pytest.approx(model.predict(responses)[0, 0])


def test_a_real_run_without_an_anemometer_takes_the_wind_from_its_header():
    folder = Path(__file__).parents[1] / "hardware/run_format_1"
    survey, header = Problem.read(folder, Given(), box=(0, 4, 0, 3)).survey, load_run(folder).header
    assert survey.names == ["left", "right"]
    assert survey.winds_m_s == pytest.approx(header.wind_speed_m_s * np.exp(1j * header.wind_towards_rad))
    # The car starts at (3.5, 1) and faces west, so its left is south.
    head = header.car.sensors.heads[0]
    assert survey.points_m[0] == pytest.approx([3.5 - head.forward_m, 1 - head.left_m, head.height_m])
