"""Choosing where sensors should stand, by locating synthetic releases.

A *case* is a place on a lattice and a rate. Each release is read with noise, and located among the cases of
its wind. Sensors are added one by one where they cut the error most, then each is moved in turn for as long
as that helps.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from olfactbot.arrays import Floats, Ints
from olfactbot.inference.student_noise import (
    FLOOR_IN_NOISES,
    compiled,
    inverse_squared_t_density,
    levels,
    variance,
)

RATE_FACTORS = np.geomspace(0.003, 30, 17)
"""A locator is not told the rate, and easily takes a source far from the sensors for a weak one nearby."""
RATE_SPREAD, SCATTER = 2.0, 0.35
"""A release is within this factor of the usual rate, and its readings scatter by this share."""
CLEAN_SD, PLUME_SD = 0.3, 0.4
"""What `locate` usually infers from a few readings."""
MOST_SWEEPS = 3
DRAWS = 64
"""So many cases stand for a posterior when one more sensor is tried."""


class SyntheticReleases(NamedTuple):
    """One wind. Readings are for the usual rate, in units of the floor, with a column for each candidate."""

    lattice_m: Floats
    lattice_floors: Floats
    releases_m: Floats
    release_floors: Floats


def choose(
    winds: Sequence[SyntheticReleases],
    count: int,
    rng: np.random.Generator,
    report: Callable[[float, str], None] | None = None,
) -> Ints:
    """The numbers of the best candidates. Each wind matters in proportion to its releases."""
    # Without a least error, one lucky hit would outweigh everything.
    least_m = 0.01 * float(np.ptp(winds[0].lattice_m[:, :2], axis=0).max())
    trials = [_prepare(wind, rng) for wind in winds]

    def best_beside(others: list[int]) -> int:
        costs = sum(
            np.log(_errors_m(np.array(others, np.int64), *trial) + least_m).sum(axis=0) for trial in trials
        )
        return int(np.where(np.isin(np.arange(len(costs)), others), np.inf, costs).argmin())  # type: ignore[arg-type]

    chosen: list[int] = []
    for sweep in range(1 + MOST_SWEEPS):
        before = set(chosen)
        for step in range(count):
            if report:
                report(
                    (sweep + step / count) / (1 + MOST_SWEEPS),
                    "moving sensors" if sweep else "adding sensors",
                )
            others = chosen[1:] if sweep else chosen
            chosen = [*others, best_beside(others)]
        if set(chosen) == before:
            break
    return np.array(chosen)


def _prepare(wind: SyntheticReleases, rng: np.random.Generator) -> tuple[Any, ...]:
    """The arguments of `_errors_m`. Their chance parts stay the same for every layout that is tried."""
    shape = releases, candidates = wind.release_floors.shape
    cases = (wind.lattice_floors[:, None] * RATE_FACTORS[:, None]).reshape(-1, candidates)
    variances = variance(cases, CLEAN_SD**2, PLUME_SD**2).astype(np.float32)
    factors = RATE_SPREAD ** rng.uniform(-1, 1, (releases, 1)) * rng.lognormal(0, SCATTER, shape)
    read = wind.release_floors * factors + rng.normal(0, 1 / FLOOR_IN_NOISES, shape)
    cases_m = np.repeat(wind.lattice_m[:, :2], len(RATE_FACTORS), axis=0)
    seen = levels(read.ravel()).reshape(shape)
    return np.log1p(cases).astype(np.float32), variances, cases_m, wind.releases_m, seen, rng.random(releases)


@compiled
def _errors_m(
    others: Ints,
    expected: Floats,
    variances: Floats,
    cases_m: Floats,
    releases_m: Floats,
    seen: Floats,
    phases: Floats,
) -> Floats:
    """How far the posterior's mean is from each release, for each candidate beside `others`."""
    errors_m, (cases, candidates) = np.empty(seen.shape), expected.shape
    known, spreads = expected[:, others].T.copy(), variances[:, others].T.copy()
    for release, read in enumerate(seen):
        inverses = np.ones(cases)
        for row, other in enumerate(others):
            for case in range(cases):
                inverses[case] = min(
                    inverses[case]
                    * inverse_squared_t_density(read[other] - known[row, case], spreads[row, case]),
                    1e250,
                )
        beliefs = np.cumsum(1 / np.sqrt(inverses))
        marks = (phases[release] + np.arange(DRAWS)) / DRAWS * beliefs[-1]
        totals, east_m, north_m = np.zeros(candidates), np.zeros(candidates), np.zeros(candidates)
        # The more sensors there are, the more often a case is drawn twice.
        draws = np.bincount(np.searchsorted(beliefs[:-1], marks))
        for drawn in np.flatnonzero(draws):
            case, count = int(drawn), float(draws[drawn])
            dx, dy = cases_m[case, 0] - releases_m[release, 0], cases_m[case, 1] - releases_m[release, 1]
            for each in range(candidates):
                weight = count / np.sqrt(
                    inverse_squared_t_density(read[each] - expected[case, each], variances[case, each])
                )
                totals[each] += weight
                east_m[each] += weight * dx
                north_m[each] += weight * dy
        errors_m[release] = np.sqrt(east_m**2 + north_m**2) / totals
    return errors_m
