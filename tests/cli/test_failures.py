import errno
import os
from pathlib import Path

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from olfactbot.cli.app import app
from olfactbot.cli.failures import Commands
from olfactbot.errors import UserError


def run(work, *arguments):
    top, inner = typer.Typer(cls=Commands), typer.Typer()
    inner.command("work")(work)
    top.add_typer(inner, name="inner")
    return CliRunner().invoke(top, ["inner", "work", *arguments])


def raising(error, context=None):
    def work():
        error.__context__ = context
        raise error

    return work


@pytest.mark.parametrize(
    ("work", "status", "message"),
    [
        (raising(UserError("Mend it.")), 2, "Error: Mend it."),
        (raising(OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))), 2, "Free some space"),
        (lambda: Path(__file__, "below").write_text(""), 2, "below: Not a directory"),
        (lambda: np.empty(2**58), 2, "not enough memory"),
        (raising(KeyboardInterrupt()), 130, "Interrupted."),
        (raising(SystemError(), KeyboardInterrupt()), 130, "Interrupted."),
    ],
)
def test_a_failure_is_one_line(work, status, message):
    result = run(work)
    assert (result.exit_code, result.stdout) == (status, "")
    assert message in result.stderr and result.stderr.count("\n") == 1


def test_a_bug_keeps_its_traceback():
    assert isinstance(run(lambda: 1 / 0).exception, ZeroDivisionError)


def test_data_that_ends_early_is_not_taken_for_the_users_abort():
    result = run(raising(EOFError("Ran out of input")))
    assert "Aborted" not in result.stderr and "Ran out of input" in str(result.exception)


@pytest.mark.parametrize("option", ["--speed-m-s", "--heights"])
@pytest.mark.parametrize("value", ["nan", "inf", "-inf", "1e999"])
def test_numbers_must_be_finite(option, value):
    def work(speed_m_s: float = 1, heights: list[float] | None = None):
        print("ran")

    assert run(work, option, "2").stdout == "ran\n"
    result = run(work, option, value)
    assert (result.exit_code, result.stdout) == (2, "") and option in result.stderr


def test_our_commands_are_covered():
    result = CliRunner().invoke(app, ["locate", "none.csv", "--wind-speed", "nan"])
    assert result.exit_code == 2 and "--wind-speed is nan" in result.stderr
