"""A run's scenario.toml repeats it, from any folder."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import olfactbot
from olfactbot.cli.app import app
from olfactbot.experiments.scenario_files import save_scenarios
from olfactbot.scenarios import BUILT_IN
from olfactbot.scenarios.suites import load_scenarios

BRIEF = "--set physics=kinematic --set search.time_limit_s=8"
ZIGZAG = f"--controller zigzag --set controllers.zigzag.first_step_m=0.3 {BRIEF}"
FEW = "--episodes 2 --seed 5 --jobs 1 --hang-s 0"
TUNING = f"{FEW} --candidates 3 --held-out 2"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(np.pad(np.full((58, 98), 254, np.uint8), 1)).save("plan.pgm")
    Path("plan.yaml").write_text(
        "image: plan.pgm\nresolution: 0.1\norigin: [0, 0, 0]\nnegate: 0\n"
        "occupied_thresh: 0.65\nfree_thresh: 0.196\n"
    )


def run(command):
    result = CliRunner().invoke(app, shlex.split(command))
    assert result.exit_code == 0, result.output


@pytest.mark.parametrize(
    "command",
    [
        f"search gusts --seed 4 {ZIGZAG}",
        f"search breeze --seed 2 --set room.file=plan.yaml --set wind.kind=uniform {ZIGZAG}",
        "search grid-small --seed 3 --controller greedy --set grid.intensity=1.5",
        f"compare breeze gusts {ZIGZAG} {FEW} --sweep start.x_m=7,[8,9]",
        f"compare breeze --set room.file=plan.yaml --set wind.kind=uniform {ZIGZAG} {FEW}",
        f"compare grid-small {FEW} --sweep grid.intensity=1,3",
        f"tune breeze {ZIGZAG} {TUNING} --parameter first_angle_deg=20,60",
        f"tune grid-small --controller planner {TUNING} --parameter curiosity=0,0.2",
    ],
)
def test_the_saved_command_gives_the_same_tables(command, monkeypatch):
    run(f"{command} --out first")
    monkeypatch.chdir("first")
    lines = min(Path().glob("scenario*.toml")).read_text().splitlines()
    assert lines[1] == f'# version = "{olfactbot.__version__}"' and lines[2].startswith("# seed = ")
    here = "" if command.startswith("search") else "--jobs 1 --hang-s 0"
    run(f"{lines[4].removeprefix('# olfactbot ')} {here} --out again")
    tables = list(Path().glob("*.csv"))
    assert tables and all(table.read_text() == Path("again", table).read_text() for table in tables)
    if here:
        first, again = (json.loads(Path(each, "results.json").read_text()) for each in (".", "again"))
        assert first["results"] == again["results"]


@pytest.mark.parametrize("name", [*BUILT_IN, "stress"])
def test_a_saved_scenario_equals_the_one_that_ran(name):
    for scenario in load_scenarios(name):
        save_scenarios([Path("saved.toml")], [scenario], "search", {"seed": 0})
        assert olfactbot.load_scenario("saved.toml") == scenario


def test_a_file_in_a_controllers_parameters_is_found_from_elsewhere():
    scenario = olfactbot.load_scenario("breeze", {"controllers.Mine": {"map": "plan.yaml", "mode": "fast"}})
    save_scenarios([Path("saved.toml")], [scenario], "search", {"seed": 0})
    saved = olfactbot.load_scenario("saved.toml").controllers["Mine"]
    assert saved == {"map": str(Path("plan.yaml").absolute()), "mode": "fast"}


def test_no_command_is_offered_for_a_controller_made_in_python():
    brief = {"physics": "kinematic", "search.time_limit_s": 2}
    olfactbot.search("breeze", olfactbot.Infotaxis(particles=200), overrides=brief, out="run")
    assert "No command repeats the run" in Path("run/scenario.toml").read_text()


def test_a_users_own_scenario_is_never_replaced():
    Path("scenario.toml").write_text(text := "[grid]\nintensity = 1.5  # mine\n")
    for _ in range(2):
        run("search scenario.toml --out . --overwrite")
    assert Path("scenario.toml").read_text() == text
    assert olfactbot.load_scenario("scenario-as-run.toml") == olfactbot.load_scenario("scenario.toml")
