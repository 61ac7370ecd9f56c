"""The Plume protocol, and the sources that feed a plume."""

import math
from dataclasses import dataclass
from typing import Protocol

from olfactbot.arrays import Floats


@dataclass(frozen=True)
class Source:
    gas: str
    position_m: tuple[float, float, float]
    rate_mg_s: float
    start_s: float = -math.inf
    stop_s: float = math.inf
    """The release's times count from the start of the search."""
    radius_m: float = 0.1
    """Of its footprint on the floor."""


class Plume(Protocol):
    gases: tuple[str, ...]

    def advance(self, dt_s: float) -> None: ...

    def concentration(self, points_m: Floats) -> Floats:
        """mg/m³ now, shape (points, gases), at `points_m`, shape (points, 3)."""
        ...
