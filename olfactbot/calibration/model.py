"""A calibration: networks with the names of what they read and predict. Using one takes only numpy."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from olfactbot.arrays import Bools, Floats
from olfactbot.calibration.blocks import on_all_cores
from olfactbot.calibration.network import Network
from olfactbot.calibration.scaling import LevelScale, level_errors
from olfactbot.calibration.stored import Matrix, Stored
from olfactbot.errors import UserError, suggest

COVERAGES = np.linspace(0.5, 0.99, 50)


class Prediction(NamedTuple):
    """A row for each reading and a column for each target, and whether each reading is unfamiliar."""

    value: Floats
    low: Floats
    high: Floats
    unfamiliar: Bools


class Model(Stored):
    """Sides are averaged. `margins` has the half-width of each target's interval, in levels, by coverage."""

    format: str = "olfactbot calibration"
    version: int = 1
    inputs: list[str] = Field(min_length=1)
    targets: list[str] = Field(min_length=1)
    scales: list[LevelScale]
    networks: list[Network] = Field(min_length=1)
    margins: Matrix
    missing: list[str] = Field(default_factory=list)
    """The placeholders of the table that it was trained on."""

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        gases = len(self.targets)
        for network in self.networks:
            shapes = {self.margins.shape, network.margins.shape, (len(COVERAGES), len(self.scales))}
            fits = shapes == {(len(COVERAGES), gases)} and len(network.layers.bias) == gases
            if not fits or max(network.columns) >= len(self.inputs):
                raise ValueError("its networks do not fit its inputs and targets")
        return self

    def side(self, name: str) -> Self:
        """The model that reads one side alone. It takes the same columns."""
        for network in self.networks:
            if network.side == name:
                return self.model_copy(update={"networks": [network], "margins": network.margins})
        raise UserError(f"The model has no side '{name}'. {suggest(name, [n.side for n in self.networks])}")

    def predict(self, readings: ArrayLike) -> Floats:
        """Concentrations, from readings with a column for each of `inputs`."""
        return self.concentrations(
            on_all_cores(lambda block: self._levels(self._features(block)), self._rows(readings))
        )

    def assess(self, readings: ArrayLike, coverage: float = 0.9) -> Prediction:
        """Concentrations, with intervals that should hold the truth for `coverage` of the familiar rows."""
        if not COVERAGES[0] <= coverage <= COVERAGES[-1]:
            raise UserError(f"The coverage must be from {COVERAGES[0]} to {COVERAGES[-1]}, not {coverage}.")
        margin = np.array([np.interp(coverage, COVERAGES, margins) for margins in self.margins.T])

        def levels_and_outliers(block: Floats) -> Floats:
            features = self._features(block)
            return np.column_stack([self._levels(features), self._outliers(features)])

        results = on_all_cores(levels_and_outliers, self._rows(readings))
        levels, outliers = results[:, :-1], results[:, -1] > 0
        value, low, high = (self.concentrations(levels + shift) for shift in (0, -margin, margin))
        return Prediction(value, low, high, outliers)

    def unfamiliar(self, readings: ArrayLike) -> Bools:
        return on_all_cores(lambda block: self._outliers(self._features(block)), self._rows(readings))

    def concentrations(self, levels: Floats) -> Floats:
        return np.column_stack([scale.concentrations(levels[:, n]) for n, scale in enumerate(self.scales)])

    def _features(self, readings: Floats) -> list[tuple[Network, Floats]]:
        return [(network, network.features(readings)) for network in self.networks]

    def _levels(self, sides: list[tuple[Network, Floats]]) -> Floats:
        return np.mean([network.layers.levels(features, np.float32) for network, features in sides], axis=0)

    def _outliers(self, sides: list[tuple[Network, Floats]]) -> Bools:
        return np.logical_or.reduce([network.detector.outliers(features) for network, features in sides])

    def _rows(self, readings: ArrayLike) -> Floats:
        # A data frame's columns may come in any order.
        named: Any = readings
        if set(self.inputs) <= set(getattr(named, "columns", ())):
            readings = named[self.inputs]
        rows = np.asarray(readings, float)
        if rows.ndim != 2 or rows.shape[1] != len(self.inputs):
            raise UserError(f"Give readings a row each, with a column for each of: {', '.join(self.inputs)}.")
        return rows


def margins_of(scales: list[LevelScale], levels: Floats, concentrations: Floats) -> Floats:
    """Margins from the errors on rows held out (conformal prediction).

    Clean air is easy and can be most of a table, so rows with gas may miss only half as often again.
    """

    def quantiles(errors: Floats, coverages: Floats) -> Floats | float:
        return np.quantile(errors, np.minimum(coverages * (1 + 1 / len(errors)), 1)) if len(errors) else 0

    errors = np.abs(level_errors(scales, levels, concentrations))
    return np.column_stack(
        [
            np.maximum(quantiles(error, COVERAGES), quantiles(error[present], 1 - 1.5 * (1 - COVERAGES)))
            for error, present in zip(errors.T, concentrations.T > 0, strict=True)
        ]
    )
