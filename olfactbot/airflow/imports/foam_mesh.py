"""An OpenFOAM case's meshes, and which of them a time's fields were solved on."""

import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from olfactbot.airflow.imports.foam_files import FoamFile, stored
from olfactbot.arrays import Bools, Floats, Ints
from olfactbot.errors import UserError
from olfactbot.io.reading import reading

TIME_NAME = re.compile(r"\d+(\.\d*)?(e[-+]?\d+)?")
MESH_FILES = ("points", "faces", "owner", "neighbour")
MAX_IMBALANCE = 0.1
"""The cells' net flux over their gross. A solver leaves next to none, and a renumbered mesh far more."""


class Mesh(NamedTuple):
    folder: Path
    centres_m: Floats
    owners: Ints
    neighbours: Ints
    """The cells on either side of each inner face."""
    enclosed: Bools
    """The cells that air can enter by inner faces alone."""

    def roughness_m_s(self, velocity_m_s: Floats) -> float:
        """The mean jump in velocity between neighbouring cells."""
        return float(np.abs(velocity_m_s[self.owners] - velocity_m_s[self.neighbours]).mean())

    def conserves(self, fluxes: Floats) -> bool:
        """Whether these fluxes through the inner faces leave each cell as they enter it."""
        if len(fluxes) != len(self.owners):
            return False
        cells, outflows = np.append(self.owners, self.neighbours), np.append(fluxes, -fluxes)
        net, gross = (np.bincount(cells, each, len(self.enclosed)) for each in (outflows, np.abs(outflows)))
        return not np.abs(net[self.enclosed]).sum() > MAX_IMBALANCE * gross[self.enclosed].sum()


class Meshes:
    """Those of a whole case, or of one processor's piece.

    A tool that changes the mesh writes the files that it changed under a new time. Each holds from then on.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._times = [time for time in time_names(folder) if (folder / time / "polyMesh").is_dir()]
        self._read = lru_cache(maxsize=3)(read_mesh)

    def velocity(self, time: str) -> tuple[Mesh, Floats]:
        """The mesh that this time was solved on, and the velocity in each of its cells."""
        file, meshes = FoamFile(self._folder / time / "U"), self._candidates(time)
        velocity_m_s = file.values(len(meshes[0].centres_m), 3)
        fitting = [mesh for mesh in meshes if len(mesh.centres_m) == len(velocity_m_s)]
        cure = "Restore the mesh that it was solved on, or run the solver again on the new one."
        if not fitting:
            raise UserError(
                f"{file.path} has {len(velocity_m_s):,} values, but the mesh has "
                f"{len(meshes[0].centres_m):,} cells in {meshes[0].folder}. {cure}"
            )
        # Renumbering keeps the count. Only the right numbering puts like velocities side by side.
        mesh = min(fitting, key=lambda m: m.roughness_m_s(velocity_m_s)) if fitting[1:] else fitting[0]
        fluxes = self._folder / time / "phi"
        if stored(fluxes) and not mesh.conserves(FoamFile(fluxes).values(len(mesh.owners), 1)[:, 0]):
            raise UserError(
                f"{fluxes.parent} was not solved on the mesh in {mesh.folder}: its fluxes, phi, do not "
                f"balance there. Was the mesh renumbered or made again since? {cure}"
            )
        return mesh, velocity_m_s

    def _candidates(self, time: str) -> list[Mesh]:
        """Latest first. A run that started before a mesh was written has ignored it, so older ones count."""
        times = ["constant", *(name for name in self._times if float(name) <= float(time))]
        folders = [self._folder / name / "polyMesh" for name in times]
        meshes: list[Mesh] = []
        while not meshes or any(stored(folder / "faces") for folder in folders):
            files = [
                next((f / name for f in reversed(folders) if stored(f / name)), folders[0] / name)
                for name in MESH_FILES
            ]
            meshes.append(self._read(*files))
            if meshes[-1].folder.parent.name == time:
                break
            folders = folders[: folders.index(meshes[-1].folder)]
        return meshes


def read_mesh(points: Path, faces: Path, owner: Path, neighbour: Path) -> Mesh:
    """Read a mesh from its four files. A cell's centre is the mean of its faces' middles."""
    points_m, (starts, corners) = FoamFile(points).points(), FoamFile(faces).faces()
    owners, neighbours = FoamFile(owner).labels(), FoamFile(neighbour).labels()
    try:
        cells = np.append(owners, neighbours)
        if len(owners) != len(starts) - 1 or cells.max() > len(cells):
            raise IndexError
        faces_m = [np.add.reduceat(along[corners], starts[:-1]) / np.diff(starts) for along in points_m.T]
        sums = [np.bincount(cells, np.append(along, along[: len(neighbours)])) for along in faces_m]
    except (IndexError, ValueError):
        folders = " and ".join(sorted({str(file.parent) for file in (points, faces, owner, neighbour)}))
        raise UserError(f"The files in {folders} do not belong to one mesh. Make it again.") from None
    centres_m = np.column_stack(sums) / np.maximum(np.bincount(cells), 1)[:, None]
    outer_faces = np.bincount(owners[len(neighbours) :], minlength=len(centres_m))
    # In a 2-D case every cell has a front and a back, which carry nothing.
    enclosed = outer_faces == (2 if outer_faces.min() == 2 else 0)
    return Mesh(faces.parent, centres_m, owners[: len(neighbours)], neighbours, enclosed)


def time_names(folder: Path) -> list[str]:
    """The names of a case's time folders, earliest first."""
    with reading(folder):
        return sorted((f.name for f in folder.iterdir() if TIME_NAME.fullmatch(f.name)), key=float)
