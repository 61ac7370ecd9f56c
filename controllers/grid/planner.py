"""A policy that weighs every move and count of hits by a learnt estimate of the steps then left.

The estimate is the mean distance to the source, which no search can beat, plus a positive amount from a small
network. `experiments.grid_learning` trains it.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from olfactbot.arrays import Floats
from olfactbot.controllers.grid.pooling import Pooling, make_pooling, successor_features
from olfactbot.controllers.grid.protocol import CompiledPolicy
from olfactbot.controllers.grid.value import SHIPPED, Value
from olfactbot.errors import UserError
from olfactbot.gridworld.belief import CERTAIN, GridBelief, destination, find_chance, information_gains
from olfactbot.gridworld.kernels import compiled
from olfactbot.gridworld.problem import GridProblem

CURIOSITY = 0.02
REVISIT_PENALTY = 0.001
"""Where the network errs, it can circle for ever. So a cell costs more at each return after the first."""


@compiled
def look_ahead(rule: "Plan", belief: GridBelief) -> tuple[Floats, Floats, Floats, Floats]:
    """The steps that each move is expected to need; and each successor's features, distance and steps."""
    features, chances, distances = successor_features(rule.pooling, belief)
    signal = features
    for layer in range(len(rule.weights)):
        signal, biases = np.dot(signal, rule.weights[layer]), rule.biases[layer]
        floor = np.float32(0 if layer < len(rule.weights) - 1 else -np.inf)
        for row in range(len(signal)):
            for unit in range(len(biases)):
                signal[row, unit] = max(signal[row, unit] + biases[unit], floor)
    expected, left = np.ones(2 * len(belief.cell)), np.empty(len(chances))
    for row in range(len(left)):
        left[row] = distances[row] + np.exp(signal[row, 0])
        expected[row // len(belief.problem.likelihood)] += chances[row] * left[row]
    return expected, features, distances, left


@compiled
def move_costs(rule: "Plan", belief: GridBelief, expected: Floats) -> Floats:
    costs = information_gains(belief)
    for move in range(len(costs)):
        finding = find_chance(belief, move)
        if finding < 0 or finding > CERTAIN:
            costs[move] = np.inf if finding < 0 else -np.inf
        else:
            returns = max(belief.visits.flat[destination(belief, move)] - 1, 0)
            log_gain = np.log(max(costs[move], 1e-12))
            costs[move] = np.log(expected[move]) - rule.curiosity * log_gain + REVISIT_PENALTY * returns**2
    return costs


class Plan(NamedTuple):
    pooling: Pooling
    weights: tuple[Floats, ...]
    biases: tuple[Floats, ...]
    curiosity: float

    @staticmethod
    @compiled
    def costs(rule: "Plan", belief: GridBelief, seed: int) -> Floats:
        return move_costs(rule, belief, look_ahead(rule, belief)[0])


def make_plan(pooling: Pooling, layers: Sequence[Floats], curiosity: float) -> Plan:
    return Plan(
        pooling, tuple(layer[:-1] for layer in layers), tuple(layer[-1] for layer in layers), curiosity
    )


class Planner(CompiledPolicy):
    """Minimises log(steps expected) - `curiosity` log(information expected), which steadies close calls."""

    TUNING: ClassVar[dict[str, tuple[float, float]]] = {"curiosity": (0.0, 0.2)}

    value: Path | None = None
    """From `olfactbot learn`. The default is the one that ships for the most similar problem."""
    curiosity: float = Field(CURIOSITY, ge=0, le=10)

    def make_rule(self, problem: GridProblem) -> Plan:
        values = [Value.load(path) for path in ([self.value] if self.value else SHIPPED)]
        kind = len(problem.shape), problem.windy
        if not (usable := [value for value in values if (value.grid.dimensions, value.grid.windy) == kind]):
            raise UserError(
                f"{self.value or 'The planner'} has not learnt a {kind[0]}-dimensional grid in "
                f"{'a wind' if problem.windy else 'still air'}. Run "
                "`olfactbot learn SCENARIO --out value.npz`, then set controllers.planner.value=value.npz."
            )
        value = min(usable, key=lambda value: _dissimilarity(value, problem))
        return make_plan(make_pooling(problem, value.shape), value.layers, self.curiosity)


def _dissimilarity(value: Value, problem: GridProblem) -> float:
    reach = np.log(value.grid.lambda_cells / problem.lambda_cells)
    return 3 * abs(reach) + abs(np.log(value.grid.intensity / problem.intensity))
