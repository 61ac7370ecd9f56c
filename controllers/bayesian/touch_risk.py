"""The chance of running into the source, over the floor."""

import math

import numpy as np
from scipy import ndimage

from olfactbot.arrays import Floats
from olfactbot.controllers.bayesian.belief import Belief
from olfactbot.controllers.bayesian.search import Search
from olfactbot.messages import Pose

FOOTPRINT_M, BLUR_M = 0.15, 0.2
# This share of a blind search's risk is accepted. Avoiding it too would only keep the car on its own track.
ACCEPTED_SHARE = 0.7


class TouchRisk:
    """Call `add` with every pose, and `update` before planning.

    Args:
        search: Its map is given the cost of the risk, so that routes go round it.
        belief: Says where the source may be.
    """

    def __init__(self, search: Search, belief: Belief) -> None:
        self._search, self._belief, self._cells = search, belief, search.map.cells
        self._per_m: Floats = np.zeros(belief.coverage.floor.shape)
        reach_m = search.mission.car.radius_m + FOOTPRINT_M
        steps = np.arange(-int(reach_m / self._cells.cell_m), int(reach_m / self._cells.cell_m) + 1)
        self._disc = self._cells.cell_m * np.hypot(steps[:, None], steps) <= reach_m
        # A path that meets a source stays within reach of it for the disc's mean chord.
        self._kernel_per_m = self._disc / (math.pi / 2 * reach_m)
        self._track = np.zeros(self._per_m.shape, bool)

    def add(self, pose: Pose) -> None:
        self._track[self._cells.index(pose)] = True

    def per_m(self, point_m: tuple[float, float]) -> float:
        """The chance of a touch for each metre driven there."""
        return float(self._per_m[self._cells.index(point_m)])

    def update(self) -> None:
        (places_m, weights), chances = self._belief.hazards(), np.zeros(self._per_m.shape)
        np.add.at(chances, self._cells.index(places_m), weights)
        chances = ndimage.gaussian_filter(chances, BLUR_M / self._cells.cell_m)
        # Any source on the ground that the car has swept has been touched already.
        chances *= ~ndimage.binary_dilation(self._track, self._disc)
        self._per_m = ndimage.correlate(chances, self._kernel_per_m, mode="constant")
        blind_per_m = weights.sum() * self._kernel_per_m.sum() / max(self._belief.coverage.floor.sum(), 1)
        cost_per_m = self._search.settings.touch_cost_m * (self._per_m - ACCEPTED_SHARE * blind_per_m)
        self._search.map.hazard_per_m = np.maximum(cost_per_m, 0)
