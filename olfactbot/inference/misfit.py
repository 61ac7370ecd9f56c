"""How far readings may lie from a model's prediction.

Clean air is off by an amount and a plume by a factor, so readings are compared as *levels*, log(1 + c/floor),
under a Student's t. Its scale grows from one inferred value outside the plume to another inside. It shrinks
for a mean of many readings, and grows in a calm.

Neighbours share a model's errors, so the likelihood is tempered: all the means in the plume together count as
a few independent ones. Without that, 90% regions would seldom hold the source.
"""

import math

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.inference.priors import Normal, Uniform
from olfactbot.jit import njit
from olfactbot.readings.means import Means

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

compiled = njit(cache=True, fastmath=True, error_model="numpy")


@compiled
def level(floors: float) -> float:
    return math.copysign(math.log(1 + abs(floors)), floors) if abs(floors) > 1e-3 else floors


@compiled
def variance(floors: float, clean_sd: float, plume_sd: float) -> float:
    """Of the level, where the model predicts this many floors."""
    return clean_sd**2 + plume_sd**2 * floors / (1 + floors)


@compiled
def surprise(miss: float, variance: float) -> float:
    """One over the square of the likelihood."""
    return variance * (1 + miss * miss / (DEGREES_OF_FREEDOM * variance)) ** (DEGREES_OF_FREEDOM + 1)


@compiled
def levels(floors: Floats) -> Floats:
    return np.array([level(each) for each in floors])


class Misfit:
    def __init__(self, means: Means) -> None:
        raised = means.mg_m3[means.mg_m3 > 0]
        self.peak_mg_m3 = float(np.quantile(raised, 0.95)) if len(raised) else 1.0
        self.floor_mg_m3 = floor = max(FLOOR_IN_NOISES * means.noise_mg_m3, FLOOR_IN_PEAKS * self.peak_mg_m3)
        self._weight = INDEPENDENT_MEANS / (INDEPENDENT_MEANS + np.count_nonzero(means.mg_m3 > floor))

        self._levels = levels(means.mg_m3 / floor)
        self._shares = LASTING_SHARE + (1 - LASTING_SHARE) / means.counts
        self._doubts = self._shares * (1 + (CALM_M_S / means.speeds_m_s) ** 2 * (means.headings != 0))
        self._calms = 1 / means.speeds_m_s / np.mean(1 / means.speeds_m_s)
        self.priors: dict[str, Uniform | Normal] = {
            "log_clean_sd": Normal(math.log(0.2), 0.6 if means.noise_mg_m3 else 0),
            "log_plume_sd": Normal(math.log(0.5), 0.7),
            # Gas from afar, which gathers when the wind drops.
            "haze_mg_m3": Uniform(0, FLOOR_IN_NOISES * means.noise_mg_m3),
            "false_background_mg_m3": Uniform(0, means.doubt_mg_m3),
        }

    def log_likelihoods(self, predicted_mg_m3: Floats, values: Floats) -> Floats:
        """A row of both for each candidate. `values` ends with the parameters in `priors`."""
        errors = np.ascontiguousarray(values[:, -len(self.priors) :])
        means = self._levels, self._shares, self._doubts, self._calms
        return self._weight * _score(predicted_mg_m3, errors, self.floor_mg_m3, *means)

    def explained(self, predicted_mg_m3: Floats) -> float:
        """The share of the levels' variance that one prediction accounts for."""
        misses, weights = self._levels - levels(predicted_mg_m3 / self.floor_mg_m3), 1 / self._doubts
        spread = (self._levels - np.average(self._levels, weights=weights)) ** 2 @ weights
        spread = max(spread, LEAST_SPREAD * self._levels**2 @ weights)
        return float(1 - misses**2 @ weights / spread) if spread > 1e-12 else 0.0


@compiled
def _score(
    predicted: Floats,
    errors: Floats,
    floor: float,
    observed: Floats,
    shares: Floats,
    doubts: Floats,
    calms: Floats,
) -> Floats:
    totals = np.zeros(len(predicted))
    for row in range(len(predicted)):
        scatter = math.exp(errors[row, 1])
        clean_sd = math.hypot(math.exp(errors[row, 0]), LEAST_CLEAN_SD)
        plume_sd = math.hypot(scatter, LEAST_PLUME_SD)
        haze, shift, product = errors[row, 2] / floor, errors[row, 3] / floor, 1.0
        for mean in range(len(observed)):
            floors = predicted[row, mean] / floor + haze * calms[mean]
            # Gas that comes in puffs puts the typical reading below the mean.
            typical = floors / (1 + shares[mean] * scatter**2) - shift
            miss = observed[mean] - level(typical)
            product *= surprise(miss, doubts[mean] * variance(floors, clean_sd, plume_sd))
            # One logarithm serves many readings.
            if not 1e-150 < product < 1e150:
                totals[row] -= 0.5 * math.log(product)
                product = 1.0
        totals[row] -= 0.5 * math.log(product)
    return totals
