"""Winds and positions at the readings' times, from logs that were kept at other times."""

import numpy as np

from olfactbot.arrays import Floats, Ints

STEPS_IN_A_GAP = 3
"""A log has a gap where it is silent for longer than this many of its usual steps."""
WIND_GAPS_S, TRACK_GAPS_S = (60.0, 3600.0), (5.0, 120.0)
"""A shorter silence than the first is never a gap, and a longer one than the second always is."""


def winds_at(
    times_s: Floats, sensors: Ints, log_s: Floats, winds_m_s: np.ndarray, max_gap_s: float | None
) -> np.ndarray:
    """The vector mean of a log's wind around each reading or, where it has none so near, a value between.

    Args:
        times_s: Of the readings. Each stands for the time half way to its sensor's usual next and last.
        sensors: Whose each reading is.
        log_s: The times of the wind, in any order. Several masts may share one.
        winds_m_s: East plus i times north, or NaN.
        max_gap_s: The longest silence to bridge. By default, it goes by the log's usual step.
    """
    import pandas as pd

    log_s, winds_m_s = _in_order(log_s, winds_m_s)
    found = _between(times_s, log_s, winds_m_s, WIND_GAPS_S, max_gap_s)
    moments = pd.DataFrame({"sensor": sensors, "time": times_s}).drop_duplicates().sort_values("time")
    steps_s = moments.groupby("sensor")["time"].diff().groupby(moments["sensor"]).median()
    widest_s = WIND_GAPS_S[1] if max_gap_s is None else max_gap_s
    halves_s = np.minimum(steps_s.reindex(sensors).fillna(0).to_numpy(), widest_s) / 2
    # Half a step away is the next reading's as much as this one's.
    starts = np.searchsorted(log_s, times_s - halves_s, "right")
    ends = np.searchsorted(log_s, times_s + halves_s, "left")
    totals, counts = np.cumsum(np.r_[0, winds_m_s]), ends - starts
    return np.where(counts > 0, (totals[ends] - totals[starts]) / np.maximum(counts, 1), found)


def places_at(times_s: Floats, log_s: Floats, points_m: Floats, max_gap_s: float | None) -> Floats:
    """Points on the straight lines between a track's fixes. They are NaN in a gap and beyond its ends."""
    fixed = np.where(np.isnan(points_m).any(axis=1), np.nan, log_s)
    return np.column_stack(
        [_between(times_s, *_in_order(fixed, axis), TRACK_GAPS_S, max_gap_s) for axis in points_m.T]
    )


def _in_order(log_s: Floats, values: np.ndarray) -> tuple[Floats, np.ndarray]:
    """The log's distinct times, and its mean at each."""
    known = ~np.isnan(log_s) & ~np.isnan(values)
    moments_s, numbers, counts = np.unique(log_s[known], return_inverse=True, return_counts=True)
    totals = np.zeros(len(moments_s), values.dtype)
    np.add.at(totals, numbers, values[known])
    return moments_s, totals / counts


def _between(
    times_s: Floats, log_s: Floats, values: np.ndarray, gaps_s: tuple[float, float], max_gap_s: float | None
) -> np.ndarray:
    """Interpolate; or, beside a gap or an end, take a value that is within half a step."""
    if not len(log_s):
        return np.full(len(times_s), np.nan, values.dtype)
    step_s = float(np.median(np.diff(log_s))) if len(log_s) > 1 else 0.0
    if max_gap_s is None:
        # A little more, since loggers' steps waver.
        max_gap_s = 1.05 * float(np.clip(STEPS_IN_A_GAP * step_s, *gaps_s))
    after = np.searchsorted(log_s, times_s)
    padded_s = np.r_[-np.inf, log_s, np.inf, np.inf]
    since_s, until_s = times_s - padded_s[after], padded_s[after + 1] - times_s
    nearest = values[np.clip(after - (since_s < until_s), 0, len(values) - 1)]
    near = np.where(np.minimum(since_s, until_s) <= min(step_s, max_gap_s) / 2, nearest, np.nan)
    return np.where(since_s + until_s <= max_gap_s, np.interp(times_s, log_s, values), near)
