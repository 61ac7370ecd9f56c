"""When infotaxis has seen enough to end the search."""

import math
from abc import ABC, abstractmethod
from collections import deque

from olfactbot.controllers.bayesian.belief import PlumeBelief
from olfactbot.controllers.bayesian.search import Search
from olfactbot.messages import Command, Observation, Point

DEADLINE_FRACTION, PATIENCE_S = 0.98, 600.0
# With a rough model, readings of ground already seen count for little, so the odds must only not fall much.
CHECK_S, CHECK_NATS, ROUGH_CHECK_NATS = 6.0, 1.0, -1.0
NO_SOURCE_LOG_ODDS, COVERED_SHARE, OUTLET_SHARE = -4.0, 0.95, 0.8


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

    def __init__(self, search: Search, belief: PlumeBelief) -> None:
        self.search, self.belief = search, belief

    @abstractmethod
    def review(self, seen: Observation) -> Command | None:
        """The command that ends the search, or None to go on. It is called after each reading."""


class StopWhenConfirmed(StoppingRule):
    """Declares a sharp posterior that has gone on to predict new readings, and that a refit bears out.

    When time runs out it gives its best estimate, however wide the region.
    """

    def __init__(self, search: Search, belief: PlumeBelief) -> None:
        super().__init__(search, belief)
        self._sharp: tuple[float, Point] | None = None
        """When the posterior became sharp, and its estimate then."""
        self._recent: deque[tuple[float, float]] = deque()
        """Times and log odds."""

    def review(self, seen: Observation) -> Command | None:
        mission, belief, posterior = self.search.mission, self.belief, self.belief.posterior
        estimate_m, region_m = posterior.estimate_m, belief.region_m()
        is_late = seen.time_s >= min(DEADLINE_FRACTION * mission.time_limit_s, mission.time_limit_s - 1)
        is_clean = posterior.log_odds < (0 if is_late else NO_SOURCE_LOG_ODDS)
        # A background of the gas could hide a faint plume, and must come from somewhere.
        is_clean = is_clean and posterior.median("background_ppm") < belief.knee_ppm / 2
        if is_clean and self._has_covered_floor() and not len(belief.outlet_coverage.gaps_m(OUTLET_SHARE)):
            return Command(no_source=True)
        if belief.doubt > 0.5:
            # With no sign of a source, the samples only say where one could hide.
            region_m = max(region_m, math.dist(mission.room.low_m[:2], mission.room.high_m[:2]) / 2)
        if not (self._is_confirmed(seen, region_m) or is_late):
            return None
        return Command(
            source=estimate_m, region_m=region_m, height_m=posterior.median("z_m") - mission.room.floor_m
        )

    def _is_confirmed(self, seen: Observation, region_m: float) -> bool:
        mission, belief, posterior = self.search.mission, self.belief, self.belief.posterior
        self._recent.append((seen.time_s, posterior.log_odds))
        while self._recent[0][0] < seen.time_s - CHECK_S:
            self._recent.popleft()
        impatience = 1 + min(seen.time_s / min(mission.time_limit_s, PATIENCE_S), 1)
        wanted_m = self.search.settings.inspect_within * mission.found_radius_m * impatience
        has_moved = self._sharp and math.dist(self._sharp[1], posterior.estimate_m) > wanted_m
        if has_moved or region_m > wanted_m * (1.2 if self._sharp else 1):
            self._sharp = None
            return False
        since_s, _ = self._sharp = self._sharp or (seen.time_s, posterior.estimate_m)
        if belief.filter.refitted_s < since_s:
            belief.filter.refit()
            return False
        # The odds grow by how much better each reading was foreseen with this source than with none.
        gain = posterior.log_odds - self._recent[0][1]
        if seen.time_s < since_s + CHECK_S or gain < (ROUGH_CHECK_NATS if belief.is_rough else CHECK_NATS):
            return False
        return not belief.may_be_elsewhere or self._has_covered_floor()

    def _has_covered_floor(self) -> bool:
        coverage = self.belief.coverage
        return bool(coverage.floor.any()) and not len(coverage.gaps_m(COVERED_SHARE))
