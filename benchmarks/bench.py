"""Time every feature from Python and the command line, small and ten times larger.

Where another program does the same work, it is timed too. This prints the table in docs/speed.md,
which explains it. Run it on an idle machine.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile, mkdtemp

from jobs import JOBS
from jobs.job import Job
from jobs.timing import MAXRSS_MB, Figure, faster

HEADER = ("Job", "Size", "Python, s", "MB", "Command, s", "MB", "Peer", "Its s", "Lead")
ENVIRONMENT = os.environ | {
    "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
    "PYTHONPATH": os.pathsep.join(
        filter(None, [str(Path(__file__).resolve().parent), os.getenv("PYTHONPATH")])
    ),
}


class Bench:
    """Runs one job's processes, in a scratch folder."""

    def __init__(self, job: Job, folder: Path, clock: str) -> None:
        self.job, self.folder, self.clock = job, folder, clock
        for size in job.sizes:
            (folder / str(size)).mkdir()

    def python(self, role: str) -> list[Figure]:
        cold = role == "cold"
        words = [sys.executable, "-m", "jobs.timing", self.job.name, role, self.clock]
        whole, printed = self._run(words, self.job.sizes[0], cold)
        return [whole] if cold else [Figure(*figure) for figure in json.loads(printed.splitlines()[-1])]

    def command(self, size: int, cold: bool = False) -> Figure:
        line = self.job.command(size) if callable(self.job.command) else str(self.job.command).format(n=size)
        return self._run(["bash", "-ec", line], size, cold)[0]

    def _run(self, words: list[str], size: int, cold: bool) -> tuple[Figure, str]:
        emptied = ["NUMBA_CACHE_DIR"] * cold + ["OLFACTBOT_CACHE"] * (cold or self.job.solves)
        environment = ENVIRONMENT | {name: mkdtemp(dir=self.folder) for name in emptied}
        environment |= dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"] * cold, "1")
        with TemporaryFile("w+") as output, TemporaryFile("w+") as errors:
            started = time.perf_counter()
            child = subprocess.Popen(
                words,
                cwd=self.folder / str(size),
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
            )
            _, child.returncode, used = os.wait4(child.pid, 0)
            seconds = used.ru_utime + used.ru_stime if self.clock == "cpu" else time.perf_counter() - started
            output.seek(0)
            errors.seek(0)
            if child.returncode:
                raise ChildProcessError(f"{' '.join(words)}\n{errors.read()[-2000:]}")
            return Figure(seconds, used.ru_maxrss * MAXRSS_MB), output.read()


def rows_of(bench: Bench, cold: bool) -> list[list[str]]:
    job = bench.job
    if absent := lacking(job.needs):
        return [[job.name, f"not run: {absent} is not installed"]]
    bench.python("prepare")
    rows = []
    for size, ours, beside in zip(job.sizes, mine := bench.python("python"), peers(bench, mine), strict=True):
        whole = faster(partial(bench.command, size), unready=not rows) if job.command else None
        rows.append([f"{size:,} {job.unit}", *cells(ours), *cells(whole), *beside])
    if cold:
        # Compiling takes one core, so the two run side by side, with a thread each.
        with ThreadPoolExecutor() as pool:
            command = pool.submit(bench.command, job.sizes[0], cold=True) if job.command else None
            rows.append(
                ["the small, cold", *cells(bench.python("cold")[0]), *cells(command and command.result())]
            )
    return [[job.name * (n == 0), *row] for n, row in enumerate(rows)]


def peers(bench: Bench, ours: list[Figure]) -> list[list[str]]:
    """For each size, the peer's name, its time for as much work as ours did, and the ratio."""
    peer = bench.job.peer
    if peer is None:
        return [[]] * len(ours)
    if absent := lacking(peer.needs):
        return [[f"{peer.name}: {absent} is not installed"]] * len(ours)
    rates = [figure.seconds / (figure.amount or 1) for figure in bench.python("peer")]
    times = [rate * (figure.amount or 1) for rate, figure in zip(rates, ours, strict=True)]
    return [[peer.name, short(s), f"{short(s / own.seconds)}×"] for s, own in zip(times, ours, strict=True)]


def lacking(needs: tuple[str, ...]) -> str:
    return ", ".join(name for name in needs if not find_spec(name) and not shutil.which(name))


def cells(figure: Figure | None) -> list[str]:
    return [short(figure.seconds), f"{figure.peak_mb:,.0f}"] if figure else ["", ""]


def short(number: float) -> str:
    return f"{float(f'{number:.2g}'):,g}"


def show(cells: list[str]) -> None:
    print("|", " | ".join([*cells, *[""] * (len(HEADER) - len(cells))]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Jobs: {', '.join(JOBS)}.")
    parser.add_argument(
        "names", nargs="*", metavar="JOB", help="such as events-train, or events for all three"
    )
    parser.add_argument("--warm", action="store_true", help="leave out the cold runs")
    parser.add_argument("--cpu", action="store_true", help="give CPU time, for a machine that is busy")
    options = parser.parse_args()
    families = {name: {name, name.partition("-")[0]} for name in JOBS}
    if unknown := set(options.names).difference(*families.values()):
        parser.error(f"{', '.join(unknown)} is not one of {', '.join(JOBS)}")
    show(list(HEADER))
    show(["---"] * len(HEADER))
    failed = False
    for name in (name for name in JOBS if families[name] & set(options.names or [name])):
        with TemporaryDirectory() as folder:
            try:
                rows = rows_of(
                    Bench(JOBS[name], Path(folder), "cpu" if options.cpu else "wall"), not options.warm
                )
            except ChildProcessError as error:
                print(error, file=sys.stderr)
                rows, failed = [[name, "failed"]], True
        for row in rows:
            show(row)
    sys.exit(failed)


if __name__ == "__main__":
    main()
