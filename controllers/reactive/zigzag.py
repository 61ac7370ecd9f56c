"""Zigzag search: straight legs from side to side of the wind, with step and angle adapted to the readings."""

import math
from typing import Any, ClassVar

import numpy as np

from olfactbot.controllers.reactive.zigzag_peak import PeakClimb
from olfactbot.controllers.reactive.zigzag_source import PlumeTracking
from olfactbot.messages import Command, Mission, Observation


class Zigzag:
    TUNING: ClassVar = {"first_step_m": (0.4, 1.6), "first_angle_deg": (15.0, 75.0), "cast_m": (0.4, 1.6)}

    def __init__(self, **parameters: Any) -> None:
        self._tracking = PlumeTracking(**parameters)
        self.settings = self._tracking.settings

    def reset(self, mission: Mission, seed: int) -> None:
        self._search: PeakClimb | PlumeTracking = self._tracking
        if mission.goal == "peak":
            side = int(np.random.default_rng(seed).choice((-1, 1)))
            angle_rad = math.radians(self.settings.first_angle_deg)
            self._search = PeakClimb(mission, self.settings.first_step_m, angle_rad, side)
        else:
            self._tracking.reset(mission, seed)

    def act(self, observation: Observation) -> Command:
        return self._search.act(observation)
