"""Print the CPU time of each job's Python call at its small size, once compiled, with no peer or command.

To compare two versions, run it with each on the Python path, and give the other's folder to --benchmarks.
"""

import argparse
import logging
import os
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

REPEATS = 2


def cpu_time(name: str, folder: str) -> str:
    """The best of a few runs, after one that compiles. The work is shown, as a search's varies."""
    from jobs import JOBS
    from jobs.timing import cpu_s, timed

    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    os.chdir(folder)
    job, size = JOBS[name], JOBS[name].sizes[0]
    job.prepare(size)
    work = job.python(size)
    work()
    best = min(timed(work, size, cpu_s) for _ in range(REPEATS))
    return f"{best.seconds:8.3f} s for {best.amount:,.0f} units of work"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="JOB", help="as for bench.py; all by default")
    parser.add_argument("--benchmarks", type=Path, default=Path(__file__).parent, metavar="DIR")
    options = parser.parse_args()
    sys.path.insert(0, str(options.benchmarks.resolve()))
    from bench import ENVIRONMENT, JOBS, lacking

    os.environ["PATH"] = ENVIRONMENT["PATH"]
    names = [name for name in JOBS if {name, name.partition("-")[0]} & set(options.names or [name])]
    if not names:
        parser.error(f"Choose from {', '.join(JOBS)}")
    for name in names:
        if absent := lacking(JOBS[name].needs):
            print(f"{name:18} not run: {absent} is not installed")
            continue
        with TemporaryDirectory() as folder, ProcessPoolExecutor(1) as pool:
            result = pool.submit(cpu_time, name, folder)
            print(f"{name:18}", result.exception() or result.result(), flush=True)


if __name__ == "__main__":
    main()
