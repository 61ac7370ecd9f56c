"""A belief over the source's position and rate, and over how its plume behaves."""

from dataclasses import replace

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.controllers.bayesian.coverage import distances_m, novelty
from olfactbot.controllers.bayesian.mean_field import mean_field
from olfactbot.controllers.bayesian.search import Search
from olfactbot.controllers.senses import WindLog, faintest_ppm
from olfactbot.dispersion.gaussian import CALMEST_WIND_M_S
from olfactbot.inference.model import Prediction, SourceModel
from olfactbot.inference.posterior import Posterior
from olfactbot.inference.priors import Distributions, LogUniform, Theta, Uniform
from olfactbot.inference.smc import ParticleFilter
from olfactbot.inference.wandering_plume import WIND_SPANS_S, CarReadings, WanderingPlume, WanderNoise
from olfactbot.messages import Observation, Point, Pose
from olfactbot.units import ppm_per_mg_m3

RATE_MG_S = (1.0, 1000.0)
# An echo only ever adds to a reading, so the truth is far likelier to be below it than above.
DOUBT_ABOVE = 0.3
IN_A_SOLID, REFUTED = -30.0, -6.0
REFUTED_WITHIN_M, TRUST_AFTER_REFUTAL, REFUTAL_LIFE_S = 0.5, 0.6, 120.0
MOVES_PER_RESAMPLING, NO_SOURCE_PARTICLES = 2, 16
# Particle-reading pairs scored per call, which bounds a decision's time however long the search has run.
WORK_PER_CALL = 80_000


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

    posterior: Posterior

    def __init__(self, search: Search) -> None:
        self._search, self._mission = search, search.mission
        mission = search.mission
        self._heads_m = mission.car.sensors.head_offsets_m[:, :2].tolist()
        self._height_m = mission.room.floor_m + mission.car.sensors.heads[0].height_m
        self.floor_ppm = self.faintest_ppm = faintest_ppm(mission)
        self._field = mean_field(mission)
        self.is_indoors = self._field is not None
        # A room's wind changes from place to place, so what blew on the car a while ago tells little.
        self._spans_s = np.minimum(WIND_SPANS_S, 1.5) if self._field else WIND_SPANS_S
        self._wind = WindLog(mission, self._spans_s[-1])
        self._refuted: list[tuple[Point, float]] = []
        self._refuted_s, self._moves_owed, self.has_smelt_gas = 0.0, 0, False

        model, start = self.model(), self._readings_at(np.array([mission.start[:2]]))
        self._filter = ParticleFilter(
            model, start.select(slice(0)), search.settings.particles, search.rng, moves=0
        )
        self._filter.reweigh(self._log_prior(self._filter.theta))
        self._rival = ParticleFilter(model.without_source(), self.readings, NO_SOURCE_PARTICLES, search.rng)
        self._log_no_source = self._filter.log_evidence
        self._refresh()
        # Loads the compiled code before the car is waiting on us.
        model.likelihood(start)(self._filter.theta)
        self.posterior.radius_m()

    def model(self) -> SourceModel[CarReadings]:
        """Its rate is in ppm·m³/s."""
        mission, room = self._mission, self._mission.room
        source: Distributions = {
            "x_m": Uniform(room.low_m[0], room.high_m[0]),
            "y_m": Uniform(room.low_m[1], room.high_m[1]),
            "z_m": Uniform(self._height_m, self._height_m),
            "rate": LogUniform(*np.multiply(RATE_MG_S, ppm_per_mg_m3(mission.gas))),
        }
        plume = WanderingPlume(self._field, mission.car.anemometer, room.floor_m)
        return SourceModel(source, plume, WanderNoise(self.is_indoors))

    @property
    def readings(self) -> CarReadings:
        return self._filter.measurements

    def see(self, seen: Observation) -> None:
        """Call with every observation. It makes some of the moves that the last resampling calls for."""
        self._wind.add(seen)
        assert seen.floor_ppm is not None
        self.floor_ppm = self.faintest_ppm + float(seen.floor_ppm.mean()) / 2
        if self._moves_owed > 0:
            count = min(max(WORK_PER_CALL // len(self.readings), 1), len(self._filter))
            self._filter.move(self._log_posterior, count)
            self._moves_owed -= count

    def update(self, seen: Observation) -> None:
        """Take in one reading per head."""
        assert seen.ppm is not None and seen.floor_ppm is not None and seen.ppm_pose is not None
        places_m = np.array([seen.ppm_pose.to_room(*head) for head in self._heads_m])
        doubt_ppm = seen.floor_ppm + self.faintest_ppm / 2
        readings = replace(
            self._readings_at(places_m),
            values=seen.ppm,
            counts=self._search.settings.reading_weight * novelty(self.readings, places_m),
            times_s=np.full(len(places_m), seen.time_s),
            low_ppm=np.maximum(seen.ppm - doubt_ppm, 0),
            high_ppm=seen.ppm + DOUBT_ABOVE * doubt_ppm,
            floor_ppm=self.faintest_ppm + seen.floor_ppm / 4,
        )
        self.has_smelt_gas |= bool(readings.low_ppm.max() > self.faintest_ppm)
        if self._filter.update(readings):
            self._moves_owed = MOVES_PER_RESAMPLING * len(self._filter)
        self._rival.reweigh(self._rival.model.likelihood(readings)(self._rival.theta))
        self._refresh()

    def predict(self, theta: Theta, places_m: Floats) -> Prediction:
        """The ppm that each sample of the parameters would give now, at rows of x and y."""
        return self._filter.model.likelihood(self._readings_at(places_m)).predict(theta)[1]

    def wind_rad_near(self, point_m: Point) -> float:
        """The wind's direction when the car was nearest to `point_m`."""
        return float(np.angle(self.readings.headings[distances_m(self.readings, point_m).argmin(), 1]))

    def above_strongest_m(self, even_if_refuted: bool = False) -> Point | None:
        """Just upwind of the strongest reading, unless that place has been refuted lately."""
        readings, best = self.readings, self.readings.values.argmax()
        frame = Pose(*readings.points_m[best, :2].tolist(), float(np.angle(readings.headings[best, 1])))  # type: ignore[call-arg]
        is_refuted = any(frame.distance_to(place) < REFUTED_WITHIN_M for place, _ in self._refuted)
        is_fresh = self._refuted_s > max(readings.times_s[best], readings.times_s[-1] - REFUTAL_LIFE_S)
        return None if is_refuted and is_fresh and not even_if_refuted else frame.to_room(-0.1, 0)

    def refute(self, point_m: Point) -> None:
        """The source is not at `point_m`, so the readings that pointed there deserve less trust."""
        particles = self._filter
        particles.measurements = replace(self.readings, counts=self.readings.counts * TRUST_AFTER_REFUTAL)
        particles.temper(TRUST_AFTER_REFUTAL)
        self._refuted = [(place, penalty * TRUST_AFTER_REFUTAL) for place, penalty in self._refuted]
        self._refuted.append((point_m, REFUTED))
        self._refuted_s, evidence = self.readings.times_s[-1], particles.log_evidence
        particles.reweigh(REFUTED * _is_near(particles.theta, point_m))
        self._log_no_source += particles.log_evidence - evidence
        particles.resample()
        self._moves_owed = 3 * MOVES_PER_RESAMPLING * len(particles)
        self._refresh()

    def _refresh(self) -> None:
        self.posterior = self._filter.posterior(self._log_no_source + self._rival.log_evidence)

    def _readings_at(self, places_m: Floats) -> CarReadings:
        """Blank readings, with the wind there now."""
        count = len(places_m)
        points_m, winds = (
            np.column_stack([places_m, np.full(count, self._height_m)]),
            self._wind.means(self._spans_s),
        )
        # The anemometer speaks only for where the car is.
        if self._field and (not self._mission.car.anemometer or count > len(self._heads_m)):
            u, v, _ = self._field.wind.velocity(points_m, 0.0).T
            winds = (u + 1j * v)[:, None]
        headings, (speeds_m_s, zeros) = np.empty((count, len(WIND_SPANS_S)), complex), np.zeros((2, count))
        headings[:], speeds_m_s[:] = (
            np.exp(1j * np.angle(winds)),
            np.maximum(np.abs(winds).mean(axis=-1), CALMEST_WIND_M_S),
        )
        return CarReadings(points_m, zeros, zeros, zeros, zeros, zeros, zeros + 1, speeds_m_s, headings)

    def _log_prior(self, theta: Theta) -> Floats:
        cells = self._search.map.cells
        refuted = sum(penalty * _is_near(theta, place) for place, penalty in self._refuted)
        return refuted + np.where(cells.clearance_m[cells.index(theta.positions_m[0])] > 0, 0, IN_A_SOLID)

    def _log_posterior(self, normals: Floats) -> Floats:
        theta = self._filter.model.prior(normals)
        return self._log_prior(theta) + self._filter.likelihood(theta)


def _is_near(theta: Theta, point_m: Point) -> np.ndarray:
    return np.hypot(theta["x_m"][0] - point_m[0], theta["y_m"][0] - point_m[1]) < REFUTED_WITHIN_M
