"""Undoing the lag of slow sensors, which on a moving robot smears gas along its path.

A first-order sensor reads y where the air holds y + τ·dy/dt. Air cannot hold less than none, so no fall can
be quicker than τ allows, and the quickest falls give τ.
"""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from olfactbot.arrays import Floats
from olfactbot.readings.survey import Survey

LEAST_READINGS, SMOOTHING_S, SMOOTHING_IN_LAGS = 50, 0.5, 0.1
MEMORY = 0.02
"""No real sensor is quite first-order, so this share of its highest reading lingers as noise."""
LOPSIDED = 1.3
"""A slow sensor's peaks rise at least this much faster than they fall."""


def estimate_lag_s(survey: Survey) -> float:
    """The sensors' time constant, or 0 if their peaks show none."""
    lags_s = []
    for rows in survey.rows_by_sensor() if survey.times_s is not None else []:
        if len(rows) >= LEAST_READINGS:
            values, slopes = _smoothed(survey, rows, SMOOTHING_S)
            above = values - np.quantile(values, 0.25)
            falling = (above > 0.25 * above.max()) & (slopes < 0)
            is_slow = slopes.max() > -LOPSIDED * slopes.min() and falling.sum() > 5
            lags_s.append(float(np.quantile(-above[falling] / slopes[falling], 0.2)) if is_slow else 0.0)
    return float(np.median(lags_s)) if lags_s else 0.0


def without_lag(survey: Survey, lag_s: float) -> Survey:
    """What instant sensors would have read."""
    values = survey.values.copy()
    for rows in survey.rows_by_sensor() if survey.times_s is not None else []:
        if len(rows) > 2:
            smooth, slopes = _smoothed(survey, rows, SMOOTHING_IN_LAGS * lag_s)
            values[rows] = smooth + lag_s * slopes
    least = MEMORY * float(values.max() - np.median(values)) if survey.is_mobile() else 0.0
    return replace(survey, values=values, lag_s=lag_s, least_noise=least)


def _smoothed(survey: Survey, rows: np.ndarray, span_s: float) -> tuple[Floats, Floats]:
    """One sensor's readings, and their slopes."""
    assert survey.times_s is not None
    steps_s = np.gradient(survey.times_s[rows])
    usual_s = max(float(np.median(steps_s)), float(steps_s.mean()) / 100, 1e-9)
    values = gaussian_filter1d(
        survey.values[rows], min(span_s / usual_s + 0.01, len(rows) / 4), mode="nearest"
    )
    return values, np.gradient(values) / np.maximum(steps_s, usual_s / 2)
