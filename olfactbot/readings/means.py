"""Readings averaged over one place and one wind.

A steady model predicts the same for all such readings, so their mean keeps what they say about the source.
It is also far less noisy than one puff, and a million readings cost no more to fit than a few thousand.
"""

import math

import numpy as np

from olfactbot.arrays import Floats, Ints, number_rows
from olfactbot.dispersion.gaussian import CALMEST_WIND_M_S
from olfactbot.inference.measurements import Means
from olfactbot.readings.background import Excess
from olfactbot.readings.survey import Survey

MOST_MEANS, MOST_PLACES = 1500, 1000
FEW_PLACES = 150
"""So few are never merged, however many means their winds make."""
FINEST_SECTOR_DEG, WIDEST_SECTOR_DEG = 5.0, 15.0
SPEED_STEPS_M_S = (CALMEST_WIND_M_S, 1.0, 2.5)
NEUTRAL = 3
# Even a calm stirs the air about this much.
STIRRING_M_S = 0.3


class Averager:
    """Sorts a survey into cells of one place and one wind.

    Sectors of wind widen, and then neighbouring places merge, until few enough cells are left.
    """

    def __init__(
        self, survey: Survey, wind_responses: Floats, veers_rad: Floats, most_places: int = MOST_PLACES
    ) -> None:
        self._wind_responses, self._veers_rad = wind_responses, veers_rad
        self._survey, winds = survey, survey.winds_m_s
        self._places, self.cells = places_and_cells(survey, most_places)
        self._corners_m = [_centres(self._places, corner) for corner in (survey.points_m, survey.ends_m)]
        self._units = np.zeros(len(survey), complex)
        if winds is not None:
            # In a calm, the vane's direction means nothing.
            self._units = np.exp(1j * np.angle(winds)) * (np.abs(winds) >= CALMEST_WIND_M_S)
        self._s_m = np.ones(len(survey)) if winds is None else 1 / np.maximum(np.abs(winds), STIRRING_M_S)

    def __call__(self, above: Excess, activity: Floats | None = None, other: Floats | None = None) -> Means:
        """Average the readings' excess over the background.

        Args:
            above: That excess.
            activity: A row for each reading, with each source's rate then as a share of its usual one.
                Readings are averaged only with others from when the same sources ran, and those from when
                none did are left out. By default all are used.
            other: An activity for the means to hold in place of that one.
        """
        survey = self._survey
        if activity is None:
            activity = np.ones((len(survey), 1))
        patterns = (activity > 0) @ 2 ** np.arange(activity.shape[1])
        rows = np.flatnonzero(patterns)
        periods = _renumber(patterns[rows])
        groups = _renumber(self.cells[rows] * (periods.max() + 1) + periods)
        counts, firsts = np.bincount(groups).astype(float), np.empty(groups.max() + 1, int)
        firsts[groups] = np.arange(len(rows))

        def mean(values: np.ndarray) -> Floats:
            return np.bincount(groups, values[rows]) / counts

        usual, (points_m, ends_m) = survey.mg_m3_per_unit.mean(), self._corners_m
        return Means(
            points_m=points_m[self._places[rows[firsts]]],
            values=mean(above.values * survey.mg_m3_per_unit),
            counts=counts,
            cells=self.cells[rows[firsts]],
            sensors=survey.sensors[rows[firsts]],
            ends_m=ends_m[self._places[rows[firsts]]],
            headings=mean(self._units.real) + 1j * mean(self._units.imag),
            speeds_m_s=1 / mean(self._s_m),
            stability=np.full(len(counts), NEUTRAL) if survey.stability is None else mean(survey.stability),
            veers_rad=mean(self._veers_rad),
            mg_m3_per_unit=mean(survey.mg_m3_per_unit),
            noisiness=np.ones(len(counts))
            if above.noises is None or not above.noise
            else np.maximum(above.noises / above.noise, 1)[survey.sensors[rows[firsts]]],
            wind_responses=self._wind_responses[survey.sensors[rows[firsts]]],
            periods=periods[firsts],
            activity=np.column_stack([mean(each) for each in (activity if other is None else other).T]),
            noise_mg_m3=float(above.noise * usual),
            doubt_mg_m3=float(above.doubt * usual),
        )


def _renumber(keys: Ints) -> Ints:
    """From 0 up, in order. For small keys this is much quicker than sorting."""
    return (np.cumsum(np.bincount(keys) > 0) - 1)[keys]


def places_and_cells(survey: Survey, most_places: int) -> tuple[Ints, Ints]:
    """The number of each reading's place, and of its cell."""
    corners, winds = np.hstack([survey.points_m, survey.ends_m]), survey.winds_m_s
    # Two sensors at one place are kept apart, since one of them may be faulty.
    exact = places = number_rows([*corners.T, *[survey.sensors] * (len(survey.names) < FEW_PLACES)])
    distinct = corners[np.unique(exact, return_index=True)[1]]
    cell_m, sector_deg = np.ptp(distinct, axis=0).max() / 1000 + 1e-9, FINEST_SECTOR_DEG
    if winds is not None:
        degrees, speeds = np.angle(winds, deg=True) + 180, np.digitize(np.abs(winds), SPEED_STEPS_M_S)
    while True:
        if places.max() < most_places:
            if winds is None:
                return places, places
            sectors = math.ceil(360 / sector_deg) + 1
            keys = (places * sectors + (degrees // sector_deg).astype(int)) * (len(SPEED_STEPS_M_S) + 1)
            cells, widest = _renumber(keys + speeds), sector_deg >= WIDEST_SECTOR_DEG
            if cells.max() < MOST_MEANS or (widest and places.max() < FEW_PLACES):
                return places, cells
            if not widest:
                sector_deg += 2.5
                continue
        cell_m *= 1.3
        places = number_rows(list(np.floor(distinct / cell_m).T))[exact]


def _centres(places: Ints, points_m: Floats) -> Floats:
    """Taken from each place's first reading, so that a fixed sensor's position comes out exact."""
    origins = points_m[np.unique(places, return_index=True)[1]]
    shifts = np.column_stack([np.bincount(places, shift) for shift in (points_m - origins[places]).T])
    return origins + shifts / np.bincount(places)[:, None]
