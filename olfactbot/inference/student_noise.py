"""How far readings may lie from a model's prediction.

Clean air is off by an amount and a plume by a factor, so readings are compared as *levels*, log(1 + c/floor),
under a Student's t. Its scale grows from one inferred value outside the plume to another inside. It shrinks
for a mean of many readings, and grows in a calm.

Neighbours share a model's errors, so the likelihood is tempered: all the means in the plume together count as
a few independent ones. Without that, 90% regions would seldom hold the source.
"""

import math
from typing import NamedTuple

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.inference.measurements import Means
from olfactbot.inference.model import LogDensity
from olfactbot.inference.priors import Distributions, LogNormal, Uniform
from olfactbot.simd import compiled

DEGREES_OF_FREEDOM = 5
INDEPENDENT_MEANS = 18
FLOOR_IN_NOISES, FLOOR_IN_PEAKS = 6, 0.003
LASTING_SHARE = 0.15
"""Of one reading's variance, the part that no averaging removes."""
LEAST_CLEAN_SD, LEAST_PLUME_SD = 0.3, 0.4
"""No model of real air does better, however smooth the readings look."""
LEAST_SPREAD = 0.05
"""Gas that fills a room hardly varies, so its variance counts as at least this share of its mean square."""
CALM_M_S = 1.0
"""In this wind, the variance is double."""

LOG_T_PEAK = math.lgamma((DEGREES_OF_FREEDOM + 1) / 2) - math.lgamma(DEGREES_OF_FREEDOM / 2)
LOG_T_PEAK -= math.log(math.pi * DEGREES_OF_FREEDOM) / 2


@compiled
def level(floors: float) -> float:
    return math.copysign(math.log(1 + abs(floors)), floors) if abs(floors) > 1e-3 else floors


@compiled
def variance(floors: float, clean_sd: float, plume_sd: float) -> float:
    """Of the level, where the model predicts this many floors."""
    return clean_sd**2 + plume_sd**2 * floors / (1 + floors)


@compiled
def inverse_squared_t_density(miss: float, variance: float) -> float:
    """Up to a constant. Its products need no logarithm or root until the end."""
    return variance * (1 + miss * miss / (DEGREES_OF_FREEDOM * variance)) ** (DEGREES_OF_FREEDOM + 1)


@compiled
def levels(floors: Floats) -> Floats:
    return np.array([level(each) for each in floors])


class _Errors(NamedTuple):
    clean_sd: Floats
    plume_sd: Floats
    haze_mg_m3: Floats
    """Gas from afar, which gathers when the wind drops."""
    false_background_mg_m3: Floats


class StudentNoise:
    """A noise model for means. The record that it is made with sets its scales and its tempering."""

    def __init__(self, means: Means) -> None:
        raised = means.values[means.values > 0]
        self.peak_mg_m3 = float(np.quantile(raised, 0.95)) if len(raised) else 1.0
        self.floor_mg_m3 = floor = max(FLOOR_IN_NOISES * means.noise_mg_m3, FLOOR_IN_PEAKS * self.peak_mg_m3)
        self._power = INDEPENDENT_MEANS / (INDEPENDENT_MEANS + np.count_nonzero(means.values > floor))
        self._usual_m_s = 1 / np.mean(1 / means.speeds_m_s)
        self.priors: Distributions = {
            "clean_sd": LogNormal(0.2, 0.6 if means.noise_mg_m3 else 0),
            "plume_sd": LogNormal(0.5, 0.7),
            "haze_mg_m3": Uniform(0, FLOOR_IN_NOISES * means.noise_mg_m3),
            "false_background_mg_m3": Uniform(0, means.doubt_mg_m3),
        }
        self.priors_without_source = {"false_background_mg_m3": Uniform(0, 0)}

    def of(self, means: Means) -> LogDensity:
        floor = self.floor_mg_m3
        columns = levels(means.values / floor), *_variance_factors(means), self._usual_m_s / means.speeds_m_s
        # The second term turns a density of levels into one of concentrations.
        constant = len(means) * LOG_T_PEAK - np.log(floor + np.abs(means.values)).sum()
        return lambda theta, predicted: (
            self._power * (_score(predicted.mean, theta.pack(_Errors), floor, *columns) + constant)
        )

    def explained(self, means: Means, predicted_mg_m3: Floats) -> float:
        """The share of the levels' variance that one prediction accounts for."""
        observed, weights = levels(means.values / self.floor_mg_m3), 1 / _variance_factors(means)[1]
        misses = observed - levels(predicted_mg_m3 / self.floor_mg_m3)
        spread = (observed - np.average(observed, weights=weights)) ** 2 @ weights
        spread = max(spread, LEAST_SPREAD * observed**2 @ weights)
        return float(1 - misses**2 @ weights / spread) if spread > 1e-12 else 0.0


def _variance_factors(means: Means) -> tuple[Floats, Floats]:
    """What averaging leaves of one reading's variance, and that with the effect of a calm."""
    shares = LASTING_SHARE + (1 - LASTING_SHARE) / means.counts
    return shares, shares * (1 + (CALM_M_S / means.speeds_m_s) ** 2 * (means.headings != 0))


@compiled
def _score(
    predicted: Floats,
    errors: _Errors,
    floor: float,
    observed: Floats,
    shares: Floats,
    doubts: Floats,
    calms: Floats,
) -> Floats:
    totals = np.zeros(len(predicted))
    for row in range(len(predicted)):
        scatter = errors.plume_sd[row]
        clean_sd = math.hypot(errors.clean_sd[row], LEAST_CLEAN_SD)
        plume_sd = math.hypot(scatter, LEAST_PLUME_SD)
        haze, shift, product = errors.haze_mg_m3[row] / floor, errors.false_background_mg_m3[row] / floor, 1.0
        for mean in range(len(observed)):
            floors = predicted[row, mean] / floor + haze * calms[mean]
            # Gas that comes in puffs puts the typical reading below the mean.
            typical = floors / (1 + shares[mean] * scatter**2) - shift
            miss = observed[mean] - level(typical)
            product *= inverse_squared_t_density(miss, doubts[mean] * variance(floors, clean_sd, plume_sd))
            # One logarithm serves many readings.
            if not 1e-150 < product < 1e150:
                totals[row] -= 0.5 * math.log(product)
                product = 1.0
        totals[row] -= 0.5 * math.log(product)
    return totals
