"""Telling sensors that travel from those that stand, whatever their recorded positions do."""

from dataclasses import replace

import numpy as np

from olfactbot.arrays import number_rows
from olfactbot.readings.survey import Survey

LEAST_PATH, MOST_STANDS, READINGS_PER_STAND = 30, 5, 10
JITTER = 0.05
"""A sensor that keeps within this share of the survey's extent stands still."""


def settled(survey: Survey) -> Survey:
    """The same survey, in which only sensors that travel have more than one position.

    Readings with no names along one path become one sensor's. A sensor that jitters, as a GPS makes it, takes
    its median place. One that was moved a few times becomes a sensor at each place.
    """
    extent_m = np.ptp(survey.points_m, axis=0).max()
    if _is_one_path(survey, extent_m):
        return replace(survey, sensors=np.zeros(len(survey), int), names=survey.names[:1])
    if not (moving := survey.moving()).any():
        return survey
    corners_m, sensors, names = (
        np.hstack([survey.points_m, survey.ends_m]),
        survey.sensors.copy(),
        [*survey.names],
    )
    for rows in (rows for rows in survey.rows_by_sensor() if moving[rows[0]]):
        middle_m, name = np.median(corners_m[rows], axis=0), names[sensors[rows[0]]]
        if np.quantile(np.abs(corners_m[rows] - middle_m).max(axis=1), 0.98) < JITTER * extent_m:
            corners_m[rows] = middle_m
        elif (stands := number_rows(list(corners_m[rows].T))).max() < min(
            MOST_STANDS, len(rows) / READINGS_PER_STAND
        ):
            for count, stand in enumerate(list(dict.fromkeys(stands.tolist()))[1:], 2):
                sensors[rows[stands == stand]] = len(names)
                names.append(f"{name} (place {count})")
    return replace(survey, points_m=corners_m[:, :3], ends_m=corners_m[:, 3:], sensors=sensors, names=names)


def _is_one_path(survey: Survey, extent_m: float) -> bool:
    times_s = survey.times_s
    if times_s is None or not LEAST_PATH < len(np.unique(times_s)) == len(survey) < 3 * len(survey.names):
        return False
    strides_m = np.linalg.norm(np.diff(survey.points_m[np.argsort(times_s)], axis=0), axis=1)
    return bool(np.quantile(strides_m, 0.9) < JITTER * extent_m)
