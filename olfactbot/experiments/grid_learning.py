"""Teaching the planner, from its own searches, how many steps a belief has left.

This is TD(λ) with exact one-step averages: the target for a belief is one step, plus the network's guess for
every outcome of the move chosen there, plus a fading share of the surprises that came later. The planner
starts out so curious that it is infotaxis, and leans on the network more as that improves.
"""

from collections.abc import Callable, Mapping
from itertools import count, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from olfactbot.arrays import Floats
from olfactbot.controllers.grid.planner import CURIOSITY, make_plan
from olfactbot.controllers.grid.pooling import make_pooling
from olfactbot.controllers.grid.value import Value
from olfactbot.errors import UserError
from olfactbot.experiments.grid_rollout import rehearse, targets
from olfactbot.files import claim_file
from olfactbot.gridworld.problem import build_problem
from olfactbot.gridworld.soap import Soap
from olfactbot.scenarios.grid import GridScenario, load_grid_scenario

HIDDEN_UNITS = (96, 64)
MEMORY, BATCH, REPLAYS, RATE = 50_000, 512, 4, 0.002
MIN_STEPS, MAX_STEPS, MAX_FEATURES = 10_000, 10**10, 4000
EXPLORATION, FIRST_CURIOSITY, TRACE = 0.03, 1.0, 0.6
LONGEST_SEARCH = 2000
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
    """Learn from `steps` simulated steps, on one core."""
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

    student = _Student(len(pooling.distances) + 1, rng)
    longest, typical_length, foreseen = min(LONGEST_SEARCH, problem.step_limit), 100.0, 0.0
    with threadpool_limits(1):
        for episode in count(FIRST_SEED + int(rng.integers(2**61))):
            if (share := student.seen / steps) >= 1:
                break
            plan = make_plan(pooling, student.layers, _glide(FIRST_CURIOSITY, CURIOSITY, share / 0.3))
            search = rehearse(problem, plan, episode, EXPLORATION, rng.random() / 2, longest)
            typical_length += 0.01 * (len(search.left) - typical_length)
            foreseen += 0.01 * (search.expected[0] - foreseen)
            # A long trace finds the level of the estimates quickly. A short one gets their small
            # differences right, and those choose the moves.
            trace = 1 - _glide(min(7 / typical_length, 1 - TRACE), 1 - TRACE, share / 0.5)
            student.remember(search.features[:-1], search.distances[:-1], targets(search, trace))
            student.study(RATE * min(1, 1.5 * (1.01 - share)))
            report(student.seen, f"foresees {foreseen:.1f} steps")
    value = Value(grid, shape, student.layers)
    if out:
        value.save(out)
    return value


def _glide(first: float, last: float, share: float) -> float:
    return first * (last / first) ** min(share, 1)


class _Student:
    """A network, and its most recent lessons."""

    def __init__(self, inputs: int, rng: np.random.Generator) -> None:
        sizes = (inputs, *HIDDEN_UNITS, 1)
        # The features are roots of probabilities, so their squares add up to 1 however many they are.
        spreads = (0.3, (2 / HIDDEN_UNITS[0]) ** 0.5, 0.02)
        self.layers: list[Floats] = [
            np.vstack([rng.normal(0, spread, size), np.zeros(size[1])], dtype=np.float32)
            for spread, size in zip(spreads, pairwise(sizes), strict=True)
        ]
        self.layers[-1][-1] = 2
        self.seen = self._studied = 0
        self._optimisers, self._rng = [Soap(layer) for layer in self.layers], rng
        self._features, self._answers = (
            np.zeros((MEMORY, inputs), np.float32),
            np.zeros((2, MEMORY), np.float32),
        )

    def remember(self, features: Floats, distances: Floats, steps_left: Floats) -> None:
        rows = (self.seen + np.arange(len(features))) % MEMORY
        self._features[rows], self._answers[:, rows] = features, (distances, steps_left)
        self.seen += len(rows)

    def study(self, rate: float) -> None:
        while self._studied < REPLAYS * (self.seen - 4 * BATCH):
            rows = self._rng.integers(min(self.seen, MEMORY), size=BATCH)
            gradients = _gradients(self.layers, self._features[rows], *self._answers[:, rows])
            for optimiser, gradient in zip(self._optimisers, gradients, strict=True):
                optimiser.descend(gradient, rate)
            self._studied += BATCH


def _gradients(layers: list[Floats], features: Floats, distances: Floats, answers: Floats) -> list[Floats]:
    """Of the gamma deviance, which weighs errors by their share and is least at the mean."""
    signals = [features]
    for layer in layers[:-1]:
        signals.append(np.maximum(signals[-1] @ layer[:-1] + layer[-1], 0))
    extra = np.exp(signals[-1] @ layers[-1][:-1, 0] + layers[-1][-1, 0])
    left = distances + extra
    slope = (np.clip(1 - answers / left, -3, 3) * extra / left / len(left))[:, None]
    gradients = []
    for depth in reversed(range(len(layers))):
        gradients.append(np.vstack([signals[depth].T @ slope, slope.sum(axis=0)]))
        if depth:
            slope = slope @ layers[depth][:-1].T * (signals[depth] > 0)
    return gradients[::-1]
