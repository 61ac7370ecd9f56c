"""Reading and writing tables of 18 numeric columns, beside pandas and, if it is installed, polars.

Usage: python benchmarks/tables.py [ROWS...]
"""

import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from importlib import import_module, util
from pathlib import Path

import numpy as np
import pandas as pd

from olfactbot.arrays import Floats
from olfactbot.tables import read_table, write_table

NAMES = [f"s{place}" for place in range(18)]
Job = Callable[[], object]


def read(path: Path) -> Floats:
    return read_table(path).numbers(NAMES)


def afresh(code: str) -> Job:
    return lambda: subprocess.run([sys.executable, "-c", code], check=True)


def measure(rows: int, folder: Path) -> None:
    exact = np.random.default_rng(rows).lognormal(0, 2, (rows, len(NAMES)))
    columns = dict(zip(NAMES, exact.round(5).T, strict=True))
    plain, long, european, out = (folder / f"{name}.csv" for name in ("plain", "long", "european", "out"))
    write_table(plain, columns)
    jobs: dict[str, tuple[Job, Job]] = {
        "read": (lambda: read(plain), lambda: pd.read_csv(plain)),
        "read, in a new process": (
            afresh(f"from olfactbot.tables import read_table; read_table({str(plain)!r}).numbers({NAMES})"),
            afresh(f"import pandas; pandas.read_csv({str(plain)!r})"),
        ),
    }
    if rows <= 100_000:
        frame = pd.DataFrame(columns)
        write_table(long, dict(zip(NAMES, exact.T, strict=True)))
        european.write_text(plain.read_text().replace(",", ";").replace(".", ","))

        def theirs() -> pd.DataFrame:
            return pd.read_csv(european, sep=";", decimal=",")

        jobs |= {
            "read 17 digits": (lambda: read(long), lambda: pd.read_csv(long)),
            "read decimal commas": (lambda: read(european), theirs),
            "write": (lambda: write_table(out, columns), lambda: frame.to_csv(out, index=False)),
            "read, add a column, write": (
                lambda: write_table(out, {"new": columns["s0"]}, read_table(european)),
                lambda: theirs().assign(new=columns["s0"]).to_csv(out, index=False),
            ),
        }
    if rows <= 10_000:
        frame.to_excel(book := folder / "t.xlsx", index=False)
        jobs["read xlsx"] = (lambda: read(book), lambda: pd.read_excel(book))
    for job, pair in jobs.items():
        print(
            "{:9,} rows, {:26} {:7.3f} s; pandas {:7.3f} s".format(rows, job, *map(seconds, pair)), flush=True
        )
    if util.find_spec("polars"):
        polars = import_module("polars")
        print(f"{rows:9,} rows, polars reads in {seconds(lambda: polars.read_csv(plain)):.3f} s")


def seconds(job: Job) -> float:
    return min(timeit.repeat(job, number=1, repeat=3))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for size in map(int, sys.argv[1:] or ["10000", "100000", "1000000"]):
            measure(size, Path(scratch))
