"""Following the level of clean air down, when the baseline turns out to have been taken in gas.

Gas only raises a response. So if a channel stays below its baseline, the air that it is in now is cleaner
than the baseline's, and becomes the new baseline.
"""

import numpy as np

from olfactbot.arrays import Bools, Floats

# Longer than a glitch on a wire. The highest response in that time is above the level, even with noise.
STRETCH_S = 3.0
LEAST_FALL = 0.03
# A sensor's noise and drift, as a change in its response.
NOISE_RESPONSE = 0.25


class CleanAir:
    """The lowest level that each channel has held. Channels are the last axis, and any before it are cars."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.level = np.ones(shape)
        """As a response over the measured baseline."""
        self._highest = np.zeros(shape)
        self._since_s = np.zeros((*shape[:-1], 1))

    def follow(self, time_s: float | Floats, responses: Floats) -> bool:
        """Take in one reading, and say whether it lowered `level`.

        Args:
            time_s: Since the search began; a column of times for several cars.
            responses: Over the measured baseline.
        """
        np.maximum(self._highest, responses, out=self._highest)
        is_due = time_s - self._since_s >= STRETCH_S
        if not is_due.any():
            return False
        has_fallen = is_due & (self._highest < (1 - LEAST_FALL) * self.level).any(axis=-1, keepdims=True)
        self.level = np.where(has_fallen, np.minimum(self.level, self._highest), self.level)
        self._highest = np.where(is_due, 0.0, self._highest)
        self._since_s = np.where(is_due, time_s, self._since_s)
        return bool(has_fallen.any())

    def restart(self, cars: Bools) -> None:
        """Forget what these cars have smelt, as each has a new baseline."""
        self.level[cars], self._highest[cars], self._since_s[cars] = 1, 0, 0

    @property
    def doubt(self) -> str | None:
        """Why readings of no gas cannot be trusted, if the baseline hid more than the sensors' noise does."""
        lowest = float(self.level.min())
        if lowest * (1 + NOISE_RESPONSE) > 1:
            return None
        return (
            f"A gas sensor fell to {lowest:.2f} of its baseline, so the baseline was taken in gas, or the "
            "sensor has drifted. Readings before that were too low. Air the room, seal the gas, and retry."
        )
