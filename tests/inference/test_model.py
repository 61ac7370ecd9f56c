"""One model serves both samplers, with any number of sources."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import integrate, stats

from olfactbot.inference.hit_filter import BuoyantPlume, PoissonNoise
from olfactbot.inference.mcmc import fit
from olfactbot.inference.measurements import Means, Measurements
from olfactbot.inference.model import CrossSection, Prediction, SourceModel
from olfactbot.inference.priors import LogUniform, Uniform
from olfactbot.inference.smc import ParticleFilter, evidence_of_no_source
from olfactbot.inference.student_noise import INDEPENDENT_MEANS, StudentNoise

SOURCE = {"x_m": Uniform(0, 8), "y_m": Uniform(0, 8), "z_m": Uniform(0, 0), "rate": LogUniform(0.1, 100)}
MODEL = SourceModel(SOURCE, BuoyantPlume(8), PoissonNoise())


def hits_from(sources_m, rng, count=150):
    points_m = rng.uniform(0, 8, (count, 3))
    means = sum(6 * np.exp(-((points_m[:, :2] - place) ** 2).sum(axis=1) / 1.5**2) for place in sources_m)
    return Measurements(points_m, rng.poisson(means).astype(float), np.ones(count))


def test_the_filter_and_the_chains_give_one_posterior_and_one_evidence():
    rng = np.random.default_rng(0)
    hits = hits_from([(3, 5)], rng)
    online = ParticleFilter(MODEL, hits.select(slice(0)), 3000, rng)
    for row in range(len(hits)):
        for _ in range(8 * online.update(hits.select([row]))):
            online.move(online.likelihood.of_normals, len(online))
    online, (batch, _, _) = online.posterior(), fit(MODEL, hits, rng)
    assert online.estimate_m == pytest.approx(batch.estimate_m, abs=0.03)
    assert online.estimate_m == pytest.approx((3, 5), abs=2 * online.radius_m())
    assert online.radius_m() == pytest.approx(batch.radius_m(), rel=0.12)
    assert online.median("length_m") == pytest.approx(batch.median("length_m"), rel=0.03)
    assert online.log_odds == pytest.approx(batch.log_odds, abs=1.5)


def test_two_sources_are_placed_and_are_likelier_than_one():
    rng = np.random.default_rng(1)
    hits = hits_from([(2, 2), (6, 5)], rng)
    one, two = (fit(replace(MODEL, sources=count), hits, rng)[0] for count in (1, 2))
    assert two.theta["rate"].shape[0] == 2 and two.log_odds > one.log_odds + 10
    assert np.median(np.sort(two.theta["x_m"], axis=0), axis=1) == pytest.approx([2, 6], abs=0.4)


def test_the_evidence_for_no_source_is_its_integral():
    rng = np.random.default_rng(2)
    hits, rates = hits_from([(4, 4)], rng, 30), np.geomspace(1e-5, 1e3, 20_000)
    scores = (stats.poisson.logpmf(hits.values, rates[:, None]) - stats.poisson.logpmf(hits.values, 1)).sum(
        axis=1
    )
    exact = np.logaddexp.reduce(scores) - np.log(len(rates))
    assert np.mean([evidence_of_no_source(MODEL, hits, rng) for _ in range(5)]) == pytest.approx(
        exact, abs=0.3
    )


def test_the_noise_of_means_is_a_density_raised_to_its_stated_power():
    def mean_of(mg_m3):
        one, point_m = np.ones(1), np.zeros((1, 3))
        return Means(point_m, mg_m3 * one, 4 * one, one, one, point_m, one, one, one, one, 0.1, 0.0, None)

    noise = StudentNoise(mean_of(5.0))
    prior = SourceModel({}, None, noise, sources=0).prior
    theta, power = prior(np.zeros((1, prior.size))), INDEPENDENT_MEANS / (INDEPENDENT_MEANS + 1)
    mg_m3 = np.sinh(np.linspace(-12, 12, 2001))
    densities = [np.exp(noise.of(mean_of(c))(theta, Prediction(np.array([[3.0]])))[0] / power) for c in mg_m3]
    assert integrate.trapezoid(densities, mg_m3) == pytest.approx(1, abs=0.01)


def test_a_wandering_plumes_mean_is_that_of_its_profile():
    offsets_m = np.random.default_rng(3).normal(0.4, 0.5, 200_000)
    assert CrossSection(7.0, 0.4, 0.3, 0.5).mean == pytest.approx(
        7 * np.exp(-0.5 * (offsets_m / 0.3) ** 2).mean(), rel=0.01
    )
