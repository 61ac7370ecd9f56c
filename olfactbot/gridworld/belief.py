"""All that a searcher on a grid knows: where it has been, and where the source may be.

The functions are for compiled code, and the methods give Python the same ones. Those that return a named
tuple are not compiled when Python calls them, since numba crashes if Ctrl-C comes before it hands one over.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from olfactbot.arrays import Floats, Ints
from olfactbot.errors import UserError
from olfactbot.gridworld.kernels import bayes_update, compiled, no_alloc, sums_after_moves
from olfactbot.gridworld.problem import GridProblem

CERTAIN = 1 - 1e-10
STEPS, HITS = 0, 1


class GridBelief(NamedTuple):
    """A search updates its belief in place: copy what you want to keep."""

    problem: GridProblem
    cell: Ints
    p: Floats
    p_bits: Floats
    """p log₂ p."""
    visits: Ints
    latest: Ints

    @property
    def position(self) -> tuple[int, ...]:
        return tuple(self.cell.tolist())

    @property
    def steps(self) -> int:
        return int(self.latest[STEPS])

    @property
    def hits(self) -> int:
        """How many the sensor has just counted."""
        return int(self.latest[HITS])

    @property
    def probabilities(self) -> Floats:
        """The chance that each cell holds the source, in the grid's shape. Read-only."""
        view = self.p.reshape(self.problem.shape)
        view.flags.writeable = False
        return view

    @property
    def entropy_bits(self) -> float:
        return max(0.0, -float(self.p_bits.sum()))

    @property
    def moves(self) -> list[int]:
        """Those that stay on the grid."""
        return [move for move in range(2 * len(self.cell)) if destination(self, move) >= 0]

    def chances(self) -> tuple[Floats, Floats]:
        """For each move, the chance of finding the source, and of each count of hits (columns) instead."""
        finding = np.array([find_chance(self, move) for move in range(2 * len(self.cell))])
        return np.maximum(finding, 0), hit_chances(self).T * (finding >= 0)[:, None]

    def expected_information_bits(self) -> Floats:
        """For each move, the entropy that it is expected to remove: -inf if it leaves the grid."""
        return information_gains(self)

    def after(self, move: int, hits: int) -> "GridBelief":
        """The belief that would follow `move` if it missed the source and counted `hits`."""
        if move in self.moves and hits in range(self.problem.levels):
            following = successor(self, int(move), int(hits))
            if math.isfinite(following.p_bits.sum()) and following.p.any():
                return following
        raise UserError(f"Move {move} cannot give {hits} hits from {self.position}. See belief.chances().")


@no_alloc
def flat_index(problem: GridProblem, cell: Ints) -> int:
    index = 0
    for axis in range(len(cell)):
        index = index * problem.shape[axis] + cell[axis]
    return index


@compiled
def cell_at(problem: GridProblem, index: int) -> Ints:
    cell = np.empty_like(problem.shape)
    for axis in range(len(cell) - 1, -1, -1):
        index, cell[axis] = divmod(index, problem.shape[axis])
    return cell


@no_alloc
def destination(belief: GridBelief, move: int) -> int:
    """The flat index of the cell that `move` leads to, or -1 if that is off the grid."""
    index = 0
    for axis, side in enumerate(belief.problem.shape):
        place = belief.cell[axis] + (move == 2 * axis + 1) - (move == 2 * axis)
        if not 0 <= place < side:
            return -1
        index = index * side + place
    return index


@register_jitable
def first_belief(problem: GridProblem, hits: int) -> GridBelief:
    shape = len(problem.row_starts), problem.shape[-1]
    # Equal weights, which `observe` normalises.
    p, p_bits, visits = np.ones(shape), np.zeros(shape), np.zeros(shape, np.int32)
    belief = GridBelief(problem, problem.start.copy(), p, p_bits, visits, np.zeros(2, np.int64))
    observe(belief, hits)
    return belief


@no_alloc
def walk(belief: GridBelief, move: int) -> None:
    """A move into a wall takes a step and goes nowhere."""
    if destination(belief, move) >= 0:
        belief.cell[move // 2] += 1 if move % 2 else -1
    belief.latest[STEPS] += 1


@no_alloc
def observe(belief: GridBelief, hits: int) -> None:
    """The source is not here, and the sensor counted `hits`."""
    bayes_update(belief.problem, belief.cell, hits, belief.p, belief.p_bits)
    belief.visits.flat[flat_index(belief.problem, belief.cell)] += 1
    belief.latest[HITS] = hits


@register_jitable
def successor(belief: GridBelief, move: int, hits: int) -> GridBelief:
    problem, cell, p, p_bits, visits, latest = belief
    following = GridBelief(problem, cell.copy(), p.copy(), p_bits.copy(), visits.copy(), latest.copy())
    walk(following, move)
    observe(following, hits)
    return following


@no_alloc
def find_chance(belief: GridBelief, move: int) -> float:
    """The chance that `move` ends on the source, or -1 if it leaves the grid."""
    index = destination(belief, move)
    return float(belief.p.flat[index]) if index >= 0 else -1.0


@compiled
def hit_chances(belief: GridBelief) -> Floats:
    """The chance that each move (columns) misses the source and counts each number of hits (rows)."""
    return sums_after_moves(belief.problem, belief.cell, belief.p, belief.problem.likelihood)


@compiled
def information_gains(belief: GridBelief) -> Floats:
    """The entropy that each move is expected to remove, in bits.

    That is the mutual information between the source and the move's outcome, which is cheaper the other
    way round: the entropy of the outcome, less the entropy that it would have if the source were known.
    """
    sums = sums_after_moves(belief.problem, belief.cell, belief.p, belief.problem.information)
    gains = sums[0]
    for move in range(len(gains)):
        finding = find_chance(belief, move)
        gain, rest = _bits(finding) - sums[0, move], 1 - finding
        for hits in range(1, len(sums)):
            gain += _bits(sums[hits, move])
            rest -= sums[hits, move]
        gains[move] = gain + _bits(rest) if finding >= 0 else -np.inf
    return gains


@compiled
def _bits(chance: float) -> float:
    return -chance * np.log2(chance) if chance > 0 else 0.0
