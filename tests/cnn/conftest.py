import importlib.util

import numpy as np
import pytest

collect_ignore_glob = [] if importlib.util.find_spec("torch") else ["test_*.py"]

SIZE_M, LOW_M = np.array([16, 12]), np.array([100, -5])
WIND_M_S = (0.3, 0.1)
TINY = {"epochs": 3, "width": 8}


def plume(points_m, source_m):
    """Gas from the floor, which is brightest about 2.5 m downwind of its source."""
    offsets = (points_m - source_m) @ np.array([1, 1j]) / np.exp(1j * np.angle(complex(*WIND_M_S)))
    along = np.maximum(offsets.real, 0.05)
    return 0.01 + np.exp(-5 / along - offsets.imag**2 / (0.5 * along)) / along**2 * 100


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    import torch

    torch.set_num_threads(1)


@pytest.fixture(scope="session")
def gas():
    return plume


@pytest.fixture(scope="session")
def maps_of():
    from olfactbot.recognition.cnn.dataset import Dataset
    from olfactbot.recognition.cnn.frame import Frame

    def make(count, seed):
        frame = Frame.covering(np.array([LOW_M, LOW_M + SIZE_M]), 32)
        sources_m = LOW_M + np.random.default_rng(seed).uniform([0.5, 1], [12, 10], (count, 2))
        maps = np.array([plume(frame.metres(frame.centres), each) for each in sources_m], np.float32)
        wind_m_s = np.ones((4, *frame.shape), np.float32) * np.float32(2 * WIND_M_S)[:, None, None]
        return Dataset(frame, maps, sources_m, np.ones(frame.shape, bool), wind_m_s, 1.5)

    return make


@pytest.fixture(scope="session")
def model(maps_of):
    from olfactbot.recognition.cnn.training import train

    return train(maps_of(16, 0), device="cpu", **TINY)


@pytest.fixture
def short_epochs(monkeypatch):
    monkeypatch.setattr("olfactbot.recognition.cnn.training.STEPS", 2)
    monkeypatch.setattr("olfactbot.recognition.cnn.training.HELD_OUT_CROPS", 8)
    monkeypatch.setattr("olfactbot.recognition.cnn.baselines.STEPS", 20)


@pytest.fixture
def cnn(tmp_path, monkeypatch):
    """Run `olfactbot cnn ...` in an empty folder, without paying for PyTorch's import each time."""
    from typer.testing import CliRunner

    from olfactbot.cli.app import app

    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(app, ["cnn", *line.split()], catch_exceptions=False)
