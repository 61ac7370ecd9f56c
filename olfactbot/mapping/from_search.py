"""The gas map of a search, from its table."""

from collections.abc import Callable

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.calibration.nose import window_s
from olfactbot.mapping.gas_map import GasMap, gas_map
from olfactbot.messages import Mission
from olfactbot.rooms.plan import FloorPlan
from olfactbot.rooms.routes import FloorCells

GAS_MAP = "gas_map.npz"


def map_readings(mission: Mission, column: Callable[[str], Floats]) -> GasMap:
    """What each head read, placed by odometry where the head was when it smelt it."""
    sensors, times_s = mission.car.sensors, column("time_s")
    smelt_at = np.searchsorted(times_s, times_s - window_s(sensors) / 2 - 1e-6)
    centres = (column("x_m") + 1j * column("y_m"))[smelt_at]
    turns = np.exp(1j * column("heading_rad"))[smelt_at]
    places = np.concatenate(
        [centres + turns * complex(head.forward_m, head.left_m) for head in sensors.heads]
    )
    ppm = np.concatenate([column(f"{head.name}_{mission.gas}_ppm") for head in sensors.heads])
    cells = FloorCells(FloorPlan(mission.room))
    return gas_map(np.column_stack([places.real, places.imag]), ppm, cells.xs_m, cells.ys_m)
