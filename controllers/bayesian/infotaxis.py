"""Infotaxis: hold a Bayesian belief about the source, and go where a reading would teach the most."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.controllers.bayesian.belief import Belief
from olfactbot.controllers.bayesian.mean_field import mean_field
from olfactbot.controllers.bayesian.planner import GoalPlanner
from olfactbot.controllers.bayesian.plume_belief import PlumeBelief
from olfactbot.controllers.bayesian.rewards import Reward, default_reward
from olfactbot.controllers.bayesian.room_belief import HallBelief, RoomBelief
from olfactbot.controllers.bayesian.search import InfotaxisSettings, Search
from olfactbot.controllers.bayesian.stopping import StoppingRule, StopWhenConfirmed
from olfactbot.controllers.navigator import Navigator
from olfactbot.errors import UserError
from olfactbot.messages import Command, Mission, Observation
from olfactbot.navigation.localiser import Localiser
from olfactbot.navigation.map import FloorMap
from olfactbot.settings import validate

READING_EVERY_S, HALL_SPACING_M = 0.5, 0.6
# A gyro worse than usual misplaces the readings that were taken before the sonars showed it up.
USUAL_BIAS_RAD_S, DRIFT_M_PER_RAD_S = 0.0015, 60.0


def default_belief(search: Search) -> Belief:
    """A table of the airflow in a ventilated or closed room, and a plume anywhere else."""
    if not (field := mean_field(search.mission)):
        return PlumeBelief(search)
    return (HallBelief if field.spacing_m > HALL_SPACING_M else RoomBelief)(search, field)


class Infotaxis:
    """A controller made of four parts. All but the reward are made afresh for each search.

    Args:
        belief: Takes in the readings, and holds the posterior.
        reward: Says what each of some candidate goals is worth.
        planner: Proposes the candidates, and chooses among them.
        stopping_rule: Says when to end the search, and with what.
        parameters: The fields of `InfotaxisSettings`.

    >>> Infotaxis(particles=500).settings.particles
    500
    """

    TUNING: ClassVar = {"reading_weight": (0.1, 0.8), "pull_per_m": (0.0, 1.0), "inspect_within": (0.3, 1.2)}

    def __init__(
        self,
        *,
        belief: Callable[[Search], Belief] = default_belief,
        reward: Reward = default_reward,
        planner: Callable[[Search, Belief, Reward], GoalPlanner] = GoalPlanner,
        stopping_rule: Callable[[Search, Belief], StoppingRule] = StopWhenConfirmed,
        **parameters: Any,
    ) -> None:
        self._parts = belief, reward, planner, stopping_rule
        if not all(map(callable, self._parts)):
            raise UserError("infotaxis's belief, reward, planner and stopping_rule are given in Python.")
        self.settings = validate(InfotaxisSettings, parameters, "controllers.infotaxis")

    def reset(self, mission: Mission, seed: int) -> None:
        if mission.goal == "peak":
            raise UserError("infotaxis looks for a source, and this scenario's goal is the peak. Use zigzag.")
        floor = FloorMap(mission)
        self._navigator, self._localiser = Navigator(mission, floor), Localiser(mission, floor.plan)
        search = Search(mission, self.settings, floor, self._navigator, np.random.default_rng(seed))
        belief, reward, planner, stopping_rule = self._parts
        self.belief = belief(search)
        self._planner = planner(search, self.belief, reward)
        self._stopping_rule = stopping_rule(search, self.belief)
        self._next_reading_s = READING_EVERY_S

    def belief_m(self) -> Floats:
        # A generator of its own: being watched must not change the search.
        theta = self.belief.posterior.draw(500, np.random.default_rng(0)).source(0)
        return np.column_stack(self._localiser.to_odometry((theta["x_m"], theta["y_m"])))  # type: ignore[arg-type]

    def act(self, observation: Observation) -> Command:
        observation = self._localiser.correct(observation)
        self._navigator.see(observation)
        self.belief.see(observation)
        if observation.time_s >= self._next_reading_s:
            self._next_reading_s = observation.time_s + READING_EVERY_S - 1e-6
            self.belief.update(observation)
            if verdict := self._stopping_rule.review(observation):
                return self._in_odometry(verdict)
        return self._planner.steer(observation)

    def _in_odometry(self, verdict: Command) -> Command:
        if verdict.source is None:
            return verdict
        drift_m = DRIFT_M_PER_RAD_S * max(abs(self._localiser.bias_rad_s) - USUAL_BIAS_RAD_S, 0)
        region_m = None if verdict.region_m is None else math.hypot(verdict.region_m, drift_m)
        return replace(verdict, source=self._localiser.to_odometry(verdict.source), region_m=region_m)
