"""The one call that imports a wind, whatever wrote it."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from olfactbot.airflow.faces import FaceWind
from olfactbot.airflow.field import WindField, at_centres
from olfactbot.airflow.frames import FramedWind, time_shares
from olfactbot.airflow.imports.anemometer import anemometer_log
from olfactbot.airflow.imports.cloud import Cloud, cloud_field, cloud_grid, say
from olfactbot.airflow.imports.files import frame_files
from olfactbot.airflow.imports.gaden import gaden_grid, is_gaden, read_gaden_wind
from olfactbot.airflow.imports.openfoam import Case, find_case
from olfactbot.airflow.imports.openings import fitted_openings, through_flow_m3_s
from olfactbot.airflow.imports.paraview import table_cloud
from olfactbot.airflow.projection import Balancer
from olfactbot.airflow.wind import UniformWind, Wind
from olfactbot.arrays import Floats
from olfactbot.errors import UserError
from olfactbot.rooms.room import Room, check_places
from olfactbot.tables import read_table
from olfactbot.timeline import Timeline

MAX_SPEED_M_S = 150.0
MAX_CELLS_IN_ALL_FRAMES = 100_000_000
FRAME_IMBALANCE = 1e-2
MAX_BALANCING = 0.5
"""The share of the wind, as an RMS, that balancing it against the room's walls may change."""


@dataclass(frozen=True, eq=False)
class ImportedWind:
    room: Room
    """With the inlets that the wind shows."""
    wind: Wind
    field: WindField | None
    """The mean over time, on a grid. A wind that is the same everywhere has none."""
    average: Wind
    """The mean over time, as a steady wind."""


def import_wind(
    path: str | Path,
    room: Room,
    *,
    frame_s: float = 1.0,
    loop: bool = True,
    cell_m: float | None = None,
    occupancy: Path | None = None,
) -> ImportedWind:
    """Read an OpenFOAM case, ParaView CSV or GADEN wind. `frame_s` spaces frames that carry no times."""
    path = Path(path)
    named = path.parent if path.name in ("U", "U.gz") else path
    if folder := find_case(named):
        case = Case(folder, named)
        return _gridded(path, room, _from_clouds(case.clouds(), room, cell_m), case.times_s, loop)
    files = frame_files(path)
    times_s = [frame_s * number for number in range(len(files))]
    if is_gaden(files[0]):
        return _gridded(path, room, _from_gaden(files, room, occupancy), times_s, loop)
    first = read_table(files[0])
    if log := anemometer_log(first, frame_s):
        if len(files) > 1:
            raise UserError(f"{path} holds {len(files)} anemometer logs. Name one, or join them.")
        _check_speeds(path, log.velocity_m_s)
        wind = FramedWind(list(map(_uniform, log.velocity_m_s.tolist())), Timeline(log.times_s, loop))
        return ImportedWind(room, wind, None, _uniform(time_shares(log.times_s, loop) @ log.velocity_m_s))
    tables = enumerate(chain([first], map(read_table, files[1:])))
    clouds = (table_cloud(table, report=number == 0) for number, table in tables)
    return _gridded(path, room, _from_clouds(clouds, room, cell_m), times_s, loop)


def _uniform(velocity_m_s: Iterable[float]) -> UniformWind:
    u, v, w = map(float, velocity_m_s)
    return UniformWind(math.hypot(u, v), math.atan2(v, u), w)


def _from_clouds(clouds: Iterator[Cloud], room: Room, cell_m: float | None) -> Iterator[WindField]:
    grid = None
    for number, cloud in enumerate(clouds):
        _check_speeds(cloud.path, cloud.velocity_m_s)
        check_places(str(cloud.path), cloud.points_m)
        grid = grid or cloud_grid(cloud, room, cell_m)
        yield cloud_field(cloud, grid, report=number == 0)


def _from_gaden(files: Sequence[Path], room: Room, occupancy: Path | None) -> Iterator[WindField]:
    grid = gaden_grid(files[0], occupancy, room)
    for file in files:
        velocity_m_s = np.where(grid.solid[..., None], 0.0, read_gaden_wind(file, grid.shape).astype(float))
        _check_speeds(file, velocity_m_s)
        yield WindField(grid, velocity_m_s)


def _gridded(
    path: Path, room: Room, frames: Iterator[WindField], times_s: Sequence[float], loop: bool
) -> ImportedWind:
    velocities_m_s = []
    for field in frames:
        if len(times_s) * field.grid.solid.size > MAX_CELLS_IN_ALL_FRAMES:
            raise UserError(
                f"{path}: {len(times_s):,} frames of {field.grid.solid.size:,} cells are over the limit of "
                f"{MAX_CELLS_IN_ALL_FRAMES:,} cells in all. Use fewer frames or larger cells."
            )
        velocities_m_s.append(field.velocity_m_s.astype(np.float32))
    if len(times_s) > 1:
        if not velocities_m_s[0].any():
            say(f"{path}: left out the first frame.")
            velocities_m_s, times_s = velocities_m_s[1:], times_s[1:]
        parts_m_s = map(np.multiply, time_shares(times_s, loop), velocities_m_s)
        field = WindField(field.grid, sum(parts_m_s, np.zeros(field.velocity_m_s.shape)))

    room = replace(room, openings=fitted_openings(field))
    field = replace(field, grid=replace(field.grid, openings=room.openings))
    balance = Balancer(field.grid)
    mean = balance(field)
    _check_fit(path, mean)
    average = FaceWind(mean)
    if len(times_s) == 1:
        return ImportedWind(room, average, mean, average)
    winds = [FaceWind(balance(WindField(mean.grid, velocities_m_s.pop(0)), FRAME_IMBALANCE)) for _ in times_s]
    return ImportedWind(room, FramedWind(winds, Timeline(times_s, loop)), mean, average)


def _check_fit(path: Path, field: WindField) -> None:
    """Refuse a wind that does not fit its room, since balancing has turned it into another."""
    grid = field.grid
    has_outlet = grid.outdoors or any(opening.lets_out for opening in grid.openings)
    if not has_outlet and (flow_m3_s := through_flow_m3_s(field)):
        raise UserError(
            f"{path} carries about {flow_m3_s:.2g} m³/s of air through the room, which has no outlet. Add "
            "its doors and windows to room.openings, or set room.outdoors = true."
        )
    after_m_s = at_centres(field.face_velocities_m_s or ())
    change, size = np.linalg.norm(after_m_s - field.velocity_m_s), np.linalg.norm(field.velocity_m_s)
    if change > MAX_BALANCING * size:
        raise UserError(
            f"{path} does not fit the room: keeping it out of the walls would change it by "
            f"{change / size:.0%}. Check that the room's walls and openings are those that it was solved "
            "with."
        )


def _check_speeds(path: Path, velocity_m_s: Floats) -> None:
    if not (np.abs(velocity_m_s) <= MAX_SPEED_M_S).all():
        raise UserError(
            f"{path} has speeds that are not numbers, or over {MAX_SPEED_M_S:g} m/s. Did its solver diverge?"
        )
    if not velocity_m_s.any():
        say(f"{path}: the wind is zero everywhere. It may be a run's starting state and not its result.")
