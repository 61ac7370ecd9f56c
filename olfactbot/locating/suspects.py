"""Sources as they stand in a census: fitting those that ran together, and weighing one against the rest."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import ndtri

from olfactbot.arrays import Floats, Ints
from olfactbot.inference.gain import by_gain
from olfactbot.inference.mcmc import ROUGH, Chains, Effort, Guess, fit
from olfactbot.inference.measurements import Means
from olfactbot.inference.model import SourceModel
from olfactbot.inference.posterior import Posterior
from olfactbot.inference.schedule import Spell
from olfactbot.inference.student_noise import StudentNoise, levels
from olfactbot.locating.record import Record

STEADY, SCHEDULED, UNTIMED = 0.9, -0.3, -0.6
"""What a further source's gain in likelihood counts for, beyond its place in the evidence.

The likelihood is tempered for errors that shift a source without showing in the residuals, so a steady
source's gain counts for more. A schedule is free to follow the model's faults, and in a snapshot or on one
pass a plume that wanders looks like two, so those count for less.
"""
MOMENT_STEPS, WEAK_SHARE, LONE_NATS = 2, 0.25, 25.0
WITNESS_NATS, WITNESS_SD = 4.0, 0.3
GUESS_SCALE, DRAWS = 0.2, 48


@dataclass(frozen=True, eq=False)
class Suspect:
    place_m: Floats
    gas_mg_m3: Floats
    """In each cell, at its mean rate while on."""
    spells: list[Spell]
    activity: Floats
    """In each step."""
    log_odds: float = math.nan


@dataclass(frozen=True)
class Group:
    """The fit of some sources that ran together, to the readings of that time."""

    suspects: list[Suspect]
    means: Means
    model: SourceModel[Means]
    noise: StudentNoise
    posterior: Posterior
    predicted_mg_m3: Floats
    chains: Chains

    def witnesses(self, number: int) -> Ints:
        """The sensors whose readings one of the sources clearly helps to explain."""
        means, floor = self.means, self.noise.floor_mg_m3
        gas = np.array([each.gas_mg_m3[means.cells] for each in self.suspects]) * means.activity.T / floor
        total, observed = gas.sum(axis=0), levels(means.values / floor)
        without, with_it = ((observed - levels(each)) ** 2 for each in (total - gas[number], total))
        weights = np.minimum(means.counts, 5) / (2 * WITNESS_SD**2)
        gains = np.bincount(means.sensors, (without - with_it) * weights)
        return np.flatnonzero(gains > min(WITNESS_NATS, gains.max() / 4))


class Fitter:
    """Fits suspects to a record.

    Args:
        record: The readings.
        model: One source's model of the record's steady means.
        rng: For the samplers.
    """

    def __init__(self, record: Record, model: SourceModel[Means], rng: np.random.Generator) -> None:
        self._record, self._model, self._rng = record, model, rng
        self.coupling = model.forward.at(record.steady)

    def fit(self, suspects: list[Suspect], effort: Effort = ROUGH, is_guided: bool | None = None) -> Group:
        """A guided search starts near the suspects' places. By default, that of several sources is."""
        means = self._record.means(np.column_stack([each.activity for each in suspects]))
        noise = StudentNoise(means, self._model.noise.priors["model_sd"], len(suspects))
        model = replace(self._model, noise=noise, sources=len(suspects))
        guess = self._guess(suspects) if (len(suspects) > 1 if is_guided is None else is_guided) else None
        posterior, predicted_mg_m3, chains = fit(by_gain(model, means), means, self._rng, effort, guess)
        fitted, draws = [], posterior.draw(DRAWS, self._rng)
        for number, suspect in enumerate(suspects):
            own = draws.source(number)
            gas_mg_m3 = np.median(self.coupling(own).times(own["rate"]).mean, axis=0)
            place_m = np.array([*posterior.source(number).estimate_m, np.median(own["z_m"])])
            fitted.append(replace(suspect, place_m=place_m, gas_mg_m3=gas_mg_m3))
        return Group(fitted, means, model, noise, posterior, predicted_mg_m3, chains)

    def rival(self, group: Group, fewer: list[Suspect]) -> Chains | None:
        """The same means, fitted with fewer sources. None if there are none."""
        if not fewer:
            return None
        activities = [np.column_stack([each.activity for each in some]) for some in (group.suspects, fewer)]
        means = replace(group.means, activity=self._record.means(*activities).activity)
        model = by_gain(replace(group.model, sources=len(fewer)), means)
        return fit(model, means, self._rng, ROUGH, self._guess(fewer) if len(fewer) > 1 else None)[2]

    def log_odds(self, group: Group, number: int, rival: Chains | None = None) -> float:
        """For one of a group's sources, over the `rival` that lacks it."""
        steps, own = self._record.steps, group.suspects[number]
        others, is_on = self.gas([each for each in group.suspects if each is not own]), own.activity > 0
        # Its schedule was chosen to fit, and each switch could have come at any step, or at any gap. But it
        # has gained no more by that choice than running all the time would lose.
        choices = np.where(steps.gaps, steps.gaps.sum(), len(steps))
        always = self.gas([replace(own, activity=np.ones(len(steps)))])
        cost = float(np.log(choices[1:]) @ np.diff(is_on)) * (1 if rival else group.noise.powers.max())
        cost = min(cost, max(-float(steps.gains(others, others + always) @ ~is_on), 0.0))
        if not rival:
            return group.posterior.log_odds - cost

        gains = np.sort(steps.gains(others, others + self.gas([own])))
        if self._record.is_timed and gains[-MOMENT_STEPS:].sum() > 2 * gains[:-MOMENT_STEPS].sum():
            return -math.inf  # It explains one moment, when the vane may have been wrong.
        rest = [each for each in group.suspects if each is not own]
        if (
            min(math.dist(own.place_m[:2], each.place_m[:2]) for each in rest)
            < group.posterior.source(number).radius_m()
        ):
            return -math.inf  # It is another's change of rate, or a flaw in the shape of its plume.
        is_snapshot = not self._record.is_timed or len(group.means) < 3 * len(np.unique(group.means.sensors))
        extra = UNTIMED if is_snapshot else STEADY if is_on.all() else SCHEDULED
        log_odds = group.chains.log_evidence - rival.log_evidence - cost
        log_odds += extra * max(group.chains.log_likelihood - rival.log_likelihood, 0)
        rates = np.median(group.posterior.theta["rate"], axis=1)
        if rates[number] < WEAK_SHARE * rates.max() and len(group.witnesses(number)) < 2:
            # A weak source beside one sensor can stand for anything that the model gets wrong there.
            return max(log_odds - LONE_NATS, min(log_odds, 1))
        return log_odds

    def gas(self, suspects: list[Suspect]) -> Floats:
        """Theirs at each reading of the steps, in floors."""
        steps = self._record.steps
        each_mg_m3 = (each.gas_mg_m3[steps.cells] * steps.each(each.activity) for each in suspects)
        return sum(each_mg_m3, np.zeros(len(steps.cells))) / self._record.floor_mg_m3

    def _guess(self, suspects: list[Suspect]) -> Guess:
        low, high = np.transpose([self._model.source["x_m"], self._model.source["y_m"]])
        shares = (np.array([each.place_m[:2] for each in suspects]) - low) / (high - low)
        centres = ndtri(np.clip(shares.T.ravel(), 0.01, 0.99))
        return Guess(centres, GUESS_SCALE * np.exp(centres**2 / 4))


def together(suspects: list[Suspect]) -> list[list[Suspect]]:
    """Those whose times overlap, directly or through others."""
    if not suspects:
        return []
    on = np.array([each.activity > 0 for each in suspects])
    count, labels = connected_components(on @ on.T)
    return [[each for each, label in zip(suspects, labels, strict=True) if label == n] for n in range(count)]
