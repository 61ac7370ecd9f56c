"""Stopping in a ventilated room. The model only suggests where to look: the proof is a spike of gas."""

from olfactbot.controllers.bayesian.inspection import PASS, RING, VISIT, Inspection, Tour, spike_height
from olfactbot.controllers.bayesian.stopping import StopOnInspection
from olfactbot.messages import Command, Point

# Full proof, in multiples of the level elsewhere and of the faintest gas that the car can smell. Less will do
# as time runs out, since a draught can lift nearly all of a source's gas over the sensors.
SPIKE, CONVINCING_SNR = 16.0, 400
LEAST_SPIKE = 4.0
DEADLINE_FRACTION = 0.13
# Set so that nine regions in ten hold the source in our scenarios.
SPIKE_REGION_M = 0.2
TRUSTED_S, PAUSE_SHARE = 100.0, 0.1


class StopInRoom(StopOnInspection):
    def _suspect(self) -> tuple[Point, Tour] | None:
        belief, is_near_deadline = self.belief, self._time_left < DEADLINE_FRACTION
        strongest_m = belief.above_strongest_m(even_if_refuted=is_near_deadline)
        worth_a_look = max(SPIKE * self._time_left**2, LEAST_SPIKE)
        if strongest_m and spike_height(strongest_m, belief.readings) > worth_a_look:
            return strongest_m, VISIT if is_near_deadline else RING
        # The longer the model has failed, the less of the car's time it gets.
        estimate_m, pause_s = belief.posterior.estimate_m, 3 + PAUSE_SHARE * max(self._time_s - TRUSTED_S, 0)
        return (estimate_m, PASS) if self._sharp_for_s(estimate_m) > pause_s else None

    def _verdict(self, inspection: Inspection, place_m: Point) -> Command | None:
        tour, readings = inspection.tour, self.belief.readings
        proof = min(self._snr / CONVINCING_SNR, spike_height(place_m, readings) / SPIKE)
        if tour is VISIT or (
            tour is RING and proof >= self._time_left and inspection.confirms(place_m, readings)
        ):
            # Short of full proof, the region also takes in what the model believes.
            doubt_m = self.belief.posterior.radius_m(place_m, 0.9) if proof < 1 else 0.0
            return Command(source=place_m, region_m=max(SPIKE_REGION_M, doubt_m))
        self._refute(place_m)
        return None
