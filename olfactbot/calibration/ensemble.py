"""Training a few networks for one gas, with nothing to tune.

Cuckoo search finds each network's first weights. Then rounds of scaled conjugate gradient lower

    Σ Student's cost of (error / noise)  +  ½ · decay · Σ weight²

where the heavy tails of Student's distribution keep a faulty row from bending the fit. Before each round
the noise and the decay are set to the values that the data make most probable (MacKay's evidence framework,
1992). That needs the curvature of the cost, which then also preconditions the descent.
"""

from functools import partial

import numpy as np
from scipy.linalg import lapack

from olfactbot.arrays import Bools, Floats
from olfactbot.calibration import backprop, scg
from olfactbot.calibration.blocks import blocks_of
from olfactbot.calibration.cuckoo import CuckooSearch, Variant

STEPS = 20
# Once preconditioned, a move of 1 is the weights' own uncertainty, so this is a short one.
PROBE = 0.1
# Costs are log probabilities. Networks have settled once a round gains less than this and moves the logarithm
# of their decay by less than that. A round ends early when its last few steps gain a tenth as much.
MIN_GAIN, STEADY_DECAY, EARLY_SHARE = 0.5, 0.01, 0.1
STUDENT_DOF = 4
# The curvature holds only nearby, so directions flatter than this are stretched no further.
DAMPING = 300
NESTS, CUCKOO_ITERATIONS, CUCKOO_ROWS = 25, 20, 128
# Networks this small end alike wherever they start, so they share two searches.
FEW_WEIGHTS = 100
CURVATURE_ROWS = 2000
FIRST_DECAY, FIRST_VARIANCE = 0.1, 0.01
MIN_DECAY, MIN_VARIANCE = 0.01, 1e-7
EFFECTIVE_ROWS, MIN_EFFECTIVE_ROWS = 0.12, 100


class Ensemble:
    """`levels` are the targets. Where the gas was `absent`, any output below the target is as good."""

    def __init__(self, features: Floats, levels: Floats, absent: Bools, rng: np.random.Generator) -> None:
        # Single precision is twice as fast, and far finer than any gas sensor.
        self._inputs = backprop.with_ones(features).astype(np.float32, order="C")
        self._levels, self._absent = levels.astype(np.float32), absent
        self._least_errors = np.where(absent, 0, -np.inf).astype(np.float32)
        self._rng = rng
        self._rounds = 0
        self._row_weight, self._effective_weights = 1.0, 0.0

    def start(self, training_rows: Bools, hidden: int, variant: Variant | None) -> Floats:
        """Find first weights, a set for each row of `training_rows`. Returns the cost by iteration."""
        limits = backprop.weight_limits(len(self._inputs), hidden)
        self._decay = np.full((len(training_rows), 1), FIRST_DECAY)
        self._variance = np.full((len(training_rows), 1), FIRST_VARIANCE)
        weights, histories = [], []
        # A search sees only rows that none of the networks that it serves holds out.
        for group in np.array_split(training_rows, 2 if len(limits) <= FEW_WEIGHTS else len(training_rows)):
            rows = self._rng.permutation(np.flatnonzero(group.all(axis=0)))[:CUCKOO_ROWS]
            cost = partial(self._squared_errors, self._inputs[:, rows], rows)
            if variant is None:
                weights.append(self._rng.uniform(-limits, limits, (len(group), len(limits))))
                histories.append([cost(weights[-1]).mean()])
                continue
            bounds = np.column_stack([-limits, limits])
            search = CuckooSearch(cost, bounds, variant=variant, nests=NESTS, vectorised=True, seed=self._rng)
            histories.append(search.run(CUCKOO_ITERATIONS).logbook.select("cost"))
            # Nests of every rank, since an ensemble gains from its members' differences.
            weights.append(search.nests[np.linspace(0, NESTS - 1, len(group)).astype(int)])
        self.weights: Floats = np.vstack(weights)
        return np.mean(histories, axis=0)

    def outputs(self, rows: np.ndarray) -> Floats:
        return np.hstack(
            [backprop.forward(self.weights, self._inputs[:, block])[0] for block in blocks_of(rows)]
        )

    def error(self, counted: Bools) -> float:
        """The mean size over each network's `counted` rows, of evenly spaced ones if they are many."""
        rows = np.flatnonzero(counted.any(axis=0))
        rows = rows[:: len(rows) // CURVATURE_ROWS + 1]
        return float(np.abs(self._errors(self.outputs(rows), rows)[counted[:, rows]]).mean())

    def downweight_rows(self) -> bool:
        """Count rows for less, the more of the signal is unexplained. Returns whether that changes anything.

        What sensors leave unexplained is mostly weather and drift, which many rows share. Taking those rows
        as independent would have the network learn one season's accidents.
        """
        rows = len(self._levels)
        independent = EFFECTIVE_ROWS * np.sqrt(rows) / float(np.median(self._variance))
        self._row_weight = min(1.0, max(independent, MIN_EFFECTIVE_ROWS) / rows)
        return self._row_weight < 1

    def improve(self, training_rows: Bools, max_rows: int) -> bool:
        """One round, in which each network learns from a sample of its rows in `training_rows`.

        Returns whether they have settled.
        """
        rows = self._rng.permutation(len(self._levels))[:max_rows]
        decay = self._decay.copy()
        preconditioner = self._update_hyperparameters(training_rows, rows[:CURVATURE_ROWS])
        counts = (
            training_rows * ((STUDENT_DOF + 1) * self._row_weight * len(self._levels) / len(rows))
        ).astype(np.float32)
        blocks = [(block, self._inputs.take(block, axis=1), counts[:, block]) for block in blocks_of(rows)]
        width = (STUDENT_DOF * self._variance).astype(np.float32)

        def weights_at(moves: Floats) -> Floats:
            return self.weights + (moves[:, None] @ preconditioner)[:, 0]

        def objective(moves: Floats) -> tuple[Floats, Floats]:
            weights = weights_at(moves)
            gradient = self._decay * weights
            costs = 0.5 * (gradient * weights).sum(axis=1)
            weights = weights.astype(np.float32)
            for block, inputs, count in blocks:
                outputs, activities = backprop.forward(weights, inputs)
                errors = self._errors(outputs, block)
                squares = errors * errors
                costs += 0.5 * (count * np.log1p(squares / width)).sum(axis=1, dtype=float)
                gradient += backprop.backward(weights, inputs, activities, count * errors / (width + squares))
            return costs, (preconditioner @ gradient[:, :, None])[:, :, 0]

        # Fitting a fresh sample gains this much even where there is nothing left to learn.
        chance = self._effective_weights * (len(self._levels) / len(rows) - 1)
        min_gain = self._row_weight * (MIN_GAIN + chance)
        moves, gain = scg.minimise(
            objective, np.zeros_like(self.weights), STEPS, PROBE, EARLY_SHARE * min_gain
        )
        self.weights = weights_at(moves)
        self._rounds += 1
        return gain < min_gain and abs(np.log(self._decay / decay).mean()) < STEADY_DECAY

    def _squared_errors(self, inputs: Floats, rows: np.ndarray, weights: Floats) -> Floats:
        return (self._errors(backprop.forward(weights.astype(np.float32), inputs)[0], rows) ** 2).mean(axis=1)

    def _errors(self, outputs: Floats, rows: np.ndarray) -> Floats:
        return np.maximum(outputs - self._levels[rows], self._least_errors[rows])

    def _update_hyperparameters(self, training_rows: Bools, rows: np.ndarray) -> Floats:
        """Update the noise and decay. Returns for each network its preconditioner."""
        inputs, absent, outputs = self._inputs[:, rows].astype(float), self._absent[rows], self.outputs(rows)
        errors = self._errors(outputs, rows)
        robust = (
            training_rows[:, rows]
            * (STUDENT_DOF + 1)
            / (STUDENT_DOF + errors**2 / self._variance * (self._rounds > 0))
        )
        settled = absent & (outputs < self._levels[rows] - np.sqrt(self._variance))
        sampled = len(rows) / len(self._levels)
        preconditioner, self._effective_weights = [], 0.0
        for member, weights in enumerate(self.weights):
            slopes = backprop.jacobian(weights, inputs, np.sqrt(robust[member] * ~settled[member]))
            curvature = slopes @ slopes.T * (self._row_weight / sampled)
            decay, variance = self._decay[member], self._variance[member]
            if self._rounds:
                # MacKay's effective number of parameters.
                effective = len(weights) - decay * (_inverse_root(curvature / variance, decay) ** 2).sum()
                self._effective_weights += float(effective[0]) / len(self.weights)
                decay[:] = np.maximum((effective + 0.5) / (weights @ weights + 0.5), MIN_DECAY)
                count = max(int((training_rows[member, rows] & ~absent).sum()), 1)
                freedom = np.maximum(count - effective * sampled, 0.1 * count)
                variance[:] = np.maximum(robust[member] @ errors[member] ** 2 / freedom, MIN_VARIANCE)
            preconditioner.append(_inverse_root(curvature / variance, decay + DAMPING))
        return np.array(preconditioner)


def _inverse_root(curvature: Floats, decay: Floats) -> Floats:
    """The R for which RᵀR is the inverse of curvature + decay."""
    # The second term outweighs rounding errors, which could make the matrix indefinite.
    matrix = curvature.copy()
    matrix.flat[:: len(matrix) + 1] += decay + 1e-13 * curvature.trace()
    # Transposed, it is in the order that LAPACK works in.
    return lapack.dtrtri(
        lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)[0], lower=True, overwrite_c=True
    )[0]
