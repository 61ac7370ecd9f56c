"""What a model of a source is fitted to, whether a car drove to get it or a file held it."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from olfactbot.arrays import Floats, Ints

NODES_PER_BEAM = 8


@dataclass(frozen=True, eq=False)
class Columns:
    """Arrays of one length, beside values that hold for them all."""

    def select(self, keep: Any) -> Self:
        """The entries that a mask, a slice or an array of numbers picks."""
        return self._map(lambda name, column: column[keep])

    def join(self, later: Self) -> Self:
        return self._map(lambda name, column: np.concatenate([column, getattr(later, name)]))

    def _map(self, change: Any) -> Self:
        columns = {name: a for name, a in vars(self).items() if isinstance(a, np.ndarray)}
        return replace(self, **{name: change(name, column) for name, column in columns.items()})


@dataclass(frozen=True, eq=False)
class Measurements(Columns):
    """Concentrations at known places. A model that needs more, such as the wind, adds it in a subclass."""

    points_m: Floats
    values: Floats
    counts: Floats
    """How many independent readings each value is worth."""

    def __len__(self) -> int:
        return len(self.values)

    def running(self, source: int) -> Floats | None:
        """That source's rate during each measurement, as a share of its usual one. None if it is steady."""
        return None


@dataclass(frozen=True, eq=False)
class Means(Measurements):
    """Readings averaged over one place and one wind, in mg/m³ above the background, and in order of place."""

    cells: Ints
    """The number of each one's place and wind."""
    sensors: Ints
    ends_m: Floats
    """The far end of a beam. For a point sensor, the point again."""
    headings: np.ndarray
    """The mean of the wind's unit vectors: shorter than 1 if they differ, and 0 if there are none."""
    speeds_m_s: Floats
    """The harmonic mean, since gas dilutes in proportion to the speed."""
    stability: Floats
    veers_rad: Floats
    """How far the wind usually turned in a minute at the time, or 0 if that is not known."""
    mg_m3_per_unit: Floats
    noisiness: Floats
    """Its sensor's noise over the usual."""
    wind_responses: Floats
    """By how many standard deviations its sensor follows the wind, as gas does and a fault does not."""
    periods: Ints
    """Means with one number are from times when the same sources ran."""
    activity: Floats
    """A column for each source, or one for them all."""
    noise_mg_m3: float
    """Of one reading."""
    doubt_mg_m3: float
    """How much of what was taken for background may be gas."""

    def running(self, source: int) -> Floats | None:
        shares = self.activity[:, min(source, self.activity.shape[1] - 1)]
        return None if (shares == 1).all() else shares.astype(np.float32)

    def nodes(self, per_beam: int = NODES_PER_BEAM) -> tuple[Floats, Ints]:
        """Points at which to predict, in order of their means, and the mean that each belongs to."""
        counts = np.where((self.points_m != self.ends_m).any(axis=1), per_beam, 1)
        owners = np.repeat(np.arange(len(self)), counts)
        along = (np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners] + 0.5) / counts[owners]
        return self.points_m[owners] + along[:, None] * (self.ends_m - self.points_m)[owners], owners
