"""When infotaxis inspects a place, and when it has seen enough to end the search."""

from abc import ABC, abstractmethod

from olfactbot.controllers.bayesian.belief import PlumeBelief
from olfactbot.controllers.bayesian.inspection import Inspection, Tour
from olfactbot.controllers.bayesian.search import Search
from olfactbot.messages import Command, Observation, Point, Pose

SURE_LOG_ODDS = 5.0
# The share of the belief that must lie close together before the car goes to look.
CORE_SHARE = 0.6
MOVED_M = 0.35
GIVE_UP_SHARE = 0.05


class StoppingRule(ABC):
    """Says when a search is over. Positions are on the map, including that of the verdict.

    Args:
        search: The mission, settings, map and navigator that the parts of infotaxis share.
        belief: Holds the posterior.

    >>> class StopWhenSharp(StoppingRule):
    ...     def review(self, seen):
    ...         posterior = self.belief.posterior
    ...         return Command(source=posterior.estimate_m) if posterior.radius_m() < 0.15 else None
    """

    def __init__(self, search: Search, belief: PlumeBelief) -> None:
        self.search, self.belief = search, belief

    @abstractmethod
    def review(self, seen: Observation) -> Command | None:
        """The command that ends the search, or None to go on. It is called after each reading."""

    def steer(self, seen: Observation) -> Command | None:
        """A command that overrules the planner, for a rule that must drive to make up its mind."""
        return None


class StopOnInspection(StoppingRule):
    """Drives a tour round a likely place, and declares it if the gas bears it out."""

    def __init__(self, search: Search, belief: PlumeBelief) -> None:
        super().__init__(search, belief)
        self._mission, self._navigator = search.mission, search.navigator
        self._sharp_m = search.settings.inspect_within * search.mission.found_radius_m
        self.inspection: Inspection | None = None
        self._time_s = self._blurred_s = 0.0

    @abstractmethod
    def _suspect(self) -> tuple[Point, Tour] | None:
        """A place worth inspecting, and a tour that is longer the more the model is in doubt."""

    @abstractmethod
    def _verdict(self, inspection: Inspection, place_m: Point) -> Command | None:
        """At the end of a tour."""

    def review(self, seen: Observation) -> Command | None:
        """Call after each reading. It starts, restarts or finishes an inspection, or gives up."""
        self._time_s, belief, inspection = seen.time_s, self.belief, self.inspection
        if not belief.has_smelt_gas:
            return Command(no_source=True) if self._is_sure_of_clean_air() else None
        if not (suspect := self._suspect()):
            self.inspection = None
            return None

        place_m, tour = suspect
        if not inspection or inspection.tour is not tour or inspection.frame.distance_to(place_m) > MOVED_M:
            frame = Pose(*place_m, belief.wind_rad_near(place_m))
            self.inspection = Inspection(frame, tour, belief.readings)
        elif inspection.is_over(seen, self._navigator, belief.readings):
            self.inspection = None
            return self._verdict(inspection, place_m)
        return None

    def steer(self, seen: Observation) -> Command | None:
        if not self.inspection:
            return None
        place_m = self.inspection.next_place(seen, self._navigator)
        return self._navigator.drive_to(place_m) if place_m else Command()

    def _is_sure_of_clean_air(self) -> bool:
        return self._time_left < GIVE_UP_SHARE

    @property
    def _time_left(self) -> float:
        return 1 - self._time_s / self._mission.time_limit_s

    @property
    def _snr(self) -> float:
        """The strongest reading, in multiples of the faintest gas that the car can smell."""
        return float(self.belief.readings.values.max() / self.belief.faintest_ppm)

    def _lies_near(self, estimate_m: Point, share: float) -> bool:
        # An inspection under way outlasts a wobble in the belief.
        return self.belief.posterior.radius_m(estimate_m, share) <= self._sharp_m * (
            1.5 if self.inspection else 1
        )

    def _sharp_for_s(self, estimate_m: Point) -> float:
        if not self._lies_near(estimate_m, CORE_SHARE) or self.belief.posterior.log_odds < SURE_LOG_ODDS:
            self._blurred_s = self._time_s
        return self._time_s - self._blurred_s

    def _refute(self, place_m: Point) -> None:
        self.belief.refute(place_m)
        self._blurred_s = self._time_s
