"""Gas that is in the air everywhere, from no source in the room."""

import math

import numpy as np

SHORTEST_S, LONGEST_S = 60.0, 400.0
WAVES = 6


class Background:
    """A level that wanders smoothly and at random, by up to the share `swing` above and below `mean_ppm`."""

    def __init__(self, mean_ppm: float, swing: float, rng: np.random.Generator) -> None:
        self.mean_ppm, self._swing = mean_ppm, swing
        periods_s = SHORTEST_S * (LONGEST_S / SHORTEST_S) ** rng.random(WAVES)
        self._waves = np.column_stack([math.tau / periods_s, rng.uniform(0, math.tau, WAVES)]).tolist()

    def ppm(self, time_s: float) -> float:
        wander = sum(math.sin(rad_s * time_s + phase) for rad_s, phase in self._waves) / math.sqrt(WAVES / 2)
        return self.mean_ppm * (1 + self._swing * math.sin(wander))
