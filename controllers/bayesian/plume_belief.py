"""A belief for a wind that blows straight through: a plume, with the wind's wandering and the background."""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.controllers.bayesian.belief import CHECK_S, RATE_MG_S, Belief, Forecast
from olfactbot.controllers.bayesian.paced_filter import PacedFilter
from olfactbot.controllers.bayesian.search import Search
from olfactbot.controllers.bayesian.weights import ReadingWeights
from olfactbot.controllers.senses import WindLog
from olfactbot.inference.car_noise import HIGH_BACKGROUND_PPM, WhiffNoise, by_reading, expected_levels
from olfactbot.inference.meander_noise import MeanderNoise
from olfactbot.inference.model import SourceModel
from olfactbot.inference.priors import Distributions, LogUniform, Theta, Uniform
from olfactbot.inference.wandering_plume import TO_POLYNOMIAL, WIND_SPANS_S, CarReadings, WanderingPlume
from olfactbot.messages import Observation
from olfactbot.simd import f32
from olfactbot.units import ppm_per_mg_m3

HIGHEST_M, IN_A_SOLID, CALMEST_M_S = 1.3, -30.0, 0.02
# The error of a forecast level.
MODEL_SD = 0.6
# A model that follows the meander leaves less error in common between readings, so each counts for more.
MEANDER_WEIGHT = 1.4
# What the region gains for each metre between the estimate and the nearest reading.
EXTRAPOLATION = 0.2
# A wind is steady if its mean over the last few seconds swings by less than this.
STEADY_RAD, SWING_SPAN_SHARE, RANGE_PER_HEIGHT = 0.04, 0.4, 3.0
UPWIND_DOUBT_M, DOWNWIND_DOUBT_M = 0.6, 0.2
# How far downwind of the source the car aims, and how much further for each metre that its gas must sink.
STANDOFF_M, STANDOFF_PER_M = 0.6, 3.0
# One crossing of a plume can give a sharp but false range, so the check lasts long enough for another.
CHECK_NATS, CROSSING_S = 1.0, 11.0
# A reading so many times the background and the knee is gas from somewhere.
UNEXPLAINED = 4.0


class PlumeBelief(Belief):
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
        super().__init__(search)
        mission, sensors = search.mission, search.mission.car.sensors
        knees_ppm, exponents = sensors.sensitivities(mission.gas)
        self._keenest = sensors.channel_models[(exponents / knees_ppm).argmax()]
        self._floor_ppm = self.knee_ppm
        self._is_wind_measured = mission.car.anemometer
        self._weights = ReadingWeights(
            search.map.cells,
            search.settings.reading_weight * (1 if self._is_wind_measured else MEANDER_WEIGHT),
        )
        self._wind, self._time_s = WindLog(mission, WIND_SPANS_S[-1]), 0.0
        self._recent: deque[tuple[float, float]] = deque()
        """Times and log odds."""
        start = self._readings_at(np.array([[*mission.start[:2], self.heights_m[0]]]))
        self.filter = PacedFilter(self.model(), start, search.settings.particles, search.rng)
        self._hold(self.filter.posterior)

    def model(self) -> SourceModel[CarReadings]:
        """The priors, the plume and the noise."""
        mission, room = self._search.mission, self._search.mission.room
        source: Distributions = {
            "x_m": Uniform(room.low_m[0], room.high_m[0]),
            "y_m": Uniform(room.low_m[1], room.high_m[1]),
            "z_m": Uniform(
                room.floor_m, min(max(room.floor_m + HIGHEST_M, self.heights_m[-1] + 0.5), room.high_m[2])
            ),
            "rate": LogUniform(*np.multiply(RATE_MG_S, ppm_per_mg_m3(mission.gas))),
        }
        plume = WanderingPlume(self._is_wind_measured, room.floor_m)
        rise_s, decay_s = self._keenest.rise_s, self._keenest.decay_s
        shrink = min(rise_s / decay_s, 1) if rise_s * decay_s else 1
        noise = WhiffNoise(self.knee_ppm, shrink) if self._is_wind_measured else MeanderNoise(self.knee_ppm)
        return SourceModel(source, plume, noise, log_prior=self._log_prior)

    @property
    def readings(self) -> CarReadings:
        return self.filter.readings

    def see(self, seen: Observation) -> None:
        """It also does a share of the sampling that is due."""
        super().see(seen)
        self._wind.add(seen)
        self.filter.work()

    def update(self, seen: Observation) -> None:
        assert seen.ppm is not None
        points_m = self._smelt_at_m(seen)
        readings = replace(
            self._readings_at(points_m),
            values=seen.ppm,
            counts=self._weights.add(points_m),
            steps_s=np.full(len(points_m), (seen.time_s - self._time_s) / len(points_m)),
            lagging_ppm=seen.ppm if seen.lagging_ppm is None else seen.lagging_ppm,
            cross_ppm=0 * seen.ppm if seen.cross_ppm is None else seen.cross_ppm,
        )
        self._time_s = seen.time_s
        self.filter.update(readings, seen.time_s)
        self._hold(self.filter.posterior)
        if not np.ptp(self.posterior.weights):
            self.surprised_s = seen.time_s
        self._recent.append((seen.time_s, self.posterior.log_odds))
        while self._recent[0][0] < seen.time_s - CHECK_S:
            self._recent.popleft()
        clean_ppm = self.posterior.weights @ self.posterior.theta["background_ppm"] + self.knee_ppm
        if self.doubt > 0.5 and readings.values.max() > UNEXPLAINED * clean_ppm:
            # No particle may be left near the source of this whiff.
            self.filter.refit()
        # The least gas that a forecast could count on noticing. Whiffs show in a tenth of the background.
        self._floor_ppm = float(
            clean_ppm * (0.11 if self._is_wind_measured else 1) + 0.015 * readings.lagging_ppm.mean()
        )

    def forecast(self, theta: Theta, paths_m: Floats, counts: Floats) -> Forecast:
        if "running" in theta:
            # A source that seems to have stopped may or may not start again in time.
            theta = Theta(theta, rate=theta["rate"] * np.maximum(theta["running"], 0.3))
        blank = self._readings_at(self._at_each_height(paths_m), is_forecast=True)
        steady, plume = by_reading(self.filter.model.likelihood(blank).predict(theta)[1])
        levels, variances = expected_levels(steady, *plume, f32(1 / self._floor_ppm))
        weights = np.minimum(counts[:, None], 8) * self._weights.novelty(
            paths_m, np.minimum(2 * counts[:, None], 8)
        )
        weights = np.tile(weights, len(self.heights_m)) * self._weights.first
        errors = (MODEL_SD**2 + variances.reshape(weights.shape)) / weights
        return Forecast(levels.reshape(*weights.shape, -1), errors[..., None] * np.eye(weights.shape[1]))

    def novelty(self, points_m: Floats) -> Floats:
        return self._weights.novelty(points_m)

    def hazards(self) -> tuple[Floats, Floats]:
        places_m, weights = self.posterior.places_m, self.posterior.weights
        is_on_floor = self.top_m(places_m) <= self._search.mission.room.floor_m
        # The range is what a plume's shape tells least well.
        upwind_m = np.resize(np.linspace(-DOWNWIND_DOUBT_M, UPWIND_DOUBT_M, 8), len(weights))
        return places_m - np.outer(upwind_m, self._downwind), weights * is_on_floor

    def targets_m(self, theta: Theta) -> Floats:
        """Downwind of each sample's source, about where its gas reaches a head."""
        positions_m = theta.positions_m[0]
        above_m = np.abs(positions_m[:, 2:] - self.heights_m).min(axis=1, keepdims=True)
        return positions_m[:, :2] + (STANDOFF_M + STANDOFF_PER_M * above_m) * self._downwind

    @property
    def _downwind(self) -> Floats:
        towards_rad = self._wind.towards_rad
        return np.array([math.cos(towards_rad), math.sin(towards_rad)])

    def region_m(self) -> float:
        """The radius round the estimate that holds the source nine times in ten.

        The samples take the model's form for granted. What it says of ground that the car has not come near
        is an extrapolation, so the radius also grows with the distance from the nearest reading downwind.
        """
        values = self.readings.values
        if not len(values) or np.quantile(values, 0.1) > 0.8 * HIGH_BACKGROUND_PPM:
            # Until the car has left the gas, it cannot tell a plume from a background beyond the model's.
            return max(self.posterior.radius_m(self.estimate_m), self.anywhere_m)
        offsets_m = self.readings.points_m[:, :2] - self.estimate_m
        away_m, radius_m = np.hypot(*offsets_m.T), self.posterior.radius_m(self.estimate_m)
        downwind_m = offsets_m @ self._downwind
        unseen_m = (away_m + 3 * (away_m - downwind_m)).min()
        return math.hypot(radius_m, EXTRAPOLATION * unseen_m, self._range_doubt_m())

    def _range_doubt_m(self) -> float:
        """A raised source looks like a low one further off, unless the wind's swings give the range."""
        if not self._is_wind_measured:
            return 0.0
        winds = np.polynomial.polynomial.polyval(SWING_SPAN_SHARE, self.readings.winds_m_s.T)
        swing_rad = float(np.angle(winds * winds.mean().conjugate()).std())
        above_m = float(np.abs(self.posterior.median("z_m") - self.heights_m).min())
        return RANGE_PER_HEIGHT * above_m / (1 + (swing_rad / STEADY_RAD) ** 4)

    def is_borne_out(self, since_s: float) -> bool:
        """A fit from the prior must have had its say, and the source must go on explaining new readings."""
        if self.filter.refitted_s < since_s:
            self.filter.refit()
            return False
        # The odds grow by how much better each reading was foreseen with this source than with none.
        gain = self.posterior.log_odds - self._recent[0][1]
        return gain >= CHECK_NATS and self._time_s >= since_s + CROSSING_S

    def _readings_at(self, points_m: Floats, is_forecast: bool = False) -> CarReadings:
        """Blank readings, with the wind there now."""
        zeros, means = np.zeros(len(points_m)), self._wind.means(WIND_SPANS_S + 0.5)
        winds_m_s = np.tile(
            TO_POLYNOMIAL @ ((means + means[-1]) / 2 if is_forecast else means), (len(zeros), 1)
        )
        speeds_m_s = zeros + max(self._wind.speed_m_s, CALMEST_M_S)
        return CarReadings(
            points_m, zeros, zeros, zeros, zeros, zeros, speeds_m_s, zeros + self._time_s, winds_m_s
        )

    def _log_prior(self, theta: Theta) -> Floats:
        positions_m = theta.positions_m[0]
        return IN_A_SOLID * (positions_m[:, 2] < self.top_m(positions_m))
