"""A wind that changes, given as frames."""

from collections.abc import Sequence

import numpy as np

from olfactbot.airflow.wind import Wind
from olfactbot.arrays import Floats
from olfactbot.timeline import Timeline


def time_shares(times_s: Sequence[float] | Floats, loop: bool) -> Floats:
    """Each frame's weight in the mean over time of a FramedWind: over one loop, or from first to last.

    >>> time_shares([0, 1, 4], loop=False).tolist()
    [0.125, 0.5, 0.375]
    """
    if not len(gaps_s := np.diff(times_s)):
        return np.ones(1)
    after_s = np.append(gaps_s, gaps_s[-1] if loop else 0.0)
    return (after_s + np.roll(after_s, 1)) / (2 * after_s.sum())


class FramedWind:
    """Linear in time between frames."""

    def __init__(self, frames: Sequence[Wind], timeline: Timeline) -> None:
        self._frames, self._timeline = frames, timeline

    def velocity(self, points_m: Floats, time_s: float) -> Floats:
        before, after, share = self._timeline.around(time_s)
        velocity = self._frames[before].velocity(points_m, time_s)
        if share:
            velocity += share * (self._frames[after].velocity(points_m, time_s) - velocity)
        return velocity
