import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from olfactbot.dispersion.adjoint import AdjointResponse
from olfactbot.locating.site import Site
from olfactbot.mapping.gas_map import gas_map
from olfactbot.recognition.cnn.dataset import Dataset
from olfactbot.recognition.cnn.simulation import simulate
from olfactbot.tables import read_table, write_table

SOURCE_M = np.array([105.2, 0.7])
ROOM = """
[room]
size_m = [6, 4, 2.5]
boxes = [{ low_m = [2, 0, 0], high_m = [3, 1.5, 2] }]
openings = [
    { low_m = [0, 2, 0], high_m = [0, 4, 2.5], inflow_m_s = 0.3 },
    { low_m = [6, 0, 0], high_m = [6, 4, 2.5] },
]
[airflow]
cell_m = 0.5
"""


def grid_m(step_m):
    return np.mgrid[100:116.01:step_m, -5:7.01:step_m].reshape(2, -1).T


@pytest.fixture
def files(cnn, model, maps_of, gas):
    model.save("model.npz")
    maps_of(6, 1).save("test.npz")
    for name, step_m in (("whole", 0.4), ("few", 2)):
        x_m, y_m = grid_m(step_m).T
        columns = {"x_m": x_m, "y_m": y_m, "ppm": 420 + gas(grid_m(step_m), SOURCE_M)}
        write_table(Path(f"{name}.csv"), columns)
    write_table(Path("low.csv"), columns | {"z_m": 0 * x_m + 0.2})
    write_table(Path("many.csv"), columns | {"source_x_m": x_m, "source_y_m": y_m})
    write_table(Path("elsewhere.csv"), columns | {"x_m": x_m - 100})


def miss_m(result):
    found = json.loads(result.stdout)
    return np.hypot(found["x_m"] - SOURCE_M[0], found["y_m"] - SOURCE_M[1])


def test_from_a_room_to_scores(cnn, short_epochs):
    Path("room.toml").write_text(ROOM)
    made = cnn("dataset room.toml --pixels 24 --out maps.npz --plot maps.png --json")
    assert json.loads(made.stdout)["maps"] == 12 and Path("maps.png").exists()
    dataset = Dataset.load("maps.npz")
    assert not dataset.air[:6, 8:12].any() and dataset.air.sum() == 24 * 16 - 24
    # The adjoint is an independent route to one pixel of every map.
    sources_m = np.insert(dataset.sources_m, 2, 0.15, axis=1)
    response = AdjointResponse(Site("room.toml").transport(0))(sources_m, np.array([[5.125, 2.625, 1.5]]))
    assert dataset.maps[:, 10, 20] == pytest.approx(response[:, 0] * np.sqrt(20 * 200), rel=1e-4)

    cnn("dataset room.toml --pixels 20 --random --sources 2 --out test.npz")
    trained = cnn("train maps.npz --epochs 1 --width 4 --out model.npz --json")
    assert json.loads(trained.stdout)["held_out"]["sources"] == 2
    scores = json.loads(cnn("evaluate model.npz test.npz --site room.toml --out scores --json").stdout)
    assert [row["method"] for row in scores["results"]] == ["cnn", "one layer", "brightest", "locate"] * 2
    assert scores["results"][3]["median_error_m"] < 1
    assert len(read_table("scores/estimates.csv")) == 16 and Path("scores/errors.png").exists()


def test_maps_of_a_young_release_grow_into_the_steady_ones(cnn):
    Path("room.toml").write_text(ROOM)
    steady, young, old = (simulate("room.toml", 4, after_s=after_s).maps for after_s in (None, 3, 3000))
    assert young.sum() < 0.2 * steady.sum()
    assert old == pytest.approx(steady, abs=1e-3 * float(steady.max()))


def test_a_table_of_own_maps_makes_a_dataset(cnn, gas):
    points_m, sources_m = grid_m(0.25), np.array([[103, 2], [108, -1.5]])
    rows = [
        np.column_stack(
            [np.tile([*source_m, z_m, 0.3, 0.1], (len(points_m), 1)), points_m, z_m * gas(points_m, source_m)]
        )
        for source_m in sources_m
        for z_m in (0.5, 1.5)
    ]
    names = ["Source X (m)", "source_y_m", "z_m", "u_m_s", "v_m_s", "x_m", "y_m", "ch4_ppm"]
    write_table(
        Path("own.csv"),
        dict(zip(names, np.random.default_rng(0).permutation(np.vstack(rows)).T, strict=True)),
    )
    assert cnn("dataset own.csv --pixels 32 --out own.npz").exit_code == 0
    dataset = Dataset.load("own.npz")
    assert dataset.height_m == 1.5 and (dataset.sources_m == sources_m).all()
    assert dataset.wind_m_s[:, 3, 3] == pytest.approx([0.3, 0.1, 0.3, 0.1])
    exact = 1.5 * gas(dataset.frame.metres(dataset.frame.centres), sources_m[1])
    assert np.abs(dataset.maps[1] - exact).max() < 0.08 * exact.max()


def test_a_whole_map_needs_no_background_and_sensors_do(cnn, files):
    assert miss_m(cnn("predict model.npz whole.csv --json --out found")) < 0.7
    assert Path("found/estimate.png").exists()
    assert miss_m(cnn("predict model.npz few.csv --background 420 --json")) < 1.5
    assert "Is --background right?" in cnn("predict model.npz few.csv --out none").stdout


def test_the_car_s_gas_map_needs_a_model_of_its_height(cnn, files, model, gas):
    track_m, cells_m = np.mgrid[100.5:115.5:0.05, -4.5:7:1.0].reshape(2, -1).T, grid_m(0.1)
    ppm = gas(track_m, SOURCE_M) * np.random.default_rng(0).lognormal(0, 0.5, len(track_m))
    Path("run").mkdir()
    gas_map(track_m, ppm, np.unique(cells_m[:, 0]), np.unique(cells_m[:, 1])).save(Path("run/gas_map.npz"))
    assert "--height 0.15" in cnn("predict model.npz run").stderr
    replace(model, dataset=replace(model.dataset, height_m=0.15)).save("low.npz")
    assert miss_m(cnn("predict low.npz run --json")) < 1
    shutil.copy(Path(__file__).with_name("samples") / "gas_map_v1.npz", ".")
    assert miss_m(cnn("predict low.npz gas_map_v1.npz --json")) < 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("dataset hall --out test.npz", "already exists"),
        ("dataset hall --out few.csv/maps.npz", "Cannot write"),
        ("dataset hall --out maps.npz --sources 1000000", "1,000 maps"),
        ("dataset hall --out maps.npz --pixels 9999", "--pixels"),
        ("dataset hall --out maps.npz --height 9", "--height"),
        ("dataset few.csv --out maps.npz", "source_x_m"),
        ("train model.npz --out new.npz", "not a dataset"),
        ("train test.npz --out test.npz --overwrite", "also being read"),
        ("train test.npz --out new.npz --crop 1000", "--crop"),
        ("train test.npz --out new.npz --width 100000", "width"),
        ("train test.npz --out new.npz --device tpu", "not a device"),
        ("predict few.csv few.csv", "not a whole model"),
        ("predict model.npz model.npz", "neither"),
        ("predict model.npz test.npz", "--map"),
        ("predict model.npz many.csv", "several sources"),
        ("predict model.npz low.csv", "--height"),
        ("predict model.npz elsewhere.csv", "outside the model's room"),
        ("evaluate model.npz test.npz --sensors 2", "sensors"),
        ("evaluate model.npz test.npz --site hall", "not the room"),
    ],
)
def test_a_mistake_gets_a_message_and_leaves_nothing(cnn, files, line, message):
    before = set(Path().iterdir())
    result = cnn(line)
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
    assert set(Path().iterdir()) == before


def test_without_pytorch_it_says_what_to_install(olfactbot, tmp_path):
    (tmp_path / "torch.py").write_text("raise ModuleNotFoundError(\"No module named 'torch'\")")
    path = {"PYTHONPATH": os.pathsep.join([".", os.getenv("PYTHONPATH", ".")])}
    result = olfactbot("cnn", "train", "maps.npz", "--out", "m.npz", env=os.environ | path)
    assert result.returncode == 2 and "olfactbot[cnn]" in result.stderr and "Traceback" not in result.stderr
