import numpy as np
import pandas as pd
import pytest

from olfactbot.errors import UserError
from olfactbot.locating.problem import Problem
from olfactbot.readings.columns import Given
from olfactbot.tables import read_table
from olfactbot.tables.clock import times_s

SENSORS = pd.DataFrame({"x_m": [0, 30, 0], "y_m": [0, 0, 30], "z_m": 2}, pd.Index(list("abc"), name="sensor"))


@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
def test_a_frame_gives_the_problem_that_its_file_does(tmp_path, zone):
    names = ["a_ch4_ppm", "b_ch4_ppm", "c_ch4_ppm", "wind_speed_m_s", "wind_from_deg"]
    # The clocks go back within these hours.
    times = pd.date_range("2024-10-27", periods=40, freq="7min", tz=zone)
    frame = pd.DataFrame(2 + np.random.default_rng(0).random((40, 5)), times, names)
    frame = frame.astype({"a_ch4_ppm": "float32", "b_ch4_ppm": "Float64"})
    frame.iloc[3, 1] = None
    frame.to_csv(tmp_path / "readings.csv", index_label="time")
    SENSORS.to_csv(tmp_path / "sensors.csv")
    ours = Problem.read(frame, Given(sensors=SENSORS))
    filed = Problem.read(tmp_path / "readings.csv", Given(sensors=tmp_path / "sensors.csv"))
    np.testing.assert_equal(vars(ours.survey), vars(filed.survey))
    assert ours.box == filed.box
    assert len(ours.survey) == 119 and set(np.diff(np.unique(ours.survey.times_s))) == {420}


def test_durations_are_seconds():
    frame = pd.DataFrame({"v": [1, 2]}, pd.to_timedelta([500, 1500], "ms"))
    assert times_s(read_table(frame)).tolist() == [0.5, 1.5]


def test_cells_keep_their_meaning():
    frame = pd.DataFrame({2600: [1.234, -200], "b": ["1.200,5", None], "note": ["x\ny", 'a,"b']})
    table = read_table(frame, missing=[-200])
    np.testing.assert_equal(table.numbers(["2600", "b"]), [[1.234, 1200.5], [np.nan, np.nan]])
    assert table.text("note") == ["x\ny", 'a,"b']


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pd.DataFrame({"a": [1, "about 3"]}, [10, 12]), "DataFrame, row 12, column 'a': 'about 3' is not"),
        (pd.DataFrame({"a": [1, "about 3"]}, ["x", "y"]), "row 1, column 'a'"),
        (pd.DataFrame({"a": []}), "is empty"),
        (np.ones((3, 2)), "not ndarray"),
    ],
)
def test_a_mistake_is_refused_with_its_place(frame, message):
    with pytest.raises(UserError, match=message):
        read_table(frame).numbers(["a"])


def test_an_empty_string_in_a_lone_column_does_not_shift_the_rows_below():
    table = read_table(pd.DataFrame({"ppm": ["1", "", "3"]}))
    assert dict(zip(table.rows, table.numbers(["ppm"])[:, 0], strict=True)) == {0: 1, 2: 3}
