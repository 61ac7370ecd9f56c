import numpy as np
import pytest

from olfactbot.airflow.eddies import EddyingWind
from olfactbot.airflow.wind import UniformWind
from olfactbot.rooms.grid import make_grid
from olfactbot.rooms.room import Room

DRIFT = UniformWind(0.7, 2.0)
ROOM = Room((0, 0, 0), (6, 4, 2), np.array([[2, 1, 0, 3, 2.5, 1.0]]))
YARD = Room((1, 0.5, 0), (4, 3, 1.5), ROOM.boxes_m, outdoors=True)


def eddies(sd_rad=0.4, seed=0, grid=None):
    return EddyingWind(DRIFT, DRIFT, sd_rad, (3, 40), np.random.default_rng(seed), grid)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("sd_rad", [0.1, 0.4, 0.7, 1.4])
def test_eddies_turn_the_wind_as_far_as_asked_and_keep_its_mean(sd_rad, seed):
    u, v, w = eddies(sd_rad, seed).velocity(np.random.default_rng(9).uniform(0, 3000, (20_000, 3)), 5).T
    turned = (u + 1j * v) * np.exp(-2j)
    assert np.angle(turned).std() == pytest.approx(sd_rad, rel=0.06)
    assert abs(turned.mean() - 0.7) < 0.03 * turned.std() and not w.any()


def test_the_mean_wind_carries_them():
    wind, points_m = eddies(), np.random.default_rng(1).uniform(0, 10, (50, 3))
    carried_m = points_m + 7 * DRIFT.velocity(points_m, 0)
    assert wind.velocity(carried_m, 7) == pytest.approx(wind.velocity(points_m, 0), abs=1e-3)
    assert abs(wind.velocity(points_m, 7) - wind.velocity(points_m, 0)).max() > 0.1


@pytest.mark.parametrize("grid", [None, make_grid(ROOM, 0.25), make_grid(YARD, 0.25)])
def test_they_have_no_divergence(grid):
    wind, points_m = eddies(grid=grid), np.random.default_rng(2).uniform(0, (6, 4, 2), (300, 3))
    slopes = [
        (wind.velocity(points_m + step_m, 3) - wind.velocity(points_m, 3))[:, axis] / 1e-7
        for axis, step_m in enumerate(1e-7 * np.eye(3))
    ]
    assert abs(sum(slopes)).max() < 0.01 * slopes[0].std()


def test_they_blow_along_walls_and_over_boxes_but_through_neither():
    wind = eddies(grid=make_grid(ROOM, 0.25))

    def gusts(x_m, z_m):
        points_m = np.array([(x_m, y_m, z_m) for y_m in np.linspace(1.01, 2.49, 20)])
        return abs(wind.velocity(points_m, 11) - DRIFT.velocity(points_m, 0)).max(axis=0)

    for x_m in (0, 2 - 1e-9, 3 + 1e-9, 6):
        assert gusts(x_m, 0.5)[0] < 1e-6 and gusts(x_m, 0.5)[1] > 0.01
    assert gusts(2.5, 0.5).max() < 1e-9 and gusts(2, 1.5)[0] > 0.01
