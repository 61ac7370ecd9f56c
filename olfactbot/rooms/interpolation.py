"""Values between the centres of a grid's cells, taken only from air on the point's own side of a wall."""

import numpy as np

from olfactbot.arrays import Bools, Floats, Ints
from olfactbot.jit import njit
from olfactbot.rooms.grid import Grid

SURFACE_M = 1e-9
"""A point this close to the air is in it."""


def weights(grid: Grid, points_m: Floats, clamp: bool = False) -> tuple[Ints, Floats]:
    """Eight flat cell numbers for each point, and their trilinear shares.

    The shares sum to 1, or to 0 in a solid. Points beyond the grid count as in a solid, unless `clamp` moves
    them to its surface.
    """
    x, y, z = (np.ascontiguousarray(edges, float) for edges in grid.edges_m)
    points = np.ascontiguousarray(points_m, float).reshape(-1, 3)
    return _weights((x, y, z), np.ascontiguousarray(grid.solid).ravel(), points, clamp)


def interpolate(grid: Grid, values: Floats, points_m: Floats, clamp: bool = False) -> Floats:
    """`values`, shape (nx, ny, nz, ...), at the points: shape (points, ...), and 0 in a solid."""
    table = values.reshape(grid.solid.size, -1)
    blended = blend(table, np.arange(table.shape[1]), *weights(grid, points_m, clamp))
    return blended.reshape(len(blended), *values.shape[3:])


@njit(cache=True)
def blend(table: Floats, columns: Ints, cells: Ints, shares: Floats) -> Floats:
    """Some columns of a table with a row per cell, at the points that have these `weights`."""
    blended = np.zeros((len(cells), len(columns)))
    for point in range(len(cells)):
        for corner in range(8):
            cell, share = cells[point, corner], shares[point, corner]
            if share > 0:
                for column in range(len(columns)):
                    blended[point, column] += share * table[cell, columns[column]]
    return blended


@njit(cache=True, error_model="numpy")
def _weights(edges: tuple[Floats, ...], solid: Bools, points: Floats, clamp: bool) -> tuple[Ints, Floats]:
    cells = np.zeros((len(points), 8), np.int64)
    shares = np.zeros((len(points), 8))
    for point in range(len(points)):
        # Corner 0 is the point's own cell. Each bit of a corner's number is a step along one axis.
        shares[point, 0] = 1.0
        reached, on_face, inside = 0, 0, True
        for axis in range(3):
            along, bit = edges[axis], 1 << axis
            count = len(along) - 1
            at = min(max(points[point, axis], along[0]), along[-1])
            if not (clamp or abs(at - points[point, axis]) <= SURFACE_M):
                inside = False
            own, beyond = 0, count
            while beyond - own > 1:
                middle = (own + beyond) // 2
                own, beyond = (middle, beyond) if along[middle] <= at else (own, middle)
            centre = (along[own] + along[own + 1]) / 2
            other = min(own + 1, count - 1) if at > centre else max(own - 1, 0)
            share = 0.0 if other == own else (at - centre) / ((along[other] + along[other + 1]) / 2 - centre)
            if abs(at - along[max(own, other)]) <= SURFACE_M:
                on_face |= bit
            for corner in range(bit):
                cells[point, corner + bit] = cells[point, corner] * count + other
                cells[point, corner] = cells[point, corner] * count + own
                shares[point, corner + bit] = shares[point, corner] * share
                shares[point, corner] *= 1 - share
        total = 0.0
        for corner in range(8):
            joined = corner & on_face == corner
            for bit in (1, 2, 4):
                joined |= corner & bit != 0 and reached >> (corner - bit) & 1 != 0
            if inside and joined and not solid[cells[point, corner]]:
                reached |= 1 << corner
                total += shares[point, corner]
            else:
                shares[point, corner] = 0.0
        for corner in range(8):
            shares[point, corner] = shares[point, corner] / total if total > 0 else 0.0
    return cells, shares
