"""One model serves both samplers, with any number of sources."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import integrate, stats

from olfactbot.dispersion.gaussian import GaussianResponse, Width
from olfactbot.errors import UserError
from olfactbot.inference.gain import by_gain, model_of_means
from olfactbot.inference.hit_filter import BuoyantPlume, PoissonNoise
from olfactbot.inference.mcmc import fit
from olfactbot.inference.measurements import Means, Measurements
from olfactbot.inference.model import CrossSection, Prediction, SourceModel
from olfactbot.inference.open_plume import OpenPlume
from olfactbot.inference.priors import Box, LogUniform, Prior, Uniform
from olfactbot.inference.smc import ParticleFilter, evidence_of_no_source
from olfactbot.inference.student_noise import INDEPENDENT_MEANS, StudentNoise

SOURCE = {"x_m": Uniform(0, 8), "y_m": Uniform(0, 8), "z_m": Uniform(0, 0), "rate": LogUniform(0.1, 100)}
MODEL = SourceModel(SOURCE, BuoyantPlume(8), PoissonNoise())


def hits_from(sources_m, rng, count=150):
    points_m = rng.uniform(0, 8, (count, 3))
    means = sum(6 * np.exp(-((points_m[:, :2] - place) ** 2).sum(axis=1) / 1.5**2) for place in sources_m)
    return Measurements(points_m, rng.poisson(means).astype(float), np.ones(count))


def means_of(points_m, mg_m3, readings, headings, speed_m_s, noise_mg_m3):
    one, numbers = np.ones(len(mg_m3)), np.arange(len(mg_m3))
    return Means(
        points_m=points_m,
        values=mg_m3,
        counts=readings * one,
        cells=numbers,
        sensors=numbers,
        ends_m=points_m,
        headings=headings,
        speeds_m_s=speed_m_s * one,
        stability=3 * one,
        veers_rad=0 * one,
        mg_m3_per_unit=one,
        noisiness=one,
        wind_responses=0 * one,
        periods=0 * numbers,
        activity=one[:, None],
        noise_mg_m3=noise_mg_m3,
        doubt_mg_m3=0.0,
    )


def test_the_filter_and_the_chains_give_one_posterior_and_one_evidence():
    rng = np.random.default_rng(0)
    hits = hits_from([(3, 5)], rng)
    online = ParticleFilter(MODEL, hits.select(slice(0)), 3000, rng)
    for row in range(len(hits)):
        online.update(hits.select([row]))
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
    places_m = sorted(two.source(number).estimate_m for number in range(2))
    assert np.array(places_m) == pytest.approx(np.array([(2, 2), (6, 5)]), abs=0.4) and two.radius_m() < 0.7


def test_the_outdoor_model_gives_one_answer_online_and_at_once():
    rng = np.random.default_rng(4)
    points_m, headings = rng.uniform((-40, -40, 2), (40, 40, 2), (60, 3)), np.exp(1j * rng.uniform(-1, 1, 60))
    plume = GaussianResponse(3.0, np.angle(headings), Width(0.3, 0.85), Width(0.15, 0.8))
    mg_m3 = 500 * plume(np.array([[-20.0, 5, 1]]), points_m)[0] * rng.lognormal(0, 0.2, 60)
    means = means_of(points_m, mg_m3, 10, headings, 3, 0.01)
    forward = OpenPlume(means)
    model = model_of_means(
        means, Box(Uniform(-50, 50), Uniform(-50, 50), Uniform(0, 3)), forward, forward.usual_s_m3
    )
    online = ParticleFilter(model, means.select(slice(0)), 1000, rng)
    for rows in np.split(np.arange(60), 30):
        online.update(means.select(rows))
    online, (batch, _, _) = online.posterior(), fit(by_gain(model, means), means, rng)
    assert online.estimate_m == pytest.approx(batch.estimate_m, abs=0.3 * batch.radius_m())
    assert online.median("rate") == pytest.approx(batch.median("rate"), rel=0.25)
    assert batch.estimate_m == pytest.approx((-20, 5), abs=batch.radius_m())


@pytest.mark.parametrize("prior", [(0, 8), LogUniform(0, 1), Uniform(2, 1), Uniform(0, np.nan)])
def test_a_prior_that_makes_no_sense_is_refused(prior):
    with pytest.raises(UserError, match="'x_m' has"):
        replace(MODEL, source=SOURCE | {"x_m": prior}).prior(np.zeros((1, 4)))


def test_a_likelihood_of_nan_is_refused():
    hits = hits_from([(3, 5)], np.random.default_rng(0))
    hits.points_m[7] = np.nan
    with pytest.raises(UserError, match="BuoyantPlume with PoissonNoise gave a likelihood of NaN"):
        fit(MODEL, hits, np.random.default_rng(0))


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
        return means_of(np.zeros((1, 3)), np.array([mg_m3]), 4, np.ones(1), 1, 0.1)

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


def plume_at(means, record):
    forward = OpenPlume(record)
    prior = Prior(
        {name: Uniform(at, at) for name, at in zip(Box._fields, (0, 0, 1), strict=True)}, forward.priors
    )
    return forward.at(means)(prior(np.zeros((1, prior.size))).source(0)).mean[0]


@pytest.mark.parametrize("end_m", [(20, 60), (70, 30), (90, -8)])
def test_a_beam_reads_the_mean_of_the_points_along_it(end_m):
    start_m, end_m = np.array([12.0, -25, 1.5]), np.array([*end_m, 1.5])
    points = means_of(np.linspace(start_m, end_m, 2000), np.ones(2000), 1, np.full(2000, 1 + 0j), 3, 0.1)
    beam = replace(points.select([0]), ends_m=end_m[None])
    assert plume_at(beam, points)[0] == pytest.approx(plume_at(points, points).mean(), rel=0.2)


def test_the_open_plume_carries_all_its_gas_through_a_plane():
    y_m, z_m = np.meshgrid(np.linspace(-60, 60, 241), np.arange(0.05, 20, 0.1))
    points_m = np.column_stack([0 * y_m.ravel() + 60, y_m.ravel(), z_m.ravel()])
    plane = means_of(points_m, y_m.ravel(), 1, np.full(y_m.size, 1 + 0j), 4, 0.1)
    s_m3 = plume_at(plane, plane)
    # The plume moves with the wind at its mean height.
    speed_m_s = 4 * (np.average(z_m.ravel(), weights=s_m3) / 3) ** 0.15
    assert speed_m_s * s_m3.sum() * 0.5 * 0.1 == pytest.approx(1, rel=0.05)
