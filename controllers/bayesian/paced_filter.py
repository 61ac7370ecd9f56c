"""A particle filter whose sampling is spread over control steps, so that no decision waits for it."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from olfactbot.inference.model import SourceModel
from olfactbot.inference.smc import MOVES, NO_SOURCE_MOVES, NO_SOURCE_PARTICLES, ParticleFilter
from olfactbot.inference.wandering_plume import CarReadings

MOVES_PER_RESAMPLING = 3
# A step makes as many moves as score so many particle-reading pairs, and at least one. The limit on the
# readings kept bounds the time of that one.
WORK_PER_STEP, MOST_READINGS = 1_500_000, 4000
FIRST_REFIT_S, REFIT_RATIO, LONGEST_STEP_S = 30.0, 1.6, 5.0


class PacedFilter:
    """Call `update` with new readings, and `work` at every step. `sample` is one blank reading."""

    def __init__(
        self, model: SourceModel[CarReadings], sample: CarReadings, count: int, rng: np.random.Generator
    ) -> None:
        self.model, self._none, self._rng = model, sample.select(slice(0)), rng
        self._filter = ParticleFilter(model, self._none, count, rng, moves=0)
        self._rival = ParticleFilter(
            model.without_source(), self._none, NO_SOURCE_PARTICLES, rng, NO_SOURCE_MOVES
        )
        self._log_prior_mass, self._moves_due = self._filter.log_evidence, 0
        self._time_s, self._next_refit_s, self.refitted_s = 0.0, FIRST_REFIT_S, -math.inf
        self._refit: Iterator[None] | None = None
        self.posterior = self._filter.posterior(self._log_prior_mass)
        # Loads the compiled code before the car is waiting on us.
        for each in (self._filter, self._rival):
            each.model.likelihood(sample)(each.theta.select([0, 1]))

    @property
    def readings(self) -> CarReadings:
        return self._filter.measurements

    def update(self, readings: CarReadings, time_s: float) -> None:
        self._time_s, self._heads = time_s, len(readings)
        if self._filter.update(readings):
            self._moves_due = MOVES_PER_RESAMPLING
        self._rival.update(readings)
        if time_s >= self._next_refit_s or len(self.readings) > MOST_READINGS:
            self.refit()
        self.posterior = self._filter.posterior(self._log_prior_mass + self._rival.log_evidence)

    def work(self) -> None:
        if self._moves_due:
            self._moves_due -= 1
            self._filter.nudge(self._filter.log_likelihood)
        elif refit := self._refit:
            for _ in range(min(max(WORK_PER_STEP // (len(self.readings) * len(self._filter)), 1), MOVES)):
                next(refit, None)

    def refit(self) -> None:
        """Begin to fit all the readings again from the prior, which recovers a place that the particles lost.

        Some seconds later the old and the new particles are pooled, and `refitted_s` says when.
        """
        self._refit, self._next_refit_s = self._refit or self._refitting(), REFIT_RATIO * self._time_s

    def _refitting(self) -> Iterator[None]:
        readings, known = self.readings, len(self.readings)
        if known > MOST_READINGS:
            readings = readings.select(np.arange(known) // self._heads % 2 == 0)
            readings = replace(readings, steps_s=np.minimum(2 * readings.steps_s, LONGEST_STEP_S))
        fresh = ParticleFilter(self.model, self._none, len(self._filter), self._rng, moves=0)
        fresh.measurements = readings
        yield from fresh.annealing(fresh.log_likelihood, MOVES)
        if len(self.readings) > known:
            fresh.update(self.readings.select(slice(known, None)))
        if known <= MOST_READINGS:
            fresh.pool(self._filter)
        else:
            # The evidence for half of the readings cannot be set beside the rival's for them all.
            fresh.log_evidence = self._filter.log_evidence
            self._rival.rescore(fresh.measurements)
        self.refitted_s = self._time_s
        self._filter, self._refit, self._moves_due = fresh, None, MOVES_PER_RESAMPLING
