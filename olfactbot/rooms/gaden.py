"""GADEN's OccupancyGrid3D.csv, whose layout its text wind files share."""

import math
import warnings
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TextIO

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.errors import UserError
from olfactbot.io.reading import reading
from olfactbot.rooms.voxels import AIR, MAX_VOXELS, OPENING, SOLID, Voxels

OCCUPANCY_NAME = "OccupancyGrid3D.csv"
HEADER = (("#env_min(m)", 3), ("#env_max(m)", 3), ("#num_cells", 3), ("#cell_size(m)", 1))
MAX_LINE = 1_000_000


def lines_of(file: TextIO) -> Iterator[str]:
    """Those that are not blank, in pieces so that a file of another kind cannot fill the memory."""
    return filter(str.strip, iter(partial(file.readline, MAX_LINE), ""))


def read_occupancy(path: Path) -> Voxels:
    with reading(path), path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = lines_of(file)
        # The upper corner is of no use: GADEN rounds the counts up.
        origin_m, _, counts, (cell_m,) = (_header(path, next(lines, ""), *line) for line in HEADER)
        if (counts < 1).any() or (counts % 1).any() or cell_m <= 0:
            raise UserError(f"{path}: #num_cells must be whole numbers, and with #cell_size above 0.")
        if math.prod(counts.tolist()) > MAX_VOXELS:
            raise UserError(f"{path} is over the limit of {MAX_VOXELS:,} cells. Use larger cells.")
        kinds = read_layers(path, lines, tuple(map(int, counts)), np.float32)
    if (strange := kinds[(kinds != AIR) & (kinds != SOLID) & (kinds != OPENING)]).size:
        raise UserError(
            f"{path} has a cell marked {strange[0]:g}. Use 0 for free, 1 for solid and 2 for an outlet."
        )
    return Voxels(origin_m, np.full(3, cell_m), kinds.astype(np.uint8))


def read_layers(path: Path, lines: Iterable[str], shape: tuple[int, ...], dtype: type[np.floating]) -> Floats:
    """Values with the shape (nx, ny, nz), from a block for each z, of a line for each x that runs along y."""
    nx, ny, nz = shape
    expected = f"the occupancy grid's {nx} × {ny} × {nz} cells need {nx * nz} lines of {ny} numbers"
    try:
        with warnings.catch_warnings(action="ignore"):
            rows = np.loadtxt(lines, dtype, comments=";", ndmin=2, max_rows=2 * nx * nz)
    except ValueError as error:
        raise UserError(f"{path}: {str(error).partition(';')[0].rstrip('.')}; {expected}.") from None
    if rows.shape != (nx * nz, ny):
        raise UserError(f"{path} has {len(rows)} lines of {rows.shape[1]} numbers, but {expected}.")
    return np.ascontiguousarray(rows.reshape(nz, nx, ny).transpose(1, 2, 0))


def _header(path: Path, line: str, label: str, count: int) -> Floats:
    try:
        numbers = np.array(line.split()[1:], float)
    except ValueError:
        numbers = np.empty(0)
    if len(numbers) != count or not np.isfinite(numbers).all():
        raise UserError(
            f"{path} is not a GADEN occupancy grid: in place of {line.strip()[:40]!r}, its header needs "
            f"{label} and {count} number{'s' * (count > 1)}, separated by spaces."
        )
    return numbers
