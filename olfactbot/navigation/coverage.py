"""The floor that a car has been near enough to vouch for."""

import numpy as np
from scipy.ndimage import binary_dilation

from olfactbot.arrays import Bools, Floats
from olfactbot.messages import Pose
from olfactbot.rooms.routes import FloorCells

REACH_M, ENOUGH = 1.2, 0.98


class Coverage:
    """A place on `floor` is covered once the car has passed within `reach_m` of it, with no wall between."""

    def __init__(self, cells: FloorCells, floor: Bools, reach_m: float = REACH_M) -> None:
        self._cells, self.floor, self._steps = cells, floor, max(round(reach_m / cells.cell_m), 1)
        self._visited = np.zeros_like(floor)

    def add(self, pose: Pose) -> None:
        self._visited[self._cells.index(pose)] = True

    def uncovered(self) -> Bools:
        is_open = self._cells.clearance_m > 0.6 * self._cells.cell_m
        return self.floor & ~binary_dilation(self._visited, iterations=self._steps, mask=is_open)

    def gaps_m(self, enough: float = ENOUGH) -> Floats:
        """The places that are not covered, or none if the share `enough` of the floor is."""
        i, j = np.nonzero(self.uncovered())
        is_enough = len(i) <= (1 - enough) * self.floor.sum()
        return np.empty((0, 2)) if is_enough else np.column_stack([self._cells.xs_m[i], self._cells.ys_m[j]])
