"""Rooms, wind and gas."""

from pathlib import Path
from typing import Any

from jobs.job import Did, Job, Peer, Work, sets

ANNEX20 = {1600: {"airflow.cell_m": 0.25, "airflow.wall_cell_m": 0.04}, 10_000: {}}
OFFICE = {11_000: {"airflow.cell_m": 0.34}, 80_000: {}}
CASES = {10_000: (32, 32, 10), 100_000: (70, 70, 21)}
PLACES = "\n[[sources]]\nx_m = 1\ny_m = 1\n[start]\nx_m = 2\ny_m = 1\n"
SOURCE_M = (2.5, 4.2, 0.15)


def solver_inputs(name: str, overrides: dict[str, object]) -> tuple[Any, Any]:
    from olfactbot.airflow.domain import solver_grid
    from olfactbot.scenarios import load_scenario

    scenario = load_scenario(name, overrides)
    return solver_grid(scenario.room.build(), scenario.airflow), scenario.airflow


def solving(name: str, overrides: dict[str, object]) -> Work:
    from olfactbot.airflow.rans.solver import solve

    grid, settings = solver_inputs(name, overrides)
    return lambda: solve(grid, settings)


def simple_foam(cells: int) -> Work:
    """At its faster relaxation, and without meshing."""
    from tempfile import mkdtemp

    from simple_foam import solve

    grid, _ = solver_inputs("annex20", ANNEX20[cells])
    return lambda: Did(seconds=solve(Path(mkdtemp(dir=Path.cwd())), grid, 0.95)[2])


def transporting(cells: int, ours: bool) -> Work:
    """A steady plume in a wind that is already solved."""
    import numpy as np

    from olfactbot.dispersion.transport import Transport
    from olfactbot.experiments.airflow import airflow
    from olfactbot.scenarios import load_scenario

    transport = Transport(airflow(load_scenario("office", OFFICE[cells])).field)
    release = transport.release(np.array(SOURCE_M))
    if ours:
        return lambda: transport.steady(release)
    from airflow_speed import by_scipy

    return lambda: Did(seconds=by_scipy(transport, release))


def drifting(alive: int) -> Work:
    """Ten seconds in the office, read at a car's two heads every step and at 1,000 points every second."""
    from filament_speed import office_plume, points_in_air

    plume, room = office_plume(alive)
    points_m = points_in_air(room, 1000)

    def work() -> None:
        for step in range(100):
            plume.advance(0.1)
            plume.concentration(points_m[: 2 if step % 10 else None])

    return work


def write_room(triangles: int) -> None:
    import trimesh

    trimesh.creation.uv_sphere(4, [round((triangles / 4) ** 0.5)] * 2).export("dome.stl")
    Path("s.toml").write_text(f'format = 1\n[room]\nfile = "dome.stl"\n[wind]\nkind = "uniform"{PLACES}')


def importing_room(triangles: int) -> Work:
    from olfactbot.scenarios.rooms import RoomSettings

    return lambda: RoomSettings(file=(Path("dome.stl").resolve(),)).build()


def trimesh_voxels(triangles: int) -> Work:
    from trimesh import load_mesh

    return lambda: load_mesh("dome.stl").voxelized(0.1).fill()


def write_wind(cells: int) -> None:
    from imports import write_case

    write_case(Path("case").resolve(), CASES[cells])
    Path("s.toml").write_text(
        f'format = 1\n[room]\nsize_m = [10, 10, 3]\noutdoors = true\n[wind]\nfile = "case"{PLACES}'
    )


def importing_wind(cells: int) -> Work:
    from olfactbot.airflow.imports.loading import import_wind
    from olfactbot.rooms.room import Room

    return lambda: import_wind(Path("case").resolve(), Room((0, 0, 0), (10, 10, 3), outdoors=True))


def fluidfoam_centres(cells: int) -> Work:
    from fluidfoam import readmesh

    return lambda: readmesh("case", verbose=False)


JOBS = [
    Job(
        "airflow-annex20",
        "cells",
        (1600, 10_000),
        lambda n: solving("annex20", ANNEX20[n]),
        lambda n: f"olfactbot airflow annex20 {sets(ANNEX20[n])}",
        Peer("simpleFoam", simple_foam, ("simpleFoam",)),
        solves=True,
    ),
    Job(
        "airflow-office",
        "cells",
        (11_000, 80_000),
        lambda n: solving("office", OFFICE[n]),
        lambda n: f"olfactbot airflow office {sets(OFFICE[n])}",
        solves=True,
    ),
    Job(
        "import-room",
        "triangles",
        (30_000, 300_000),
        importing_room,
        "olfactbot airflow s.toml",
        Peer("trimesh, to voxels only", trimesh_voxels),
        prepare=write_room,
    ),
    Job(
        "import-wind",
        "cells",
        (10_000, 100_000),
        importing_wind,
        "olfactbot airflow s.toml",
        Peer("fluidfoam, the mesh only", fluidfoam_centres, ("fluidfoam",)),
        prepare=write_wind,
        needs=("blockMesh",),
        solves=True,
    ),
    Job("filaments", "alive", (800, 8000), drifting, None),
    Job(
        "transport",
        "cells",
        (11_000, 80_000),
        lambda n: transporting(n, True),
        None,
        Peer("SciPy's ILU and BiCGStab", lambda n: transporting(n, False)),
    ),
]
