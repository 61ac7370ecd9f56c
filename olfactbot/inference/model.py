"""The statistical model of a source, which a car updates as it drives and `locate` fits to a file.

    measurements = Σ over sources of rate × coupling(source) + error

A `ForwardModel` gives the coupling, a `NoiseModel` the density of the error, and each brings the priors of
its own parameters. `smc.ParticleFilter` and `mcmc.fit` both take a `SourceModel`, and give a `Posterior`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.errors import UserError
from olfactbot.inference.measurements import Measurements
from olfactbot.inference.priors import Distributions, Prior, Theta

M = TypeVar("M", bound=Measurements)
M_contra = TypeVar("M_contra", bound=Measurements, contravariant=True)

BATCH_VALUES = 100_000
"""So many predictions stay in the processor's cache."""


class CrossSection(NamedTuple):
    """A Gaussian plume where it passes a sensor, if it may have wandered from where it is expected."""

    centre: Floats
    """The concentration on its centre line."""
    offset_m: Floats
    width_m: Floats
    wander_m: Floats
    """The standard deviation of the offset."""

    @property
    def mean(self) -> Floats:
        spread_m2 = self.width_m**2 + self.wander_m**2
        return self.centre * self.width_m / np.sqrt(spread_m2) * np.exp(-0.5 * self.offset_m**2 / spread_m2)


class Prediction(NamedTuple):
    """Concentrations, with a row for each sample of the parameters and a column for each measurement."""

    steady: Floats
    plume: CrossSection | None = None
    """Gas besides, which comes and goes."""

    @property
    def mean(self) -> Floats:
        return self.steady + self.plume.mean if self.plume else self.steady

    def times(self, rates: Floats) -> "Prediction":
        """With a rate for each row."""
        rates = rates[:, None].astype(np.result_type(self.steady, np.float32))
        return Prediction(
            rates * self.steady, self.plume and self.plume._replace(centre=rates * self.plume.centre)
        )

    def plus(self, other: "Prediction") -> "Prediction":
        """Only this one's plume is kept apart."""
        return Prediction(self.steady + other.mean, self.plume)


Coupling = Callable[[Theta], Prediction]
LogDensity = Callable[[Theta, Prediction], Floats]
Rates = Callable[[Theta, list[Prediction]], tuple[Floats, Floats | float]]
"""From the sources' couplings to their rates, and to a term that corrects the log of the prior for them."""


class ForwardModel(Protocol[M_contra]):
    """How gas gets from a source to a sensor."""

    @property
    def priors(self) -> Distributions: ...

    def at(self, measurements: M_contra) -> Coupling:
        """A function from one source's parameters to its gas there, per unit of rate."""
        ...


class NoiseModel(Protocol[M_contra]):
    """How far measurements may lie from a prediction."""

    @property
    def priors(self) -> Distributions: ...

    @property
    def priors_without_source(self) -> Distributions:
        """Those that differ if there is no source."""
        ...

    def of(self, measurements: M_contra) -> LogDensity:
        """A function that gives the logarithm of their joint density, for each sample.

        It may add entries to `theta`, such as a filter's state. They are there again for later measurements.
        """
        ...


def stated_rates(theta: Theta, couplings: list[Prediction]) -> tuple[Floats, float]:
    return theta["rate"], 0.0


@dataclass(frozen=True)
class SourceModel(Generic[M]):
    """Any forward model with any noise model.

    Args:
        source: The priors of each source's `x_m`, `y_m`, `z_m` and `rate`. The rate's unit is the
            measurements' over the coupling's, as mg/s is for mg/m³ and s/m³.
        forward: How its gas travels.
        noise: How measurements err.
        sources: How many sources there are.
        rates: For `mcmc.fit` alone, with a prior that has some other parameter in the place of `rate`.
        log_prior: Is added to the logarithm of the priors, for instance to rule out solids.
    """

    source: Distributions
    forward: ForwardModel[M]
    noise: NoiseModel[M]
    sources: int = 1
    rates: Rates = stated_rates
    log_prior: Callable[[Theta], Floats] | None = None

    @cached_property
    def prior(self) -> Prior:
        if not self.sources:
            return Prior({}, {**self.noise.priors, **self.noise.priors_without_source})
        return Prior(self.source, {**self.forward.priors, **self.noise.priors}, self.sources)

    def without_source(self) -> "SourceModel[M]":
        """The rival model, in which noise alone explains the measurements."""
        return replace(self, sources=0, log_prior=None)

    def likelihood(self, measurements: M) -> "Likelihood":
        return Likelihood(self, measurements)


class Likelihood:
    """A model, set up for some measurements. Call it for each sample's log-likelihood."""

    def __init__(self, model: SourceModel[M], measurements: M) -> None:
        self._model, self._count = model, len(measurements)
        self._density = model.noise.of(measurements)
        if model.sources:
            self.coupling = model.forward.at(measurements)
            self._couplings = [self._while_running(model, measurements, n) for n in range(model.sources)]

    def __call__(self, theta: Theta) -> Floats:
        _, log_prior, predicted = self._predict(theta)
        scores = self._density(theta, predicted) + log_prior
        if np.isnan(scores).any():
            parts = type(self._model.forward).__name__, type(self._model.noise).__name__
            raise UserError("{} with {} gave a likelihood of NaN. Check them and the data.".format(*parts))
        return scores

    def predict(self, theta: Theta) -> tuple[Floats, Prediction]:
        """Each source's rate, and the gas from all of them."""
        return self._predict(theta)[::2]

    def batches(self, normals: Floats) -> list[Theta]:
        """The parameters that standard normals stand for, a few samples at a time."""
        size = max(BATCH_VALUES // max(self._count, 1), 128)
        return [self._model.prior(normals[at : at + size]) for at in range(0, max(len(normals), 1), size)]

    def of_normals(self, normals: Floats) -> Floats:
        """The same function, as the samplers call it."""
        return self.of_batches(self.batches(normals))

    def of_batches(self, batches: list[Theta]) -> Floats:
        """The same with the model's `log_prior`."""
        extra = self._model.log_prior
        return np.concatenate([self(theta) + (extra(theta) if extra else 0) for theta in batches])

    def _while_running(self, model: SourceModel[M], measurements: M, source: int) -> Coupling:
        if (shares := measurements.running(source)) is None:
            return self.coupling
        on = np.flatnonzero(shares)
        own = model.forward.at(measurements.select(on))

        def coupling(theta: Theta) -> Prediction:
            s_m3 = np.zeros((theta.samples, self._count), np.float32)
            s_m3[:, on] = own(theta).mean * shares[on]
            return Prediction(s_m3)

        return coupling

    def _predict(self, theta: Theta) -> tuple[Floats, Floats | float, Prediction]:
        if not self._model.sources:
            return np.empty((0, theta.samples)), 0.0, Prediction(np.zeros((theta.samples, self._count)))
        couplings = [each(theta.source(number)) for number, each in enumerate(self._couplings)]
        rates, log_prior = self._model.rates(theta, couplings)
        return rates, log_prior, reduce(Prediction.plus, map(Prediction.times, couplings, rates))
