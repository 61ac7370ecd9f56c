"""The lattice of sources, on a room where gas only diffuses."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from olfactbot.inference import lattice_fit
from olfactbot.inference.lattice_fit import Lattice, LatticeFit
from olfactbot.inference.posterior import Posterior
from olfactbot.inference.priors import LogNormal, Theta


def square(step_m, z_m):
    xs, ys = np.meshgrid(*[np.arange(step_m / 2, 5, step_m)] * 2)
    return np.column_stack([xs.ravel(), ys.ravel(), np.full(xs.size, z_m)])


SOURCES_M, RECEPTORS_M = square(0.25, 0.5), square(0.5, 0.15)
LATTICE = Lattice(SOURCES_M, RECEPTORS_M, 4 / cdist(RECEPTORS_M, SOURCES_M))


def fitted(ppm, receptors=None):
    fit = LatticeFit(LATTICE, np.zeros(len(SOURCES_M)), LogNormal(16, 1.8), LogNormal(4, 1.8), 4, 0.7)
    receptors = np.arange(len(RECEPTORS_M)) if receptors is None else receptors
    fit.add(np.repeat(receptors, 4), np.repeat(ppm[receptors], 4))
    return fit, [fit.fit() for _ in range(12)][-1]


def test_exact_readings_give_back_the_place_the_rate_and_the_background():
    _, posterior = fitted(60 * LATTICE.couplings[:, 133] + 20)
    assert posterior.weights.argmax() == 133 and posterior.log_odds > 10
    assert posterior.theta["rate"][0, 133] == pytest.approx(60, rel=0.15)
    assert posterior.theta["background_ppm"][133] == pytest.approx(20, abs=15)


def test_its_regions_hold_the_source_when_the_tables_error_lasts_over_metres():
    rng, held, errors_m = np.random.default_rng(0), [], []
    root = np.linalg.cholesky(np.exp(-cdist(RECEPTORS_M, RECEPTORS_M) / 2))
    for source in rng.integers(len(SOURCES_M), size=30):
        error = np.exp(0.35 * root @ rng.standard_normal(len(root)))
        _, posterior = fitted(30 * LATTICE.couplings[:, source] * error + 10)
        errors_m.append(np.hypot(*(SOURCES_M[source, :2] - posterior.likeliest_m(1))))
        held.append(errors_m[-1] <= posterior.radius_m(posterior.likeliest_m(1)) + 1e-9)
    assert np.mean(held) >= 0.8 and np.median(errors_m) < 0.3


@pytest.mark.parametrize("background_ppm", [0, 20])
def test_even_air_is_evidence_against_a_source(background_ppm):
    assert fitted(np.full(len(RECEPTORS_M), background_ppm, float))[1].log_odds < -1


def test_with_few_receptors_the_whitening_is_that_of_the_full_covariance():
    receptors = np.array([3, 50, 4, 77, 15, 31, 14])
    fit, _ = fitted(np.ones(len(RECEPTORS_M)), receptors)
    neighbours, weights, per_sd = fit._whitening()
    rows = np.eye(len(receptors))
    np.subtract.at(rows, (np.arange(len(rows))[:, None], neighbours), weights)
    fading = np.exp(-cdist(RECEPTORS_M[receptors], RECEPTORS_M[receptors]) / lattice_fit.ERROR_LENGTH_M)
    own = lattice_fit.RECEPTOR_SD**2 + lattice_fit.READING_SD**2 / 4
    whitener, covariance = per_sd[:, None] * rows, lattice_fit.FIELD_SD**2 * fading + own * np.eye(len(rows))
    assert whitener @ covariance @ whitener.T == pytest.approx(np.eye(len(rows)), abs=1e-5)


def test_samples_disagree_less_about_a_receptor_that_has_been_read():
    fit, posterior = fitted(30 * LATTICE.couplings[:, 390], np.arange(10))
    levels, errors = fit.forecast(
        posterior.draw(100, np.random.default_rng(0)), np.array([[5], [85]]), np.full((2, 1), 4)
    )
    assert levels[0].std() < levels[1].std() / 3 and errors[0] < errors[1]


def test_the_likeliest_place_is_in_the_heavier_of_two_clusters_and_not_between_them():
    xs_m = np.concatenate([np.linspace(-0.2, 0.2, 40), np.linspace(3, 9, 60)])
    posterior = Posterior(Theta(x_m=xs_m[None], y_m=0 * xs_m[None]), np.full(100, 0.01), 0.0)
    assert posterior.likeliest_m(1) == pytest.approx((0, 0), abs=0.05)
    assert posterior.estimate_m[0] > 2.5
