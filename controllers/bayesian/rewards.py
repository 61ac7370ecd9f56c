"""What it is worth to drive to each of some places."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from olfactbot.arrays import Floats
from olfactbot.controllers.bayesian.belief import PlumeBelief
from olfactbot.controllers.bayesian.search import Search
from olfactbot.inference.car_noise import by_reading
from olfactbot.inference.priors import Theta
from olfactbot.jit import njit
from olfactbot.messages import Observation
from olfactbot.simd import f32, fade, log

READINGS_PER_M = 8
# The error of a forecast level, in the open and in a room.
MODEL_SD, ROOM_MODEL_SD = 0.6, 0.8
# A nat about the plume or the wind, against one about the position.
NUISANCE_WORTH = 0.03
UNSEEN_WORTH_PER_M, OUTLET_WORTH = 0.05, 3.0
# How far downwind of the source the car aims, where the wind's wandering gives the range from there.
STANDOFF_M = 0.6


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
    belief: PlumeBelief
    seen: Observation
    theta: Theta
    paths_m: Floats
    lengths_m: Floats

    @property
    def goals_m(self) -> Floats:
        return self.paths_m[:, -1]

    @property
    def levels(self) -> Floats:
        """The log(1 + ppm / floor) that each sample, in a row, expects at each goal, in a column."""
        return self.forecast[0][:, -1].T

    @property
    def novelty(self) -> Floats:
        """What a reading at each goal would count for, from 1 down, given those already taken nearby."""
        return self.belief.weights.novelty(self.goals_m)

    @cached_property
    def forecast(self) -> tuple[Floats, Floats]:
        """Levels by path, point and sample; and by path and point, the variance that wandering adds to them.

        A car with heads at several heights has the points once for each.
        """
        heights_m, (paths, points, _) = self.belief.heights_m, self.paths_m.shape
        points_m = np.empty((paths, len(heights_m), points, 3))
        points_m[..., :2], points_m[..., 2] = self.paths_m[:, None], heights_m[:, None]
        steady, plume = by_reading(self.belief.predict(self.theta, points_m.reshape(-1, 3)))
        levels, variances = _levels(steady, *plume, f32(1 / self.belief.floor_ppm))
        return levels.reshape(paths, -1, self.theta.samples), variances.reshape(paths, -1)


Reward = Callable[[Candidates], Floats]
"""A value for each goal, which is above 0 if it is worth anything."""


def default_reward(candidates: Candidates) -> Floats:
    settings = candidates.search.settings
    return (
        settings.information_weight * information(candidates)
        + settings.pull_per_m * progress(candidates)
        + exploration(candidates)
    )


def information(candidates: Candidates) -> Floats:
    """The nats that the readings along each whole path are expected to give, above all about the position.

    The forecasts are taken as jointly normal over the samples, so readings that repeat each other count once.
    """
    belief, (levels, variances) = candidates.belief, candidates.forecast
    repeats = len(belief.heights_m)
    counts = candidates.lengths_m[:, None] * READINGS_PER_M / candidates.paths_m.shape[1]
    weights = np.minimum(counts, 8) * belief.weights.novelty(candidates.paths_m, np.minimum(2 * counts, 8))
    weights = np.tile(weights, repeats) * candidates.search.settings.reading_weight
    scales = np.sqrt(
        weights / ((ROOM_MODEL_SD if belief.is_indoors else MODEL_SD) ** 2 + variances) / levels.shape[2]
    ).astype(f32)
    signals = (levels - levels.mean(axis=2, keepdims=True)) * scales[..., None]
    covariances = signals @ signals.transpose(0, 2, 1) + np.eye(levels.shape[1])
    places_m = candidates.theta.positions_m[0, :, :2]
    places_m = places_m - places_m.mean(axis=0)
    links = signals @ (places_m / np.sqrt((places_m**2).sum() + 1e-9)).astype(f32)
    explained = (links * np.linalg.solve(covariances, links)).sum(axis=(1, 2))
    return -np.log1p(-np.minimum(explained, 0.99)) + NUISANCE_WORTH * np.linalg.slogdet(covariances)[1] / 2


def progress(candidates: Candidates) -> Floats:
    """The metres by which the source is expected to come nearer, by the way that the car must drive."""
    belief = candidates.belief
    # The place to be is a little downwind of it.
    standoff_m = 0 if belief.is_rough or belief.is_wind_steady else STANDOFF_M
    targets_m = candidates.theta.positions_m[0, :, :2] + standoff_m * belief.downwind
    distances_m = candidates.search.map.distances_m(
        targets_m, np.vstack([candidates.seen.pose[:2], candidates.goals_m])
    ).mean(axis=0)
    return (
        np.maximum(distances_m[0] - distances_m[1:], 0)
        * (1 - 0.95 * belief.doubt)
        * (candidates.novelty if belief.is_indoors else 1)
    )


def exploration(candidates: Candidates) -> Floats:
    """Floor that has not been covered is worth something, until the readings leave no doubt."""
    belief, cells = candidates.belief, candidates.search.map.cells
    if (worth_per_m := UNSEEN_WORTH_PER_M * (belief.doubt + belief.may_be_elsewhere)) < 1e-4:
        return np.zeros(len(candidates.lengths_m))
    by_outlets = OUTLET_WORTH * belief.doubt * belief.outlet_coverage.uncovered()
    unseen = ndimage.maximum_filter(belief.coverage.uncovered() + by_outlets, 3)[
        cells.index(candidates.paths_m)
    ]
    return worth_per_m * (unseen.mean(axis=1) * candidates.lengths_m + unseen[:, -1])


@njit(cache=True, fastmath=True, error_model="numpy")
def _levels(
    steady: Floats, centres: Floats, offsets: Floats, widths: Floats, wanders: Floats, per_ppm: float
) -> tuple[Floats, Floats]:
    levels, variances = np.empty_like(steady), np.empty(len(steady), f32)
    for row in range(len(steady)):
        total = f32(0)
        for n in range(steady.shape[1]):
            base, peak, per_m = (
                f32(1) + steady[row, n] * per_ppm,
                centres[row, n] * per_ppm,
                f32(0.5**0.5) / widths[row, n],
            )
            a, wander = offsets[row, n] * per_m, f32(1.4) * wanders[row, n] * per_m
            middle = log(base + peak * fade(a * a))
            near, far = log(base + peak * fade((a - wander) ** 2)), log(base + peak * fade((a + wander) ** 2))
            levels[row, n] = mean = f32(0.5) * middle + f32(0.25) * (near + far)
            total += f32(0.5) * middle * middle + f32(0.25) * (near * near + far * far) - mean * mean
        variances[row] = total / steady.shape[1]
    return levels, variances
