"""Which rows are held out together. Repeats of one exposure on both sides of a split would flatter it."""

import numpy as np

from olfactbot.arrays import Floats, Ints

NEVER = -1
MIN_EXPOSURES = 3
# As a share of the concentration, and of the highest one.
NEARLY_EQUAL, NEARLY_ZERO = 0.05, 0.001


def assign_folds(concentrations: Floats, exposures: Ints | None, count: int) -> Ints:
    """Each row's fold, of at most `count`. Unless `exposures` labels them, they are guessed.

    The weakest and strongest exposures are NEVER held out: that would test extrapolation, which is marked.
    """
    if exposures is None:
        exposures = _find_exposures(concentrations)
    exposures = np.unique(exposures, return_inverse=True)[1]
    means = np.array([np.bincount(exposures, gas) for gas in concentrations.T]) / np.bincount(exposures)
    # Assigned in order of strength, each fold spans the range.
    order = np.lexsort(means)
    inner = order[~np.isin(order, [*means.argmin(axis=1), *means.argmax(axis=1)])]
    assigned = inner if len(inner) else order
    folds = np.full(len(order), NEVER)
    # Each round starts at another fold, so that none gets a whole line of a grid of mixtures.
    places = np.arange(len(assigned))
    folds[assigned] = (places + places // count * 3) % count
    return folds[exposures]


def _find_exposures(concentrations: Floats) -> Ints:
    """Rows of equal concentrations are one exposure; if those are rare, runs of nearly equal rows are."""
    labels = np.zeros(len(concentrations), int)
    # A gas at a time, since numpy is slow to sort whole rows.
    for gas in concentrations.T:
        labels = np.unique(labels + 1j * gas, return_inverse=True)[1]
    if labels.max() + 1 < MIN_EXPOSURES:
        return _spells(labels)
    if 3 * labels.max() < concentrations.any(axis=1).sum():
        return labels
    runs = _runs(np.log(concentrations + NEARLY_ZERO * concentrations.max(axis=0) + 1e-300))
    return runs if MIN_EXPOSURES <= runs[-1] + 1 <= labels.max() else labels


def _runs(logs: Floats) -> Ints:
    """A reference analyser never reads the same twice. A run lasts while it stays near its first reading."""
    starts = np.arange(len(logs))
    for row in np.flatnonzero(np.abs(np.diff(logs, axis=0)).max(axis=1) < 2 * NEARLY_EQUAL) + 1:
        if np.abs(logs[row] - logs[starts[row - 1]]).max() < NEARLY_EQUAL:
            starts[row] = starts[row - 1]
    return np.unique(starts, return_inverse=True)[1]


def _spells(labels: Ints) -> Ints:
    """With only gas on and gas off, each unbroken spell is an exposure; or, of a single cycle, each half."""
    spells = np.concatenate([[0], np.cumsum(np.diff(labels) != 0)])
    if spells[-1] >= MIN_EXPOSURES:
        return spells
    starts = np.searchsorted(spells, spells)
    return 2 * spells + (2 * (np.arange(len(spells)) - starts) >= np.bincount(spells)[spells])
