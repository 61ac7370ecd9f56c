import json

import pandas as pd
import pytest

from olfactbot.errors import UserError
from olfactbot.experiments.compare import compare
from olfactbot.experiments.parameters import parse_ranges
from olfactbot.experiments.tune import tune

# The source stays near x = 4.3, and a guess within 0.5 m finds it.
FAR = {"sources.0.x_m": [4.2, 4.4]}


def test_tuning_finds_the_known_optimum_and_judges_it_on_other_seeds(mine, monkeypatch):
    monkeypatch.setenv("EPISODE_LOG", "log")
    tuning = tune(
        ["line.toml"], "mine:Guess", episodes=3, held_out=20, overrides=FAR, jobs=1, hang_s=0, out="here"
    )
    assert tuning.tuned == {"x_m": pytest.approx(4.3, abs=0.5), "steps": 1}
    before, tuned = tuning.held_out.scores
    assert (before.found_rate, tuned.found_rate > 0.5, tuning.confirmed) == (0, True, True)

    seeds = [int(line.split()[1]) for line in (mine / "log").read_text().splitlines()]
    assert (set(seeds[:-40]), set(seeds[-40:])) == ({0, 1, 2}, set(range(3, 23)))
    candidates = pd.read_csv("here/candidates.csv", float_precision="round_trip")
    assert len(candidates) == len(seeds[:-40]) / 3 <= 61
    assert (candidates.tuning_cost[0], candidates.tuning_cost.min()) == (300, tuning.cost_tuned)
    (again,) = compare(
        ["line.toml"], ["mine:Guess"], 20, 3, overrides=FAR | tuning.overrides, jobs=1, hang_s=0
    ).scores
    assert again.mean_time_s == tuned.mean_time_s


def test_one_value_must_serve_every_scenario(mine):
    sweeps = {"sources.0.x_m": [1.6, 2.4]}
    tuning = tune(
        ["line.toml"], "mine:Guess", {"x_m": (1.5, 2.6)}, 1, held_out=2, sweeps=sweeps, jobs=1, hang_s=0
    )
    assert tuning.tuned["x_m"] == pytest.approx(2, abs=0.1)
    assert [score.found_rate for score in tuning.held_out.scores] == [0, 1, 1, 1]


def test_values_that_nothing_beats_are_kept(mine):
    tuning = tune(
        ["line.toml"], "mine:Guess", {"steps": (4, 9)}, 4, candidates=9, held_out=2, jobs=1, hang_s=0
    )
    assert (tuning.overrides, tuning.as_json()["parameters"]) == ({}, {"steps": 3})
    assert not tuning.confirmed


def test_an_interrupted_tuning_resumes_to_the_same_result(mine):
    def run(**more):
        return tune(["line.toml"], "mine:Guess", None, 2, candidates=15, held_out=2, jobs=1, hang_s=0, **more)

    def interrupt(done, detail):
        if done > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(out="here", report=interrupt)
    resumed = run(out="here")
    assert resumed == run()
    assert resumed.held_out.resumed > 10


def test_the_command_tunes_a_built_in_controller(olfactbot, tmp_path):
    done = olfactbot(
        *("tune", "breeze", "--controller", "zigzag", "--parameter", "first_angle_deg=35,55", "--jobs", 1),
        *("--set", "controllers.zigzag.first_angle_deg=85", "--set", "physics=kinematic"),
        *("--candidates", 3, "--episodes", 2, "--held-out", 2),
    )
    result = json.loads((tmp_path / "runs/tune-1/results.json").read_text())
    assert result["parameters_before"] == {"first_angle_deg": 85}
    assert (
        f"--set controllers.zigzag.first_angle_deg={result['parameters']['first_angle_deg']}" in done.stdout
    )


@pytest.mark.parametrize(
    ("controller", "parameter", "cure"),
    [
        ("mine:Guess", "x_m=3,1", "the lower first"),
        ("mine:Guess", "x_m=1", "two finite numbers"),
        ("mine:Guess", "x_m=a,b", "NAME=LOW,HIGH"),
        ("mine:Guess", "xm", "Did you mean 'x_m'"),
        ("mine:Guess", "y_m=1,2", "unexpected keyword"),
        ("zigzag", "first_step_m=0,2", "greater than or equal to 0.1"),
    ],
)
def test_a_bad_range_is_refused(mine, controller, parameter, cure):
    with pytest.raises(UserError, match=cure):
        tune(["line.toml"], controller, parse_ranges([parameter]), jobs=1, hang_s=0)
