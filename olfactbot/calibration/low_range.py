"""Reading gas that is fainter than any that a network was trained on.

Between clean air and its weakest exposure a network has seen nothing, and often reads 0; but that is where a
search begins. So a faint pattern of responses is raised to the strength of that exposure, along each sensor's
power law, and the network's answer is divided by the same gain.
"""

from collections.abc import Callable

import numpy as np

from olfactbot.arrays import Floats, Ints

MAX_GAIN = 1e4
# Noise is amplified too, so a raised pattern may read only this many times the weakest exposure.
CEILING = 2


class LowRange:
    """`exposures` holds the responses of `channels` in each training example that had the gas."""

    def __init__(self, exponents: Floats, channels: Ints, exposures: Floats, weakest_ppm: float) -> None:
        # A sensor with no known curve is taken as linear.
        self._exponents, self._channels = np.where(exponents > 0, exponents, 1), channels
        strengths = (np.maximum(exposures, 0) ** (1 / self._exponents[channels]) - 1).sum(axis=1)
        self._weakest = max(float(strengths.min()), 1e-9)
        self._ceiling_ppm = CEILING * weakest_ppm

    def read(self, to_ppm: Callable[[Floats], Floats], responses: Floats) -> Floats:
        """Channels are the last axis of `responses`."""
        excess = responses ** (1 / self._exponents) - 1
        strength = excess.take(self._channels, axis=-1).sum(axis=-1)
        gain = self._weakest / np.clip(strength, self._weakest / MAX_GAIN, self._weakest)
        ppm = to_ppm(np.maximum(1 + excess * gain[..., None], 0) ** self._exponents)
        return np.where(gain > 1, np.minimum(ppm, self._ceiling_ppm) / gain, ppm)
