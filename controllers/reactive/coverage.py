"""The floor that a car has been near enough to vouch for."""

import numpy as np
from scipy.ndimage import binary_dilation

from olfactbot.arrays import Floats
from olfactbot.messages import Pose
from olfactbot.rooms.routes import FloorCells

REACH_M, ENOUGH = 1.2, 0.98


class Coverage:
    """A place is covered once the car has passed within `REACH_M` of it, with no wall between."""

    def __init__(self, cells: FloorCells, radius_m: float) -> None:
        self._cells, self._floor = cells, cells.fits(radius_m)
        self._visited = np.zeros_like(self._floor)

    def add(self, pose: Pose) -> None:
        self._visited[self._cells.index(pose)] = True

    def gaps_m(self) -> Floats:
        """The places that are not covered, or none if enough are."""
        cells = self._cells
        steps, is_open = max(round(REACH_M / cells.cell_m), 1), cells.clearance_m > 0.6 * cells.cell_m
        i, j = np.nonzero(self._floor & ~binary_dilation(self._visited, iterations=steps, mask=is_open))
        is_enough = len(i) <= (1 - ENOUGH) * self._floor.sum()
        return np.empty((0, 2)) if is_enough else np.column_stack([cells.xs_m[i], cells.ys_m[j]])
