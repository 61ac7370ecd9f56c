"""Scaled conjugate gradient (Møller 1993), on several problems in step.

Conjugate gradients need the curvature along each direction. A line search finds it with many evaluations;
this takes one extra gradient, and damps the estimate more or less as the last step kept its promise.
"""

from collections.abc import Callable

import numpy as np

from olfactbot.arrays import Floats

Objective = Callable[[Floats], tuple[Floats, Floats]]
"""From a point in each row to the cost of each and its gradient."""

TINY = 1e-30
FEW_STEPS = 4


def minimise(
    objective: Objective, points: Floats, steps: int, probe: float, enough: float = 0.0
) -> tuple[Floats, float]:
    """The points reached, and the mean fall in their cost. `probe` is the length of the finite difference.

    It stops early once the last few steps have together gained less than `enough`.
    """

    def dot(one: Floats, other: Floats) -> Floats:
        return np.vecdot(one, other)[:, None]

    costs, gradient = objective(points)
    direction = -gradient
    damping = np.full((len(points), 1), 1e-6)
    history = [costs.mean()]
    for _ in range(steps):
        length2 = dot(direction, direction) + TINY
        sigma = probe / np.sqrt(length2)
        second = dot(direction, objective(points + sigma * direction)[1] - gradient) / sigma
        damping = np.where(second + damping * length2 > 0, damping, -2 * second / length2)
        curvature = second + damping * length2 + TINY
        slope = -dot(direction, gradient)
        trial = points + slope / curvature * direction
        trial_costs, trial_gradient = objective(trial)

        # The fall in cost, over the fall that the parabola promised.
        agreement = np.fmax(2 * curvature * (costs - trial_costs)[:, None] / (slope**2 + TINY), -10)
        better = agreement > 0
        damping = np.where(agreement > 0.75, damping / 4, damping)
        damping += np.where(agreement < 0.25, curvature * (1 - agreement) / length2, 0)
        damping = np.minimum(damping, 1e30)

        beta = dot(trial_gradient, trial_gradient - gradient) / (dot(gradient, gradient) + TINY)
        direction = np.where(better, np.maximum(beta, 0) * direction - trial_gradient, direction)
        points = np.where(better, trial, points)
        gradient = np.where(better, trial_gradient, gradient)
        costs = np.where(better[:, 0], trial_costs, costs)
        history.append(costs.mean())
        if len(history) > FEW_STEPS and history[-1 - FEW_STEPS] - history[-1] < enough:
            break
    return points, float(history[0] - history[-1])
