"""A scenario's mean wind, with its picture, probes and export."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from olfactbot.airflow.cache import solve_room
from olfactbot.airflow.domain import FLAT_AXES, solver_grid
from olfactbot.airflow.field import WindField
from olfactbot.airflow.probes import Probes
from olfactbot.airflow.solution import Convergence
from olfactbot.airflow.vtk import write_vtk
from olfactbot.errors import UserError
from olfactbot.files import claim_folder, set_aside
from olfactbot.rooms.room import Room
from olfactbot.scenarios.air import build_room
from olfactbot.scenarios.loading import load_scenario
from olfactbot.scenarios.schema import Scenario
from olfactbot.scenarios.winds import mean_wind

PICTURE, PROBES, VTK = "airflow.png", "probes.csv", "airflow.vtk"
HEADER_WORDS = {PROBES: "w_m_s", VTK: "olfactbot wind"}


@dataclass(frozen=True)
class AirflowResult:
    field: WindField
    convergence: Convergence | None
    """None for a wind that is given or imported, not solved."""
    cached: bool
    files: tuple[Path, ...]


def airflow(
    scenario: str | Path | Scenario = "office",
    *,
    out: str | Path | None = None,
    probe: str | Path | None = None,
    vtk: bool = False,
    overwrite: bool = False,
    report: Callable[[float, str], None] | None = None,
) -> AirflowResult:
    """Solve, import or sample the wind, and write its files if `out` names a folder. Raises NotConverged."""
    scenario = load_scenario(scenario)
    if out is None and (probe or vtk):
        raise UserError("Probes and VTK are files. Give a folder for them as `out`.")
    flat_axis = FLAT_AXES.get(scenario.airflow.plane or "") if scenario.wind_kind != "imported" else None
    probes = Probes(Path(probe), flat_axis) if probe else None
    room = build_room(scenario)
    names = [PICTURE, *[PROBES] * bool(probe), *[VTK] * vtk]
    folder = None if out is None else claim_folder(Path(out), names, overwrite)

    convergence, cached = None, False
    if scenario.wind_kind == "solved":
        solution = solve_room(room, scenario.airflow, report)
        field, convergence, cached = solution.field, solution.convergence, solution.cached
    else:
        field = _given_field(scenario, room)
    if folder is None:
        return AirflowResult(field, convergence, cached, ())

    from olfactbot.plots.airflow import draw_airflow

    unwritten = {name: word for name, word in HEADER_WORDS.items() if name not in names}
    set_aside(folder / PICTURE, unwritten, [scenario.wind.file])
    if probes:
        probes.write(folder / PROBES, field)
    if vtk:
        write_vtk(folder / VTK, field)
    title = f"{scenario.name}: {scenario.wind_kind} wind on {math.prod(field.grid.shape):,} cells"
    draw_airflow(folder / PICTURE, field, room, title, scenario.car.sensors.heads[0].height_m)
    return AirflowResult(field, convergence, cached, tuple(folder / name for name in names))


def _given_field(scenario: Scenario, room: Room) -> WindField:
    mean = mean_wind(scenario, room)
    if mean.field:
        return mean.field
    # Such a wind blows straight through the room's sides.
    grid = replace(solver_grid(room, scenario.airflow), outdoors=True)
    velocity = mean.steady.velocity(grid.points_m().reshape(-1, 3), 0.0).reshape(*grid.shape, 3)
    return WindField(grid, np.where(grid.solid[..., None], 0.0, velocity))
