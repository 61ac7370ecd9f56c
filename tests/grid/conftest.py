import runpy
from pathlib import Path

import pytest

from olfactbot.gridworld.problem import build_problem
from olfactbot.scenarios.grid import load_grid_scenario


@pytest.fixture(scope="session")
def oracle_for():
    plain = runpy.run_path(Path(__file__).with_name("oracle.py"))["PlainGrid"]
    return lambda p: plain(tuple(p.shape), p.levels, p.lambda_cells, p.intensity, p.windy)


@pytest.fixture(scope="session")
def problem_for():
    def build(name, **changes):
        overrides = {f"grid.{key}": value for key, value in changes.items()}
        return build_problem(load_grid_scenario(name, overrides).grid)

    return build
