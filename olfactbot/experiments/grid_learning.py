"""Teaching the planner, from its own searches, how many steps a belief has left.

This is TD(λ) with exact one-step averages: the target for a belief is one step, plus the network's guess for
every outcome of the move chosen there, plus a fading share of the TD errors that came later. The planner
starts out as infotaxis, and leans on the network more as that improves.
"""

from collections.abc import Callable, Mapping
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from olfactbot.controllers.grid.planner import CURIOSITY, make_plan
from olfactbot.controllers.grid.pooling import make_pooling
from olfactbot.controllers.grid.value import Value
from olfactbot.errors import UserError
from olfactbot.experiments.grid_rollout import lambda_returns, rollout
from olfactbot.files import claim_file
from olfactbot.gridworld.learning import ValueTrainer
from olfactbot.gridworld.problem import build_problem
from olfactbot.scenarios.grid import GridScenario, load_grid_scenario

RATE = 0.002
MIN_STEPS, MAX_STEPS, MAX_FEATURES = 10_000, 10**10, 4000
EXPLORATION, FIRST_CURIOSITY, TRACE = 0.03, 1.0, 0.6
MAX_ROLLOUT = 2000
FIRST_SEED = 2**62
"""Far from the seeds that policies are scored on."""


def learn(
    scenario: str | Path | GridScenario,
    steps: int = 1_000_000,
    seed: int = 0,
    *,
    overrides: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    report: Callable[[float, str], None] = lambda done, detail: None,
) -> Value:
    """Train the planner's value network on a grid scenario, on one core.

    Args:
        scenario: A built-in name, a TOML file or a loaded scenario.
        steps: How many simulated steps to learn from.
        seed: The same seed gives the same network.
        overrides: Changes to the scenario, by dotted key.
        out: The file to save the network in.
        overwrite: Whether to replace that file.
        report: It is called with the steps done and a line of detail.
    """
    if not MIN_STEPS <= steps <= MAX_STEPS:
        raise UserError(f"Give between {MIN_STEPS:,} and {MAX_STEPS:,} steps, not {steps:,}.")
    grid = load_grid_scenario(scenario, overrides).grid
    problem = build_problem(grid)
    shape = tuple(problem.shape.tolist())
    pooling, rng = make_pooling(problem, shape), np.random.default_rng(seed)
    if len(pooling.distances) > MAX_FEATURES:
        raise UserError(
            f"A grid of {' x '.join(map(str, shape))} is too large to learn. Lower grid.lambda_cells."
        )
    if out:
        claim_file(Path(out), overwrite)

    trainer = ValueTrainer(len(pooling.distances) + 1, rng)
    longest, typical_length, predicted = min(MAX_ROLLOUT, problem.step_limit), 100.0, 0.0
    with threadpool_limits(1):
        for episode in count(FIRST_SEED + int(rng.integers(2**61))):
            if (share := trainer.seen / steps) >= 1:
                break
            plan = make_plan(pooling, trainer.layers, _anneal(FIRST_CURIOSITY, CURIOSITY, share / 0.3))
            search = rollout(problem, plan, episode, EXPLORATION, rng.random() / 2, longest)
            typical_length += 0.01 * (len(search.left) - typical_length)
            predicted += 0.01 * (search.expected[0] - predicted)
            # A long trace finds the level of the estimates quickly. A short one gets their small
            # differences right, and those choose the moves.
            trace = 1 - _anneal(min(7 / typical_length, 1 - TRACE), 1 - TRACE, share / 0.5)
            trainer.store(search.features[:-1], search.distances[:-1], lambda_returns(search, trace))
            trainer.fit(RATE * min(1, 1.5 * (1.01 - share)))
            report(trainer.seen, f"expects {predicted:.1f} steps")
    value = Value(grid, shape, trainer.layers)
    if out:
        value.save(out)
    return value


def _anneal(first: float, last: float, share: float) -> float:
    return first * (last / first) ** min(share, 1)
