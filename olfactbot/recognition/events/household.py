"""A simulated household with seven kinds of event, as an example to train on.

The kinds and their order follow "Indoor Emission Sources Detection by Pollutants Interaction Analysis".
The room is one well-mixed box. Its sources' strengths are invented: they are plausible, and no measurement.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.errors import UserError
from olfactbot.tables.clock import DAY_S

MAX_DAYS = 70
OPENING = np.datetime64("2024-01-01T00:00:00")
CHANNELS = ("co_ppm", "co2_ppm", "pm2_5_ug_m3", "pm10_ug_m3", "voc_ppb", "no2_ppb", "temp_c", "rh_pct")
INDOORS = np.array([0.4, 520, 7, 12, 110, 9, 20.5, 48])
OUTDOORS = np.array([0.2, 425, 9, 18, 20, 14, 15, 58])
DAILY_SWING = np.array([0.05, 60, 2, 3, 25, 2, 1.2, -3])
NOISE = np.array([0.04, 7, 1.2, 2.5, 4, 1.0, 0.03, 0.15])
SENSOR_LAG_S = np.array([40, 25, 4, 4, 10, 25, 30, 12])
# Settling, sorption and the walls' warmth take their share, besides the air that is changed.
LOSS_PER_H = np.array([0, 0, 0.4, 1.5, 0.4, 0.8, 3, 1.5])
SHUT_PER_H, OPEN_PER_H = 0.7, 12.0
QUIET, VENTING = "no activity", "venting"
# For each source, its usual minutes and how fast it raises each channel, per minute.
SOURCES = {
    "canola oil, electric hob": (12, [0.02, 5, 11, 16, 14, 0, 0.07, 0.2]),
    "olive oil, electric hob": (12, [0.03, 5, 24, 32, 17, 0, 0.07, 0.2]),
    "olive oil, gas hob": (12, [0.2, 45, 26, 34, 17, 5, 0.13, 0.45]),
    "pesticide spray": (4, [0, 4, 9, 70, 260, 0, 0, 0.03]),
    "cigarette": (9, [0.35, 6, 32, 34, 35, 0.7, 0, 0]),
}


@dataclass(frozen=True)
class Household:
    """Two tables, as columns: a reading a second, and the logbook."""

    log: dict[str, Any]
    logbook: dict[str, Any]


def simulate_household(days: float = 2, seed: int = 0) -> Household:
    if not 0.1 <= days <= MAX_DAYS:
        raise UserError(f"A household is simulated for 0.1 to {MAX_DAYS} days.")
    rng, count = np.random.default_rng(seed), round(days * DAY_S)
    hours = np.arange(count)[:, None] / 3600
    weather = np.sin(
        2 * np.pi * hours / rng.uniform(30, 90, len(CHANNELS)) + rng.uniform(0, 7, len(CHANNELS))
    )
    air = INDOORS + DAILY_SWING * (np.sin(2 * np.pi * (hours - 12) / 24) + 0.7 * weather)
    excess, entries = np.zeros(len(CHANNELS)), []
    for name, start, end in _schedule(count, rng):
        rate_per_s = np.zeros((end - start, len(CHANNELS)))
        changes_per_h = SHUT_PER_H
        if name == VENTING:
            changes_per_h = OPEN_PER_H * rng.lognormal(0, 0.3)
            rate_per_s += changes_per_h / 3600 * (OUTDOORS - INDOORS) * _gusts(end - start, rng)
        elif name in SOURCES:
            strength = rng.lognormal(0, 0.35) * rng.lognormal(0, 0.2, len(CHANNELS))
            rate_per_s += np.array(SOURCES[name][1]) / 60 * strength * _gusts(end - start, rng)
        loss_per_s = (changes_per_h + LOSS_PER_H) / 3600
        course = _lagged(rate_per_s / loss_per_s, 1 / loss_per_s, excess)
        air[start:end] += course
        excess = course[-1]
        entries.append((name, start, end))
    readings = _lagged(air, SENSOR_LAG_S, air[0]) + NOISE * rng.standard_normal(air.shape)
    names, starts, ends = map(np.array, zip(*entries, strict=True))
    return Household(
        {"time": _stamps(np.arange(count))} | dict(zip(CHANNELS, readings.clip(0).round(2).T, strict=True)),
        {"start": _stamps(starts), "end": _stamps(ends), "label": names},
    )


def _schedule(count: int, rng: np.random.Generator) -> Iterator[tuple[str, int, int]]:
    """One protocol, over and over: quiet, a source, time to mix, then open windows."""
    start = 0
    while True:
        for source in rng.permutation(list(SOURCES)).tolist():
            for name, minutes in ((QUIET, 50), (source, SOURCES[source][0]), (QUIET, 12), (VENTING, 15)):
                end = min(start + round(60 * minutes * rng.uniform(0.6, 1.4)), count)
                yield name, start, end
                if (start := end) == count:
                    return


def _gusts(count: int, rng: np.random.Generator) -> Floats:
    """A factor near 1 that wanders over some twenty seconds."""
    return np.exp(_lagged(4 * rng.standard_normal((count, 1)), np.array([20.0]), np.zeros(1)) - 0.2)


def _lagged(targets: Floats, times_s: Floats, initial: Floats) -> Floats:
    """Each column approaches its targets with its own time constant."""
    from scipy.signal import lfilter

    return np.column_stack(
        [
            lfilter([1 - decay], [1, -decay], column, zi=[decay * first])[0]
            for column, decay, first in zip(targets.T, np.exp(-1 / times_s), initial, strict=True)
        ]
    )


def _stamps(seconds: Any) -> Any:
    return np.datetime_as_string(OPENING + seconds)
