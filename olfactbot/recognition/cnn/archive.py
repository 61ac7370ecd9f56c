"""Datasets, models and checkpoints are NPZ files of plain arrays, which name their kind and its version."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from olfactbot.errors import UserError
from olfactbot.files import atomic
from olfactbot.io.archives import read_arrays
from olfactbot.io.versions import check_version

VERSION = 1
MAX_BYTES = 500_000_000
MADE_BY = {"dataset": "dataset", "model": "train", "checkpoint": "train"}

Arrays = dict[str, np.ndarray]


def save(path: Path, kind: str, arrays: Mapping[str, Any]) -> None:
    # Given a path, NumPy would add a suffix of its own.
    with atomic(path) as draft, draft.open("wb") as file:
        np.savez(file, format=f"olfactbot cnn {kind}", version=VERSION, **arrays)


def is_kind(arrays: Arrays, kind: str) -> bool:
    return str(arrays.get("format")) == f"olfactbot cnn {kind}"


@contextmanager
def opened(path: Path, kind: str) -> Iterator[Arrays]:
    """Yield the arrays. If building something from them fails, the file is damaged."""
    cure = f"Make one with `olfactbot cnn {MADE_BY[kind]}`."
    arrays = read_arrays(path, MAX_BYTES, f"is not a whole {kind}. {cure}")
    if not is_kind(arrays, kind):
        raise UserError(f"{path} is not a {kind} of the localisation CNN. {cure}")
    check_version(path, arrays.get("version"), VERSION)
    try:
        if not all(np.isfinite(array).all() for array in arrays.values() if array.dtype.kind == "f"):
            raise ValueError("a number is not finite")
        yield arrays
    except UserError:
        raise
    except (LookupError, ValueError, TypeError, RuntimeError) as error:
        raise UserError(f"{path} is damaged ({error!s:.80}). {cure}") from None


def prefixed(prefix: str, arrays: Mapping[str, Any]) -> dict[str, Any]:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def part(prefix: str, arrays: Arrays) -> Arrays:
    """The reverse of `prefixed`."""
    return {name.partition(".")[2]: array for name, array in arrays.items() if name.startswith(f"{prefix}.")}
