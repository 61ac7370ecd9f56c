"""A process that runs batches of episodes, and is replaced if one hangs: nothing less stops compiled code."""

import faulthandler
import math
import os
import pickle
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import IO, Any, NamedTuple, Protocol

import numpy as np

from olfactbot.errors import UserError
from olfactbot.experiments.own_code import OwnCode, pickled
from olfactbot.experiments.pulse import TICK_S, OwnClock, Pulse, take_pulses

BATCH_S = 0.5
START_S = 300
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# Ctrl-C is left to the parent, from the start.
SERVE = (
    "import sys; sys.path[:] = sys.argv[1:]; import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); "
    f"from {__name__} import serve; serve()"
)


class Task(Protocol):
    @property
    def can_hang(self) -> bool: ...

    def __call__(self, seeds: range) -> Iterator[np.ndarray]:
        """Yield a row for each seed, in order and as soon as may be. A row depends on its seed alone."""


@dataclass(frozen=True)
class Order:
    task: Task
    seeds: range
    code: OwnCode
    hang_s: float


class Result(NamedTuple):
    """The rows of an order's first seeds and, if they are not all, what became of the next."""

    rows: list[np.ndarray]
    elapsed_s: float = 0.0
    hung: str = ""
    died: bool = False


class Runner:
    """One thread may call `run`, and any may call `close`."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock, self._closed = threading.Lock(), False

    def run(self, order: Order, tell: Callable[[Result], None]) -> Result:
        """While the batch is overdue, `tell` gets the rows so far, which need not wait for the rest."""
        process, inbox = self._start_on(order)
        rows: list[np.ndarray] = []
        clock, limit_s, place = OwnClock(process.pid), max(order.hang_s, START_S), ""
        told, told_at, started, moved_s = 0, time.monotonic(), None, 0.0
        while (now_s := clock.read_s()) - moved_s < limit_s:
            if len(rows) > told and time.monotonic() - told_at > 2 * BATCH_S:
                tell(Result([np.concatenate(rows)]))
                told, told_at = len(rows), time.monotonic()
            with suppress(Empty):
                match inbox.get(timeout=TICK_S):
                    case np.ndarray() as more:
                        rows.append(more)
                        moved_s, place = now_s, ""
                    case "started":
                        started, moved_s = time.monotonic(), clock.read_s()
                        limit_s = order.hang_s if order.task.can_hang else math.inf
                    case Pulse(moved, where) if started:
                        moved_s, place = (now_s, "") if moved else (moved_s, where)
                    case "finished":
                        return Result([np.concatenate(rows)], time.monotonic() - (started or 0))
                    case BaseException() as error:
                        raise error
                    case None:
                        self._stop()
                        return Result(rows, died=True)
        self._stop()
        return Result(rows, hung=f"hung: one step took over {limit_s:g} s{place}", died=not started)

    def close(self) -> None:
        self._closed = True
        self._stop()

    def _start_on(self, order: Order) -> "tuple[subprocess.Popen[bytes], SimpleQueue[Any]]":
        message = pickled(order.code), pickled((order.task, order.seeds))
        with self._lock:
            if self._closed:
                raise RuntimeError("The run is over.")
            if not self._process:
                command, pipe = [sys.executable, "-c", SERVE, *map(str, sys.path)], subprocess.PIPE
                self._process = subprocess.Popen(
                    command, stdin=pipe, stdout=pipe, env=os.environ | ONE_THREAD
                )
                self._inbox = _inbox_of(self._process.stdout)
            process = self._process
        with suppress(OSError, ValueError):  # It has died, as its inbox will say.
            _send(process.stdin, message)
        return process, self._inbox

    def _stop(self) -> None:
        with self._lock:
            process, self._process = self._process, None
        if process and process.stdin:
            process.kill()
            process.wait()
            with suppress(OSError):
                process.stdin.close()


def serve() -> None:
    """The process's side. What a controller prints goes to stderr, and the process ends with its parent."""
    orders, answers, lock = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"), threading.Lock()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    faulthandler.enable()

    def answer(message: Any) -> None:
        with lock:
            try:
                _send(answers, message)
            except OSError:
                os._exit(1)

    busy = threading.Event()
    threading.Thread(target=take_pulses, args=(busy, answer), daemon=True).start()
    for code, work in iter(_inbox_of(orders, lambda: os._exit(0)).get, None):
        try:
            busy.set()
            pickle.loads(code).install()
            task, seeds = pickle.loads(work)
            answer("started")
            for rows in task(seeds):
                answer(rows)
            answer("finished")
        except UserError as error:
            answer(UserError(str(error)))
        except (OSError, MemoryError, KeyboardInterrupt) as error:
            answer(error)
        except BaseException:
            answer(RuntimeError(f"In a worker process:\n{traceback.format_exc()}"))
        busy.clear()


def _send(pipe: IO[bytes] | None, message: Any) -> None:
    assert pipe
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _inbox_of(pipe: IO[bytes] | None, at_end: Callable[[], None] = lambda: None) -> "SimpleQueue[Any]":
    """What comes through the pipe, and None after the last."""
    inbox: SimpleQueue[Any] = SimpleQueue()

    def read() -> None:
        assert pipe
        with pipe, suppress(Exception):
            while True:
                inbox.put(pickle.load(pipe))
        at_end()
        inbox.put(None)

    threading.Thread(target=read, daemon=True).start()
    return inbox
