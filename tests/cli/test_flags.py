"""Only the command line speaks of flags, and it speaks of real ones."""

import ast
import logging
import re
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from olfactbot.cli.app import app
from olfactbot.cli.failures import _commands_in
from olfactbot.cli.flags import ALIASES, PARAMETER, flags_of, speaking_of, with_flags

ROOT = Path(__file__).parents[2]
FLAGS = [flags_of(command) for command in _commands_in(typer.main.get_command(app))]
QUOTED_COMMAND = re.compile(r"`(olfactbot|dask) [^`]*`|olfactbot [a-z]+ [^.]*")
NOT_OPTIONS = {"heads", "name", "ppm", "shipped", "steady"}
"""Backticked words that are not a command's parameter: keys, values, and what only Python can give."""


def messages():
    """Every string outside the command line, but for docstrings, with its place."""
    for folder in ("olfactbot", "controllers", "envs", "hardware", "scenarios"):
        for path in (ROOT / folder).rglob("*.py"):
            if "cli" not in path.relative_to(ROOT).parts:
                nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
                docstrings = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
                for node in nodes:
                    if isinstance(getattr(node, "value", None), str) and id(node) not in docstrings:
                        yield f"{path.relative_to(ROOT)}:{node.lineno}", node.value


MESSAGES = list(messages())


def test_no_message_outside_the_command_line_names_a_flag():
    ours = {flag for flags in FLAGS for flag in flags.values()}
    named = [
        (place, flag)
        for place, text in MESSAGES
        for flag in re.findall(r"--[a-z][a-z-]*", QUOTED_COMMAND.sub("", text))
        if flag in ours
    ]
    assert named == []


def test_each_backticked_name_is_some_commands_option():
    known = NOT_OPTIONS.union(*FLAGS)
    names = [(place, name) for place, text in MESSAGES for name, _ in PARAMETER.findall(text)]
    assert len(names) > 20 and [(place, name) for place, name in names if name not in known] == []
    assert set(ALIASES) <= known


@pytest.mark.parametrize(
    ("python", "shell"),
    [
        ("Raise `hang_s`.", "Raise --hang-s."),
        ('Pass `overwrite=True` or `model="buoyant"`.', "Pass --overwrite or --model buoyant."),
        ("Give it a `name`.", "Give it a `name`."),
    ],
)
def test_names_become_flags_only_while_a_command_runs(python, shell, caplog):
    with speaking_of({"hang_s": "--hang-s", "overwrite": "--overwrite", "model": "--model"}):
        logging.getLogger("olfactbot.tables").warning("%s", python)
        assert with_flags(python) == shell
    assert caplog.messages == [shell] and with_flags(python) == python


def test_a_command_words_an_error_with_its_flag(tmp_path):
    result = CliRunner().invoke(app, ["locate", "any.csv", "--effort", "0", "--out", str(tmp_path)])
    assert result.exit_code == 2 and "--effort is 0" in result.output
