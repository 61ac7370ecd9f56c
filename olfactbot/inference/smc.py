"""Sequential Monte Carlo: a posterior held as weighted particles.

Each new reading multiplies the weights by its likelihood. When few particles carry most of the weight they
are resampled, which leaves many copies. Metropolis moves, scored on all the readings so far, spread the
copies out again without changing the distribution. A move is along the difference of two other particles,
so it takes the posterior's own size and shape.

`Particles` knows nothing of gas. `ParticleFilter` runs it on a `SourceModel`.
"""

from collections.abc import Callable, Iterator
from typing import Generic

import numpy as np
from scipy.special import expit

from olfactbot.arrays import Bools, Floats, Ints
from olfactbot.inference.mixture import Mixture
from olfactbot.inference.model import Likelihood, M, SourceModel
from olfactbot.inference.posterior import Posterior, systematic
from olfactbot.inference.priors import Theta

LogLikelihood = Callable[[Floats], Floats]
"""From a row of standard normals per particle to a value per particle."""

# These proposals come from the prior, so that a mode which lost all its particles can be found again.
FRESH_FRACTION = 0.05
JITTER, MOVES = 0.003, 6
DIMENSIONS_PER_COMPONENT, MOST_FITTED, BEST_ACCEPTANCE = 10, 600, 0.3
# Estimates of the evidence are rough, so neither of two filters is ever dropped whole.
EVIDENCE_SD, LEAST_SHARE = 3.0, 0.03
NO_SOURCE_PARTICLES, NO_SOURCE_MOVES = 150, 2


class Particles:
    """`count` particles, whose prior is a standard normal in `size` dimensions."""

    normals: Floats
    weights: Floats
    log_evidence: float
    _log_likelihoods: Floats
    _mixture: Mixture | None = None

    def __init__(self, size: int, count: int, rng: np.random.Generator) -> None:
        self._rng, self._next_to_move, self._stride = rng, 0, 0.7
        self._draw_prior((count, size))

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def effective_size(self) -> float:
        return float(1 / (self.weights @ self.weights))

    def reweigh(self, log_likelihoods: Floats) -> None:
        """Take in new readings, given their log-likelihood under each particle."""
        self._log_likelihoods += log_likelihoods
        top = float(log_likelihoods.max())
        weights = self.weights * np.exp(np.maximum(log_likelihoods.astype(float) - top, -600))
        self.log_evidence += top + float(np.log(weights.sum()))
        self.weights = weights / weights.sum()

    def resample(self, count: int | None = None) -> None:
        chosen = systematic(self.weights, count or len(self), self._rng.random())
        self.normals, self._log_likelihoods = self.normals[chosen], self._log_likelihoods[chosen]
        self.weights, self._mixture = np.full(len(chosen), 1 / len(chosen)), None
        self._keep(chosen)

    def move(self, log_likelihood: LogLikelihood, count: int) -> None:
        """Offer one Metropolis move to each of the next `count` particles, taking them in turn.

        `log_likelihood` covers every reading so far. A caller with a deadline moves a few at a time.
        """
        rng, count = self._rng, min(count, len(self))
        turn = (self._next_to_move + np.arange(count)) % len(self)
        self._next_to_move += count

        first, second = rng.integers(len(self), size=(2, count))
        stride = np.exp(rng.uniform(np.log(0.03), 0, (count, 1)))
        now, draws = self.normals[turn], rng.standard_normal((count, self.normals.shape[1]))
        is_fresh = rng.random(count) < FRESH_FRACTION
        steps = stride * (self.normals[first] - self.normals[second]) + JITTER * draws
        proposals = np.where(is_fresh[:, None], draws, now + steps)

        self._offer(turn, proposals, log_likelihood, ~is_fresh * (now**2 - proposals**2).sum(axis=1) / 2)

    def nudge(self, log_likelihood: LogLikelihood) -> None:
        """Offer every particle a step shaped by a mixture that is fitted to them all. It mixes faster."""
        rng, now = self._rng, self.normals
        components = 1 + now.shape[1] // DIMENSIONS_PER_COMPONENT
        self._mixture = mixture = self._mixture or Mixture(
            rng.permutation(now)[:MOST_FITTED], components, rng
        )
        proposals = mixture.nudge(now, np.minimum(self._stride * rng.uniform(0.5, 1.5, len(now)), 1), rng)
        bias = (
            (now**2 - proposals**2).sum(axis=1) / 2
            + mixture.log_density(now)
            - mixture.log_density(proposals)
        )
        accepted = self._offer(np.arange(len(now)), proposals, log_likelihood, bias)
        self._stride = min(self._stride * np.exp(accepted - BEST_ACCEPTANCE), 1.5)

    def _offer(self, turn: Ints, proposals: Floats, log_likelihood: LogLikelihood, bias: Floats) -> float:
        """Accept each proposal by the Metropolis-Hastings rule, and return the share accepted."""
        scores = log_likelihood(proposals)
        accepted = scores - self._log_likelihoods[turn] + bias > -self._rng.exponential(size=len(turn))
        self.normals = self.normals.copy()
        self.normals[turn[accepted]] = proposals[accepted]
        self._log_likelihoods[turn[accepted]] = scores[accepted]
        self._adopt(turn[accepted], accepted)
        return float(accepted.mean())

    def _keep(self, chosen: Ints) -> None:
        """Lets a subclass resample whatever else it holds for each particle."""

    def _adopt(self, particles: Ints, proposals: Bools) -> None:
        """Tells a subclass which particles have taken which of the last proposals."""

    def anneal(self, log_likelihood: LogLikelihood, moves: int) -> "Particles":
        """Go from the prior to the posterior, raising the likelihood to powers that climb from 0 to 1.

        Each power is as high as leaves half of the particles effective. Afterwards all weigh the same.
        """
        for _ in self.annealing(log_likelihood, moves):
            pass
        return self

    def annealing(self, log_likelihood: LogLikelihood, moves: int) -> Iterator[None]:
        """The same, a move at a time, for a caller with a deadline."""
        self._draw_prior(self.normals.shape)
        self._offer(np.arange(len(self)), self.normals, log_likelihood, np.full(len(self), np.inf))
        left, scores, self._log_likelihoods = 1.0, self._log_likelihoods, np.zeros(len(self))

        def tempered(normals: Floats) -> Floats:
            return (1 - left) * log_likelihood(normals)

        while left > 0:
            steps = left * np.geomspace(1, 1e-9, 60)
            weights = np.exp(np.outer(steps, scores - scores.max()))
            sizes = weights.sum(axis=1) ** 2 / (weights**2).sum(axis=1)
            step = steps[np.argmax(sizes >= sizes[-1] / 2)]
            left -= step
            self.reweigh(step * scores)
            self.resample()
            for _ in range(moves):
                yield
                self.nudge(tempered)
            scores = self._log_likelihoods / (1 - left)

    def _draw_prior(self, shape: tuple[int, ...]) -> None:
        self.normals = self._rng.standard_normal(shape)
        self.weights, self._log_likelihoods = np.full(shape[0], 1 / shape[0]), np.zeros(shape[0])
        self.log_evidence = 0.0


class ParticleFilter(Particles, Generic[M]):
    """A model's posterior, which takes in measurements as they come.

    Args:
        model: What to infer.
        measurements: Those so far, or an empty set of the kind that will come.
        count: How many particles to keep.
        rng: For the prior's samples and the moves.
        moves: How many each particle is offered after a resampling. With 0, the caller must make them.
    """

    def __init__(
        self, model: SourceModel[M], measurements: M, count: int, rng: np.random.Generator, moves: int = MOVES
    ) -> None:
        super().__init__(model.prior.size, count, rng)
        self.model, self.measurements, self._moves = model, measurements, moves
        self.theta = self._offered = model.prior(self.normals)
        self._likelihood: tuple[M, Likelihood] | None = None
        if measurements.counts.any():
            self.refit(moves)
        elif model.log_prior:
            self.reweigh(model.log_prior(self.theta))

    @property
    def likelihood(self) -> Likelihood:
        """Of all the measurements so far."""
        if not self._likelihood or self._likelihood[0] is not self.measurements:
            self._likelihood = self.measurements, self.model.likelihood(self.measurements)
        return self._likelihood[1]

    def log_likelihood(self, normals: Floats) -> Floats:
        """What its own moves must be scored with."""
        batches = self.likelihood.batches(normals)
        scores = self.likelihood.of_batches(batches)
        self._offered = Theta.join(batches)
        return scores

    def update(self, new: M) -> bool:
        """Take in measurements, and say whether the particles were resampled."""
        self.measurements = self.measurements.join(new)
        self.reweigh(self.model.likelihood(new)(self.theta))
        if is_depleted := self.effective_size < len(self) / 2:
            self.resample()
            for _ in range(self._moves):
                self.nudge(self.log_likelihood)
        return is_depleted

    def refit(self, moves: int) -> None:
        """Start again from the prior, which recovers a mode that the particles have lost."""
        self.anneal(self.log_likelihood, moves)

    def rescore(self, measurements: M) -> None:
        """Keep the particles and the evidence, but score moves on these measurements from now on."""
        self.measurements = measurements
        self._log_likelihoods = self.log_likelihood(self.normals)
        self.theta = self._offered

    def pool(self, other: "ParticleFilter[M]") -> None:
        """Merge with another filter of the same measurements. The one that fits them better gives more."""
        gap = (self.log_evidence - other.log_evidence) / EVIDENCE_SD
        share = float(np.clip(expit(gap), LEAST_SHARE, 1 - LEAST_SHARE))
        self.log_evidence = float(np.logaddexp(self.log_evidence, other.log_evidence) - np.log(2))
        self.normals, self.theta = (
            np.vstack([self.normals, other.normals]),
            Theta.join([self.theta, other.theta]),
        )
        self._log_likelihoods = np.append(self._log_likelihoods, other._log_likelihoods)
        self.weights = np.append(share * self.weights, (1 - share) * other.weights)
        self.resample(len(other))

    def _keep(self, chosen: Ints) -> None:
        self.theta = self.theta.select(chosen)

    def _adopt(self, particles: Ints, proposals: Bools) -> None:
        theta = Theta({name: self.theta.get(name, values).copy() for name, values in self._offered.items()})
        for name, values in theta.items():
            values[..., particles] = self._offered[name][..., proposals]
        self.theta = theta

    def posterior(self, log_evidence_of_no_source: float | None = None) -> Posterior:
        """A caller that follows the evidence for no source itself saves the time of finding it."""
        if log_evidence_of_no_source is None:
            log_evidence_of_no_source = evidence_of_no_source(self.model, self.measurements, self._rng)
        return Posterior(self.theta.relabelled(), self.weights, self.log_evidence - log_evidence_of_no_source)


def evidence_of_no_source(model: SourceModel[M], measurements: M, rng: np.random.Generator) -> float:
    """The logarithm of how well noise alone explains the measurements."""
    return ParticleFilter(
        model.without_source(), measurements, NO_SOURCE_PARTICLES, rng, NO_SOURCE_MOVES
    ).log_evidence
