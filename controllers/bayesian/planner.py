"""Choosing where to smell next, and keeping off the places where the source may be."""

import math

import numpy as np
from scipy import ndimage

from olfactbot.controllers.bayesian.belief import Belief
from olfactbot.controllers.bayesian.paths import paths_to
from olfactbot.controllers.bayesian.rewards import Candidates, Reward
from olfactbot.controllers.bayesian.search import Search
from olfactbot.controllers.bayesian.touch_risk import TouchRisk
from olfactbot.messages import Command, Observation, Point
from olfactbot.rooms.routes import MARGIN_M

DIRECTIONS, STRIDES_M, STATIONS = 12, (0.7, 1.5, 3.0), 60
SAMPLES, SAMPLES_AS_GOALS, POINTS_PER_PATH = 192, 10, 8
ARRIVED_M, NEAREST_GOAL_M, REST_S = 0.15, 0.3, 5.0
# A new goal must be this much better than the old, or the car would dither between them.
GOAL_HYSTERESIS = 1.2
# Counted as travel for every goal, so that the nearest does not always win.
OVERHEAD_M = 0.3
# Any faster, and the car would be on a source before its sensors had told it.
FASTEST_M_S = 0.35


class GoalPlanner:
    """Weighs the ways to some goals, near and far, by their reward for each metre of driving and of risk.

    Args:
        search: The mission, settings, map and navigator that the parts of infotaxis share.
        belief: Holds the posterior.
        reward: Says what each of some candidate goals is worth.

    >>> class ToTheMiddle(GoalPlanner):
    ...     def goal(self, seen):
    ...         return 5.0, 3.0
    """

    def __init__(self, search: Search, belief: Belief, reward: Reward) -> None:
        self._search, self._belief, self._reward = search, belief, reward
        cells, radius_m = search.map.cells, search.mission.car.radius_m
        fits = belief.coverage.floor
        # Goals keep a little further from the walls, where there is room.
        fits = fits & (
            cells.clearance_m >= min(radius_m + 2 * MARGIN_M, cells.clearance_m[fits].max(initial=0))
        )
        places = cells.xs_m[:, None] + 1j * cells.ys_m
        self._nearest_fit = places[tuple(ndimage.distance_transform_edt(~fits, return_indices=True)[1])]
        every = max(round(math.sqrt(fits.sum() / STATIONS)), 1)
        self._stations = np.unique(self._nearest_fit[every // 2 :: every, every // 2 :: every])
        # On an open floor the fan of nearby goals does most of the work.
        self._stations = self._stations[:: 1 if len(search.map.plan.obstacles_m) else 3]
        by_outlets = np.unique(self._nearest_fit[belief.outlet_coverage.floor])[::3][:STATIONS]
        self._stations = np.append(self._stations, by_outlets)
        self._risk = TouchRisk(search, belief)
        self._reached = 0j, 0.0
        self._goal_m: Point | None = None
        self._planned_s = 0.0
        # Their first use is slow, and a car must not wait for it.
        search.map.distances_m(*np.array([[search.mission.start[:2]]] * 2))
        self._best_goal(Observation(0.0, search.mission.start, 0, 0, np.empty(0), np.empty(0), False))

    def steer(self, seen: Observation) -> Command:
        """Drive towards `goal`, and slowly where the source may be just ahead."""
        self._risk.add(seen.pose)
        command = self._search.navigator.drive_to(self.goal(seen), into_hazard=True)
        risk = self._risk.per_m(seen.pose.to_room(0.3, 0))
        return Command(min(command.speed_m_s, FASTEST_M_S) * max(0.5, 1 - 20 * risk), command.turn_rad_s)

    def goal(self, seen: Observation) -> Point:
        """Where to drive now. Call it with every observation."""
        navigator = self._search.navigator
        if self._goal_m and navigator.remaining_m < ARRIVED_M:
            # The navigator may have stopped short of it, so it must not be chosen again at once.
            self._reached, self._goal_m = (complex(*self._goal_m), seen.time_s + REST_S), None
        is_due = seen.time_s >= self._planned_s + self._search.settings.replan_s
        if self._goal_m is None or is_due or self._belief.surprised_s > self._planned_s:
            self._planned_s, self._goal_m = seen.time_s, self._best_goal(seen)
        return self._goal_m

    def _best_goal(self, seen: Observation) -> Point:
        search, pose, here = self._search, seen.pose, complex(*seen.pose[:2])
        cells, car = search.map.cells, search.mission.car
        self._risk.update()
        theta = self._belief.posterior.draw(SAMPLES, search.rng)
        bearings_rad = pose.heading_rad + np.arange(DIRECTIONS) * math.tau / DIRECTIONS
        fan = here + np.outer(STRIDES_M, np.exp(1j * bearings_rad)).ravel()
        suspects = (theta["x_m"][0] + 1j * theta["y_m"][0])[:: SAMPLES // SAMPLES_AS_GOALS]
        old = [complex(*self._goal_m)] if self._goal_m else []
        goals = np.concatenate([old, fan, suspects, self._stations])
        goals = self._nearest_fit[cells.index(np.column_stack([goals.real, goals.imag]))]
        goals_m = np.column_stack([goals.real, goals.imag])

        paths_m, lengths_m, costs_m = paths_to(search.map, pose, goals_m, POINTS_PER_PATH)
        worth = np.array(
            self._reward(Candidates(search, self._belief, seen, theta, paths_m, lengths_m)), float
        )
        worth[: len(old)] *= GOAL_HYSTERESIS
        turns_rad = np.abs(
            np.angle((paths_m[:, 1] @ np.array([1, 1j]) - here) * np.exp(-1j * pose.heading_rad))
        )
        effort_m = OVERHEAD_M + costs_m + turns_rad * car.max_speed_m_s / car.max_turn_rad_s
        is_possible = lengths_m > NEAREST_GOAL_M
        is_possible &= (np.abs(goals - self._reached[0]) > NEAREST_GOAL_M) | (seen.time_s >= self._reached[1])
        x, y = goals_m[np.where(is_possible, (worth + 1e-6) / effort_m, -np.inf).argmax()].tolist()
        return x, y
