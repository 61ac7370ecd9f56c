"""Following a buoyant source from the hits of fixed sensors.

Hits are Poisson, so each sensor's totals of hits and of readings say all that its history does. Metropolis
moves are scored on those totals, and an update costs the same after a year as after a second.
"""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from scipy.special import xlogy

from olfactbot.arrays import Floats
from olfactbot.dispersion.buoyant import BuoyantResponse
from olfactbot.inference.measurements import Measurements
from olfactbot.inference.model import Coupling, LogDensity, Prediction, SourceModel
from olfactbot.inference.priors import Box, Distributions, LogUniform, Theta, Uniform
from olfactbot.inference.smc import ParticleFilter

PARTICLES, MOVES = 500, 5
PEAK_HITS = LogUniform(1e-3, 1e3)
FALSE_HITS = 1e-5
"""A stray hit far from the plume must not rule the source out."""
LENGTH_IN_SPANS = (0.03, 1.5)


class BuoyantPlume:
    """A forward model whose `rate` is the mean hits in a reading right above the source."""

    def __init__(self, span_m: float) -> None:
        self.priors = {"length_m": LogUniform(*(span_m * share for share in LENGTH_IN_SPANS))}

    def at(self, measurements: Measurements) -> Coupling:
        def coupling(theta: Theta) -> Prediction:
            response = BuoyantResponse(1.0, theta["length_m"][:, None])
            return Prediction(response(theta.positions_m, measurements.points_m) / response.peak_s_m3)

        return coupling


class PoissonNoise:
    """For totals of hits. The density is relative to one hit a reading, so it adds up in any split."""

    priors: ClassVar[Distributions] = {"false_hits": Uniform(FALSE_HITS, FALSE_HITS)}
    priors_without_source: ClassVar[Distributions] = {"false_hits": LogUniform(FALSE_HITS, PEAK_HITS.high)}

    def of(self, measurements: Measurements) -> LogDensity:
        def log_density(theta: Theta, predicted: Prediction) -> Floats:
            means = predicted.mean + theta["false_hits"][:, None]
            return np.log(means) @ measurements.values - (means - 1) @ measurements.counts

        return log_density


class HitFilter(ParticleFilter[Measurements]):
    """Its `measurements` are each sensor's totals: hits in `values`, and readings in `counts`."""

    def __init__(self, sensors_m: Floats, box: Box, rng: np.random.Generator) -> None:
        plume = BuoyantPlume(float(np.linalg.norm(np.ptp(sensors_m[:, :2], axis=0))))
        model = SourceModel(box._asdict() | {"rate": PEAK_HITS}, plume, PoissonNoise())
        super().__init__(model, Measurements(sensors_m, *np.zeros((2, len(sensors_m)))), PARTICLES, rng)
        self._predict()

    def count(self, hits: Floats, readings: Floats) -> None:
        """Take in each sensor's new hits, and the number of readings that they came from."""
        self.measurements.values[:] += hits
        self.measurements.counts[:] += readings
        self.reweigh(self._log_means @ hits - self._excess @ readings)
        if (share := self.effective_size / len(self)) < 0.05:
            # Too few are left to spread out from.
            self.refit(2 * MOVES)
        elif share < 0.5:
            self.resample()
            for _ in range(MOVES):
                self.move(self.log_likelihood, len(self))
        else:
            return
        self._predict()

    def tempered(self, parameters: int) -> Measurements:
        """The totals, made to count for less where they scatter more than Poisson's law allows."""
        totals = self.measurements
        hits, expected = totals.values, (self._excess + 1) * totals.counts + 1e-300
        deviance = 2 * (xlogy(hits, hits / expected) - hits + expected).sum(axis=1).min()
        weight = 1 / max(deviance / max(np.count_nonzero(totals.counts) - parameters, 1), 1.0)
        return replace(totals, values=weight * hits, counts=weight * totals.counts)

    def _predict(self) -> None:
        # The sensors stand still, so a prediction serves until the particles move.
        means = self.likelihood.predict(self.theta)[1].mean + FALSE_HITS
        self._log_means, self._excess = np.log(means), means - 1
