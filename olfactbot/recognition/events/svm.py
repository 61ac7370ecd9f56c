"""The RBF support vector machine: fitted by scikit-learn, saved and run as plain arrays."""

from itertools import pairwise
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from olfactbot.arrays import Floats, Ints
from olfactbot.calibration.stored import Matrix, Vector
from olfactbot.recognition.events.encoding import squared_distances
from olfactbot.settings import Settings


def rbf(distances: Floats, gamma: float) -> Floats:
    # Beyond the floor lie subnormal numbers, which are slow.
    exponents = np.maximum(distances * np.float32(-gamma), -50)
    return np.exp(exponents, out=exponents)


class OneVsOne(Settings):
    """A machine for each pair of `kinds`, in libsvm's layout: each kind has `counts` support vectors."""

    kinds: list[int]
    counts: list[int]
    coefficients: Matrix
    intercepts: Vector

    @classmethod
    def fit(cls, kernel: Floats, kinds: Ints, cost: float) -> tuple[Self, Ints]:
        """Also the places of the support vectors."""
        from sklearn import config_context
        from sklearn.svm import SVC

        with config_context(assume_finite=True, skip_parameter_validation=True):
            fit = SVC(C=cost, kernel="precomputed").fit(kernel, kinds)
        # For two classes alone, scikit-learn turns libsvm's signs round.
        sign = -1 if len(fit.classes_) == 2 else 1
        return cls(
            kinds=fit.classes_.tolist(),
            counts=fit.n_support_.tolist(),
            coefficients=sign * fit.dual_coef_,
            intercepts=sign * fit.intercept_,
        ), fit.support_

    def __call__(self, kernel: Floats) -> tuple[Ints, Floats]:
        """From the support vectors' kernels, the kind whose worst decision is best, and that margin."""
        edges, coefficients = np.cumsum([0, *self.counts]), self.coefficients.astype(kernel.dtype)
        sums = np.array([coefficients[:, a:b] @ kernel[:, a:b].T for a, b in pairwise(edges)])
        first, second = np.triu_indices(len(self.kinds), 1)
        decisions = np.full((len(self.kinds), len(self.kinds), len(kernel)), np.inf, kernel.dtype)
        decisions[first, second] = sums[first, second - 1] + sums[second, first] + self.intercepts[:, None]
        decisions[second, first] = -decisions[first, second]
        worst = decisions.min(axis=1)
        return np.array(self.kinds)[worst.argmax(axis=0)], worst.max(axis=0)


class Svm(Settings, populate_by_name=True):
    gamma: float
    cost: float
    support: Matrix
    one_vs_one: Annotated[OneVsOne, Field(alias="duels")]

    @classmethod
    def fit(cls, points: Floats, kinds: Ints, gamma: float, cost: float) -> Self:
        pairs, support = OneVsOne.fit(rbf(squared_distances(points, points), gamma), kinds, cost)
        return cls(gamma=gamma, cost=cost, support=points[support].astype(float).round(6), one_vs_one=pairs)

    def __call__(self, points: Floats) -> tuple[Ints, Floats]:
        return self.one_vs_one(rbf(squared_distances(points, self.support.astype(points.dtype)), self.gamma))
