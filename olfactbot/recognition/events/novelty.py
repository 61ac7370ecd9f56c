"""Telling a window that is like nothing in training. The SVM cannot: it gives every point to some kind."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from olfactbot.arrays import Bools, Floats
from olfactbot.calibration.stored import Matrix
from olfactbot.recognition.events.encoding import Encoder
from olfactbot.recognition.events.windows import Windows
from olfactbot.settings import Settings

# Whatever the SVM uses, a new level or a new movement of any channel must show here.
FEATURES = "levels+change+spread+roughness"
# As a share of each feature's variance over all kinds: a few events understate how much a kind varies.
RIDGE = 0.02
FALSE_ALARMS = 0.01
# The limit when no event can be held out, and the bounds that keep one odd event from setting it.
DEFAULT_LIMIT, LIMITS = 4.0, (1.5, 8.0)


class Novelty(Settings):
    """A window is unknown if its Mahalanobis distance to every kind, per feature, is over `limit`."""

    encoder: Encoder
    centres: Matrix
    whiteners: list[Matrix]
    limit: float

    @classmethod
    def fit(cls, windows: Windows, splits: Sequence[tuple[Windows, Windows]] = ()) -> Self:
        """The limit is how far the held-out events of `splits` come from the rest."""
        encoder = Encoder.fit(FEATURES, windows)
        points = encoder(windows.features).astype(float)
        clouds = [points[windows.kinds == kind] for kind in np.unique(windows.kinds)]
        ridge = RIDGE * np.eye(points.shape[1]) / points.shape[1]
        factors = [np.linalg.cholesky(np.cov(cloud.T, bias=True) + ridge) for cloud in clouds]
        limit = DEFAULT_LIMIT
        if held_out := [cls.fit(training).distances(testing.features) for training, testing in splits]:
            limit = float(np.clip(np.quantile(np.concatenate(held_out), 1 - FALSE_ALARMS), *LIMITS))
        return cls(
            encoder=encoder,
            centres=np.array([cloud.mean(axis=0) for cloud in clouds]),
            whiteners=[np.linalg.inv(factor).T.round(4) for factor in factors],
            limit=limit,
        )

    def distances(self, features: Floats) -> Floats:
        points, nearest = self.encoder(features), np.full(len(features), np.inf)
        for centre, whitener in zip(self.centres, self.whiteners, strict=True):
            white = (points - centre.astype(points.dtype)) @ whitener.astype(points.dtype)
            np.minimum(nearest, np.einsum("ij,ij->i", white, white), out=nearest)
        return np.sqrt(nearest / points.shape[1])

    def __call__(self, features: Floats) -> Bools:
        return self.distances(features) > self.limit
