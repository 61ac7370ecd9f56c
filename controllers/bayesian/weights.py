"""What a reading counts for. Those from one neighbourhood share the model's error there."""

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.rooms.routes import FloorCells

# The side of a neighbourhood, and how many readings there halve the weight of the next.
SIDE_M, TO_HALVE = 0.5, 50


class ReadingWeights:
    """Counts the readings around each cell.

    Args:
        cells: The floor.
        first: The weight of the first reading in a neighbourhood, against an independent one.
    """

    def __init__(self, cells: FloorCells, first: float) -> None:
        self._cells, self.first = cells, first
        self._reach, self._nearby = round((SIDE_M / cells.cell_m - 1) / 2), np.zeros(cells.clearance_m.shape)

    def novelty(self, points_m: Floats, more: Floats | float = 0.0) -> Floats:
        """How new a reading at each point would be, from 1 down, after so many more there."""
        return 1 / (1 + (self._nearby[self._cells.index(points_m)] + more) / TO_HALVE)

    def add(self, points_m: Floats) -> Floats:
        """Count some readings, and return their weights."""
        novelty, reach = self.novelty(points_m), self._reach
        for i, j in zip(*self._cells.index(points_m), strict=True):
            self._nearby[max(i - reach, 0) : i + reach + 1, max(j - reach, 0) : j + reach + 1] += 1
        return self.first * novelty
