"""Where the car has already smelt."""

import math

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.inference.wandering_plume import CarReadings
from olfactbot.jit import njit
from olfactbot.messages import Point

# Readings from one neighbourhood share the model's error there, so each counts for less than the last.
NEIGHBOURHOOD_M, READINGS_TO_HALVE = 0.3, 12
SURVEYED_READINGS = 5000
SWATHS_M, FINE_WORTH, AROUND_M = (1.0, 0.4), 2.0, 1.3
# So that the strongest noise in clean air does not pass for strong gas.
NOISE_FLOORS = 3.0


def distances_m(readings: CarReadings, point_m: Point) -> Floats:
    return np.hypot(*(readings.points_m[:, :2] - point_m).T)


def novelty(readings: CarReadings, points_m: Floats) -> Floats:
    """What another reading at each point would count for, from 1 down."""
    return 1 / (1 + _survey(points_m, readings.points_m, readings.values)[0] / READINGS_TO_HALVE)


def neglect(readings: CarReadings, points_m: Floats, is_suspect: np.ndarray) -> Floats:
    """How much each point needs a visit. Floor near the strongest gas, or suspect, is covered more finely."""
    _, nearest_m, around_ppm = _survey(points_m, readings.points_m, readings.values)
    strongest_ppm = (readings.values + NOISE_FLOORS * readings.floor_ppm).max(initial=1e-9)
    promise = np.maximum(is_suspect, around_ppm / strongest_ppm)
    coarse, fine = (np.minimum(nearest_m / swath_m, 1) ** 3 for swath_m in SWATHS_M)
    return coarse + FINE_WORTH * promise * fine


@njit(cache=True, fastmath=True)
def _survey(points_m: Floats, read_at_m: Floats, ppm: Floats) -> tuple[Floats, Floats, Floats]:
    """For each point: the readings in its neighbourhood, the distance to the nearest, the most gas around."""
    counts, nearest_m, strongest_ppm = np.zeros((3, len(points_m)))
    for number in range(len(points_m)):
        count, least_m2, most_ppm = 0, 1e12, 0.0
        for row in range(max(len(ppm) - SURVEYED_READINGS, 0), len(ppm)):
            distance_m2 = (points_m[number, 0] - read_at_m[row, 0]) ** 2 + (
                points_m[number, 1] - read_at_m[row, 1]
            ) ** 2
            count += distance_m2 < NEIGHBOURHOOD_M**2
            least_m2 = min(least_m2, distance_m2)
            most_ppm = max(most_ppm, ppm[row] * (distance_m2 < AROUND_M**2))
        counts[number], nearest_m[number], strongest_ppm[number] = count, math.sqrt(least_m2), most_ppm
    return counts, nearest_m, strongest_ppm
