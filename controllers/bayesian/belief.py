"""What the planner and the stopping rule ask of a belief about the source, whatever its model."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from olfactbot.arrays import Bools, Floats
from olfactbot.controllers.bayesian.search import Search
from olfactbot.controllers.senses import faintest_ppm
from olfactbot.inference.posterior import Posterior
from olfactbot.inference.priors import Theta
from olfactbot.messages import Observation, Point
from olfactbot.navigation.coverage import Coverage

RATE_MG_S = (1.0, 1000.0)
# A source this near a surface stands on it.
STANDING_M = 0.33
KNEE_IN_FAINTEST, SIGN_LOG_ODDS = 2.8, 2.0
COVERED_WITHIN_M, OUTLET_WITHIN_M = 1.8, 0.3
READINGS_PER_M = 8
# A posterior must stay sharp for so long before it is believed.
CHECK_S = 6.0


class Forecast(NamedTuple):
    """The readings along some paths, on a scale on which their errors are roughly normal."""

    levels: Floats
    """By path, point and sample. A car with heads at several heights has the points once for each."""
    errors: Floats
    """For each path, the covariance of its levels' errors, given the readings so far."""


class Belief(ABC):
    """Takes in the car's readings, and holds the posterior. Its rates are in ppm·m³/s.

    Args:
        search: The mission, settings, map and navigator that the parts of infotaxis share.
    """

    posterior: Posterior
    estimate_m: Point
    """The place that is likeliest to be within the mission's radius of the source."""
    has_smelt_gas = False
    """Whether the sensors have ever shown more than their noise, from a plume or a background."""
    surprised_s = 0.0
    """When a reading last changed the belief so much that any plan was out of date."""

    def __init__(self, search: Search) -> None:
        self._search, mission, cells = search, search.mission, search.map.cells
        self._heads_m = mission.car.sensors.head_offsets_m + np.array([0, 0, mission.room.floor_m])
        self.heights_m = np.unique(self._heads_m[:, 2])
        self.knee_ppm = KNEE_IN_FAINTEST * faintest_ppm(mission)
        """The level below which the sensors' noise is an amount, and above which it is a share."""
        self.coverage = Coverage(
            cells, cells.reachable_from(mission.start, mission.car.radius_m), COVERED_WITHIN_M
        )
        self.outlet_coverage = Coverage(cells, self.coverage.floor & _by_outlets(search), OUTLET_WITHIN_M)
        """Gas from a source beside an outlet leaves at once, and can be smelt nowhere else."""
        self.anywhere_m = math.dist(mission.room.low_m[:2], mission.room.high_m[:2]) / 2
        """The radius of a region that says nothing."""
        self._tops_m = _tops_m(search)

    def see(self, seen: Observation) -> None:
        """Call with every observation."""
        self.coverage.add(seen.pose)
        self.outlet_coverage.add(seen.pose)
        if (smooth_ppm := seen.ppm if seen.lagging_ppm is None else seen.lagging_ppm) is not None:
            self.has_smelt_gas |= bool(smooth_ppm.max() > self.knee_ppm / 2)

    @abstractmethod
    def update(self, seen: Observation) -> None:
        """Take in one reading per head."""

    @abstractmethod
    def forecast(self, theta: Theta, paths_m: Floats, counts: Floats) -> Forecast:
        """What each sample expects at each path's points, if each of a path's points has so many readings."""

    @abstractmethod
    def novelty(self, points_m: Floats) -> Floats:
        """What a reading at each x and y would count for, from 1 down, given those already taken nearby."""

    @abstractmethod
    def region_m(self) -> float:
        """The radius round the estimate that holds the source nine times in ten."""

    @abstractmethod
    def targets_m(self, theta: Theta) -> Floats:
        """Rows of x and y that the car would do well to approach. There may be none."""

    @abstractmethod
    def hazards(self) -> tuple[Floats, Floats]:
        """Rows of x and y where the car might run into the source, and the chance of each."""

    def is_borne_out(self, since_s: float) -> bool:
        """Whether a posterior that has been sharp since then has passed any checks that its model needs."""
        return True

    @property
    def doubt(self) -> float:
        """From 1 while there is no sign of a source, to 0 once there plainly is one."""
        return float(expit(SIGN_LOG_ODDS - self.posterior.log_odds))

    def top_m(self, points_m: Floats) -> Floats:
        """The level of the floor or the furniture at each point."""
        return self._tops_m[self._search.map.cells.index(points_m)]

    def _hold(self, posterior: Posterior) -> None:
        self.posterior = posterior
        self.estimate_m = posterior.likeliest_m(self._search.mission.found_radius_m)

    def _smelt_at_m(self, seen: Observation) -> Floats:
        """Where each head was."""
        pose = seen.ppm_pose or seen.pose
        return np.array([(*pose.to_room(ahead, left), z) for ahead, left, z in self._heads_m.tolist()])

    def _at_each_height(self, paths_m: Floats) -> Floats:
        """Rows of x, y and z, by path, height and point."""
        paths, points, _ = paths_m.shape
        points_m = np.empty((paths, len(self.heights_m), points, 3))
        points_m[..., :2], points_m[..., 2] = paths_m[:, None], self.heights_m[:, None]
        return points_m.reshape(-1, 3)


def _tops_m(search: Search) -> Floats:
    """For each cell of the map, the height of what a source there would stand on."""
    room, cells = search.mission.room, search.map.cells
    tops_m = np.full(cells.clearance_m.shape, float(room.floor_m))
    for west, south, bottom, east, north, top in room.boxes_m.tolist():
        # Lintels and ceilings are overhead. So is anything that a source could stand under.
        if bottom < room.floor_m + STANDING_M:
            (left, right), (near, far) = (
                cells.xs_m.searchsorted([west, east]),
                cells.ys_m.searchsorted([south, north]),
            )
            tops_m[left:right, near:far] = np.maximum(tops_m[left:right, near:far], top)
    return tops_m


def _by_outlets(search: Search) -> Bools:
    """The cells in which the car would all but touch an outlet."""
    cells, reach_m = search.map.cells, search.mission.car.radius_m + 0.2
    is_near = np.zeros(cells.clearance_m.shape, bool)
    for outlet in search.mission.room.openings:
        xs_m, ys_m = (
            np.clip(at, outlet.low_m[axis], outlet.high_m[axis]) - at
            for axis, at in enumerate((cells.xs_m, cells.ys_m))
        )
        is_near |= outlet.lets_out & (np.hypot(xs_m[:, None], ys_m) < reach_m)
    return is_near
