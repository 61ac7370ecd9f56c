"""What `import olfactbot` offers, and what its results can do."""

import ast
import doctest
import inspect
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import olfactbot

RELEASED = {
    "airflow.cache": "solved_wind",
    "airflow.imports.loading": "import_wind",
    "airflow.vtk": "write_vtk",
    "airflow.wind": "UniformWind Wind",
    "arrays": "Bools Floats",
    "calibration.chamber": "simulate_chamber",
    "calibration.cuckoo": "CuckooSearch",
    "calibration.dataset": "dataset_for",
    "calibration.estimator": "BPRegressor",
    "calibration.linear": "LinearCalibration",
    "calibration.model": "Model",
    "calibration.scores": "errors_of",
    "controllers": "Command Mission Observation",
    "controllers.grid": "GridBelief GridProblem",
    "controllers.navigator": "Navigator",
    "dispersion.adjoint": "AdjointResponse",
    "dispersion.gaussian": "GaussianResponse Width",
    "dispersion.scores": "hit_rate score",
    "dispersion.transport": "Transport",
    "envs": "VectorWithNose WithNose",
    "envs.vector": "VectorCarEnv",
    "envs.wrappers": "VectorWithNose",
    "errors": "UserError",
    "experiments.airflow": "airflow",
    "experiments.compare": "compare",
    "experiments.grid_learning": "learn",
    "experiments.replay": "plot_run replay",
    "experiments.run_log": "load_run",
    "experiments.search": "search",
    "experiments.tune": "tune",
    "files": "atomic claim_file",
    "hardware.chamber": "car_in_chamber",
    "hardware.env": "RealCarEnv",
    "hardware.person": "Operator",
    "hardware.recording": "record_exposures",
    "hardware.sensor_check": "check_sensors",
    "locating.buoyant": "Hits",
    "locating.feeds": "growing_file",
    "locating.live": "follow",
    "locating.locate": "locate",
    "locating.place": "place",
    "locating.problem": "Problem",
    "locating.site": "Site",
    "locating.study": "study",
    "messages": "Pose",
    "odometry": "wrap",
    "plumes.filaments": "FilamentPlume",
    "plumes.plume": "Source",
    "plumes.recorded": "record",
    "plumes.settings": "FilamentSettings",
    "plumes.steady": "SteadyPlume",
    "readings.columns": "Given",
    "recognition": "events",
    "recognition.cnn.evaluation": "evaluate",
    "recognition.cnn.simulation": "simulate",
    "recognition.cnn.training": "train",
    "rooms.room": "Room",
    "scenarios.rooms": "RoomSettings",
    "tables": "read_table write_table",
}
"""Every import in the docs and examples of version 0.1.0."""
BRIEF = {"physics": "kinematic", "search.time_limit_s": 10}
MARKUP = "<b>$x$</b>"


@pytest.fixture(autouse=True)
def nothing_is_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("module", RELEASED)
def test_released_imports_still_work(module):
    if "cnn" in module:
        pytest.importorskip("torch", reason="needs the cnn extra")
    exec(f"from olfactbot.{module} import {RELEASED[module].replace(' ', ', ')}", {})


def test_importing_loads_nothing_and_lists_only_public_names():
    code = "import sys, olfactbot; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert set(dir(olfactbot)) == {*olfactbot.__all__, "__version__"}
    assert not hasattr(olfactbot, "extend_path")


def test_editors_see_the_same_names():
    stub = ast.parse(Path(olfactbot.__file__).with_suffix(".pyi").read_text())
    imports = [node for node in stub.body if isinstance(node, ast.ImportFrom)]
    typed = {a.asname: getattr(import_module(node.module), a.name) for node in imports for a in node.names}
    assert typed == {name: getattr(olfactbot, name) for name in olfactbot.__all__}


@pytest.mark.parametrize("name", olfactbot.__all__)
def test_every_parameter_is_documented_and_the_example_runs(name):
    thing = getattr(olfactbot, name)
    parameters = () if name == "UserError" else inspect.signature(thing).parameters
    assert [each for each in parameters if not re.search(rf"^ +{each}: \S", thing.__doc__, re.M)] == []
    example = doctest.DocTestParser().get_doctest(thing.__doc__, {name: thing}, name, None, 0)
    example.globs |= vars(inspect.getmodule(thing))
    assert example.examples and doctest.DocTestRunner().run(example).failed == 0


def check_display(result):
    assert isinstance(result.plot(), Figure) and result.plot().axes
    page = result._repr_html_()
    assert "data:image/png" in page and "<b>" not in page
    return page


@pytest.mark.parametrize(
    ("scenario", "overrides"), [("gusts", {"search.time_limit_s": 3}), ("grid-small", {})]
)
def test_a_search_shows_itself(scenario, overrides):
    result = olfactbot.search(scenario, overrides=overrides | {"name": MARKUP})
    assert isinstance(result.trajectory, pd.DataFrame) and len(result.trajectory) >= result.episode.steps
    assert result.episode.summary in check_display(result)


def test_a_comparison_takes_instances_and_shows_itself():
    def stay_near(candidates):
        return np.ones(len(candidates.goals_m))

    rivals = ["infotaxis", olfactbot.Infotaxis(), olfactbot.Infotaxis(reward=stay_near)]
    result = olfactbot.compare("breeze", rivals, 1, 3, overrides=BRIEF | {"name": MARKUP})
    assert result.table["controller"].tolist() == ["infotaxis", "Infotaxis", "Infotaxis 2"]
    named, usual, own = result.episodes["path_m"]
    alone = olfactbot.search("breeze", rivals[2], 3, overrides=BRIEF).episode
    assert named == usual != own == round(alone.path_m, 4)
    assert len(result.differences_table) == 3 and "&lt;b&gt;" in check_display(result)


def test_a_tuning_shows_itself():
    tuning = olfactbot.tune(
        "grid-small", "planner", {"curiosity": (0, 1)}, 2, candidates=3, held_out=2, jobs=1
    )
    assert tuning.candidates["tuning_cost"].min() == tuning.cost_tuned
    assert len(tuning.held_out.episodes) == 4 and "curiosity" in check_display(tuning)


def test_locate_takes_a_data_frame_and_plain_keywords():
    x_m, y_m = (each.ravel() for each in np.meshgrid([20.0, 40, 80], np.arange(-14.0, 21, 2)))
    width_m = 0.08 * x_m
    mg_m3 = 500 / (np.pi * 3 * width_m * 0.06 * x_m) * np.exp(-0.5 * ((y_m - 3) / width_m) ** 2)
    readings = pd.DataFrame({"x_m": x_m, "y_m": y_m, "z_m": 0.5, "level": mg_m3})
    options = {"column": "level", "unit": "mg/m3", "wind_speed_m_s": 3, "wind_from_deg": 270, "noise": 0.01}
    found = olfactbot.locate(readings, (-40, 15, -20, 20), truth=(0, 3), **options)
    assert found.table.set_index("quantity").loc["y_m", "estimate"] == pytest.approx(3, abs=0.5)
    assert len(found.fit_table) == len(readings) and len(found.samples_table) == len(found.samples)
    assert "Source found" in check_display(found)
    with pytest.raises(olfactbot.UserError, match=r"^`effort`"):
        olfactbot.locate(readings, effort=0)
