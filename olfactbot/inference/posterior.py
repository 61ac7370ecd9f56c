"""What is believed about a source, as weighted samples. Both samplers give one."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from olfactbot.arrays import Floats, Ints
from olfactbot.inference.priors import Theta
from olfactbot.inference.region import SHARE, Region, densest_place, spatial_median


@dataclass(frozen=True, eq=False)
class Posterior:
    """Places and medians are those of the first source. `source` gives another's."""

    theta: Theta
    weights: Floats
    log_odds: float
    """The logarithm of the Bayes factor for this model over the one with no source."""

    def source(self, number: int) -> "Posterior":
        rolled = {name: np.roll(a, -number, 0) if a.ndim > 1 else a for name, a in self.theta.items()}
        return replace(self, theta=Theta(rolled))

    @cached_property
    def places_m(self) -> Floats:
        """A row of x and y for each sample."""
        return np.column_stack([self.theta["x_m"][0], self.theta["y_m"][0]])

    @cached_property
    def estimate_m(self) -> tuple[float, float]:
        """The place whose expected distance from the source is least."""
        return spatial_median(self.places_m, self.weights)

    def likeliest_m(self, radius_m: float) -> tuple[float, float]:
        """The middle of the circle of this radius that holds the most probability."""
        return densest_place(self.places_m[systematic(self.weights, 200, 0.5)], radius_m)

    def radius_m(self, centre_m: tuple[float, float] | None = None, share: float = SHARE) -> float:
        """Of the circle that holds the source with probability `share`, by default round the estimate."""
        return self._quantile(np.hypot(*(self.places_m - (centre_m or self.estimate_m)).T), share)

    def region(self, bounds_m: Floats) -> Region:
        """The smallest area that holds it nine times in ten, within a row of low and high for x and for y."""
        return Region(self.places_m[systematic(self.weights, len(self.weights), 0.5)], bounds_m)

    def median(self, name: str) -> float:
        return self._quantile(np.atleast_2d(self.theta[name])[0], 0.5)

    def draw(self, count: int, rng: np.random.Generator) -> Theta:
        """Equally weighted samples."""
        return self.theta.select(systematic(self.weights, count, rng.random()))

    def blurred(self, sd_m: float, bounds_m: Floats, rng: np.random.Generator) -> "Posterior":
        """The same with its places scattered, within a row of low and high for x and for y."""
        theta = Theta(self.theta)
        for name, (low_m, high_m) in zip(("x_m", "y_m"), bounds_m, strict=True):
            moved_m = np.abs(theta[name] + rng.normal(0, sd_m, theta[name].shape) - low_m) + low_m
            theta[name] = np.maximum(high_m - np.abs(high_m - moved_m), low_m)
        return replace(self, theta=theta)

    def _quantile(self, values: Floats, share: float) -> float:
        order = np.argsort(values)
        return float(values[order[np.searchsorted(np.cumsum(self.weights[order])[:-1], share)]])


def systematic(weights: Floats, count: int, phase: float) -> Ints:
    """Samples at even steps through the weights, starting `phase` of a step in."""
    return np.minimum(
        np.searchsorted(np.cumsum(weights), (phase + np.arange(count)) / count), len(weights) - 1
    )
