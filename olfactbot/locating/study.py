"""How the answer depends on the number of sensors and on which they are."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from olfactbot.arrays import Ints
from olfactbot.dispersion.adjoint import ForwardResponse
from olfactbot.errors import UserError
from olfactbot.files import claim_folder
from olfactbot.inference.gain import by_gain
from olfactbot.inference.location import Errors, Location, without_nan
from olfactbot.inference.mcmc import ROUGH, fit
from olfactbot.inference.priors import Box, Uniform
from olfactbot.inference.source_estimate import Source
from olfactbot.inference.student_noise import StudentNoise
from olfactbot.locating.problem import Problem, make_box
from olfactbot.locating.site import Site
from olfactbot.locating.synthetic import (
    NOISE_IN_PEAKS,
    random_places,
    sensor_height_m,
    synthetic_survey,
    usual_release,
)
from olfactbot.tables import write_table
from olfactbot.tables.writing import significant

TABLE, PICTURE = FILES = ("study.csv", "study.png")
STEP, MOST_BY_DEFAULT, SUBSETS, MOST_SUBSETS = 5, 50, 50, 10_000
KINDS = ("random", "best", "worst")


@dataclass(frozen=True)
class Study:
    """All but the first two fields have an entry for each subset."""

    whole: Location
    truth: Source
    sizes: Ints
    kinds: np.ndarray
    members: list[list[str]]
    detected: np.ndarray
    errors: np.ndarray

    def summary(self) -> list[dict[str, Any]]:
        """For each size, the random subsets' medians, and the errors of the best and worst sets."""
        rows = []
        for size in np.unique(self.sizes).tolist():
            chosen = {kind: (self.sizes == size) & (self.kinds == kind) for kind in KINDS}
            errors = {
                kind: Errors(*np.median(self.errors[at], axis=0).tolist())._asdict()
                for kind, at in chosen.items()
            }
            rows.append(
                {"sensors": size, "detected_rate": float(self.detected[chosen["random"]].mean()), **errors}
            )
        return without_nan(rows)


def synthetic_problem(
    site: Site,
    rng: np.random.Generator,
    box: Sequence[float] | None = None,
    heights_m: Sequence[float] | None = None,
    truth: Source | None = None,
    count: int = MOST_BY_DEFAULT,
) -> tuple[Problem, Source]:
    """The scenario's source, or `truth`, as read by sensors at random places."""
    searched, (height_m, rate_g_s) = make_box(site.box, box, heights_m), usual_release(site)
    own = site.scenario.sources[0]
    where = searched._replace(x_m=own.x_m or searched.x_m, y_m=own.y_m or searched.y_m)  # type: ignore[arg-type]
    usual = Source._make([*random_places(site, where, 1, height_m, rng)[0].tolist(), rate_g_s])
    truth = Source(*np.where(np.isnan(truth), usual, truth).tolist()) if truth else usual
    sensors_m = random_places(site, searched, count, sensor_height_m(site), rng)
    peak_mg_m3 = (
        1000 * truth.rate_g_s * ForwardResponse(site.transport(0))(np.array([truth[:3]]), sensors_m).max()
    )
    survey = synthetic_survey(site, truth, 0, sensors_m, NOISE_IN_PEAKS * float(peak_mg_m3), rng)
    return Problem(survey, searched, "adjoint", site), truth


def study(
    problem: Problem,
    truth: Source | None = None,
    *,
    sizes: Sequence[int] = (),
    subsets: int = SUBSETS,
    seed: int = 0,
    out: str | Path | None = None,
    overwrite: bool = False,
    report: Callable[[float, str], None] | None = None,
) -> Study:
    """Without `truth`, subsets are scored against the estimate from all the sensors."""
    survey, rng = problem.survey, np.random.default_rng(seed)
    if problem.model not in ("gaussian", "adjoint"):
        raise UserError("A study needs the gaussian or the adjoint model. Give the wind, or `site`.")
    if not 1 <= subsets <= MOST_SUBSETS:
        raise UserError(f"`subsets` is {subsets}. Give 1 to {MOST_SUBSETS:,}.")
    folder = None if out is None else claim_folder(Path(out), FILES, overwrite)
    whole = problem.solve(rng)
    if not whole.detected:
        raise UserError("Even all the sensors together detect no source. See what `olfactbot locate` says.")
    truth = truth or whole.estimate
    best, worst = _by_agreement(problem, whole, truth)
    sizes = sorted(
        set(
            sizes
            or [
                *range(STEP, min(len(best), MOST_BY_DEFAULT + 1), STEP),
                *[len(best)] * (len(best) <= MOST_BY_DEFAULT),
            ]
        )
    )
    if not 1 <= sizes[0] <= sizes[-1] <= len(best):
        raise UserError(f"There are {len(best)} sensors. Give each `sizes` from 1 to that.")

    plan = []
    for size in sizes:
        plan += [("random", rng.choice(best, size, replace=False)) for _ in range(subsets)]
        plan += [("best", best[:size]), ("worst", worst[:size])]
    solved: dict[frozenset[int], tuple[bool, Errors]] = {}
    for done, (_, members) in enumerate(plan):
        if report:
            report(done / len(plan), f"{len(members)} sensors")
        if frozenset(members) not in solved:
            found = replace(problem, survey=survey.select(np.isin(survey.sensors, members))).solve(rng, ROUGH)
            solved[frozenset(members)] = found.detected, found.errors(truth)
    detected, errors = zip(*(solved[frozenset(members)] for _, members in plan), strict=True)
    names = [[survey.names[sensor] for sensor in sorted(members)] for _, members in plan]
    result = Study(
        whole,
        truth,
        np.array([*map(len, names)]),
        np.array([kind for kind, _ in plan]),
        names,
        np.array(detected),
        np.array(errors),
    )
    if folder:
        _save(folder, result)
    return result


def _by_agreement(problem: Problem, whole: Location, truth: Source) -> tuple[Ints, Ints]:
    """The sensors from the best to the worst agreement with the model of the true source, and the reverse.

    One that neither reads nor expects gas agrees trivially, and comes last in both.
    """
    record, model = problem.pose(problem.survey)
    means = record.steady
    *place_m, rate_g_s = np.where(np.isnan(truth), whole.estimate, truth)
    # A faulty sensor may have drawn the estimate away, so the plume is fitted again at the true place.
    known = {name: Uniform(at, at) for name, at in zip(Box._fields, place_m, strict=True)}
    posterior, predicted_mg_m3, _ = fit(
        by_gain(replace(model, source={**model.source, **known}), means),
        means,
        np.random.default_rng(0),
        ROUGH,
    )
    predicted_mg_m3 *= 1000 * rate_g_s / posterior.theta["rate"].mean()
    sensors, numbers = np.unique(means.sensors, return_inverse=True)
    pairs, floor = np.array([predicted_mg_m3, means.values]), StudentNoise(means).floor_mg_m3
    busy, factors = pairs.max(axis=0) > floor, np.ptp(np.log(np.maximum(pairs, floor / 10)), axis=0)
    counts = np.bincount(numbers, busy)
    misses = np.bincount(numbers, busy * factors) / np.maximum(counts, 1)
    return sensors[np.lexsort((misses, counts == 0))], sensors[np.lexsort((-misses, counts == 0))]


def _save(folder: Path, result: Study) -> None:
    from olfactbot.plots.network import draw_study

    scores = dict(zip(Errors._fields, significant(result.errors, 4).T, strict=True))
    members = {"members": ["; ".join(names) for names in result.members]}
    write_table(
        folder / TABLE,
        {"sensors": result.sizes, "set": result.kinds, "detected": result.detected} | scores | members,
    )
    draw_study(folder / PICTURE, result.sizes, result.kinds, result.errors, result.whole.errors(result.truth))
