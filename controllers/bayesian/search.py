"""What the parts of a Bayesian controller share during one search."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

from olfactbot.controllers.navigator import Navigator
from olfactbot.messages import Mission
from olfactbot.navigation.map import FloorMap
from olfactbot.settings import Settings


class InfotaxisSettings(Settings):
    particles: int = Field(1000, ge=100, le=20_000)
    reading_weight: float = Field(0.35, gt=0, le=1)
    replan_s: float = Field(1.5, gt=0)
    pull_per_m: float = Field(0.3, ge=0)
    information_weight: float = Field(1.0, ge=0)
    touch_cost_m: float = Field(300.0, ge=0)
    """The detour that it would make to avoid touching a source for certain."""
    inspect_within: float = Field(0.7, gt=0)
    """It checks its estimate once the region is no wider than this share of the mission's radius."""


@dataclass(frozen=True)
class Search:
    mission: Mission
    settings: InfotaxisSettings
    map: FloorMap
    navigator: Navigator
    rng: np.random.Generator
