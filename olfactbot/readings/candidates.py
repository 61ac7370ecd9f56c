"""Known places where a source may be, such as a site's equipment."""

from dataclasses import dataclass, replace

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.io.coordinates import LocalFrame
from olfactbot.readings.columns import Given
from olfactbot.readings.places import REACH_M
from olfactbot.readings.positions import Positions
from olfactbot.readings.roles import find, within
from olfactbot.tables import Table


@dataclass(frozen=True, eq=False)
class Candidates:
    """Each field has an entry per place."""

    names: list[str]
    points_m: Floats
    """Rows of x, y and z in the survey's frame. z is NaN where it is not known."""
    radii_m: Floats
    """How far each reaches from its point, or NaN."""

    @classmethod
    def of(cls, table: Table, given: Given, frame: LocalFrame | None) -> "Candidates":
        """Read a table of names and positions, and perhaps heights and radii, into `frame`."""
        listed = Positions.of(table, replace(given, sensor_height_m=None), frame, np.nan, "name")
        radii_m = np.full(len(table), np.nan)
        if radius := find(table, "radius", given):
            radii_m = within(table, radius, (0, REACH_M), "m", "Give how far it reaches, or empty the cell")
        return cls(listed.names, listed.points_m, radii_m)
