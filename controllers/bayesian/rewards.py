"""What it is worth to drive to each of some places."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage
from scipy.special import expit

from olfactbot.arrays import Floats
from olfactbot.controllers.bayesian.belief import READINGS_PER_M, Belief, Forecast
from olfactbot.controllers.bayesian.search import Search
from olfactbot.inference.priors import Theta
from olfactbot.messages import Observation
from olfactbot.simd import f32

# A nat about the plume or the wind, against one about the position.
NUISANCE_WORTH = 0.03
UNSEEN_WORTH_PER_M, OUTLET_WORTH, UNLIKELY_LOG_ODDS = 0.02, 3.0, -2.0


@dataclass(frozen=True)
class Candidates:
    """Places where the car might go next, with all that a reward may want to know.

    Args:
        search: The mission, settings, map and navigator that the parts of infotaxis share.
        belief: Holds the posterior.
        seen: The latest observation, with its pose on the map.
        theta: Equally likely samples of the posterior.
        paths_m: For each place, evenly spaced points on the way there, which end with the place itself.
        lengths_m: How long each way is.

    >>> def disagreement(candidates):
    ...     return candidates.levels.std(axis=0) * candidates.novelty
    """

    search: Search
    belief: Belief
    seen: Observation
    theta: Theta
    paths_m: Floats
    lengths_m: Floats

    @property
    def goals_m(self) -> Floats:
        return self.paths_m[:, -1]

    @property
    def levels(self) -> Floats:
        """The gas that each sample, in a row, expects at each goal, in a column, on a compressed scale."""
        return self.forecast.levels[:, -1].T

    @property
    def novelty(self) -> Floats:
        """What a reading at each goal would count for, from 1 down, given those already taken nearby."""
        return self.belief.novelty(self.goals_m)

    @cached_property
    def forecast(self) -> Forecast:
        """What each sample expects along each whole path."""
        counts = READINGS_PER_M * np.maximum(self.lengths_m, 0.01) / self.paths_m.shape[1]
        return self.belief.forecast(self.theta, self.paths_m, counts)


Reward = Callable[[Candidates], Floats]
"""A value for each goal, which is above 0 if it is worth anything."""


def default_reward(candidates: Candidates) -> Floats:
    settings = candidates.search.settings
    return (
        settings.information_weight * information(candidates)
        + settings.pull_per_m * progress(candidates)
        + detection(candidates)
        + exploration(candidates)
    )


def information(candidates: Candidates) -> Floats:
    """The nats that the readings along each whole path are expected to give, above all about the position.

    The forecasts are taken as jointly normal over the samples, so readings that repeat each other count once.
    """
    levels, errors = candidates.forecast
    signals = (levels - levels.mean(axis=2, keepdims=True)) / f32(np.sqrt(levels.shape[2]))
    covariances = signals @ signals.transpose(0, 2, 1) + errors
    places_m = candidates.theta.positions_m[0, :, :2]
    places_m = places_m - places_m.mean(axis=0)
    links = signals @ (places_m / np.sqrt((places_m**2).sum() + 1e-9)).astype(f32)
    explained = (links * np.linalg.solve(covariances, links)).sum(axis=(1, 2))
    in_all = (np.linalg.slogdet(covariances)[1] - np.linalg.slogdet(errors)[1]) / 2
    return -np.log1p(-np.minimum(explained, 0.99)) + NUISANCE_WORTH * in_all


def progress(candidates: Candidates) -> Floats:
    """The metres by which the belief's targets would come nearer, by the way that the car must drive."""
    belief = candidates.belief
    if not len(targets_m := belief.targets_m(candidates.theta)):
        return np.zeros(len(candidates.lengths_m))
    distances_m = candidates.search.map.distances_m(
        targets_m, np.vstack([candidates.seen.pose[:2], candidates.goals_m])
    ).mean(axis=0)
    return np.maximum(distances_m[0] - distances_m[1:], 0) * (1 - 0.95 * belief.doubt)


def detection(candidates: Candidates) -> Floats:
    """While there is no sign of a source, the chance that the way to each goal would give one."""
    levels, errors = candidates.forecast
    # Most samples' gas misses any one point.
    excess = levels - np.median(levels, axis=2, keepdims=True)
    nats = (excess**2 / errors.diagonal(0, 1, 2)[..., None]).sum(axis=1) / 2
    return candidates.belief.doubt * -np.expm1(-nats).mean(axis=1)


def exploration(candidates: Candidates) -> Floats:
    """Uncovered floor is worth a little while in doubt, and more as a source grows unlikely."""
    belief, cells = candidates.belief, candidates.search.map.cells
    unlikely = (not belief.has_smelt_gas) * expit(3 * (UNLIKELY_LOG_ODDS - belief.posterior.log_odds))
    if (worth_per_m := UNSEEN_WORTH_PER_M * belief.doubt + unlikely) < 1e-4:
        return np.zeros(len(candidates.lengths_m))
    by_outlets = 0 if belief.has_smelt_gas else OUTLET_WORTH * belief.outlet_coverage.uncovered()
    unseen = ndimage.maximum_filter(belief.coverage.uncovered() + by_outlets, 3)[
        cells.index(candidates.paths_m)
    ]
    return worth_per_m * (unseen.mean(axis=1) * candidates.lengths_m + unseen[:, -1])
