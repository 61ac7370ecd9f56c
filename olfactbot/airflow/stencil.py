"""A linear system in which each cell is linked to its face neighbours, and its DILU smoother."""

import numpy as np

from olfactbot.airflow.lattice import Layout
from olfactbot.arrays import Floats
from olfactbot.jit import njit

Strides = tuple[np.uint64, ...]
"""As a tuple they have a length that numba knows, and it unrolls the loops over them."""

kernel = njit(cache=True, error_model="numpy", fastmath={"contract", "reassoc", "arcp", "nsz"})


class Stencil:
    """(A x)[i] = diagonal[i] x[i] - Σ (backward[row, i] x[i + s] + forward[row, i - s] x[i - s]).

    Across each face, `forward` carries the value of the cell before it to the cell after it, and `backward`
    the other way. A cell whose diagonal is 0 is no unknown: solutions are 0 there.
    """

    def __init__(self, layout: Layout, diagonal: Floats, forward: Floats, backward: Floats) -> None:
        self.layout, self.diagonal, self.forward, self.backward = layout, diagonal, forward, backward
        self._strides = tuple(layout.strides)
        self._pivots = _factorise(self._strides, diagonal, forward, backward)

    def transposed(self) -> "Stencil":
        return Stencil(self.layout, self.diagonal, self.backward, self.forward)

    def times(self, values: Floats) -> Floats:
        return _times(self._strides, self.diagonal, self.forward, self.backward, values)

    def smooth(self, residual: Floats) -> Floats:
        """A rough solution, by the incomplete LU factors that change only the diagonal."""
        return _substitute(self._strides, self._pivots, self.forward, self.backward, residual)

    def march(self, values: Floats, source: Floats, step: Floats, count: int) -> Floats:
        """`count` steps of Heun's method on x' = source - A x, each of `step` in each cell."""
        for _ in range(count):
            trial = values + step * (source - self.times(values))
            values = (values + trial + step * (source - self.times(trial))) / 2
        return values


@kernel
def _times(strides: Strides, diagonal: Floats, forward: Floats, backward: Floats, x: Floats) -> Floats:
    product = np.zeros(len(x))
    for i in range(strides[0], np.uint64(len(x)) - strides[0]):
        total = diagonal[i] * x[i]
        for row in range(len(strides)):
            s = strides[row]
            total -= backward[row, i] * x[i + s] + forward[row, i - s] * x[i - s]
        product[i] = total
    return product


@kernel
def _factorise(strides: Strides, diagonal: Floats, forward: Floats, backward: Floats) -> Floats:
    """The reciprocals of the pivots."""
    pivots = np.zeros(len(diagonal))
    for i in range(strides[0], np.uint64(len(diagonal))):
        if diagonal[i] > 0:
            pivot = diagonal[i]
            for row in range(len(strides)):
                before = i - strides[row]
                pivot -= forward[row, before] * backward[row, before] * pivots[before]
            pivots[i] = 1 / pivot
    return pivots


@njit(cache=True, fastmath={"contract"})
def _substitute(
    strides: Strides, pivots: Floats, forward: Floats, backward: Floats, residual: Floats
) -> Floats:
    # Each cell waits for the last, so that one term is kept in a register and added last of all.
    x = np.zeros(len(residual))
    first, stop, near = strides[0], np.uint64(len(x)) - strides[0], len(strides) - 1
    last = 0.0
    for i in range(first, stop):
        total = residual[i]
        for row in range(near):
            total += forward[row, i - strides[row]] * x[i - strides[row]]
        last = x[i] = total * pivots[i] + forward[near, i - strides[near]] * pivots[i] * last
    last = 0.0
    for done in range(first, stop):
        j = np.uint64(len(x) - 1) - done
        total = 0.0
        for row in range(near):
            total += backward[row, j] * x[j + strides[row]]
        last = x[j] = x[j] + total * pivots[j] + backward[near, j] * pivots[j] * last
    return x
