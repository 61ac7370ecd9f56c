"""The answer: whether there is a source, where and how strong, and what may be wrong with that."""

import math
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.inference.mcmc import Chains
from olfactbot.inference.posterior import Posterior
from olfactbot.inference.priors import Box
from olfactbot.inference.region import Region
from olfactbot.inference.timing import Timing
from olfactbot.io.coordinates import LocalFrame

COLUMNS = ("x_m", "y_m", "z_m", "rate_g_s")
SIDES = ("west", "south", "east", "north")
LEAST_LOG_ODDS = math.log(20)
LEAST_EXPLAINED, WELL_EXPLAINED = 0.1, 0.4
EDGE_WIDTH, EDGE_SHARE = 0.04, 0.25
"""It is at the edge if this outer part of the box holds this share of the samples."""
VAGUE_SHARE = 0.25


class Source(NamedTuple):
    x_m: float
    y_m: float
    z_m: float = math.nan
    rate_g_s: float = math.nan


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
    timing: Timing | None = None


@dataclass(frozen=True)
class Location:
    model: str
    box: Box
    posterior: Posterior
    """Its samples weigh the same. The rate is in mg/s, and NaN if the readings cannot give it."""
    fit: Fit
    chains: Chains | None = None
    walls: tuple[bool, ...] = (False,) * 4
    """Which of the box's SIDES are walls, beyond which no source can be."""
    frame: LocalFrame | None = None
    """Where on Earth x and y are, if that is known."""

    @cached_property
    def samples(self) -> Floats:
        """Equally weighted rows of COLUMNS."""
        theta = self.posterior.theta.source(0)
        return np.column_stack([theta.positions_m, theta["rate"] / 1000])

    @property
    def log_odds(self) -> float:
        """The logarithm of the Bayes factor for a source over none."""
        return self.posterior.log_odds

    @property
    def parameters(self) -> dict[str, float]:
        """The medians of what else was inferred."""
        return {name: self.posterior.median(name) for name, a in self.posterior.theta.items() if a.ndim == 1}

    @property
    def detected(self) -> bool:
        return self.log_odds > LEAST_LOG_ODDS and self.fit.explained > LEAST_EXPLAINED

    @cached_property
    def estimate(self) -> Source:
        """The posterior's median. It means something only if a source is `detected`."""
        return Source(*self.posterior.estimate_m, *np.median(self.samples[:, 2:], axis=0).tolist())

    @cached_property
    def region(self) -> Region:
        return self.posterior.region(np.array(self.box[:2]))

    @cached_property
    def warnings(self) -> dict[str, str]:
        """A sentence for each doubt, under a short name."""
        if not self.detected:
            return self._doubts_of_nothing()
        found, timing = {}, self.fit.timing
        if timing and timing.unsteady:
            found["unsteady"] = (
                f"The source seems not to have run all the time, so its rate reads low. {timing} Locate it "
                "again on that stretch."
            )
        if self.fit.explained < WELL_EXPLAINED:
            found["poor_fit"] = (
                f"The fit is poor: it explains {self.fit.explained:.0%} of how the readings vary. There may "
                "be several sources, an unsteady one, or air that the model does not describe."
            )
        if edges := self._edges():
            found["at_edge"] = (
                f"The estimate is at the box's {' and '.join(edges)} edge. Widen `box` that way."
            )
        if self.region.area_m2 > VAGUE_SHARE * np.ptp(self.box[:2], axis=1).prod():
            found["vague"] = "The region covers much of the box. Add sensors, or readings in other winds."
        if self.chains and not self.chains.converged:
            found["unconverged"] = (
                f"The chains have not converged (R-hat {self.chains.r_hat:.2f}, effective sample size "
                f"{self.chains.effective_size:.0f}), so the region is rough. Run longer with `effort=4`."
            )
        return found

    def errors(self, truth: Source) -> Errors:
        found = self.estimate
        ratio = found.rate_g_s / truth.rate_g_s
        return Errors(math.dist(found[:2], truth[:2]), abs(found.z_m - truth.z_m), max(ratio, 1 / ratio))

    def summary(self, truth: Source | None = None) -> dict[str, Any]:
        """For JSON. With no source, all that would describe one is None."""
        spans = np.percentile(self.samples, [5, 95], axis=0).T.tolist()
        source: dict[str, Any] = self.estimate._asdict()
        if self.frame:
            source |= self.frame.named_degrees(*self.estimate[:2])
        source |= {"region_radius_m": self.region.radius_m, "region_area_m2": self.region.area_m2}
        source |= {"intervals": dict(zip(COLUMNS, spans, strict=True)), "parameters": self.parameters}
        if truth:
            source |= self.errors(truth)._asdict() | {
                "truth_in_region": bool(self.region.holds(np.array(truth[:2]))[0])
            }
        result = {"detected": self.detected} | (source if self.detected else dict.fromkeys(source))
        result |= {"model": self.model, "log_bayes_factor": self.log_odds, "explained": self.fit.explained}
        if self.frame:
            result |= {"origin": asdict(self.frame)}
        if chains := self.chains:
            result |= {
                "converged": chains.converged,
                "r_hat": chains.r_hat,
                "effective_samples": chains.effective_size,
            }
        return without_nan(
            result
            | {"readings": round(self.fit.counts.sum()), "box": self.box._asdict(), "warnings": self.warnings}
        )

    def _doubts_of_nothing(self) -> dict[str, str]:
        fit = self.fit
        if fit.timing and fit.timing.brief:
            return {"episode": f"There was gas, but only briefly. {fit.timing} Try that stretch alone."}
        if self.log_odds <= LEAST_LOG_ODDS and np.mean(fit.observed > 3 * fit.floor) <= 0.02:
            return {}
        if fit.explained > WELL_EXPLAINED:
            return {
                "inconclusive": "Some readings are raised as a source would raise them, but too few to rule "
                "out a glitch. Add sensors, or more readings from each."
            }
        return {
            "unexplained": "Some readings are raised, but no steady source in the box explains them. Check "
            "the wind and the box, or try a shorter stretch of time."
        }

    def _edges(self) -> list[str]:
        low, high = np.transpose(self.box[:2])
        shares = (self.samples[:, :2] - low) / (high - low)
        crowded = np.hstack([shares < EDGE_WIDTH, shares > 1 - EDGE_WIDTH]).mean(axis=0) > EDGE_SHARE
        return [side for side, at, wall in zip(SIDES, crowded, self.walls, strict=True) if at and not wall]


def without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_nan(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [without_nan(inner) for inner in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
