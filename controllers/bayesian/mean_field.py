"""The car's own model of a ventilated room: a coarse airflow, and its adjoint at a lattice of receptors.

It is solved from the mission's map and guessed inflows. The simulator's wind never reaches it.
"""

import logging
import math
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from olfactbot.arrays import Floats, Ints
from olfactbot.errors import UserError
from olfactbot.messages import Mission
from olfactbot.rooms.plan import FloorPlan
from olfactbot.rooms.room import Room
from olfactbot.rooms.routes import FloorCells

FINEST_AIR_CELL_M, MAX_AIR_CELLS = 0.3, 20_000
RECEPTOR_EVERY, SOURCE_EVERY = 4, 2
MAX_RECEPTORS = 700
# Inflows are guesses, so rounding them this much loses nothing, and lets searches share a solution.
INFLOW_RATIO = 1.25
MAX_KEPT = 16

log = logging.getLogger(__name__)


class MeanField:
    """A `Response` that looks up the nearest of a lattice of sources and receptors, at one height."""

    def __init__(self, room: Room, height_m: float) -> None:
        from olfactbot.airflow.cache import kept_table, solved_wind
        from olfactbot.airflow.settings import Airflow
        from olfactbot.dispersion.adjoint import AdjointResponse
        from olfactbot.dispersion.transport import Transport

        volume_m3 = float(np.subtract(room.high_m, room.low_m).prod())
        cell_m = max(FINEST_AIR_CELL_M, (volume_m3 / MAX_AIR_CELLS) ** (1 / 3))
        self.wind = solved_wind(room, Airflow(cell_m=cell_m, tolerance=1e-3), lambda done, detail: None)
        transport = Transport(self.wind)

        self._cells = cells = FloorCells(FloorPlan(room))
        x_m, y_m = np.meshgrid(cells.xs_m, cells.ys_m, indexing="ij")
        points_m = np.stack([x_m, y_m, np.full(x_m.shape, room.floor_m + height_m)], axis=-1)
        aired = transport.sample(transport.aired.astype(float), points_m.reshape(-1, 3)).reshape(x_m.shape)
        usable = (aired > 0.999) & (cells.clearance_m > 0)
        thinning = math.ceil(math.sqrt(usable.sum() / RECEPTOR_EVERY**2 / MAX_RECEPTORS))
        sources_m, self._rows = _lattice(points_m, usable, SOURCE_EVERY * thinning)
        receptors_m, self._columns = _lattice(points_m, usable, RECEPTOR_EVERY * thinning)
        self._table = kept_table(
            self.wind,
            [sources_m, receptors_m],
            lambda: np.ascontiguousarray(AdjointResponse(transport)(sources_m, receptors_m), np.float32),
        )

    def __call__(self, sources_m: Floats, receptors_m: Floats) -> Floats:
        rows, columns = (
            self._rows[self._cells.index(sources_m)],
            self._columns[self._cells.index(receptors_m)],
        )
        return self._table.take(rows, axis=0).take(columns, axis=1)


def _lattice(points_m: Floats, usable: np.ndarray, every: int) -> tuple[Floats, Ints]:
    """Some of the usable points, and for every cell the nearest of them."""
    chosen = np.s_[every // 2 :: every, every // 2 :: every]
    nodes_m = points_m[chosen][usable[chosen]]
    if not len(nodes_m):
        raise UserError("no air passes over the floor.")
    return nodes_m, KDTree(nodes_m).query(points_m)[1]


_kept: dict[object, MeanField | None] = {}


def mean_field(mission: Mission) -> MeanField | None:
    """None if the mission gives no airflow to solve, or the solver fails on it."""
    room, height_m = mission.room, mission.car.sensors.heads[0].height_m
    if room.outdoors or not room.inflow_m3_s:
        return None
    room = _with_rounded_inflows(room)
    key = room.low_m, room.high_m, room.floor_m, room.boxes_m.tobytes(), room.openings, height_m
    if key not in _kept:
        if len(_kept) >= MAX_KEPT:
            del _kept[next(iter(_kept))]
        try:
            _kept[key] = MeanField(room, height_m)
        except UserError as error:
            log.warning(
                f"infotaxis will follow the local wind alone, as it could not model the room: {error}"
            )
            _kept[key] = None
    return _kept[key]


def _with_rounded_inflows(room: Room) -> Room:
    """The flow's pattern depends on the ratios of the inflows; their common scale only rescales the rate."""
    fastest_m_s = max(abs(opening.inflow_m_s or 0) for opening in room.openings)
    scale_m_s = 2.0 ** round(math.log2(fastest_m_s))

    def rounded(speed_m_s: float | None) -> float | None:
        if not speed_m_s:
            return speed_m_s
        steps = round(math.log(abs(speed_m_s) / fastest_m_s, INFLOW_RATIO))
        return math.copysign(scale_m_s * INFLOW_RATIO**steps, speed_m_s)

    return replace(
        room, openings=tuple(replace(each, inflow_m_s=rounded(each.inflow_m_s)) for each in room.openings)
    )
