"""A map from scattered readings, by Gaussian-process regression on their logarithms.

The training maps give its mean and most of its covariance, so the gaps fill with shapes that this room makes.
"""

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.recognition.cnn.dataset import Dataset
from olfactbot.recognition.cnn.frame import merge

MAX_PLACES = 300
SENSORS, SENSOR_NOISE = 30, 0.1
"""The scattered sensors that scores are given for: how many, and their lognormal scatter."""
FAINT = 0.02
"""Readings below this share of their mean are all alike."""
# Variances of the logarithm: of a reading's noise, and of the unknown release rate.
NOISE, RATE = 0.015, 3.0
SMOOTH_SHARE, SMOOTH_SPACINGS = 0.1, 0.8
"""A smooth part allows for shapes that no training map has: its share of their variance, and its reach."""
MIN_CONTRAST = 0.4
CLEAN_AIR_SD, GAS_SDS = 0.6, (0.15, 0.4, 0.8)
"""Of the logarithm: the spread of clean air's noise if cut off at 0, and the noises that gas may have."""
NOISE_LOG_ODDS = 4
"""To miss gas is the worse mistake, so noise must be the likelier by this much."""
MIN_PEAK_IN_DIPS = 3
"""Only noise takes a reading below 0, and it takes others about as far above."""


class Kriging:
    def __init__(self, dataset: Dataset) -> None:
        self._frame, self._area = dataset.frame, float(dataset.air.sum())
        self._open = dataset.frame.centres[dataset.air]
        maps = np.maximum(dataset.maps, 0) * dataset.air
        logs = np.log(maps / _level(maps[:, dataset.air])[:, None, None] + FAINT)
        self._mean = logs.mean(axis=0)
        self._shapes = (logs - self._mean) / len(logs) ** 0.5
        self._variance = SMOOTH_SHARE * float((self._shapes[:, dataset.air] ** 2).sum(axis=0).mean())

    def __call__(self, points: Floats, values: Floats) -> Floats:
        """`points` are in pixels. The map is in the readings' unit."""
        points, values = _thinned(points, values)
        shapes, along_y, along_x, covariance = self._prior(points)
        weights = np.linalg.solve(covariance + NOISE * np.eye(len(points)), self._departures(points, values))
        learnt = np.tensordot((shapes @ weights).astype(np.float32), self._shapes, 1)
        smooth = self._variance * (along_y.T * weights) @ along_x
        return _level(values) * np.exp(self._mean + learnt + smooth + RATE * weights.sum())

    def shows_gas(self, points: Floats, values: Floats) -> bool:
        """Whether readings rise above their own noise, and differ as a source here makes them."""
        if values.max() <= -MIN_PEAK_IN_DIPS * min(values.min(), 0):
            return False
        points, values = _thinned(points, values)
        rows, columns = self._frame.index(points)
        logs = self._mean[rows, columns] + self._shapes[:, rows, columns] * len(self._shapes) ** 0.5
        has_contrast = _logs(values).std() > MIN_CONTRAST * logs.std(axis=1).min()
        return bool(has_contrast) and not self._is_noise(points, values)

    def _is_noise(self, points: Floats, values: Floats) -> bool:
        """Whether varied readings are likelier as independent draws than as one of this room's maps."""
        if (logs := _logs(values)).std() < CLEAN_AIR_SD:
            return False
        departures, covariance = self._departures(points, values), self._prior(points)[-1]
        as_gas = max(_log_density(departures, covariance + sd**2 * np.eye(len(points))) for sd in GAS_SDS)
        return as_gas + NOISE_LOG_ODDS < _log_density(logs, RATE + logs.var() * np.eye(len(points)))

    def _departures(self, points: Floats, values: Floats) -> Floats:
        return _logs(values) - self._mean[self._frame.index(points)]

    def _prior(self, points: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """At the points: the training shapes, the smooth kernel along y and x, and the covariance."""
        rows, columns = self._frame.index(points)
        shapes = self._shapes[:, rows, columns]
        reach = SMOOTH_SPACINGS * (self._area / len(points)) ** 0.5
        along_y, along_x = (
            np.exp(-0.5 * np.minimum(((places[:, None] - np.arange(count)) / reach) ** 2, 50))
            for places, count in zip((rows, columns), self._frame.shape, strict=True)
        )
        smooth = along_y[:, rows] * along_x[:, columns]
        return shapes, along_y, along_x, shapes.T @ shapes + self._variance * smooth + RATE

    def synthetic_map(self, whole: Floats, count: int, noise: float, rng: np.random.Generator) -> Floats:
        """The map that `count` sensors at random places would give, with lognormal noise."""
        points = self._open[rng.integers(len(self._open), size=count)]
        return self(points, whole[self._frame.index(points)] * rng.lognormal(0, noise, count))


def _level(values: Floats) -> Floats:
    return np.maximum(values.mean(axis=-1), 1e-30)


def _logs(values: Floats) -> Floats:
    return np.log(values / _level(values) + FAINT)


def _thinned(points: Floats, values: Floats) -> tuple[Floats, Floats]:
    """At most MAX_PLACES readings, none below 0."""
    cell = 1.0
    while len(points) > MAX_PLACES:
        points, values = merge(points, values, cell)
        cell *= 1.5
    return points, np.maximum(values, 0)


def _log_density(values: Floats, covariance: Floats) -> float:
    return float(-0.5 * (values @ np.linalg.solve(covariance, values) + np.linalg.slogdet(covariance)[1]))
