"""A few Student's t distributions fitted to samples: a stand-in for a posterior, cheap to draw from."""

import numpy as np
from scipy.special import gammaln

from olfactbot.arrays import Floats, Ints

BORROWED = 0.04
"""Each component takes this share of the samples' overall shape, lest it fit the chains' chance paths."""
DEGREES_OF_FREEDOM = 12
"""Tails heavier than the posterior's keep a chain from sticking in them."""
ROUNDS = 8


class Mixture:
    def __init__(self, samples: Floats, components: int, rng: np.random.Generator) -> None:
        """Expectation-maximisation, from slices along a random mix of the first two parameters."""
        count, size = samples.shape
        self._power = (DEGREES_OF_FREEDOM + size) / 2
        self._log_scale = gammaln(self._power) - gammaln(DEGREES_OF_FREEDOM / 2)
        self._log_scale -= size / 2 * np.log(np.pi * DEGREES_OF_FREEDOM)
        overall = np.atleast_2d(np.cov(samples.T)) + 1e-12 * np.eye(size)
        ranks = np.argsort(np.argsort(samples[:, :2] @ rng.standard_normal(min(size, 2))))
        shares = np.eye(components)[:, ranks * components // count]
        borrowed = BORROWED * count
        for _ in range(ROUNDS if components > 1 else 1):
            totals = shares.sum(axis=1) + 1e-9
            self._weights = (totals + 0.02 * count) / (totals + 0.02 * count).sum()
            self._centres = shares @ samples / totals[:, None]
            offsets = samples - self._centres[:, None]
            scatters = (offsets * shares[..., None]).transpose(0, 2, 1) @ offsets
            self._roots = np.linalg.cholesky(
                (scatters + borrowed * overall) / (totals + borrowed)[:, None, None]
            )
            self._whiteners = np.linalg.inv(self._roots).transpose(0, 2, 1)
            self._log_peaks = np.log(self._weights) - np.log(self._roots.diagonal(0, 1, 2)).sum(axis=1)
            parts = np.exp(self._log_parts(self._squares(samples)))
            shares = parts / parts.sum(axis=0)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        chosen = rng.choice(len(self._weights), count, p=self._weights)
        stretches = np.sqrt(DEGREES_OF_FREEDOM / rng.chisquare(DEGREES_OF_FREEDOM, count))
        return self._centres[chosen] + self._scatter(chosen, stretches, rng)

    def nudge(self, points: Floats, strides: Floats, rng: np.random.Generator) -> Floats:
        """A random step that is as likely forwards as backwards under the mixture itself.

        It draws each point's component and scale, then blends the point with a fresh draw from those
        (a Crank-Nicolson step). A stride of 1 keeps nothing else of the point.
        """
        squares = self._squares(points)
        chosen = (self._log_parts(squares) + rng.gumbel(size=squares.shape)).argmax(axis=0)
        own = squares[chosen, np.arange(len(points))]
        stretches = np.sqrt((DEGREES_OF_FREEDOM + own) / rng.chisquare(2 * self._power, len(points)))
        kept = np.sqrt(1 - strides**2)[:, None] * (points - self._centres[chosen])
        return self._centres[chosen] + kept + self._scatter(chosen, strides * stretches, rng)

    def log_density(self, points: Floats) -> Floats:
        return np.log(np.exp(self._log_parts(self._squares(points))).sum(axis=0) + 1e-300) + self._log_scale

    def _scatter(self, chosen: Ints, stretches: Floats, rng: np.random.Generator) -> Floats:
        normals = rng.standard_normal((len(chosen), self._centres.shape[1]))
        return stretches[:, None] * np.einsum("nij,nj->ni", self._roots[chosen], normals)

    def _squares(self, points: Floats) -> Floats:
        whitened = (points - self._centres[:, None]) @ self._whiteners
        return np.einsum("cni,cni->cn", whitened, whitened)

    def _log_parts(self, squares: Floats) -> Floats:
        return self._log_peaks[:, None] - self._power * np.log1p(squares / DEGREES_OF_FREEDOM)
