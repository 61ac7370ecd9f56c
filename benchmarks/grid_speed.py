"""Microseconds of CPU a step on the grid benchmark, through each interface."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from olfactbot.controllers.grid import GridBelief, GridProblem
from olfactbot.envs.grid import GridEnv
from olfactbot.experiments.compare import compare

EPISODES = {"grid-small": 8000, "grid-large": 2000}
"""About a second of infotaxis."""


class PythonInfotaxis:
    def reset(self, problem: GridProblem, seed: int) -> None:
        pass

    def act(self, belief: GridBelief) -> int:
        return int(belief.expected_information_bits().argmax())


def microseconds(work: Callable[[int], int], amount: int) -> float:
    """`work` returns the steps that it took. Its first call compiles."""
    work(2)
    start = sum(os.times()[:4])
    steps = work(amount)
    return (sum(os.times()[:4]) - start) / steps * 1e6


def through_compare(scenario: str, policy: str | type, episodes: int) -> int:
    return compare([scenario], [policy], episodes, jobs=1).scores[0].total_steps


def through_the_command(scenario: str, episodes: int) -> int:
    """With its start-up, its table of episodes and its picture."""
    command = [Path(sys.executable).with_name("olfactbot"), "compare", scenario, "--controller", "infotaxis"]
    with tempfile.TemporaryDirectory() as folder:
        options = ["--episodes", str(episodes), "--jobs", "1", "--json", "--out", folder]
        printed = subprocess.run([*command, *options], check=True, capture_output=True).stdout
    return json.loads(printed)["results"][0]["total_steps"]


def in_gymnasium(scenario: str, steps: int) -> int:
    env = GridEnv(scenario)
    env.reset(seed=0)
    for move in np.random.default_rng(0).integers(4, size=steps).tolist():
        if any(env.step(move)[2:4]):
            env.reset()
    return steps


if __name__ == "__main__":
    for scenario, episodes in EPISODES.items():
        run = partial(through_compare, scenario)
        figures = {
            "infotaxis": microseconds(partial(run, "infotaxis"), episodes),
            "space-aware": microseconds(partial(run, "space-aware"), episodes // 5),
            "planner": microseconds(partial(run, "planner"), episodes // 15),
            "infotaxis in Python": microseconds(partial(run, PythonInfotaxis), episodes // 15),
            "gymnasium step": microseconds(partial(in_gymnasium, scenario), 10_000),
            "infotaxis, whole command": microseconds(partial(through_the_command, scenario), 4 * episodes),
        }
        print(
            f"{scenario}:", ", ".join(f"{name} {figure:.1f}" for name, figure in figures.items()), flush=True
        )
