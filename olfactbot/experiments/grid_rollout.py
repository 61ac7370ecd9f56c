"""A search by the planner that records its estimates at each step, to learn from and to score it by."""

from typing import NamedTuple

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.controllers.grid.planner import Plan, Planner, look_ahead, move_costs
from olfactbot.controllers.grid.protocol import cheapest
from olfactbot.gridworld.belief import CERTAIN, destination, first_belief
from olfactbot.gridworld.kernels import compiled, uniform
from olfactbot.gridworld.problem import GridProblem, build_problem
from olfactbot.gridworld.world import RETURNS, STUCK_RETURNS, advance, begin, count_hits, place_source
from olfactbot.scenarios.grid import GridScenario

EXPLORATION_STREAM, ROULETTE_STREAM = 20, 21
ROULETTE_BELOW = 0.1


class Rollout(NamedTuple):
    """An entry for each step."""

    expected: Floats
    """The steps left before it, averaged over the outcomes of the best move."""
    find_chances: Floats
    features: Floats
    distances: Floats
    left: Floats
    """The steps left after it, as the network guesses them."""


def rollout(
    problem: GridProblem, plan: Plan, seed: int, exploration: float, end: float, longest: int
) -> Rollout:
    """Until the chance of still looking falls to `end`. A share `exploration` of the moves is random."""
    return Rollout(*_rollout(problem, plan, seed, exploration, end, longest))


@compiled
def _rollout(
    problem: GridProblem, plan: Plan, seed: int, exploration: float, end: float, longest: int
) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """A plain tuple, since numba crashes if Ctrl-C comes while it works on a named one."""
    world = begin(problem, seed)
    belief, looking, step = world.belief, 1.0, 0
    record, inputs = np.zeros((4, longest)), np.empty((longest, len(plan.weights[0])), np.float32)
    while step < longest and looking > end and world.trail[RETURNS] < 3 * STUCK_RETURNS:
        expected, features, distances, left = look_ahead(plan, belief)
        move = cheapest(move_costs(plan, belief, expected), problem)
        record[0, step] = expected[move]
        draw = uniform(seed, step, EXPLORATION_STREAM)
        if draw < exploration and destination(belief, int(draw / exploration * len(expected))) >= 0:
            move = int(draw / exploration * len(expected))
        reached, chance = advance(world, move)
        record[1, step], looking = chance, 0.0 if chance > CERTAIN else looking * (1 - chance)
        if looking > end:
            if reached:
                place_source(world)
            row = move * len(problem.likelihood) + count_hits(world)
            record[2, step], record[3, step] = distances[row], left[row]
            for feature in range(inputs.shape[1]):
                inputs[step, feature] = features[row, feature]
        step += 1
    return record[0, :step], record[1, :step], inputs[:step], record[2, :step], record[3, :step]


@compiled
def lambda_returns(search: Rollout, trace: float) -> Floats:
    """The λ-return, a better estimate than `left`, for each step but the last. `trace` is λ."""
    better, td_error = np.empty(len(search.left) - 1), 0.0
    for step in range(len(better) - 1, -1, -1):
        better[step] = search.expected[step + 1] + trace * (1 - search.find_chances[step + 1]) * td_error
        td_error = better[step] - search.left[step]
    return better


def estimate_mean_steps(scenario: GridScenario, seeds: range) -> tuple[float, float]:
    """The planner's mean steps and its standard error, with most of the luck taken out.

    The steps that a search takes are its first estimate, plus the gap at each step between the estimate one
    move deeper and the plain one, plus luck that averages 0. Leaving that out biases nothing, however poor
    the network. A search that never ends is cut short, so read this beside the probability of failure.
    """
    problem, planner = build_problem(scenario.grid), Planner(**scenario.controllers.get("planner", {}))
    planner.reset(problem, 0)
    first_estimate = 0.0
    for hits, chance in enumerate(problem.first_hit_probabilities):
        if chance:
            belief = first_belief(problem, hits)
            first_estimate += chance * look_ahead(planner.rule, belief)[0][planner.act(belief)]
    gaps = []
    for seed in seeds:
        # Searches that are probably over go on by Russian roulette: survivors count for the rest.
        end = ROULETTE_BELOW * uniform(seed, 0, ROULETTE_STREAM)
        search = rollout(problem, planner.rule, seed, 0.0, end, problem.step_limit)
        looking = np.maximum(np.cumprod(1 - search.find_chances[:-1]), ROULETTE_BELOW)
        gaps.append(looking @ (search.expected[1:] - search.left[:-1]))
    return first_estimate + float(np.mean(gaps)), float(np.std(gaps, ddof=1)) / len(gaps) ** 0.5
