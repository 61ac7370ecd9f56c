"""From a survey to its sources, for any model that says how gas travels."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from olfactbot.inference.gain import usual_coupling_s_m3
from olfactbot.inference.location import LEAST_EXPLAINED, LEAST_LOG_ODDS, Location
from olfactbot.inference.mcmc import ROUGH, Effort
from olfactbot.inference.measurements import Means
from olfactbot.inference.model import SourceModel
from olfactbot.inference.place_prior import PlacePrior
from olfactbot.inference.source_estimate import SourceEstimate
from olfactbot.locating import findings
from olfactbot.locating.census import MOST_AT_ONCE, MOST_SOURCES, Census
from olfactbot.locating.record import Record
from olfactbot.locating.suspects import Group
from olfactbot.readings.faults import Fault, strayed
from olfactbot.readings.survey import Survey

LATTICE, ROUNDS = 1200, 3
LEAST_SEEN_SHARE, POSSIBLE_LOG_ODDS = 0.5, 0.0

Poser = Callable[[Survey], tuple[Record, SourceModel[Means]]]


def solve(
    name: str,
    survey: Survey,
    pose: Poser,
    prior: PlacePrior,
    places: list[str],
    rng: np.random.Generator,
    effort: Effort,
) -> tuple[Location, dict[str, Fault]]:
    """Take a census, and take it again without any sensor that it shows to be unsound.

    Args:
        name: The model's.
        survey: The readings.
        pose: Gives a survey's record, and the model of one source in it.
        prior: Where a source is likely to be.
        places: The names of the prior's known places.
        rng: For the samplers.
        effort: For the last fit.

    Returns:
        The result, and the sensors' faults.
    """
    faults: dict[str, Fault] = {}
    for rounds_left in reversed(range(ROUNDS)):
        record, model = pose(survey)
        census = Census(record, replace(model, log_prior=prior), prior.lattice_m(LATTICE), rng)
        groups = census.take()
        unsound = findings.unsound_sensors(census, groups, rng)
        faults |= {survey.names[sensor]: fault for sensor, fault in unsound.items()}
        is_kept = ~np.isin(survey.sensors, list(unsound))
        if not (unsound and rounds_left and is_kept.any()):
            break
        survey = survey.select(is_kept)
    if effort != ROUGH:
        groups = census.fit(effort)

    failed = [census.rejected] if census.rejected and not groups else []
    fit, sources = findings.fit_of(record, groups or failed), []
    for group in groups if fit.explained > LEAST_EXPLAINED else []:
        each = (_source(group, number, record, prior, places, rng) for number in range(len(group.suspects)))
        sources += [one for one in each if not (one.sensors and set(one.sensors) <= faults.keys())]
    sources.sort(key=lambda source: -source.estimate.rate_g_s)
    chains = max((each.chains for each in groups or failed), key=lambda each: each.r_hat)
    found = Location(
        model=name,
        box=prior.box,
        posterior=sources[0].posterior
        if sources
        else replace((first := (groups or failed)[0]).posterior, log_odds=first.suspects[0].log_odds),
        fit=fit,
        sources=tuple(sources),
        chains=chains if groups else None,
        sensitivity=findings.sensitivity_of(census, usual_coupling_s_m3(model)),
        timeline=findings.timeline_of(census) if record.is_timed else None,
    )
    return replace(found, doubts=_doubts(found, census)), strayed(survey, record.above) | faults


def _source(
    group: Group, number: int, record: Record, prior: PlacePrior, places: list[str], rng: np.random.Generator
) -> SourceEstimate:
    suspect, posterior, seen = group.suspects[number], group.posterior.source(number), group.witnesses(number)
    chances = prior.chances(posterior.theta.positions_m[0]).tolist()
    if sum(chances) < 0.5:
        sd_m = findings.shift_m(record, group, number, prior.is_low)
        posterior = posterior.blurred(sd_m, np.array(prior.box[:2]), rng)
    return SourceEstimate(
        posterior=posterior,
        box=prior.box,
        log_odds=suspect.log_odds,
        events=findings.events_of(suspect, posterior, record.steps),
        sensors=tuple(record.survey.names[each] for each in seen),
        candidates=tuple(zip(places, chances, strict=True)),
    )


def _doubts(found: Location, census: Census) -> dict[str, str]:
    doubts = findings.stray_gas(census)
    assert found.sensitivity
    if not found.detected:
        if found.sensitivity.seen_share < LEAST_SEEN_SHARE:
            doubts["blind"] = (
                f"Gas from only {found.sensitivity.seen_share:.0%} of the box would have reached the "
                "sensors. "
                "Add sensors, or readings in other winds."
            )
        return doubts
    for number, source in reversed(list(enumerate(found.sources, 1))):
        which = f"Source {number}" if len(found.sources) > 1 else "The source"
        if len(source.sensors) == 1 and not census.record.moves:
            doubts["one_sensor"] = (
                f"{which} was read only by sensor {source.sensors[0]}, which gives its direction much better "
                "than its distance and rate."
            )
    if any((each.activity == 0).any() for each in census.suspects):
        doubts["unsteady"] = (
            "Not every source ran all the time. Each rate is the one while on; see the events."
        )
    if (trial := census.rejected) and POSSIBLE_LOG_ODDS < (
        last := trial.suspects[-1]
    ).log_odds <= LEAST_LOG_ODDS:
        doubts["another_source"] = (
            f"There may be another source, near ({last.place_m[0]:.1f}, {last.place_m[1]:.1f}) m. The odds "
            "of "
            f"{math.exp(last.log_odds):.0f} to 1 are too low to count it."
        )
    if census.is_full:
        doubts["too_many"] = (
            f"The search stopped at its limit of {MOST_SOURCES} sources, or {MOST_AT_ONCE} whose times "
            "overlap, "
            "with gas left over. Split the record by time."
        )
    return doubts
