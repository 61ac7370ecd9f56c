"""Driving distances between many pairs of points on the mission's map."""

import math

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.rooms.plan import FloorPlan
from olfactbot.rooms.routes import FloorCells

LANDMARKS, THROUGH_SOLID_COST = 100, 20.0


class DrivingDistances:
    """Distances from each of a lattice of landmarks stand in for those from the points near it."""

    def __init__(self, plan: FloorPlan, cells: FloorCells, radius_m: float) -> None:
        self._cells = cells
        self._from_landmark_m: Floats | None = None
        if not len(plan.obstacles_m):
            return
        is_free = cells.clearance_m >= radius_m
        every = math.ceil(math.sqrt(is_free.sum() / LANDMARKS))
        landmarks = np.argwhere(is_free[::every, ::every]) * every
        cost_per_m = np.where(is_free, 1.0, THROUGH_SOLID_COST)
        starts_m = [(cells.xs_m[i], cells.ys_m[j]) for i, j in landmarks]
        self._from_landmark_m = np.array(
            [cells.costs_from(start, cost_per_m) for start in starts_m], np.float32
        )
        self._landmark = self._from_landmark_m.argmin(axis=0)
        self._slack_m = every * cells.cell_m

    def __call__(self, starts_m: Floats, ends_m: Floats) -> Floats:
        """Shape (starts, ends)."""
        straight_m = np.hypot(starts_m[:, :1] - ends_m[:, 0], starts_m[:, 1:2] - ends_m[:, 1])
        if self._from_landmark_m is None:
            return straight_m
        landmarks, (i, j) = self._landmark[self._cells.index(starts_m)], self._cells.index(ends_m)
        return np.maximum(straight_m, self._from_landmark_m[landmarks[:, None], i, j] - self._slack_m)
