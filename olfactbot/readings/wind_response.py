"""Whether each sensor's readings follow the wind's direction, as gas does and a fault does not.

A sensor's quick changes are sorted by the wind's sector, since slow ones can agree with the wind by chance.
How much the sectors differ is set beside the same figure with the wind shifted in time.
"""

from dataclasses import replace

import numpy as np
from scipy.ndimage import median_filter, uniform_filter1d
from scipy.signal import lfilter
from scipy.stats import rankdata

from olfactbot.arrays import Floats, Ints
from olfactbot.readings.survey import Survey

SECTORS, SHIFTS, SLOW_READINGS = 36, 30, 21
LEAST_READINGS, MOST_READINGS = 20, 5000
MEMORIES_S = (4, 8, 15, 30, 60, 120)
FOLLOWS_WIND = 3.5
"""So many standard deviations are no chance."""
CLEARLY_BETTER, VEER_MINUTES = 1.05, 41


def wind_response(survey: Survey, levels: Floats) -> Floats:
    """For each sensor, the number of standard deviations by which it follows the wind."""
    scores = np.zeros(len(survey.names))
    for rows in survey.rows_by_sensor() if survey.winds_m_s is not None else []:
        scores[survey.sensors[rows[0]]] = follows(levels[rows], survey.winds_m_s[rows])  # type: ignore[index]
    return scores


def follows(levels: Floats, winds: np.ndarray) -> float:
    """The same for one series, in order of time."""
    if len(levels) < LEAST_READINGS:
        return 0.0
    stride = 1 + len(levels) // MOST_READINGS
    levels, sectors = levels[::stride], _sectors(winds[::stride])
    ranks = rankdata(levels - uniform_filter1d(levels, SLOW_READINGS))
    shifts = np.linspace(0.1 * len(ranks), 0.9 * len(ranks), SHIFTS).astype(int)
    real, *chance = np.cbrt([_sorted_out(ranks, np.roll(sectors, shift)) for shift in (0, *shifts)])
    return float((real - np.mean(chance)) / (np.std(chance) + 0.05 * np.mean(chance) + 1e-9))


def with_wind_memory(survey: Survey, levels: Floats) -> Survey:
    """Gas takes time to arrive, so give each reading the recent wind, over the span that predicts best."""
    winds_m_s, times_s = survey.winds_m_s, survey.times_s
    if winds_m_s is None or times_s is None:
        return survey
    sensors = [rows for rows in survey.rows_by_sensor() if len(rows) >= 3 * LEAST_READINGS]
    steps_s = [float(np.median(np.diff(times_s[rows]))) for rows in sensors]

    def remembered(memory_s: float) -> np.ndarray:
        recent = winds_m_s.copy()
        for rows, step_s in zip(sensors, steps_s, strict=True):
            kept = memory_s / (memory_s + step_s)
            mean = lfilter([1 - kept], [1, -kept], winds_m_s[rows], zi=kept * winds_m_s[rows[:1]])[0]
            speeds = np.abs(winds_m_s[rows])
            recent[rows] = (
                np.exp(1j * np.angle(mean)) * lfilter([1 - kept], [1, -kept], speeds, zi=kept * speeds[:1])[0]
            )
        return recent

    def misfit(winds: np.ndarray) -> float:
        return sum(
            len(rows) * levels[rows].var() - _sorted_out(levels[rows], _sectors(winds[rows]))
            for rows in sensors
        )

    best = min(MEMORIES_S, key=lambda memory_s: misfit(remembered(memory_s)))
    recent = remembered(best)
    return (
        replace(survey, winds_m_s=recent) if CLEARLY_BETTER * misfit(recent) < misfit(winds_m_s) else survey
    )


def veers_rad(survey: Survey) -> Floats:
    """How far the wind usually turned in a minute, around each reading, or 0 if that is not known."""
    if survey.winds_m_s is None or survey.times_s is None:
        return np.zeros(len(survey))
    minutes = np.unique(np.floor((survey.times_s - survey.times_s.min()) / 60 + 0.01), return_inverse=True)[1]
    if minutes.max() < 10:
        return np.zeros(len(survey))
    winds = np.bincount(minutes, survey.winds_m_s.real) + 1j * np.bincount(minutes, survey.winds_m_s.imag)
    turns = median_filter(np.abs(np.angle(winds[1:] * winds[:-1].conj())), VEER_MINUTES)
    return np.r_[turns[0], turns][minutes]


def _sectors(winds: np.ndarray) -> Ints:
    return ((np.angle(winds) / (2 * np.pi) + 0.5) * SECTORS).astype(int) % SECTORS


def _sorted_out(values: Floats, sectors: Ints) -> float:
    """The part of the values' sum of squares that lies between sectors."""
    return float((np.bincount(sectors, values - values.mean()) ** 2 / (np.bincount(sectors) + 1)).sum())
