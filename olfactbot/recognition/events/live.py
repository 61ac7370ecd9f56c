"""Following a log as it is written. Its latest lines go through the table reader, under the file's header."""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from olfactbot.errors import UserError
from olfactbot.locating.feeds import LONGEST_LINE_BYTES, growing_file
from olfactbot.recognition.events.examples import File
from olfactbot.recognition.events.log import Log, log_of
from olfactbot.recognition.events.model import Model
from olfactbot.recognition.events.timeline import Timeline
from olfactbot.tables import read_table
from olfactbot.tables.cells import name_key
from olfactbot.tables.notices import say

# Enough for the reader to tell the header from the rows, and for the rate to show.
FIRST_LINES = 8

Line = tuple[int, str]
"""Its number in the file, and its text."""


def follow(model: Model, path: File, missing: Iterable[str | float] = ()) -> Iterator[Timeline]:
    """Read the log from its start, and wait for more for ever. Yields the timeline whenever rows arrive."""
    follower = Follower(model, Path(path), missing)
    with closing(growing_file(Path(path))) as feed:
        for chunk in feed:
            if follower.feed(chunk):
                yield follower.timeline


class Follower:
    """Takes a log's bytes in pieces of any size. It keeps one window of rows, however long it runs."""

    def __init__(self, model: Model, path: Path, missing: Iterable[str | float] = ()) -> None:
        self.timeline = Timeline(model)
        self._model, self._path, self._missing = model, path, [*missing, *model.missing]
        self._rest, self._count = b"", 0
        self._header: list[Line] = []
        self._opening: list[Line] = []
        self._last_window: list[Line] = []
        self._log: Log | None = None

    def feed(self, chunk: bytes) -> bool:
        """Whether any row was read. A line counts once its end has arrived."""
        texts = (self._rest + chunk).splitlines(keepends=True)
        self._rest = texts.pop() if texts and not texts[-1].endswith(b"\n") else b""
        if len(self._rest) > LONGEST_LINE_BYTES:
            raise UserError(f"{self._path} has no line breaks. Only a text log can be followed.")
        numbered = enumerate(
            (text.decode("utf-8-sig", "replace").rstrip("\r\n") for text in texts), self._count + 1
        )
        lines = [(number, text) for number, text in numbered if text.strip()]
        self._count += len(texts)
        cuts = [0, *(n for n, (_, text) in enumerate(lines) if self._is_new_header(text)), len(lines)]
        for part, (first, last) in enumerate(pairwise(cuts)):
            if part and self._log is not None:
                self._header, self._last_window, self._log = [], [], None
            (self._begin if self._log is None else self._take)(lines[first:last])
        return bool(lines) and self._log is not None

    def _is_new_header(self, text: str) -> bool:
        """A logger that starts a new file may put the columns in another order."""
        inputs = self._model.columns.inputs
        if inputs[0] not in text or any(text == known for _, known in self._header):
            return False
        return set(map(name_key, inputs)) <= set(map(name_key, re.split(r"[,;\t|]", text)))

    def _begin(self, lines: list[Line]) -> None:
        self._header += lines
        if not lines or len(self._header) < FIRST_LINES:
            return
        table = read_table(self._path, self._missing, text="\n".join(text for _, text in self._header))
        if len(table) < FIRST_LINES:
            return
        first, lines = table.rows[0] - 1, self._header
        opening = table.select(np.arange(len(table)) < FIRST_LINES)
        self._header, self._log = lines[:first], log_of(opening, self._model.columns_in(table), sort=False)
        self._model.check_rate(self._log)
        self._opening = lines[first : first + 1]
        self._take(lines[first:])

    def _take(self, lines: list[Line]) -> None:
        """A garbled line must not end the watch, so a batch that cannot be read is halved to find it."""
        if not lines:
            return
        # A first date of 31/03 shows how to read 01/04 as well.
        known = [
            line for line in self._opening if self._last_window and line not in self._last_window
        ] + self._last_window
        try:
            log = self._read([*self._header, *known, *lines])
        except UserError as error:
            if len(lines) == 1:
                say(f"{error} Left out row {lines[0][0]}.")
            else:
                self._take(lines[: len(lines) // 2])
                self._take(lines[len(lines) // 2 :])
            return
        self.timeline.add(log, self._model.classify(log, len(known) - self._model.window + 1))
        texts = dict([*known, *lines])
        self._last_window = [
            (number, texts[number]) for number in log.table.rows[-self._model.window :].tolist()
        ]

    def _read(self, lines: list[Line]) -> Log:
        assert self._log is not None
        with _quiet():
            table = read_table(self._path, self._missing, text="\n".join(text for _, text in lines))
        table = replace(table, rows=np.array([number for number, _ in lines])[table.rows - 1])
        columns = self._log.columns
        tick_s = self._model.tick_s if columns.clock == self._model.columns.clock else None
        return log_of(table, columns, tick_s, sort=False)


@contextmanager
def _quiet() -> Iterator[None]:
    """The reader would remark on the same title at every line."""
    logger = logging.getLogger("olfactbot.tables")
    logger.disabled, was = True, logger.disabled
    try:
        yield
    finally:
        logger.disabled = was
