"""The car's plume and noise models, against formulas."""

import numpy as np
import pytest
from scipy import integrate

from olfactbot.dispersion.gaussian import GaussianResponse, Width
from olfactbot.inference.car_noise import LevelNoise, WhiffNoise
from olfactbot.inference.model import CrossSection, Prediction
from olfactbot.inference.priors import Prior, Theta
from olfactbot.inference.wandering_plume import TO_POLYNOMIAL, WIND_SPANS_S, CarReadings, WanderingPlume

PLAIN = {
    "x_m": 0, "y_m": 0, "z_m": 0.4, "initial_width_m": 1e-4, "width_slope": 0.1, "diffusivity_m2_s": 0,
    "depth_over_width": 0.8, "wander": 0, "jitter_m": 0, "wind_memory": 0, "wind_offset_rad": 0,
    "reach_m": 1e4,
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
        polynomials,
    )


def coupling(read, **changes):
    theta = Theta({name: np.array([value], float) for name, value in (PLAIN | changes).items()})
    return WanderingPlume(None, True, 0).at(read)(theta)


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
        diffusivity_m2_s=0.05,
        depth_over_width=1,
    )
    assert got.mean[0] == pytest.approx(2 / (4 * np.pi * 0.05 * np.array([1, 2])), rel=0.05)


def test_its_memory_chooses_between_the_wind_now_and_the_wind_on_the_way():
    turned = readings([[3, 0, 0.4]], winds=0.5 * np.exp(0.3j * np.exp(-WIND_SPANS_S / 1.5)))
    now, on_the_way = (coupling(turned, wind_memory=memory).plume.offset_m.item() for memory in (0, 1))
    assert now > 0.6 and on_the_way < 0.05


@pytest.mark.parametrize("noise", [WhiffNoise(4, 1), WhiffNoise(4, 0.2), LevelNoise(4)])
def test_a_readings_density_adds_up_to_about_one(noise):
    prior, one = Prior({}, noise.priors), np.ones((1, 1))
    predicted = Prediction(0 * one, CrossSection(30 * one, 0.2 * one, 0.2 * one, 0.2 * one))
    ppm = np.geomspace(1e-2, 500, 600) - 4 * isinstance(noise, LevelNoise)
    ppm = ppm if isinstance(noise, LevelNoise) else np.sort(np.r_[ppm, -ppm[:500:5]])
    densities = [
        np.exp(noise.of(readings([[0, 0, 0]], c))(prior(np.zeros((1, prior.size))), predicted)[0])
        for c in ppm
        if c > -3.9 or not isinstance(noise, LevelNoise)
    ]
    assert integrate.trapezoid(densities, ppm[-len(densities) :]) == pytest.approx(1, abs=0.25)


def test_the_background_is_followed_and_splitting_the_readings_changes_nothing():
    noise, ppm = WhiffNoise(4, 0.2), np.linspace(20, 26, 400)
    prior, read = Prior({}, noise.priors), readings(np.zeros((400, 3)), ppm, lagging_ppm=ppm)
    whole, split = (prior(np.array([[0, -1, 0, 0, 1.0]])) for _ in range(2))
    total = noise.of(read)(whole, Prediction(np.zeros((1, 400))))
    parts = [
        noise.of(read.select(rows))(split, Prediction(np.zeros((1, 100))))
        for rows in np.split(np.arange(400), 4)
    ]
    assert sum(parts) == pytest.approx(total, rel=1e-4)
    assert whole["background_ppm"] == pytest.approx([26], abs=1)
