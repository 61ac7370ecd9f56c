"""A belief over the source's position, height and rate, and over its plume, the wind and the background."""

import math
from collections import deque
from dataclasses import replace

import numpy as np
from scipy.special import expit

from olfactbot.arrays import Bools, Floats
from olfactbot.controllers.bayesian.mean_field import mean_field
from olfactbot.controllers.bayesian.paced_filter import PacedFilter
from olfactbot.controllers.bayesian.search import Search
from olfactbot.controllers.bayesian.weights import ReadingWeights
from olfactbot.controllers.senses import WindLog, faintest_ppm
from olfactbot.inference.car_noise import LevelNoise, WhiffNoise
from olfactbot.inference.model import Prediction, SourceModel
from olfactbot.inference.posterior import Posterior
from olfactbot.inference.priors import Distributions, LogUniform, Theta, Uniform
from olfactbot.inference.wandering_plume import TO_POLYNOMIAL, WIND_SPANS_S, CarReadings, WanderingPlume
from olfactbot.messages import Observation
from olfactbot.navigation.coverage import Coverage
from olfactbot.units import ppm_per_mg_m3

RATE_MG_S, HIGHEST_M = (1.0, 1000.0), 1.3
# Indoors, a source is likelier to stand on something than to hang in the air.
IN_A_SOLID, IN_MID_AIR, STANDING_M = -30.0, -1.5, 0.25
# Indoors a reading counts for this share of what it would in the open.
ROOM_WEIGHT = 0.35
KNEE_IN_FAINTEST, OUTLET_WITHIN_M = 2.8, 0.3
CALMEST_M_S, SIGN_LOG_ODDS, COVERED_WITHIN_M = 0.02, 2.0, 1.8
# A peak is so many times the gas from 1 to 3 m around it, with a floor of so many of the sensors' knees.
PEAK_RATIO, PEAK_FLOOR_KNEES = 6.0, 8.0
# What the region gains for each metre between the estimate and the nearest reading, in the open and indoors.
EXTRAPOLATION, ROOM_EXTRAPOLATION = 0.3, 0.35
STEADY_EXTRAPOLATION, STEADY_RAD, SWINGS_KEPT = 0.5, 0.03, 120
# How well a room's table can place a source, with a peak and with none.
PEAK_RESOLUTION_M, ROOM_RESOLUTION_M = 0.25, 0.5


class PlumeBelief:
    """A particle filter on the car's readings. Override `model` to change its plume, noise or priors.

    Args:
        search: The mission, settings, map and navigator that the parts of infotaxis share.

    >>> from dataclasses import replace
    >>> from olfactbot.inference.priors import Uniform
    >>> class InTheWest(PlumeBelief):
    ...     def model(self):
    ...         usual = super().model()
    ...         return replace(usual, source={**usual.source, "x_m": Uniform(0, 3)})
    """

    def __init__(self, search: Search) -> None:
        self._search, mission = search, search.mission
        sensors, cells = mission.car.sensors, search.map.cells
        self._heads_m = sensors.head_offsets_m + np.array([0, 0, mission.room.floor_m])
        self.heights_m = np.unique(self._heads_m[:, 2])
        knees_ppm, exponents = sensors.sensitivities(mission.gas)
        self._keenest = sensors.channel_models[(exponents / knees_ppm).argmax()]
        self.knee_ppm = self.floor_ppm = KNEE_IN_FAINTEST * faintest_ppm(mission)
        self._field = mean_field(mission)
        self.is_indoors = self._field is not None
        self.is_rough = self.is_indoors or not mission.car.anemometer
        """Whether the model foresees only the gas's level, and not each whiff."""
        self.weights = ReadingWeights(
            cells, search.settings.reading_weight * (ROOM_WEIGHT if self.is_indoors else 1), self.is_rough
        )
        self.coverage = Coverage(
            cells, cells.reachable_from(mission.start, mission.car.radius_m), COVERED_WITHIN_M
        )
        self.outlet_coverage = Coverage(cells, self.coverage.floor & _by_outlets(search), OUTLET_WITHIN_M)
        """Gas from a source beside an outlet leaves at once, and can be smelt nowhere else."""
        self._tops_m, self._wind, self._time_s = _tops_m(search), WindLog(mission, WIND_SPANS_S[-1]), 0.0
        self._swings_rad2: deque[float] = deque(maxlen=SWINGS_KEPT)
        start = self._readings_at(np.array([[*mission.start[:2], self.heights_m[0]]]))
        self.filter = PacedFilter(self.model(), start, search.settings.particles, search.rng)

    def model(self) -> SourceModel[CarReadings]:
        """Its rate is in ppm·m³/s."""
        mission, room = self._search.mission, self._search.mission.room
        source: Distributions = {
            "x_m": Uniform(room.low_m[0], room.high_m[0]),
            "y_m": Uniform(room.low_m[1], room.high_m[1]),
            "z_m": Uniform(
                room.floor_m, min(max(room.floor_m + HIGHEST_M, self.heights_m[-1] + 0.5), room.high_m[2])
            ),
            "rate": LogUniform(*np.multiply(RATE_MG_S, ppm_per_mg_m3(mission.gas))),
        }
        plume = WanderingPlume(self._field, mission.car.anemometer, room.floor_m)
        rise_s, decay_s = self._keenest.rise_s, self._keenest.decay_s
        shrink = min(rise_s / decay_s, 1) if rise_s * decay_s else 1
        noise = LevelNoise(self.knee_ppm) if self.is_rough else WhiffNoise(self.knee_ppm, shrink)
        return SourceModel(source, plume, noise, log_prior=self._log_prior)

    @property
    def posterior(self) -> Posterior:
        return self.filter.posterior

    @property
    def readings(self) -> CarReadings:
        return self.filter.readings

    def see(self, seen: Observation) -> None:
        """Call with every observation. It does a share of the sampling that is due."""
        self._wind.add(seen)
        self.coverage.add(seen.pose)
        self.outlet_coverage.add(seen.pose)
        self.filter.work()

    def update(self, seen: Observation) -> None:
        """Take in one reading per head."""
        assert seen.ppm is not None and seen.ppm_pose is not None
        points_m = np.array(
            [(*seen.ppm_pose.to_room(ahead, left), z) for ahead, left, z in self._heads_m.tolist()]
        )
        readings = replace(
            self._readings_at(points_m),
            values=seen.ppm,
            counts=self.weights.add(points_m, seen.ppm, self.readings.values, 4 * self.knee_ppm),
            steps_s=np.full(len(points_m), (seen.time_s - self._time_s) / len(points_m)),
            lagging_ppm=seen.ppm if seen.lagging_ppm is None else seen.lagging_ppm,
            cross_ppm=0 * seen.ppm if seen.cross_ppm is None else seen.cross_ppm,
        )
        self._time_s, (now, usual) = seen.time_s, self._wind.means(np.array([3.0, 30.0]))
        self._swings_rad2.append(np.angle(now * usual.conjugate()) ** 2)
        self.filter.update(readings, seen.time_s)
        # The least gas that a forecast could count on noticing. Whiffs show in a tenth of the background.
        clean_ppm = self.posterior.weights @ self.posterior.theta["background_ppm"] + self.knee_ppm
        self.floor_ppm = float(
            clean_ppm * (1 if self.is_rough else 0.11) + 0.015 * readings.lagging_ppm.mean()
        )

    def predict(self, theta: Theta, points_m: Floats) -> Prediction:
        """The ppm that each sample of the parameters would soon give, at rows of x, y and z."""
        return self.filter.model.likelihood(self._readings_at(points_m, is_forecast=True)).predict(theta)[1]

    @property
    def downwind(self) -> Floats:
        """A unit vector along the mean wind in the open, and zeros in a room."""
        towards_rad = self._wind.towards_rad
        return np.array([math.cos(towards_rad), math.sin(towards_rad)]) * (not self.is_indoors)

    @property
    def is_wind_steady(self) -> bool:
        """Whether the measured wind turns too little to give the source's range from afar."""
        return not self.is_rough and sum(self._swings_rad2) < STEADY_RAD**2 * len(self._swings_rad2)

    @property
    def doubt(self) -> float:
        """From 1 while there is no sign of a source, to 0 once there plainly is one."""
        return float(expit(SIGN_LOG_ODDS - self.posterior.log_odds))

    @property
    def may_be_elsewhere(self) -> bool:
        """Whether the best that has been smelt could have come from a part that has not been seen.

        A rough model cannot rule that out, unless there is a peak of gas at the estimate.
        """
        if not self.is_rough:
            return False
        ppm, away_m = (
            self.readings.values,
            np.hypot(*(self.readings.points_m[:, :2] - self.posterior.estimate_m).T),
        )
        around = ppm[(away_m > 1) & (away_m < 3)]
        # In the open most readings miss the plume, so only the highest tell what it holds.
        usual_ppm = np.quantile(around, 0.8 if self.is_indoors else 0.98) if len(around) else np.inf
        return bool(
            ppm[away_m < 1].max(initial=0) < PEAK_RATIO * (usual_ppm + PEAK_FLOOR_KNEES * self.knee_ppm)
        )

    def region_m(self) -> float:
        """The radius round the estimate that holds the source nine times in ten.

        The samples take the model's form for granted. What it says of ground that the car has not come near
        is an extrapolation, so the radius also grows with the distance from the nearest reading downwind.
        """
        offsets_m = self.readings.points_m[:, :2] - self.posterior.estimate_m
        away_m, radius_m = np.hypot(*offsets_m.T), self.posterior.radius_m()
        if self.is_indoors:
            resolution_m = ROOM_RESOLUTION_M if self.may_be_elsewhere else PEAK_RESOLUTION_M
            return math.hypot(radius_m, ROOM_EXTRAPOLATION * away_m.min(), resolution_m)
        downwind_m = offsets_m @ self.downwind
        if self.is_wind_steady:
            # From downwind, a wide source looks just like a narrow one further off. Only its flank tells.
            return math.hypot(radius_m, STEADY_EXTRAPOLATION * (away_m + 3 * np.maximum(downwind_m, 0)).min())
        return math.hypot(radius_m, EXTRAPOLATION * (away_m + 3 * (away_m - downwind_m)).min())

    def height_above_solid_m(self, theta: Theta) -> Floats:
        """How far each sample's source is above the floor or the furniture."""
        positions_m = theta.positions_m[0]
        return positions_m[:, 2] - self._tops_m[self._search.map.cells.index(positions_m)]

    def _readings_at(self, points_m: Floats, is_forecast: bool = False) -> CarReadings:
        """Blank readings, with the wind there now."""
        zeros, speeds_m_s = np.zeros((2, len(points_m)))
        winds_m_s, means = np.zeros((len(points_m), 5), complex), self._wind.means(WIND_SPANS_S + 0.5)
        if not self._field:
            winds_m_s[:] = TO_POLYNOMIAL @ ((means + means[-1]) / 2 if is_forecast else means)
            speeds_m_s[:] = self._wind.speed_m_s
        else:
            # A room's wind changes from place to place, and the anemometer speaks only for where the car is.
            is_here = self._search.mission.car.anemometer and not is_forecast
            winds_m_s[:, 0] = (
                means[1] if is_here else self._field.wind.velocity(points_m)[:, :2] @ np.array([1, 1j])
            )
            speeds_m_s = np.abs(winds_m_s[:, 0])
        return CarReadings(
            points_m, zeros, zeros, zeros, zeros, zeros, np.maximum(speeds_m_s, CALMEST_M_S), winds_m_s
        )

    def _log_prior(self, theta: Theta) -> Floats:
        above_m = self.height_above_solid_m(theta)
        return np.where(above_m < 0, IN_A_SOLID, IN_MID_AIR * self.is_indoors * (above_m > STANDING_M))


def _tops_m(search: Search) -> Floats:
    """For each cell of the map, the height of what a source there would stand on."""
    room, cells = search.mission.room, search.map.cells
    tops_m = np.full(cells.clearance_m.shape, float(room.floor_m))
    for west, south, bottom, east, north, top in room.boxes_m.tolist():
        # Lintels and ceilings are overhead. So is anything that a source could stand under.
        if bottom < room.floor_m + STANDING_M:
            (left, right), (near, far) = (
                cells.xs_m.searchsorted([west, east]),
                cells.ys_m.searchsorted([south, north]),
            )
            tops_m[left:right, near:far] = np.maximum(tops_m[left:right, near:far], top)
    return tops_m


def _by_outlets(search: Search) -> Bools:
    """The cells in which the car would all but touch an outlet."""
    cells, reach_m = search.map.cells, search.mission.car.radius_m + 0.2
    is_near = np.zeros(cells.clearance_m.shape, bool)
    for outlet in search.mission.room.openings:
        xs_m, ys_m = (
            np.clip(at, outlet.low_m[axis], outlet.high_m[axis]) - at
            for axis, at in enumerate((cells.xs_m, cells.ys_m))
        )
        is_near |= outlet.lets_out & (np.hypot(xs_m[:, None], ys_m) < reach_m)
    return is_near
