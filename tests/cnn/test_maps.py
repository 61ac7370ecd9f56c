from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from olfactbot.errors import UserError
from olfactbot.recognition.cnn.encoding import Encoder
from olfactbot.recognition.cnn.evaluation import Result, evaluate
from olfactbot.recognition.cnn.examples import coarsened, has_signal
from olfactbot.recognition.cnn.frame import Frame
from olfactbot.recognition.cnn.model import Model
from olfactbot.recognition.cnn.network import Votes

FRAME = Frame((100, -5), 0.5, (24, 32))


@given(st.integers(1, 300), st.floats(0, 0.8))
def test_the_lattice_has_its_count_on_the_free_floor(count, taken):
    points = FRAME.lattice(count, lambda points: points[:, 0] > 32 * taken)
    assert len(np.unique(points, axis=0)) == count
    assert (points[:, 0] > 32 * taken).all() and (points <= FRAME.size).all()


def test_resampling_keeps_a_slope_exactly():
    points = np.random.default_rng(0).uniform(-3, 35, (20_000, 2))
    assert FRAME.resample(points, points @ [2, -3]) == pytest.approx(FRAME.centres @ [2, -3])


def test_grey_levels_are_the_paper_s_and_ignore_solids(maps_of):
    dataset = maps_of(4, 0)
    dataset.air[3:6, 4:9] = False
    inside = dataset.maps[0][dataset.air]
    dataset.maps[:, ~dataset.air] = np.nan
    grey = Encoder(dataset, torch.device("cpu")).grey(dataset.maps)[0].numpy()
    assert grey[dataset.air] == pytest.approx((inside - inside.min()) / np.ptp(inside), abs=1e-6)
    assert np.isfinite(grey).all()


def test_a_crop_needs_over_5_grey_levels():
    crops = torch.ones(3, 2, 4, 4)
    crops[0, 0, 0, 0] += 2 * 6 / 255
    crops[1, 0, 0, 0] += 2 * 4 / 255
    crops[2, :, 0, 0] = 0  # A wall is no signal.
    assert has_signal(crops).tolist() == [True, False, False]


@given(st.floats(1, 3.5), st.floats(0, 1))
def test_coarsening_moves_nothing(step, offset):
    slope = FRAME.centres @ [2, -3]
    assert coarsened(slope, step, offset)[4:-5, 4:-5] == pytest.approx(slope[4:-5, 4:-5])


def test_the_heavier_cluster_of_votes_wins_outright():
    places = torch.tensor([[[10.0, 10], [11, 10], [50, 50]]])
    votes = Votes(torch.tensor([[0.3, 0.3, 0.4]]).log(), places, places[0])
    assert votes.mode()[0].tolist() == pytest.approx([10.5, 10], abs=0.02)


@given(st.floats(1e-9, 1e6), st.floats(0, 1e3))
def test_the_unit_and_the_background_of_a_whole_map_do_not_matter(model, maps_of, unit, background):
    whole = maps_of(1, 3).maps[0].astype(float)
    expected = model.predict(whole).source_m
    assert model.predict((whole + background) * unit).source_m == pytest.approx(expected, abs=0.01)


def test_clean_air_shows_no_source(model):
    rng = np.random.default_rng(0)
    points_m = FRAME.metres(FRAME.lattice(30, lambda points: points[:, 0] > 0))
    assert model.predict(np.full(FRAME.shape, 420)).source_m is None
    for _ in range(20):
        assert model.predict(rng.normal(420, 5, FRAME.shape)).source_m is None
        dense_m = FRAME.metres(FRAME.centres[::2, ::2].reshape(-1, 2))
        assert model.predict_from(dense_m, rng.normal(420, 5, len(dense_m))).source_m is None
        for level in (0, 420):
            assert model.predict_from(points_m, rng.normal(level, 5, 30)).source_m is None
        assert model.predict_from(points_m, np.maximum(rng.normal(0, 5, 30), 0)).source_m is None


def test_kriging_recovers_a_known_map_from_few_sensors(model):
    points = FRAME.lattice(60, lambda points: points[:, 0] > 0)
    whole = model.dataset.maps[3]
    filled = model.kriging(points, 7 * whole[FRAME.index(points)])
    assert np.corrcoef(filled.ravel(), whole.ravel())[0, 1] > 0.95
    assert filled.mean() == pytest.approx(7 * whole.mean(), rel=0.15)


@pytest.mark.parametrize(("count", "whole", "most_m"), [(3000, True, 0.6), (80, False, 1.5)])
def test_readings_at_any_points_find_the_source(model, maps_of, gas, count, whole, most_m):
    rng, errors_m = np.random.default_rng(0), []
    for source_m in maps_of(15, 2).sources_m:
        points_m = FRAME.metres(rng.random((count, 2)) * FRAME.size)
        found = model.predict_from(points_m, gas(points_m, source_m))
        assert (found.sensors_m is None) == whole
        errors_m.append(np.hypot(*(found.source_m - source_m)) if found.source_m else np.inf)
    assert np.median(errors_m) < most_m


def test_scores_are_as_defined(maps_of):
    test = replace(maps_of(2, 0), sources_m=np.array([[101.0, 0], [111, 0]]))
    scores = Result("", "", test.sources_m + np.array([[0, 0.5], [3, 4]]), test).summary()
    assert (scores["within_1_m"], scores["median_error_m"]) == (0.5, 2.75)
    assert scores["r2"] == pytest.approx(1 - 25.25 / 50)
    assert scores["normalised_distance"] == pytest.approx(2.75 / 20)


def test_estimates_never_depend_on_the_truth(model, maps_of, short_epochs):
    test = maps_of(5, 1)
    first, second = (evaluate(model, each) for each in (test, replace(test, sources_m=test.sources_m[::-1])))
    assert len(first) == 6
    assert all((a.estimates_m == b.estimates_m).all() for a, b in zip(first, second, strict=True))


def test_sources_that_were_trained_on_are_not_scored(model, maps_of, short_epochs):
    assert len(evaluate(model, maps_of(20, 0))[0].dataset) == 4
    with pytest.raises(UserError, match="trained on all of these"):
        evaluate(model, model.dataset)


def test_maps_of_another_room_or_height_are_refused(model, maps_of):
    for change, message in (
        ({"frame": replace(FRAME, low_m=(0, 0))}, "its room"),
        ({"height_m": 0.2}, "one height"),
    ):
        with pytest.raises(UserError, match=message):
            evaluate(model, replace(maps_of(3, 1), **change))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "newer olfactbot"),
        ({"format": "olfactbot cnn dataset"}, "not a model"),
        ({"maps": np.zeros(3)}, "damaged"),
        ({"pixel_m": -1.0}, "damaged"),
        ({"network.dense.bias": np.full(3, np.nan)}, "damaged"),
        ({"network.dense.bias": np.zeros(7)}, "damaged"),
        ({"maps": np.array([print], object)}, "not a whole model"),
    ],
)
def test_a_bad_model_is_refused(model, tmp_path, change, message):
    model.save(tmp_path / "good.npz")
    with np.load(tmp_path / "good.npz") as arrays:
        np.savez(tmp_path / "bad.npz", **dict(arrays) | change)
    with pytest.raises(UserError, match=message):
        Model.load(tmp_path / "bad.npz")


def test_a_frame_on_a_national_grid_tells_its_bounds_in_full():
    assert str(Frame((0.1, 5_400_000), 0.1, (120, 2))) == "x 0.1 to 0.3 m, y 5400000 to 5400012 m"
