"""The truth of a search on a grid: where the source is, and what the sensor counts."""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from olfactbot.arrays import Ints
from olfactbot.errors import UserError
from olfactbot.gridworld.belief import (
    STEPS,
    GridBelief,
    cell_at,
    first_belief,
    flat_index,
    observe,
    walk,
)
from olfactbot.gridworld.kernels import compiled, no_alloc, pick, uniform, window
from olfactbot.gridworld.problem import GridProblem

MAX_SEED = 2**63 - 1
STUCK_RETURNS = 9
HITS_STREAM, SOURCE_STREAM = 0, 1
LAST_CELL, RETURNS = 0, 1


class GridWorld(NamedTuple):
    belief: GridBelief
    source: Ints
    seed: int
    trail: Ints
    """The cell before this one, and how many steps in a row have gone straight back."""


def check_seed(seed: int) -> int:
    if not 0 <= seed <= MAX_SEED:
        raise UserError(f"On a grid, seeds run from 0 to {MAX_SEED}, not to {seed}.")
    return seed


@register_jitable
def begin(problem: GridProblem, seed: int) -> GridWorld:
    """The first hit is drawn, and then the source from the belief that it gives."""
    hits = pick(problem.first_hit_probabilities, uniform(seed, 0, HITS_STREAM))
    world = GridWorld(first_belief(problem, hits), np.empty_like(problem.start), seed, np.array([-1, 0]))
    place_source(world)
    return world


@compiled
def place_source(world: GridWorld) -> None:
    """Draw it from the belief, in any cell but the searcher's."""
    belief = world.belief
    p, here = belief.p.ravel(), flat_index(belief.problem, belief.cell)
    p[here] = 0.0
    index = pick(p, uniform(world.seed, belief.latest[STEPS], SOURCE_STREAM))
    for axis, place in enumerate(cell_at(belief.problem, index)):
        world.source[axis] = place


@no_alloc
def advance(world: GridWorld, move: int) -> tuple[bool, float]:
    """Make the move. Returns whether it reached the source, and the chance that it had of doing so."""
    belief, problem = world.belief, world.belief.problem
    before = flat_index(problem, belief.cell)
    walk(belief, move)
    here = flat_index(problem, belief.cell)
    world.trail[RETURNS] = world.trail[RETURNS] + 1 if here == world.trail[LAST_CELL] else 0
    world.trail[LAST_CELL] = before
    return here == flat_index(problem, world.source), float(belief.p.flat[here])


@no_alloc
def count_hits(world: GridWorld) -> int:
    """Count hits, and update the belief with them."""
    belief, problem = world.belief, world.belief.problem
    offset = window(problem, belief.cell)
    for axis, place in enumerate(world.source):
        offset += place * problem.strides[axis]
    hits = pick(problem.likelihood[:, offset], uniform(world.seed, belief.latest[STEPS], HITS_STREAM))
    observe(belief, hits)
    return hits


@no_alloc
def is_stuck(world: GridWorld) -> bool:
    """The benchmark ends a search that paces between two cells, but only in still air."""
    return world.trail[RETURNS] >= STUCK_RETURNS and not world.belief.problem.windy
