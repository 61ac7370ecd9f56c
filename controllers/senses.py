"""What every strategy needs to know of the wind and of its own sensors."""

import cmath
from collections import deque

import numpy as np

from olfactbot.messages import Mission, Observation
from olfactbot.sensors.baseline import NOISE_RESPONSE

UNKNOWN_NOISE_PPM = 2.0


class WindLog:
    """The recent wind, or the mission's if the car has no anemometer. A wind is a complex number, u + iv."""

    def __init__(self, mission: Mission, memory_s: float) -> None:
        self._guess = cmath.rect(mission.wind_speed_m_s, mission.wind_towards_rad)
        self._memory_s = memory_s
        self._times_s: deque[float] = deque()
        self._winds: deque[complex] = deque()

    def add(self, seen: Observation) -> None:
        if (wind := seen.room_wind_m_s()) is None:
            return
        self._times_s.appendleft(seen.time_s)
        self._winds.appendleft(complex(*wind))
        while self._times_s[-1] < seen.time_s - self._memory_s:
            self._times_s.pop()
            self._winds.pop()

    @property
    def towards_rad(self) -> float:
        """The direction of the mean over all that is remembered."""
        return cmath.phase(sum(self._winds) or self._guess)

    @property
    def speed_m_s(self) -> float:
        """The mean of the speeds over the later half of what is remembered."""
        return float(np.abs(list(self._winds)[: len(self._winds) // 2 + 1] or self._guess).mean())

    def means(self, spans_s: np.ndarray) -> np.ndarray:
        """The mean over each of the last `spans_s`. What went before the log began is taken as guessed."""
        if not self._winds:
            return np.full(len(spans_s), self._guess)
        ages_s = self._times_s[0] - np.array(self._times_s)
        counts = np.searchsorted(ages_s, spans_s, side="right")
        measured = np.cumsum(self._winds)[counts - 1] / counts
        return measured + (self._guess - measured) * np.maximum(spans_s - ages_s[-1], 0) / spans_s / 2


def faintest_ppm(mission: Mission) -> float:
    """The least gas that the car's keenest sensor can tell from clean air."""
    knees_ppm, exponents = mission.car.sensors.sensitivities(mission.gas)
    keenness = float((exponents / knees_ppm).max())
    return NOISE_RESPONSE / keenness if keenness else UNKNOWN_NOISE_PPM
