"""A gridded wind in the form that carries particles: velocities on the cells' faces."""

import math
from collections.abc import Sequence

import numpy as np

from olfactbot.airflow.field import WindField
from olfactbot.arrays import Floats, Ints
from olfactbot.jit import njit

SLOTS_PER_CELL = 32
MAX_SLOTS = 16_384


class FaceWind:
    """Each component is linear between the two faces of the cell that are square to it (Pollock 1988).

    Where the faces' flows balance, so does the wind at every point, and none blows into a wall. A wind
    interpolated between the cells' centres has neither property, and heaps filaments up in corners.
    Beyond the grid, the wind is as at its surface.
    """

    def __init__(self, field: WindField) -> None:
        if field.face_velocities_m_s is None:
            raise ValueError("The field has no face velocities. Pass it through projection.balanced first.")
        self._faces_m_s = np.zeros((*np.add(field.grid.shape, 1), 3), np.float32)
        for axis, faces in enumerate(field.face_velocities_m_s):
            nx, ny, nz = faces.shape
            self._faces_m_s[:nx, :ny, :nz, axis] = faces
        self._index = cell_index(field.grid.edges_m)

    def velocity(self, points_m: Floats, time_s: float = 0.0) -> Floats:
        return _velocity(self._faces_m_s, *self._index, points_m)


def cell_index(edges_m: Sequence[Floats]) -> tuple[Floats, Floats, Ints]:
    """The first three arguments of `find_cell`, each with a row for each axis."""
    most = max(map(len, edges_m))
    # Many equal slots along each axis, each knowing its first cell, save a search for every point.
    count = min(
        MAX_SLOTS, math.ceil(SLOTS_PER_CELL * max(np.ptp(row) / np.diff(row).min() for row in edges_m))
    )
    slots = [np.searchsorted(row[1:-1], np.linspace(row[0], row[-1], count + 1)) for row in edges_m]
    return (
        np.array([np.pad(row, (0, most - len(row)), "edge") for row in edges_m], float),
        np.array([np.resize(1 / np.diff(row), most - 1) for row in edges_m], float),
        np.array(slots, np.uint32),
    )


@njit(cache=True, inline="always")
def find_cell(
    edges_m: Floats, per_m: Floats, slots: Ints, axis: int, slots_per_m: float, place_m: float
) -> tuple[np.uint32, float]:
    """The cell that holds a place, or the nearest, and the share of it that lies before the place."""
    place_m = min(place_m, edges_m[axis, -1]) if place_m > edges_m[axis, 0] else edges_m[axis, 0]
    cell = slots[axis, np.uint32((place_m - edges_m[axis, 0]) * slots_per_m)]
    while place_m > edges_m[axis, cell + np.uint32(1)]:
        cell += np.uint32(1)
    return cell, (place_m - edges_m[axis, cell]) * per_m[axis, cell]


@njit(cache=True, error_model="numpy")
def _velocity(faces_m_s: Floats, edges_m: Floats, per_m: Floats, slots: Ints, points_m: Floats) -> Floats:
    velocity, one, last = np.empty((len(points_m), 3)), np.uint32(1), slots.shape[1] - 1
    x_slots = last / (edges_m[0, -1] - edges_m[0, 0])
    y_slots = last / (edges_m[1, -1] - edges_m[1, 0])
    z_slots = last / (edges_m[2, -1] - edges_m[2, 0])
    for point in range(len(points_m)):
        i, x = find_cell(edges_m, per_m, slots, 0, x_slots, points_m[point, 0])
        j, y = find_cell(edges_m, per_m, slots, 1, y_slots, points_m[point, 1])
        k, z = find_cell(edges_m, per_m, slots, 2, z_slots, points_m[point, 2])
        velocity[point, 0] = (1 - x) * faces_m_s[i, j, k, 0] + x * faces_m_s[i + one, j, k, 0]
        velocity[point, 1] = (1 - y) * faces_m_s[i, j, k, 1] + y * faces_m_s[i, j + one, k, 1]
        velocity[point, 2] = (1 - z) * faces_m_s[i, j, k, 2] + z * faces_m_s[i, j, k + one, 2]
    return velocity
