"""What the commands for a real car share: their options, and the person at the terminal."""

import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from olfactbot.cli.console import note
from olfactbot.errors import UserError
from olfactbot.hardware.person import Operator

if TYPE_CHECKING:
    from olfactbot.hardware.driver import Driver

PURE_GAS_PPM = 1e6
NUMBER = r"[0-9]*\.?[0-9]+"
PORT_HELP = (
    "A device, a USB identity from `car ports`, a pyserial URL, or auto for the one Arduino plugged in."
)
CAR_HELP = "A car profile: standard, mast, two_mq3, ros_arduino_bridge or a TOML file."

PortName = Annotated[str, typer.Option("--port", metavar="PORT", help=PORT_HELP)]
ProfileName = Annotated[str, typer.Option("--car", metavar="PROFILE", help=CAR_HELP)]
ProfileOverScenario = Annotated[
    str | None, typer.Option("--car", metavar="PROFILE", help=CAR_HELP, show_default="the scenario's car")
]


class Terminal(Operator):
    """Asks only where there is a keyboard to answer from."""

    def tell(self, message: str) -> None:
        self.show("")
        note(message)

    def show(self, status: str) -> None:
        if sys.stderr.isatty():
            width = shutil.get_terminal_size().columns - 1
            print(f"\r\x1b[K{status[:width]}", end="", file=sys.stderr, flush=True)

    def wait_for(self, instruction: str) -> None:
        if not sys.stdin.isatty():
            self.tell(instruction)
        elif self.ask(f"{instruction} Then press Enter.", afresh=True) is None:
            raise KeyboardInterrupt

    def agrees(self, question: str) -> bool | None:
        if not sys.stdin.isatty():
            return None
        return (self.ask(f"{question} [y/N]", afresh=True) or "").lower() in ("y", "yes")

    def measures(self, question: str) -> float | None:
        while sys.stdin.isatty() and (answer := self.ask(f"{question} (Enter skips)", afresh=True)):
            if re.fullmatch(NUMBER, answer):
                return float(answer)
            self.tell(f"'{answer}' was not taken. Type only a number, such as 98.5.")
        return None

    def ask(self, prompt: str, afresh: bool = False) -> str | None:
        """A line of input, or None at its end. `afresh` forgets earlier keys, so that none arms the car."""
        if afresh and sys.platform != "win32":
            import termios

            termios.tcflush(sys.stdin, termios.TCIFLUSH)
        self.show("")
        print(prompt, end=" " if sys.stdin.isatty() else "\n", file=sys.stderr, flush=True)
        line = sys.stdin.readline()
        return line.strip() if line else None


@contextmanager
def attended(port: str, profile: str) -> Iterator[tuple["Driver", Terminal]]:
    from olfactbot.hardware.connection import connect
    from olfactbot.hardware.profile import load_profile

    with connect(port, load_profile(profile)) as driver, terminal() as operator:
        yield driver, operator


@contextmanager
def terminal() -> Iterator[Terminal]:
    operator = Terminal()
    try:
        yield operator
    finally:
        operator.show("")


def parse_levels(line: str, count: int) -> list[float] | None:
    """So many concentrations in ppm. A comma could mark decimals, thousands or the next, so none is taken."""
    words = line.lower().replace("ppm", " ").split()
    levels = [float(word) for word in words if re.fullmatch(NUMBER, word)]
    return levels if len(words) == len(levels) == count and max(levels) <= PURE_GAS_PPM else None


def require_posix(command: str) -> None:
    if sys.platform == "win32":
        raise UserError(f"`car {command}` needs a POSIX terminal. Run it on Linux or macOS, or in WSL.")
