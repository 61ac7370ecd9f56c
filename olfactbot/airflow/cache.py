"""Solving each room once: winds and tables of gas are kept on disk, under a digest of their inputs."""

import hashlib
import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path

from olfactbot.airflow.domain import solver_grid
from olfactbot.airflow.field import WindField
from olfactbot.airflow.settings import Airflow
from olfactbot.airflow.solution import Convergence, Solution
from olfactbot.arrays import Floats
from olfactbot.files import atomic
from olfactbot.rooms.grid import Grid
from olfactbot.rooms.room import Room

FORMAT = 1
MAX_CACHE_BYTES = 2 * 10**9
SOLVER_SOURCES = ("rans/*.py", "lattice.py", "multigrid.py", "projection.py", "stencil.py", "wind.py")
TRANSPORT_SOURCES = (*SOLVER_SOURCES, "../dispersion/*.py", "../rooms/*.py")
UNREADABLE = (OSError, ValueError, KeyError, EOFError, RuntimeError, BadZipFile)
CELL_ARRAYS = ("velocity_m_s", "k_m2_s2", "epsilon_m2_s3", "eddy_viscosity_m2_s")

log = logging.getLogger(__name__)


def cache_folder() -> Path:
    return Path(os.environ.get("OLFACTBOT_CACHE") or user_cache_path("olfactbot")) / "airflow"


def solve_room(room: Room, settings: Airflow, report: Callable[[float, str], None] | None = None) -> Solution:
    """The room's converged wind, from the cache if it is there. Raises NotConverged."""
    grid = solver_grid(room, settings)
    path = _path_for(grid, settings.model_dump(exclude={"max_iterations"}), (), SOLVER_SOURCES)
    with _turn_at(path):
        with suppress(*UNREADABLE):
            saved = _load(path)
            arrays = {name: saved[name] for name in CELL_ARRAYS}
            field = WindField(grid, **arrays, face_velocities_m_s=tuple(saved[name] for name in "uvw"))
            iterations, residual, smoothing_m_s = saved["convergence"].tolist()
            return Solution(field, Convergence(int(iterations), residual, smoothing_m_s), cached=True)

        from olfactbot.airflow.rans.solver import solve

        if report is None:
            log.warning(f"Solving the airflow on {grid.solid.size:,} cells. It will be kept for next time.")
        solution = solve(grid, settings, report)
        _save(path, convergence=solution.convergence, **_arrays_of(solution.field))
        return solution


def solved_wind(
    room: Room, settings: Airflow, report: Callable[[float, str], None] | None = None
) -> WindField:
    return solve_room(room, settings, report).field


def kept_table(wind: WindField, points_m: Sequence[Floats], compute: Callable[[], Floats]) -> Floats:
    """What `compute` gives, which must depend only on how gas travels in this wind between these points."""
    path = _path_for(
        wind.grid,
        "table",
        [*(a for a in _arrays_of(wind).values() if a is not None), *points_m],
        TRANSPORT_SOURCES,
    )
    with _turn_at(path):
        with suppress(*UNREADABLE):
            return _load(path)["table"]
        table = compute()
        _save(path, table=table)
        return table


def _arrays_of(field: WindField) -> dict[str, Any]:
    arrays = {name: getattr(field, name) for name in CELL_ARRAYS}
    return arrays | dict(zip("uvw", field.face_velocities_m_s or (), strict=True))


def _path_for(grid: Grid, settings: object, arrays: Sequence[Floats], sources: Sequence[str]) -> Path:
    digest = hashlib.sha256(repr((FORMAT, grid.shape, grid.openings, grid.outdoors, settings)).encode())
    for array in (*grid.edges_m, grid.solid, *arrays):
        digest.update(array.tobytes())
    for pattern in sources:
        for source in sorted(Path(__file__).parent.glob(pattern)):
            digest.update(source.read_bytes())
    return cache_folder() / f"{digest.hexdigest()[:32]}.npz"


@contextmanager
def _turn_at(path: Path) -> Iterator[None]:
    """Workers that want the same file wait for the first. A read-only folder still serves."""
    with ExitStack() as held:
        with suppress(OSError):
            held.enter_context(FileLock(path.with_suffix(".lock")))
        yield


def _load(path: Path) -> dict[str, Any]:
    with path.open("rb") as file, np.load(file) as saved:
        arrays = dict(saved)
    with suppress(OSError):
        path.touch()
    return arrays


def _save(path: Path, **arrays: Any) -> None:
    try:
        with atomic(path) as draft:
            np.savez(draft, format=FORMAT, **arrays)
        _trim(path.parent)
    except OSError as error:
        log.warning(f"Cannot keep the wind in {path.parent}: {error.strerror}. Set OLFACTBOT_CACHE.")


def _trim(folder: Path) -> None:
    """Drop the winds that have gone longest unused, until the rest fit."""
    winds = sorted(folder.glob("[0-9a-f]" * 32 + ".npz"), key=lambda wind: -wind.stat().st_mtime_ns)
    totals = np.cumsum([wind.stat().st_size for wind in winds])
    for wind, total in zip(winds[1:], totals[1:], strict=True):
        if total > MAX_CACHE_BYTES:
            wind.unlink(missing_ok=True)
