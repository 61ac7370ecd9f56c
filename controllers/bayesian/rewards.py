"""What it is worth to smell at each of some places."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from olfactbot.arrays import Bools, Floats
from olfactbot.controllers.bayesian import coverage
from olfactbot.controllers.bayesian.belief import PlumeBelief
from olfactbot.controllers.bayesian.search import Search
from olfactbot.inference.priors import Theta
from olfactbot.messages import Observation

FORECAST_SD = 0.7
# Until there is gas, the pull is only towards floor that may still hold the source.
BLIND_PULL = 0.5
DOUBT_S = 120.0


@dataclass(frozen=True)
class Candidates:
    """Places where the car might go next, with all that a reward may want to know.

    Args:
        search: The mission, settings, map and navigator that the parts of infotaxis share.
        belief: Holds the posterior.
        seen: The latest observation.
        theta: Equally likely samples of the posterior.
        goals_m: The places, as a row of x and y each.
        by_outlet: Which of them lie beside one of the room's outlets.

    >>> def disagreement(candidates):
    ...     return candidates.levels.std(axis=0) * candidates.novelty
    """

    search: Search
    belief: PlumeBelief
    seen: Observation
    theta: Theta
    goals_m: Floats
    by_outlet: Bools

    @cached_property
    def levels(self) -> Floats:
        """The logarithm of the ppm that each sample, in a row, expects at each goal, in a column."""
        return np.log(self.belief.predict(self.theta, self.goals_m).typical + self.belief.floor_ppm)

    @cached_property
    def novelty(self) -> Floats:
        """What a reading at each goal would count for, from 1 down, given those already taken nearby."""
        return coverage.novelty(self.belief.readings, self.goals_m)


Reward = Callable[[Candidates], Floats]
"""A value of 0 or more for each goal."""


def default_reward(candidates: Candidates) -> Floats:
    return information(candidates) + progress(candidates) + exploration(candidates)


def information(candidates: Candidates) -> Floats:
    """The nats that a reading is expected to give."""
    return expected_information(candidates.levels, FORECAST_SD) * candidates.novelty


def progress(candidates: Candidates) -> Floats:
    """How much nearer the source is expected to be, by the way that the car must drive."""
    search, belief = candidates.search, candidates.belief
    places_m = np.vstack([candidates.seen.pose[:2], candidates.goals_m])
    distances_m = search.map.distances_m(candidates.theta.positions_m[0], places_m)
    gain_m = np.maximum((distances_m[:, :1] - distances_m[:, 1:]).mean(axis=0), 0)
    has_signal = belief.posterior.log_odds > 0
    share = has_signal * candidates.novelty if belief.is_indoors else max(has_signal, BLIND_PULL)
    return search.settings.pull_per_m * share * gain_m


def exploration(candidates: Candidates) -> Floats | float:
    """The longer a room's model fails to find the source, the more the car simply covers the floor."""
    belief = candidates.belief
    if not belief.is_indoors:
        return 0.0
    need = coverage.neglect(
        belief.readings, candidates.goals_m, candidates.by_outlet * (not belief.has_smelt_gas)
    )
    return (candidates.seen.time_s / DOUBT_S) ** 2 * need


def expected_information(predictions: Floats, noise_sd: float) -> Floats:
    """The nats that a noisy reading would give about which row is true, for each column of predictions.

    That is the entropy of the predicted reading less the entropy of its noise, here from a histogram.
    """
    bin_width, columns = noise_sd / 2, predictions.shape[1]
    blur = np.exp(-0.5 * (np.arange(-6, 7) * bin_width / noise_sd) ** 2)
    blur /= blur.sum()
    bins = np.minimum((predictions - predictions.min(axis=0)) / bin_width, 255).astype(int)
    length = bins.max() + len(blur)
    counts = np.bincount((bins + length * np.arange(columns)).ravel(), minlength=length * columns)
    shares = np.convolve(counts / len(predictions), blur)[: length * columns].reshape(columns, length)
    return blur @ np.log(blur) - (shares * np.log(shares + 1e-30)).sum(axis=1)
