"""Endless examples from a few maps: cropped, turned in steps of 10°, mirrored, stretched and made noisy."""

import numpy as np
from torch import Tensor

from olfactbot.arrays import Floats
from olfactbot.recognition.cnn.dataset import Dataset
from olfactbot.recognition.cnn.encoding import AIR, GREY, Encoder
from olfactbot.recognition.cnn.kriging import MAX_PLACES, Kriging
from olfactbot.recognition.cnn.network import Network

TURNS = 36
STRETCH, GAIN = 0.15, 0.2
OFF_CENTRE = 0.4
"""The source lies up to this share of a crop's side from its centre."""
PIXEL_NOISE, MAX_SENSOR_NOISE = 0.02, 0.2
SCATTERED, MIN_SENSORS = 0.15, 15
"""The share of the examples that are interpolated from sensors."""
COARSE, COARSEST = 0.2, 3.5
"""The share that are interpolated from a coarser grid, and its widest step in pixels."""
BLENDED, FEW_SOURCES = 0.5, 12
"""The share that lie between two sources. A blend is not exact, so the share falls as real maps grow many."""
NEIGHBOURS, NEIGHBOUR_M = 4, 3.0
"""Maps of sources farther apart blend into a map of neither."""
MIN_SIGNAL = 5 / 255


class Examples:
    def __init__(self, dataset: Dataset, encoder: Encoder, kriging: Kriging) -> None:
        self._encoder, self._kriging, self._sources = encoder, kriging, dataset.sources
        maps = np.maximum(dataset.maps, 0)
        self._maps = maps / np.maximum(maps.mean(axis=(1, 2), keepdims=True), 1e-30)
        apart_m = np.linalg.norm(dataset.sources_m[:, None] - dataset.sources_m, axis=2)
        nearest = apart_m.argsort(axis=1)[:, : NEIGHBOURS + 1]
        self._neighbours = [
            row[(apart_m[own, row] <= NEIGHBOUR_M) & (row != own)].tolist() for own, row in enumerate(nearest)
        ]

    def maps(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Whole maps, and their sources in pixels."""
        chosen = rng.integers(len(self._maps), size=count)
        maps, sources = self._maps[chosen], self._sources[chosen]
        for number, own in enumerate(chosen):
            if self._neighbours[own] and rng.random() < BLENDED * min(FEW_SOURCES / len(self._maps), 1):
                other, share = rng.choice(self._neighbours[own]), rng.random() / 2
                maps[number] = (maps[number] + 0.1) ** (1 - share) * (self._maps[other] + 0.1) ** share - 0.1
                sources[number] += share * (self._sources[other] - sources[number])
            if rng.random() < SCATTERED:
                sensors = round(MIN_SENSORS * (MAX_PLACES / MIN_SENSORS) ** rng.random() ** 2)
                maps[number] = self._kriging.synthetic_map(
                    maps[number], sensors, MAX_SENSOR_NOISE * rng.random(), rng
                )
            else:
                noise = PIXEL_NOISE * rng.random() ** 3
                maps[number] *= 1 + noise * rng.standard_normal(maps.shape[1:], np.float32)
                if rng.random() < COARSE:
                    maps[number] = coarsened(maps[number], rng.uniform(1, COARSEST), rng.random())
        return maps, sources

    def crops(self, count: int, side: int, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        """Encoded crops of `side` pixels, and where the source is in each."""
        maps, sources = self.maps(count, rng)
        turns = _turns(count, rng)
        offsets = rng.uniform(-OFF_CENTRE, OFF_CENTRE, (count, 2)) * side
        channels = self._encoder(maps, rng.lognormal(0, GAIN, count))
        crops = self._encoder.crops(channels, sources - (turns @ offsets[..., None])[..., 0], turns, side)
        return crops, self._encoder.tensor(offsets + side / 2)

    def loss(self, network: Network, count: int, side: int, rng: np.random.Generator) -> Tensor:
        """The mean over `count` crops, but for those that show almost nothing."""
        crops, sources = self.crops(count, side, rng)
        usable = has_signal(crops)
        return (network(crops).loss(sources) * usable).sum() / usable.sum().clamp(min=1)


def has_signal(crops: Tensor) -> Tensor:
    """The published screening: a crop must span more than 5 of its 255 grey levels."""
    grey, solid = crops[:, GREY] / 2, crops[:, AIR] < 0.999
    return grey.amax(dim=(1, 2)) - grey.masked_fill(solid, 1).amin(dim=(1, 2)) > MIN_SIGNAL


def coarsened(whole: Floats, step: float, offset: float) -> Floats:
    """Read every `step` pixels, from `offset` steps in, and interpolated linearly."""

    def along(count: int) -> Floats:
        pixels, nodes = np.arange(count), np.arange(min(offset * step, count - 2), count - 1, step)
        read = np.maximum(1 - np.abs(nodes[:, None] - pixels), 0)
        return np.maximum(1 - np.abs(pixels.clip(nodes[0], nodes[-1])[:, None] - nodes) / step, 0) @ read

    return along(whole.shape[0]) @ whole @ along(whole.shape[1]).T


def _turns(count: int, rng: np.random.Generator) -> Floats:
    angles = rng.integers(TURNS, size=count) * 2 * np.pi / TURNS
    cos, sin, mirror = np.cos(angles), np.sin(angles), rng.choice([-1, 1], count)
    turns = np.stack([cos * mirror, -sin, sin * mirror, cos], axis=1).reshape(count, 2, 2)
    shears = np.eye(2) + STRETCH * rng.normal(size=(count, 2, 2)).clip(-2, 2)
    return turns @ shears * rng.lognormal(0, STRETCH, (count, 1, 1))
