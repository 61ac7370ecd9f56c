"""A table that has been read. Cells stay as they were written until a column is asked for."""

import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import nan
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from olfactbot.arrays import Bools, Floats, Ints
from olfactbot.errors import UserError, suggest
from olfactbot.tables.cells import QUANTITY, BadCell, Spelling, is_blank, is_number, name_key, tidy
from olfactbot.tables.columns import column_cells, plain_numbers
from olfactbot.tables.notices import say_left_out
from olfactbot.tables.records import BREAK, GAP, SAMPLE_ROWS, Records

# A spreadsheet runs a cell that starts with one of these.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_text(cell: str) -> str:
    """A cell's text, less the apostrophe with which our writer disarms a formula."""
    text = unicodedata.normalize("NFC", cell.replace(BREAK, "\n").strip())
    return text[1:] if text.startswith("'") and text[1:].startswith(FORMULA_STARTS) else text


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Columns are found by name, whatever its case and punctuation. `rows` numbers rows as the file does."""

    path: Path
    names: list[str]
    records: Records
    rows: Ints
    spelling: Spelling
    missing: frozenset[str]
    units: Sequence[str] = ()
    """The row of units below the header, if there is one."""

    def __len__(self) -> int:
        return len(self.records)

    def __contains__(self, name: str) -> bool:
        return bool(self._matches(name))

    def name(self, wanted: str) -> str:
        """The file's own spelling of a column's name."""
        return self.names[self._column(wanted)]

    def place(self, index: int, name: str) -> str:
        """Where a cell is, for the start of a message."""
        return f"{self.path}, row {self.rows[index]}, column '{self.name(name)}'"

    def select(self, keep: Bools | slice) -> Self:
        return replace(self, records=self.records[keep], rows=self.rows[keep])

    def numeric_names(self) -> list[str]:
        """The columns that hold mostly numbers. A stray word in one is reported when it is read."""
        sample = [record.split(GAP) for record in self.records.spread()]
        columns = ([c for c in cells if not self._is_absent(c)] for cells in zip(*sample, strict=True))
        return [
            name
            for name, cells in zip(self.names, columns, strict=True)
            if 2 * sum(map(is_number, cells)) > len(cells)
        ]

    def text(self, name: str) -> list[str]:
        cells = column_cells(self.records, self._column(name))
        column = "".join(cells)
        if not self.missing and column.isascii() and "'" not in column and BREAK not in column:
            return list(map(str.strip, cells))
        texts = {cell: "" if cell.strip() in self.missing else as_text(cell) for cell in set(cells)}
        return [texts[cell] for cell in cells]

    def head(self, name: str) -> list[str]:
        """A column's first cells, which show what it holds."""
        return self.select(slice(SAMPLE_ROWS)).text(name)

    def unit(self, name: str) -> str:
        """The unit that stands in a column's cells or below its name, as `name_key` spells it; or nothing."""
        column = self._column(name)
        cells = (QUANTITY.fullmatch(tidy(record.split(GAP)[column])) for record in self.records.spread())
        units = [parts["unit"] for parts in cells if parts and parts["unit"]]
        units += [unit.strip(" ()[]") for unit in self.units[column : column + 1]]
        return next((name_key(unit) for unit in units if not is_blank(unit)), "")

    def numbers(self, names: Sequence[str]) -> Floats:
        """A column for each name, with NaN where a cell is blank or missing."""
        columns = [self._column(name) for name in names]
        values = plain_numbers(self.records, columns, self.spelling.decimal or ".", self._is_absent)
        if (unread := np.isinf(values)).any():
            for place in np.flatnonzero(unread.any(axis=0)):
                values[:, place] = self._spelt_numbers(columns[place])
            values[np.isinf(values)] = nan
        for placeholder in self.missing:
            with suppress(ValueError):
                values[values == float(placeholder.replace(",", "."))] = nan
        return values

    def complete(self, names: Sequence[str]) -> tuple[Self, Floats]:
        """The rows that have a number under every name, and those numbers. The rest are counted aloud."""
        values = self.numbers(names)
        if not (absent := np.isnan(values)).any():
            return self, values
        lacking = absent.sum(axis=1) > 0
        emptiest = self.name(names[absent.sum(axis=0).argmax()])
        if lacking.all():
            raise UserError(f"{self.path}: every row lacks a number, most often in column '{emptiest}'.")
        say_left_out(self.path, self.rows[lacking].tolist(), f"lacking a number, most often in '{emptiest}'")
        return self.select(~lacking), values[~lacking]

    def times(self, *names: str) -> NDArray[np.datetime64]:
        """Time stamps from one column, or from a date's and a time's. See `parse_times`."""
        from olfactbot.tables.times import CURE

        times, *others = self.possible_times(*names)
        if others:
            stamps, row = self._stamps(names), ((times != others[0]) & ~np.isnat(times)).argmax()
            error = BadCell(stamps[row], f"may have its day or its month first. {CURE}")
            raise self._refusal(stamps, names[0], error)
        return times

    def possible_times(self, *names: str) -> list[NDArray[np.datetime64]]:
        """As `times`, but dates that read both ways are given both ways, with the day first in the first."""
        from olfactbot.tables.times import parse_times

        stamps = self._stamps(names)
        try:
            return parse_times(stamps)
        except BadCell as error:
            raise self._refusal(stamps, names[0], error) from None

    def _stamps(self, names: Sequence[str]) -> list[str]:
        stamps = self.text(names[0])
        for name in names[1:]:
            stamps = [f"{date} {time}".strip() for date, time in zip(stamps, self.text(name), strict=True)]
        return stamps

    def _matches(self, wanted: str) -> list[int]:
        exact = [column for column, name in enumerate(self.names) if name == wanted]
        key = name_key(wanted)
        return exact or [column for column, name in enumerate(self.names) if name_key(name) == key]

    def _column(self, wanted: str) -> int:
        matches = self._matches(wanted)
        if not matches:
            raise UserError(f"{self.path} has no column '{wanted}'. {suggest(wanted, self.names)}")
        if len(matches) > 1:
            first, second = matches[0] + 1, matches[1] + 1
            raise UserError(f"{self.path}: columns {first} and {second} are both '{wanted}'. Rename one.")
        return matches[0]

    def _is_absent(self, cell: str) -> bool:
        return is_blank(cell) or cell.strip() in self.missing

    def _spelt_numbers(self, column: int) -> list[float]:
        cells = column_cells(self.records, column)
        try:
            numbers = self.spelling.numbers(cell for cell in cells if cell.strip() not in self.missing)
        except BadCell as error:
            raise self._refusal(cells, self.names[column], error) from None
        return [numbers.get(cell, nan) for cell in cells]

    def _refusal(self, cells: list[str], name: str, error: BadCell) -> UserError:
        return UserError(f"{self.place(cells.index(error.cell), name)}: {error.cell.strip()[:60]!r} {error}.")
