"""An OpenFOAM case, whole or decomposed."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from olfactbot.airflow.imports.cloud import Cloud
from olfactbot.airflow.imports.foam_files import FoamFile, stored
from olfactbot.airflow.imports.foam_mesh import TIME_NAME, Meshes, time_names
from olfactbot.arrays import Floats
from olfactbot.errors import UserError
from olfactbot.io.reading import reading

STEADY = re.compile(rb"ddtSchemes\s*\{[^}]*\bdefault\s+(bounded\s+)?(steadyState|localEuler)")
TURBULENCE = ("k", "epsilon", "nut")


def find_case(path: Path) -> Path | None:
    """The case that `path` names: its folder, a .foam file in it, or one of its time folders."""
    inside = path.suffix == ".foam" or TIME_NAME.fullmatch(path.name)
    folders = [path, path.parent] if inside else [path]
    return next((f for f in folders if (f / "constant/polyMesh").is_dir() or (f / "system").is_dir()), None)


class Case:
    """A steady case has one frame, its last. A transient one has a frame for each time after 0."""

    def __init__(self, folder: Path, path: Path) -> None:
        self._parts = sorted(part for part in folder.glob("processor*") if part.name[9:].isdecimal())
        whole, split = _times(folder), _times(self._parts[0]) if self._parts else []
        if path != folder and path.suffix != ".foam":
            self._parts, self._names = (
                [folder] if path.name in whole else self._parts or [folder],
                [path.name],
            )
        else:
            # A reconstructed case may lag behind its pieces.
            if max(map(float, whole), default=0) >= max(map(float, split), default=0):
                self._parts, split = [folder], whole
            self._names = [name for name in split if float(name) > 0]
            if not self._names:
                raise UserError(
                    f"{folder} has no U after time 0. Run its solver first, and reconstructPar if it writes "
                    "collated files."
                )
            if _is_steady(folder):
                self._names = self._names[-1:]
        self.times_s = [float(name) for name in self._names]

    def clouds(self) -> Iterator[Cloud]:
        """Each frame, at the cell centres of its own mesh."""
        pieces = [Meshes(part) for part in self._parts]
        for time in self._names:
            meshes, velocities_m_s = zip(*(piece.velocity(time) for piece in pieces), strict=True)
            folders, counts = [part / time for part in self._parts], list(map(len, velocities_m_s))
            turbulence = {
                name: np.concatenate([_scalars(f / name, n) for f, n in zip(folders, counts, strict=True)])
                for name in TURBULENCE
                if len(self._names) == 1 and stored(folders[0] / name)
            }
            points_m = np.vstack([mesh.centres_m for mesh in meshes])
            yield Cloud(folders[0] / "U", points_m, np.vstack(velocities_m_s), turbulence)


def _scalars(path: Path, cells: int) -> Floats:
    values = FoamFile(path).values(cells, 1)[:, 0]
    if len(values) != cells:
        raise UserError(f"{path} has {len(values):,} values, but U has {cells:,}. Delete it, or solve again.")
    return values


def _times(folder: Path) -> list[str]:
    return [name for name in time_names(folder) if stored(folder / name / "U")]


def _is_steady(folder: Path) -> bool:
    schemes = folder / "system/fvSchemes"
    with reading(schemes):
        return bool(STEADY.search(re.sub(rb"//.*", b"", schemes.read_bytes())))
