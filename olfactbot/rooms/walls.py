"""A room's surfaces, arranged so that compiled code can ask where the next wall is.

The room is cut along every face of every box, so each cell is wholly air or wholly solid and no wall is too
thin to be seen.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from olfactbot.arrays import Bools, Floats, Ints
from olfactbot.errors import UserError
from olfactbot.jit import njit
from olfactbot.rooms.room import FAR_M, TOUCH_M, Room

MAX_CELLS = 20_000_000


class Walls(NamedTuple):
    edges_m: Floats
    """A row of cell edges for each axis, padded at the end."""
    runs: Ints
    """Shape (nx, ny, nz, 3, 2): the edges at which the air around a cell ends, each way along each axis.

    Both are 0 in a solid cell.
    """
    boxes_m: Floats
    outlets_m: Floats
    bounds_m: Floats
    """The room's lowest and highest corners."""


@lru_cache(maxsize=1)
def walls_of(room: Room) -> Walls:
    bounds = np.array([room.low_m, room.high_m], float)
    low, high = bounds.copy()
    if room.outdoors:
        low[:2], high[:] = -FAR_M, FAR_M
    corners = np.clip(room.boxes_m.reshape(-1, 3), low, high)
    edges = [np.unique([low[axis], high[axis], *corners[:, axis]]) for axis in range(3)]
    shape = [len(row) - 1 for row in edges]
    if np.prod(shape) > MAX_CELLS or max(shape) > np.iinfo(np.int16).max:
        raise UserError(
            f"The room's {len(room.boxes_m):,} boxes cut it into over {MAX_CELLS:,} cells. "
            "Round their corners to a coarser grid, or import with a larger cell_m."
        )
    solid = np.zeros(shape, bool)
    spans = np.column_stack([np.searchsorted(edges[axis], corners[:, axis]) for axis in range(3)])
    for i, j, k, to_i, to_j, to_k in spans.reshape(-1, 6).tolist():
        solid[i:to_i, j:to_j, k:to_k] = True
    outlets = [(*opening.low_m, *opening.high_m) for opening in room.openings if opening.lets_out]
    return Walls(
        edges_m=np.array([np.pad(row, (0, max(shape) + 1 - len(row)), "edge") for row in edges]),
        runs=_runs(solid),
        boxes_m=np.array(room.boxes_m, float),
        outlets_m=np.array(outlets, float).reshape(-1, 6),
        bounds_m=bounds,
    )


def _runs(solid: Bools) -> Ints:
    runs = np.zeros((*solid.shape, 3, 2), np.int16)
    for axis, count in enumerate(solid.shape):
        along, ends = np.moveaxis(solid, axis, -1), np.moveaxis(runs[..., axis, :], axis, -2)
        index = np.arange(count, dtype=np.int16)
        ends[..., 0] = np.maximum.accumulate(np.where(along, index + 1, 0), -1)
        ends[..., ::-1, 1] = np.minimum.accumulate(np.where(along, index, count)[..., ::-1], -1)
    runs[solid] = 0
    return runs


@njit(cache=True)
def air_cell(edges_m: Floats, runs: Ints, points_m: Floats, point: int, cell: Ints) -> bool:
    """Whether one of the points is in the air. If so, `cell` is set to the cell that holds it."""
    for axis in range(3):
        low, high, place_m = 0, runs.shape[axis], points_m[point, axis]
        if not edges_m[axis, low] <= place_m <= edges_m[axis, high]:
            return False
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if place_m < edges_m[axis, middle] else (middle, high)
        cell[axis] = low
    return runs[cell[0], cell[1], cell[2], 0, 1] > 0


@njit(cache=True)
def on_outlet(outlets_m: Floats, x_m: float, y_m: float, z_m: float) -> bool:
    """Whether a point of a wall lies in an outlet."""
    for row in range(len(outlets_m)):
        if (
            outlets_m[row, 0] - TOUCH_M <= x_m <= outlets_m[row, 3] + TOUCH_M
            and outlets_m[row, 1] - TOUCH_M <= y_m <= outlets_m[row, 4] + TOUCH_M
            and outlets_m[row, 2] - TOUCH_M <= z_m <= outlets_m[row, 5] + TOUCH_M
        ):
            return True
    return False
