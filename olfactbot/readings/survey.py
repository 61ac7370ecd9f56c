"""Readings, whichever kind of file they came from."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from olfactbot.arrays import Floats, Ints
from olfactbot.inference.measurements import Columns
from olfactbot.io.coordinates import LocalFrame

if TYPE_CHECKING:
    from pandas import Timestamp

LEAST_PATH, JITTER = 30, 0.05
"""A sensor that moves by less than this share of the distance between the sensors stands still."""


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

    def moves(self) -> bool:
        """Whether any sensor was read at more than one place."""
        return bool((self._last_m() != self.points_m).any())

    def settled(self) -> "Survey":
        """The same, with readings along one path as one sensor's, and sensors that only jitter held still."""
        last_m = self._last_m()
        if self.times_s is not None and LEAST_PATH < len(np.unique(self.times_s)) == len(self) < 3 * len(
            self.names
        ):
            strides_m = np.linalg.norm(np.diff(self.points_m[np.argsort(self.times_s)], axis=0), axis=1)
            if np.quantile(strides_m, 0.9) < JITTER * np.ptp(self.points_m, axis=0).max():
                return replace(self, sensors=np.zeros(len(self), int), names=self.names[:1])
        jitter_m, span_m = np.abs(last_m - self.points_m).max(), np.ptp(last_m[:, :2], axis=0).max()
        if not 0 < jitter_m < JITTER * span_m:
            return self
        counts = np.maximum(np.bincount(self.sensors), 1)
        points_m, ends_m = (
            np.column_stack([np.bincount(self.sensors, each) / counts for each in corners_m.T])[self.sensors]
            for corners_m in (self.points_m, self.ends_m)
        )
        return replace(self, points_m=points_m, ends_m=ends_m)

    def is_one_wind(self) -> bool:
        """Whether the wind kept to about one quarter of the compass."""
        return self.winds_m_s is not None and bool(abs(np.exp(1j * np.angle(self.winds_m_s)).mean()) > 0.7)

    def rows_by_sensor(self) -> list[Ints]:
        """Each sensor's rows, in order of time."""
        order = np.lexsort((self.sensors,) if self.times_s is None else (self.times_s, self.sensors))
        return np.split(order, np.flatnonzero(np.diff(self.sensors[order])) + 1)

    def _last_m(self) -> Floats:
        """For each reading, where its sensor was last read."""
        last_m = np.empty((len(self.names), 3))
        last_m[self.sensors] = self.points_m
        return last_m[self.sensors]
