"""The sets of features that compete, each scaled on the training windows alone."""

from typing import Self

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.calibration.stored import Matrix, Vector
from olfactbot.recognition.events.features import PER_CHANNEL, columns_in
from olfactbot.recognition.events.windows import Windows
from olfactbot.settings import Settings

# The sets that "Indoor Emission Sources Detection by Pollutants Interaction Analysis" compares.
# These are standardised and no more.
PLAIN = ("correlations", "pca", "lda", "levels")
# Gas comes in whiffs over decades of strength, so these are compressed to a scale that is nearly logarithmic.
COMPRESSED = (
    "levels+change+spread+roughness+correlations",
    "levels+change+spread+roughness",
    "levels+roughness+correlations",
    "change+spread+roughness+correlations",
)
PCA_VARIANCE = 0.95
NEARLY_ONE = 0.999


def feature_sets(channels: int) -> list[str]:
    """On a tie the first is chosen."""
    return [name for name in (*COMPRESSED, *PLAIN) if channels > 1 or "correlations" not in name]


class Encoder(Settings):
    """Picks `columns` of the features, compresses them, standardises them, and projects them onto `axes`."""

    name: str
    columns: list[int]
    centres: Vector | None
    widths: Vector | None
    means: Vector
    scales: Vector
    axes: Matrix | None

    @classmethod
    def fit(cls, name: str, windows: Windows) -> Self:
        """Each block of features gets the same variance, and all together get 1."""
        blocks = ["levels"] if name in ("pca", "lda") else name.split("+")
        places = np.arange(windows.features.shape[1])
        parts = [places[columns_in(block, windows.channels)] for block in blocks]
        columns = np.concatenate(parts)
        values, centres, widths, axes = windows.features[:, columns], None, None, None
        if name not in PLAIN:
            knees = [
                _knee(block, windows.features[:, part])
                for block, part in zip(blocks, parts, strict=True)
                if block in PER_CHANNEL
            ]
            centres, widths = np.hstack(knees)
            values = _compress(values, centres, widths)
        means, spreads = values.mean(axis=0), values.std(axis=0)
        spreads[spreads <= 1e-9 * np.abs(means)] = 1.0
        scales = (
            1 / spreads / np.sqrt(len(parts) * np.concatenate([[len(part)] * len(part) for part in parts]))
        )
        if name in ("pca", "lda"):
            axes = _axes((values - means) * scales, windows, supervised=name == "lda")
        return cls(
            name=name,
            columns=columns.tolist(),
            centres=centres,
            widths=widths,
            means=means,
            scales=scales,
            axes=axes,
        )

    def __call__(self, features: Floats) -> Floats:
        values = features[:, self.columns]
        if self.centres is not None and self.widths is not None:
            values = _compress(values, self.centres, self.widths)
        values = (values - self.means) * self.scales
        points = values if self.axes is None else values @ self.axes
        # Single precision is twice as fast, and what lies further out is as far as can be from everything.
        return np.clip(points, -1e6, 1e6).astype(np.float32)


def squared_distances(points: Floats, others: Floats) -> Floats:
    distances = points @ (-2 * others.T)
    distances += np.einsum("ij,ij->i", points, points)[:, None]
    distances += np.einsum("ij,ij->i", others, others)
    return np.maximum(distances, 0, out=distances)


def _knee(block: str, values: Floats) -> Floats:
    """For each channel, the centre and the width of the range that is left linear."""
    centres = np.median(values, axis=0) if block == "levels" else np.zeros(values.shape[1])
    sizes = np.sort(np.abs(values - centres), axis=0)
    # A quantile of the sizes above zero, since a quiet channel of whole numbers is mostly still.
    zeros = np.count_nonzero(sizes <= 1e-9 * sizes[-1], axis=0)
    share = {"levels": 0.75, "change": 0.5}.get(block, 0.1)
    ranks = np.minimum(zeros + (share * (len(sizes) - zeros)).astype(int), len(sizes) - 1)
    widths = sizes[ranks, np.arange(len(ranks))]
    return np.array([centres, np.where(widths > 1e-100, widths, 1.0)])


def _compress(values: Floats, centres: Floats, widths: Floats) -> Floats:
    """Correlations come last, and get Fisher's transform, which tells 0.9 from 0.99."""
    own, pairs = np.hsplit(values, [len(centres)])
    return np.hstack([np.arcsinh((own - centres) / widths), np.arctanh(NEARLY_ONE * pairs)])


def _axes(values: Floats, windows: Windows, supervised: bool) -> Floats:
    """Principal components, whitened; or Fisher's discriminants."""
    from scipy.linalg import eigh

    ridge = 1e-6 * np.eye(values.shape[1])
    total = values.T @ values / len(values) + ridge
    if supervised:
        kinds, places = np.unique(windows.kinds, return_inverse=True)
        scatter = values - np.array([values[windows.kinds == kind].mean(axis=0) for kind in kinds])[places]
        axes = eigh(total, scatter.T @ scatter / len(values) + ridge)[1][:, ::-1][:, : len(kinds) - 1]
    else:
        variances, axes = (part[..., ::-1] for part in eigh(total))
        count = np.searchsorted(np.cumsum(variances), PCA_VARIANCE * variances.sum()) + 1
        axes = axes[:, :count] / np.sqrt(variances[:count])
    return axes / np.sqrt(np.trace(axes.T @ total @ axes))
