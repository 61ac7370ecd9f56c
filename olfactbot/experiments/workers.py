"""Spreading seeds over local cores or a Dask cluster, with the same result from each."""

import logging
import math
import os
import pickle
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from queue import Empty, SimpleQueue
from typing import NamedTuple
from uuid import uuid4

import numpy as np
from threadpoolctl import threadpool_limits

from olfactbot.errors import UserError
from olfactbot.experiments.own_code import OwnCode
from olfactbot.experiments.runner import BATCH_S, Order, Result, Runner, Task

MAX_BATCH = 20_000
MAX_JOBS = max(32, 2 * (os.cpu_count() or 1))
CONNECT_S = 10
QUIET_S = 30
WORKERLESS_S = 60
LOST = "it ran out of memory, was killed, or a controller crashed it."

News = SimpleQueue[tuple[int, "Result | Future[Result]"]]
"""Of a numbered batch: its rows so far, or its end."""

log = logging.getLogger(__name__)
_on_dask = threading.local()


class WorkersLost(UserError):
    """The run can be resumed."""


class Part(NamedTuple):
    """Some of a task's seeds. Parts with the same `place` have the same task."""

    place: int
    task: Task
    seeds: range
    label: str

    def cut(self, start: int, stop: int | None = None) -> "Part":
        return self._replace(seeds=self.seeds[start:stop])

    @property
    def episode(self) -> str:
        return f"{self.label}, seed {self.seeds.start}"


@dataclass(frozen=True)
class Workers:
    submit: Callable[[int, Part], "Future[Result]"]
    count: Callable[[], int]
    news: News
    numbers: Iterator[int]

    def run(self, work: Sequence[Part]) -> Iterator[tuple[Part, np.ndarray | str]]:
        """Yield seeds as they end, in any order: with their rows or, for one that hung, with a message.

        An episode may take microseconds or minutes, so a batch is sized by the pace of those before it.
        """
        sizes = {part.place: 1 for part in work}
        # One seed of every task goes first, so that a mistake in the last does not wait for all the others.
        waiting = deque(
            part.cut(*ends) for ends in ((0, 1), (1, None)) for part in work if part.cut(*ends).seeds
        )
        started: dict[int, Part] = {}
        taken: dict[int, int] = {}
        heard_at, quiet_s = time.monotonic(), QUIET_S
        while waiting or started:
            workers = self.count()
            # A second batch in hand keeps a worker busy while its first travels back.
            while waiting and len(started) < 2 * workers and self.news.empty():
                part, number = waiting.popleft(), next(self.numbers)
                size = min(sizes[part.place], len(part.seeds) // (2 * workers - 1) + 1)
                started[number], taken[number] = part.cut(0, size), 0
                waiting.extendleft([part.cut(size)] * (size < len(part.seeds)))
                self._start(number, started[number])
            try:
                number, news = self.news.get(timeout=BATCH_S)
            except Empty:
                if started and time.monotonic() - heard_at > quiet_s:
                    oldest = started[min(started)].cut(taken[min(started)])
                    log.warning("No episode has ended for %d s. Waiting for %s.", quiet_s, oldest.episode)
                    quiet_s *= 4
                continue
            if number not in started:
                continue
            heard_at, quiet_s = time.monotonic(), max(quiet_s // 2, QUIET_S)
            part, result = started[number], news.result() if isinstance(news, Future) else news
            length = sum(map(len, result.rows))
            if length > taken[number]:
                yield part.cut(taken[number], length), np.concatenate(result.rows)[taken[number] :]
                taken[number] = length
            if result is news:
                continue
            del started[number]
            rest = part.cut(taken.pop(number))
            if not rest.seeds:
                growth = min(BATCH_S / result.elapsed_s, 30) if result.elapsed_s else 1
                sizes[part.place] = int(np.clip(length * growth, 1, MAX_BATCH))
            elif result.died:
                raise WorkersLost(f"A worker process died while it ran {rest.episode}: {LOST}")
            else:
                # After a retry on a cluster, the seed that hung may be one whose row came the first time.
                if rest.seeds.start == part.seeds.start + length:
                    yield rest.cut(0, 1), result.hung
                    rest = rest.cut(1)
                waiting.extendleft([rest] * bool(rest.seeds))

    def _start(self, number: int, part: Part) -> None:
        self.submit(number, part).add_done_callback(lambda future: self.news.put((number, future)))


@contextmanager
def open_workers(jobs: int | None, scheduler: str | None, code: OwnCode, hang_s: float) -> Iterator[Workers]:
    """`jobs` defaults to every core. `scheduler` is a Dask scheduler's address."""
    if scheduler and jobs:
        raise UserError("`jobs` counts local processes, and `scheduler` uses a cluster's. Give one of them.")
    if jobs is not None and not 1 <= jobs <= MAX_JOBS:
        raise UserError(
            f"Give between 1 and {MAX_JOBS} jobs, not {jobs}. More than one a core gains nothing."
        )
    with _cluster(scheduler, code, hang_s) if scheduler else _processes(jobs, code, hang_s) as workers:
        yield workers


@contextmanager
def _processes(jobs: int | None, code: OwnCode, hang_s: float) -> Iterator[Workers]:
    # Unlike the standard library's, its count heeds a container's quota.
    from joblib import cpu_count

    runners, news = [Runner() for _ in range(jobs or cpu_count())], News()
    unclaimed, own = list(runners), threading.local()
    threads = ThreadPoolExecutor(len(runners), initializer=lambda: setattr(own, "runner", unclaimed.pop()))

    def submit(number: int, part: Part) -> "Future[Result]":
        if jobs == 1 and not (part.task.can_hang and hang_s < math.inf):
            return _here(part)
        order = Order(part.task, part.seeds, code, hang_s)
        return threads.submit(lambda: own.runner.run(order, lambda rows: news.put((number, rows))))

    try:
        # As in a worker: a sum that is shared among threads may round differently.
        with threadpool_limits(1):
            yield Workers(submit, lambda: len(runners), news, count())
    finally:
        for runner in runners:
            runner.close()
        threads.shutdown(cancel_futures=True)


def _here(part: Part) -> "Future[Result]":
    future: Future[Result] = Future()
    started = time.perf_counter()
    future.set_result(Result(list(part.task(part.seeds)), time.perf_counter() - started))
    return future


@contextmanager
def _cluster(address: str, code: OwnCode, hang_s: float) -> Iterator[Workers]:
    try:
        import distributed
    except ImportError:
        raise UserError(
            "`scheduler` needs Dask. Install the cluster extra: pip install '.[cluster]'."
        ) from None
    try:
        # A client that fails on a malformed address hangs when it is collected.
        distributed.comm.get_address_host_port(address)
        client = distributed.Client(address, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError, NotImplementedError) as error:
        raise UserError(
            f"No Dask scheduler answers at {address}. Give the address that `dask scheduler` printed."
        ) from error
    try:
        with client:
            pool, topic, news = client.get_executor(pure=False), f"olfactbot-{uuid4()}", News()
            client.subscribe_topic(topic, lambda event: news.put(pickle.loads(event[1])))

            def submit(number: int, part: Part) -> "Future[Result]":
                order = Order(part.task, part.seeds, code, hang_s)
                return pool.submit(_run_on_dask, order, topic, number)

            roll = _Roll(address, lambda: sum(client.nthreads().values()))
            yield Workers(submit, roll.call, news, count())
    except distributed.KilledWorker as error:
        raise WorkersLost(f"A worker process died: {LOST} See the workers' logs.") from error
    except (CancelledError, distributed.comm.CommClosedError, distributed.client.ClosedClientError) as error:
        raise WorkersLost(f"The Dask scheduler at {address} went away.") from error


class _Roll:
    """A cluster's first worker may sit long in a queue. Once the last has gone, a new one must come soon."""

    def __init__(self, address: str, threads: Callable[[], int]) -> None:
        self._address, self._threads = address, threads
        self._present: int | None = None
        self._deadline = math.inf

    def call(self) -> int:
        before, self._present = self._present, self._threads()
        if self._present:
            return self._present
        if before is None:
            log.warning("Waiting for a worker to join %s.", self._address)
        elif before:
            log.warning("The last worker has left %s. Waiting %d s for another.", self._address, WORKERLESS_S)
            self._deadline = time.monotonic() + WORKERLESS_S
        elif time.monotonic() > self._deadline:
            raise WorkersLost(f"The Dask cluster at {self._address} has no workers left. Start some.")
        return 0


def _run_on_dask(order: Order, topic: str, number: int) -> Result:
    """A Dask thread cannot be stopped, so each keeps a process to run its episodes."""
    from distributed import get_worker

    worker, runner = get_worker(), vars(_on_dask).setdefault("runner", Runner())
    return runner.run(order, lambda rows: worker.log_event(topic, pickle.dumps((number, rows))))
