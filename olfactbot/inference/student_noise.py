"""How far readings may lie from a model's prediction.

Clean air is off by an amount and a plume by a factor, so readings are compared as *levels*, log(1 + c/floor),
under a Student's t. Three scales are inferred: that of clean air, that of puffs, which averaging shrinks, and
the model's own error, which it does not. Any sensor may instead be faulty, and then reads what it likes.

Neighbours share a model's errors, so the likelihood is tempered: all the means in the plume together count as
a few independent ones. Without that, 90% regions would seldom hold the source.
"""

import math
from typing import NamedTuple

import numpy as np

from olfactbot.arrays import Floats, Ints
from olfactbot.inference.measurements import Means
from olfactbot.inference.model import LogDensity, Prediction
from olfactbot.inference.priors import Distribution, Distributions, LogNormal, Theta, Uniform
from olfactbot.simd import compiled, f32, inlined, log

DEGREES_OF_FREEDOM = 5
INDEPENDENT_MEANS, CLEAN_WEIGHT = 40, 0.1
"""However many means there are, they count as so many. One in clean air uses up this share of another's."""
FLOOR_IN_NOISES, FLOOR_IN_PEAKS = 6, 0.003
LASTING_SHARE, LEAST_CLEAN_SD = 0.15, 0.2
"""Of one reading's variance in clean air, the part that no averaging removes; and its least scatter."""
USUAL_MODEL_SD = LogNormal(0.25, 0.6)
LEAST_SPREAD = 0.05
"""Gas that fills a room hardly varies, so its variance counts as at least this share of its mean square."""
CALM_M_S = 1.0
"""In this wind, the variance is double."""
FAULT_CHANCE, LEAST_FAULT_SD, SURE_RESPONSE = 0.001, 0.2, 6.0
LEAST_MEANS_OF_A_FAULT = 3
"""A sensor with fewer means cannot show a pattern of its own. The t's tails allow for it."""

LOG_T_PEAK = math.lgamma((DEGREES_OF_FREEDOM + 1) / 2) - math.lgamma(DEGREES_OF_FREEDOM / 2)
LOG_T_PEAK -= math.log(math.pi * DEGREES_OF_FREEDOM) / 2


@inlined
def level(floors: np.float32) -> np.float32:
    size = log(f32(1) + abs(floors))
    return size if floors > 0 else -size


@inlined
def variance(floors: np.float32, clean_variance: np.float32, plume_variance: np.float32) -> np.float32:
    """Of the level, where the model predicts this many floors."""
    clean = f32(1) / (f32(1) + floors)
    return (clean_variance * clean + plume_variance * floors) * clean


@inlined
def inverse_squared_t_density(miss: float, variance: float) -> float:
    """Up to a constant. Its products need no logarithm or root until the end."""
    return variance * (1 + miss * miss / (DEGREES_OF_FREEDOM * variance)) ** (DEGREES_OF_FREEDOM + 1)


@inlined
def _log_t_density(miss: np.float32, variance: np.float32) -> np.float32:
    tail = log(f32(1) + miss * miss / (f32(DEGREES_OF_FREEDOM) * variance))
    return f32(LOG_T_PEAK) - f32(0.5) * log(variance) - f32((DEGREES_OF_FREEDOM + 1) / 2) * tail


def levels(floors: Floats) -> Floats:
    return np.copysign(np.log1p(np.abs(floors)), floors)


class _Errors(NamedTuple):
    clean_sd: Floats
    puff_sd: Floats
    model_sd: Floats
    haze_mg_m3: Floats
    """Gas from afar, which gathers when the wind drops."""
    false_background_mg_m3: Floats


class StudentNoise:
    """A noise model for means.

    Args:
        means: The record, which sets the scales and the tempering.
        model_sd: The prior of the forward model's error, as a share of its prediction.
        sources: How many there are. Beyond two, each brings plumes whose errors are their own.
    """

    def __init__(self, means: Means, model_sd: Distribution = USUAL_MODEL_SD, sources: int = 1) -> None:
        raised = means.values[means.values > 0]
        self.peak_mg_m3 = float(np.quantile(raised, 0.95)) if len(raised) else 1.0
        self.floor_mg_m3 = floor = max(FLOOR_IN_NOISES * means.noise_mg_m3, FLOOR_IN_PEAKS * self.peak_mg_m3)
        in_plume = np.bincount(means.periods, np.maximum(means.values > floor / 2, CLEAN_WEIGHT))
        self.powers = 1 / (1 + in_plume / (INDEPENDENT_MEANS * max(sources - 1, 1)))
        """Of the likelihood, in each period."""
        self._usual_m_s = 1 / np.mean(1 / means.speeds_m_s)
        self.priors: Distributions = {
            "clean_sd": LogNormal(0.2, 0.6 if means.noise_mg_m3 else 0),
            "puff_sd": LogNormal(0.5, 0.6) if means.counts.max() > 1 else Uniform(0, 0),
            "model_sd": model_sd,
            "haze_mg_m3": Uniform(0, FLOOR_IN_NOISES * means.noise_mg_m3),
            "false_background_mg_m3": Uniform(
                -2 * means.noise_mg_m3 * bool(means.doubt_mg_m3), means.doubt_mg_m3
            ),
        }
        self.priors_without_source: Distributions = {"puff_sd": Uniform(0, 0), "model_sd": Uniform(0, 0)}

    def of(self, means: Means) -> LogDensity:
        sensors = _Sensors(self, means)
        # This turns a density of levels into one of concentrations.
        constant = -self.powers[means.periods] @ np.log(self.floor_mg_m3 + np.abs(means.values))
        return lambda theta, predicted: (
            np.logaddexp(sensors.sound(theta, predicted), sensors.faulty).sum(axis=1) + constant
        )

    def faults(self, means: Means, theta: Theta, predicted: Prediction) -> Ints:
        """The sensors that are probably faulty, under these samples of the posterior."""
        sensors = _Sensors(self, means)
        sound = sensors.sound(theta, predicted)
        return sensors.numbers[
            np.exp(sensors.faulty - np.logaddexp(sound, sensors.faulty)).mean(axis=0) > 0.5
        ]

    def explained(self, means: Means, predicted_mg_m3: Floats) -> float:
        """The share of the levels' variance that one prediction accounts for."""
        observed = levels(means.values / self.floor_mg_m3)
        weights = 1 / (_shares(means) * calm_factors(means))
        misses = observed - levels(predicted_mg_m3 / self.floor_mg_m3)
        spread = (observed - np.average(observed, weights=weights)) ** 2 @ weights
        spread = max(spread, LEAST_SPREAD * observed**2 @ weights)
        return float(1 - misses**2 @ weights / spread) if spread > 1e-12 else 0.0

    def calms(self, means: Means) -> Floats:
        """How much of the haze each mean has."""
        return self._usual_m_s / means.speeds_m_s - 1


class _Sensors:
    """The tempered log-likelihood of each sensor's means, if it is sound and if it is faulty."""

    def __init__(self, noise: StudentNoise, means: Means) -> None:
        is_judged = np.bincount(means.sensors)[means.sensors] >= LEAST_MEANS_OF_A_FAULT
        self.numbers, owners = np.unique(np.where(is_judged, means.sensors, -1), return_inverse=True)
        self._floor, observed = noise.floor_mg_m3, levels(means.values / noise.floor_mg_m3)
        self._weights = (np.eye(len(self.numbers))[owners] * noise.powers[means.periods][:, None]).astype(f32)
        columns = observed, _shares(means), 1 / means.counts, calm_factors(means), noise.calms(means)
        self._columns = np.array(columns, f32)

        # A faulty sensor scatters about a level of its own, whatever the wind.
        counts, shares = np.bincount(owners), _shares(means) * calm_factors(means)
        misses = observed - (np.bincount(owners, observed / shares) / np.bincount(owners, 1 / shares))[owners]
        variances = (np.bincount(owners, misses**2 / shares) / counts)[owners] * shares + LEAST_FAULT_SD**2
        scores = -(misses**2 / variances + np.log(math.tau * variances)) / 2
        responses = np.bincount(owners, np.clip(means.wind_responses, 0, SURE_RESPONSE)) / counts
        chances = math.log(FAULT_CHANCE) - np.maximum(responses - 1, 0) ** 2 / 2
        self.faulty = np.where(self.numbers < 0, -np.inf, scores @ self._weights + chances)

    def sound(self, theta: Theta, predicted: Prediction) -> Floats:
        mean = np.asarray(predicted.mean, f32)
        return (_score(mean, theta.pack(_Errors), self._floor, self._columns) @ self._weights).astype(float)


def _shares(means: Means) -> Floats:
    """What averaging leaves of one reading's variance in clean air."""
    return (LASTING_SHARE + (1 - LASTING_SHARE) / means.counts) * means.noisiness**2


def calm_factors(means: Means) -> Floats:
    """How many times greater the variance is, than in the strongest wind."""
    factors = 1 + (CALM_M_S / means.speeds_m_s) ** 2
    return factors / factors.min()


@compiled
def _score(predicted: Floats, errors: _Errors, floor: float, columns: Floats) -> Floats:
    scores, per_floor = np.empty_like(predicted), f32(1 / floor)
    observed, shares, singles, doubts, calms = columns[0], columns[1], columns[2], columns[3], columns[4]
    for row in range(len(predicted)):
        clean2, puff2 = f32(errors.clean_sd[row] ** 2 + LEAST_CLEAN_SD**2), f32(errors.puff_sd[row] ** 2)
        model2, haze = f32(errors.model_sd[row] ** 2), f32(errors.haze_mg_m3[row] / floor)
        shift, gas, score = f32(errors.false_background_mg_m3[row] / floor), predicted[row], scores[row]
        for n in range(len(observed)):
            floors, scatter2 = min(gas[n] * per_floor, f32(1e12)), model2 + puff2 * singles[n]
            # Gas that comes in puffs puts the typical reading below the mean.
            typical = floors / np.sqrt(f32(1) + scatter2) + haze * calms[n] - shift
            spread = doubts[n] * variance(floors, clean2 * shares[n], scatter2)
            score[n] = _log_t_density(observed[n] - level(typical), spread)
    return scores
