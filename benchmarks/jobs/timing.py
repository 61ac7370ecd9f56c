"""One job's Python side, in a process of its own: python -m jobs.timing JOB ROLE CLOCK. It prints JSON."""

import json
import logging
import os
import resource
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from jobs import JOBS
from jobs.job import Did, Work

# A run shorter than this is repeated once, and the faster counts.
BRIEF_S = 1.5
MAXRSS_MB = 1e-6 if sys.platform == "darwin" else 1.024e-3


class Figure(NamedTuple):
    seconds: float
    peak_mb: float
    amount: float | None = None


def faster(run: Callable[[], Figure], unready: bool) -> Figure:
    """`unready` is for a first run, which may import, compile or fill a cache."""
    first = run()
    return (
        min(first, run(), key=lambda figure: figure.seconds) if unready or first.seconds < BRIEF_S else first
    )


def cpu_s() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(work: Work, size: int, clock: Callable[[], float]) -> Figure:
    started = clock()
    result = work()
    seconds, did = clock() - started, result if isinstance(result, Did) else Did()
    peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return Figure(did.seconds or seconds, peak * MAXRSS_MB, did.amount or size)


def main(name: str, role: str, clock: str) -> list[Figure]:
    job, figures = JOBS[name], []
    setup = job.peer.setup if role == "peer" and job.peer else job.python
    for size in job.sizes[: 1 if role == "cold" else 2]:
        os.chdir(f"../{size}")
        if role == "prepare":
            job.prepare(size)
        elif role == "cold":
            setup(size)()
        else:
            run = partial(timed, setup(size), size, cpu_s if clock == "cpu" else time.perf_counter)
            figures.append(faster(run, unready=role == "python" and not figures))
    return figures


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    print("\n" + json.dumps(main(*sys.argv[1:])))
