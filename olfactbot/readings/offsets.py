"""Telling a site's background from each sensor's offset, when only their sums are measured.

Both are random walks over blocks of time, in units of the usual background. Offsets and all steps have heavy
tails, so a sensor that drifts or jumps is followed, and does not drag the others along.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from olfactbot.arrays import Bools, Floats

OFFSET, DRIFT, WANDER = 0.08, 0.015, 0.05
"""A usual offset, its usual step from block to block, and that of the site's background."""
RISE_DOUBT, ROUNDS = 10, 6


def separate(measured: Floats, doubts: Floats, may_be_gas: Bools) -> tuple[Floats, Floats]:
    """The site's background in each block, and each sensor's offset, by reweighted least squares.

    Args:
        measured: Their sum, with a row for each sensor and a column for each block, or NaN.
        doubts: Its standard deviation.
        may_be_gas: Where a rise beyond the usual offset is not to be believed.
    """
    (sensors, blocks), read = measured.shape, ~np.isnan(measured.ravel())
    eye, cells, sums = sparse.eye_array, measured.size, measured.ravel()[read]
    summing = sparse.hstack([sparse.vstack([eye(blocks)] * sensors), eye(cells)]).tocsr()[read]
    stepping = sparse.kron(eye(sensors + 1), eye(blocks - 1, blocks, k=1) - eye(blocks - 1, blocks))
    priors = sparse.vstack([stepping, eye(cells, cells + blocks, k=blocks)]).tocsr()
    usual = np.repeat([WANDER, DRIFT, OFFSET], [blocks - 1, cells - sensors, cells])
    # An offset's prior is shared out among the blocks.
    shares = np.repeat([1, 1 / blocks], [len(usual) - cells, cells])
    fitted = np.r_[np.full(blocks, np.quantile(sums, 0.25)), np.zeros(cells)]
    for _ in range(ROUNDS):
        rises = np.maximum(measured - fitted[:blocks] - OFFSET, 0) * may_be_gas
        weighted = summing.T / (doubts**2 + (RISE_DOUBT * rises) ** 2).ravel()[read]
        held = priors.T * (3 * shares / (2 * usual**2 + (priors @ fitted) ** 2))
        fitted = spsolve((weighted @ summing + held @ priors).tocsc(), weighted @ sums, "MMD_AT_PLUS_A")
    return fitted[:blocks], fitted[blocks:].reshape(sensors, blocks)
