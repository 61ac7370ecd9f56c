import json
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from olfactbot.controllers import Command
from olfactbot.errors import UserError
from olfactbot.experiments import compare as comparing
from olfactbot.experiments.search import search
from olfactbot.plugins import load_class

# With no limit, one job needs no process of its own, and so starts sooner.
compare = partial(comparing.compare, hang_s=0)
RAISING = {"controllers.Guess.raise_every": 4}


class Interruption:
    def __init__(self, share):
        self.share = share

    def __call__(self, done, detail):
        if done >= self.share:
            raise KeyboardInterrupt


def test_the_scores_follow_from_the_rows_and_the_rows_from_search(mine):
    (score,) = compare(["line.toml"], ["mine:Guess"], 30, seed=5, jobs=1, out="here").scores
    rows = pd.read_csv("here/episodes.csv")
    found = rows.outcome == "found"
    assert rows.seed.tolist() == list(range(5, 35))
    assert 0 < score.found_rate == found.mean() == pytest.approx(1 - score.wrong_rate - score.unsure_rate)
    assert score.unsure_rate == (rows.outcome == "unsure").mean()
    # A quick wrong answer is no better than a slow one.
    assert score.median_time_s == rows.time_s.where(found, 300).median() == 300
    assert score.mean_time_s == pytest.approx(rows.time_s.where(found, 300).mean())
    assert score.path_ratio == pytest.approx((rows.path_m / rows.shortest_m)[found].mean())
    assert score.covered_rate == (rows.error_m <= 0.8).mean() > score.found_rate
    assert (score.total_steps, score.median_error_m) == (
        rows.steps.sum(),
        pytest.approx(rows.error_m.median()),
    )
    assert search("line.toml", "mine:Guess", 12).episode.error_m == pytest.approx(rows.error_m[7], abs=1e-4)
    assert sorted(path.name for path in (mine / "here").iterdir()) == [
        "compare.png",
        "episodes.csv",
        "results.json",
        "scenario.toml",
    ]


def test_a_sweep_runs_every_combination_and_pairs_the_controllers_within_each(mine):
    sweeps = {"controllers.Guess.steps": np.array([3, 13]), "search.found_radius_m": [0.5, 9]}
    result = compare(["line.toml"], ["mine:Lost", "mine:Guess"], 2, sweeps=sweeps, jobs=1, out="here")
    assert [(*pair.sweep.values(), pair.mean_steps) for pair in result.differences] == [
        (3, 0.5, 0),
        (3, 9, 0),
        (13, 0.5, 10),
        (13, 9, 10),
    ]
    assert result.differences[-1].mean_time_s == pytest.approx(1)
    assert len(pd.read_csv("here/episodes.csv").groupby([*sweeps, "controller"])) == 8
    with Image.open("here/compare.png") as picture:
        assert len(picture.getcolors(10**6)) > 100


def test_cars_and_grids_share_one_run(mine):
    car, grid = compare(["line.toml", "grid-small"], ["infotaxis"], 1, jobs=1, out="here").scores
    rows = pd.read_csv("here/episodes.csv")
    assert (car.total_steps, grid.total_steps) == (rows.steps[0], rows.simulated_steps[1])
    assert rows.path_m.notna().tolist() == [True, False]


def test_a_controller_that_raises_or_gives_nan_fails_only_that_episode(mine):
    raising, lost = compare(
        ["line.toml"], ["mine:Guess", "mine:Lost"], 8, overrides=RAISING, jobs=1, out="o"
    ).scores
    rows = pd.read_csv("o/episodes.csv")
    failed = rows[rows.outcome == "error"]
    assert list(zip(failed.controller, failed.seed, strict=True)) == [
        ("mine:Guess", 1),
        ("mine:Guess", 5),
        ("mine:Lost", 2),
    ]
    assert raising.first_error.startswith("seed 1: RuntimeError: =boom, on purpose (mine.py, line")
    assert (raising.episodes, raising.outcomes["error"], "nan" in lost.first_error) == (8, 2, True)


def test_a_run_resumes_past_a_torn_batch_without_repeating_an_episode(mine, monkeypatch):
    def run(out, **more):
        return compare(
            ["line.toml"], ["mine:Guess", "mine:Lost"], 12, overrides=RAISING, jobs=1, out=out, **more
        )

    whole = run("whole")
    with pytest.raises(KeyboardInterrupt):
        run("parts", report=Interruption(0.3))
    journal = mine / "parts/unfinished/0.rows"
    journal.write_bytes(journal.read_bytes() + journal.read_bytes()[:70])
    monkeypatch.setenv("EPISODE_LOG", "log")
    resumed = run("parts")
    assert resumed == whole
    assert 7 < resumed.resumed == 24 - len((mine / "log").read_text().splitlines()) < 24
    assert (mine / "parts/episodes.csv").read_bytes() == (mine / "whole/episodes.csv").read_bytes()
    with pytest.raises(UserError, match="already exists"):
        run("parts")


def test_a_run_does_not_resume_after_its_settings_or_code_have_changed(mine):
    def run(**more):
        return compare(["line.toml"], ["mine:Guess"], 6, jobs=1, out="here", **more)

    with pytest.raises(KeyboardInterrupt):
        run(report=Interruption(0))
    with pytest.raises(UserError, match=r"differs in: scenarios\."):
        run(overrides=RAISING)
    (mine / "helper.py").write_text("MIDDLE_M = 3.1\n")
    with pytest.raises(UserError, match=r"differs in: your code\."):
        run()
    assert run(overwrite=True).resumed == 0


def test_two_runs_cannot_share_a_folder(mine):
    def intrude(done, detail):
        with pytest.raises(UserError, match="Another run"):
            compare(["line.toml"], ["mine:Guess"], 2, jobs=1, out="here")

    compare(["line.toml"], ["mine:Guess"], 2, jobs=1, out="here", report=intrude)
    assert json.loads((mine / "here/results.json").read_text())["results"][0]["episodes"] == 2


def test_a_class_from_a_script_reaches_the_workers(mine, monkeypatch):
    def act(self, observation):
        return Command(source=(2.5, 3))

    kind = type("Scripted", (), {"reset": lambda *_: None, "act": act, "__module__": "__main__"})
    monkeypatch.setattr("__main__.Scripted", kind, raising=False)
    one, two = (compare(["line.toml"], [kind], 6, jobs=jobs) for jobs in (1, 2))
    assert one == two
    assert set(two.scores[0].outcomes) == {"found", "wrong"}


def test_memory_does_not_grow_with_the_episodes(monkeypatch):
    monkeypatch.setattr("olfactbot.experiments.workers.MAX_BATCH", 500)
    monkeypatch.setattr("olfactbot.experiments.journal.BLOCK_ROWS", 500)
    peaks = []
    for episodes in (10, 4000, 40_000):
        tracemalloc.start()
        compare(["grid-small"], ["greedy", "voting"], episodes, overrides={"grid.dimensions": 1}, jobs=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 100_000


@pytest.mark.parametrize(
    ("arguments", "cure"),
    [
        ({"sweeps": {"wind.speed": [1]}}, "Did you mean 'speed_m_s'"),
        ({"sweeps": {"wind.speed_m_s": [1, 1]}}, "each given once"),
        ({"sweeps": {"wind.speed_m_s": [1]}, "overrides": {"wind.speed_m_s": 2}}, "both set and swept"),
        ({"sweeps": {"a": range(40), "b": range(40)}}, "1,600 cases"),
        ({"scenarios": ["breeze", "breeze"]}, "Two scenarios are called 'breeze'"),
        ({"hang_s": -1}, "or 0 for none"),
        ({"episodes": 0}, "between 1 and"),
        ({"jobs": 2, "scheduler": "tcp://127.0.0.1:1"}, "Give one of them"),
    ],
)
def test_mistakes_are_refused_before_any_work(mine, arguments, cure):
    with pytest.raises(UserError, match=cure):
        compare(**{"scenarios": ["breeze"], "controllers": ["mine:Crashing"], "out": "here"} | arguments)
    assert not (mine / "here").exists()


@pytest.mark.parametrize("text", ['{"mine": 1}', '{"form', "[]"])
def test_a_folder_that_is_no_journal_is_left_alone(mine, text):
    (mine / "here/unfinished").mkdir(parents=True)
    (mine / "here/unfinished/plan.json").write_text(text)
    with pytest.raises(UserError, match="in the way"):
        compare(["line.toml"], ["mine:Guess"], 2, jobs=1, out="here", overwrite=True)
    assert (mine / "here/unfinished/plan.json").read_text() == text


def test_search_replays_a_row_from_the_same_class(mine):
    guess, changes = load_class("mine:Guess"), {"controllers.Guess.x_m": 9}
    (score,) = compare(["line.toml"], [guess], 1, overrides=changes, jobs=1).scores
    episode = search("line.toml", guess, overrides=changes).episode
    assert episode.error_m == pytest.approx(score.median_error_m, abs=1e-4) and episode.error_m > 4
    (ready_made,) = compare("line.toml", guess(x_m=9), 1, jobs=1).scores
    assert ready_made.median_error_m == score.median_error_m
