import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import rosen, rosen_der

from olfactbot.calibration import backprop, scg
from olfactbot.calibration.folds import NEVER, assign_folds
from olfactbot.calibration.scaling import InputScale, LevelScale
from olfactbot.calibration.sides import find_sides


def test_derivatives_match_finite_differences():
    rng = np.random.default_rng(0)
    inputs, weights = backprop.with_ones(rng.normal(size=(7, 3))), rng.normal(size=(1, 5 * 4 + 5 + 4))
    steps = 1e-6 * np.eye(weights.size)
    slopes = (
        backprop.forward(weights + steps, inputs)[0] - backprop.forward(weights - steps, inputs)[0]
    ) / 2e-6
    np.testing.assert_allclose(backprop.jacobian(weights[0], inputs), slopes, atol=1e-7)
    pulls = rng.normal(size=(1, 7))
    gradient = backprop.backward(weights, inputs, backprop.forward(weights, inputs)[1], pulls)
    np.testing.assert_allclose(gradient[0], slopes @ pulls[0], atol=1e-7)


def test_conjugate_gradients_solve_a_quadratic_in_as_many_steps_as_it_has_dimensions():
    curvatures = np.array([1, 3, 10, 30.0])
    end, gain = scg.minimise(lambda x: (0.5 * x**2 @ curvatures, x * curvatures), np.ones((1, 4)), 4, 1e-4)
    assert np.abs(end).max() < 1e-3 and gain == pytest.approx(curvatures.sum() / 2)


def test_conjugate_gradients_follow_rosenbrocks_valley_from_several_starts():
    starts = np.array([[-1.2, 1], [2, -1], [0, 3], [1, 1]])
    ends, _ = scg.minimise(lambda x: (rosen(x.T), rosen_der(x.T).T), starts, 200, 1e-6)
    np.testing.assert_allclose(ends, 1, atol=1e-3)


@given(st.lists(st.floats(1e-3, 1e5) | st.just(0.0), min_size=3, max_size=20))
def test_levels_turn_back_into_concentrations(values):
    scale = LevelScale.fit(np.array(values))
    np.testing.assert_allclose(scale.concentrations(scale.levels(np.array(values))), values, 1e-6, 1e-6)
    assert scale.concentrations(np.array([-1e30])) == 0


def test_the_spacing_of_the_levels_chooses_their_scale():
    assert LevelScale.fit(np.geomspace(1, 1e4, 20)).power < 0.1
    assert LevelScale.fit(np.linspace(0, 2000, 11)).power > 0.6


def test_only_wide_inputs_become_logarithms_and_a_zero_does_not_prevent_it():
    readings = np.column_stack([np.geomspace(1, 300, 200), np.linspace(15, 25, 200), np.linspace(-5, 5, 200)])
    readings[0, 0] = 0
    scale = InputScale.fit(readings)
    assert (scale.floors > 0).tolist() == [True, False, False]
    assert (np.diff(scale.features(np.outer(np.linspace(-50, 500, 99), [1, 1, 1])), axis=0) > 0).all()


@given(st.lists(st.integers(0, 12), min_size=3, max_size=80))
def test_some_rows_are_held_out_but_never_part_of_an_exposure(levels):
    levels = np.array(levels, float)
    folds = assign_folds(levels[:, None], None, 10)
    assert folds.max() >= 0 and len(set(folds)) > 1
    if 3 <= len(set(levels)) <= np.count_nonzero(levels) / 3:
        assert all(len(set(folds[levels == level])) == 1 for level in levels)
        assert folds[levels.argmax()] == folds[levels.argmin()] == NEVER


def test_repeats_with_a_jittering_reference_are_one_exposure():
    ppm = np.repeat(np.geomspace(1, 500, 12), 9) * np.random.default_rng(0).normal(1, 0.005, 108)
    folds = assign_folds(ppm[:, None], None, 10).reshape(12, 9)
    assert (folds == folds[:, :1]).all() and len(set(folds[:, 0])) == 11


@pytest.mark.parametrize(
    ("inputs", "target", "sides"),
    [
        (["MQ3 Left", "MQ3 Right"], "ppm", {"left": [0], "right": [1]}),
        (["left_a", "right_b"], "ppm", {"": [0, 1]}),
        (["left_a", "right_a"], "left_ppm", {"": [0, 1]}),
    ],
)
def test_sides_need_the_same_sensors_and_a_shared_target(inputs, target, sides):
    assert find_sides(inputs, [target]) == sides
