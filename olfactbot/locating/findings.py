"""What a census found, put as sources, events, suspect sensors and doubts."""

import math
from dataclasses import replace

import numpy as np

from olfactbot.inference.location import UNEXPLAINED, Fit, Sensitivity, Timeline
from olfactbot.inference.posterior import Posterior
from olfactbot.inference.schedule import Steps
from olfactbot.inference.source_estimate import Event
from olfactbot.locating.census import Census
from olfactbot.locating.record import Record
from olfactbot.locating.suspects import Group, Suspect
from olfactbot.readings.faults import Fault
from olfactbot.readings.wind_response import FOLLOWS_WIND

MOST_FAULTY = 1 / 3
"""If a greater share of the sensors disagree with the model, it is the model that is wrong."""
SEEN_MEANS, BLIND_FACTOR = 3, 100
EVENT_LOG_SD = 0.25
"""How differently the air may have mixed in each of a source's events."""
STRAY_FLOORS, STRAY_FACTOR, STRAY_SHARE, BRIEF_SHARE = 2.0, 10.0, 0.25, 0.4
BEND, PASSING_BEND = 0.045, 0.2
"""A real plume bends by this share of its length, and by more at the moment when a sensor passes."""
LAG_DOUBT = 0.3
Z_90 = 1.645


def unsound_sensors(census: Census, groups: list[Group], rng: np.random.Generator) -> dict[int, Fault]:
    """Those that disagree with the fit, and those that alone see a source without following the wind."""
    record, found = census.record, {}
    if record.moves:
        return {}
    for group in groups or filter(None, [census.rejected]):
        draws = group.posterior.draw(100, rng)
        odd = group.noise.faults(group.means, draws, group.model.likelihood(group.means).predict(draws)[1])
        if len(odd) <= MOST_FAULTY * len(np.unique(group.means.sensors)):
            for sensor in odd.tolist():
                own = group.means.sensors == sensor
                is_high = bool(np.mean(group.means.values[own] - group.predicted_mg_m3[own]) > 0)
                found[sensor] = Fault(
                    "disagrees",
                    "fits neither the wind nor the sources that the others show, and was left out",
                    is_high,
                )
    for group in groups:
        each = [group.witnesses(number) for number in range(len(group.suspects))]
        vouched = {sensor for seen in each if len(seen) > 1 for sensor in seen}
        for seen in each:
            if len(seen) == 1 and seen[0] not in vouched and record.wind_responses[seen[0]] < FOLLOWS_WIND:
                found[int(seen[0])] = Fault(
                    "alone", "alone read gas, which did not clearly follow the wind, and was left out", True
                )
    return found


def fit_of(record: Record, groups: list[Group]) -> Fit:
    means = groups[0].means
    for group in groups[1:]:
        means = replace(means, activity=means.activity[:, :1]).join(
            replace(group.means, activity=group.means.activity[:, :1])
        )
    shifts = [each.posterior.median("false_background_mg_m3") for each in groups]
    predicted_mg_m3 = np.concatenate(
        [each.predicted_mg_m3 - shift for each, shift in zip(groups, shifts, strict=True)]
    )
    return Fit(
        sensors=[record.survey.names[sensor] for sensor in means.sensors],
        points_m=means.points_m,
        ends_m=means.ends_m,
        counts=means.counts,
        observed=means.values / means.mg_m3_per_unit,
        predicted=predicted_mg_m3 / means.mg_m3_per_unit,
        unit=record.survey.unit,
        floor=groups[0].noise.floor_mg_m3 / float(means.mg_m3_per_unit.mean()),
        explained=groups[0].noise.explained(means, predicted_mg_m3),
    )


def events_of(suspect: Suspect, posterior: Posterior, steps: Steps) -> tuple[Event, ...]:
    """Each spell, with its rate and its mass. A step lasts until the next begins."""
    starts_s, ends_s, found = steps.times_s.tolist(), (steps.times_s + steps.step_s).tolist(), []
    low, middle, high = np.log(np.percentile(posterior.theta["rate"][0] / 1000, [5, 50, 95]))
    spells = suspect.spells or steps.plain_spells(suspect.activity > 0) * (len(steps) > 1)
    for spell in spells:
        own_sd = math.hypot(spell.log_sd, EVENT_LOG_SD) if len(spells) > 1 else 0
        rate_g_s = math.exp(middle) * float(suspect.activity[spell.first])
        least = rate_g_s / math.exp(math.hypot(middle - low, Z_90 * own_sd))
        most = rate_g_s * math.exp(math.hypot(high - middle, Z_90 * own_sd))
        start_s, end_s = starts_s[spell.first], ends_s[spell.last]
        starts = starts_s[spell.possible[0]], starts_s[spell.seen[0]]
        ends = ends_s[spell.seen[1]], ends_s[spell.possible[1]]
        masses_kg = least * (ends[0] - starts[1]) / 1000, most * (ends[1] - starts[0]) / 1000
        found.append(
            Event(
                start_s,
                end_s,
                rate_g_s,
                rate_g_s * (end_s - start_s) / 1000,
                starts,
                ends,
                (least, most),
                masses_kg,
            )
        )
    return tuple(found)


def sensitivity_of(census: Census, usual_s_m3: float) -> Sensitivity:
    """A source would have been seen if it had raised several means above the floor.

    No sensor was downwind of a place whose gas arrives far weaker than `usual_s_m3`, that of a plume.
    """
    record, couplings = census.record, census.couplings_s_m3()
    third_s_m3 = np.sort(couplings * ~record.is_calm, axis=1)[:, -min(SEEN_MEANS, couplings.shape[1])].astype(
        float
    )
    is_air = couplings.any(axis=1)
    is_seen = third_s_m3 > usual_s_m3 / BLIND_FACTOR
    rates_g_s = np.where(is_seen, record.floor_mg_m3 / np.maximum(third_s_m3, 1e-30) / 1000, np.inf)
    return Sensitivity(census.places_m[is_air], rates_g_s[is_air])


def timeline_of(census: Census) -> Timeline:
    record, steps = census.record, census.record.steps
    floor = record.floor_mg_m3 / float(record.survey.mg_m3_per_unit.mean())
    highest = (
        floor * np.maximum.reduceat(each, steps.starts[:-1]) for each in (steps.floors, census.known())
    )
    return Timeline(steps.times_s, *highest)


def stray_gas(census: Census) -> dict[str, str]:
    """A warning, if much of the gas that was read comes from none of the sources."""
    steps = census.record.steps
    is_raised = steps.floors > STRAY_FLOORS
    is_stray = is_raised & (steps.floors > STRAY_FACTOR * census.known())
    is_glaring = not census.suspects and steps.floors.max() > STRAY_FACTOR
    if is_stray.sum() < max(3, STRAY_SHARE * is_raised.sum()) and not is_glaring:
        return {}
    if census.record.is_timed:
        start_s, end_s = np.quantile(steps.each(steps.times_s)[is_stray], [0.1, 0.9]) - steps.times_s[0]
        if end_s - start_s < BRIEF_SHARE * (length_s := np.ptp(steps.times_s)):
            unit, unit_s = ("minutes", 60) if length_s > 1200 else ("seconds", 1)
            start, end, length = (f"{each / unit_s:,.0f}" for each in (start_s, end_s, length_s))
            text = f"Most of it came {start} to {end} {unit} into the record's {length}."
            return {"episode": f"There was gas that could not be traced, but only briefly. {text}"}
    return {"unexplained": UNEXPLAINED}


def shift_m(record: Record, group: Group, number: int, is_open: bool) -> float:
    """How far the model's own faults may have moved a source, which no fit can show."""
    suspect, means, survey = group.suspects[number], group.means, record.survey
    nodes_m, owners = means.nodes()
    gas = (suspect.gas_mg_m3[means.cells] * means.activity[:, number])[owners] ** 2 + 1e-30
    length_m = np.average(np.hypot(*(nodes_m[:, :2] - suspect.place_m[:2]).T), weights=gas)
    bend_m = (PASSING_BEND if record.moves else is_open * BEND) * length_m
    if not (record.moves and survey.lag_s and survey.times_s is not None):
        return float(bend_m)
    rows = max(survey.rows_by_sensor(), key=len)
    rows = rows[:: max(1, round(len(rows) * survey.lag_s / (np.ptp(survey.times_s[rows]) + 1e-9)))]
    strides_m = np.linalg.norm(np.diff(survey.points_m[rows], axis=0), axis=1)
    speeds_m_s = strides_m / (np.diff(survey.times_s[rows]) + 1e-9)
    return math.hypot(bend_m, LAG_DOUBT * survey.lag_s * np.median(speeds_m_s) if len(rows) > 1 else 0)
