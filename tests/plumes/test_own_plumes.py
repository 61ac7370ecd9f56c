"""Recorded frames, and users' classes."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from olfactbot.airflow.wind import UniformWind
from olfactbot.errors import UserError
from olfactbot.plumes import recorded
from olfactbot.plumes.custom import CustomPlume
from olfactbot.plumes.recorded import RecordedPlume, load_recording
from olfactbot.rooms.room import Room

HERE = Path(__file__).parent
AXES = {"time_s": [5, 6, 8], "x_m": [0, 1, 3], "y_m": [0, 2], "z_m": [0, 1]}


def linear(time_s, x, y, z):
    return 1 + 2 * time_s + 3 * x + 5 * y + 7 * z


def frames(tmp_path, **changes):
    arrays = AXES | {"ethanol_mg_m3": linear(*np.meshgrid(*AXES.values(), indexing="ij"))} | changes
    np.savez(tmp_path / "frames.npz", **{name: array for name, array in arrays.items() if array is not None})
    return tmp_path / "frames.npz"


@pytest.mark.parametrize(
    ("loop", "elapsed_s", "shown_s"), [(True, 2, 7), (False, 99, 8), (True, 5.5, 5.5), (True, 4, 6.5)]
)
def test_frames_are_linear_in_space_and_time(tmp_path, loop, elapsed_s, shown_s):
    plume = RecordedPlume(load_recording(frames(tmp_path)), loop)
    plume.advance(elapsed_s)
    points = np.random.default_rng(0).uniform(0, (3, 2, 1), (20, 3))
    assert plume.concentration(points)[:, 0] == pytest.approx(linear(shown_s, *points.T))
    assert not plume.concentration(np.array([(4.1, 1, 0.5), (1, 1, -0.6)])).any()


def test_flat_frames_in_ppm_hold_at_every_height(tmp_path):
    path = frames(tmp_path, z_m=None, ethanol_mg_m3=None, CH4_ppm=np.full((3, 3, 2), 1000, np.int16))
    plume = RecordedPlume(load_recording(path))
    assert plume.gases == ("methane",)
    assert plume.concentration(np.array([(1, 1, 0), (1, 1, 9)])) == pytest.approx(667, rel=1e-3)


def test_a_recording_in_format_1_still_opens():
    plume = RecordedPlume(load_recording(HERE / "recording_1.npz"))
    assert plume.concentration(np.array([(2, 1, 0.5)])) == pytest.approx(linear(5, 2, 1, 0.5))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 2}, "upgrade"),
        ({"time_s": None}, "no array 'time_s'"),
        ({"x_m": [3, 1, 0]}, "x_m must be one row of rising numbers"),
        ({"x_m": ["a", "b", "c"]}, "x_m must hold only finite numbers"),
        ({"ethanol_mg_m3": None}, "holds no gas"),
        ({"ethanol_mg_m3": np.ones((3, 2, 3, 2))}, r"need \(3, 3, 2, 2\)"),
        ({"ethanol_mg_m3": np.full((3, 3, 2, 2), np.nan)}, "only finite numbers"),
        ({"ethanl_ppm": np.ones((3, 3, 2, 2))}, "Did you mean 'ethanol'"),
        ({"notes": np.array([{}], object)}, "not a whole NPZ file of numbers"),
    ],
)
def test_bad_frames_are_explained(tmp_path, changes, message):
    with pytest.raises(UserError, match=f"frames.npz.*{message}"):
        load_recording(frames(tmp_path, **changes))


def test_cut_and_oversized_files_are_refused(tmp_path, monkeypatch):
    path = frames(tmp_path)
    monkeypatch.setattr(recorded, "MAX_BYTES", 100)
    with pytest.raises(UserError, match="limit"):
        load_recording(path)
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(UserError, match="not a whole NPZ"):
        load_recording(path)


def test_the_example_plume_is_searched_from_the_command_line(olfactbot, tmp_path):
    shutil.copy(HERE.parents[1] / "examples/own_plume.py", tmp_path)
    sets = ["plume.kind=own_plume:Pulsing", "plume.options.period_s=4", "physics=kinematic"]
    done = olfactbot("search", "--json", *(f"--set={text}" for text in sets))
    assert json.loads(done.stdout)["outcome"] == "found"


FAULTY = """
class Base:
    gases = ("ethanol",)
    def __init__(self, sources, wind, room, rng): pass
    def advance(self, dt_s): pass
    def concentration(self, points_m): return points_m[:, :1]
class Flat(Base):
    def concentration(self, points_m): return points_m[:, 0]
class Negative(Base):
    def concentration(self, points_m): return -points_m[:, :1]
class Nameless(Base):
    gases = None
class Other: pass
"""


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("Flat", {}, r"must be \(2, 1\)"),
        ("Negative", {}, "negative or not finite"),
        ("Nameless", {}, "must name its gases"),
        ("Other", {}, "is not a plume"),
        ("Base", {"size": 1}, "unexpected keyword argument 'size'"),
    ],
)
def test_a_faulty_class_is_explained(tmp_path, monkeypatch, name, options, message):
    (tmp_path / "faulty.py").write_text(FAULTY)
    monkeypatch.syspath_prepend(tmp_path)
    room, rng = Room((0, 0, 0), (1, 1, 1)), np.random.default_rng(0)
    with pytest.raises(UserError, match=message):
        CustomPlume(f"faulty:{name}", options, [], UniformWind(1), room, rng).concentration(np.ones((2, 3)))
