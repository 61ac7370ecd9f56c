"""Finding the table in a file: its header, its body, and the rows that belong to neither."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import takewhile
from os import PathLike
from pathlib import Path
from statistics import mode
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from olfactbot.arrays import Bools
from olfactbot.errors import UserError
from olfactbot.tables.cells import Spelling, is_blank, is_value, tidy
from olfactbot.tables.notices import say_left_out
from olfactbot.tables.opening import MAX_COLUMNS, read_records
from olfactbot.tables.records import GAP, SAMPLE_ROWS, Records
from olfactbot.tables.table import Table, as_text

if TYPE_CHECKING:
    from pandas import DataFrame

TableLike: TypeAlias = "str | PathLike[str] | DataFrame"

UNIT = re.compile(
    r"(?i)[(\[].*[)\]]|[-%°1]|%? ?rh|°?[cfk]|pp[mbt]v?|deg\w*|rad|min|h|counts?|raw|volts?|bar"
    r"|[kmμuhc]?([msgvaω]|ohms?|pa|hz)[23]?(/\w{1,3})?"
)
SUMMARY = re.compile(
    r"(?i)((grand |sub)?totals?|sum(me)?|mean|average|avg|median|min|max|st\.? ?d(ev)?)[.:]?"
)
FOOTER_ROWS = 10


def read_table(path: TableLike, missing: Iterable[str | float] = (), text: str | None = None) -> Table:
    """Read a table as people and loggers save it.

    Args:
        path: A CSV, TSV or xlsx file, or a pandas DataFrame. An index that has a name or holds times is
            one more column.
        missing: Cells that count as empty, such as -200.
        text: The file's content, if it is at hand. Then `path` only names it in messages.
    """
    placeholders = frozenset(map(str, missing))
    if not isinstance(path, str | PathLike):
        from olfactbot.tables.frames import table_of

        return table_of(path, placeholders)
    path = Path(path)
    records, separator = read_records(path, text)
    filled = records.filled()
    records, rows = records[filled], np.flatnonzero(filled) + 1
    if not len(records):
        raise UserError(f"{path} is empty.")
    if records.widths[:SAMPLE_ROWS].max() > MAX_COLUMNS:
        raise UserError(f"{path} is over the limit of {MAX_COLUMNS:,} columns. Put each reading in a row.")
    sample = [record.split(GAP) for record in records[:SAMPLE_ROWS]]
    valued = _valued_columns(sample)
    header, start = _find_header(sample, valued)
    if start == len(sample):
        raise UserError(f"{path} has a header but no rows.")
    names = _names(path, sample[header] if header is not None else None, sample[start:])
    say_left_out(path, [rows[place] for place in range(start) if place != header], "of titles or units")
    end = len(records) - _footer_rows(records[start:], valued)
    say_left_out(path, rows[end:].tolist(), "of totals or notes")

    records, rows = records[start:end], rows[start:end]
    needed = min(max(valued, default=0) + 1, len(names), mode(records.widths[:SAMPLE_ROWS].tolist()))
    irregular = {
        "repeating the header": np.zeros(len(rows), bool)
        if header is None
        else records.equal_to(GAP.join(sample[header])),
        # A line that a serial link has cut or joined would shift its columns.
        "with too few cells": records.widths < needed,
        "with more cells than there are columns": _overflowing(records, len(names)),
    }
    kept = np.ones(len(rows), bool)
    for reason, marks in irregular.items():
        say_left_out(path, rows[marks & kept].tolist(), reason)
        kept &= ~marks
    if not kept.any():
        raise UserError(f"{path} has no row with a cell for each of its {len(names)} columns.")
    records = replace(records[kept], width=len(names))
    spelling = Spelling.of(GAP.join(records.spread()).split(GAP), separator)
    units = sample[start - 1] if header is not None and start == header + 2 else []
    return Table(path, names, records, rows[kept], spelling, placeholders, units)


def _valued_columns(sample: list[list[str]]) -> list[int]:
    """The columns of numbers and dates, going by the later rows, which are clear of any title."""
    votes: Counter[int] = Counter()
    for cells in sample[len(sample) // 2 :][-30:]:
        for column, cell in enumerate(cells):
            if not is_blank(cell):
                votes[column] += 2 if is_value(cell) else -1
    return sorted(column for column, vote in votes.items() if vote > 0)


def _find_header(sample: list[list[str]], valued: list[int]) -> tuple[int | None, int]:
    """The header's place in the sample, if it has one, and the place where the body starts."""

    def is_data(cells: list[str]) -> bool:
        values = sum(is_value(cells[column]) for column in valued if column < len(cells))
        return 2 * values > len(valued) or 0 < values == len([c for c in cells if not is_blank(c)])

    def merit(place: int) -> float:
        cells = sample[place]
        names = {cell.strip() for cell in cells if not is_blank(cell) and not is_value(cell)}
        if cells[0].startswith("#") and len(cells) < mode(map(len, sample)):
            return 0
        return sum(0.6 if UNIT.fullmatch(tidy(name)) else 1 for name in names)

    first = next((place for place, cells in enumerate(sample) if is_data(cells)), None)
    if first is None:
        header = max(range(len(sample)), key=merit) if len(sample) == 1 or valued else _widest(sample)
        return header, header + 1
    header = max(reversed(range(first)), key=merit, default=0)
    width = len(sample[first])
    if first and (merit(header) > 1 or (merit(header) and width <= min(len(sample[header]), 2))):
        return header, header + 1 + (header + 1 < first and _is_units(sample[header + 1]))
    # Sensors may go by their numbers, as in "time,2600,2611".
    if any(not is_blank(c) and not is_value(c) for n, c in enumerate(sample[first]) if n in valued):
        return first, first + 1
    return None, first


def _widest(sample: list[list[str]]) -> int:
    return max(range(len(sample)), key=lambda place: sum(bool(cell.strip()) for cell in sample[place]))


def _is_units(cells: list[str]) -> bool:
    filled = [tidy(cell) for cell in cells if cell.strip()]
    return 2 * sum(bool(UNIT.fullmatch(cell)) for cell in filled) >= len(filled)


def _names(path: Path, header: list[str] | None, body: list[list[str]]) -> list[str]:
    """A name for every column up to the last that is in use."""
    used = [GAP.join(cells).rstrip().count(GAP) + 1 for cells in body]  # to Python, GAP is white space
    if header is None:
        header = [""] * mode(map(len, body))
    elif mode(used) > len(header):
        raise UserError(
            f"{path}: the header names {len(header)} columns, but most rows have {mode(used)} cells. Name "
            "every column, and if commas are decimal marks, separate the cells with semicolons."
        )
    names = [" ".join(as_text(cell).split()) for cell in header]
    names[0] = names[0].lstrip("# ") or names[0]
    while not names[-1] and len(names) > max(used):
        names.pop()
    return [name or f"column_{place}" for place, name in enumerate(names, 1)]


def _footer_rows(body: Records, valued: list[int]) -> int:
    """Totals and notes stand below the data."""

    def label(record: str) -> str:
        return record.strip(GAP + " ").partition(GAP)[0].strip()

    def is_footer(record: str) -> bool:
        if SUMMARY.fullmatch(label(record)):
            return label(record) not in map(label, body[: min(len(body) // 2, SAMPLE_ROWS)])
        return len(valued) > 1 and not is_value(label(record)) and GAP not in record.strip(GAP + " ")

    return len(list(takewhile(is_footer, reversed(list(body[1:][-FOOTER_ROWS:])))))


def _overflowing(records: Records, width: int) -> Bools:
    """The records with more than empty cells beyond the last column."""
    wide = records.widths > width
    wide[wide] = [bool(record.split(GAP, width)[-1].strip()) for record in records[wide]]
    return wide
