"""The BP network as a scikit-learn regressor."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils import Tags, check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from olfactbot.arrays import Bools, Floats
from olfactbot.calibration.cuckoo import Variant
from olfactbot.calibration.drift import adapt
from olfactbot.calibration.training import HIDDEN, MEMBERS, train


class BPRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Predict concentrations from sensor readings, with an ensemble of back-propagation networks.

    There is an ensemble for each gas and each side of the array. Sides are told from a data frame's column
    names. After `fit`, `model_` is the Model, which can be saved and put on a car, and `training_` has the
    held-out predictions.

    Args:
        hidden: The units in each network's hidden layer, from 1 to 32.
        members: The networks in each ensemble, from 2 to 50.
        start: The cuckoo search that finds the first weights: "adaptive", "annealed" or "plain". With None
            they are random.
        random_state: The same seed gives the same model.

    >>> ppm = np.linspace(0, 100, 21)
    >>> responses = np.sqrt(1 + ppm)[:, None]
    >>> round(float(BPRegressor().fit(responses, ppm).predict([[7.0]])[0]))
    48
    """

    def __init__(
        self,
        hidden: int = HIDDEN,
        members: int = MEMBERS,
        start: Variant | None = "adaptive",
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.hidden = hidden
        self.members = members
        self.start = start
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: Any, groups: ArrayLike | None = None) -> Self:
        """Train on readings at known concentrations.

        Args:
            X: The readings, with a column for each sensor.
            y: The concentrations, with a column for each gas.
            groups: Each row's exposure. By default, rows of equal concentrations are one.
        """
        names = getattr(y, "columns", [getattr(y, "name", None)])
        readings, y = validate_data(
            self, X, y, dtype=float, multi_output=True, y_numeric=True, ensure_min_samples=3
        )
        check_consistent_length(y, groups)
        self._one_target = y.ndim == 1
        concentrations = np.asarray(y, float).reshape(len(y), -1)
        if not all(isinstance(name, str) for name in names):
            names = [f"y{gas}" for gas in range(concentrations.shape[1])]
        if (concentrations < 0).any():
            warnings.warn("Negative concentrations are taken as 0.", stacklevel=2)
        self.training_ = train(
            readings,
            concentrations,
            getattr(self, "feature_names_in_", [f"x{column}" for column in range(self.n_features_in_)]),
            names,
            exposures=None if groups is None else np.unique(groups, return_inverse=True)[1],
            hidden=self.hidden,
            members=self.members,
            start=self.start,
            seed=check_random_state(self.random_state).randint(2**31 - 1),
        )
        self.model_ = self.training_.model
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """The concentrations for the readings `X`, in the shape of those that it was trained on."""
        readings = self._readings(X)
        return self._shaped(self.model_.predict(readings))

    def predict_interval(self, X: ArrayLike, coverage: float = 0.9) -> tuple[Floats, Floats]:
        """The low and high ends of intervals that hold the truth for `coverage` of readings like `X`."""
        readings = self._readings(X)
        prediction = self.model_.assess(readings, coverage)
        return self._shaped(prediction.low), self._shaped(prediction.high)

    def unfamiliar(self, X: ArrayLike) -> Bools:
        """Which rows of `X` are unlike the training data, so that their intervals promise nothing."""
        readings = self._readings(X)
        return self.model_.unfamiliar(readings)

    def adapt(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Correct drift from a few reference exposures: the readings `X` at the concentrations `y`."""
        readings = self._readings(X)
        self.model_ = adapt(self.model_, readings, np.asarray(y, float).reshape(len(readings), -1)).model
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags

    def _readings(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return validate_data(self, X, dtype=float, reset=False)

    def _shaped(self, values: Floats) -> Floats:
        return values[:, 0] if self._one_target else values
