"""Which cells a triangle touches. Lengths are in cells."""

import numpy as np

from olfactbot.arrays import Floats, Ints
from olfactbot.jit import njit

# STL keeps seven digits, so a face that was drawn on a cell's edge is only near it.
SNAP, NUDGE = 1e-3, 1e-9


@njit(cache=True)
def mark(kinds: Ints, triangles: Floats, kind: int) -> None:
    """Set every cell that a triangle touches: those that no axis separates from it (Akenine-Möller 2001)."""
    axes, limits = np.empty((10, 3)), np.empty((10, 2))
    for corners in triangles:
        _move_inside(corners, kinds.shape)
        _separating_axes(corners, axes, limits)
        for i in range(int(corners[:, 0].min()), int(corners[:, 0].max()) + 1):
            for j in range(int(corners[:, 1].min()), int(corners[:, 1].max()) + 1):
                for k in range(int(corners[:, 2].min()), int(corners[:, 2].max()) + 1):
                    for row in range(10):
                        along = axes[row, 0] * (i + 0.5) + axes[row, 1] * (j + 0.5) + axes[row, 2] * (k + 0.5)
                        if not limits[row, 0] <= along <= limits[row, 1]:
                            break
                    else:
                        kinds[i, j, k] = kind


@njit(cache=True)
def _move_inside(corners: Floats, shape: tuple[int, int, int]) -> None:
    """Move a triangle a hair into its solid, so that one on a cell's face does not thicken the wall."""
    for corner in range(3):
        for axis in range(3):
            if abs(corners[corner, axis] - np.rint(corners[corner, axis])) < SNAP:
                corners[corner, axis] = np.rint(corners[corner, axis])
    normal = _normal(corners)
    for axis in range(3):
        middle = (corners[0, axis] + corners[1, axis] + corners[2, axis]) / 3
        for corner in range(3):
            place = corners[corner, axis] + SNAP**2 * (middle - corners[corner, axis])
            corners[corner, axis] = min(max(place - NUDGE * np.sign(normal[axis]), 0), shape[axis] - NUDGE)


@njit(cache=True)
def _normal(corners: Floats) -> tuple[float, float, float]:
    ax, ay, az = corners[1, 0] - corners[0, 0], corners[1, 1] - corners[0, 1], corners[1, 2] - corners[0, 2]
    bx, by, bz = corners[2, 0] - corners[0, 0], corners[2, 1] - corners[0, 1], corners[2, 2] - corners[0, 2]
    return ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx


@njit(cache=True)
def _separating_axes(corners: Floats, axes: Floats, limits: Floats) -> None:
    """The normal, and each edge crossed with x, y and z; and where on each a touching cell's centre lies."""
    for axis in range(3):
        after, last = (axis + 1) % 3, (axis + 2) % 3
        axes[0, axis] = _normal(corners)[axis]
        for corner in range(3):
            start, end, row = corners[corner], corners[(corner + 1) % 3], 1 + 3 * corner + axis
            axes[row, axis], axes[row, after], axes[row, last] = (
                0.0,
                end[last] - start[last],
                start[after] - end[after],
            )
    for row in range(10):
        x, y, z = axes[row, 0], axes[row, 1], axes[row, 2]
        a = x * corners[0, 0] + y * corners[0, 1] + z * corners[0, 2]
        b = x * corners[1, 0] + y * corners[1, 1] + z * corners[1, 2]
        c = x * corners[2, 0] + y * corners[2, 1] + z * corners[2, 2]
        half_cell = (abs(x) + abs(y) + abs(z)) / 2
        limits[row, 0], limits[row, 1] = min(a, b, c) - half_cell, max(a, b, c) + half_cell
