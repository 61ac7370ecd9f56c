"""The samplers and their diagnostics, against answers that are known exactly."""

import math

import numpy as np
import pytest
from scipy import signal, stats

from olfactbot.inference.convergence import effective_size, r_hat
from olfactbot.inference.mcmc import sample
from olfactbot.inference.mixture import Mixture
from olfactbot.inference.priors import LogUniform, Normal, Prior, Uniform
from olfactbot.inference.region import Region, spatial_median


def test_chains_find_a_gaussian_posterior_and_its_evidence():
    seen, sds = np.array([1.0, -0.5, 0.3, 2, 0]), np.array([0.01, 0.1, 1, 0.5, 3])
    chains = sample(lambda z: stats.norm.logpdf(seen, z, sds).sum(axis=1), 5, np.random.default_rng(0))
    draws, spread = chains.draws.reshape(-1, 5), sds / np.hypot(1, sds)
    assert chains.converged
    assert np.abs((draws.mean(axis=0) - seen / (1 + sds**2)) / spread).max() < 0.08
    assert draws.std(axis=0) == pytest.approx(spread, rel=0.05)
    assert chains.log_evidence == pytest.approx(stats.norm.logpdf(seen, 0, np.hypot(1, sds)).sum(), abs=0.7)


def test_chains_weigh_two_distant_modes():
    def log_likelihood(z):
        near = [-0.5 * (((z - centre) / 0.05) ** 2).sum(axis=1) for centre in (1, -1)]
        return np.logaddexp(near[0] + math.log(3), near[1])

    chains = sample(log_likelihood, 2, np.random.default_rng(1))
    assert (chains.draws[..., 0] > 0).mean() == pytest.approx(0.75, abs=0.04)


def test_a_nudge_leaves_its_mixture_unchanged():
    rng = np.random.default_rng(0)
    mixture = Mixture(np.vstack([rng.normal(0, 1, (500, 2)), rng.normal(3, 0.3, (500, 2))]), 2, rng)
    points = mixture.draw(20_000, rng)
    for _ in range(10):
        points = mixture.nudge(points, np.full(len(points), 0.6), rng)
    assert stats.ks_2samp(points[:, 0], mixture.draw(20_000, rng)[:, 0]).pvalue > 0.01


def test_effective_size_of_an_autoregression():
    chains = signal.lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=(4000, 8)), axis=0)
    assert effective_size(chains) == pytest.approx(chains.size * 0.2 / 1.8, rel=0.15)
    assert r_hat(chains) < 1.01


@pytest.mark.parametrize(("shift", "scale"), [(2, 1), (0, 4)])
def test_r_hat_notices_one_chain_with_another_centre_or_spread(shift, scale):
    chains = np.random.default_rng(0).normal(size=(500, 4))
    chains[:, 0] = shift + scale * chains[:, 0]
    assert r_hat(chains) > 1.1


def test_priors_leave_out_what_is_known():
    prior = Prior({"a": Uniform(2, 6), "b": Uniform(1, 1)}, {"c": Normal(5, 2), "d": LogUniform(1, 100)})
    theta = prior(np.array([[0.0, 1.0, 0.0]])).source(0)
    assert (prior.size, {name: value[0] for name, value in theta.items()}) == (
        3,
        pytest.approx({"a": 4, "b": 1, "c": 7, "d": 10}),
    )


def test_the_region_of_a_thin_slanting_gaussian_is_its_ellipse():
    rng, covariance = np.random.default_rng(0), np.array([[100, 99.0], [99, 100]])
    region = Region(rng.multivariate_normal([5, -3], covariance, 4000), np.array([[-99, 99], [-99, 99]]))
    area_m2 = math.pi * stats.chi2.ppf(0.9, 2) * math.sqrt(np.linalg.det(covariance))
    assert region.area_m2 == pytest.approx(area_m2, rel=0.08)
    assert region.holds(rng.multivariate_normal([5, -3], covariance, 4000)).mean() == pytest.approx(
        0.9, abs=0.03
    )
    x, y = max(region.outlines_m(), key=len).T
    assert abs(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2 == pytest.approx(area_m2, rel=0.1)


def test_a_region_may_be_in_pieces_and_the_median_lies_in_the_larger():
    points = np.random.default_rng(0).normal(size=(3000, 2))
    points[:1000, 0] += 50
    region = Region(points, np.array([[-99, 99], [-99, 99]]))
    assert region.holds(np.array([[0, 0], [25, 0], [50, 0]])).tolist() == [True, False, True]
    assert np.linalg.norm(spatial_median(points, np.full(3000, 1 / 3000))) < 1.5
