"""The stable-baselines3 example, from training to `search` and `compare`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
LEARNT = ("--controller", "learnt:Learnt", "--json")
WITH_EXAMPLES = {"env": os.environ | {"PYTHONPATH": str(EXAMPLES)}}


def test_the_saved_policy_finds_the_source_in_pybullet(olfactbot):
    assert json.loads(olfactbot("search", *LEARNT, **WITH_EXAMPLES).stdout)["outcome"] == "found"
    missing = olfactbot("search", *LEARNT, "--set", "controllers.Learnt.file=none.json", **WITH_EXAMPLES)
    assert (missing.returncode, "Cannot read a policy from none.json" in missing.stderr) == (2, True)


def test_a_short_training_finds_most_sources(olfactbot, tmp_path):
    pytest.importorskip("stable_baselines3", reason="needs the rl extra")
    command = [sys.executable, EXAMPLES / "train_policy.py", "--decisions", "400000"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    options = (
        "--set",
        "controllers.Learnt.file=my_policy.json",
        "--episodes",
        16,
        "--seed",
        9000,
        "--jobs",
        1,
    )
    (result,) = json.loads(olfactbot("compare", *LEARNT, *options, **WITH_EXAMPLES).stdout)["results"]
    assert result["found_rate"] >= 0.5
