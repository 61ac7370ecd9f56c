"""Cutting columns out of records, and parsing the numbers in them."""

import csv
import io
import sys
from collections.abc import Callable, Iterable
from math import inf, nan

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.tables.blocks import BLOCK_BYTES, in_threads
from olfactbot.tables.records import GAP, Records

# Importing pandas takes as long as numpy's slower parser does for the first of these sizes. The second is
# for a program that has imported it anyway.
LONG_BYTES, LONG_BYTES_WITH_PANDAS = 20_000_000, 200_000


def column_cells(records: Records, column: int) -> list[str]:
    return [record.split(GAP, column + 1)[column] for record in records]


def plain_numbers(
    records: Records, columns: list[int], point: str, is_absent: Callable[[str], bool]
) -> Floats:
    """Numbers as programs write them, and NaN for a cell that is absent. Any other comes out infinite."""
    values = np.empty((len(records), len(columns)))
    if not values.size:
        return values
    if not _is_long(records):
        return _loaded(records, columns, point, is_absent)
    import pandas as pd

    # Before 3.1, pandas' usual converter may miss the last bit.
    exact = {"float_precision": "round_trip"} if np.lib.NumpyVersion(pd.__version__) < "3.1.0" else {}
    width = max(int(records.widths.max()), max(columns) + 1)
    header = records.separator.join(map(str, range(width))).encode() + b"\n"

    def read(rows: slice) -> None:
        frame = pd.read_csv(
            io.BytesIO(header + records[rows].lines()),
            sep=records.separator,
            decimal=point,
            usecols=set(columns),
            quoting=csv.QUOTE_NONE,
            keep_default_na=False,
            na_values=["", "NaN", "nan", "NA"],
            skip_blank_lines=False,
            low_memory=False,
            **exact,
        )[list(map(str, columns))]
        if all(dtype.kind in "iuf" for dtype in frame.dtypes):
            values[rows] = frame.to_numpy(float)
        else:
            values[rows] = _loaded(records[rows], columns, point, is_absent)

    # Each call of pandas has a fixed cost, so its blocks are longer.
    in_threads(read, len(records), 4 * BLOCK_BYTES * len(records) // len(records.codes) + 1)
    return values


def _is_long(records: Records) -> bool:
    size = records.ends[-1] - records.starts[0]
    return bool(size > (LONG_BYTES_WITH_PANDAS if "pandas" in sys.modules else LONG_BYTES))


def _loaded(records: Records, columns: list[int], point: str, is_absent: Callable[[str], bool]) -> Floats:
    def lines() -> Iterable[str]:
        return (record.replace(".", "!").replace(",", ".") for record in records) if point == "," else records

    def lenient(cell: str) -> float:
        try:
            return float(cell)
        except ValueError:
            return nan if is_absent(cell) else inf

    try:
        return np.loadtxt(lines(), delimiter=GAP, usecols=columns, comments=None, ndmin=2)
    except ValueError:
        return np.loadtxt(lines(), delimiter=GAP, usecols=columns, comments=None, ndmin=2, converters=lenient)
