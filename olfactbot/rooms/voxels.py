"""A room as equal cells, which is how every import begins, and the few boxes that stand for them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from olfactbot.arrays import Bools, Floats, Ints
from olfactbot.errors import UserError
from olfactbot.jit import njit
from olfactbot.rooms.room import Opening, Room, check_places

AIR, SOLID, OPENING = 0, 1, 2
MAX_VOXELS = 50_000_000
MAX_BOXES = 50_000


@dataclass(frozen=True, eq=False)
class Voxels:
    origin_m: Floats
    cell_m: Floats
    """A cell's size along x, y and z."""
    kinds: Ints
    """Shape (nx, ny, nz): AIR, SOLID, or OPENING + n for the cells behind the nth kind of opening."""

    def corners_m(self, spans: Ints) -> Floats:
        """Rows of lowest and highest corners, from the same in cells."""
        return (np.tile(self.origin_m, 2) + spans * np.tile(self.cell_m, 2)).round(9)


def voxel_room(voxels: Voxels, name: str, inflows_m_s: Sequence[float | None] = (None,)) -> Room:
    """The room that just holds the air. Its floor is the level on which most of the air stands."""
    check_places(name, np.append(voxels.origin_m, voxels.cell_m))
    air = voxels.kinds == AIR
    if not air.any():
        raise UserError(f"{name} has no free space.")
    used = [np.flatnonzero(air.any(axis=others)) for others in ((1, 2), (0, 2), (0, 1))]
    bounds = np.array([cells[0] for cells in used] + [cells[-1] + 1 for cells in used])
    inside = air[tuple(map(slice, bounds[:3], bounds[3:]))]
    spans = merge(~inside) + np.tile(bounds[:3], 2)
    if len(spans) > MAX_BOXES:
        raise UserError(
            f"{name} needs {len(spans):,} boxes, and the limit is {MAX_BOXES:,}. Use larger cells."
        )
    openings = [
        Opening((x0, y0, z0), (x1, y1, z1), inflow_m_s)
        for kind, inflow_m_s in enumerate(inflows_m_s, OPENING)
        for x0, y0, z0, x1, y1, z1 in voxels.corners_m(_faces(air, voxels.kinds == kind, inflow_m_s)).tolist()
    ]
    x0, y0, z0, x1, y1, z1 = voxels.corners_m(bounds).tolist()
    floor = np.bincount(inside.argmax(axis=2)[inside.any(axis=2)]).argmax()
    floor_m = round(float(z0 + floor * voxels.cell_m[2]), 9)
    return Room((x0, y0, z0), (x1, y1, z1), voxels.corners_m(spans), tuple(openings), floor_m=floor_m)


def _faces(air: Bools, behind: Bools, inflow_m_s: float | None) -> Ints:
    """Flat spans where the air meets the cells `behind` an opening.

    A window's mesh may stand proud of its wall. Air blows in through its front alone, not its rim as well.
    """
    if not behind.any():
        return np.empty((0, 6), int)
    if inflow_m_s is None:
        return np.vstack(_sides(air, behind))
    from scipy.ndimage import label

    windows, count = label(behind)
    sides = (_sides(air, windows == window) for window in range(1, count + 1))
    return np.vstack([max(spans, key=_area) for spans in sides])


def _sides(air: Bools, behind: Bools) -> list[Ints]:
    sides = []
    for axis in range(3):
        for lower, upper in ((air, behind), (behind, air)):
            spans = merge(np.delete(lower, -1, axis) & np.delete(upper, 0, axis))
            spans[:, axis] = spans[:, 3 + axis]
            sides.append(spans)
    return sides


def _area(flat_spans: Ints) -> int:
    return int(np.maximum(flat_spans[:, 3:] - flat_spans[:, :3], 1).prod(axis=1).sum())


def merge(cells: Bools) -> Ints:
    """Boxes that fill the true cells without overlap: rows of first x, y and z, then one past the last."""
    return _merge(np.array(cells, bool, order="C")) if cells.any() else np.empty((0, 6), int)


@njit(cache=True)
def _merge(left: Bools) -> Ints:
    nx, ny, nz = left.shape
    spans = []
    for i, j, k in np.ndindex(nx, ny, nz):
        if left[i, j, k]:
            # Upwards first, since most things in a room stand on the floor.
            to_i, to_j, to_k = i + 1, j + 1, k + 1
            while to_k < nz and left[i, j, to_k]:
                to_k += 1
            while to_j < ny and left[i, to_j, k:to_k].all():
                to_j += 1
            while to_i < nx and left[to_i, j:to_j, k:to_k].all():
                to_i += 1
            left[i:to_i, j:to_j, k:to_k] = False
            spans.append((i, j, k, to_i, to_j, to_k))
    return np.array(spans)
