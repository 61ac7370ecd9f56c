"""Readings averaged over one place and one wind.

A steady model predicts the same for all such readings, so their mean keeps what they say about the source.
It is also far less noisy than one puff, and a million readings cost no more to fit than a few thousand.
"""

import math

import numpy as np

from olfactbot.arrays import Floats, Ints, number_rows
from olfactbot.inference.measurements import Means, Members
from olfactbot.readings.background import excess
from olfactbot.readings.survey import Survey

MOST_MEANS = 1000
FEW_PLACES = 150
"""So few are never merged, however many means their winds make."""
FINEST_SECTOR_DEG, WIDEST_SECTOR_DEG = 5.0, 15.0
SPEED_STEPS_M_S = (1.0, 2.5)
NEUTRAL = 3
# Even a calm stirs the air about this much.
STIRRING_M_S = 0.3


def average(survey: Survey, most_places: int = MOST_MEANS) -> Means:
    """Sectors of wind widen, and then neighbouring places merge, until few enough means are left."""
    above, winds = excess(survey), survey.winds_m_s
    places, groups = _group(survey, most_places)
    members = Members(groups, above.values * survey.mg_m3_per_unit, survey.times_s)
    counts = np.bincount(groups).astype(float)

    def mean(values: np.ndarray) -> Floats:
        return np.bincount(groups, values) / counts

    firsts = np.unique(groups, return_index=True)[1]
    points_m, ends_m = (
        _centres(places, corner)[places[firsts]] for corner in (survey.points_m, survey.ends_m)
    )
    headings, speeds_m_s = np.zeros(len(counts), complex), np.ones(len(counts))
    if winds is not None:
        units = np.exp(1j * np.angle(winds))
        headings = mean(units.real) + 1j * mean(units.imag)
        speeds_m_s = 1 / mean(1 / np.maximum(np.abs(winds), STIRRING_M_S))
    usual = float(survey.mg_m3_per_unit.mean())
    return Means(
        values=mean(members.mg_m3),
        numbers=np.arange(len(counts)),
        counts=counts,
        sensors=survey.sensors[firsts],
        points_m=points_m,
        ends_m=ends_m,
        headings=headings,
        speeds_m_s=speeds_m_s,
        stability=np.full(len(counts), NEUTRAL) if survey.stability is None else mean(survey.stability),
        mg_m3_per_unit=mean(survey.mg_m3_per_unit),
        noise_mg_m3=above.noise * usual,
        doubt_mg_m3=above.doubt * usual,
        members=members,
    )


def _group(survey: Survey, most_places: int) -> tuple[Ints, Ints]:
    """The number of each reading's place, and of its mean."""
    corners, winds = np.hstack([survey.points_m, survey.ends_m]), survey.winds_m_s
    exact = places = number_rows(list(corners.T))
    distinct = corners[np.unique(exact, return_index=True)[1]]
    cell_m, sector_deg = np.ptp(distinct, axis=0).max() / 1000, FINEST_SECTOR_DEG
    if winds is not None:
        degrees, speeds = np.angle(winds, deg=True) + 180, np.digitize(np.abs(winds), SPEED_STEPS_M_S)
    while True:
        if places.max() < most_places:
            if winds is None:
                return places, places
            sectors = math.ceil(360 / sector_deg) + 1
            keys = (places * sectors + (degrees // sector_deg).astype(int)) * (
                len(SPEED_STEPS_M_S) + 1
            ) + speeds
            used = np.bincount(keys) > 0
            widest = sector_deg >= WIDEST_SECTOR_DEG
            if used.sum() <= MOST_MEANS or (widest and places.max() < FEW_PLACES):
                return places, (np.cumsum(used) - 1)[keys]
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
