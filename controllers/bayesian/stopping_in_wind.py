"""Stopping in one wind. The model is good there, so the belief leads and the gas has only to bear it out."""

import math

from olfactbot.controllers.bayesian.inspection import CROSSING, QUICK, Inspection, Tour
from olfactbot.controllers.bayesian.stopping import MOVED_M, SURE_LOG_ODDS, StopOnInspection
from olfactbot.messages import Command, Point

STEADY_WANDER = 0.13
# A plume that is still wide where it seems to begin may only have swung away there.
NARROW_M = 0.1
# In multiples of the faintest gas that the car can smell.
CONVINCING_SNR, HIGH_SNR = 600, 1200
DEADLINE_FRACTION = 0.25
# Set so that nine regions in ten hold the source in our scenarios. The share is below 0.9 because the belief
# discounts its readings. A wrong lag shifts them all alike, unseen by the belief, and most in strong gas.
REGION_SHARE, LAG_ERROR_M, FAINT_LAG_ERROR_M = 0.6, 0.1, 0.04


class StopInWind(StopOnInspection):
    _quick_pass_done = False
    _crossed_m: Point | None = None

    def _is_sure_of_clean_air(self) -> bool:
        return self.belief.posterior.log_odds < -SURE_LOG_ODDS or super()._is_sure_of_clean_air()

    def _suspect(self) -> tuple[Point, Tour] | None:
        estimate_m, is_steady = self.belief.posterior.estimate_m, self._is_steady
        sharp_for_s = self._sharp_for_s(estimate_m)
        is_high_snr = self._mission.car.anemometer and self._snr >= HIGH_SNR
        if (is_steady or is_high_snr) and not self._quick_pass_done:
            if self.inspection and self.inspection.is_crossing:
                return (estimate_m, CROSSING) if sharp_for_s > 3 else None
            if sharp_for_s > 1 and self._lies_near(estimate_m, 0.9):
                return estimate_m, QUICK
            return (estimate_m, CROSSING) if sharp_for_s > 10 else None
        strongest_m = (
            None if is_steady or self._time_left < DEADLINE_FRACTION else self.belief.above_strongest_m()
        )
        if strongest_m and math.dist(strongest_m, estimate_m) < 1:
            estimate_m = strongest_m
        return (estimate_m, CROSSING) if sharp_for_s > 3 else None

    def _verdict(self, inspection: Inspection, place_m: Point) -> Command | None:
        belief = self.belief
        # Odd sensors can fail every inspection of the true source, so in the end a sharp belief will do.
        is_sharp = belief.posterior.radius_m(place_m, REGION_SHARE) < self._mission.found_radius_m / 2
        if self._time_left < DEADLINE_FRACTION and is_sharp:
            return self._declare(place_m)
        if inspection.confirms(place_m, belief.readings):
            if self._is_enough(inspection.tour, place_m):
                return self._declare(place_m)
            self._quick_pass_done = True
            return None
        if inspection.tour is QUICK:
            self._quick_pass_done = True
        else:
            self._refute(place_m)
        return None

    def _is_enough(self, tour: Tour, place_m: Point) -> bool:
        """A faint source close by is easily confused with a strong one far upwind, so it needs more proof.

        That is a crossing in a steady plume with a sharp belief, or else two crossings.
        """
        if self._snr >= CONVINCING_SNR and self.belief.posterior.median("initial_width_m") < NARROW_M:
            return True
        if tour is not CROSSING:
            return False
        last_m, self._crossed_m = self._crossed_m, place_m
        is_second = last_m is not None and math.dist(last_m, place_m) < MOVED_M
        return is_second or (self._is_steady and self._lies_near(place_m, 0.9))

    def _declare(self, place_m: Point) -> Command:
        """Midway between the place inspected and the belief's own estimate, since either may be off."""
        x_m, y_m = (
            (one + other) / 2 for one, other in zip(place_m, self.belief.posterior.estimate_m, strict=True)
        )
        radius_m = self.belief.posterior.radius_m((x_m, y_m), REGION_SHARE)
        lag_error_m = LAG_ERROR_M if self._snr >= CONVINCING_SNR else FAINT_LAG_ERROR_M
        return Command(source=(x_m, y_m), region_m=math.hypot(radius_m, lag_error_m))

    @property
    def _is_steady(self) -> bool:
        return self.belief.posterior.median("wander_slope") < STEADY_WANDER
