"""The car's plume and noise models, against formulas."""

import numpy as np
import pytest
from scipy import integrate

from olfactbot.dispersion.gaussian import GaussianResponse, Width
from olfactbot.inference.car_noise import WhiffNoise
from olfactbot.inference.meander_noise import MeanderNoise
from olfactbot.inference.model import CrossSection, Prediction
from olfactbot.inference.priors import Prior, Theta
from olfactbot.inference.wandering_plume import (
    CALM_STIRRING_M_S,
    TO_POLYNOMIAL,
    WIND_SPANS_S,
    CarReadings,
    WanderingPlume,
)

PLAIN = {
    "x_m": 0, "y_m": 0, "z_m": 0.4, "initial_width_m": 1e-4, "width_slope": 0.1, "mixing_s": 0,
    "depth_over_width": 0.8, "wander": 0, "jitter_m": 0, "wind_memory": 0, "wind_offset_rad": 0,
    "wind_reach_m": 1e4, "wander_growth": 1,
}  # fmt: skip


def readings(points_m, ppm=0.0, winds=0.5, lagging_ppm=10.0):
    one = np.ones(len(points_m))
    means = winds * np.ones(len(WIND_SPANS_S), complex)
    polynomials = np.outer(one, TO_POLYNOMIAL @ means)
    return CarReadings(
        np.array(points_m, float),
        ppm * one,
        one,
        one / 4,
        lagging_ppm * one,
        0 * one,
        abs(means[0]) * one,
        100 * one,
        polynomials,
    )


def coupling(read, **changes):
    theta = Theta({name: np.array([value], float) for name, value in (PLAIN | changes).items()})
    return WanderingPlume(True, 0).at(read)(theta)


def test_in_a_steady_wind_it_is_the_gaussian_plume():
    points_m = np.array([[4, 0, 0.15], [4, 0.3, 0.15], [6, -0.5, 0.8]])
    exact = GaussianResponse(0.5, 0, Width(0.1), Width(0.08))(np.array([[0, 0, 0.4]]), points_m)
    assert coupling(readings(points_m)).mean == pytest.approx(exact, rel=0.12)
    assert coupling(readings([[-1, 0, 0.4]])).mean < 1e-6


def test_in_a_calm_it_is_diffusion_from_a_point_above_a_floor():
    got = coupling(
        readings([[1, 0, 0], [0, -2, 0]], winds=1e-3),
        z_m=0,
        width_slope=0,
        mixing_s=0.05 / CALM_STIRRING_M_S**2,
        depth_over_width=1,
    )
    assert got.mean[0] == pytest.approx(2 / (4 * np.pi * 0.05 * np.array([1, 2])), rel=0.05)


def test_its_memory_chooses_between_the_wind_now_and_the_wind_on_the_way():
    turned = readings([[3, 0, 0.4]], winds=0.5 * np.exp(0.3j * np.exp(-WIND_SPANS_S / 1.5)))
    now, on_the_way = (coupling(turned, wind_memory=memory).plume.offset_m.item() for memory in (0, 1))
    assert now < -0.6 and abs(on_the_way) < 0.05


@pytest.mark.parametrize("noise", [WhiffNoise(4, 1), WhiffNoise(4, 0.2), MeanderNoise(4)])
def test_a_readings_density_adds_up_to_about_one(noise):
    prior, one = Prior({}, noise.priors), np.ones((1, 1))
    predicted = Prediction(0 * one, CrossSection(30 * one, 0.2 * one, 0.2 * one, 0.2 * one))
    ppm = np.geomspace(1e-2, 500, 600) - 4 * isinstance(noise, MeanderNoise)
    ppm = ppm if isinstance(noise, MeanderNoise) else np.sort(np.r_[ppm, -ppm[:500:5]])
    densities = [
        np.exp(noise.of(readings([[0, 0, 0]], c))(prior(np.zeros((1, prior.size))), predicted)[0])
        for c in ppm
        if c > -3.9 or not isinstance(noise, MeanderNoise)
    ]
    assert integrate.trapezoid(densities, ppm[-len(densities) :]) == pytest.approx(1, abs=0.25)


def test_the_background_is_followed_and_splitting_the_readings_changes_nothing():
    noise, ppm = WhiffNoise(4, 0.2), np.linspace(20, 26, 400)
    prior, read = Prior({}, noise.priors), readings(np.zeros((400, 3)), ppm, lagging_ppm=ppm)
    whole, split = (prior(np.array([[0, 0, -1, 0, 0, 1.0]])) for _ in range(2))
    total = noise.of(read)(whole, Prediction(np.zeros((1, 400))))
    parts = [
        noise.of(read.select(rows))(split, Prediction(np.zeros((1, 100))))
        for rows in np.split(np.arange(400), 4)
    ]
    assert sum(parts) == pytest.approx(total, rel=1e-4)
    assert whole["background_ppm"] == pytest.approx([26], abs=1)


def test_the_wind_at_the_car_says_less_about_a_source_far_away():
    turned = readings([[3, 0, 0.4]], winds=0.5 * np.exp(0.2j * np.exp(-WIND_SPANS_S / 1.5)))
    whole, half = (coupling(turned, wind_reach_m=reach_m).plume.offset_m.item() for reach_m in (1e4, 3))
    assert half == pytest.approx(whole / 2, rel=0.1)


def meandering(ppm, rows=slice(None), theta=None):
    """The log density of readings on the mean path of a narrow plume that swings widely."""
    noise, one = MeanderNoise(4), np.ones((1, len(ppm[rows])))
    theta = (
        Theta(scatter=np.array([0.3]), meander_s=np.array([20.0]), background_ppm=np.zeros(1))
        if theta is None
        else theta
    )
    predicted = Prediction(0 * one, CrossSection(200 * one, 0 * one, 0.2 * one, one))
    return noise.of(readings(np.zeros((len(ppm), 3)), ppm).select(rows))(theta, predicted).item(), theta


def test_a_meandering_plume_comes_and_goes_in_spells_and_not_at_random():
    spells = np.repeat([0, 30, 170, 170, 30, 0, 0, 0.0], 20)
    shuffled = np.random.default_rng(0).permutation(spells)
    assert meandering(spells)[0] > meandering(shuffled)[0] + 50


def test_the_meander_is_followed_the_same_whether_readings_come_together_or_apart():
    ppm = np.repeat([0, 30, 170, 0.0], 20)
    first, theta = meandering(ppm, slice(30))
    second, theta = meandering(ppm, slice(30, None), theta)
    assert first + second == pytest.approx(meandering(ppm)[0], rel=1e-4)
    assert sum(values for name, values in theta.items() if name.startswith("lane")) == pytest.approx([1])
