"""The inner loops of a search on a grid."""

from typing import Any

import numba
import numpy as np

from olfactbot.arrays import Floats, Ints
from olfactbot.gridworld.problem import NEGLIGIBLE, GridProblem
from olfactbot.jit import njit

# Sums may be reordered, which lets them be vectorised. Infinity keeps its meaning.
_OPTIONS: dict[str, Any] = {"cache": True, "fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy"}
compiled = njit(**_OPTIONS)
_NO_ALLOC_OPTIONS: dict[str, Any] = _OPTIONS | {"_nrt": False}
no_alloc = njit(**_NO_ALLOC_OPTIONS)
"""For a function that makes no array: it skips counting references. The option is numba's private one, but
with the best public one, `forceinline`, a step on a small grid takes a quarter longer."""
uint64: Any = numba.uint64


@no_alloc
def window(problem: GridProblem, cell: Ints) -> int:
    """Where, in a table, the grid begins as seen from `cell`."""
    start = 0
    for axis in range(len(cell)):
        start += (problem.shape[axis] - cell[axis]) * problem.strides[axis]
    return start


@no_alloc
def add_up(problem: GridProblem, cell: Ints, values: Floats, tables: Floats, sums: Floats) -> None:
    """Fill `sums` with the sum of `values` times each table (rows), seen from each move's end (columns).

    Four sums share each pass over the grid, which is three times as fast as one at a time. Unsigned
    indices spare numba its check for negative ones, which would stop the vectoriser.
    """
    here, entries, flat = window(problem, cell), tables.reshape(-1), sums.reshape(-1)

    def start(index: int) -> int:
        table, move = divmod(min(index, len(flat) - 1), sums.shape[1])
        return table * tables.shape[1] + here + problem.strides[move // 2] * (-1 if move % 2 else 1)

    for first in range(0, len(flat), 4):
        start_a, start_b, start_c, start_d = (
            start(first),
            start(first + 1),
            start(first + 2),
            start(first + 3),
        )
        a = b = c = d = 0.0
        for row in range(len(values)):
            at = problem.row_starts[row]
            for column in range(uint64(values.shape[1])):
                value = values[row, column]
                a += value * entries[uint64(start_a + at) + column]
                b += value * entries[uint64(start_b + at) + column]
                c += value * entries[uint64(start_c + at) + column]
                d += value * entries[uint64(start_d + at) + column]
        for index in range(first, min(first + 4, len(flat))):
            flat[index] = (a, b, c, d)[index - first]


@compiled
def sums_after_moves(problem: GridProblem, cell: Ints, values: Floats, tables: Floats) -> Floats:
    sums = np.empty((len(tables), 2 * len(cell)))
    add_up(problem, cell, values, tables, sums)
    return sums


@no_alloc
def bayes_update(problem: GridProblem, cell: Ints, hits: int, p: Floats, p_bits: Floats) -> None:
    """Bayes' rule, in place. It carries p log₂ p along by the product rule, with no logarithm per cell."""
    here, likelihood, bits = window(problem, cell), problem.likelihood[hits], problem.likelihood_bits[hits]
    evidence = 0.0
    for row in range(len(p)):
        at = uint64(here + problem.row_starts[row])
        for column in range(uint64(p.shape[1])):
            prior, chance = p[row, column], likelihood[at + column]
            p_bits[row, column] = p_bits[row, column] * chance + prior * bits[at + column]
            p[row, column] = prior * chance
            evidence += prior * chance
    scale, evidence_bits = 1 / evidence, np.log2(evidence)
    flat, flat_bits = p.reshape(-1), p_bits.reshape(-1)
    for index in range(len(flat)):
        kept = scale if flat[index] * scale > NEGLIGIBLE else 0.0
        flat_bits[index] = (flat_bits[index] - flat[index] * evidence_bits) * kept
        flat[index] *= kept


@compiled
def uniform(seed: int, step: int, stream: int) -> float:
    """A number in [0, 1) that depends on its arguments alone, by SplitMix64.

    Seeding a NumPy generator takes longer than a short search. This way too, policies that share a seed
    meet the same luck at each step.
    """
    state = uint64(0)
    for part in (uint64(seed), uint64(step), uint64(stream)):
        state += part + uint64(0x9E3779B97F4A7C15)
        state = (state ^ (state >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
        state = (state ^ (state >> uint64(27))) * uint64(0x94D049BB133111EB)
        state ^= state >> uint64(31)
    return (state >> uint64(11)) / 2.0**53


@no_alloc
def pick(weights: Floats, chance: float) -> int:
    """The index that a uniform `chance` selects, in proportion to `weights`."""
    total = 0.0
    for index in range(len(weights)):
        total += weights[index]
    left, chosen = chance * total, 0
    for index in range(len(weights)):
        if weights[index] > 0:
            left, chosen = left - weights[index], index
            if left < 0:
                break
    return chosen
