from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

from olfactbot.errors import UserError
from olfactbot.recognition.cnn import training
from olfactbot.recognition.cnn.baselines import brightest
from olfactbot.recognition.cnn.checkpoint import PATIENCE, Checkpoint
from olfactbot.recognition.cnn.dataset import Dataset
from olfactbot.recognition.cnn.examples import Examples
from olfactbot.recognition.cnn.model import Model
from olfactbot.recognition.cnn.training import hold_out, train

SAMPLES = Path(__file__).parent / "samples"
QUICK = {"epochs": 2, "width": 4, "device": "cpu"}
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def errors_m(estimates_m, dataset):
    return np.linalg.norm(estimates_m - dataset.sources_m, axis=1)


def interrupt(dataset, after, **options):
    def report(done, detail):
        if detail.startswith(f"epoch {after},"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(dataset, report=report, **options)


def test_a_tiny_network_learns_what_the_brightest_pixel_misses(model, maps_of):
    test = maps_of(60, 1)
    pixels_m = test.frame.metres(test.frame.centres).reshape(-1, 2)
    assert (errors_m(brightest(pixels_m, test.maps.reshape(60, -1)), test) <= 1).mean() < 0.1
    assert (errors_m(model.sources_m(test.maps), test) <= 1).mean() >= 0.9


def test_it_has_nine_layers_of_4_by_4_kernels_and_one_dense_layer(model):
    layers = list(model.network.modules())
    assert [layer.kernel_size for layer in layers if isinstance(layer, nn.Conv2d)] == [(4, 4)] * 9
    assert sum(isinstance(layer, nn.Linear) for layer in layers) == 1


def test_repeated_maps_of_a_source_are_held_out_together(maps_of):
    once = maps_of(12, 0)
    thrice = replace(once, maps=np.tile(once.maps, (3, 1, 1)), sources_m=np.tile(once.sources_m, (3, 1)))
    held = hold_out(thrice, np.random.default_rng(0)).reshape(3, 12)
    assert held[0].sum() == 2 and (held == held[0]).all()


def test_held_out_maps_do_not_shape_the_first_stage(maps_of, short_epochs, tmp_path):
    dataset = maps_of(12, 0)
    held = hold_out(dataset, np.random.default_rng(0))
    changed = replace(dataset, maps=np.where(held[:, None, None], maps_of(12, 5).maps, dataset.maps))
    saved = []
    for name, each in (("a", dataset), ("b", changed)):
        interrupt(each, 2, out=tmp_path / name, **QUICK)
        with np.load(tmp_path / f"{name}.checkpoint") as arrays:
            saved.append(dict(arrays))
    assert (saved[0]["losses"] != saved[1]["losses"]).all()
    assert all((saved[0][name] == saved[1][name]).all() for name in saved[0] if name.startswith("network."))


def test_the_first_stage_stops_when_the_held_out_loss_stalls(maps_of, short_epochs, monkeypatch):
    record, details = Checkpoint.record, []
    monkeypatch.setattr(Checkpoint, "record", lambda self, loss: record(self, abs(len(self.losses) - 1)))
    train(maps_of(6, 0), **QUICK | {"epochs": 50}, report=lambda done, detail: details.append(detail))
    assert sum("held-out" in detail for detail in details) == 2 + PATIENCE == len(details) / 2


@pytest.mark.parametrize("after", [1, 2, 3, 4])
def test_resuming_gives_the_same_model(after, maps_of, short_epochs, tmp_path):
    dataset, out, details = maps_of(6, 0), tmp_path / "model.npz", []
    interrupt(dataset, after, out=out, **QUICK)
    assert not out.exists()
    train(dataset, out=out, report=lambda done, detail: details.append(detail), **QUICK)
    resumed, whole = Model.load(out), train(dataset, **QUICK)
    assert len(details) == 4 - after and list(tmp_path.iterdir()) == [out]
    assert resumed.held_out == whole.held_out
    assert (resumed.sources_m(dataset.maps) == whole.sources_m(dataset.maps)).all()


def test_another_run_s_checkpoint_is_neither_used_nor_lost(maps_of, short_epochs, tmp_path):
    out = tmp_path / "model.npz"
    interrupt(maps_of(6, 0), 1, out=out, **QUICK)
    with pytest.raises(UserError, match=r"other maps.*`overwrite=True`"):
        train(maps_of(6, 1), out=out, **QUICK)
    assert (tmp_path / "model.npz.checkpoint").exists()
    fresh = train(maps_of(6, 1), out=out, overwrite=True, **QUICK)
    assert fresh.held_out == train(maps_of(6, 1), **QUICK).held_out


def test_a_crop_keeps_its_source_and_its_wind_in_step_with_the_gas(model, monkeypatch):
    """However it is turned, mirrored and stretched, the brightest pixel lies downwind of the label."""
    monkeypatch.setattr("olfactbot.recognition.cnn.examples.SCATTERED", 0)
    monkeypatch.setattr("olfactbot.recognition.cnn.examples.BLENDED", 0)
    examples = Examples(model.dataset, model.encoder, model.kriging)
    crops, sources = (each.numpy() for each in examples.crops(200, 96, np.random.default_rng(0)))
    rows, columns = np.unravel_index(crops[:, 0].reshape(200, -1).argmax(axis=1), (96, 96))
    towards = (np.column_stack([columns, rows]) + 0.5 - sources) @ [1, 1j]
    winds = crops[np.arange(200), -2:, rows, columns] @ [1, 1j]
    assert np.quantile(np.abs(np.angle(towards / winds, deg=True)), 0.9) < 15
    assert len(set(np.angle(winds, deg=True) // 30)) == 12


def test_maps_with_no_gas_are_screened_out(maps_of, short_epochs, caplog):
    dataset = maps_of(6, 0)
    dataset.maps[0] = 3
    assert len(train(dataset, **QUICK).dataset) == 5 and "Left out 1 of 6" in caplog.text
    dataset.maps[:3] = 0
    with pytest.raises(UserError, match="4 sources or more, and has 3"):
        train(dataset, **QUICK)


def test_crops_are_22_m_in_the_hall_and_8_m_in_the_office():
    from olfactbot.recognition.cnn.frame import Frame

    hall, office = Frame((0, 0), 0.5, (80, 60)), Frame((0, 0), 0.125, (40, 80))
    assert [training.crop_side(*each) for each in ((hall, None), (office, None), (hall, 12))] == [44, 64, 24]


def test_files_of_version_1_still_open():
    model, dataset = Model.load(SAMPLES / "model_v1.npz"), Dataset.load(SAMPLES / "dataset_v1.npz")
    assert errors_m(model.sources_m(dataset.maps), dataset).max() < 1


@needs_gpu
def test_training_and_its_model_move_between_the_gpu_and_the_cpu(maps_of, tmp_path):
    dataset, test, out = maps_of(16, 0), maps_of(60, 1), tmp_path / "model.npz"
    options = {"out": out, "epochs": 3, "width": 8}
    interrupt(dataset, 1, **options)
    interrupt(dataset, 2, device="cpu", **options)
    interrupt(dataset, 4, device="cuda", **options)
    trained = train(dataset, **options)
    assert trained.network.device.type == "cuda"
    assert (errors_m(trained.sources_m(test.maps), test) <= 1).mean() >= 0.9
    on_cpu, on_gpu = (Model.load(out, device).sources_m(test.maps) for device in ("cpu", "cuda"))
    assert np.abs(on_cpu - on_gpu).max() < 0.05
