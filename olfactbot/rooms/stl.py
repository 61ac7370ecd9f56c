"""STL meshes: the cells that their triangles touch are solid, and the air is what those enclose."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.ndimage import label

from olfactbot.arrays import Floats
from olfactbot.errors import UserError
from olfactbot.io.reading import reading
from olfactbot.rooms.room import Corner
from olfactbot.rooms.triangles import SNAP, mark
from olfactbot.rooms.voxels import AIR, MAX_VOXELS, OPENING, SOLID, Voxels

MAX_STL_BYTES = 500_000_000


def read_meshes(
    solids: Sequence[Path],
    openings: Sequence[Path] = (),
    cell_m: float = 0.1,
    air_point_m: Corner | None = None,
    unit_m: float = 1.0,
) -> Voxels:
    """The air is the space around `air_point_m`, or else the largest. `unit_m` is the files' unit."""
    if len(solids) > 1 and (inner := [path for path in solids if path.stem.lower().endswith("_inner")]):
        raise UserError(
            f"{inner[0]} is the air, as drawn for a CFD mesher, and not an obstacle. Leave it out."
        )
    meshes = [read_triangles(path) * unit_m for path in (*solids, *openings)]
    origin_m = np.array([min(mesh[..., axis].min() for mesh in meshes) for axis in range(3)]).round(6)
    size_m = np.array([max(mesh[..., axis].max() for mesh in meshes) for axis in range(3)]) - origin_m
    shape = np.maximum(np.ceil(size_m / cell_m - SNAP), 1)
    if math.prod(shape.tolist()) > MAX_VOXELS:
        raise UserError(
            f"{solids[0]}: a room of {' × '.join(f'{side:g}' for side in size_m)} m is over {MAX_VOXELS:,} "
            "cells. If it was drawn in millimetres, set unit_m = 0.001; if not, raise cell_m."
        )
    kinds = np.full(shape.astype(int), AIR, np.uint8)
    for mesh, kind in zip(
        meshes, [SOLID] * len(solids) + [*range(OPENING, OPENING + len(openings))], strict=True
    ):
        mark(kinds, (mesh - origin_m) / cell_m, kind)

    spaces, _ = label(kinds == AIR)
    if air_point_m is None:
        space = int(np.bincount(spaces[spaces > 0], minlength=1).argmax())
    else:
        cell = (np.array(air_point_m) - origin_m) // cell_m
        space = spaces[tuple(cell.astype(int))] if ((cell >= 0) & (cell < shape)).all() else 0
        if not space:
            raise UserError(
                f"air_point_m = {list(air_point_m)} is in a wall or outside {solids[0]}. Move it."
            )
    kinds[(kinds == AIR) & (spaces != space)] = SOLID
    return Voxels(origin_m, np.full(3, cell_m), kinds)


def read_triangles(path: Path) -> Floats:
    """Shape (triangles, 3 corners, xyz), from an ASCII or a binary file."""
    from trimesh.exchange.stl import load_stl

    with reading(path), path.open("rb") as file:
        if path.stat().st_size > MAX_STL_BYTES:
            raise UserError(f"{path} is over the {MAX_STL_BYTES // 10**6} MB limit. Export a coarser mesh.")
        try:
            loaded = load_stl(file)
            parts = loaded["geometry"].values() if "geometry" in loaded else [loaded]
            triangles = np.concatenate([part["vertices"][part["faces"]] for part in parts], dtype=float)
        except (ValueError, ImportError):
            triangles = np.empty(0)
    if not triangles.size or not np.abs(triangles).max() <= np.finfo(np.float32).max:
        raise UserError(f"{path} is not a whole STL file. Export it again.")
    return triangles
