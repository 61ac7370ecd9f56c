"""The lists of numbers in OpenFOAM's files: ASCII or binary, gzipped or not."""

import gzip
import re
import zlib
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from olfactbot.arrays import Floats
from olfactbot.errors import UserError
from olfactbot.io.reading import reading

MAX_BYTES, PIECE = 2_000_000_000, 4_000_000
HEADER = re.compile(rb"FoamFile\s*\{(.*?)\}", re.DOTALL)
COMMENT = rb"(?:\s|//[^\n]*\n|/\*(?s:.*?)\*/)*+"
LIST_START = re.compile(COMMENT + rb"(\d+)\s*([({])")
NESTED_END = re.compile(rb"\)\s*\)")
FIELD_START = re.compile(rb"\binternalField\s+(?:uniform\s+([^;]*);|nonuniform\s+List<\w+>)")
NO_BRACKETS = bytes.maketrans(b"()", b"  ")


def stored(path: Path) -> Path | None:
    """The file that holds `path`, if there is one."""
    return next(filter(Path.is_file, (path, path.with_name(path.name + ".gz"))), None)


class FoamFile:
    """Each call reads on from where the last one stopped."""

    def __init__(self, path: Path) -> None:
        self.path = stored(path) or path
        with reading(self.path), gzip.open(self.path) if self.path != path else path.open("rb") as file:
            try:
                self._content = b"".join(islice(iter(partial(file.read, PIECE), b""), MAX_BYTES // PIECE))
            except (EOFError, zlib.error):
                raise self._damaged() from None
        if len(self._content) == MAX_BYTES:
            raise UserError(
                f"{self.path} is over the {MAX_BYTES // 10**9} GB limit. Map it to a coarser mesh."
            )
        if not (header := HEADER.search(self._content, 0, 10_000)):
            raise self._damaged()
        self.header, self._at = header[1], header.end()
        self._binary = bool(re.search(rb"\bformat\s+binary", self.header))
        order = ">" if b"MSB" in self.header else "<"
        self._label = np.dtype(order + ("i8" if b"label=64" in self.header else "i4"))
        self._scalar = np.dtype(order + ("f4" if b"scalar=32" in self.header else "f8"))

    def labels(self) -> NDArray[np.int64]:
        return self._list(self._label, 1).ravel().astype(np.int64)

    def points(self) -> Floats:
        return self._list(self._scalar, 3).astype(float)

    def faces(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Where each face starts in a list of corners, with the end of the last; and that list."""
        if b"faceCompactList" in self.header:
            return self.labels(), self.labels()
        count, _ = self._open()
        # In "4(0 1 2 3)" the bracket becomes a -1, which tells the face's size from its corners.
        numbers = self._numbers(self._until(NESTED_END).replace(b"(", b" -1 "), np.dtype(np.int64))
        marks = np.flatnonzero(numbers < 0)
        if len(marks) != count:
            raise self._damaged()
        return np.append(0, numbers[marks - 1].cumsum()), np.delete(numbers, np.append(marks, marks - 1))

    def values(self, count: int, width: int) -> Floats:
        """A field's inner values, in rows of `width`. A uniform field is repeated `count` times."""
        if not (start := FIELD_START.search(self._content)):
            raise self._damaged()
        self._at = start.end()
        if start[1] is None:
            return self._list(self._scalar, width).astype(float)
        if len(value := self._numbers(start[1], self._scalar)) != width:
            raise self._damaged()
        return np.tile(value.astype(float), (count, 1))

    def _list(self, kind: np.dtype[Any], width: int) -> NDArray[Any]:
        count, bracket = self._open()
        if bracket == b"{":
            values = np.tile(
                self._numbers(self._until(re.compile(rb"\}")), kind), min(count, MAX_BYTES // 100)
            )
        elif self._binary:
            end = self._at + count * width * kind.itemsize
            if self._content[end : end + 1] != b")":
                raise self._damaged()
            values, self._at = np.frombuffer(self._content, kind, count * width, self._at), end + 1
        else:
            values = self._numbers(
                self._until(NESTED_END if width > 1 and count else re.compile(rb"\)")), kind
            )
        if len(values) != count * width:
            raise self._damaged()
        return values.reshape(count, width)

    def _open(self) -> tuple[int, bytes]:
        if not (start := LIST_START.match(self._content, self._at)):
            raise self._damaged()
        self._at = start.end()
        return int(start[1]), start[2]

    def _until(self, closing: re.Pattern[bytes]) -> bytes:
        if not (end := closing.search(self._content, self._at)):
            raise self._damaged()
        text, self._at = self._content[self._at : end.start()], end.end()
        return text

    def _numbers(self, text: bytes, kind: np.dtype[Any]) -> NDArray[Any]:
        try:
            return np.fromstring(text.translate(NO_BRACKETS).strip(), kind.newbyteorder("="), sep=" ")
        except ValueError:
            raise self._damaged() from None

    def _damaged(self) -> UserError:
        return UserError(
            f"{self.path} is cut short, or is not as OpenFOAM's solvers write it. Write it again."
        )
