"""Correcting drift from a few reference exposures.

The network is left as it is, and its features are mapped back to where they lay when it was trained:

1. *Pattern.* The training examples say how the array used to answer each reference's concentrations. A ridge
   regression maps the new features onto those.
2. *Trim.* A small gain and offset for each feature then bring the predictions onto the references.

The first step helps when the pattern has changed, and harms when features differ for another reason, such as
the weather. So it is kept only if it predicts references that were left out better than the trim alone.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from olfactbot.arrays import Floats, Ints
from olfactbot.calibration.model import Model, margins_of
from olfactbot.calibration.network import Network
from olfactbot.calibration.ridge import ridge
from olfactbot.calibration.scaling import LevelScale, level_errors, true_levels
from olfactbot.errors import UserError

MAX_REFERENCES, FOLDS = 300, 10
PATTERN_RIDGE = 1.0
# The gain and offset that a trim is expected to need, in spreads of a feature.
TRIM = 0.15


class Adaptation(NamedTuple):
    """`predicted` is for the references in `rows`, each by a correction that had not seen its exposure."""

    model: Model
    rows: Ints
    predicted: Floats


def adapt(model: Model, readings: Floats, concentrations: Floats) -> Adaptation:
    if not (np.isfinite(readings).all() and np.isfinite(concentrations).all()):
        raise UserError("Some references are NaN or infinite. Leave those rows out.")
    rows = np.unique(np.linspace(0, len(readings) - 1, MAX_REFERENCES).astype(int))
    readings, concentrations = readings[rows], concentrations[rows]
    folds = np.unique(concentrations, axis=0, return_inverse=True)[1].ravel() % FOLDS
    if not folds.any():
        raise UserError("Drift needs references at two concentrations or more, and clean air counts as one.")
    networks, levels = zip(
        *(_adapt(network, model.scales, readings, concentrations, folds) for network in model.networks),
        strict=True,
    )
    unseen = np.mean(levels, axis=0)
    margins = np.maximum(model.margins, margins_of(model.scales, unseen, concentrations))
    adapted = model.model_copy(update={"networks": list(networks), "margins": margins})
    return Adaptation(adapted, rows, model.concentrations(unseen))


def _adapt(
    network: Network, scales: list[LevelScale], readings: Floats, truth: Floats, folds: Ints
) -> tuple[Network, Floats]:
    features = network.features(readings)
    former = _former_features(network, scales, truth)

    def correction(rows: np.ndarray, pattern: bool) -> tuple[Floats, Floats]:
        unchanged = np.eye(features.shape[1]), np.zeros(features.shape[1])
        matrix, offset = _pattern(features[rows], former[rows]) if pattern else unchanged
        gain, shift = _trim(network, scales, features[rows] @ matrix + offset, truth[rows])
        return matrix * gain, offset * gain + shift

    def unseen(pattern: bool) -> Floats:
        corrected = np.empty_like(features)
        for fold in np.unique(folds):
            matrix, offset = correction(folds != fold, pattern)
            corrected[folds == fold] = features[folds == fold] @ matrix + offset
        return corrected

    trials = [unseen(pattern) for pattern in (False, True)]
    misses = [np.abs(level_errors(scales, network.layers.levels(trial), truth)).mean() for trial in trials]
    pattern = bool(misses[1] < misses[0])
    matrix, offset = correction(np.arange(len(features)), pattern)
    scale, detector, levels = network.scale, network.detector, network.layers.levels(trials[pattern])
    reach = max(detector.reach, 1.2 * float(np.percentile(detector.distances(trials[pattern]), 75)))
    changes = {
        "scale": scale.model_copy(
            update={"matrix": scale.matrix @ matrix, "offset": scale.offset @ matrix + offset}
        ),
        "detector": detector.model_copy(update={"reach": reach}),
        "margins": np.maximum(network.margins, margins_of(scales, levels, truth)),
    }
    return network.model_copy(update=changes), levels


def _former_features(network: Network, scales: list[LevelScale], truth: Floats) -> Floats:
    """By a local linear fit to the examples whose concentrations are nearest."""
    examples = network.detector.examples
    known, former = true_levels(scales, network.detector.concentrations), []
    for levels in true_levels(scales, truth):
        near = np.argsort(((known - levels) ** 2).sum(axis=1))[: max(8, len(known) // 16)]
        matrix, offset = ridge(known[near], examples[near], 0.01)
        former.append(levels @ matrix + offset)
    return np.array(former)


def _pattern(features: Floats, former: Floats) -> tuple[Floats, Floats]:
    change, offset = ridge(features, former - features, PATTERN_RIDGE)
    return np.eye(len(change)) + change, offset


def _trim(
    network: Network, scales: list[LevelScale], features: Floats, truth: Floats
) -> tuple[Floats, Floats]:
    count = features.shape[1]
    noise = np.maximum(network.margins[-10] / 1.645, 1e-3)

    def errors(trimmed: Floats) -> Floats:
        return (level_errors(scales, network.layers.levels(trimmed), truth) / noise).ravel()

    def residuals(trim: Floats) -> Floats:
        return np.concatenate([errors(features * (1 + trim[:count]) + trim[count:]), trim / TRIM])

    def jacobian(trim: Floats) -> Floats:
        trimmed = features * (1 + trim[:count]) + trim[count:]
        here = errors(trimmed)
        slopes = np.column_stack([(errors(trimmed + step) - here) / 1e-6 for step in 1e-6 * np.eye(count)])
        by_gain = slopes * np.repeat(features, len(scales), axis=0)
        return np.vstack([np.hstack([by_gain, slopes]), np.eye(2 * count) / TRIM])

    trim = least_squares(residuals, np.zeros(2 * count), jacobian, loss="soft_l1", f_scale=2, max_nfev=20).x
    return 1 + trim[:count], trim[count:]
