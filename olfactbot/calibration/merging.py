"""The ensembles of all gases, as the one network that is saved."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import block_diag

from olfactbot.arrays import Bools, Floats
from olfactbot.calibration.backprop import unpack
from olfactbot.calibration.network import Layers
from olfactbot.calibration.ridge import ridge


def merge(ensembles: Sequence[Floats], features: Floats, levels: Floats, present: Bools) -> Layers:
    """`ensembles` has the weights for each gas, and `present` the rows in which there was any of it."""
    count = features.shape[1]
    inner, outer, direct = zip(*(unpack(weights, count + 1) for weights in ensembles), strict=True)
    units = np.concatenate(inner).reshape(-1, count + 1)
    linear = np.mean(direct, axis=1)
    # The penalty shares the slope among sensors that rise together.
    slopes = [
        ridge(features[rows], level[rows], 0.01 * rows.sum())[0] if rows.any() else np.zeros(count)
        for level, rows in zip(levels.T, present.T, strict=True)
    ]
    return Layers(
        lowest=features.min(axis=0),
        highest=features.max(axis=0),
        inner=units[:, :-1].T,
        inner_bias=units[:, -1],
        outer=block_diag(*(weights.reshape(-1, 1) / len(weights) for weights in outer)),
        direct=linear[:, :-1].T,
        bias=linear[:, -1],
        beyond=np.column_stack(slopes),
    )
