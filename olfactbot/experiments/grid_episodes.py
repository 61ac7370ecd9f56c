"""Whole searches on a grid, scored as the published benchmark scores them.

A search does not stop when it reaches the source. It notes the step, the source is drawn afresh from the
belief, and it goes on, keeping account of the chance that it would still be looking. So each seed gives one
real search, and also an estimate of the mean with less noise, and of failures as rare as one in a million.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from olfactbot.arrays import Floats, Ints
from olfactbot.controllers.grid.protocol import CompiledPolicy, GridPolicy, choose
from olfactbot.controllers.grid.registry import BUILT_IN, make_policy
from olfactbot.errors import UserError
from olfactbot.experiments.episode import describe, parameters_for
from olfactbot.gridworld.belief import CERTAIN
from olfactbot.gridworld.kernels import compiled
from olfactbot.gridworld.problem import GridProblem, build_problem
from olfactbot.gridworld.world import advance, begin, check_seed, count_hits, is_stuck, place_source
from olfactbot.scenarios.grid import GridScenario

DEFAULT_POLICIES = ("infotaxis", "space-aware")
OUTCOMES = np.array(["found", "timeout", "stuck", "error"])
FOUND, TIMEOUT, STUCK, ERROR = range(4)
SURELY_FOUND = 1e-6
"""The accounting ends when the chance of still looking is this small."""


class GridEpisodes(NamedTuple):
    """An entry for each seed."""

    outcome: NDArray[np.str_]
    steps: Ints
    """To the source that was first drawn, or until the search gave up."""
    shortest_steps: Ints
    simulated_steps: Ints
    found_probability: Floats
    mean_steps: Floats
    """Given that the source is found. Their mean, weighted by `found_probability`, is the published one."""
    error: NDArray[np.object_]


def policy_for(scenario: GridScenario, name: str, rivals: Sequence[str] = ()) -> GridPolicy:
    """One of ours is also reset, which checks that it can play on this grid."""
    policy = make_policy(name, parameters_for(scenario, name, [*BUILT_IN, *rivals]))
    problem = build_problem(scenario.grid)
    if isinstance(policy, CompiledPolicy):
        policy.reset(problem, 0)
    return policy


def run_grid_batch(
    scenario: GridScenario, name: str, seeds: range, rivals: Sequence[str] = ()
) -> GridEpisodes:
    """Each result depends on its seed alone. `rivals` may have parameters in the scenario too.

    >>> from olfactbot.scenarios.grid import load_grid_scenario
    >>> run_grid_batch(load_grid_scenario("grid-small"), "infotaxis", range(2)).outcome.tolist()
    ['found', 'found']
    """
    for seed in (*seeds[:1], *seeds[-1:]):
        check_seed(seed)
    problem, policy = build_problem(scenario.grid), policy_for(scenario, name, rivals)
    results, errors = np.zeros((6, len(seeds))), np.full(len(seeds), "", object)
    if name in BUILT_IN and isinstance(policy, CompiledPolicy):
        _play_all(problem, policy.rule, np.arange(len(seeds)) * seeds.step + seeds.start, results)
    else:
        for number, seed in enumerate(seeds):
            try:
                # A new policy each time, so that nothing it keeps can tie a result to the batching.
                policy = policy_for(scenario, name, rivals)
                policy.reset(problem, seed)
                results[:, number] = _play.py_func(problem, policy, seed)
            except UserError:
                raise
            except (Exception, SystemExit) as error:
                results[0, number], errors[number] = ERROR, describe(error)
    outcome, steps, shortest, simulated = results[:4].astype(np.int64)
    return GridEpisodes(OUTCOMES[outcome], steps, shortest, simulated, results[4], results[5], errors)


@compiled
def _play_all(problem: GridProblem, rule: Any, seeds: Ints, results: Floats) -> None:
    for number, seed in enumerate(seeds):
        for column, value in enumerate(_play(problem, rule, seed)):
            results[column, number] = value


@compiled
def _play(problem: GridProblem, policy: Any, seed: int) -> tuple[float, ...]:
    """Compiled for a built-in policy's rule, and run as it stands for a policy in Python."""
    world = begin(problem, seed)
    shortest = 0
    for axis in range(len(world.source)):
        shortest += abs(world.source[axis] - problem.start[axis])
    step = found_at = 0
    found = weighted_steps = 0.0
    while step < problem.step_limit and not is_stuck(world):
        step += 1
        reached, chance = advance(world, choose(policy, world.belief, seed))
        weighted_steps += step * (1 - found) * chance
        found += (1 - found) * chance
        if reached and not found_at:
            found_at = step
        if found_at and (1 - found < SURELY_FOUND or chance > CERTAIN):
            break
        if reached:
            place_source(world)
        count_hits(world)
    outcome = FOUND if found_at else STUCK if is_stuck(world) else TIMEOUT
    mean_steps = weighted_steps / found if found else 0.0
    return float(outcome), float(found_at or step), float(shortest), float(step), min(found, 1.0), mean_steps
