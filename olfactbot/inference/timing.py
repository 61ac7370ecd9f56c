"""When the gas came, which the means hide: a source may start, stop or only puff."""

from typing import NamedTuple

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.inference.measurements import Means

PARTS, LEAST_READINGS = 10, 30
LAPSE_SHARE, MOST_LAPSES = 0.15, 2
"""A part that brings less than this share of the gas predicted is a lapse. Steady releases have few."""
BRIEF_SHARE = 0.4


class Timing(NamedTuple):
    """The middle 80% of the gas came between two times, counted from the first reading."""

    start_s: float
    end_s: float
    length_s: float
    """Of the whole record."""
    unsteady: bool
    """Whether, for long stretches, sensors stayed clean that the fit has in the plume."""

    @property
    def brief(self) -> bool:
        return self.end_s - self.start_s < BRIEF_SHARE * self.length_s

    def __str__(self) -> str:
        unit, unit_s = ("minutes", 60) if self.length_s > 1200 else ("seconds", 1)
        start, end, length = (f"{each / unit_s:,.0f}" for each in self[:3])
        return f"Most of the gas came {start} to {end} {unit} into the record's {length}."


def timing(means: Means, predicted_mg_m3: Floats, floor_mg_m3: float) -> Timing | None:
    """None if the readings have no times, or none is clearly raised."""
    numbers, mg_m3, times_s = means.members
    if times_s is None or np.count_nonzero(mg_m3 > 3 * floor_mg_m3) < 3:
        return None
    by_number = np.zeros(numbers.max() + 1)
    by_number[means.numbers] = predicted_mg_m3
    order = np.argsort(times_s, kind="stable")
    times_s, seen, expected = times_s[order] - times_s.min(), mg_m3[order], by_number[numbers[order]]

    gas = np.cumsum(seen * (seen > floor_mg_m3))
    start_s, end_s = times_s[np.searchsorted(gas, gas[-1] * np.array([0.1, 0.9]))].tolist()
    in_plume = np.flatnonzero(expected > floor_mg_m3)
    parts = np.array_split(in_plume, PARTS) if len(in_plume) >= LEAST_READINGS else []
    lapses = sum(seen[part].sum() < LAPSE_SHARE * expected[part].sum() for part in parts)
    return Timing(start_s, end_s, float(times_s[-1]), bool(lapses > MOST_LAPSES))
