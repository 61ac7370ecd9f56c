"""A source in a room whose airflow is unknown.

Gas soon fills a room, so a sensor's mean says little, and cheap sensors differ in gain by more than the room
does. But gas is still unmixed near its source, and comes there in puffs (Burgués et al. 2020). With r the
distance from the source, softened by its size, both are fitted as power laws:

    mean ∝ r^-a        sd of quick changes / mean ∝ r^-b

Each has its own inferred level, exponent and scatter, so one that shows nothing counts for nothing. With no
airflow there is no rate.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import stats

from olfactbot.arrays import Floats, Ints
from olfactbot.inference.measurements import Measurements
from olfactbot.inference.model import Coupling, LogDensity, Prediction
from olfactbot.inference.priors import Distributions, LogNormal, Normal, Theta, Uniform

SIZE_IN_SPANS = 0.1
"""The distance is softened by this share of the sensors' span."""
INDEPENDENT_MEASURES, DEGREES_OF_FREEDOM = 40, 8
KINDS = ("mean", "puff")


@dataclass(frozen=True, eq=False)
class RoomMeasures(Measurements):
    """The logarithms of means, and of puffs' sizes over those means."""

    kinds: Ints
    """Positions in KINDS."""


class Nearness:
    """A forward model whose coupling is the logarithm of 1 / r, less its mean over the sensors."""

    priors: ClassVar[Distributions] = {}

    def at(self, measures: RoomMeasures) -> Coupling:
        size_m = SIZE_IN_SPANS * np.linalg.norm(np.ptp(measures.points_m, axis=0))

        def coupling(theta: Theta) -> Prediction:
            squares_m2 = ((theta.positions_m[:, None] - measures.points_m) ** 2).sum(axis=2)
            nearness = -np.log(squares_m2 + size_m**2) / 2
            return Prediction(nearness - nearness.mean(axis=1, keepdims=True))

        return coupling


class PowerLaws:
    """A noise model that scatters each kind of measure about its own power of the distance."""

    def __init__(self, measures: RoomMeasures) -> None:
        self._kinds = [KINDS[kind] for kind in np.unique(measures.kinds)]
        priors: dict[str, Normal | Uniform | LogNormal] = {}
        for kind, name in zip(np.unique(measures.kinds), self._kinds, strict=True):
            own = measures.values[measures.kinds == kind]
            priors[f"{name}_level"] = Normal(float(own.mean()), float(own.std()) / 2 + 0.01)
            priors[f"{name}_exponent"] = Uniform(*((0.0, 2.0) if name == "mean" else (0.4, 2.0)))
            priors[f"{name}_sd"] = LogNormal(0.5, 0.8)
        self.priors: Distributions = priors
        self.priors_without_source: Distributions = {
            f"{name}_exponent": Uniform(0, 0) for name in self._kinds
        }
        self._power = INDEPENDENT_MEASURES / (INDEPENDENT_MEASURES + len(measures) / len(self._kinds))

    def expected(self, measures: RoomMeasures, theta: Theta, predicted: Prediction) -> Floats:
        return self._each(measures, theta, "level") + self._each(measures, theta, "exponent") * predicted.mean

    def of(self, measures: RoomMeasures) -> LogDensity:
        peak = stats.t.logpdf(0, DEGREES_OF_FREEDOM)

        def density(theta: Theta, predicted: Prediction) -> Floats:
            sds = self._each(measures, theta, "sd")
            misses = (measures.values - self.expected(measures, theta, predicted)) / sds
            scores = (
                peak - np.log(sds) - (DEGREES_OF_FREEDOM + 1) / 2 * np.log1p(misses**2 / DEGREES_OF_FREEDOM)
            )
            return self._power * scores @ measures.counts

        return density

    def _each(self, measures: RoomMeasures, theta: Theta, what: str) -> Floats:
        return np.column_stack([theta[f"{name}_{what}"] for name in self._kinds])[:, measures.kinds]


def log_odds_of_puffs(ratios: Floats) -> float:
    """For a source over none, given how many times larger each sensor's puffs were while the gas was high.

    A background that moves for the whole room brings no puffs, and any one sensor may be at fault.
    """
    calm, puffy = stats.norm.pdf(np.log(ratios), 0, 0.35), stats.norm.pdf(np.log(ratios), 1.2, 1.2)
    power = INDEPENDENT_MEASURES / (INDEPENDENT_MEASURES + len(ratios))
    return power * float(
        np.log((0.5 * calm + 0.5 * puffy + 1e-30) / (0.95 * calm + 0.05 * puffy + 1e-30)).sum()
    )
