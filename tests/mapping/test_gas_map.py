import numpy as np
import pytest

from olfactbot.experiments.search import search
from olfactbot.mapping.gas_map import gas_map

AXIS = np.arange(0, 6.01, 0.1)


def test_maps_hold_the_local_mean_and_variance_and_fall_back_far_away():
    points = np.repeat([[1.0, 1.0], [5.0, 1.0]], 5000, axis=0)
    ppm = np.concatenate([np.full(5000, 10.0), np.tile([27.0, 33.0], 2500)])
    sensed = gas_map(points, ppm, AXIS, AXIS)
    cells = ([10, 10, 60], [10, 50, 30])
    assert sensed.mean_ppm[cells] == pytest.approx([10, 30, 20])
    assert sensed.variance_ppm2[cells] == pytest.approx([0, 9, 4.5], abs=1e-9)
    assert sensed.confidence[cells] == pytest.approx([1, 1, 0], abs=1e-9)


def test_one_reading_gives_the_methods_confidence():
    sensed = gas_map(np.array([[3.0, 3.0]]), np.array([1.0]), AXIS, AXIS, kernel_m=0.2)
    assert sensed.confidence[30, [30, 32]] == pytest.approx(1 - np.exp([-1, -np.exp(-1)]))


def test_a_searchs_map_peaks_by_the_source_and_is_saved(tmp_path):
    place = {"sources.0.x_m": 3, "sources.0.y_m": 2, "physics": "kinematic"}
    sensed = search(controller="sweep", overrides=place, out=tmp_path).gas_map
    row, column = np.unravel_index(sensed.mean_ppm.argmax(), sensed.mean_ppm.shape)
    assert (sensed.xs_m[column], sensed.ys_m[row]) == pytest.approx((3.2, 2), abs=0.5)
    with np.load(tmp_path / "gas_map.npz") as saved:
        assert saved["format"] == 1
        np.testing.assert_equal(saved["variance_ppm2"], sensed.variance_ppm2)
