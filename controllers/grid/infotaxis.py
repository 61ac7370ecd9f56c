"""Infotaxis: move so as to learn the most about where the source is (Vergassola and others, 2007)."""

from typing import NamedTuple

import numpy as np
from pydantic import Field

from olfactbot.arrays import Floats
from olfactbot.controllers.grid.protocol import CompiledPolicy
from olfactbot.errors import UserError
from olfactbot.gridworld.belief import (
    CERTAIN,
    GridBelief,
    find_chance,
    hit_chances,
    information_gains,
    successor,
)
from olfactbot.gridworld.kernels import compiled
from olfactbot.gridworld.problem import NEGLIGIBLE, GridProblem

MAX_BELIEFS = 100_000


@compiled
def _node(rule: "Tree", belief: GridBelief, depth: int) -> tuple[GridBelief, Floats, Floats]:
    gains, later_steps = information_gains(belief), rule.steps - 1 - depth
    for move in range(len(gains)):
        if find_chance(belief, move) > CERTAIN:
            # With nothing left to gain, only a credit makes finishing now better than finishing later.
            gains[move] += (later_steps if rule.discount == 1 else 0) + (depth == 0)
    return belief, gains, hit_chances(belief) if later_steps else np.empty((0, 0))


class OneStep(NamedTuple):
    @staticmethod
    @compiled
    def costs(rule: "OneStep", belief: GridBelief, seed: int) -> Floats:
        """Minus the expected gain in bits. A sure find wins, though it has nothing left to gain."""
        costs = information_gains(belief)
        for move in range(len(costs)):
            costs[move] = -np.inf if find_chance(belief, move) > CERTAIN else -costs[move]
        return costs


class Tree(NamedTuple):
    steps: int
    discount: float

    @staticmethod
    @compiled
    def costs(rule: "Tree", belief: GridBelief, seed: int) -> Floats:
        """Minus the discounted gain over the whole tree of moves and hits, searched depth first."""
        moves = 2 * len(belief.cell)
        branches = moves * len(belief.problem.likelihood)
        path, next_branch = [_node(rule, belief, 0)], np.zeros(rule.steps, np.int64)
        while True:
            depth = len(path) - 1
            node, gains, chances = path[-1]
            if depth < rule.steps - 1 and next_branch[depth] < branches:
                hits, move = divmod(next_branch[depth], moves)
                next_branch[depth] += 1
                if gains[move] > -np.inf and chances[hits, move] > NEGLIGIBLE:
                    path.append(_node(rule, successor(node, move, hits), depth + 1))
                    next_branch[depth + 1] = 0
            elif depth == 0:
                return -gains
            else:
                path.pop()
                _, earlier_gains, earlier_chances = path[-1]
                hits, move = divmod(next_branch[depth - 1] - 1, moves)
                earlier_gains[move] += earlier_chances[hits, move] * rule.discount**depth * max(gains)


class Infotaxis(CompiledPolicy):
    """Looks `steps` moves ahead. The gain at depth k counts `discount`ᵏ times that at the depth before."""

    steps: int = Field(1, ge=1, le=20)
    discount: float = Field(0.999, gt=0, le=1)

    def make_rule(self, problem: GridProblem) -> OneStep | Tree:
        beliefs = (2 * len(problem.shape) * problem.levels) ** (self.steps - 1)
        if beliefs > MAX_BELIEFS:
            raise UserError(
                f"Looking {self.steps} steps ahead takes {beliefs:,} beliefs a move, and the limit is "
                f"{MAX_BELIEFS:,}. Lower controllers.infotaxis.steps."
            )
        return OneStep() if self.steps == 1 else Tree(self.steps, self.discount)
