import json
import os
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest

from olfactbot.errors import UserError
from olfactbot.experiments.real_search import real_search
from olfactbot.experiments.replay import plot_run, replay
from olfactbot.experiments.run_log import load_run
from olfactbot.hardware.faults import CarFault

SAVED = Path(__file__).with_name("run_format_1")


def search(rig, out, **options):
    return real_search(rig.scenario, rig.port(), out, profile=rig.profile, **options)


def at_2_s(action):
    return lambda seen, command: action() if seen.time_s == pytest.approx(2, abs=0.04) else None


@pytest.fixture
def run(tmp_path):
    return Path(shutil.copytree(SAVED, tmp_path / "run"))


def test_a_replay_repeats_the_run_exactly_and_another_controller_does_not(rig, tmp_path):
    walled = rig(scenario="floor", seed=4, overrides={"tolerances.overstep_m": 100})
    episode = search(walled, tmp_path, seed=4).episode
    logged = load_run(tmp_path)
    assert (logged.header.declared_m, logged.header.ending) == (episode.declared_m, episode.summary)
    again = replay(logged, out=tmp_path / "again")
    assert (again.outcome, again.declared_m, again.differs_from_s) == ("declared", episode.declared_m, None)
    assert (tmp_path / "again/search.png").stat().st_size > 10_000
    other = replay(logged, "zigzag")
    assert other.differs_from_s < 2 and other.same_ppm


def test_a_replay_says_when_it_lacks_the_runs_calibration(rig, tmp_path, olfactbot):
    def keen(responses):
        return 50 * np.abs(responses[..., [1, 4]] - 1)

    search(rig(overrides={"search.time_limit_s": 3}), tmp_path / "run", calibration=keen)
    assert replay(load_run(tmp_path / "run"), calibration=keen).same_ppm
    done = olfactbot("car", "replay", "run", "--json")
    assert "give the --calibration" in done.stderr and not json.loads(done.stdout)["same_ppm"]


def interrupt(board):
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("mishap", "error", "words"),
    [
        (lambda board: board.reset(), CarFault, "restarted"),
        (lambda board: board.force_pin(0, 0), CarFault, "is dead"),
        (lambda board: board.force_pin(0, 5), CarFault, "is saturated"),
        (lambda board: board.cut_line(), CarFault, "has not answered"),
        (lambda board: 1 / 0, ZeroDivisionError, "division by zero"),
        (interrupt, KeyboardInterrupt, "KeyboardInterrupt"),
    ],
)
def test_the_log_survives_and_says_what_happened(rig, tmp_path, mishap, error, words):
    rig = rig()
    with pytest.raises(error):
        search(rig, tmp_path, watchers=[at_2_s(lambda: mishap(rig.board))])
    logged = load_run(tmp_path)
    assert words in logged.header.ending and len(logged.observations()) >= 21
    assert (tmp_path / "search.png").exists() and not any(rig.board.duties)


def test_each_step_is_in_the_file_before_the_car_takes_it_and_is_pushed_to_the_disk(
    rig, tmp_path, monkeypatch
):
    synced = threading.Event()
    monkeypatch.setattr(os, "fsync", lambda file: synced.set())

    def look():
        logged = load_run(tmp_path)
        assert (logged.header.ending, len(logged.table)) == ("cut short", 21)
        assert synced.wait(60)

    overrides = {"search.time_limit_s": 4}
    assert search(rig(overrides=overrides), tmp_path, watchers=[at_2_s(look)]).episode.outcome == "unsure"


def test_an_earlier_run_is_kept_unless_overwriting_is_asked_for_and_the_car_gets_going(rig, run):
    rig, before = rig(), (run / "trajectory.csv").read_bytes()
    with pytest.raises(UserError, match="already exists"):
        real_search("breeze", "no port", run)
    rig.board.force_pin(0, 0)
    with pytest.raises(CarFault):
        search(rig, run, overwrite=True)
    with pytest.raises(UserError, match="the log itself"):
        replay(load_run(run), out=run, overwrite=True)
    assert (run / "trajectory.csv").read_bytes() == before


def test_a_saved_log_in_format_1_opens_even_with_its_last_row_torn(run):
    whole = load_run(run / "trajectory.csv").observations()
    assert (len(whole), whole[-1].time_s, whole[0].pose.x_m) == (21, 2, 3.5)
    (run / "trajectory.csv").write_bytes((run / "trajectory.csv").read_bytes()[:-70])
    torn = load_run(run)
    assert len(torn.observations()) == 20 and len(replay(torn).trajectory.rows) > 10
    plot_run(torn, run / "search.png")
    assert (run / "search.png").stat().st_size > 10_000


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 2}, "upgrade"),
        ({"baseline_volts": [1]}, "each channel"),
        ({"map": {"low_m": [0, 0, 0], "high_m": [-1, 1, 1], "floor_m": 0, "boxes_m": []}}, "exceed"),
        ({"start": "here"}, "start"),
        ({"controller": "os:system"}, "Name it with `controller`"),
    ],
)
def test_a_bad_header_is_refused(run, changes, message):
    (run / "run.json").write_text(json.dumps(json.loads((run / "run.json").read_text()) | changes))
    with pytest.raises(UserError, match=message):
        replay(load_run(run))


def test_rows_out_of_order_and_a_folder_with_no_log_are_refused(run):
    header, first, second, *rest = (run / "trajectory.csv").read_text().splitlines()
    (run / "trajectory.csv").write_text("\n".join([header, second, first, *rest]))
    with pytest.raises(UserError, match=r"row 3.*time must rise"):
        replay(load_run(run))
    with pytest.raises(UserError, match="search --port"):
        load_run(run.parent)


@pytest.mark.parametrize("x_m", [1e300, 1e8])
def test_an_impossible_number_in_a_log_is_refused_with_its_place(run, x_m):
    text = (run / "trajectory.csv").read_text()
    (run / "trajectory.csv").write_text(text.replace(",3.5,", f",{x_m},", 1))
    with pytest.raises(UserError, match=r"row 2, column 'x_m'.*Delete that row"):
        replay(load_run(run))
