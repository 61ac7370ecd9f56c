"""The car's own model of a ventilated room: a coarse airflow, and its adjoint at a lattice of receptors.

It is solved from the mission's map and guessed inflows. The simulator's wind never reaches it.
"""

import logging
import math
from dataclasses import replace

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from olfactbot.airflow.field import WindField
from olfactbot.arrays import Floats, Ints
from olfactbot.errors import UserError
from olfactbot.inference.lattice_fit import Lattice
from olfactbot.messages import Mission
from olfactbot.rooms.grid import Grid
from olfactbot.rooms.interpolation import weights
from olfactbot.rooms.plan import FloorPlan
from olfactbot.rooms.room import Room
from olfactbot.rooms.routes import FloorCells

FINEST_AIR_CELL_M, MAX_AIR_CELLS = 0.22, 30_000
# A steady solution leaves out the draughts and eddies that stir a real room, and gas has not had for ever.
STIRRING_M2_S, RELEASED_S = 0.008, 600.0
RECEPTOR_EVERY, SOURCE_EVERY, MAX_RECEPTORS = 4, 2, 700
SOURCE_HEIGHTS_M = np.array([0.1, 0.35, 0.6, 0.9, 1.2])
TABLE_TOLERANCE = 1e-4
# Inflows are guesses, so rounding them this much loses nothing, and lets searches share a solution.
INFLOW_RATIO = 1.25
MAX_KEPT = 16

log = logging.getLogger(__name__)


class MeanField:
    """What a source at each point of one lattice would give at each point of another, in s/m³."""

    def __init__(self, room: Room, heights_m: tuple[float, ...]) -> None:
        from olfactbot.airflow.cache import kept_table, solved_wind
        from olfactbot.airflow.domain import solver_grid
        from olfactbot.airflow.projection import balanced
        from olfactbot.airflow.settings import Airflow
        from olfactbot.dispersion.transport import Transport

        volume_m3 = float(np.subtract(room.high_m, room.low_m).prod())
        airflow = Airflow(
            cell_m=max(FINEST_AIR_CELL_M, (volume_m3 / MAX_AIR_CELLS) ** (1 / 3)), tolerance=1e-3
        )
        if room.inflow_m3_s:
            self.wind = solved_wind(room, airflow, lambda done, detail: None)
        else:
            grid = solver_grid(room, airflow)
            self.wind = balanced(WindField(grid, np.zeros((*grid.shape, 3))))
        grid = self.wind.grid
        self._cells = cells = FloorCells(FloorPlan(room))
        fits = cells.clearance_m > 0.15
        thinning = math.ceil(math.sqrt(fits.sum() / RECEPTOR_EVERY**2 / MAX_RECEPTORS))
        self.spacing_m = RECEPTOR_EVERY * thinning * cells.cell_m
        """Between receptors."""
        self.sources = _Points(
            cells, grid, room.floor_m + SOURCE_HEIGHTS_M, np.ones_like(fits), SOURCE_EVERY * thinning
        )
        self.receptors = _Points(
            cells, grid, room.floor_m + np.array(heights_m), fits, RECEPTOR_EVERY * thinning
        )

        def tabulate() -> Floats:
            gas = Transport(
                self.wind, diffusivity_m2_s=STIRRING_M2_S, lifetime_s=RELEASED_S, tolerance=TABLE_TOLERANCE
            )
            fields = (gas.adjoint(gas.release(point_m)) for point_m in self.receptors.points_m)
            spots = weights(grid, self.sources.points_m)
            return np.array(
                [(field.ravel()[spots[0]] * spots[1]).sum(axis=1) for field in fields], np.float32
            )

        table = kept_table(
            self.wind,
            [self.sources.points_m, self.receptors.points_m, np.array([STIRRING_M2_S, RELEASED_S])],
            tabulate,
        )
        self.lattice = Lattice(self.sources.points_m, self.receptors.points_m, table)


class _Points:
    """Points in the air, `every` cells apart or closer in a narrow way, and the nearest to each cell."""

    def __init__(
        self, cells: FloorCells, grid: Grid, heights_m: Floats, allowed: np.ndarray, every: int
    ) -> None:
        self._cells, self._heights_m = cells, heights_m
        points_m = np.stack(np.meshgrid(cells.xs_m, cells.ys_m, heights_m, indexing="ij"), axis=-1)
        usable = allowed[..., None] & weights(grid, points_m)[1].any(axis=1).reshape(points_m.shape[:-1])
        chosen, between = np.zeros((2, *usable.shape), bool)
        chosen[every // 2 :: every, every // 2 :: every], between[:: every // 2, :: every // 2] = True, True
        is_far = ndimage.distance_transform_edt(~(chosen & usable), (1, 1, 100)) > 0.9 * every
        self.points_m = points_m[usable & (chosen | (between & is_far))]
        if not len(self.points_m):
            raise UserError("there is no air over the floor.")
        self._nearest = KDTree(self.points_m).query(points_m)[1]

    def nearest(self, points_m: Floats) -> Ints:
        levels = np.searchsorted((self._heights_m[1:] + self._heights_m[:-1]) / 2, points_m[:, 2])
        return self._nearest[*self._cells.index(points_m), levels]


_kept: dict[object, MeanField | None] = {}


def mean_field(mission: Mission) -> MeanField | None:
    """None for a wind that blows straight through, or if the solver fails on the room."""
    room, heights_m = mission.room, tuple(sorted({head.height_m for head in mission.car.sensors.heads}))
    if room.outdoors or not (room.inflow_m3_s or mission.closed):
        return None
    room = _with_rounded_inflows(room) if room.inflow_m3_s else room
    key = room.low_m, room.high_m, room.floor_m, room.boxes_m.tobytes(), room.openings, heights_m
    if key not in _kept:
        if len(_kept) >= MAX_KEPT:
            del _kept[next(iter(_kept))]
        try:
            _kept[key] = MeanField(room, heights_m)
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
