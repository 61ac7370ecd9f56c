"""A wind from a formula, bent around the boxes that stand in it."""

import math
from dataclasses import replace

import numpy as np

from olfactbot.airflow.faces import FaceWind
from olfactbot.airflow.field import WindField
from olfactbot.airflow.projection import balanced
from olfactbot.airflow.wind import Wind
from olfactbot.arrays import Floats
from olfactbot.rooms.grid import make_grid
from olfactbot.rooms.room import Room

CELLS = 60_000


class Deflection:
    """Potential flow through a room with open sides: it goes around boxes, but leaves no wake behind them.

    Such flows add up, so one towards +x and one towards +y serve for a wind from any side.
    """

    def __init__(self, room: Room, profile: Wind) -> None:
        """`profile` says how the speed changes with height."""
        cell_m = (math.prod(np.subtract(room.high_m, room.low_m).tolist()) / CELLS) ** (1 / 3)
        self.grid = grid = make_grid(replace(room, outdoors=True, openings=()), cell_m)
        self.top_m = np.array([room.high_m], float)
        speeds_m_s = np.linalg.norm(profile.velocity(grid.points_m().reshape(-1, 3), 0.0), axis=1)
        shares = speeds_m_s / np.linalg.norm(profile.velocity(self.top_m, 0.0))
        shares = (shares.reshape(grid.shape) * ~grid.solid)[..., None]
        self.east, self.north = (FaceWind(balanced(WindField(grid, shares * way))) for way in np.eye(3)[:2])


class DeflectedWind:
    def __init__(self, free: Wind, deflection: Deflection) -> None:
        """`free` is the wind as it would be without the boxes."""
        self._free, self._deflection = free, deflection

    def velocity(self, points_m: Floats, time_s: float) -> Floats:
        deflection = self._deflection
        u, v, _ = self._free.velocity(deflection.top_m, time_s)[0].tolist()
        return u * deflection.east.velocity(points_m) + v * deflection.north.velocity(points_m)
