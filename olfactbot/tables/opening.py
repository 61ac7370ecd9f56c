"""From a file of text or a workbook to its records."""

import csv
import io
import re
import warnings
from collections.abc import Iterable
from functools import cache
from itertools import islice
from pathlib import Path
from statistics import median
from zipfile import ZipFile

import numpy as np

from olfactbot.errors import UserError
from olfactbot.io.reading import reading
from olfactbot.tables.blocks import count_before
from olfactbot.tables.cells import is_number
from olfactbot.tables.notices import say
from olfactbot.tables.records import BREAK, GAP, NEWLINE, SAMPLE_ROWS, Records, record_of

MAX_BYTES, MAX_ROWS, MAX_COLUMNS = 10**9, 50_000_000, 5000
SAMPLE_BYTES = 200_000
# On a tie the first wins: a comma may also be a decimal mark.
SEPARATORS = "\t;|,"


def read_records(path: Path, text: str | None) -> tuple[Records, str]:
    """The records, one for each row that a spreadsheet would show, and the file's separator."""
    suffix = path.suffix.lower() if text is None else ""
    if suffix in (".xls", ".ods", ".numbers"):
        raise UserError(f"{path}: {path.suffix} files cannot be read. Save it as .xlsx or CSV.")
    try:
        with reading(path):
            if suffix in (".xlsx", ".xlsm"):
                return Records.of(_sheet_records(path)), GAP
            content = _tidied(path, _content(path) if text is None else text.encode(errors="replace"))
        separator = _separator(content[:SAMPLE_BYTES].decode(errors="ignore"))
        return _text_records(content, separator), separator
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8' or .xlsx.") from error
    except csv.Error as error:
        raise UserError(f"{path}: {error}. Close the quotation mark, or remove it.") from error


def _content(path: Path) -> bytes:
    _check_size(path, size := path.stat().st_size)
    with path.open("rb") as file:
        # A pipe has no size, and may have no end.
        return file.read(size if size and path.is_file() else MAX_BYTES + 1)


def _tidied(path: Path, content: bytes) -> bytes:
    """Valid UTF-8 within the limits, whose lines all end in a bare newline."""
    _check_size(path, len(content))
    if not content.isascii():
        content = content.decode("utf-8-sig").encode()
    for old, new in (b"\0", b""), (GAP.encode(), b" "), (b"\r\n", b"\n"), (b"\r", b"\n"):
        content = content.replace(old, new) if old[:1] in content else content
    content += b"" if content.endswith(b"\n") else b"\n"
    if len(content) > MAX_ROWS and content.count(b"\n") > MAX_ROWS:
        raise UserError(f"{path} holds more than the limit of {MAX_ROWS:,} rows. Split it.")
    return content


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise UserError(f"{path} holds more than the {MAX_BYTES / 1e9:g} GB limit for a table. Split it.")


def _separator(sample: str) -> str:
    lines = [
        re.sub('"[^"]*"', "0", line) for line in islice(filter(str.strip, sample.split("\n")), SAMPLE_ROWS)
    ]

    @cache
    def merit(separator: str) -> tuple[bool, int]:
        splits = bool(lines) and median(line.count(separator) for line in lines) > 0
        return splits, splits and sum(
            is_number(cell) for line in lines[-20:] for cell in line.split(separator)[:20]
        )

    best = max(SEPARATORS, key=merit)
    if merit(best)[0]:
        return best
    last = lines[-1].split() if lines else []
    return " " if len(last) > 1 and any(map(is_number, last[1:])) else ","


def _text_records(content: bytes, separator: str) -> Records:
    if separator == " ":
        return Records.of(_parsed(re.sub("(?m)^ +| +$", "", content.decode()), separator))
    if b'"' not in content:
        return Records.split(content, separator)
    if _quotes_are_idle(content, separator):
        return Records.split(content.replace(b'"', b""), separator)
    return Records.of(_parsed(content.decode(), separator))


def _quotes_are_idle(content: bytes, separator: str) -> bool:
    """Whether each pair encloses one whole cell that does not need it, as when a program quotes all text."""
    codes = np.frombuffer(b"\n" + content[: content.rfind(b'"') + 2] + b"\n", np.uint8)
    quotes, breaks = np.flatnonzero(codes == ord('"')), (codes == ord(separator)) | (codes == NEWLINE)
    opening, closing = quotes[::2], quotes[1::2]
    whole = len(opening) == len(closing) and breaks[opening - 1].all() and breaks[closing + 1].all()
    return bool(whole and not np.diff(count_before(breaks, quotes))[::2].any())


def _parsed(text: str, separator: str) -> list[str]:
    records = []
    reader = csv.reader(io.StringIO(text + "\n"), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            records.append(record_of(cells))
    except csv.Error as error:
        raise csv.Error(f"a quoted cell in row {len(records) + 1} never ends") from error
    # The line break added above ends up inside a cell only if its quotes are still open.
    if records[-1].endswith(BREAK) and not text.rstrip().endswith('"'):
        raise csv.Error(f"a quoted cell in row {len(records)} never ends")
    return records


def _sheet_records(path: Path) -> list[str]:
    """The visible sheet that holds the most numbers."""
    from openpyxl import load_workbook

    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            _check_size(path, sum(member.file_size for member in ZipFile(file).infolist()))
            sheets = {}
            for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
                if sheet.sheet_state == "visible":
                    sheet.reset_dimensions()
                    sheets[sheet.title] = _sheet(sheet.iter_rows(values_only=True))
        except UserError:
            raise
        except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise.
            raise UserError(f"{path} is not a readable workbook. Save it again as .xlsx or CSV.") from error
    filled = [title for title, (_, numbers) in sheets.items() if numbers] or list(sheets)
    title = max(filled, key=lambda title: sheets[title][1], default=None)
    if len(filled) > 1:
        say(f"{path}: read only sheet '{title}', the fullest of {len(filled)}.")
    return sheets[title][0] if title else []


def _sheet(rows: Iterable[tuple[object, ...]]) -> tuple[list[str], int]:
    records, numbers = [], 0
    for row in rows:
        numbers += sum(isinstance(cell, int | float) for cell in row)
        records.append(record_of("" if cell is None else str(cell) for cell in row).rstrip(GAP))
    gaps = min(max((record.count(GAP) for record in records), default=0), MAX_COLUMNS)
    return [record and record + GAP * (gaps - record.count(GAP)) for record in records], numbers
