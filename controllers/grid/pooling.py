"""A belief as a few hundred numbers: sharp beside the searcher, and ever coarser further off.

Each cell's probability is shared among the nearest knots of a lattice centred on the searcher, as in linear
interpolation. So the numbers change smoothly as it moves, and they keep the mean distance to the source.
"""

from collections.abc import Sequence
from functools import reduce
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

from olfactbot.arrays import Floats, Ints
from olfactbot.gridworld.belief import GridBelief, destination
from olfactbot.gridworld.kernels import compiled, no_alloc, uint64, window
from olfactbot.gridworld.problem import GridProblem

KNOTS = np.array([0, 1, 2, 3, 5, 8, 12, 18, 27, 40, 60, 90, 135, 200, 300, 450, 675, 1000, 1500, 2250, 3400])
"""Saved values depend on these, and on all else that decides a feature."""
SMALLEST = 1e-30
"""Well clear of underflow in single precision."""


class Pooling(NamedTuple):
    row_knots: Ints
    row_shares: Floats
    """The knots that each row of a table is shared among, and what each gets."""
    column_shares: Floats
    distances: Floats
    """Of each knot from the searcher, in moves."""
    symmetries: Ints
    """The order of the knots after each reflection or rotation that leaves the problem as it is."""
    bearings: Floats
    """For each symmetry, how far it takes each knot in one fixed direction."""


def knots_along(side: int) -> Ints:
    outwards = KNOTS[: np.searchsorted(KNOTS, side / 2) + 1]
    return np.concatenate([-outwards[:0:-1], outwards])


def make_pooling(problem: GridProblem, shape: Sequence[int]) -> Pooling:
    """With the knots of a grid of that `shape`. Anything further off goes to the outermost."""
    knots, shares = [knots_along(side) for side in shape], []
    for side, along in zip(problem.shape, knots, strict=True):
        hats = [np.interp(np.arange(-side, side + 1), along, hat) for hat in np.eye(len(along))]
        shares.append(np.array(hats, np.float32).T.copy())
    rows = reduce(np.kron, shares[:-1], np.ones((1, 1), np.float32))
    row_knots = np.argsort(-rows, kind="stable")[:, : 2 ** (len(knots) - 1)].copy()

    places = np.array(np.meshgrid(*knots, indexing="ij"), np.float32)
    numbers, axes = np.arange(places[0].size).reshape(places[0].shape), range(len(knots))
    if problem.windy:
        orders = [numbers, numbers[:, ::-1]]
    else:
        flips = [flipped for count in range(len(axes) + 1) for flipped in combinations(axes, count)]
        orders = [
            np.flip(numbers.transpose(turn), flipped) for turn in permutations(axes) for flipped in flips
        ]
    symmetries, places = np.array([order.ravel() for order in orders]), places.reshape(len(knots), -1)
    bearings = (np.arange(len(knots), 0, -1, dtype=np.float32) @ places)[symmetries.argsort()]
    row_shares, distances = np.take_along_axis(rows, row_knots, 1), np.abs(places).sum(axis=0)
    return Pooling(row_knots, row_shares, shares[-1], distances, symmetries, bearings)


@compiled
def successor_features(pooling: Pooling, belief: GridBelief) -> tuple[Floats, Floats, Floats]:
    """The features, chance and mean distance of every belief that could come next: by move, then by hits.

    All are turned the same way, to put the source in one sector on average. Then the network learns
    each situation once, and its errors are alike for the moves that it compares.
    """
    pooled = _pool_successors(pooling, belief)
    knots = pooled.shape[1]
    order = pooling.symmetries[_upright(pooling, pooled)]
    features = np.zeros((len(pooled), knots + 1), np.float32)
    chances, distances = np.zeros(len(pooled)), np.zeros(len(pooled))
    for row in range(len(pooled)):
        chance = distance = np.float32(0)
        for knot in range(knots):
            chance += pooled[row, knot]
            distance += pooled[row, knot] * pooling.distances[knot]
        if chance > 0:
            chances[row], distances[row] = chance, distance / chance
            for knot in range(knots):
                features[row, knot] = pooled[row, uint64(order[knot])]
            # Roots let the faint parts of a belief count, and they decide the longest searches.
            scale = np.float32(1) / chance
            for knot in range(knots):
                features[row, knot] = np.sqrt(features[row, knot] * scale)
            features[row, knots] = np.log(distances[row]) / 4
    return features, chances, distances


@compiled
def _pool_successors(pooling: Pooling, belief: GridBelief) -> Floats:
    problem, width = belief.problem, belief.p.shape[1]
    moves, levels = 2 * len(belief.cell), len(problem.likelihood)
    column_knots = pooling.column_shares.shape[1]
    row_knots = len(pooling.distances) // column_knots
    pooled = np.zeros((moves * levels, row_knots * column_knots), np.float32)
    joint = np.empty(levels * width, np.float32)
    for move in range(moves):
        if destination(belief, move) >= 0:
            start = window(problem, belief.cell) + problem.strides[move // 2] * (-1 if move % 2 else 1)
            half, column = (
                np.zeros((row_knots, levels * width), np.float32),
                start % len(pooling.column_shares),
            )
            _pool_rows(pooling, belief, start, joint, half)
            whole = np.dot(half.reshape(-1, width), pooling.column_shares[column : column + width])
            for knot in range(row_knots):
                for hits in range(levels):
                    for other in range(uint64(column_knots)):
                        at = uint64(knot * column_knots) + other
                        pooled[move * levels + hits, at] = whole[knot * levels + hits, other]
    return pooled


@no_alloc
def _pool_rows(pooling: Pooling, belief: GridBelief, start: int, joint: Floats, half: Floats) -> None:
    """Add each row of the belief, times each likelihood side by side, to its knots' rows of `half`."""
    p, likelihood = belief.p, belief.problem.likelihood
    for row in range(len(p)):
        at = uint64(start + belief.problem.row_starts[row])
        for hits in range(len(likelihood)):
            for column in range(uint64(p.shape[1])):
                chance = p[row, column] * likelihood[hits, at + column]
                joint[uint64(hits * p.shape[1]) + column] = chance if chance > SMALLEST else 0.0
        table_row = at // uint64(len(pooling.column_shares))
        for corner in range(pooling.row_knots.shape[1]):
            knot, share = pooling.row_knots[table_row, corner], pooling.row_shares[table_row, corner]
            for column in range(uint64(len(joint))):
                half[knot, column] += share * joint[column]


@compiled
def _upright(pooling: Pooling, pooled: Floats) -> int:
    totals = np.zeros(pooled.shape[1], np.float32)
    for row in range(len(pooled)):
        for knot in range(len(totals)):
            totals[knot] += pooled[row, knot]
    best, furthest = 0, np.float32(-np.inf)
    for symmetry in range(len(pooling.bearings)):
        reach = np.float32(0)
        for knot in range(len(totals)):
            reach += pooling.bearings[symmetry, knot] * totals[knot]
        if reach > furthest:
            best, furthest = symmetry, reach
    return best
