"""When a source ran: a hidden Markov model over steps of time, and a scan for a source not yet found.

In each step a source is off, or runs at some multiple of its usual rate. Switching is rare, so a source that
no sensor is downwind of stays as it was last seen.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from olfactbot.arrays import Bools, Floats, Ints
from olfactbot.inference.student_noise import level, levels, variance
from olfactbot.simd import compiled, f32, inlined, log

CLEAN_SD, PLUME_SD, STRAY_DENSITY = 0.3, 0.8, 0.01
"""Of one reading's level. Gas from elsewhere can give any raised reading."""
MULTIPLES = np.array([0, 0.3, 1, 3.3], f32)
SWITCH_NATS, CHANGE_NATS = 8.0, 6.0
"""The cost of switching on or off from one step to the next, and of another change in rate."""
GAP_S, GAP_STEPS = 1800.0, 10
"""Nothing is known of so long a gap in the record, so an event ends there."""
LEAST_RUN_NATS, LEAST_SPELL_NATS, RATE_LOG_SD = 9.0, 2.0, 1.0
"""The evidence that a run of spells needs, with only gaps between them, and that each of them needs."""
JUMP_NATS, LEAST_JUMP = 20.0, 4.5
RATES = np.geomspace(1 / 16, 16, 57).astype(f32)


class Spell(NamedTuple):
    """A run of steps in which a source was on."""

    first: int
    last: int
    multiple: float
    """Of the source's usual rate."""
    log_sd: float
    """Of that multiple."""
    seen: tuple[int, int]
    """The first and the last step in which its gas was clearly read."""
    possible: tuple[int, int]
    """The earliest and the latest step in which it may have been on."""


@dataclass(frozen=True)
class Steps:
    """Readings in order of time, with about one for each sensor and step."""

    floors: Floats
    """The gas that each read."""
    cells: Ints
    """The place and wind of each."""
    starts: Ints
    """The first reading of each step, and then their number."""
    times_s: Floats
    """Of each step."""
    weights: Floats
    """How much each step counts."""

    def __len__(self) -> int:
        return len(self.times_s)

    @property
    def step_s(self) -> float:
        return float(np.median(np.diff(self.times_s))) if len(self) > 1 else 0.0

    @property
    def gaps(self) -> np.ndarray:
        """Whether the record breaks off before each step."""
        return np.r_[True, np.diff(self.times_s) > max(GAP_S, GAP_STEPS * self.step_s)]

    def each(self, of_steps: Floats) -> Floats:
        """A value for each reading, from one for each step."""
        return np.repeat(of_steps, np.diff(self.starts))

    def scan(self, known: Floats, kept: Floats, trials: Floats, is_steady: bool = False) -> Floats:
        """The log-likelihood that each trial source gains, on its best schedule.

        Args:
            known: The gas at each reading from the sources found so far, in floors.
            kept: What stays of that while the trial runs: all if it is added, none if it replaces them.
            trials: A row for each cell and a column for each trial, in floors.
            is_steady: Whether it must run all the time.
        """
        costs = np.where(self.gaps, SWITCH_NATS / 4, SWITCH_NATS) + 1e9 * is_steady
        costs[0] = 0
        return _scan(*self._columns(known, kept), np.ascontiguousarray(trials, f32), costs.astype(f32))

    def gains(self, before: Floats, after: Floats) -> Floats:
        """The log-likelihood that each step gains, if the gas at each reading changes so."""
        return replace(self, cells=np.arange(len(after)))._gains(before, 0 * before, after, np.ones(1))[:, 0]

    def spells(self, known: Floats, kept: Floats, own: Floats) -> list[Spell]:
        """When a source ran that usually adds `own` floors in each cell. The rest is as in `scan`."""
        gains, gaps = self._gains(known, kept, own, MULTIPLES), self.gaps
        gains[:, 0] = 0
        chances = 1 - _smooth(gains, gaps)[:, 0]
        on, by_rate, found = chances > 0.5, self._gains(known, kept, own, RATES), []
        runs = np.cumsum(on & ~np.r_[False, on[:-1]]) * on
        run_nats = np.array([np.bincount(runs, each) for each in by_rate.T]).max(axis=0)
        for first, last in (part for ends in self._runs(on) for part in _steady_parts(by_rate, *ends)):
            scores = by_rate[first : last + 1].sum(axis=0)
            if run_nats[runs[first]] > LEAST_RUN_NATS and scores.max() > LEAST_SPELL_NATS:
                scores -= (np.log(RATES) / RATE_LOG_SD) ** 2 / 2
                weights = np.exp(scores - scores.max()) / np.exp(scores - scores.max()).sum()
                mean = weights @ np.log(RATES)
                sure = np.cumsum(by_rate[first : last + 1, scores.argmax()])
                seen = first + np.array([np.argmax(sure > 1.5), np.argmax(sure > sure.max() - 1.5)])
                ruled_out = chances < 0.05
                before, after = (
                    (gaps | np.roll(ruled_out, 1))[: first + 1],
                    (np.roll(gaps, -1) | np.roll(ruled_out, -1))[last:],
                )
                possible = first - int(before[::-1].argmax()), last + int(after.argmax())
                log_sd = math.sqrt(weights @ (np.log(RATES) - mean) ** 2)
                found.append(
                    Spell(first, last, math.exp(mean), log_sd, (int(seen[0]), int(seen[1])), possible)
                )
        return found

    def plain_spells(self, on: Bools) -> list[Spell]:
        """For a source that only the means show, and that is taken to have run in these steps."""
        return [Spell(*ends, 1.0, 0.0, ends, ends) for ends in self._runs(on)]

    def _runs(self, on: Bools) -> list[tuple[int, int]]:
        """The first and the last step of each unbroken run."""
        firsts = np.flatnonzero(on & (self.gaps | ~np.roll(on, 1)))
        lasts = np.flatnonzero(on & (np.roll(self.gaps, -1) | ~np.roll(on, -1)))
        return list(zip(firsts.tolist(), lasts.tolist(), strict=True))

    def _gains(self, known: Floats, kept: Floats, own: Floats, multiples: Floats) -> Floats:
        """Of the log-likelihood, in each step and at each multiple of the rate."""
        return _step_gains(*self._columns(known, kept), np.outer(own, multiples).astype(f32)).astype(float)

    def _columns(self, known: Floats, kept: Floats) -> tuple[np.ndarray, ...]:
        return (
            levels(self.floors).astype(f32),
            np.array([known, kept], f32).T,
            self.cells,
            self.starts,
            self.weights.astype(f32),
        )


def _steady_parts(by_rate: Floats, first: int, last: int) -> list[tuple[int, int]]:
    """A run of steps, cut wherever the rate changed by more than the air's mixing could."""
    before = np.cumsum(by_rate[first : last + 1], axis=0)
    after = before[-1] - before
    gains = before.max(axis=1) + after.max(axis=1) - before[-1].max()
    cut = int(gains.argmax())
    ratio = RATES[before[cut].argmax()] / RATES[after[cut].argmax()]
    if gains[cut] < JUMP_NATS or max(ratio, 1 / ratio) < LEAST_JUMP:
        return [(first, last)]
    return _steady_parts(by_rate, first, first + cut) + _steady_parts(by_rate, first + cut + 1, last)


def activity(spells: list[Spell], steps: int) -> Floats:
    """A source's rate in each step, as a share of its mean rate while on."""
    shares = np.zeros(steps)
    for spell in spells:
        shares[spell.first : spell.last + 1] = spell.multiple
    return shares / shares[shares > 0].mean() if len(spells) > 1 else np.sign(shares)


@inlined
def _score(observed: np.float32, floors: np.float32) -> np.float32:
    """The logarithm of a Student's t density with 5 degrees of freedom, or of stray gas."""
    spread = variance(floors, f32(CLEAN_SD**2), f32(PLUME_SD**2))
    miss = observed - level(f32(0.75) * floors)
    tail = spread / (spread + f32(0.2) * miss * miss)
    return log(
        f32(0.38) * tail * tail * tail / np.sqrt(spread) + (f32(STRAY_DENSITY) if miss > 0 else f32(1e-9))
    )


@inlined
def _add_gains(gains: Floats, observed: np.float32, known: Floats, added: Floats, weight: np.float32) -> None:
    before, kept = _score(observed, known[0]), known[1]
    for trial in range(len(gains)):
        gains[trial] += weight * (_score(observed, kept + added[trial]) - before)


@compiled
def _step_gains(
    observed: Floats, known: Floats, cells: Ints, starts: Ints, weights: Floats, trials: Floats
) -> Floats:
    gains = np.zeros((len(starts) - 1, trials.shape[1]), f32)
    for step in range(len(gains)):
        for n in range(starts[step], starts[step + 1]):
            _add_gains(gains[step], observed[n], known[n], trials[cells[n]], weights[step])
    return gains


@compiled
def _scan(
    observed: Floats, known: Floats, cells: Ints, starts: Ints, weights: Floats, trials: Floats, costs: Floats
) -> Floats:
    """Viterbi's recursion, with two states."""
    on, off = np.zeros(trials.shape[1], f32), np.zeros(trials.shape[1], f32)
    for step in range(len(costs)):
        for trial in range(len(on)):
            on[trial], off[trial] = (
                max(on[trial], off[trial] - costs[step]),
                max(off[trial], on[trial] - costs[step]),
            )
        for n in range(starts[step], starts[step + 1]):
            _add_gains(on, observed[n], known[n], trials[cells[n]], weights[step])
    return np.maximum(on, off)


@compiled
def _smooth(gains: Floats, gaps: np.ndarray) -> Floats:
    """The chance of each state in each step, by the forward-backward recursions. State 0 is off."""
    steps, states = gains.shape
    moves = np.full((2, states, states), math.exp(-CHANGE_NATS))
    moves[0, 0], moves[0, :, 0], moves[1] = math.exp(-SWITCH_NATS), math.exp(-SWITCH_NATS), 0.05
    for state in range(states):
        moves[:, state, state] = 0
        moves[:, state, state] = 1 - moves[:, state].sum(axis=1)
    chances, likelihoods = np.empty((steps, states)), np.empty((steps, states))
    ahead, behind = np.ones(states), np.ones(states)
    for step in range(steps):
        likelihoods[step] = np.exp(gains[step] - gains[step].max())
        ahead = (moves[int(gaps[step])].T * ahead).sum(axis=1) * likelihoods[step]
        chances[step] = ahead = ahead / ahead.sum()
    for step in range(steps - 1, -1, -1):
        chances[step] *= behind / (chances[step] * behind).sum()
        behind = (moves[int(gaps[step])] * (behind * likelihoods[step])).sum(axis=1)
        behind /= behind.sum()
    return chances
