"""How filaments are released, wander and grow."""

from typing import Annotated

from pydantic import Field

from olfactbot.ranges import OrRange
from olfactbot.settings import Settings


class FilamentSettings(Settings):
    per_s: Annotated[float, Field(ge=0.1, le=10_000), OrRange] = 15.0
    """From each source."""
    sigma_m: Annotated[float, Field(ge=0.001, le=100), OrRange] = 0.04
    """At release."""
    growth_m_s: Annotated[float, Field(ge=0, le=10), OrRange] = 0.0175
    max_sigma_m: Annotated[float, Field(ge=0.001), OrRange] | None = None
    """By default there is no limit outdoors, and indoors it is 0.3 m."""
    fluctuation_m_s: Annotated[float, Field(ge=0, le=20), OrRange] = 0.05
    """The standard deviation, along each axis, of a filament's own velocity."""
    fluctuation_memory_s: Annotated[float, Field(ge=0.01, le=1000), OrRange] = 1.0
    buoyancy: bool = True
    step_s: Annotated[float, Field(ge=0.001, le=10), OrRange] = 0.1
    """The longest step."""
