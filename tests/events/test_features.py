import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import SVC

from olfactbot.recognition.events.features import columns_in, features_of
from olfactbot.recognition.events.svm import Svm


def by_definition(rows):
    pairs = np.atleast_2d(np.corrcoef(rows.T))[np.triu_indices(rows.shape[1], 1)]
    roughness = np.sqrt((np.diff(rows, axis=0) ** 2).mean(axis=0))
    return np.concatenate([rows.mean(axis=0), rows[-1] - rows[0], rows.std(axis=0), roughness, pairs])


@given(st.integers(2, 40), st.integers(1, 5), st.floats(0.02, 1), st.integers(0, 99))
def test_features_match_their_definitions(window, channels, share, seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(100, channels)).cumsum(axis=0)
    starts = np.flatnonzero(rng.random(101 - window) < share)
    for start, found in zip(starts, features_of(values, starts, window), strict=True):
        assert found == pytest.approx(by_definition(values[start : start + window]), abs=1e-9)


def test_a_constant_channel_has_no_correlation():
    values = np.column_stack([np.full(50, 0.1), np.arange(50.0), np.arange(50.0) ** 2])
    values[:3, 0] = 7
    features = features_of(values, np.arange(41), 10)[3:]
    assert not features[:, columns_in("correlations", 3)][:, :2].any()
    assert (features[:, -1] > 0.95).all()


def test_a_large_offset_and_a_past_spike_cost_no_precision():
    quiet = np.random.default_rng(0).normal(0, 1e-3, (200, 2))
    values = quiet + 1e6
    values[20] = 1e14
    found = features_of(values, np.arange(171), 30)[21:]
    assert found[:, 2:] == pytest.approx(features_of(quiet, np.arange(21, 171), 30)[:, 2:], abs=1e-6)


def test_windows_outside_the_readings_are_refused():
    with pytest.raises(ValueError, match="within"):
        features_of(np.zeros((10, 2)), np.array([6]), 5)


@pytest.mark.parametrize("count", [2, 5])
def test_the_saved_machine_decides_as_scikit_learn_does(count):
    rng = np.random.default_rng(0)
    kinds = 2 * rng.integers(count, size=400) + 1
    points = rng.normal(size=(400, 3)) + np.column_stack([np.sin(kinds), np.cos(kinds), 0 * kinds]) * 2
    theirs = SVC(C=5, gamma=0.3, decision_function_shape="ovo").fit(points[:200], kinds[:200])
    named, margins = Svm.fit(points[:200], kinds[:200], 0.3, 5)(points[200:])
    clear = margins > 0.01
    assert clear.mean() > 0.9
    assert (named == theirs.predict(points[200:]))[clear].all()
    one_vs_one = np.abs(theirs.decision_function(points[200:])).reshape(200, -1)
    assert np.abs(one_vs_one - np.abs(margins)[:, None]).min(axis=1).max() < 0.01
