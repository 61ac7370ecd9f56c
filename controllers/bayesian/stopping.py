"""When infotaxis has seen enough to end the search."""

import math
from abc import ABC, abstractmethod

from olfactbot.controllers.bayesian.belief import CHECK_S, Belief
from olfactbot.controllers.bayesian.search import Search
from olfactbot.messages import Command, Observation, Point

DEADLINE_FRACTION, PATIENCE_S = 0.98, 600.0
NO_SOURCE_LOG_ODDS, COVERED_SHARE, OUTLET_SHARE, LEAST_S = -6.0, 0.95, 0.8, 20.0


class StoppingRule(ABC):
    """Says when a search is over. Positions are on the map, including that of the verdict.

    Args:
        search: The mission, settings, map and navigator that the parts of infotaxis share.
        belief: Holds the posterior.

    >>> class StopWhenSharp(StoppingRule):
    ...     def review(self, seen):
    ...         posterior = self.belief.posterior
    ...         return Command(source=posterior.estimate_m) if posterior.radius_m() < 0.3 else None
    """

    def __init__(self, search: Search, belief: Belief) -> None:
        self.search, self.belief = search, belief
        # Loads the compiled code before the car is waiting on us.
        belief.posterior.radius_m()

    @abstractmethod
    def review(self, seen: Observation) -> Command | None:
        """The command that ends the search, or None to go on. It is called after each reading."""


class StopWhenConfirmed(StoppingRule):
    """Declares a posterior that stays sharp through new readings, and that the belief's checks bear out.

    When time runs out it gives its best estimate, however wide the region.
    """

    def __init__(self, search: Search, belief: Belief) -> None:
        super().__init__(search, belief)
        self._sharp: tuple[float, Point] | None = None
        """When the posterior became sharp, and its estimate then."""

    def review(self, seen: Observation) -> Command | None:
        mission, belief, posterior = self.search.mission, self.belief, self.belief.posterior
        estimate_m, region_m = belief.estimate_m, belief.region_m()
        is_late = seen.time_s >= min(DEADLINE_FRACTION * mission.time_limit_s, mission.time_limit_s - 1)
        is_clean = posterior.log_odds < (0 if is_late else NO_SOURCE_LOG_ODDS)
        # Any gas must come from somewhere, whether or not the model can say where.
        is_clean = is_clean and not belief.has_smelt_gas
        if is_clean and seen.time_s >= LEAST_S and self._has_covered_floor():
            return Command(no_source=True)
        if belief.doubt > 0.5:
            # With no sign of a source, the samples only say where one could hide.
            region_m = max(region_m, belief.anywhere_m)
        if not (self._is_confirmed(seen, region_m) or is_late):
            return None
        return Command(
            source=estimate_m, region_m=region_m, height_m=posterior.median("z_m") - mission.room.floor_m
        )

    def _is_confirmed(self, seen: Observation, region_m: float) -> bool:
        mission, estimate_m = self.search.mission, self.belief.estimate_m
        impatience = 1 + min(seen.time_s / min(mission.time_limit_s, PATIENCE_S), 1)
        wanted_m = self.search.settings.inspect_within * mission.found_radius_m * impatience
        has_moved = self._sharp and math.dist(self._sharp[1], estimate_m) > wanted_m
        if has_moved or region_m > wanted_m * (1.2 if self._sharp else 1):
            self._sharp = None
            return False
        since_s, _ = self._sharp = self._sharp or (seen.time_s, estimate_m)
        return self.belief.is_borne_out(since_s) and seen.time_s >= since_s + CHECK_S

    def _has_covered_floor(self) -> bool:
        coverage, fits = self.belief.coverage, self.search.map.cells.fits(self.search.mission.car.radius_m)
        # Floor that is cut off from the start cannot be vouched for.
        if coverage.floor.sum() <= COVERED_SHARE * fits.sum():
            return False
        return not (
            len(coverage.gaps_m(COVERED_SHARE)) or len(self.belief.outlet_coverage.gaps_m(OUTLET_SHARE))
        )
