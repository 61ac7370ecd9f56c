"""The trained network of one side of the array."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, NonNegativeInt, model_validator

from olfactbot.arrays import Bools, Floats
from olfactbot.calibration.out_of_distribution import OutlierDetector
from olfactbot.calibration.scaling import InputScale
from olfactbot.calibration.stored import Matrix, Vector
from olfactbot.settings import Settings


class Layers(Settings):
    """The mean of an ensemble is one wider network, which is what is saved: a level for each gas.

    Beyond the range that it was trained on, a tanh layer levels off or turns round. So it sees features held
    within that range, and the excess adds to the level at the slope of a linear fit.
    """

    lowest: Vector
    highest: Vector
    inner: Matrix
    inner_bias: Vector
    outer: Matrix
    direct: Matrix
    bias: Vector
    beyond: Matrix

    def levels(self, features: Floats, precision: type = np.float64) -> Floats:
        """`precision` is that of the hidden units, which take most of the time."""
        within = np.minimum(np.maximum(features, self.lowest), self.highest)
        sums = np.matmul(within, self.inner, dtype=precision)
        sums += np.asarray(self.inner_bias, precision)
        linear = within @ self.direct + (features - within) @ self.beyond + self.bias
        return np.matmul(np.tanh(sums, out=sums), self.outer, dtype=precision) + linear


class Network(Settings, populate_by_name=True):
    """`columns` are the model's inputs that it reads; `margins` are as a Model's."""

    side: str
    columns: list[NonNegativeInt] = Field(min_length=1)
    scale: InputScale
    layers: Layers
    detector: Annotated[OutlierDetector, Field(alias="familiarity")]
    margins: Matrix

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        layers, detector = self.layers, self.detector
        inputs, features = len(self.columns), len(self.scale.offset)
        hidden, gases = layers.outer.shape
        examples = len(detector.examples)
        shapes = [
            (self.scale.floors, (inputs,)),
            (self.scale.matrix, (inputs, features)),
            (layers.lowest, (features,)),
            (layers.highest, (features,)),
            (layers.inner, (features, hidden)),
            (layers.inner_bias, (hidden,)),
            (layers.direct, (features, gases)),
            (layers.beyond, (features, gases)),
            (layers.bias, (gases,)),
            (detector.examples, (examples, features)),
            (detector.concentrations, (examples, gases)),
            (detector.whitening, (features, features)),
        ]
        if any(array.shape != shape for array, shape in shapes):
            raise ValueError("its arrays do not fit together")
        return self

    def features(self, readings: Floats) -> Floats:
        return self.scale.features(readings.take(self.columns, axis=-1))

    def examples(self, chosen: Bools) -> Floats:
        """The readings of its own columns in some of the training examples that it keeps."""
        return self.scale.readings(self.detector.examples[chosen])
