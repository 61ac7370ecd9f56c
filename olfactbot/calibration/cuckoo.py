"""Cuckoo search (Yang and Deb 2009): minimise any function over a box, without its gradient.

Each iteration evaluates every nest twice.

1. *Flight.* A cuckoo leaves the best nest on a Lévy flight, scaled by the distance to the nest that it will
   visit, and takes that nest over if its egg is better. Most flights are short and a few are very long.
2. *Upkeep*, which is where the variants differ:
   - plain: each nest tries a walk along the difference between two others, and keeps it if it is better;
   - annealed: a quarter of the nests are discovered, and move by that walk for better or worse. The others
     take a step of simulated annealing, which may go uphill while the temperature is high;
   - adaptive: as annealed, but the chance of discovery grows with a nest's rank, from 0.1 to 0.4.

DEAP's toolbox holds the operators, so that any can be replaced; its hall of fame remembers the best nest.
Operators work on the whole population at once, which is several times quicker than an object per nest.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import gamma, inf, pi, sin
from typing import Any, Literal, get_args

import numpy as np
from deap import base, tools
from numpy.typing import ArrayLike

from olfactbot.arrays import Bools, Floats
from olfactbot.errors import UserError, suggest

Variant = Literal["plain", "annealed", "adaptive"]

LEVY_EXPONENT = 1.5
DISCOVERY, DISCOVERY_RANGE = 0.25, 0.3
# The share of discovered nests that head for a random point instead, lest all nests gather in one hollow.
STRAYING = 0.3
# The first temperature, as a share of the spread of the first costs, and its fall in each iteration.
FIRST_TEMPERATURE = 0.1
COOLING = 0.9
# An annealing step grows when it is taken and shrinks when it is not, which settles at a third taken.
STEP_GROWTH, STEP_SHRINKAGE = 2.0, 0.7


def mantegna_sigma(beta: float) -> float:
    """The spread of the numerator in Mantegna's method.

    >>> round(mantegna_sigma(1.5), 4)
    0.6966
    """
    ratio = gamma(1 + beta) * sin(pi * beta / 2) / (gamma((1 + beta) / 2) * beta * 2 ** ((beta - 1) / 2))
    return float(ratio ** (1 / beta))


def levy_steps(rng: np.random.Generator, shape: tuple[int, ...], beta: float = LEVY_EXPONENT) -> Floats:
    """Steps whose chance of exceeding s falls as s^-β."""
    u, v = rng.standard_normal((2, *shape))
    return mantegna_sigma(beta) * u / np.abs(v) ** (1 / beta)


class Cost(base.Fitness):
    weights = (-1.0,)


@dataclass
class Nest:
    point: Floats
    fitness: Cost


@dataclass(frozen=True)
class Optimum:
    """`logbook` has the `iteration`, the `evaluations` so far and the best `cost`, from iteration 0."""

    point: Floats
    cost: float
    iterations: int
    evaluations: int
    logbook: tools.Logbook


class CuckooSearch:
    """Nests live in the unit cube, so that no step depends on the units of a coordinate.

    `function` takes a point or, if `vectorised`, an array with a point in each row. A cost of NaN is the
    worst there is. To evaluate in parallel, register a pool's `map` in `toolbox`.

    >>> search = CuckooSearch(lambda x: (x[0] - 1) ** 2 + abs(x[1]), [(-5, 5), (-5, 5)], seed=1)
    >>> round(float(search.run(200).point[0]), 3)
    1.0
    """

    def __init__(
        self,
        function: Callable[[Floats], Any],
        bounds: ArrayLike,
        *,
        variant: Variant = "adaptive",
        nests: int = 25,
        vectorised: bool = False,
        seed: int | np.random.Generator | None = None,
    ) -> None:
        box = np.asarray(bounds, float)
        if box.ndim != 2 or box.shape[1] != 2 or not np.isfinite(box).all() or (np.diff(box) < 0).any():
            raise UserError("Give the bounds as a finite (lowest, highest) pair for each coordinate.")
        if variant not in get_args(Variant):
            raise UserError(f"'{variant}' is not a variant. {suggest(variant, get_args(Variant))}")
        if nests < 3:
            raise UserError("Cuckoo search needs at least 3 nests.")
        self._lowest, self._span = box[:, 0], box[:, 1] - box[:, 0]
        self._rng = np.random.default_rng(seed)
        self._points = self._rng.random((nests, len(box)))
        self._costs = np.full(nests, inf)
        self._steps = np.full((nests, 1), 0.05)
        self._temperature = 0.0
        self._hall = tools.HallOfFame(1, similar=lambda one, other: one is other)
        self._best, self._best_cost = self._points[0].copy(), inf
        self._evaluations = 0
        self._logbook = tools.Logbook()

        self.toolbox = toolbox = base.Toolbox()
        toolbox.register(
            "evaluate", function if vectorised else lambda points: list(toolbox.map(function, points))
        )
        toolbox.register("flight", levy_steps, self._rng)
        toolbox.register("discovery", _by_rank if variant == "adaptive" else lambda costs: DISCOVERY)
        toolbox.register("upkeep", self._walk if variant == "plain" else self._anneal)

    def run(self, iterations: int = 1000, target: float = -inf) -> Optimum:
        """Go on for `iterations` more, or until the cost is down to `target`."""
        if not self._logbook:
            self._move(self._points.copy(), inf)
            finite = self._costs[np.isfinite(self._costs)]
            self._temperature = FIRST_TEMPERATURE * float(finite.std()) if len(finite) else 0.0
            self._record()
        for _ in range(iterations):
            if self._best_cost <= target:
                break
            self._fly()
            self.toolbox.upkeep()
            self._record()
        if not self._hall:
            raise UserError("The function was NaN or infinite at every point tried. Check it and its bounds.")
        best = self._hall[0]
        done = len(self._logbook) - 1
        return Optimum(best.point, best.fitness.values[0], done, self._evaluations, self._logbook)

    @property
    def nests(self) -> Floats:
        """Where the nests are now, from the best to the worst."""
        return self._lowest + self._span * self._points[self._costs.argsort()]

    def _record(self) -> None:
        self._logbook.record(
            iteration=len(self._logbook), evaluations=self._evaluations, cost=self._best_cost
        )

    def _fly(self) -> None:
        # With more coordinates, one of them nearly always draws a long step.
        scale = (2 / len(self._best)) ** 0.75
        self._move(self._best + scale * self.toolbox.flight(self._points.shape) * (self._points - self._best))

    def _differences(self) -> Floats:
        one, other = self._rng.random((2, len(self._points))).argsort()
        return self._points[one] - self._points[other]

    def _walk(self) -> None:
        moving = self._rng.random(self._points.shape) > self.toolbox.discovery(self._costs)
        self._move(self._points + self._rng.random(self._steps.shape) * self._differences() * moving)

    def _anneal(self) -> None:
        nests, coordinates = self._points.shape
        chance, share, draw, stray = self._rng.random((4, nests))
        found = chance < self.toolbox.discovery(self._costs)
        # The Metropolis rule, solved for the rise in cost that it would allow.
        allowed_rise = np.where(found, inf, -self._temperature * np.log1p(-draw))
        best = self._costs.argmin()
        found[best], allowed_rise[best] = False, 0.0

        away = self._rng.random((nests, coordinates)) - self._points
        walks = share[:, None] * np.where(stray[:, None] < STRAYING, away, self._differences())
        steps = self._steps * self._rng.standard_normal((nests, coordinates)) / coordinates**0.5
        taken = self._move(self._points + np.where(found[:, None], walks, steps), allowed_rise)
        self._steps = np.where(
            found[:, None],
            np.maximum(self._steps, 0.2 * np.sqrt((walks * walks).sum(axis=1, keepdims=True))),
            np.minimum(self._steps * np.where(taken, STEP_GROWTH, STEP_SHRINKAGE)[:, None], 0.5),
        )
        self._temperature *= COOLING

    def _move(self, trials: Floats, allowed_rise: Floats | float = 0.0) -> Bools:
        """Evaluate a trial point for each nest, and say which nests moved to theirs."""
        trials = np.minimum(np.maximum(trials, 0.0), 1.0)
        points = self._lowest + self._span * trials
        costs = np.fmin(np.asarray(self.toolbox.evaluate(points), float).reshape(len(points)), inf)
        self._evaluations += len(points)
        taken = costs < self._costs + allowed_rise
        np.copyto(self._points, trials, where=taken[:, None])
        np.copyto(self._costs, costs, where=taken)
        best = costs.argmin()
        if costs[best] < self._best_cost:
            self._best, self._best_cost = trials[best], float(costs[best])
            self._hall.update([Nest(points[best], Cost((self._best_cost,)))])
        return taken


def _by_rank(costs: Floats) -> Floats:
    """On average as likely as DISCOVERY. One terrible nest would squeeze costs together, but not ranks."""
    return DISCOVERY + DISCOVERY_RANGE * (costs.argsort().argsort() / (len(costs) - 1) - 0.5)
