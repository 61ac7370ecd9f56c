"""The Plume protocol, and the sources that feed a plume."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from olfactbot.arrays import Floats


@dataclass(frozen=True)
class Pulse:
    """Open for `on_s` and shut for `off_s`, over and over. One of the openings is at `at_s`."""

    on_s: float
    off_s: float
    at_s: float = 0.0

    def open_s(self, from_s: Floats, to_s: Floats) -> Floats:
        """How long it is open between two times."""
        cycles, into_s = np.divmod(np.array([from_s, to_s]) - self.at_s, self.on_s + self.off_s)
        before_s, after_s = np.minimum(into_s, self.on_s)
        return (cycles[1] - cycles[0]) * self.on_s + after_s - before_s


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
    pulse: Pulse | None = None
    """`rate_mg_s` is then the rate while it is open."""


@dataclass(frozen=True)
class PlumeWind:
    """The wind that a plume brings with it. It keeps the plume's time, whatever time is asked for."""

    now: Callable[[Floats], Floats]
    typical: Callable[[Floats], Floats]
    """Its mean over time, where that is known."""

    def velocity(self, points_m: Floats, time_s: float) -> Floats:
        return self.now(points_m)


class Plume(Protocol):
    gases: tuple[str, ...]

    def advance(self, dt_s: float) -> None: ...

    def concentration(self, points_m: Floats) -> Floats:
        """mg/m³ now, shape (points, gases), at `points_m`, shape (points, 3)."""
        ...
