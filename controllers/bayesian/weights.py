"""What a reading counts for. Those from one neighbourhood share the model's error there."""

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.rooms.routes import FloorCells

# The side of a neighbourhood, and how many readings there halve the weight of the next.
USUAL, ROUGH = (0.5, 30), (0.9, 6)
# A reading gains weight from this many times the usual level, and has it all at twice that.
SPIKE_FROM, RECENT_READINGS = 2.5, 40


class ReadingWeights:
    """Counts the readings around each cell.

    Args:
        cells: The floor.
        weight: That of the first reading in a neighbourhood, against an independent one.
        is_rough: Whether the model foresees only the gas's level, and not each whiff.
    """

    def __init__(self, cells: FloorCells, weight: float, is_rough: bool) -> None:
        self._cells, self._weight, self._is_rough = cells, weight, is_rough
        side_m, self._to_halve = ROUGH if is_rough else USUAL
        self._reach, self._nearby = round((side_m / cells.cell_m - 1) / 2), np.zeros(cells.clearance_m.shape)

    def novelty(self, points_m: Floats, more: Floats | float = 0.0) -> Floats:
        """How new a reading at each point would be, from 1 down, after so many more there."""
        return 1 / (1 + (self._nearby[self._cells.index(points_m)] + more) / self._to_halve)

    def add(self, points_m: Floats, ppm: Floats, earlier_ppm: Floats, floor_ppm: float) -> Floats:
        """Count some readings, and return their weights."""
        novelty, reach = self.novelty(points_m), self._reach
        for i, j in zip(*self._cells.index(points_m), strict=True):
            self._nearby[max(i - reach, 0) : i + reach + 1, max(j - reach, 0) : j + reach + 1] += 1
        if not self._is_rough or not len(earlier_ppm):
            return self._weight * novelty
        # A rough model's error lasts, so a neighbourhood's readings add up to only a few. But gas far above
        # the usual level has come only a short way, and shares little of that error.
        usual_ppm = max(np.quantile(earlier_ppm, 0.9), np.median(earlier_ppm[-RECENT_READINGS:])) + floor_ppm
        return np.maximum(self._weight * novelty**2, np.minimum(ppm / usual_ppm / SPIKE_FROM - 1, 1))
