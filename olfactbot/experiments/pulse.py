"""Telling a slow episode from a hung one.

An episode hangs when one call that its loop makes, such as a controller's `act`, goes on and on. A thread
looks at the stack to see that, so a step costs nothing more, and the place is known.
"""

import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import FrameType
from typing import NamedTuple

TICK_S = 0.25
LONG_WORK = (
    "importlib._bootstrap",
    "numba.core.dispatcher",
    "olfactbot.airflow.cache",
    "olfactbot.airflow.imports",
    "olfactbot.dispersion",
    "olfactbot.scenarios",
)
"""Importing, compiling and building a world may take any time, and are no controller's failure."""


class Pulse(NamedTuple):
    moved: bool
    place: str = ""


def take_pulses(busy: threading.Event, send: Callable[[Pulse], None]) -> None:
    """Report on the main thread while it is busy. Compiled code that never returns stops the reports too."""
    before = None
    while busy.wait():
        time.sleep(TICK_S)
        innermost = sys._current_frames()[threading.main_thread().ident or 0]
        stack = [frame for frame, _ in traceback.walk_stack(innermost)][::-1]
        call = _call_in(stack[1:])  # The first is the command line that started the process.
        moved = call is None or call is not before or any(_is_in(frame, LONG_WORK) for frame in stack)
        send(Pulse(moved, f" ({Path(innermost.f_code.co_filename).name}, line {innermost.f_lineno})"))
        before = call


def _call_in(stack: list[FrameType]) -> FrameType | None:
    return next((frame for frame in stack if not _is_in(frame, (f"{__package__}.",))), None)


def _is_in(frame: FrameType, modules: tuple[str, ...]) -> bool:
    return str(frame.f_globals.get("__name__")).startswith(modules)


class OwnClock:
    """The seconds that a process has had, less those in which it queued for a core or the machine slept."""

    def __init__(self, pid: int) -> None:
        self._pid, self._last, self._passed_s = pid, time.monotonic(), 0.0
        self._queued_before_s = self._queued_s()

    def read_s(self) -> float:
        """Call it at every tick: a longer gap is taken for a pause of the whole run."""
        now = time.monotonic()
        self._passed_s += min(now - self._last, 2 * TICK_S)
        self._last = now
        return self._passed_s - (self._queued_s() - self._queued_before_s)

    def _queued_s(self) -> float:
        with suppress(OSError):  # Only Linux tells.
            return int(Path(f"/proc/{self._pid}/schedstat").read_text().split()[1]) / 1e9
        return 0.0
