"""A survey made ready for fitting: freed of its background, sorted into cells, and cut into steps of time."""

import numpy as np

from olfactbot.arrays import Floats, Ints
from olfactbot.inference.measurements import Means
from olfactbot.inference.schedule import Steps
from olfactbot.inference.student_noise import (
    FLOOR_IN_NOISES,
    FLOOR_IN_PEAKS,
    StudentNoise,
    calm_factors,
    levels,
)
from olfactbot.readings.background import excess
from olfactbot.readings.means import MOST_PLACES, Averager
from olfactbot.readings.survey import Survey
from olfactbot.readings.wind_response import veers_rad, wind_response, with_wind_memory

LEAST_STEPS, MOST_STEPS, MOST_STEP_READINGS, STEP_S = 10, 20_000, 150_000, 60.0
READING_WEIGHT = 0.4
"""Readings close in time share their errors."""


class Record:
    """Readings, and the same in the two forms that are fitted: means, and steps of time.

    Args:
        survey: The readings, background included.
        most_places: Beyond so many, neighbouring places merge.
    """

    def __init__(self, survey: Survey, most_places: int = MOST_PLACES) -> None:
        self.above, self.moves = excess(survey), survey.is_mobile()
        floor = FLOOR_IN_NOISES * self.above.noise + FLOOR_IN_PEAKS * np.abs(self.above.values).max()
        raised = levels(self.above.values / (floor + 1e-30))
        veers = veers_rad(survey)
        self.survey = survey = survey if self.moves else with_wind_memory(survey, raised)
        self.wind_responses = wind_response(survey, raised)
        self.wind_responses[survey.sensors[survey.moving()]] = np.inf
        self._averager, self.step_of = (
            Averager(survey, self.wind_responses, veers, most_places),
            self._number_steps(),
        )
        self._average()

    @property
    def is_timed(self) -> bool:
        """Whether it can show when a source ran. A moving sensor cannot tell when from where."""
        return bool(self.step_of.any())

    def means(self, activity: Floats, other: Floats | None = None) -> Means:
        """From when some source ran. `activity` has a row for each step and a column for each source.

        With `other`, the means are the same, but hold that activity.
        """
        return self._averager(
            self.above, activity[self.step_of], None if other is None else other[self.step_of]
        )

    def allow_for(self, gas_mg_m3: Floats) -> None:
        """Take the background again, knowing how much gas the sources add to each reading."""
        self.above = excess(self.survey, gas_mg_m3 / self.survey.mg_m3_per_unit)
        self._average()

    @property
    def cells(self) -> Ints:
        """Of each reading, as positions in `steady`."""
        return self._averager.cells

    def _average(self) -> None:
        self.steady = means = self._averager(self.above)
        noise = StudentNoise(means)
        self.is_calm = (means.headings == 0) & (self.survey.winds_m_s is not None)
        self.floor_mg_m3 = floor = noise.floor_mg_m3
        if not self.is_timed:
            ends = np.array([0, len(means)])
            self.steps = Steps(means.values / floor, means.cells, ends, np.zeros(1), noise.powers)
            return
        assert self.survey.times_s is not None
        keys, firsts, groups, counts = np.unique(
            self.step_of * len(self.survey.names) + self.survey.sensors, True, True, True
        )
        mg_m3 = np.bincount(groups, self.above.values * self.survey.mg_m3_per_unit) / counts
        starts = np.searchsorted(keys // len(self.survey.names), np.arange(self.step_of.max() + 2))
        times_s = np.minimum.reduceat(self.survey.times_s[firsts], starts[:-1])
        by_cell = READING_WEIGHT * ~self.is_calm / calm_factors(means)
        weights = np.minimum.reduceat(by_cell[self.cells[firsts]], starts[:-1])
        self.steps = Steps(mg_m3 / floor, self.cells[firsts], starts, times_s, weights)

    def _number_steps(self) -> Ints:
        """Steps last as long as a sensor's readings are apart, or longer if that would make too many."""
        survey, untimed = self.survey, np.zeros(len(self.survey), int)
        if (times_s := survey.times_s) is None or self.moves:
            return untimed
        if not len(
            intervals_s := np.concatenate([np.diff(times_s[rows]) for rows in survey.rows_by_sensor()])
        ):
            return untimed
        interval_s, sensors = float(np.median(intervals_s)), len(np.unique(survey.sensors))
        logged_s, most = interval_s * len(survey) / sensors, min(MOST_STEPS, MOST_STEP_READINGS / sensors)
        step_s = max(interval_s, min(STEP_S, logged_s / 100), logged_s / most, 1e-6)
        steps = np.unique(np.floor((times_s - times_s.min()) / step_s + 0.01), return_inverse=True)[1]
        return steps if steps.max() >= LEAST_STEPS - 1 else untimed
