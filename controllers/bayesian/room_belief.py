"""Beliefs for rooms, where gas is everywhere and its pattern over the floor tells where it comes from."""

import math
from collections import deque

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.controllers.bayesian.belief import RATE_MG_S, STANDING_M, Belief, Forecast
from olfactbot.controllers.bayesian.mean_field import MeanField
from olfactbot.controllers.bayesian.search import Search
from olfactbot.inference.lattice_fit import LatticeFit
from olfactbot.inference.priors import LogNormal, Theta
from olfactbot.messages import Observation
from olfactbot.units import ppm_per_mg_m3

# The log odds of a place on furniture, and of one in mid-air, against one on the floor.
ON_FURNITURE, IN_MID_AIR = 1.0, -1.1
PRIOR_LOG_SD = 1.8
# A receptor's weight, over the setting `reading_weight`; and its readings in one pass of the car.
RECEPTOR_WEIGHT, READINGS_PER_PASS = 2.0, 6
# A source that seems to be on furniture may be on the floor beside it.
BESIDE_FURNITURE = 0.2
# Gas that climbs to a new height by this factor, over so many readings, warns of a source just ahead.
STEEP_RISE, RISE_READINGS, AHEAD_M, WARNING_CHANCE, WARNING_S = 2.0, 4, 0.5, 0.5, 60.0
# How well the table can place a source beside the car, and what each metre of unseen travel adds.
RESOLUTION_M, RESOLUTION_PER_M = 0.25, 0.4
# In a hall, each metre between receptors adds this.
HALL_RESOLUTION_PER_M = 0.9
# Where to look for still stronger gas: at these angles from upwind of the strongest.
LEADS_RAD = np.array([0.0, -0.6, 0.6])


class RoomBelief(Belief):
    """Weighs every place and height in the room against a table of its airflow.

    Args:
        search: The mission, settings, map and navigator that the parts of infotaxis share.
        field: The table.
    """

    def __init__(self, search: Search, field: MeanField) -> None:
        super().__init__(search)
        self._field, mission, sources_m = field, search.mission, field.lattice.sources_m
        tops_m = self.top_m(sources_m)
        is_standing, is_raised = sources_m[:, 2] <= tops_m + STANDING_M, tops_m > mission.room.floor_m
        self._fit = LatticeFit(
            field.lattice,
            np.where(is_standing, ON_FURNITURE * is_raised, IN_MID_AIR),
            LogNormal(math.sqrt(math.prod(RATE_MG_S)) * ppm_per_mg_m3(mission.gas), PRIOR_LOG_SD),
            LogNormal(self.knee_ppm, PRIOR_LOG_SD),
            self.knee_ppm,
            RECEPTOR_WEIGHT * search.settings.reading_weight,
        )
        self._latest_ppm: deque[float] = deque(maxlen=RISE_READINGS)
        self._record_ppm = self._time_s = self._warning = 0.0
        self._suspect_m = mission.start[:2]
        self._hold(self._fit.fit())

    def update(self, seen: Observation) -> None:
        assert seen.ppm is not None
        self._fit.add(self._field.receptors.nearest(self._smelt_at_m(seen)), seen.ppm)
        self._hold(self._fit.fit())
        self._time_s, ppm = seen.time_s, float(seen.ppm.max()) + 4 * self.knee_ppm
        rise = math.log(ppm / min(self._latest_ppm, default=ppm), STEEP_RISE)
        self._latest_ppm.append(ppm)
        if ppm > self._record_ppm:
            # A gentle climb past the suspected place shows that it was only the edge of the gas.
            self._record_ppm, self._warning = ppm, WARNING_CHANCE * min(max(2 * rise - 1, 0), 1)
            if self._warning:
                self._suspect_m, self.surprised_s = seen.pose.to_room(AHEAD_M, 0), seen.time_s

    def forecast(self, theta: Theta, paths_m: Floats, counts: Floats) -> Forecast:
        receptors = self._field.receptors.nearest(self._at_each_height(paths_m)).reshape(len(paths_m), -1)
        return Forecast(*self._fit.forecast(theta, receptors, counts[:, None]))

    def novelty(self, points_m: Floats) -> Floats:
        lowest_m = np.insert(points_m[:, :2], 2, self.heights_m[0], axis=1)
        return 1 / (1 + self._fit.counts[self._field.receptors.nearest(lowest_m)] / READINGS_PER_PASS)

    def region_m(self) -> float:
        resolution_m = RESOLUTION_M + RESOLUTION_PER_M * self._fit.reach_m(self.posterior)
        return math.hypot(self.posterior.radius_m(self.estimate_m), resolution_m)

    def targets_m(self, theta: Theta) -> Floats:
        """There are none, since gas from a raised source may reach the floor anywhere."""
        return np.empty((0, 2))

    def hazards(self) -> tuple[Floats, Floats]:
        """The table is too coarse to show the last half metre, so a steep climb is a hazard of its own."""
        places_m, floor_m = self.posterior.places_m, self._search.mission.room.floor_m
        chances = self.posterior.weights * np.where(self.top_m(places_m) > floor_m, BESIDE_FURNITURE, 1)
        warning = self._warning * math.exp((self.surprised_s - self._time_s) / WARNING_S)
        return np.vstack([places_m, self._suspect_m]), np.append(chances, warning)


class HallBelief(RoomBelief):
    """For a room so large that its table only leads to the source's neighbourhood.

    There it follows the strongest gas upwind, and takes that place for its estimate.

    Args:
        search: The mission, settings, map and navigator that the parts of infotaxis share.
        field: The table.
    """

    def __init__(self, search: Search, field: MeanField) -> None:
        super().__init__(search, field)
        self._lead_m, self._leads = 0.5 + field.spacing_m, np.empty(0, complex)
        self._strongest_m = search.mission.start[:2]

    def update(self, seen: Observation) -> None:
        assert seen.ppm is not None
        record_ppm = self._record_ppm
        super().update(seen)
        self._leads = self._leads[np.abs(self._leads - complex(*seen.pose[:2])) > self._lead_m / 3]
        if self._record_ppm > record_ppm:
            head_m = self._smelt_at_m(seen)[np.argmax(seen.ppm)]
            u, v = seen.room_wind_m_s() or self._field.wind.velocity(head_m[None])[0, :2]
            self._strongest_m = float(head_m[0]), float(head_m[1])
            self._leads = complex(*head_m[:2]) + self._lead_m * np.exp(1j * (math.atan2(-v, -u) + LEADS_RAD))
        if math.dist(self._strongest_m, self.estimate_m) < self.region_m():
            self.estimate_m = self._strongest_m

    def region_m(self) -> float:
        return math.hypot(super().region_m(), HALL_RESOLUTION_PER_M * self._field.spacing_m)

    def targets_m(self, theta: Theta) -> Floats:
        """The first place upwind of the strongest gas that the car can reach and has not yet."""
        places_m = np.column_stack([self._leads.real, self._leads.imag])
        return places_m[self.coverage.floor[self._search.map.cells.index(places_m)]][:1]
