"""Locating a source in a room whose airflow is unknown, from the readings' means and their puffs."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from olfactbot.arrays import Bools, Floats
from olfactbot.errors import UserError
from olfactbot.inference.location import LEAST_LOG_ODDS, Fit, Location
from olfactbot.inference.mcmc import Effort, fit
from olfactbot.inference.model import SourceModel
from olfactbot.inference.place_prior import PlacePrior
from olfactbot.inference.priors import Theta, Uniform
from olfactbot.inference.room_air import Nearness, PowerLaws, RoomMeasures, log_odds_of_puffs
from olfactbot.inference.source_estimate import SourceEstimate
from olfactbot.readings.means import places_and_cells
from olfactbot.readings.survey import Survey

ROOM_M, SMALL_ROOM_M, CALM_M_S = 40.0, 15.0, 0.2
LEAST_READINGS, LEAST_PLACES, MOST_PLACES = 60, 4, 200
PUFF_S, SWELL_S, PARTS = 12.0, 120.0, 25
"""Changes quicker than these are puffs and swells. Slow ones are followed in so many parts of the record."""
MEAN_WEIGHT = 0.3
"""Beside puffs, means count for little: in a room that has filled, they mostly show the sensors' gains."""
BLUR = 0.08
"""Gas rises or sinks before it spreads, which shifts the source by this share of the sensors' span."""
FILLED_SHARE, RISE_IN_NOISES = 0.1, 5


class _Course(NamedTuple):
    """An entry for each reading."""

    rises: Floats
    """Above the sensor's own cleanest stretch."""
    puffs: Floats
    swells: Floats
    """Puffs tell more of where a source is. Swells, which stand clear of noise, tell whether there is one."""
    is_high: Bools
    is_low: Bools
    """Whether the room as a whole held much gas then, or hardly any."""
    noise_gain: float
    """The size of swells over that of puffs, if both are white noise."""


def is_room(survey: Survey) -> bool:
    """Whether the sensors are close together, and either the air is calm or gas builds up at them all."""
    span_m = np.ptp(survey.points_m[:, :2], axis=0).max()
    if survey.winds_m_s is None or np.median(np.abs(survey.winds_m_s)) < CALM_M_S:
        return bool(span_m < ROOM_M)
    if span_m > SMALL_ROOM_M or not (course := _course(survey)) or not course.is_low.any():
        return False
    rises, puffs = (_means(survey.sensors, each, course.is_high) for each in (course.rises, course.puffs**2))
    lowest, usual, highest = np.nanquantile(rises, [0.2, 0.5, 0.9])
    is_filled = lowest > FILLED_SHARE * highest and usual > RISE_IN_NOISES * math.sqrt(np.nanmedian(puffs))
    return bool(is_filled and _log_odds_in_time(survey, course) > LEAST_LOG_ODDS)


def locate_in_room(
    survey: Survey, prior: PlacePrior, places: list[str], rng: np.random.Generator, effort: Effort
) -> Location:
    """One source's place, without a rate. The parameters are those of `solve`."""
    course = _course(survey)
    measures, seen = _measure(survey, course)
    laws = PowerLaws(measures)
    model = SourceModel(prior.box._asdict() | {"rate": Uniform(1, 1)}, Nearness(), laws, log_prior=prior)
    posterior, _, chains = fit(model, measures, rng, effort)
    draws = posterior.draw(200, rng)
    expected = laws.expected(measures, draws, model.likelihood(measures).predict(draws)[1]).mean(axis=0)
    observed, expected = measures.values.reshape(-1, len(seen.counts)), expected.reshape(-1, len(seen.counts))
    explained = float(np.max(1 - (observed - expected).var(axis=1) / (observed.var(axis=1) + 1e-30)))
    fitted = replace(seen, predicted=np.exp(expected[0]) - seen.floor, explained=max(explained, 0))

    log_odds = posterior.log_odds
    if course and course.is_low.any():
        log_odds = max(log_odds, 0) + _log_odds_in_time(survey, course)
    theta = Theta(posterior.theta, rate=np.nan * posterior.theta["rate"])
    posterior = replace(posterior, theta=theta, log_odds=log_odds)
    posterior = posterior.blurred(BLUR * np.ptp(seen.points_m, axis=0).max(), np.array(prior.box[:2]), rng)
    found = Location("room", prior.box, posterior, fitted, (), chains)
    if log_odds <= LEAST_LOG_ODDS or explained <= max(_explained_by_time(survey), 0):
        text = (
            "No place stands out, but with no known airflow that rules nothing out. Give the wind or `site`."
        )
        return replace(found, doubts={"inconclusive": text})
    chances = tuple(zip(places, prior.chances(theta.positions_m[0]).tolist(), strict=True))
    return replace(found, sources=(SourceEstimate(posterior, prior.box, log_odds, candidates=chances),))


def _measure(survey: Survey, course: _Course | None) -> tuple[RoomMeasures, Fit]:
    """What is fitted at each place, and the means there, with no prediction yet."""
    _, cells = places_and_cells(replace(survey, winds_m_s=None), MOST_PLACES)
    is_used = course.is_high if course else np.ones(len(survey), bool)
    rises = course.rises if course else survey.values - survey.values.min()
    rises = rises if survey.background is None else survey.values - survey.background
    counts, names = np.bincount(cells, is_used), np.empty(cells.max() + 1, object)
    read, names[cells] = counts > 0, np.array(survey.names, object)[survey.sensors]
    means, *corners_m = (_means(cells, each, is_used)[read] for each in (rises, *survey.points_m.T))
    if len(np.unique(points_m := np.column_stack(corners_m), axis=0)) < LEAST_PLACES:
        raise UserError(
            f"With no known airflow, a room needs readings from {LEAST_PLACES} places. Add some, or give the "
            "wind or `site`."
        )
    floor = 0.1 * float(np.abs(means).mean()) + 1e-30
    values, weights = [np.log(np.maximum(means, 0) + floor)], [1.0]
    if course:
        high, low = (_means(cells, course.puffs**2, each)[read] for each in (is_used, course.is_low))
        noises = np.minimum(np.nan_to_num(low), high)
        least = 0.1 * np.median(noises) + 1e-4 * np.median(high) + 1e-60
        values, weights = [*values, np.log(high - noises + least) / 2 - values[0]], [MEAN_WEIGHT, 1.0]
    kinds = np.repeat(np.arange(len(values)), len(means))
    measures = RoomMeasures(
        np.tile(points_m, (len(values), 1)), np.hstack(values), np.array(weights)[kinds], kinds
    )
    return measures, Fit(
        names[read].tolist(), points_m, points_m, 1.0 * counts[read], means, means, survey.unit, floor, 0
    )


def _course(survey: Survey) -> _Course | None:
    """None unless the sensors stand still, and were read often."""
    sensors, times_s = survey.rows_by_sensor(), survey.times_s
    if times_s is None or survey.is_mobile() or np.median([len(rows) for rows in sensors]) < LEAST_READINGS:
        return None
    puffs, swells, places = np.empty(len(survey)), np.empty(len(survey)), np.empty(len(survey), int)
    parts = ((times_s - times_s.min()) / (np.ptp(times_s) * (1 + 1e-9) + 1e-9) * PARTS).astype(int)
    slow = np.full((len(sensors), PARTS), np.nan)
    for number, rows in enumerate(sensors):
        values, step_s = survey.values[rows], np.ptp(times_s[rows]) / len(rows) + 1e-9
        spans = np.clip(np.array([PUFF_S, SWELL_S]) / step_s, (3, 7), 7 + len(rows) / PARTS).astype(int) | 1
        gain = math.sqrt((1 / spans[0] - 1 / spans[1]) / (1 - 1 / spans[0]))
        smooth, smoother = (uniform_filter1d(values, span, mode="nearest") for span in spans)
        puffs[rows], swells[rows], places[rows] = values - smooth, smooth - smoother, number
        slow[number, : parts[rows].max() + 1] = _means(parts[rows], values, np.ones(len(rows), bool))
    room = np.ma.median(np.ma.masked_invalid(slow - np.nanmean(slow, axis=1, keepdims=True)), axis=0).filled(
        np.nan
    )
    room -= np.nanmin(room)
    # Without a clear rise, the source may have run all the time.
    if not (top := np.nanquantile(room, 0.9)) > RISE_IN_NOISES * np.median(np.abs(puffs)):
        always = np.ones(len(survey), bool)
        return _Course(survey.values - np.nanmin(slow), puffs, swells, always, ~always, gain)
    is_high, is_low = (room > 0.4 * top)[parts], (room <= 0.02 * top)[parts]
    rises = survey.values - np.nan_to_num(_means(places, survey.values, is_low), nan=np.nanmin(slow))[places]
    return _Course(rises, puffs, swells, is_high, is_low, gain)


def _log_odds_in_time(survey: Survey, course: _Course) -> float:
    """Swells count as far as they pass both those in clean air, and those that noise would make."""
    ratios = []
    for rows in survey.rows_by_sensor():
        high, low = rows[course.is_high[rows]], rows[course.is_low[rows]]
        if len(high) and len(low):
            swell, clean, puff = (
                np.median(np.abs(each))
                for each in (course.swells[high], course.swells[low], course.puffs[high])
            )
            ratios.append((swell + 1e-30) / (max(clean, course.noise_gain * puff, 0.01 * swell) + 1e-30))
    return log_odds_of_puffs(np.array(ratios))


def _explained_by_time(survey: Survey) -> float:
    """How much of a moving sensor's readings could be its drift or its warming up, which mimic a place."""
    if survey.times_s is None or not survey.is_mobile():
        return 0.0
    times = (survey.times_s - survey.times_s.min()) / (np.ptp(survey.times_s) + 1e-9)
    courses = np.column_stack([times**0, times, times**2, np.exp(-5 * times), np.exp(-20 * times)])
    misses = survey.values - courses @ np.linalg.lstsq(courses, survey.values)[0]
    return float(1 - misses.var() / (survey.values.var() + 1e-30))


def _means(numbers: np.ndarray, values: Floats, is_used: Bools) -> Floats:
    """Of the values used under each number, or NaN."""
    counts = np.bincount(numbers, is_used)
    return np.bincount(numbers, values * is_used) / np.where(counts > 0, counts, np.nan)
