"""Opening users' files."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from olfactbot.errors import UserError


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn a failure to open or read `path` into a message."""
    try:
        yield
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror or error}.") from error


def read_json(path: Path, max_bytes: int, cure: str) -> dict[str, Any]:
    """The object in a file that we once wrote. `cure` ends each refusal."""
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
        if len(content) > max_bytes:
            raise ValueError(f"it is over the limit of {max_bytes // 10**6} MB")
        if not isinstance(values := json.loads(content), dict):
            raise ValueError("it holds no JSON object")
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. {cure}") from error
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is damaged, or another kind of file ({error}). {cure}") from error
    return values
