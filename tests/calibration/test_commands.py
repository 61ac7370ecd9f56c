import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest

from olfactbot.calibration.model import Model
from olfactbot.calibration.shipped import ETHANOL_ALONE, shipped_model
from olfactbot.tables import read_table, write_table

TARGETS = ("--target", "ethanol_ppm", "--target", "methane_ppm")


@pytest.fixture
def calibrate(olfactbot):
    def run(*arguments):
        done = olfactbot("calibrate", *arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


def test_from_the_chamber_to_a_search(calibrate, olfactbot, tmp_path):
    assert calibrate("simulate", "--out", "chamber.csv")["rows"] == 121
    trained = calibrate("train", "chamber.csv", *TARGETS, "--out", "model.json")
    assert trained["sides"] == ["left", "right"]
    assert trained["errors"]["methane_ppm"]["mean_relative_error"] < 0.03
    assert [(tmp_path / name).read_bytes()[1:4] for name in trained["files"][1:]] == [b"PNG"] * 2

    searched = olfactbot("search", "--calibration", "model.json", "--set", "physics=kinematic", "--json")
    assert json.loads(searched.stdout)["outcome"] == "found"

    calibrate("simulate", "--seed", 5, "--out", "other.csv")
    before = calibrate("evaluate", "model.json", "other.csv", "--plot", "other.png")
    calibrate("simulate", "--seed", 5, "--steps", 3, "--out", "references.csv")
    calibrate("adapt", "model.json", "references.csv", "--out", "adapted.json")
    after = calibrate("evaluate", "adapted.json", "other.csv")
    assert before["unfamiliar_rows"] > 60
    assert after["errors"]["methane_ppm"]["rmse"] < before["errors"]["methane_ppm"]["rmse"] / 3

    calibrate("simulate", "--gas", "methane", "--levels", "log", "--readings", "response", "--out", "ch4.csv")
    calibrate("train", "ch4.csv", "--target", "methane_ppm", "--no-plots", "--out", "ch4.json")
    refused = olfactbot("search", "--calibration", "ch4.json")
    assert refused.returncode == 2 and "the search is for ethanol" in refused.stderr


def test_the_documented_commands_rebuild_the_shipped_model(calibrate, olfactbot, tmp_path):
    page = (Path(__file__).parents[2] / "docs/calibration-on-the-car.md").read_text().replace("\\\n", "")
    for command in re.findall(r"^olfactbot calibrate (.*)", page.split("## Rebuilding")[1], re.MULTILINE):
        calibrate(*shlex.split(command))
    path = tmp_path / "olfactbot/calibration/models" / ETHANOL_ALONE.name
    readings = read_table(tmp_path / "ethanol.csv").numbers(shipped_model().inputs)
    ratios = (1 + Model.load(path).predict(readings)) / (1 + Model.load(ETHANOL_ALONE).predict(readings))
    assert np.percentile(np.abs(ratios - 1), 95) < 0.05
    searched = olfactbot("search", "--calibration", path, "--set", "physics=kinematic", "--json")
    assert json.loads(searched.stdout)["outcome"] == "found"


def test_a_placeholder_is_named_and_then_remembered(calibrate, olfactbot, tmp_path):
    rows = [f"=note;{ppm**0.5:.3f};{ppm}".replace(".", ",") for ppm in range(0, 101, 5)]
    (tmp_path / "t.csv").write_text("\n".join(["note;Volts;CO", *rows, "a;3,25;-200", "b;-200;7"]))
    train = ("train", "t.csv", "--target", "co", "--no-plots", "--out", "m")
    stopped = olfactbot("calibrate", *train)
    assert stopped.returncode == 2 and "--missing -200" in stopped.stderr and not (tmp_path / "m").exists()
    assert calibrate(*train, "--missing", "-200")["rows"] == 21

    assert calibrate("predict", "m", "t.csv", "--out", "p.csv")["incomplete_rows"] == 1
    table = read_table(tmp_path / "p.csv")
    assert table.names[3:] == ["CO_predicted", "CO_low", "CO_high", "unfamiliar"]
    np.testing.assert_allclose(table.numbers(["CO_predicted"])[-3:, 0], [100, 3.25**2, np.nan], rtol=0.05)
    assert "\n'=note," in (tmp_path / "p.csv").read_text()

    for out, cure in (("p.csv", "--overwrite"), ("t.csv", "also being read")):
        refused = olfactbot("calibrate", "predict", "m", "t.csv", "--out", out)
        assert refused.returncode == 2 and cure in refused.stderr


def test_a_model_that_has_learnt_nothing_says_so(olfactbot, tmp_path):
    write_table(tmp_path / "t.csv", dict(zip("ab", np.random.default_rng(0).random((2, 60)), strict=True)))
    done = olfactbot("calibrate", "train", "t.csv", "--target", "b", "--no-plots", "--out", "m")
    assert "'b' is predicted little better than by guessing" in done.stderr


def test_on_off_cycles_give_a_model_that_predict_applies(calibrate, tmp_path):
    on = np.tile(np.repeat([0, 1], 10), 3)
    write_table(
        tmp_path / "t.csv", {"time_s": np.arange(60), "a": 90 - 10 * on, "b": 70 - 30 * on, "gas": on}
    )
    fit = calibrate("linear", "t.csv", "--state", "gas", "--out", "m")
    assert (fit["inputs"], fit["beta"], fit["cycles"]) == (["a", "b"], [90, 70], 3)
    calibrate("predict", "m", "t.csv", "--out", "p.csv")
    assert (20 * on == read_table(tmp_path / "p.csv").numbers(["a_calibrated", "b_calibrated"]).T).all()
