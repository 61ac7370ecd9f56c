"""The benchmark's other published policies, each a cost for every move."""

from itertools import product
from typing import NamedTuple

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.controllers.grid.protocol import CompiledPolicy
from olfactbot.gridworld.belief import CERTAIN, STEPS, GridBelief, cell_at, find_chance, hit_chances
from olfactbot.gridworld.kernels import compiled, sums_after_moves, uniform
from olfactbot.gridworld.problem import GridProblem

SPACE_AWARE, MEAN_DISTANCE, GREEDY, MOST_LIKELY, VOTING, RANDOM = range(6)
FIRST_POLICY_STREAM = 2
NO_TABLES = np.empty((0, 0))


@compiled
def _add_space_aware(costs: Floats, belief: GridBelief, distance_tables: Floats) -> None:
    problem, cell, chances = belief.problem, belief.cell, hit_chances(belief)
    prior_bits = sums_after_moves(problem, cell, belief.p_bits, problem.likelihood)
    likelihood_bits = sums_after_moves(problem, cell, belief.p, problem.likelihood_bits)
    distances = sums_after_moves(problem, cell, belief.p, distance_tables)
    for (hits, move), chance in np.ndenumerate(chances):
        if chance > 0:
            entropy = np.log2(chance) - (prior_bits[hits, move] + likelihood_bits[hits, move]) / chance
            costs[move] += chance * np.log2(distances[hits, move] / chance + np.exp2(entropy - 1) - 0.5)


@compiled
def _add_distance_to_likeliest(costs: Floats, belief: GridBelief) -> None:
    p, likeliest = belief.p.ravel(), 0
    for index in range(len(p)):
        if p[index] > p[likeliest]:
            likeliest = index
    for axis, place in enumerate(cell_at(belief.problem, likeliest)):
        if place != belief.cell[axis]:
            costs[2 * axis + (place > belief.cell[axis])] -= 1


class Heuristic(NamedTuple):
    kind: int
    tables: Floats

    @staticmethod
    @compiled
    def costs(rule: "Heuristic", belief: GridBelief, seed: int) -> Floats:
        costs = np.zeros(2 * len(belief.cell))
        if rule.kind == SPACE_AWARE:
            _add_space_aware(costs, belief, rule.tables)
        elif rule.kind == MOST_LIKELY:
            _add_distance_to_likeliest(costs, belief)
        elif rule.kind in (MEAN_DISTANCE, VOTING):
            sums = sums_after_moves(belief.problem, belief.cell, belief.p, rule.tables)
            for move in range(len(costs)):
                costs[move] = -sums[move, move] if rule.kind == VOTING else sums[0, move]
        for move in range(len(costs)):
            finding = find_chance(belief, move)
            if finding < 0 and rule.kind != VOTING:
                costs[move] = np.inf
            elif finding > CERTAIN and rule.kind in (SPACE_AWARE, MEAN_DISTANCE):
                costs[move] = -np.inf
            elif rule.kind == GREEDY:
                costs[move] = -finding
            elif rule.kind == RANDOM:
                costs[move] = uniform(seed, belief.latest[STEPS], FIRST_POLICY_STREAM + move)
        return costs


def _manhattan(problem: GridProblem) -> Floats:
    return np.abs(problem.offsets).sum(axis=0, keepdims=True, dtype=float)


class SpaceAware(CompiledPolicy):
    """Minimises log₂(D + 2^(H - 1) - 1/2): a guess at the steps left, from mean distance and entropy."""

    def make_rule(self, problem: GridProblem) -> Heuristic:
        return Heuristic(SPACE_AWARE, problem.likelihood * _manhattan(problem))


class MeanDistance(CompiledPolicy):
    """Minimises the expected number of moves between it and the source."""

    def make_rule(self, problem: GridProblem) -> Heuristic:
        return Heuristic(MEAN_DISTANCE, _manhattan(problem))


class Greedy(CompiledPolicy):
    """Steps onto the likeliest neighbour."""

    def make_rule(self, problem: GridProblem) -> Heuristic:
        return Heuristic(GREEDY, NO_TABLES)


class MostLikely(CompiledPolicy):
    """Heads for the likeliest cell."""

    def make_rule(self, problem: GridProblem) -> Heuristic:
        return Heuristic(MOST_LIKELY, NO_TABLES)


class Voting(CompiledPolicy):
    """Moves into the cone, 45° either side of the move, that holds the most belief."""

    def make_rule(self, problem: GridProblem) -> Heuristic:
        cones = []
        for axis, sign in product(range(len(problem.shape)), (-1, 1)):
            # Tables are read from the end of a move, and the cone's tip is at its start.
            offsets = problem.offsets
            offsets[axis] += sign
            cones.append((sign * offsets[axis] > 0) & (2 * offsets[axis] ** 2 >= (offsets**2).sum(axis=0)))
        return Heuristic(VOTING, np.array(cones, float))


class Random(CompiledPolicy):
    def make_rule(self, problem: GridProblem) -> Heuristic:
        return Heuristic(RANDOM, NO_TABLES)
