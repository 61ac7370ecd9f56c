"""Readings, whichever kind of file they came from."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from olfactbot.arrays import Bools, Floats, Ints
from olfactbot.inference.measurements import Columns
from olfactbot.io.coordinates import LocalFrame

if TYPE_CHECKING:
    from pandas import Timestamp


@dataclass(frozen=True, eq=False)
class Survey(Columns):
    """Each array has an entry per reading."""

    values: Floats
    """In `unit`, background included."""
    unit: str
    mg_m3_per_unit: Floats
    sensors: Ints
    """Positions in `names`."""
    names: list[str]
    points_m: Floats
    ends_m: Floats
    """The far end of a beam. For a point sensor, the point again."""
    times_s: Floats | None = None
    winds_m_s: np.ndarray | None = None
    """East plus i times north: the way the air goes."""
    stability: Ints | None = None
    """0 to 5 for the classes A to F."""
    background: float | None = None
    noise: float | None = None
    """What clean air reads, and its standard deviation, if they are known."""
    frame: LocalFrame | None = None
    """Where on Earth x and y are, if that is known."""
    epoch: "Timestamp | None" = None
    """The date and time at which `times_s` is 0, with its zone if it has one. None without dates."""
    lag_s: float | None = None
    """The sensors' time constant. None if it is to be estimated."""
    least_noise: float = 0.0
    """An estimate of `noise` is raised to this."""

    def __len__(self) -> int:
        return len(self.values)

    def moving(self) -> Bools:
        """For each reading, whether its sensor was read at more than one place."""
        last_m = np.empty((len(self.names), 3))
        last_m[self.sensors] = self.points_m
        return np.isin(self.sensors, self.sensors[(last_m[self.sensors] != self.points_m).any(axis=1)])

    def moves(self) -> bool:
        """Whether any sensor moves."""
        return bool(self.moving().any())

    def is_mobile(self) -> bool:
        """Whether most of the readings are from sensors that move."""
        return bool(self.moving().mean() > 0.5)

    def is_one_wind(self) -> bool:
        """Whether the wind kept to about one quarter of the compass."""
        return self.winds_m_s is not None and bool(abs(np.exp(1j * np.angle(self.winds_m_s)).mean()) > 0.7)

    def rows_by_sensor(self) -> list[Ints]:
        """Each sensor's rows, in order of time."""
        order = np.lexsort((self.sensors,) if self.times_s is None else (self.times_s, self.sensors))
        return np.split(order, np.flatnonzero(np.diff(self.sensors[order])) + 1)
