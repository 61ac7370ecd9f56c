"""The answer: which sources there are, if any, and what may be wrong with that."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.inference.mcmc import Chains
from olfactbot.inference.posterior import Posterior
from olfactbot.inference.priors import Box
from olfactbot.inference.region import Region
from olfactbot.inference.source_estimate import Event, Source, SourceEstimate
from olfactbot.io.coordinates import LocalFrame

if TYPE_CHECKING:
    from pandas import Timestamp

SIDES = ("west", "south", "east", "north")
LEAST_LOG_ODDS = math.log(20)
LEAST_EXPLAINED, WELL_EXPLAINED = 0.1, 0.4
EDGE_WIDTH, EDGE_SHARE = 0.04, 0.25
"""It is at the edge if this outer part of the box holds this share of the samples."""
VAGUE_SHARE = 0.25
OPEN_QUESTIONS = {"episode", "inconclusive", "unexplained", "blind"}
"""With one of these warnings, finding no source does not show that there is none."""
UNEXPLAINED = "Some raised readings are explained by no source in the box. Check the wind and the box."


class Errors(NamedTuple):
    horizontal_m: float
    vertical_m: float
    rate_ratio: float
    """The larger rate over the smaller."""


@dataclass(frozen=True)
class Fit:
    """An entry for each mean of readings, in `unit` and above the background."""

    sensors: list[str]
    points_m: Floats
    ends_m: Floats
    counts: Floats
    observed: Floats
    predicted: Floats
    unit: str
    floor: float
    """Below this, differences matter little."""
    explained: float


class Sensitivity(NamedTuple):
    """The smallest steady source that would have been seen, at places all over the box."""

    places_m: Floats
    rates_g_s: Floats
    """Infinite where no sensor was ever downwind."""

    @property
    def seen_share(self) -> float:
        return float(np.isfinite(self.rates_g_s).mean())

    @property
    def limit_g_s(self) -> float:
        """It holds at nine in ten of the places that were seen."""
        seen = self.rates_g_s[np.isfinite(self.rates_g_s)]
        return float(np.quantile(seen, 0.9)) if len(seen) else math.nan


class Timeline(NamedTuple):
    """For each step of time, the most gas that any sensor read, and the most that the sources predict."""

    times_s: Floats
    observed: Floats
    predicted: Floats


@dataclass(frozen=True)
class Location:
    model: str
    box: Box
    posterior: Posterior
    """Of the strongest source, or of the one that came nearest to being detected."""
    fit: Fit
    sources: tuple[SourceEstimate, ...]
    """From the strongest to the weakest."""
    chains: Chains | None = None
    doubts: dict[str, str] = field(default_factory=dict)
    """Warnings that only the solver could know of."""
    faults: dict[str, str] = field(default_factory=dict)
    sensitivity: Sensitivity | None = None
    timeline: Timeline | None = None
    readings: int | None = None
    walls: tuple[bool, ...] = (False,) * 4
    """Which of the box's SIDES are walls, beyond which no source can be."""
    frame: LocalFrame | None = None
    """Where on Earth x and y are, if that is known."""
    epoch: "Timestamp | None" = None

    @classmethod
    def of_one(cls, model: str, box: Box, posterior: Posterior, fit: Fit) -> "Location":
        """For a model of one steady source, which is detected if it is likely and explains the readings."""
        is_detected = posterior.log_odds > LEAST_LOG_ODDS and fit.explained > LEAST_EXPLAINED
        sources = (SourceEstimate(posterior, box, posterior.log_odds),) * is_detected
        return cls(model, box, posterior, fit, sources)

    @property
    def detected(self) -> bool:
        return bool(self.sources)

    @property
    def verdict(self) -> str:
        """One of "source", "no_source" and "inconclusive"."""
        if self.detected:
            return "source"
        return "inconclusive" if OPEN_QUESTIONS & self.warnings.keys() else "no_source"

    @cached_property
    def _first(self) -> SourceEstimate:
        return (
            self.sources[0]
            if self.sources
            else SourceEstimate(self.posterior, self.box, self.posterior.log_odds)
        )

    @property
    def samples(self) -> Floats:
        """Equally weighted rows of the strongest source's x_m, y_m, z_m and rate_g_s."""
        return self._first.samples

    @property
    def estimate(self) -> Source:
        """The strongest source's median. It means something only if a source is `detected`."""
        return self._first.estimate

    @property
    def region(self) -> Region:
        return self._first.region

    @property
    def log_odds(self) -> float:
        """The logarithm of the Bayes factor for the sources over none."""
        return self.posterior.log_odds

    @property
    def parameters(self) -> dict[str, float]:
        """The medians of what else was inferred."""
        return {name: self.posterior.median(name) for name, a in self.posterior.theta.items() if a.ndim == 1}

    @property
    def events(self) -> list[tuple[int, Event]]:
        """Every source's, in order of time, each with its source's number from 1."""
        numbered = [(number, each) for number, source in enumerate(self.sources, 1) for each in source.events]
        return sorted(numbered, key=lambda pair: pair[1].start_s)

    @cached_property
    def warnings(self) -> dict[str, str]:
        """A sentence for each doubt, under a short name."""
        return (self._doubts_of_sources() if self.detected else self._doubts_of_nothing()) | self.doubts

    def errors(self, truth: Source) -> Errors:
        """Of the source that is nearest to this one."""
        found = self._nearest(truth).estimate
        ratio = found.rate_g_s / truth.rate_g_s
        return Errors(math.dist(found[:2], truth[:2]), abs(found.z_m - truth.z_m), max(ratio, 1 / ratio))

    def summary(self, truth: Source | None = None) -> dict[str, Any]:
        """For JSON. With no source, all that would describe one is None."""
        source = self._placed(self._first) | {"parameters": self.parameters}
        if truth:
            is_held = bool(self._nearest(truth).region.holds(np.array(truth[:2]))[0])
            source |= self.errors(truth)._asdict() | {"truth_in_region": is_held}
        result = {"detected": self.detected, "verdict": self.verdict}
        result |= source if self.detected else dict.fromkeys(source)
        result |= {"sources": [self._described(each) for each in self.sources]}
        result |= {"events": [{"source": number} | self._dated(each) for number, each in self.events]}
        if self.frame:
            result["origin"] = self.frame.named_degrees(0, 0)
        if limit := self.sensitivity:
            result |= {"detection_limit_g_s": limit.limit_g_s, "seen_share": limit.seen_share}
        result |= {"model": self.model, "log_bayes_factor": self.log_odds, "explained": self.fit.explained}
        if chains := self.chains:
            result |= {"converged": chains.converged, "r_hat": chains.r_hat}
            result |= {"effective_samples": chains.effective_size}
        result |= {"readings": self.readings or round(self.fit.counts.sum()), "box": self.box._asdict()}
        return without_nan(result | {"faulty_sensors": self.faults, "warnings": self.warnings})

    def _nearest(self, truth: Source) -> SourceEstimate:
        return min(self.sources or [self._first], key=lambda each: math.dist(each.estimate[:2], truth[:2]))

    def _placed(self, source: SourceEstimate) -> dict[str, Any]:
        return source.summary() | (self.frame.named_degrees(*source.estimate[:2]) if self.frame else {})

    def _described(self, source: SourceEstimate) -> dict[str, Any]:
        found = self._placed(source) | {"log_bayes_factor": source.log_odds, "sensors": source.sensors}
        if source.events:
            found["mass_kg"] = sum(each.mass_kg for each in source.events)
        if source.candidates:
            found |= {"candidate": source.candidate, "candidate_chances": dict(source.candidates)}
        return found

    def _dated(self, event: Event) -> dict[str, Any]:
        if self.epoch is None:
            return event._asdict()
        start, end = ((self.epoch + np.timedelta64(round(each), "s")).isoformat() for each in event[:2])
        return {"start": start, "end": end} | event._asdict()

    def _doubts_of_sources(self) -> dict[str, str]:
        found = {}
        if self.fit.explained < WELL_EXPLAINED:
            found["poor_fit"] = (
                f"The fit is poor: it explains {max(self.fit.explained, 0):.0%} of how the readings vary. "
                "There "
                "may be other sources, or air that the model does not describe."
            )
        for number, source in reversed(list(enumerate(self.sources, 1))):
            whose = f"Source {number}'s" if len(self.sources) > 1 else "The"
            if edges := self._edges(source):
                found["at_edge"] = (
                    f"{whose} estimate is at the box's {' and '.join(edges)} edge. Widen `box` that way."
                )
            if source.region.area_m2 > VAGUE_SHARE * np.ptp(self.box[:2], axis=1).prod():
                found["vague"] = (
                    f"{whose} region covers much of the box. Add sensors, or readings in other winds."
                )
        if self.chains and not self.chains.converged:
            found["unconverged"] = (
                f"The chains have not converged (R-hat {self.chains.r_hat:.2f}, effective sample size "
                f"{self.chains.effective_size:.0f}), so the region is rough. Run longer with `effort=4`."
            )
        return found

    def _doubts_of_nothing(self) -> dict[str, str]:
        fit = self.fit
        if OPEN_QUESTIONS - {"blind"} & self.doubts.keys():
            return {}
        if self.log_odds <= LEAST_LOG_ODDS and np.mean(fit.observed > 2 * fit.floor) <= 0.01:
            return {}
        if fit.explained > WELL_EXPLAINED:
            return {
                "inconclusive": "Some readings are raised as a source would raise them, but too few to rule "
                "out a glitch. Add sensors, or more readings from each."
            }
        return {"unexplained": UNEXPLAINED}

    def _edges(self, source: SourceEstimate) -> list[str]:
        low, high = np.transpose(self.box[:2])
        shares = (source.samples[:, :2] - low) / (high - low)
        crowded = np.hstack([shares < EDGE_WIDTH, shares > 1 - EDGE_WIDTH]).mean(axis=0) > EDGE_SHARE
        return [side for side, at, wall in zip(SIDES, crowded, self.walls, strict=True) if at and not wall]


def without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_nan(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [without_nan(inner) for inner in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
