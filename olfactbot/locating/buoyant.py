"""The chain for fixed sensors above a rising plume: average, threshold into hits, and follow the source."""

import math
from dataclasses import dataclass, replace

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.dispersion.buoyant import BuoyantResponse
from olfactbot.errors import UserError
from olfactbot.inference.hit_filter import HitFilter
from olfactbot.inference.location import Fit, Location
from olfactbot.inference.priors import Box, Theta
from olfactbot.inference.smc import ParticleFilter
from olfactbot.readings.hits import HitCounter
from olfactbot.readings.survey import Survey

PARAMETERS, SAMPLES = 4, 2000
MOST_SENSORS, LONGEST_WINDOW = 2000, 100_000


@dataclass(frozen=True)
class Hits:
    """How readings become hits."""

    threshold: float | None = None
    """The rise above clean air that counts as one hit, in the readings' unit."""
    window: int = 20
    """The number of readings in the moving average."""
    rise_m_s: float | None = None
    """How fast the gas rises. Without it there is no rate."""

    def __post_init__(self) -> None:
        if self.threshold is None:
            raise UserError(
                "How large a rise counts as a hit? Give `threshold` in the readings' unit, about a fifth of "
                "the highest rise. For readings that are counts already, give `threshold=1` `window=1`."
            )
        for option, value in (("`threshold`", self.threshold), ("`rise_m_s`", self.rise_m_s)):
            if value is not None and not 0 < value < math.inf:
                raise UserError(f"{option} is {value:g}. It must be above 0.")
        if not 1 <= self.window <= LONGEST_WINDOW:
            raise UserError(f"`window` is {self.window}. Give 1 to {LONGEST_WINDOW:,} readings.")


class Tracker:
    def __init__(
        self, names: list[str], sensors_m: Floats, box: Box, hits: Hits, rng: np.random.Generator
    ) -> None:
        if not 3 <= len(np.unique(sensors_m[:, :2], axis=0)) <= MOST_SENSORS:
            raise UserError(f"The buoyant model needs 3 to {MOST_SENSORS:,} sensors, at fixed places.")
        assert hits.threshold
        self._names, self._sensors_m, self._box, self._hits, self._rng = names, sensors_m, box, hits, rng
        self._counter = HitCounter(len(names), hits.window, hits.threshold)
        self.filter = HitFilter(sensors_m, box, rng)

    def feed(self, rises: Floats) -> None:
        """Calibrated readings above clean air: a row a time, a column a sensor, and NaN for a gap."""
        hits = self._counter(rises)
        # Averages that overlap repeat each other, so a whole window counts as one reading.
        self.filter.count(
            np.nansum(hits, axis=0) / self._hits.window, (~np.isnan(hits)).sum(axis=0) / self._hits.window
        )

    def location(self, mg_m3_per_unit: float = math.nan) -> Location:
        """Where the totals scatter more than Poisson's law allows, the region widens to match."""
        totals, hits = self.filter.measurements, self._hits
        found = ParticleFilter(self.filter.model, self.filter.tempered(PARAMETERS), SAMPLES, self._rng)
        read, theta = totals.counts > 0, found.theta
        observed = totals.values[read] / totals.counts[read]
        predicted = found.likelihood.predict(theta)[1].mean.mean(axis=0)[read]
        # Square roots even out the scatter of counts.
        spread, misses = np.sqrt(observed).var(), np.mean((np.sqrt(observed) - np.sqrt(predicted)) ** 2)
        fit = Fit(
            sensors=[name for name, used in zip(self._names, read, strict=True) if used],
            points_m=self._sensors_m[read],
            ends_m=self._sensors_m[read],
            counts=np.round(totals.counts[read] * hits.window),
            observed=observed,
            predicted=predicted,
            unit="hits",
            floor=max(0.01 * float(observed.max()), 3 / float(totals.counts.max())),
            explained=float(1 - misses / spread) if spread > 1e-12 else 0.0,
        )
        posterior, peak_s_m3 = (
            found.posterior(),
            BuoyantResponse(hits.rise_m_s or math.nan, theta["length_m"]).peak_s_m3,
        )
        rates_mg_s = theta["rate"] * (hits.threshold or 0) * mg_m3_per_unit / peak_s_m3
        theta = Theta(theta, rate=rates_mg_s, peak_hits=theta["rate"][0])
        del theta["false_hits"]
        return Location.of_one("buoyant", self._box, replace(posterior, theta=theta), fit)


def track(survey: Survey, box: Box, hits: Hits, rng: np.random.Generator) -> Location:
    """A whole record at once."""
    by_sensor = survey.rows_by_sensor()
    firsts = np.array([rows[0] for rows in by_sensor])
    if survey.moves() or (survey.points_m != survey.ends_m).any():
        raise UserError("The buoyant model needs point sensors that stay in place. Choose another `model`.")
    tracker = Tracker(
        [survey.names[each] for each in survey.sensors[firsts]], survey.points_m[firsts], box, hits, rng
    )
    rises = np.full((max(map(len, by_sensor)), len(by_sensor)), np.nan)
    for column, rows in enumerate(by_sensor):
        rises[: len(rows), column] = survey.values[rows] - (survey.background or 0)
    tracker.feed(rises)
    return tracker.location(float(survey.mg_m3_per_unit.mean()))
