"""The scales on which networks work: readings become *features*, and concentrations become *levels*."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import Field, PositiveFloat

from olfactbot.arrays import Floats
from olfactbot.calibration.blocks import in_blocks
from olfactbot.calibration.stored import Matrix, Vector
from olfactbot.settings import Settings

# Training time grows with the cube of this. Further inputs are folded into principal components.
MAX_FEATURES = 32
# An input is wide if its 99th percentile is this many times its 1st, or the typical input's nearly so.
WIDE, TYPICALLY_WIDE = 10, 6
# Beyond this, or below its inverse, the powers that training takes would leave the range of floats.
MAX_VALUE = 1e50
SAMPLE_ROWS = 10_000
POWERS = np.linspace(0.05, 1, 20)


class InputScale(Settings):
    """Features are `matrix` and `offset` applied to the readings, or to the logarithms of some.

    An input with a positive floor is taken as a logarithm, which goes on as a straight line below the floor.
    """

    floors: Vector
    matrix: Matrix
    offset: Vector

    @classmethod
    def fit(cls, readings: Floats) -> Self:
        floors = _floors(readings)
        inputs = len(floors)
        values = in_blocks(
            cls(floors=floors, matrix=np.eye(inputs), offset=np.zeros(inputs)).features, readings
        )
        mean, spread = values.mean(axis=0), values.std(axis=0)
        matrix = np.diag(1 / np.where(np.ptp(values, axis=0) > 1 / MAX_VALUE, spread, 1))
        if inputs > MAX_FEATURES:
            variances, axes = np.linalg.eigh(matrix @ np.cov(values.T) @ matrix)
            matrix = matrix @ axes[:, -MAX_FEATURES:] * np.sqrt(MAX_FEATURES / max(variances.sum(), 1))
        return cls(floors=floors, matrix=matrix, offset=-mean @ matrix)

    @cached_property
    def _pivots(self) -> tuple[Floats, Floats, Floats]:
        logged = self.floors > 0
        return np.where(logged, self.floors, 1), np.where(logged, 1, np.inf), logged.astype(float)

    def features(self, readings: Floats) -> Floats:
        units, straight_until, logged = self._pivots
        ratios = readings / units
        values = np.minimum(ratios, straight_until) + logged * np.log(np.maximum(ratios, 1))
        return values @ self.matrix + self.offset

    def readings(self, features: Floats) -> Floats:
        """The inverse of `features`, exact for up to MAX_FEATURES inputs."""
        units, straight_until, _ = self._pivots
        values = (features - self.offset) @ np.linalg.pinv(self.matrix)
        return units * np.minimum(values, straight_until) * np.exp(np.maximum(values - straight_until, 0))


def _floors(readings: Floats) -> Floats:
    """Gas sensors follow power laws, but a temperature or a narrow range gains nothing from a logarithm."""

    def skewness(values: Floats) -> float:
        centred = values - values.mean()
        return float(np.abs((centred * centred * centred).mean()) / (centred.std() ** 3 + 1e-300))

    floors, ratios = np.zeros((2, readings.shape[1]))
    for column, values in enumerate(readings[:: len(readings) // SAMPLE_ROWS + 1].T):
        if values.max() > 0:
            floor, top = np.percentile(values[values > 0], [1, 99])
            ratios[column] = top / floor
            logs = np.log(np.maximum(values, floor))
            if np.percentile(values, 1) >= 0 and skewness(logs) < skewness(values):
                floors[column] = floor
    return floors * ((ratios > WIDE) | (np.median(ratios) > TYPICALLY_WIDE))


class LevelScale(Settings):
    """level = ((1 + concentration / knee) ** power - mean) / spread.

    The power is Box and Cox's for the concentrations that the user chose. Evenly spaced ones are fitted by
    their absolute error and log-spaced ones by their relative error.
    """

    knee: PositiveFloat
    power: float = Field(ge=POWERS[0], le=1)
    mean: float
    spread: PositiveFloat

    @classmethod
    def fit(cls, concentrations: Floats) -> Self:
        chosen = np.unique(concentrations[concentrations > 0])
        knee = float(np.percentile(chosen, 5, method="lower")) if len(chosen) else 1.0
        power = 0.5 if len(chosen) > 1 else 1.0
        if len(chosen) > 3:
            logs = np.log(np.maximum(chosen, knee))
            logs -= logs.mean()
            power = float(min(POWERS, key=lambda power: np.exp(power * logs).std() / power))
        values = (1 + concentrations / knee) ** power
        return cls(knee=knee, power=power, mean=values.mean(), spread=values.std() if np.ptp(values) else 1)

    def levels(self, concentrations: Floats) -> Floats:
        return ((1 + concentrations / self.knee) ** self.power - self.mean) / self.spread

    def concentrations(self, levels: Floats) -> Floats:
        """Every level below that of clean air is 0."""
        # The ceiling keeps the wildest reading finite.
        values = np.minimum(np.maximum(levels * self.spread + self.mean, 1), 1e20**self.power)
        return self.knee * (values ** (1 / self.power) - 1)


def level_errors(scales: Sequence[LevelScale], levels: Floats, concentrations: Floats) -> Floats:
    """How far each gas's levels are from the truth. In clean air, any level that reads as 0 is right."""
    errors = levels - true_levels(scales, concentrations)
    return np.where(concentrations > 0, errors, np.maximum(errors, 0))


def true_levels(scales: Sequence[LevelScale], concentrations: Floats) -> Floats:
    return np.column_stack([scale.levels(gas) for scale, gas in zip(scales, concentrations.T, strict=True)])
