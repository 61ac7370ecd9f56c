"""Choosing where to smell next."""

import math

import numpy as np

from olfactbot.controllers.bayesian.belief import PlumeBelief
from olfactbot.controllers.bayesian.rewards import Candidates, Reward
from olfactbot.controllers.bayesian.search import Search
from olfactbot.messages import Observation, Point
from olfactbot.navigation.map import MARGIN_M

DIRECTIONS = 16
STRIDES_M = (0.4, 0.8, 1.4, 2.4)
SAMPLES, SAMPLES_AS_GOALS = 200, 40
# Counted as travel for every goal, so that the nearest does not always win.
OVERHEAD_M = 1.0
# A new goal must be this much better than the old, or the car would dither between them.
GOAL_HYSTERESIS = 1.3
ARRIVED_M = 0.15
STATIONS, OUTLET_EVERY_M = 120, 0.4
NOWHERE: tuple[np.ndarray, np.ndarray] = np.empty(0), np.empty(0)


class GoalPlanner:
    """Weighs a fan of nearby goals, and some places where the source may be, by their reward per metre.

    Args:
        search: The mission, settings, map and navigator that the parts of infotaxis share.
        belief: Holds the posterior.
        reward: Says what each of some candidate goals is worth.

    >>> class ToTheMiddle(GoalPlanner):
    ...     def goal(self, seen):
    ...         return 5.0, 3.0
    """

    def __init__(self, search: Search, belief: PlumeBelief, reward: Reward) -> None:
        self._search, self._belief, self._reward = search, belief, reward
        self._stations, self._outlets = _places_to_visit(search) if belief.is_indoors else NOWHERE
        self._goal_m: Point | None = None
        self._next_plan_s = 0.0
        # Its first use is slow, and a car must not wait for it.
        search.map.distances_m(*np.zeros((2, 1, 2)))

    def goal(self, seen: Observation) -> Point:
        """Where to drive now. Call it with every observation."""
        navigator = self._search.navigator
        if self._goal_m != navigator.goal_m or navigator.remaining_m < ARRIVED_M:
            self._goal_m = None
        if self._goal_m is None or seen.time_s >= self._next_plan_s:
            self._next_plan_s = seen.time_s + self._search.settings.replan_s
            self._goal_m = self._best_goal(seen)
        return self._goal_m

    def _best_goal(self, seen: Observation) -> Point:
        search, pose, here = self._search, seen.pose, complex(*seen.pose[:2])
        theta = self._belief.posterior.draw(SAMPLES, search.rng)
        bearings_rad = pose.heading_rad + np.arange(DIRECTIONS) * math.tau / DIRECTIONS
        fan = here + np.outer(STRIDES_M, np.exp(1j * bearings_rad)).ravel()
        suspects = (theta["x_m"][0] + 1j * theta["y_m"][0])[:: SAMPLES // SAMPLES_AS_GOALS]
        old = [complex(*self._goal_m)] if self._goal_m else []
        suspects = suspects[np.abs(suspects - here) > STRIDES_M[0]]
        goals = np.concatenate([old, fan, suspects, self._stations, self._outlets])
        goals_m = np.column_stack([goals.real, goals.imag])

        candidates = Candidates(search, self._belief, seen, theta, goals_m, np.isin(goals, self._outlets))
        worth = np.array(self._reward(candidates), float)
        worth[: len(old)] *= GOAL_HYSTERESIS
        turns_rad = np.abs(np.angle((goals - here) * np.exp(-1j * pose.heading_rad)))
        travel_m = np.maximum(search.navigator.route_lengths_m(goals_m), np.abs(goals - here))
        travel_m += turns_rad * search.mission.car.max_speed_m_s / search.mission.car.max_turn_rad_s
        x, y = goals_m[((worth + 1e-6) / (travel_m + OVERHEAD_M)).argmax()].tolist()
        return x, y


def _places_to_visit(search: Search) -> tuple[np.ndarray, np.ndarray]:
    """About STATIONS places where the car fits, and those hard by the outlets, as complex numbers.

    Gas from a source beside an outlet leaves at once, and can be smelt nowhere else.
    """
    cells = search.map.cells
    places = cells.xs_m[:, None] + 1j * cells.ys_m
    fits = cells.clearance_m > search.mission.car.radius_m + MARGIN_M
    every = max(round(math.sqrt(fits.sum() / STATIONS)), 1)
    sparse = np.s_[every // 2 :: every, every // 2 :: every]
    by_outlets = []
    for outlet in search.mission.room.openings:
        if outlet.lets_out and fits.any():
            low, high = complex(*outlet.low_m[:2]), complex(*outlet.high_m[:2])
            for point in np.linspace(low, high, min(2 + int(abs(high - low) / OUTLET_EVERY_M), 8)):
                by_outlets.append(places[fits][np.abs(places[fits] - point).argmin()])
    return places[sparse][fits[sparse]], np.array(by_outlets)
