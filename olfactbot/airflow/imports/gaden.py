"""GADEN's gridded winds. None states its own size: that comes from the occupancy grid."""

import math
import re
from pathlib import Path

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.errors import UserError
from olfactbot.io.reading import reading
from olfactbot.rooms.gaden import OCCUPANCY_NAME, lines_of, read_layers, read_occupancy
from olfactbot.rooms.grid import Grid
from olfactbot.rooms.room import Room
from olfactbot.rooms.voxels import AIR

COMPONENTS = ("_U", "_V", "_W")
BINARY_MARK = (999).to_bytes(4, "little")


def is_gaden(path: Path) -> bool:
    return path.name.endswith(COMPONENTS) or bool(re.search(r"_\d+$", path.name))


def gaden_grid(wind_path: Path, occupancy: Path | None, room: Room) -> Grid:
    """The cells of `occupancy`, or of the occupancy file beside or above the wind, with the room's boxes."""
    nearby = (folder / OCCUPANCY_NAME for folder in wind_path.absolute().parents[:3])
    occupancy = occupancy or next(filter(Path.is_file, nearby), None)
    if not occupancy:
        raise UserError(
            f"{wind_path} is a GADEN wind, which does not state its own size. Put its {OCCUPANCY_NAME} "
            "beside it, or import the room from that file."
        )
    voxels = read_occupancy(occupancy)
    axes = zip(voxels.origin_m, voxels.cell_m, voxels.kinds.shape, strict=True)
    edges_m = tuple((low + cell * np.arange(count + 1)).round(9) for low, cell, count in axes)
    low_m, high_m = np.transpose([(edges[0], edges[-1]) for edges in edges_m])
    if (room.low_m < low_m - 2 * voxels.cell_m).any() or (room.high_m > high_m + 2 * voxels.cell_m).any():
        raise UserError(
            f"{wind_path} runs from {low_m.tolist()} to {high_m.tolist()}, but the room runs from "
            f"{list(room.low_m)} to {list(room.high_m)}. Import the room too, from {occupancy}."
        )
    solid = voxels.kinds != AIR
    spans = ((room.boxes_m.reshape(-1, 3) - voxels.origin_m) / voxels.cell_m).round().clip(min=0).astype(int)
    for i, j, k, to_i, to_j, to_k in spans.reshape(-1, 6).tolist():
        solid[i:to_i, j:to_j, k:to_k] = True
    return Grid(edges_m, solid, room.openings, room.outdoors)


def read_gaden_wind(path: Path, shape: tuple[int, ...]) -> Floats:
    """Shape (nx, ny, nz, 3), from a whole frame's file or from any one of its _U, _V and _W files."""
    if path.name.endswith(COMPONENTS):
        return np.stack(
            [_component(path.with_name(path.name[:-2] + end), shape) for end in COMPONENTS], axis=-1
        )
    cells = math.prod(shape)
    with reading(path):
        size = path.stat().st_size
        # In the binary files x varies fastest.
        if size == 8 + 12 * cells:
            return np.fromfile(path, "<f4", offset=8).reshape(*shape[::-1], 3).transpose(2, 1, 0, 3)
        if size - 24 * cells in (0, 4, 8):
            return np.fromfile(path, "<f8", offset=size - 24 * cells).reshape(3, *shape[::-1]).T
    raise _wrong_size(path, shape)


def _component(path: Path, shape: tuple[int, ...]) -> Floats:
    with reading(path), path.open("rb") as file:
        if file.read(len(BINARY_MARK)) != BINARY_MARK:
            with path.open(encoding="utf-8-sig", errors="replace") as text:
                return read_layers(path, lines_of(text), shape, np.float64)
        if path.stat().st_size != len(BINARY_MARK) + 8 * math.prod(shape):
            raise _wrong_size(path, shape)
        return np.fromfile(file, "<f8").reshape(shape[::-1]).T


def _wrong_size(path: Path, shape: tuple[int, ...]) -> UserError:
    return UserError(
        f"{path} is the wrong size for a GADEN wind on {' × '.join(map(str, shape))} cells. Use the "
        "occupancy grid that it was made with."
    )
