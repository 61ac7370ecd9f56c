"""Wind at scattered points, and how it is put on a grid."""

import logging
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from olfactbot.airflow.field import WindField
from olfactbot.arrays import Bools, Floats, Ints
from olfactbot.errors import UserError
from olfactbot.jit import njit
from olfactbot.rooms.grid import Grid, make_grid
from olfactbot.rooms.room import Room

MOST_CELLS = 1_000_000
MOST_CELLS_PER_POINT = 4
SPACING_SAMPLE = 500
LEAST_SPAN = 0.75
"""The share of the room's length that the points must reach across."""

say = logging.getLogger(__name__).warning


class Cloud(NamedTuple):
    path: Path
    points_m: Floats
    velocity_m_s: Floats
    turbulence: dict[str, Floats]
    """Any of k, epsilon and nut."""


def cloud_grid(cloud: Cloud, room: Room, cell_m: float | None) -> Grid:
    """A grid over the room, with cells as far apart as the points are unless `cell_m` is given."""
    low_m, high_m = cloud.points_m.min(axis=0), cloud.points_m.max(axis=0)
    size_m = np.subtract(room.high_m, room.low_m)
    # The outermost points are cells' centres, and the cells reach a little further.
    rim_m = ((high_m - low_m).prod() / len(cloud.points_m)) ** (1 / 3)
    shared_m = np.minimum(high_m + rim_m, room.high_m) - np.maximum(low_m - rim_m, room.low_m)
    # The points of a 2-D case lie in one plane, and are copied across the room.
    spread = high_m - low_m > 1e-6 * size_m
    inside = ((room.low_m <= cloud.points_m) & (cloud.points_m <= room.high_m))[:, spread].all(axis=1)
    too_wide = not room.outdoors and inside.mean() < 0.5
    if spread.sum() < 2 or (shared_m < LEAST_SPAN * size_m)[spread].any() or too_wide or inside.sum() < 2:
        raise UserError(
            f"{cloud.path}: its points run from {low_m.round(2).tolist()} to {high_m.round(2).tolist()}, but "
            f"the room runs from {list(room.low_m)} to {list(room.high_m)}. Give the room that the wind was "
            "solved in, in metres with z up."
        )
    if cell_m is None:
        points_m = cloud.points_m[inside]
        sample = points_m[:: len(points_m) // SPACING_SAMPLE + 1]
        tree = KDTree(points_m, balanced_tree=False, compact_nodes=False)
        spacing_m = np.median(tree.query(sample, [2])[0])
        finest_m = (size_m[spread].prod() / (MOST_CELLS_PER_POINT * len(points_m))) ** (1 / spread.sum())
        cell_m = float(f"{max(spacing_m, finest_m, (size_m.prod() / MOST_CELLS) ** (1 / 3)):.4g}")
    return make_grid(room, cell_m)


def cloud_field(cloud: Cloud, grid: Grid, report: bool) -> WindField:
    """Points that share a cell are averaged. A cell with none is filled from its neighbours in the air."""
    inside, indices = np.ones(len(cloud.points_m), bool), []
    for edges_m, along_m in zip(grid.edges_m, cloud.points_m.T, strict=True):
        if np.ptp(along_m) > 1e-6 * np.ptp(edges_m):
            inside &= (edges_m[0] <= along_m) & (along_m <= edges_m[-1])
        indices.append(np.searchsorted(edges_m[1:-1], along_m))
    cells = np.ravel_multi_index(indices, grid.shape)
    used = inside & ~grid.solid.ravel()[cells]
    counts = np.bincount(cells[used], minlength=grid.solid.size)
    columns = np.column_stack([cloud.velocity_m_s, *cloud.turbulence.values()])[used]
    sums = np.column_stack([np.bincount(cells[used], column, len(counts)) for column in columns.T])
    values = sums / np.maximum(counts, 1)[:, None]
    if report:
        say(
            f"{cloud.path}: {len(used):,} points reach {np.count_nonzero(counts) / (~grid.solid).sum():.0%} "
            f"of the air's cells; {(~inside).sum():,} lie outside the room and {(inside & ~used).sum():,} in "
            "solids."
        )
    _fill(values, counts > 0, ~grid.solid.ravel(), np.array(grid.shape))
    values = values.reshape(*grid.shape, -1)
    extra = {name: values[..., column].copy() for column, name in enumerate(cloud.turbulence, 3)}
    return WindField(grid, values[..., :3].copy(), extra.get("k"), extra.get("epsilon"), extra.get("nut"))


@njit(cache=True)
def _fill(values: Floats, known: Bools, air: Bools, shape: Ints) -> None:
    """Spread outwards a layer at a time, each cell taking the mean of its neighbours in the layer before."""
    strides = (shape[1] * shape[2], shape[2], 1)
    queue, layers, givers = np.empty(len(air), np.int64), np.full(len(air), -1), np.zeros(len(air))
    end = 0
    for cell in range(len(air)):
        if known[cell]:
            queue[end], layers[cell], givers[cell] = cell, 0, 1
            end += 1
    for place in range(len(air)):
        if place == end:
            break
        cell = queue[place]
        for column in range(values.shape[1]):
            values[cell, column] /= givers[cell]
        for axis in range(3):
            for step in (-1, 1):
                other = cell + step * strides[axis]
                if not (0 <= cell // strides[axis] % shape[axis] + step < shape[axis] and air[other]):
                    continue
                if layers[other] < 0:
                    queue[end], layers[other] = other, layers[cell] + 1
                    end += 1
                if layers[other] > layers[cell]:
                    givers[other] += 1
                    for column in range(values.shape[1]):
                        values[other, column] += values[cell, column]
