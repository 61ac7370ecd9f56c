import json

import pandas as pd
import pytest
from typer.testing import CliRunner

import olfactbot
from olfactbot.cli.app import app


def test_the_saved_warnings_are_those_that_the_command_prints(table, fence, tmp_path):
    words = ["locate", str(table(fence(minutes=30))), "--box", "14,74,-50,50", "--out", str(tmp_path / "out")]
    printed = json.loads(CliRunner().invoke(app, [*words, "--json"]).stdout)["warnings"]
    saved = json.loads((tmp_path / "out/location.json").read_text())
    assert saved["warnings"] == printed and "--box" in " ".join(printed.values())
    assert saved["format"] == 1 and saved["region_outlines_m"]


def test_a_frames_result_is_replaced_only_when_asked(fence, tmp_path):
    frame = pd.DataFrame(fence(minutes=10))
    (tmp_path / "location.json").write_text("old")
    with pytest.raises(olfactbot.UserError, match="overwrite"):
        olfactbot.locate(frame, out=tmp_path)
    result = olfactbot.locate(frame, out=tmp_path, overwrite=True)
    assert json.loads((tmp_path / "location.json").read_text())["detected"] == result.detected
