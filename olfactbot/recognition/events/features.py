"""What a window shows: each channel's level, change, spread and roughness, and each pair's correlation.

All come from sums over the window. A run of overlapping windows shares one row, the anchor, so their sums
are built outwards from it, both ways. The cost then does not depend on the window's length; nothing is ever
subtracted, so a spike leaves no trace once it has passed; and a constant channel gives exact zeros.
"""

import numpy as np

from olfactbot.arrays import Floats, Ints
from olfactbot.jit import njit

PER_CHANNEL = ("levels", "change", "spread", "roughness")
BLOCKS = (*PER_CHANNEL, "correlations")


def columns_in(block: str, channels: int) -> slice:
    first = BLOCKS.index(block) * channels
    return slice(first, first + (channels if block in PER_CHANNEL else channels * (channels - 1) // 2))


def features_of(values: Floats, starts: Ints, window: int) -> Floats:
    """A row for the window that begins at each of `starts`, which must rise.

    Level is the mean, change the last reading less the first, spread the standard deviation, and roughness
    the root mean square of the steps from row to row. A constant channel's correlations are 0.
    """
    if len(starts) and (starts[0] < 0 or starts[-1] + window > len(values) or (np.diff(starts) < 0).any()):
        raise ValueError("Windows must be in order, and lie within the readings.")
    features = np.empty((len(starts), columns_in("correlations", values.shape[1]).stop))
    _fill(np.ascontiguousarray(values, float), np.ascontiguousarray(starts, np.int64), window, features)
    return features


@njit(cache=True)
def _fill(values: Floats, starts: Ints, window: int, features: Floats) -> None:
    sums, shifted = np.empty(features.shape[1]), np.empty(values.shape[1])
    first = 0
    while first < len(starts):
        anchor, last = starts[first] + window - 1, first
        while last < len(starts) and starts[last] <= anchor:
            last += 1
        sums[:], row = 0.0, anchor
        for n in range(last - 1, first - 1, -1):
            while row > starts[n]:
                row -= 1
                _add(sums, shifted, values, row, row + 1, anchor)
            for column in range(len(sums)):
                features[n, column] = sums[column]
        sums[:], row = 0.0, anchor
        for n in range(first, last):
            while row < starts[n] + window - 1:
                row += 1
                _add(sums, shifted, values, row, row - 1, anchor)
            for column in range(len(sums)):
                features[n, column] += sums[column]
            _finish(features[n], shifted, values, starts[n], window, anchor)
        first = last


@njit(cache=True)
def _add(sums: Floats, shifted: Floats, values: Floats, row: int, neighbour: int, anchor: int) -> None:
    channels = len(shifted)
    for i in range(channels):
        shifted[i] = values[row, i] - values[anchor, i]
        sums[i] += shifted[i]
        sums[2 * channels + i] += shifted[i] * shifted[i]
        step = values[row, i] - values[neighbour, i]
        sums[3 * channels + i] += step * step
    pair = 4 * channels
    for i in range(channels):
        for j in range(i + 1, channels):
            sums[pair] += shifted[i] * shifted[j]
            pair += 1


@njit(cache=True, error_model="numpy")
def _finish(sums: Floats, inverse: Floats, values: Floats, start: int, window: int, anchor: int) -> None:
    """Turn one window's sums into its features, in place."""
    channels, share = len(inverse), 1.0 / window
    for i in range(channels):
        sums[i] *= share
        sums[channels + i] = values[start + window - 1, i] - values[start, i]
        spread = np.sqrt(max(sums[2 * channels + i] * share - sums[i] * sums[i], 0.0))
        sums[2 * channels + i] = spread
        sums[3 * channels + i] = np.sqrt(sums[3 * channels + i] / (window - 1))
        inverse[i] = 1.0 / spread if spread > 1e-150 else 0.0
    pair = 4 * channels
    for i in range(channels):
        for j in range(i + 1, channels):
            correlation = (sums[pair] * share - sums[i] * sums[j]) * inverse[i] * inverse[j]
            sums[pair] = min(max(correlation, -1.0), 1.0)
            pair += 1
    for i in range(channels):
        sums[i] += values[anchor, i]
