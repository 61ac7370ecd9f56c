import importlib
import sys
from pathlib import Path

import numba
import pytest

SOURCE = """
from olfactbot.jit import njit

@njit(cache=True)
def double(x):
    return 2 * x
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Gives the function as a new process would find it."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "doubling.py").write_text(SOURCE)

    def afresh():
        sys.modules.pop("doubling", None)
        return importlib.import_module("doubling").double

    yield afresh
    del sys.modules["doubling"]


def zero_the_middle(data):
    return data[: len(data) // 3] + bytes(40) + data[len(data) // 3 + 40 :]


@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-9], zero_the_middle])
def test_a_damaged_cache_is_mended(load, tmp_path, files, damage):
    load()(1)
    (path,) = tmp_path.rglob(files)
    path.write_bytes(damage(path.read_bytes()))
    for hits in (0, 1):
        double = load()
        assert (double(21), double.stats.cache_hits.total()) == (42, hits)


def test_code_for_other_types_is_never_run(load, tmp_path):
    load()(1), load()(1.5)
    whole, real = sorted(tmp_path.rglob("*.nbc"))
    real.write_bytes(whole.read_bytes())
    assert load()(1.25) == 2.5


def test_it_runs_where_no_cache_can_be_written(load, tmp_path, monkeypatch):
    # A file in a folder's place stops the superuser too.
    (tmp_path / "__pycache__").touch()
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "__pycache__"))
    assert load()(21) == 42
    assert not list(tmp_path.rglob("*.nbi"))


def test_it_runs_on_a_full_disk(load, monkeypatch):
    double = load()
    monkeypatch.setattr("os.replace", lambda *_: Path(__file__, "below").touch())
    assert double(21) == 42
