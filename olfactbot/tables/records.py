"""A file's rows as *records*: one string a row, with GAP between its cells, whatever the format was.

They stay the file's own bytes until they are asked for, so a long table costs little more than its size.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from olfactbot.arrays import Bools, Ints
from olfactbot.tables.blocks import BLOCK_BYTES, Codes, count_before, in_threads

GAP = "\x1f"
# Stands for a line break inside a cell.
BREAK = "\x1e"
NEWLINE = ord("\n")
SAMPLE_ROWS = 200
BLOCK_ROWS = 10_000


def record_of(cells: Iterable[str]) -> str:
    return GAP.join(cells).replace("\n", BREAK)


@dataclass(frozen=True, eq=False, repr=False)
class Records:
    """Lines of UTF-8, each of `widths` cells. If `width` is set, they are padded or cut to it."""

    codes: Codes
    separator: str
    starts: Ints
    ends: Ints
    widths: Ints
    width: int | None = None

    @classmethod
    def split(cls, content: bytes, separator: str) -> Self:
        """`content` ends in a newline."""

        def scan(part: slice) -> tuple[Ints, Ints]:
            """The ends of a block's lines, and the separators before each. The last count runs on."""
            marks, ends = codes[part] == ord(separator), np.flatnonzero(codes[part] == NEWLINE)
            return part.start + ends, np.diff(count_before(marks, np.concatenate([[0], ends, [len(marks)]])))

        codes = np.frombuffer(content, np.uint8)
        breaks, counts = zip(*in_threads(scan, len(codes), BLOCK_BYTES), strict=True)
        for before, after in pairwise(counts):
            after[0] += before[-1]
        bounds, separators = np.concatenate([[-1], *breaks]), np.concatenate([each[:-1] for each in counts])
        return cls(codes, separator, bounds[:-1] + 1, bounds[1:], separators + 1)

    @classmethod
    def of(cls, records: Iterable[str]) -> Self:
        return cls.split("\n".join(records).encode() + b"\n", GAP)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: slice | Ints | Bools) -> Self:
        if isinstance(rows, np.ndarray) and rows.dtype == bool and rows.all():
            return self
        return replace(self, starts=self.starts[rows], ends=self.ends[rows], widths=self.widths[rows])

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), BLOCK_ROWS):
            yield from self[start : start + BLOCK_ROWS]._decoded()

    def spread(self) -> Self:
        """A sample from the first row to the last."""
        return self[:: len(self) // SAMPLE_ROWS + 1]

    def filled(self) -> Bools:
        """Which have more than separators and spaces."""
        idle = np.isin(np.arange(256), list(f"{self.separator} \t\n".encode()))
        filled = ~idle.take(self.codes.take(self.starts))
        doubtful = ~filled & (self.ends > self.starts)
        filled[doubtful] = [bool(record.strip(GAP + " \t")) for record in self[doubtful]]
        return filled

    def equal_to(self, record: str) -> Bools:
        line = record.replace(GAP, self.separator).encode()
        equal = self.ends - self.starts == len(line)
        equal[equal] = self.codes[self.starts[equal]] == line[0]
        equal[equal] = [each == record for each in self[equal]]
        return equal

    def lines(self) -> bytes:
        """As the file has them. Each run of neighbours is copied at once."""
        firsts = np.flatnonzero(np.r_[True, self.starts[1:] != self.ends[:-1] + 1])
        runs = map(slice, self.starts[firsts].tolist(), (self.ends[np.roll(firsts, -1) - 1] + 1).tolist())
        return b"".join(map(self.codes.data.__getitem__, runs))

    def _decoded(self) -> list[str]:
        records = self.lines().decode().replace(self.separator, GAP).split("\n")[:-1]
        if self.width:
            for row in np.flatnonzero(self.widths != self.width).tolist():
                records[row] = _fitted(records[row], self.width)
        return records


def _fitted(record: str, width: int) -> str:
    extra = record.count(GAP) + 1 - width
    return record.rsplit(GAP, extra)[0] if extra > 0 else record + GAP * -extra
