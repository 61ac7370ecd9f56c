"""The rows of a run so far, on disk, so that memory stays flat and an interrupted run can go on.

Each trial has a file with a line for each batch of rows, in the order in which they were finished. A line's
checksum also covers the plan and the trial's number, so rows count only where they were written, and whole.
"""

import io
import json
import logging
import shutil
import weakref
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, NamedTuple

import numpy as np
from filelock import FileLock, Timeout

from olfactbot.errors import UserError
from olfactbot.files import atomic

FOLDER, PLAN = "unfinished", "plan.json"
BLOCK_ROWS = 10_000

Plan = dict[str, Any]

log = logging.getLogger(__name__)


class _Line(NamedTuple):
    first: int
    stop: int
    position: int
    """In the file."""


class Journal:
    """Episodes are numbered from 0 within each trial. One that hung is run again if `hang_s` has grown."""

    def __init__(self, folder: Path, plan: Plan, hang_s: float) -> None:
        self._folder, self._hang_s = folder, hang_s
        self._plan_sum = zlib.crc32(json.dumps(plan, sort_keys=True).encode())

    def append(self, trial: int, first: int, rows: np.ndarray, hung: bool = False) -> None:
        np.save(saved := io.BytesIO(), rows, allow_pickle=False)
        hung_s = self._hang_s if hung else float("inf")
        text = f"{first} {first + len(rows)} {hung_s} ".encode() + b64encode(
            zlib.compress(saved.getvalue(), 1)
        )
        with self._path(trial).open("ab") as file:
            # The first line break parts this from a line that a crash cut short.
            file.write(b"\n%s %s\n" % (self._checksum(trial, text), text))

    def missing(self, trial: int, count: int) -> list[range]:
        """The episodes, of `count`, that are still to be run."""
        lines, damaged = self._lines(trial)
        if damaged:
            log.warning("%s is damaged. The episodes that it lost are run again.", self._path(trial))
        gaps, reached = [], 0
        for line in [*lines, _Line(count, count, 0)]:
            gaps.append(range(reached, line.first))
            reached = max(reached, line.stop)
        return [gap for gap in gaps if gap]

    def blocks(self, trial: int, count: int) -> Iterator[np.ndarray]:
        """All `count` rows, in order and in blocks of one size, so that no sum depends on the batching."""
        held, length = [], 0
        for batch in self._batches(trial, count):
            held.append(batch)
            length += len(batch)
            while length >= BLOCK_ROWS:
                rows = np.concatenate(held)
                yield rows[:BLOCK_ROWS]
                held, length = [rows[BLOCK_ROWS:]], length - BLOCK_ROWS
        if length:
            yield np.concatenate(held)

    def has_rows(self) -> bool:
        """Whether any were written under this plan, whatever has become of the plan's own file."""
        return any(self._lines(int(path.stem))[0] for path in _row_files(self._folder))

    def keep(self) -> None:
        """Move a finished run's rows to a temporary folder, which lasts while a result refers to them."""
        # The results are written, so a full disk here must not fail the run.
        with suppress(OSError):
            paths, self._folder = _row_files(self._folder), Path(mkdtemp(prefix="olfactbot-"))
            weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
            for path in paths:
                shutil.move(path, self._folder)

    def _path(self, trial: int) -> Path:
        return self._folder / f"{trial}.rows"

    def _checksum(self, trial: int, text: bytes) -> bytes:
        return b"%08x" % zlib.crc32(text, zlib.crc32(b"%d" % trial, self._plan_sum))

    def _lines(self, trial: int) -> tuple[list[_Line], bool]:
        """The sound lines in the order of their episodes, and whether there were others."""
        lines, damaged, position = [], False, 0
        with suppress(FileNotFoundError), self._path(trial).open("rb") as file:
            for line in file:
                checksum, _, text = line.rstrip(b"\n").partition(b" ")
                if checksum == self._checksum(trial, text):
                    first, stop, hung_s, _ = text.split(b" ")
                    if float(hung_s) >= self._hang_s:
                        lines.append(_Line(int(first), int(stop), position))
                elif line != b"\n":
                    damaged = True
                position += len(line)
        # Of two lines for one episode, the later counts.
        return sorted(lines, key=lambda line: (line.first, -line.position)), damaged

    def _batches(self, trial: int, count: int) -> Iterator[np.ndarray]:
        reached = 0
        for line in self._lines(trial)[0]:
            if line.first <= reached < line.stop:
                with self._path(trial).open("rb") as file:
                    file.seek(line.position)
                    saved = zlib.decompress(b64decode(file.readline().split()[-1]))
                yield np.load(io.BytesIO(saved))[reached - line.first :]
                reached = line.stop
        if reached < count:
            raise UserError(
                f"{self._path(trial)} was damaged during the run. Repeat the run with the same `out`, to "
                "run the lost episodes again."
            )


@contextmanager
def open_journal(out: Path, plan: Mapping[str, Any], hang_s: float, overwrite: bool) -> Iterator[Journal]:
    """Take up the journal in `out` if it has the same plan. It goes once the run is whole."""
    folder, wanted = out / FOLDER, json.loads(json.dumps(plan))
    journal = Journal(folder, wanted, hang_s)
    if folder.is_file() or (any(folder.glob("[!.]*")) and not (_saved_plan(folder) or journal.has_rows())):
        raise UserError(
            f"{folder} is in the way: it is not ours, or its {PLAN} is damaged. Move it, or choose another "
            "`out`."
        )
    folder.mkdir(exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout:
        raise UserError(f"Another run is writing in {out}. Wait for it, or choose another `out`.") from None
    finished = False
    try:
        with lock:
            if (found := _saved_plan(folder)) != wanted and not journal.has_rows():
                _clear(folder, found, wanted, overwrite)
            with atomic(folder / PLAN) as draft:
                draft.write_text(json.dumps(wanted))
            yield journal
            finished = True
    finally:
        if finished or not _row_files(folder):
            shutil.rmtree(folder)


def _row_files(folder: Path) -> list[Path]:
    """Those of any version. The first kept .npy files."""
    return [path for path in folder.glob("*") if path.suffix in (".rows", ".npy") and path.stem.isdecimal()]


def _saved_plan(folder: Path) -> Plan:
    """Empty unless the folder is a journal, which alone may be deleted."""
    with suppress(OSError, ValueError):
        match json.loads((folder / PLAN).read_bytes()):
            case {"format": _, "version": _, "scenarios": _} as plan:
                return plan
    return {}


def _clear(folder: Path, found: Plan, wanted: Plan, overwrite: bool) -> None:
    stale = _row_files(folder)
    if stale and not overwrite:
        changed = [key for key in wanted | found if found.get(key) != wanted.get(key)]
        problem = (
            f"of another release of olfactbot ({found.get('version')}), whose episodes may end differently. "
            "Finish it with that release"
            if {"format", "version"} & set(changed)
            else f"that differs in: {', '.join(changed)}. Repeat its command to resume it"
        )
        raise UserError(
            f"{folder.parent} holds an unfinished run {problem}, choose another `out`, or pass "
            "`overwrite=True` to start afresh."
        )
    for path in stale:
        path.unlink()
