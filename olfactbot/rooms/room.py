"""A room: a cuboid of air with solid boxes in it and openings to the outside."""

from dataclasses import dataclass, field, replace

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.errors import UserError

TOUCH_M = 1e-6
"""Surfaces this close together touch."""
FAR_M = 1e7
"""No room reaches this far from the origin."""

Corner = tuple[float, float, float]


def check_places(name: str, places_m: Floats) -> None:
    if not np.abs(places_m).max() < FAR_M:
        raise UserError(f"{name} has a place over {FAR_M / 1000:,.0f} km from the origin. Give it in metres.")


@dataclass(frozen=True)
class Opening:
    """A window, door or vent: the part of the air's boundary that lies between two corners."""

    low_m: Corner
    high_m: Corner
    inflow_m_s: float | None = None
    """The speed at which air enters, square to it. With none, it is an outlet; below 0, a fan."""

    @property
    def lets_out(self) -> bool:
        return self.inflow_m_s is None or self.inflow_m_s < 0

    @property
    def area_m2(self) -> float:
        return float(np.sort(np.subtract(self.high_m, self.low_m))[1:].prod())


@dataclass(frozen=True, eq=False)
class Room:
    low_m: Corner
    high_m: Corner
    boxes_m: Floats = field(default_factory=lambda: np.empty((0, 6)))
    """A row per solid box: its lowest x, y, z, then its highest."""
    openings: tuple[Opening, ...] = ()
    outdoors: bool = False
    """Air and gas pass freely through the sides and the top. A car still stays within them."""
    floor_m: float = 0.0
    unmapped: tuple[int, ...] = ()
    """The rows of `boxes_m` that a car's map lacks."""

    def as_mapped(self) -> "Room":
        if not self.unmapped:
            return self
        return replace(self, boxes_m=np.delete(self.boxes_m, self.unmapped, axis=0), unmapped=())

    @property
    def inflow_m3_s(self) -> float:
        """The air that its inlets blow in, or that its fans draw out if that is more."""
        flows = np.array([opening.area_m2 * (opening.inflow_m_s or 0) for opening in self.openings])
        return float(max(flows[flows > 0].sum(), -flows[flows < 0].sum()))

    def clip(self, point_m: Corner) -> Corner:
        x, y, z = np.clip(point_m, self.low_m, self.high_m).tolist()
        return x, y, z

    def has_surface_in(self, opening: Opening) -> bool:
        """Whether a side of the room or of a box lies in the opening, facing the same way."""
        low, high = np.array(opening.low_m) - TOUCH_M, np.array(opening.high_m) + TOUCH_M
        across = int(np.argmin(high - low))
        boxes = np.vstack([self.boxes_m, [*self.low_m, *self.high_m]])
        sides = boxes[:, [across, across + 3]]
        overlaps = np.delete(np.minimum(boxes[:, 3:], high) - np.maximum(boxes[:, :3], low), across, axis=1)
        level = ((low[across] <= sides) & (sides <= high[across])).any(axis=1)
        return bool((level & (overlaps > 2 * TOUCH_M).all(axis=1)).any())
