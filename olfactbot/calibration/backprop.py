"""Networks of one tanh layer beside a direct linear path, and their derivatives.

Several networks are computed at once: `weights` has a row for each. `inputs` has a row for each feature, a
last row of ones for the biases, and a column for each example.
"""

import numpy as np

from olfactbot.arrays import Floats


def with_ones(features: Floats) -> Floats:
    return np.vstack([features.T, np.ones(len(features))])


def weight_limits(inputs: int, hidden: int) -> Floats:
    """The largest first weights, which keep each unit's sum of order one."""
    limits = [np.sqrt(3 / inputs), np.sqrt(3 / hidden), 1 / inputs]
    return np.repeat(limits, [hidden * inputs, hidden, inputs])


def unpack(weights: Floats, inputs: int) -> tuple[Floats, Floats, Floats]:
    """The weights into the hidden units, out of them, and of the direct path."""
    hidden = (weights.shape[1] - inputs) // (inputs + 1)
    inner = weights[:, : hidden * inputs].reshape(len(weights), hidden, inputs)
    return inner, weights[:, hidden * inputs : -inputs], weights[:, -inputs:]


def forward(weights: Floats, inputs: Floats) -> tuple[Floats, Floats]:
    """Outputs (networks, examples) and hidden activities (networks, units, examples)."""
    inner, outer, direct = unpack(weights, len(inputs))
    sums = inner.reshape(-1, len(inputs)) @ inputs
    activities = np.tanh(sums, out=sums).reshape(*outer.shape, -1)
    return (outer[:, None] @ activities)[:, 0] + direct @ inputs, activities


def backward(weights: Floats, inputs: Floats, activities: Floats, by_output: Floats) -> Floats:
    """The gradient of a cost whose derivative by each output is `by_output`."""
    inner, outer, _ = unpack(weights, len(inputs))
    deltas = activities * activities
    np.subtract(1, deltas, out=deltas)
    deltas *= by_output[:, None]
    by_inner = (deltas.reshape(outer.size, -1) @ inputs.T).reshape(inner.shape) * outer[:, :, None]
    by_outer = (activities @ by_output[:, :, None])[:, :, 0]
    return np.hstack([by_inner.reshape(len(weights), -1), by_outer, by_output @ inputs.T])


def jacobian(weights: Floats, inputs: Floats, scales: Floats | float = 1.0) -> Floats:
    """The derivative of one network's output by each weight (rows) for each example (columns), scaled."""
    (inner,), (outer,), _ = unpack(weights[None], len(inputs))
    activities, slopes = np.tanh(inner @ inputs), np.empty((len(weights), inputs.shape[1]))
    deltas, scaled = outer[:, None] * (1 - activities * activities), inputs * scales
    np.multiply(deltas[:, None], scaled, out=slopes[: inner.size].reshape(*inner.shape, -1))
    slopes[inner.size : -len(inputs)], slopes[-len(inputs) :] = activities * scales, scaled
    return slopes
