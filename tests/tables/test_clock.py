import numpy as np
import pytest

from olfactbot.errors import UserError
from olfactbot.tables import read_table
from olfactbot.tables.clock import find_clock, seconds_of, times_s


def log(header, *rows):
    return read_table(
        "log.csv", text="".join(f"{row},{v}\n" for row, v in zip([header, *rows], "v123", strict=True))
    )


@pytest.mark.parametrize(
    "lines",
    [
        ("time_s", 0, 90, 180),
        ("Time (ms)", 0, 90_000, 180_000),
        ("millis", 0, 90_000, 180_000),
        ("t_min", 0, 1.5, 3),
        ("timestamp_ns", 0, 9e10, 18e10),
        ("hour,minute,second", "0,59,0", "1,0,30", "1,2,0"),
        ("time,time_ms", "7,0", "8,90000", "9,180000"),
        ("Zeit", "2024-01-31 18:00:00", "2024-01-31 18:01:30", "2024-01-31 18:03:00"),
        ("Date,Time", "31/01/2024,23:59:00", "01/02/2024,00:00:30", "01/02/2024,00:02:00"),
    ],
    ids=lambda lines: lines[0],
)
def test_every_clock_gives_the_same_seconds_without_a_guess(lines, caplog):
    table = log(*lines)
    assert np.diff(times_s(table)) == pytest.approx([90, 90])
    assert times_s(table).tolist() == seconds_of(table, find_clock(table)).tolist()
    assert not caplog.text


@pytest.mark.parametrize(
    ("per_second", "unit"), [(1, "seconds"), (10**3, "milliseconds"), (10**6, "micro"), (10**9, "nano")]
)
def test_a_unit_taken_from_the_size_of_unix_times_is_said_aloud(per_second, unit, caplog):
    seconds = [1_700_000_000, 1_700_000_090, 1_700_000_180]
    assert times_s(log("unix_time", *(each * per_second for each in seconds))) == pytest.approx(
        seconds, abs=1e-3
    )
    assert f"as {unit}" in caplog.text


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        (("time", 0, 500, 1000), "has no unit"),
        (("T_s", 21.3, 21.5, 21.4), "does not run in order"),
        (("T_min", 8, 11, 9), "does not run in order"),
        (("hour", 22, 23, 0), "does not run in order"),
        (("sample_time_min", 10, 10, 10), "does not run in order"),
        (("sensor", "24:62:AB:01:02:03", "24:62:AB:01:02:04", "24:62:AB:01:02:05"), "cannot be read"),
    ],
)
def test_what_may_not_be_the_time_is_left_aloud(lines, reason, caplog):
    assert times_s(log(*lines)) is None
    assert reason in caplog.text


def test_a_column_called_time_comes_before_what_may_be_a_temperature():
    assert find_clock(log("time,T_min", "0,8", "90,11", "180,9")) == ["time"]


def test_times_of_day_run_on_past_midnight(caplog):
    assert np.diff(times_s(log("time", "23:59:00", "00:00:30", "00:02:00"))).tolist() == [90, 90]
    assert "row 3, column 'time': took this as the next day" in caplog.text


def test_a_bad_time_is_refused_with_its_place():
    with pytest.raises(UserError, match="row 3, column 'time': 'noon'"):
        times_s(log("time", "2024-01-31 11:00", "noon", "2024-01-31 13:00"))
