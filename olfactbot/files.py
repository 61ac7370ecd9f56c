"""Writing results without losing any."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile

from olfactbot.errors import UserError

log = logging.getLogger(__name__)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a draft to write, with the same suffix; it replaces `path` only once it is whole."""
    # A link stays a link, and the file that it names is replaced.
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.stem}.{os.getpid()}{path.suffix}")
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def claim_file(path: Path, overwrite: bool = False) -> Path:
    """Check, before the work starts, that `path` can be written and would replace nothing unasked."""
    if path.exists() and not path.is_file():
        raise UserError(f"{path} is a {'folder' if path.is_dir() else 'device or a pipe'}. Give a file name.")
    if path.exists() and not overwrite:
        raise UserError(
            f"{path} already exists. Choose another `out`, or pass `overwrite=True` to replace it."
        )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise UserError(f"Cannot write in {path.parent}: {error.strerror}. Choose another `out`.") from error
    return path


def claim_folder(folder: Path, names: Sequence[str], overwrite: bool = False) -> Path:
    """`claim_file` for each of `names` in `folder`."""
    for name in names:
        claim_file(folder / name, overwrite)
    return folder


def set_aside(result: Path, extras: Mapping[str, str], inputs: Sequence[str | Path | None] = ()) -> None:
    """Before `result` is replaced, move its run's other files to a new folder, so that no two runs mix.

    They are not deleted, since they may hold readings, and a user's own table may look like one of them.

    Args:
        result: A file that every run of the command writes.
        extras: The names of files that only some runs write, each with a word from its header.
        inputs: Files that the new run has read, which stay.
    """
    read, stale = {Path(path).resolve() for path in inputs if path}, []
    for name, word in extras.items():
        if result.exists() and (path := result.with_name(name)).is_file() and path.resolve() not in read:
            with path.open("rb") as file:
                stale += [name] * (word.encode() in file.read(100_000))
    if stale:
        aside = _new_folder(result.parent, "earlier")
        for name in stale:
            result.with_name(name).rename(aside / name)
        log.warning("Moved the earlier run's %s to %s.", " and ".join(stale), aside)


@contextmanager
def run_folder(chosen: Path | None, label: str) -> Iterator[Path]:
    """Yield the user's chosen folder, or else a new `runs/<label>-<n>`, which goes again if left empty."""
    folder = chosen or _new_folder(Path("runs"), label)
    try:
        yield folder
    finally:
        if not chosen:
            with suppress(OSError):
                folder.rmdir()
                folder.parent.rmdir()


def _new_folder(parent: Path, label: str) -> Path:
    numbers = count(1)
    while True:
        folder = parent / f"{label}-{next(numbers)}"
        try:
            folder.mkdir(parents=True)
        except OSError as error:
            if os.path.lexists(folder):
                continue
            raise UserError(
                f"Cannot create {folder}: {error.strerror}. Choose a folder with `out`."
            ) from error
        return folder
