"""Reading the first kind of journal: for each trial, NumPy arrays in the order of their seeds.

It has no checksums, so damage shows only as a row that no episode could have given.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from olfactbot.experiments.trials import ERROR
from olfactbot.messages import Outcome

LEAST, MOST = 1e-100, 1e12
"""A measure is 0, NaN or between these. Random bytes seldom are."""


def sound_rows(path: Path, like: np.ndarray) -> Iterator[np.ndarray]:
    """Those before the first sign of damage, less the last of them, in which the damage may have begun."""
    held = like[:0]
    for batch in _batches(path, like):
        sound = np.logical_and.accumulate(_possible(batch))
        rows = np.concatenate([held, batch[sound]])
        if len(rows) > 1:
            yield rows[:-1]
        held = rows[-1:]
        if not sound.all():
            return


def _batches(path: Path, like: np.ndarray) -> Iterator[np.ndarray]:
    with path.open("rb") as file:
        while True:
            batch = None
            with suppress(Exception):  # A damaged header may raise anything.
                batch = np.load(file)
            if not isinstance(batch, np.ndarray) or batch.ndim != 1 or _columns(batch) != _columns(like):
                return
            yield batch


def _columns(rows: np.ndarray) -> list[tuple[str, str]]:
    return [(name, rows.dtype[name].kind) for name in rows.dtype.names or ()]


def _possible(rows: np.ndarray) -> np.ndarray:
    possible = np.isin(rows["outcome"], [ERROR, *map(str, Outcome)])
    possible &= (rows["outcome"] == ERROR) == (rows["error"] != "")
    for values in (rows[name] for name, kind in _columns(rows) if kind != "U"):
        possible &= np.isnan(values) | (values == 0) | ((values > LEAST) & (values < MOST))
    return np.asarray(possible)
