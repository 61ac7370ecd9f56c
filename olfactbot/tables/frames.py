"""A pandas DataFrame as a Table."""

from pathlib import Path

import numpy as np
import pandas as pd

from olfactbot.errors import UserError
from olfactbot.tables.cells import Spelling, name_key
from olfactbot.tables.opening import MAX_COLUMNS, MAX_ROWS
from olfactbot.tables.records import BREAK, GAP, Records
from olfactbot.tables.table import Table

NAME = Path("DataFrame")


def table_of(frame: pd.DataFrame, missing: frozenset[str]) -> Table:
    """Rows go by the index if it numbers them, and otherwise by their position from 0."""
    if not isinstance(frame, pd.DataFrame):
        raise UserError(f"A table must be a file's path or a pandas DataFrame, not {type(frame).__name__}.")
    if len(frame) > MAX_ROWS or frame.shape[1] > MAX_COLUMNS:
        raise UserError(f"{NAME} is over the limit of {MAX_ROWS:,} rows or {MAX_COLUMNS:,} columns.")
    if frame.empty:
        raise UserError(f"{NAME} is empty.")
    numbered = frame.index.dtype.kind in "iu" and frame.index.is_unique
    rows = frame.index.to_numpy(np.int64) if numbered else np.arange(len(frame))
    columns = [_column(label, values) for label, values in frame.items()]
    taken = {name_key(name) for name, _ in columns}
    for level, label in enumerate(frame.index.names):
        index = frame.index.get_level_values(level).to_series()
        if label is not None or index.dtype.kind in "mM":
            name, cells = _column("time" if label is None else label, index)
            columns += [(name, cells)] * (name_key(name) not in taken)
    records = Records.of(map(GAP.join, zip(*(cells for _, cells in columns), strict=True)))
    if not (filled := records.filled() & frame.notna().any(axis=1).to_numpy()).any():
        raise UserError(f"{NAME} is empty.")
    # Text in one column says nothing about the points in another's floats.
    spelling = Spelling(decimal=None, grouped=False, semicolons=False)
    return Table(NAME, [name for name, _ in columns], records[filled], rows[filled], spelling, missing)


def _column(label: object, values: pd.Series) -> tuple[str, list[str]]:
    """A column's name and cells, as a file would have them. Durations become seconds."""
    name = " ".join(map(str, label if isinstance(label, tuple) else [label])).strip()
    if values.dtype.kind == "m":
        name, values = name.removesuffix("_s") + "_s", values.dt.total_seconds()
    cells = values.astype(str).where(values.notna().to_numpy(), "").tolist()
    if values.dtype.kind == "O":
        cells = [cell.translate({ord("\n"): BREAK, ord("\r"): "", ord(GAP): " ", 0: ""}) for cell in cells]
    return name, cells
