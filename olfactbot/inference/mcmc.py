"""Metropolis-Hastings on several chains at once, for a prior that is a standard normal.

Annealed particles first find the posterior's modes. Chains start from them and make two
moves a step. One proposes a fresh draw from a mixture fitted to the samples so far, which can cross the whole
posterior or change mode. The other is a short step shaped by the same mixture, which still works where
that fits badly. The mixture is frozen while the samples that count are drawn. Those samples and the
fresh draws give the evidence, by bridge sampling (Meng and Wong 1996).
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from olfactbot.arrays import Floats
from olfactbot.inference.convergence import effective_size, r_hat
from olfactbot.inference.mixture import Mixture
from olfactbot.inference.model import M, SourceModel
from olfactbot.inference.posterior import Posterior
from olfactbot.inference.smc import LogLikelihood, Particles, evidence_of_no_source

CHAINS = 32
PARTICLES, MOVES = 300, 6
COMPONENTS = 4
MOST_R_HAT, LEAST_EFFECTIVE_SIZE = 1.05, 400
REPORTED = 4
"""Convergence is judged on this many leading parameters: the source's own."""
MOST_FITTED, SAMPLES = 2500, 4000
STRIDES = (0.15, 1.0)


class Effort(NamedTuple):
    warm_up: tuple[tuple[int, int], ...] = ((15, 1), (15, 1), (30, 1), (60, 2), (100, 3))
    """Rounds of so many steps, on a mixture of so many components."""
    steps: int = 280
    retries: int = 2
    """Chains that have not converged become more warm-up for a longer run, this many times at most."""


USUAL = Effort()
ROUGH = Effort(((10, 1), (10, 1), (20, 2)), 30, 0)
"""Enough for a median, and for the evidence."""


class Guess(NamedTuple):
    """Where the leading standard normals probably are. It guides the search, and not the posterior."""

    centres: Floats
    scales: Floats


@dataclass(frozen=True)
class Chains:
    draws: Floats
    """Shape (steps, chains, parameters)."""
    log_evidence: float
    log_likelihood: float
    """Its mean over the posterior."""
    r_hat: float
    effective_size: float

    @property
    def converged(self) -> bool:
        return self.r_hat <= MOST_R_HAT and self.effective_size >= LEAST_EFFECTIVE_SIZE


def fit(
    model: SourceModel[M],
    measurements: M,
    rng: np.random.Generator,
    effort: Effort = USUAL,
    guess: Guess | None = None,
) -> tuple[Posterior, Floats, Chains]:
    """Fit a model to a whole record at once.

    Returns:
        The posterior, in which every source has a `rate`; the mean prediction; and the chains.
    """
    likelihood = model.likelihood(measurements)
    chains = sample(likelihood.of_normals, model.prior.size, rng, effort, guess)
    draws = rng.permutation(chains.draws.reshape(-1, model.prior.size))[:SAMPLES]
    rates, predicted = [], np.zeros(len(measurements))
    for batch in likelihood.batches(draws):
        rate, gas = likelihood.predict(batch)
        rates.append(rate)
        predicted += gas.mean.sum(axis=0) / len(draws)
    theta = model.prior(draws)
    theta["rate"] = np.hstack(rates)
    log_odds = chains.log_evidence - evidence_of_no_source(model, measurements, rng)
    return Posterior(theta.relabelled(), np.full(len(draws), 1 / len(draws)), log_odds), predicted, chains


def sample(
    log_likelihood: LogLikelihood,
    size: int,
    rng: np.random.Generator,
    effort: Effort = USUAL,
    guess: Guess | None = None,
) -> Chains:
    centres, scales = np.zeros(size), np.ones(size)
    if guess:
        centres[: len(guess.centres)], scales[: len(guess.scales)] = guess
    particles = Particles(size, PARTICLES, rng).anneal(lambda z: log_likelihood(centres + scales * z), MOVES)
    earlier: Floats = centres + scales * particles.normals
    points = earlier[rng.choice(PARTICLES, CHAINS, replace=False)]
    for length, components in effort.warm_up:
        draws, _ = _walk(log_likelihood, points, earlier, components, length, rng)
        points, earlier = draws[-1], np.vstack([earlier[::2], draws.reshape(-1, size)])
    for retry in range(effort.retries + 1):
        steps = effort.steps * (2 + retry) // 2
        draws, log_evidence = _walk(log_likelihood, points, earlier, COMPONENTS, steps, rng)
        points, earlier = draws[-1], draws.reshape(-1, size)
        leading = np.moveaxis(draws, 2, 0)[:REPORTED]
        chains = Chains(
            draws,
            log_evidence,
            float(log_likelihood(draws[:: len(draws) // 8].reshape(-1, size)).mean()),
            max(map(r_hat, leading)),
            min(map(effective_size, leading)),
        )
        if chains.converged:
            break
    return chains


def _walk(
    log_likelihood: LogLikelihood,
    points: Floats,
    earlier: Floats,
    components: int,
    steps: int,
    rng: np.random.Generator,
) -> tuple[Floats, float]:
    """The chains' draws, and the logarithm of the evidence."""
    mixture = Mixture(earlier[rng.permutation(len(earlier))[:MOST_FITTED]], components, rng)

    def merit(normals: Floats) -> Floats:
        """Both moves leave the mixture unchanged, so only the posterior's excess over it decides."""
        return log_likelihood(normals) - 0.5 * (normals**2).sum(axis=1) - mixture.log_density(normals)

    def choose(proposals: Floats, offered: Floats) -> None:
        taken = offered - merits > -rng.exponential(size=len(points))
        points[taken], merits[taken] = proposals[taken], offered[taken]

    points, merits = points.copy(), merit(points)
    # Fresh draws do not depend on where a chain is, so all are scored in one go.
    fresh = mixture.draw(steps * len(points), rng)
    draws, fresh_merits = fresh.reshape(steps, *points.shape), merit(fresh).reshape(steps, -1)
    held_merits = np.empty_like(fresh_merits)
    for step in range(steps):
        choose(draws[step], fresh_merits[step])
        nearby = mixture.nudge(points, rng.uniform(*STRIDES, len(points)), rng)
        choose(nearby, merit(nearby))
        draws[step], held_merits[step] = points, merits

    def imbalance(log_ratio: float) -> float:
        return float(expit(fresh_merits - log_ratio).sum() - expit(log_ratio - held_merits).sum())

    bridged = brentq(
        imbalance, held_merits.min() - 100, max(held_merits.max(), fresh_merits.max()) + 100, xtol=0.01
    )
    return draws, bridged - points.shape[1] / 2 * math.log(math.tau)
