import shutil
from pathlib import Path

import pytest

from olfactbot.errors import UserError
from olfactbot.experiments.real_search import real_search
from olfactbot.experiments.replay import replay
from olfactbot.experiments.run_log import load_run
from olfactbot.experiments.search import search
from olfactbot.hardware.faults import CarFault
from olfactbot.messages import Command

SAVED = Path(__file__).with_name("run_format_1")
BRIEF = {"physics": "kinematic", "search.time_limit_s": 1}
ALWAYS = {"trajectory.csv", "search.png", "notes.txt"}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def old(tmp_path):
    folder = Path(shutil.copytree(SAVED, tmp_path / "old"))
    for name in ("search.png", "search.gif", "gas_map.npz", "notes.txt"):
        (folder / name).write_text("old")
    return folder


def drive(rig, out, controller="zigzag", **options):
    return real_search(
        rig.scenario, rig.port(), out, controller, profile=rig.profile, overwrite=True, **options
    )


@pytest.mark.parametrize("kind", ["simulated", "real", "replay"])
def test_a_new_run_leaves_nothing_of_the_old_one_and_all_else(rig, old, kind):
    before = contents(old)
    if kind == "simulated":
        search("floor", "zigzag", overrides=BRIEF, out=old, overwrite=True)
    elif kind == "real":
        drive(rig(overrides=BRIEF), old)
    else:
        replay(load_run(SAVED), "zigzag", out=old, overwrite=True)
    more = {"simulated": {"gas_map.npz"}, "real": {"gas_map.npz", "run.json"}, "replay": set()}[kind]
    assert set(contents(old)) == ALWAYS | more | ({"scenario.toml"} if "gas_map.npz" in more else set())
    assert dict(contents(old).items() & before.items()) == {"notes.txt": b"old"}


def test_another_programs_files_stay(tmp_path):
    theirs = {"run.json": b'{"format": 1}', "search.gif": b"theirs"}
    for name, data in theirs.items():
        (tmp_path / name).write_bytes(data)
    search("floor", "zigzag", overrides=BRIEF, out=tmp_path, overwrite=True)
    assert theirs.items() <= contents(tmp_path).items()


def test_what_is_left_of_a_run_is_not_joined_unasked(tmp_path):
    shutil.copy(SAVED / "run.json", tmp_path)
    with pytest.raises(UserError, match=r"run\.json already exists"):
        search("floor", "zigzag", overrides=BRIEF, out=tmp_path)


class Absurd:
    def reset(self, mission, seed):
        pass

    def act(self, observation):
        return Command(float("nan"))


def test_the_old_run_outlives_a_new_one_that_never_starts(rig, old, monkeypatch):
    before, dead = contents(old), rig()
    dead.board.force_pin(0, 0)
    with pytest.raises(CarFault):
        drive(dead, old)
    with pytest.raises(UserError, match="finite"):
        drive(rig(), old, Absurd())
    monkeypatch.setattr("olfactbot.plots.search.draw_search", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        search("floor", "zigzag", overrides=BRIEF, out=old, overwrite=True)
    assert contents(old) == before


def test_a_real_run_that_is_cut_short_keeps_no_old_gas_map(rig, old):
    with pytest.raises(ZeroDivisionError):
        drive(rig(), old, watchers=[lambda seen, _: 1 / (seen.time_s < 0.5)])
    assert set(contents(old)) == ALWAYS | {"run.json"}
