"""What the sensors would read with no source: one background for the site, plus each sensor's offset.

Both wander slowly. The record is cut into blocks of time, and each sensor's lowest readings in a block
measure their sum. Gas comes in puffs, so the measure is trusted as far as those readings agree: a sensor that
lies in a plume for hours takes its background from the others, and from its own past.
"""

from typing import NamedTuple

import numpy as np

from olfactbot.arrays import Floats, Ints
from olfactbot.readings.offsets import separate
from olfactbot.readings.survey import Survey
from olfactbot.readings.wind_response import FOLLOWS_WIND, follows

LOW_SHARE = 0.15
BLOCK_S, BLOCK_READINGS, LEAST_READINGS = 1200.0, 15, 8
MOVING_BLOCKS = 6
"""A sensor that moves soon leaves a plume, so even a short record has so many blocks."""
MOST_BLOCKS, MOST_CELLS, MOST_READINGS = 1000, 30_000, 200_000
SCALE_IN_NOISES = 30
"""Where there is no background to speak of, offsets are measured against so many noises."""
TURNING_RAD = np.radians(4)
"""Gas cannot stay level in a wind that turns by this much."""
BEST_PRECISION, USUAL_PRECISION = 0.005, 0.02
"""Sensors' noise, as shares of the background."""
FINEST_PRECISION, MOST_SCALE_IN_NOISES = 2e-4, 200
"""What a long record can show of a precise sensor, whose offsets are then small too."""
GAS_DOUBT, COMMON_SENSORS, ONE_WAY = 5, 5, 0.85
SD_PER_MEDIAN_DEVIATION = 1.4826


class Excess(NamedTuple):
    """All in the survey's unit."""

    values: Floats
    noise: float
    doubt: float
    """How much of what was taken for background may be gas."""
    offsets: Floats = np.empty((0, 0))
    """A row for each sensor, and a column for each block. It is NaN where the sensor was not read."""
    scale: float = 0.0
    """What an offset is large or small beside."""
    noises: Floats | None = None
    """Each sensor's own, where it may be greater."""


def excess(survey: Survey, gas: Floats | None = None) -> Excess:
    """Take the background and the sensors' offsets from the readings.

    Args:
        survey: The readings. A `background` or `noise` that it holds is used as it is.
        gas: What the sources found so far add to each reading.
    """
    found = _excess(survey, np.zeros(len(survey)) if gas is None else gas)
    return found._replace(
        noise=max(found.noise, survey.least_noise) if survey.noise is None else survey.noise
    )


def _excess(survey: Survey, gas: Floats) -> Excess:
    values = survey.values
    if survey.background is not None:
        below = survey.background - values[values < survey.background]
        noise = SD_PER_MEDIAN_DEVIATION * float(np.median(below)) if len(below) else 0.0
        return Excess(values - survey.background, noise, 0.0)
    counts = np.bincount(survey.sensors)
    if np.median(counts[counts > 0]) < LEAST_READINGS:
        level, noise = _clean_air(values)
        # A few readings can agree by chance. A level below zero is itself an error.
        return Excess(values - level, max(noise, BEST_PRECISION * level, -level), max(level, 0.0))
    return _wandering_excess(survey, gas)


def _wandering_excess(survey: Survey, gas: Floats) -> Excess:
    values, blocks, (present, sensors) = (
        survey.values,
        _blocks(survey),
        np.unique(survey.sensors, False, True),
    )
    shape, some = (
        (len(present), int(blocks.max()) + 1),
        np.random.default_rng(0).permutation(len(survey))[:MOST_READINGS],
    )
    cells, places = (
        (sensors * shape[1] + blocks.astype(int))[some],
        sensors * shape[1] + np.clip(blocks - 0.5, 0, shape[1] - 1),
    )
    low_gas, is_still = (
        _quantiles(gas[some], cells, shape, 0.25)[0],
        _is_still(survey.select(some), cells, shape),
    )
    is_one_wind, middles, above = survey.is_one_wind(), np.zeros(shape), values
    resolution = float(steps.min()) if len(steps := np.diff(np.unique(values[some]))) else 0.0
    # A trend widens a block's spread, so the blocks are measured again about the first fit.
    for _ in range(2):
        lowest, low, middle = _quantiles(above[some], cells, shape, 0.1, 0.25, 0.4)
        spreads, level = (middle - lowest) / 1.03, abs(float(np.nanquantile(middles + low, 0.25)))
        noise = max(1.3 * float(np.nanquantile(spreads, 0.25)), FINEST_PRECISION * level, resolution / 2)
        scale = level if np.quantile(values, 0.02) > level / 2 else max(level, SCALE_IN_NOISES * noise)
        scale, quiet = scale or 1e-3 * float(np.abs(values).max()) or 1.0, noise
        if is_one_wind:
            # Every sensor may be in a plume all the time, and what looks like noise may be gas.
            quietest = max(2 * float(np.nanquantile(spreads, 0.05)), FINEST_PRECISION * level, resolution / 2)
            quiet = min(noise, USUAL_PRECISION * scale, quietest)
        quiet = survey.noise or max(quiet, survey.least_noise / 2)
        unit = min(scale, MOST_SCALE_IN_NOISES * quiet or scale)
        rough = np.maximum(spreads - 1.5 * quiet, 0)
        doubts = np.hypot(quiet / 2, GAS_DOUBT * np.hypot(2 * rough, low_gas)) + 1e-4 * unit
        measured = middles + low + 0.67 * quiet - np.maximum(low_gas, rough)
        is_restless = is_one_wind & (np.mean(rough > 0, axis=1, keepdims=True) > 0.5)
        site, offsets = separate(measured / unit, doubts / unit, is_still | is_restless)
        middles = unit * (site + offsets)
        above = values - np.interp(places, range(middles.size), middles.ravel())

    # Gas only adds, so readings below the line show how far a sensor strays from it.
    is_clean = (doubts <= np.nanmin(doubts) + 5 * quiet).ravel()[cells]
    wanders = np.abs(np.diff(np.where(rough < 3 * quiet, measured - unit * site, np.nan)))
    wander = float(np.nanquantile(wanders, 0.8)) if np.isfinite(wanders).sum() > 10 else 0.0
    noise = max(quiet, wander, -float(np.quantile(above[some][is_clean], 0.03)) / 1.9)
    if not is_one_wind:
        above -= _common_rise(survey, above - gas, noise)
    noises = -_quantiles(above[some], survey.sensors[some], (len(survey.names), 1), 0.03)[0, :, 0] / 1.9
    own = np.full((len(survey.names), shape[1]), np.nan)
    own[present] = np.where(np.isnan(low), np.nan, unit * offsets)
    doubt = min(level, 10 * noise + 2 * float(np.nanquantile(doubts, 0.1)))
    return Excess(above, noise, doubt, own, scale, np.fmax(noises, noise))


def _common_rise(survey: Survey, unexplained: Floats, noise: float) -> Floats | float:
    """A rise at nearly every sensor at once is background, however quick, unless it comes with one wind."""
    if survey.times_s is None or survey.winds_m_s is None:
        return 0.0
    _, firsts, steps = np.unique((survey.times_s - survey.times_s.min() + 0.5) // 60, True, True)
    pairs, members = np.unique(steps * len(survey.names) + survey.sensors, return_inverse=True)
    means, shape = np.bincount(members, unexplained) / np.bincount(members), (len(firsts), 1)
    lows = _quantiles(means, pairs // len(survey.names), shape, 0.2, least=COMMON_SENSORS)[0, :, 0]
    rises, winds = np.where(lows > noise, lows, 0), survey.winds_m_s[firsts]
    is_one_way = abs(rises @ np.exp(1j * np.angle(winds))) > ONE_WAY * rises.sum()
    return 0.0 if is_one_way or follows(rises, winds) > FOLLOWS_WIND else rises[steps]


def _blocks(survey: Survey) -> Floats:
    """Each reading's time, in blocks. Gaps in the record count as one block at most."""
    if survey.times_s is None:
        return np.zeros(len(survey))
    times_s, places = np.unique(survey.times_s, return_inverse=True)
    steps_s = np.diff(times_s, prepend=times_s[0])
    elapsed_s, sensors = (
        np.cumsum(np.minimum(steps_s, max(BLOCK_S, float(np.median(steps_s))))),
        len(np.unique(survey.sensors)),
    )
    wanted = max(elapsed_s[-1] / BLOCK_S, MOVING_BLOCKS * survey.is_mobile())
    count = min(wanted, len(survey) / sensors / BLOCK_READINGS, MOST_BLOCKS, MOST_CELLS / sensors)
    return elapsed_s[places] / (elapsed_s[-1] * (1 + 1e-9) + 1e-9) * max(round(count), 1)


def _quantiles(
    values: Floats, cells: Ints, shape: tuple[int, int], *shares: float, least: int = LEAST_READINGS // 2
) -> Floats:
    """Of each cell's values, or NaN where it has fewer than `least`."""
    counts, ordered = np.bincount(cells, minlength=shape[0] * shape[1]), values[np.lexsort((values, cells))]
    places = np.cumsum(counts) - counts + np.maximum(np.outer(shares, counts) - 0.5, 0)
    found = np.interp(places, range(len(ordered)), ordered)
    return np.where(counts >= least, found, np.nan).reshape(-1, *shape)


def _is_still(survey: Survey, cells: Ints, shape: tuple[int, int]) -> np.ndarray:
    if survey.winds_m_s is None:
        return np.ones(shape, bool)
    totals, size = np.zeros(shape[0] * shape[1], complex), shape[0] * shape[1]
    np.add.at(totals, cells, np.exp(1j * np.angle(survey.winds_m_s)))
    is_steady = np.abs(totals) > np.exp(-(TURNING_RAD**2) / 2) * np.bincount(cells, minlength=size)
    return is_steady.reshape(shape)


def _clean_air(values: Floats) -> tuple[float, float]:
    """The centre and the scatter of the lowest cluster. Gas only adds, so its lower half is pure noise."""
    ordered = np.sort(values)
    middle, noise = int(LOW_SHARE * len(ordered)), 0.0
    for _ in range(6):
        noise = SD_PER_MEDIAN_DEVIATION * float(ordered[middle] - ordered[middle // 2])
        middle = (int(np.searchsorted(ordered, ordered[middle] + 2.5 * noise, "right")) - 1) // 2
    return float(ordered[middle]), noise
