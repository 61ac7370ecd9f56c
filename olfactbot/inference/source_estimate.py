"""One of the sources that were found: where it is, how strong, and when it ran."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.inference.posterior import Posterior
from olfactbot.inference.priors import Box
from olfactbot.inference.region import Region

COLUMNS = ("x_m", "y_m", "z_m", "rate_g_s")


class Source(NamedTuple):
    x_m: float
    y_m: float
    z_m: float = math.nan
    rate_g_s: float = math.nan


class Event(NamedTuple):
    """A time for which a source ran. Times are on the readings' own clock."""

    start_s: float
    end_s: float
    rate_g_s: float
    mass_kg: float
    start_range_s: tuple[float, float]
    end_range_s: tuple[float, float]
    """While no sensor was downwind, the source may have been on or off."""
    rate_range_g_s: tuple[float, float]
    mass_range_kg: tuple[float, float]


@dataclass(frozen=True)
class SourceEstimate:
    """See `estimate`, `region` and `events`.

    Attributes:
        posterior: Its samples weigh the same. The rate is the mean while on, in mg/s, or NaN if unknown.
        box: Where it was looked for.
        log_odds: The logarithm of the Bayes factor for it, over the same model without it.
        events: When it ran. There are none if the readings cannot show that.
        sensors: Those that read its gas.
        candidates: The chance that it is each of the known places, by name.
    """

    posterior: Posterior
    box: Box
    log_odds: float
    events: tuple[Event, ...] = ()
    sensors: tuple[str, ...] = ()
    candidates: tuple[tuple[str, float], ...] = ()

    @cached_property
    def samples(self) -> Floats:
        """Equally weighted rows of x_m, y_m, z_m and rate_g_s."""
        theta = self.posterior.theta.source(0)
        return np.column_stack([theta.positions_m, theta["rate"] / 1000])

    @cached_property
    def estimate(self) -> Source:
        """The posterior's median."""
        return Source(*self.posterior.estimate_m, *np.median(self.samples[:, 2:], axis=0).tolist())

    @cached_property
    def region(self) -> Region:
        """The smallest area that holds it nine times in ten."""
        return self.posterior.region(np.array(self.box[:2]))

    @property
    def candidate(self) -> str | None:
        """The known place that it more likely is than not."""
        return next((name for name, chance in self.candidates if chance > 0.5), None)

    def summary(self) -> dict[str, Any]:
        """Its place and rate, for JSON."""
        spans = np.percentile(self.samples, [5, 95], axis=0).T.tolist()
        return self.estimate._asdict() | {
            "region_radius_m": self.region.radius_m,
            "region_area_m2": self.region.area_m2,
            "intervals": dict(zip(COLUMNS, spans, strict=True)),
        }
