import os
import subprocess
import sys
import time

import pandas as pd
import pytest

from olfactbot.errors import UserError
from olfactbot.experiments.compare import compare
from olfactbot.experiments.pulse import OwnClock


def test_each_kind_of_hang_is_named_and_fails_only_its_episode(mine, caplog, monkeypatch):
    monkeypatch.setattr("olfactbot.experiments.workers.QUIET_S", 0.1)

    def note_progress(done, detail):
        if "hung" not in caplog.text:
            before_a_hang.append(round(10 * done))

    before_a_hang = []
    options = {"overrides": {"search.found_radius_m": 20}, "report": note_progress}
    (score,) = compare(["line.toml"], ["mine:Hanging"], 10, jobs=2, hang_s=1, out="o", **options).scores
    rows = pd.read_csv("o/episodes.csv")
    assert rows.outcome.tolist() == 5 * ["found"] + 3 * ["error"] + 2 * ["found"]
    assert score.first_error.startswith("seed 5: hung: one step took over 1 s (mine.py, line")
    assert all(f"mine:Hanging in line, seed {seed}, hung" in caplog.text for seed in (5, 6, 7))
    assert "Waiting for mine:Hanging in line, seed" in caplog.text
    assert max(before_a_hang) >= 5


def test_an_episode_may_outlast_the_limit_if_its_steps_do_not(mine):
    (car,) = compare(["line.toml"], ["mine:Slow"], 1, seed=2, jobs=1, hang_s=1).scores
    (grid,) = compare(["grid-small"], ["mine:Pacer"], 2, jobs=1, hang_s=1).scores
    assert car.first_error is None
    assert grid.outcomes["error"] == 1 and grid.first_error.startswith("seed 1: hung")


def test_one_job_in_python_runs_in_the_callers_process(mine):
    import helper

    helper.MIDDLE_M = -50.0
    (score,) = compare(["line.toml"], ["mine:Guess"], 2, jobs=1).scores
    assert score.median_error_m > 50


def test_a_controller_that_always_hangs_stops_the_run_and_a_longer_limit_tries_again(mine):
    def run(hang_s):
        slow = {"controllers.Guess.pause_s": 1}
        return compare(["line.toml"], ["mine:Guess"], 4, overrides=slow, jobs=2, hang_s=hang_s, out="o")

    with pytest.raises(UserError, match=r"mine:Guess hung in each of its first 3 .* raise `hang_s`"):
        run(0.3)
    result = run(30)
    assert (result.resumed, result.scores[0].first_error) == (0, None)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="only Linux reports the wait for a core")
def test_time_spent_queueing_for_a_core_is_not_counted():
    spinners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(4)]
    try:
        for spinner in spinners:
            os.sched_setaffinity(spinner.pid, [min(os.sched_getaffinity(0))])
        clock, started = OwnClock(spinners[0].pid), time.monotonic()
        while clock.read_s() < 0.25:
            time.sleep(0.05)
        assert time.monotonic() - started > 0.5
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()
