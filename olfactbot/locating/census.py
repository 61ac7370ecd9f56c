"""How many sources there are, and when each ran.

Sources are added one at a time. A scan over the box proposes the place and the schedule that best explain the
gas left over. The proposal is fitted together with the sources that ran at the same time, and is kept if that
raises the evidence. Then every schedule, and the background, is estimated again.
"""

import math
from dataclasses import replace

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.inference.location import LEAST_LOG_ODDS
from olfactbot.inference.mcmc import ROUGH, Effort
from olfactbot.inference.measurements import Means
from olfactbot.inference.model import SourceModel
from olfactbot.inference.priors import Box, Theta
from olfactbot.inference.schedule import activity
from olfactbot.locating.record import Record
from olfactbot.locating.suspects import Fitter, Group, Suspect, together

MOST_SOURCES, MOST_AT_ONCE, MOST_MOVES, MEANS_PER_SOURCE = 12, 5, 30, 6
STRENGTHS = np.array([0.03, 0.1, 0.3, 1, 3], np.float32)
"""The rates that a scan tries, as shares of one that would give the highest readings left over."""
CLEAR_SCAN_NATS, MISFIT_SD = 10.0, 0.15
TAKE_OVER_NATS, APART_RADII = 50.0, 2.0
STEADY_SHARE = 0.25
"""A proposal that runs for this share of the others' time is first tried as running for all of it."""


class Census:
    """Finds the sources in a record.

    Args:
        record: The readings.
        model: One source's model of the record's steady means.
        places_m: Where the scan looks, with a row for each place.
        rng: For the samplers.
    """

    def __init__(
        self, record: Record, model: SourceModel[Means], places_m: Floats, rng: np.random.Generator
    ) -> None:
        self.record, self.places_m, self._fitter = record, places_m, Fitter(record, model, rng)
        self._air = self._usual_air = model.prior(np.zeros((1, model.prior.size))).source(0)
        self.suspects: list[Suspect] = []
        self.rejected: Group | None = None
        """The last fit that was tried and not kept. Its last suspect is the one that failed."""
        self.is_full = False

    def take(self) -> list[Group]:
        """Find the sources, and fit them roughly."""
        for _ in range(MOST_MOVES):
            if not (self._take_over() or self._add() or self._start_afresh()):
                break
            self._reschedule()
            self._prune()
        return self.fit(ROUGH)

    def fit(self, effort: Effort) -> list[Group]:
        """Each set of the sources that ran together. There are no groups if there is no source."""
        groups = []
        for suspects in together(self.suspects):
            groups.append(group := self._fitter.fit(suspects, effort))
            if len(suspects) == 1:
                # The background has been taken again, and may have taken the source with it.
                group.suspects[0] = replace(group.suspects[0], log_odds=self._fitter.log_odds(group, 0))
                if group.suspects[0].log_odds <= LEAST_LOG_ODDS:
                    self.suspects.remove(suspects[0])
                    self.rejected = groups.pop()
        return groups

    def couplings_s_m3(self, air: Theta | None = None) -> Floats:
        """From each of the scan's places to each cell, by default in the likeliest air."""
        theta = (air or self._air).select(np.zeros(len(self.places_m), int))
        theta.update(zip(Box._fields, self.places_m.T.copy(), strict=True))
        return self._fitter.coupling(theta).mean

    def known(self) -> Floats:
        """The gas from all the suspects at each reading of the steps, in floors."""
        return self._fitter.gas(self.suspects)

    def _propose(self, is_added: bool) -> tuple[Suspect, float]:
        """The best place and schedule for a new source, and the log-likelihood that the scan expects."""
        known = self.known()
        trial, scan_nats = self._scan(known, known * is_added, self._air)
        return self._scheduled(trial, known, known * is_added), scan_nats

    def _scan(
        self, known: Floats, kept: Floats, air: Theta, is_steady: bool = False
    ) -> tuple[Suspect, float]:
        steps, shapes = self.record.steps, self.couplings_s_m3(air)
        left = steps.floors - kept
        peak = max(float(np.quantile(left[left > 1], 0.8)) if (left > 1).any() else 0, 3)
        highest = np.sort(shapes, axis=1)[:, -min(3, shapes.shape[1])]
        shapes = shapes * (peak / (highest + 1e-4 * highest.max() + 1e-30))[:, None]
        trials = (shapes.T[:, :, None] * STRENGTHS).reshape(shapes.shape[1], -1)
        gains = steps.scan(known, kept, trials, is_steady)
        best = int(gains.argmax())
        place_m, gas_mg_m3 = self.places_m[best // len(STRENGTHS)], trials[:, best] * self.record.floor_mg_m3
        return Suspect(place_m, gas_mg_m3, [], np.ones(len(steps))), float(gains[best])

    def _take_over(self) -> bool:
        """One source can pass for two that ran at different times. Let another take some of its time."""
        if not (self.suspects and self.record.is_timed and len(self.suspects) < MOST_SOURCES):
            return False
        trial, scan_nats = self._propose(False)
        if (
            scan_nats < TAKE_OVER_NATS / 2
            or not trial.spells
            or np.mean(trial.activity > 0) > 1 - STEADY_SHARE
        ):
            return False
        tried, is_on = self._fitter.fit([trial]), trial.activity > 0
        new = replace(tried.suspects[0], log_odds=self._fitter.log_odds(tried, 0))
        nats = self.record.steps.gains(self.known(), self._fitter.gas([new])) @ is_on
        losers = [each for each in self.suspects if each.activity[is_on].any()]
        apart_m = min((math.dist(each.place_m[:2], new.place_m[:2]) for each in losers), default=0)
        is_apart = apart_m > APART_RADII * tried.posterior.radius_m()
        if not (is_apart and nats > TAKE_OVER_NATS and new.log_odds > LEAST_LOG_ODDS):
            return False
        self.suspects = [each for each in self.suspects if each not in losers] + [new]
        left = [replace(each, activity=each.activity * ~is_on, spells=[]) for each in losers]
        for suspects in together([each for each in left if each.activity.any()]):
            self.suspects += self._fitter.fit(suspects).suspects
        return True

    def _add(self) -> bool:
        (trial, scan_nats), self.rejected = self._propose(True), None
        is_on = trial.activity > 0
        shared = np.any([each.activity > 0 for each in self.suspects if each.activity[is_on].any()], axis=0)
        # Beside a source that stands between two, what is left over comes and goes with the wind.
        may_be_steady = (shared & ~is_on).any() and is_on.sum() > STEADY_SHARE * shared.sum()
        if may_be_steady and self._admit(
            replace(trial, activity=1.0 * (is_on | shared), spells=[]), scan_nats
        ):
            return True
        is_faint = self.suspects and not is_on.all() and scan_nats < CLEAR_SCAN_NATS
        return not is_faint and self._admit(trial, scan_nats)

    def _start_afresh(self) -> bool:
        """A wide plume from among three sources can fit so well that adding one more hardly helps.

        So scans in the usual air pick places one after another, and those are fitted in place of the old.
        """
        record, fitter, fresh = self.record, self._fitter, list[Suspect]()
        if not (self.suspects and self.rejected and record.is_timed):
            return False
        shared = np.any([each.activity > 0 for each in self.rejected.suspects], axis=0)
        old = [each for each in self.suspects if each.activity[shared].any()]
        if not old or self.rejected.posterior.median("model_sd") < MISFIT_SD:
            return False
        count, others = min(len(old) + 2, MOST_AT_ONCE), [each for each in self.suspects if each not in old]
        # Each is picked twice, the second time beside all the rest.
        for _ in range(2 * count):
            fresh = fresh[1 - count :]
            known = fitter.gas(others + fresh)
            trial, scan_nats = self._scan(known, known, self._usual_air, is_steady=True)
            if scan_nats < CLEAR_SCAN_NATS:
                break
            fresh.append(replace(trial, activity=1.0 * shared))
        if len(fresh) <= len(old) or record.steps.gains(self.known(), fitter.gas(others + fresh)).sum() < 0:
            return False
        while len(fresh) > len(old):
            tried = fitter.fit(fresh)
            weakest = self._weakest(tried.suspects)
            log_odds = fitter.log_odds(tried, weakest, fitter.rival(tried, old))
            if log_odds > LEAST_LOG_ODDS * (len(fresh) - len(old)):
                self._accept(
                    old,
                    replace(tried, suspects=[replace(each, log_odds=log_odds) for each in tried.suspects]),
                )
                return True
            fresh = [each for each in tried.suspects if each is not tried.suspects[weakest]]
        return False

    def _admit(self, trial: Suspect, scan_nats: float) -> bool:
        suspects, fitter = _with_last([*self.suspects, trial]), self._fitter
        is_hopeless = not self.record.is_timed and scan_nats < LEAST_LOG_ODDS
        if self.suspects and (is_hopeless or len(self.record.steady) < MEANS_PER_SOURCE * len(suspects)):
            return False
        if len(suspects) > MOST_AT_ONCE or len(self.suspects) == MOST_SOURCES:
            self.is_full = scan_nats > CLEAR_SCAN_NATS
            return False
        tried = fitter.fit(suspects)
        rival = fitter.rival(tried, tried.suspects[:-1])
        if not rival and scan_nats > LEAST_LOG_ODDS >= fitter.log_odds(tried, -1):
            # A search of the whole box easily passes a narrow mode by.
            tried = max(
                tried, fitter.fit(suspects, is_guided=True), key=lambda each: each.chains.log_evidence
            )
        tried.suspects[-1] = replace(tried.suspects[-1], log_odds=fitter.log_odds(tried, -1, rival))
        if tried.suspects[-1].log_odds <= LEAST_LOG_ODDS:
            self.rejected = tried
            return False
        self._accept(suspects, tried)
        return True

    def _accept(self, old: list[Suspect], tried: Group) -> None:
        self.suspects = [each for each in self.suspects if each not in old] + tried.suspects
        air = tried.posterior.theta.source(0)
        self._air = Theta({name: np.median(values, keepdims=True) for name, values in air.items()})

    def _prune(self) -> None:
        """Where two sources' lines of sight cross, a third is seen until both have been found."""
        suspects, fitter = _with_last(self.suspects), self._fitter
        if len(suspects) < 3:
            return
        weakest = self._weakest(suspects)
        # One that was just added alone has had its test.
        if weakest < len(suspects) - 1 or suspects[-1].log_odds == suspects[-2].log_odds:
            group = fitter.fit(suspects)
            rest = [each for each in group.suspects if each is not group.suspects[weakest]]
            if fitter.log_odds(group, weakest, fitter.rival(group, rest)) <= LEAST_LOG_ODDS:
                self.suspects.remove(suspects[weakest])

    def _weakest(self, suspects: list[Suspect]) -> int:
        """The number of the one that would be missed least."""
        gas, steps = self._fitter.gas, self.record.steps
        whole = gas(suspects)
        rests = (gas([other for other in suspects if other is not each]) for each in suspects)
        return int(np.argmin([steps.gains(rest, whole).sum() for rest in rests]))

    def _reschedule(self) -> None:
        record, suspects = self.record, self.suspects
        each_mg_m3 = (each.gas_mg_m3[record.cells] * each.activity[record.step_of] for each in suspects)
        record.allow_for(sum(each_mg_m3, np.zeros(len(record.cells))))
        for number in [*range(len(suspects))] * min(len(suspects), 2):
            known = self._fitter.gas(suspects[:number] + suspects[number + 1 :])
            suspects[number] = self._scheduled(suspects[number], known, known)

    def _scheduled(self, suspect: Suspect, known: Floats, kept: Floats) -> Suspect:
        """With its likeliest schedule, or as it was if the readings show none."""
        steps, floors = self.record.steps, suspect.gas_mg_m3 / self.record.floor_mg_m3
        if not (spells := steps.spells(known, kept, floors) if self.record.is_timed else []):
            return suspect
        shares = activity(spells, len(steps))
        scale = spells[0].multiple / shares[spells[0].first]
        return replace(suspect, spells=spells, activity=shares, gas_mg_m3=scale * suspect.gas_mg_m3)


def _with_last(suspects: list[Suspect]) -> list[Suspect]:
    """The last of them, and those that ran together with it."""
    return next(each for each in together(suspects) if suspects[-1] in each)
