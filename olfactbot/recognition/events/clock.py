"""The rate of a log's clock, and the steps that show readings to be missing."""

import numpy as np

from olfactbot.arrays import Floats

# One late or lost reading is no gap.
GAP_STEPS = 2.5
# Roughness and change mean something else at another rate.
RATE_TOLERANCE = 2.0


def tick_of(seconds: Floats) -> float | None:
    """The clock's usual step. A coarse clock stays put for several rows."""
    steps = np.diff(seconds)
    return float(np.median(steps[steps > 0])) if (steps > 0).any() else None


def period_of(seconds: Floats) -> float | None:
    """The mean time from one row to the next, gaps aside."""
    if (tick := tick_of(seconds)) is None:
        return None
    steps = np.diff(seconds)
    return float(steps[(steps >= 0) & (steps <= GAP_STEPS * tick)].mean())
