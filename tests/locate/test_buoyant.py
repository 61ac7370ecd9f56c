"""Hits, the filter that follows them, and live feeds."""

import json
import os
import pty
import threading
import tty
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from olfactbot.calibration.linear import LinearCalibration
from olfactbot.dispersion.buoyant import BuoyantResponse
from olfactbot.errors import UserError
from olfactbot.inference.hit_filter import HitFilter
from olfactbot.inference.source_estimate import Source
from olfactbot.locating.buoyant import Hits
from olfactbot.locating.feeds import Rows, growing_file, serial_port
from olfactbot.locating.live import follow
from olfactbot.locating.locate import locate
from olfactbot.locating.problem import box_around, make_box
from olfactbot.readings.columns import Given
from olfactbot.readings.hits import HitCounter
from olfactbot.tables import read_table

BOX, TRUTH, NAMES = (0, 2.56, 0, 2.56), Source(0.98, 1.28), [f"s{n}" for n in range(9)]


@pytest.fixture
def places(table, cross):
    return table({"sensor": NAMES, "x_m": cross[:, 0], "y_m": cross[:, 1]}, "sensors.csv")


def shape(cross):
    return np.exp(-((cross[:, :2] - TRUTH[:2]) ** 2).sum(axis=1) / 0.8**2)


def lines(cross, count):
    rows = np.random.default_rng(0).poisson(2 * shape(cross), (count, 9))
    return "".join(",".join(map(str, row)) + "\r\n" for row in rows).encode()


def test_all_the_gas_passes_through_the_plane():
    plane = np.stack(np.meshgrid(*[np.arange(-5, 5, 0.05)] * 2, [2.0]), axis=-1).reshape(-1, 3)
    assert 0.3 * BuoyantResponse(0.3, 0.8)(np.zeros((1, 3)), plane).sum() * 0.05**2 == pytest.approx(1)


@given(st.integers(1, 9), st.lists(st.integers(0, 30), max_size=5))
def test_hits_do_not_depend_on_how_rows_arrive(window, cuts):
    readings = np.random.default_rng(0).uniform(-1, 9, (30, 2))
    readings[5:9, 0] = np.nan
    counter = HitCounter(2, window, 2)
    pieces = np.vstack([counter(block) for block in np.split(readings, sorted(cuts))])
    np.testing.assert_array_equal(pieces, HitCounter(2, window, 2)(readings))


def test_the_cross_is_near_the_best_possible(cross):
    errors = []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        found = HitFilter(cross, make_box(box_around(cross), BOX, None), rng)
        for hits in rng.poisson(2000 / 80**2 * shape(cross), (1000, 9)):
            found.count(hits, np.ones(9))
        errors.append(np.linalg.norm(np.array(found.posterior(0).estimate_m) - TRUTH[:2]) / 0.6)
    assert 0.03 < np.mean(errors) < 0.062


def test_raw_ohms_are_calibrated_averaged_and_thresholded(table, cross, places, tmp_path):
    rng = np.random.default_rng(0)
    gains, zeros = rng.uniform(0.9, 4, 9), rng.uniform(50, 18_000, 9)
    fit = LinearCalibration(
        inputs=NAMES, alpha=gains, beta=zeros, alpha_error=gains, beta_error=gains, cycles=5
    )
    fit.save(tmp_path / "linear.json")
    ohms = (
        zeros
        + (3000 * shape(cross) * rng.exponential(size=(1000, 9)) + rng.normal(0, 200, (1000, 9))) / gains
    )
    told = Given(sensors=places, calibration=tmp_path / "linear.json")
    found = locate(
        table(dict(zip(NAMES, ohms.T, strict=True))), BOX, given=told, hits=Hits(500), out=tmp_path / "out"
    )
    assert found.detected and found.errors(TRUTH).horizontal_m < 0.06
    assert found.summary()["rate_g_s"] is None


def test_the_rise_speed_gives_a_rate(table, cross, places):
    mg_m3 = 40 * BuoyantResponse(0.25, 0.8)(np.array([TRUTH[:3]]), cross).repeat(200, axis=0)
    path = table({f"{name}_mg_m3": values for name, values in zip(NAMES, mg_m3.T, strict=True)})
    found = locate(path, BOX, given=Given(sensors=places), hits=Hits(1, rise_m_s=0.25))
    assert found.estimate.rate_g_s == pytest.approx(0.04, rel=0.1)


@pytest.mark.parametrize("mean", [0, 0.3])
def test_hits_that_fall_evenly_are_no_source(table, places, mean):
    path = table(dict(zip(NAMES, np.random.default_rng(0).poisson(mean, (9, 500)), strict=True)))
    assert not locate(path, BOX, given=Given(sensors=places), hits=Hits(1, 1)).detected


def test_lines_are_read_however_they_are_cut():
    text = b"\xffboot\n1 2 3\n4,5\nTime;C;b (ppm);A\r\n12:00;1,5;-9;3\r\n12:01;7"
    rows = Rows(["a", "b", "c"], ("-9",))
    read = np.vstack([rows(text[at : at + 3]) for at in range(0, len(text), 3)])
    np.testing.assert_array_equal(read, [[1, 2, 3], [3, np.nan, 1.5]])
    assert rows.skipped == 2


def test_live_rows_that_each_hold_one_reading_are_refused():
    with pytest.raises(UserError, match="a column for each sensor"):
        Rows(["a", "b", "c"], ())(b"time_s,sensor,ppm\n1,a,7\n")


def test_a_growing_file_is_followed_even_when_it_starts_again(tmp_path, monkeypatch):
    (path := tmp_path / "log.csv").write_bytes(b"1,2,3\n4,")
    feed, rows = growing_file(path), Rows(["a", "b", "c"], ())
    assert rows(next(feed)).tolist() == [[1, 2, 3]]
    with path.open("ab") as file:
        file.write(b"5,6\n")
    assert rows(next(feed)).tolist() == [[4, 5, 6]]
    path.write_bytes(b"7,8,9\n")
    assert rows(next(feed) + next(feed)).tolist() == [[7, 8, 9]]
    path.unlink()
    logger = SimpleNamespace(sleep=lambda _: path.write_bytes(b"10,11,12\n"))
    monkeypatch.setattr("olfactbot.locating.feeds.time", logger)
    assert rows(next(feed) + next(feed)).tolist() == [[10, 11, 12]]


def test_the_command_follows_a_file(olfactbot, cross, places, tmp_path):
    (tmp_path / "log.csv").write_bytes(",".join(NAMES).encode() + b"\n" + lines(cross, 300))
    words = "--sensors", places, "--threshold", 1, "--window", 1, "--follow", "--seconds", 0.3, "--out", "out"
    done = olfactbot("locate", "log.csv", *words, "--truth", "0.98,1.28", "--json")
    assert json.loads(done.stdout)["horizontal_m"] < 0.06 and "300 rows" in done.stderr


def test_a_serial_port_that_is_unplugged_loses_nothing(cross, places, tmp_path):
    far, near = pty.openpty()
    tty.setraw(near)

    def feed():
        """Send once the port is open, and unplug once all has come."""
        port, sent, got = serial_port(os.ttyname(near), 115_200), lines(cross, 300), 0
        yield next(port)
        threading.Thread(target=os.write, args=(far, sent), daemon=True).start()
        while got < len(sent):
            got += len(chunk := next(port))
            yield chunk
        os.close(far)
        yield from port

    found = follow(feed(), Given(sensors=places), Hits(1, 1), BOX, out=tmp_path / "out", seconds=60)
    os.close(near)
    assert found.errors(TRUTH).horizontal_m < 0.06
    assert len(read_table(tmp_path / "out/received.csv")) == 300


def test_ctrl_c_still_gives_the_result_and_silence_an_error(cross, places, tmp_path):
    def feed(chunk):
        yield chunk
        raise KeyboardInterrupt

    told = Given(sensors=places), Hits(1, 1), BOX
    with pytest.raises(UserError, match="No readings came"):
        follow(feed(b"1,2\n"), *told, out=tmp_path / "out")
    assert follow(feed(lines(cross, 100)), *told, out=tmp_path / "out").detected


def test_a_new_result_is_parted_from_a_live_runs_track_but_not_from_its_readings(cross, places, tmp_path):
    out, given, hits = tmp_path / "out", Given(sensors=places), Hits(1, 1)
    follow((chunk for chunk in [lines(cross, 100)]), given, hits, BOX, out=out)
    locate(out / "received.csv", BOX, given=given, hits=hits, out=out, overwrite=True)
    assert (out / "received.csv").exists() and not (out / "track.csv").exists()
    assert [path.name for path in (out / "earlier-1").iterdir()] == ["track.csv"]
