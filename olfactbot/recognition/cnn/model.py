"""A trained network, with its training maps, which encode new maps and fill the gaps between sensors."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy.ndimage import distance_transform_edt
from torch.nn import functional

from olfactbot.arrays import Floats
from olfactbot.errors import UserError
from olfactbot.recognition.cnn import archive
from olfactbot.recognition.cnn.dataset import Dataset
from olfactbot.recognition.cnn.encoding import SCALARS, Encoder
from olfactbot.recognition.cnn.frame import merge
from olfactbot.recognition.cnn.kriging import Kriging
from olfactbot.recognition.cnn.network import STRIDE, Network, Votes, choose_device
from olfactbot.tables.notices import say

MAX_WIDTH = 128
BATCH_MAPS = 16
MIN_PLACES = 5
WHOLE_SHARE, WHOLE_GAP = 0.95, 2
"""Readings make a whole map if this share of the pixels have one within so many pixels."""
MIN_SIGMAS = 4


class HeldOut(NamedTuple):
    """Median errors on sources that training had not yet seen."""

    sources: int
    whole_m: float
    scattered_m: float
    """From 30 sensors with 10% noise."""


@dataclass(frozen=True, eq=False)
class Estimate:
    source_m: tuple[float, float] | None
    """None if the map shows no gas."""
    map: Floats
    """What the network was given."""
    sensors_m: Floats | None = None
    """Where the readings were, if they were too sparse for a whole map."""


@dataclass(frozen=True, eq=False)
class Model:
    network: Network
    dataset: Dataset
    held_out: HeldOut | None = None

    def predict(self, concentration: ArrayLike) -> Estimate:
        """From a whole map on `dataset.frame`, in any unit. Pixels in solids may hold anything."""
        whole, frame, air = np.asarray(concentration, float), self.dataset.frame, self.dataset.air
        if whole.shape != frame.shape or not np.isfinite(whole[air]).all():
            raise UserError(
                f"The map must be {frame.shape[0]} rows of {frame.shape[1]} numbers. For other points, or a "
                "map with gaps, use predict_from."
            )
        return Estimate(self._source_m(whole) if _shows_gas(whole[air]) else None, whole)

    def predict_from(self, points_m: ArrayLike, values: ArrayLike) -> Estimate:
        """From readings above the background at any x and y."""
        frame = self.dataset.frame
        points, readings = self._places(np.asarray(points_m, float), np.asarray(values, float))
        unread = np.ones(frame.shape, bool)
        unread[frame.index(points)] = False
        if (distance_transform_edt(unread)[self.dataset.air] <= WHOLE_GAP).mean() >= WHOLE_SHARE:
            whole = frame.resample(points, readings)
            return Estimate(self._source_m(whole) if _shows_gas(readings) else None, whole)
        filled = self.kriging(points, readings)
        source_m = self._source_m(filled) if self.kriging.shows_gas(points, readings) else None
        return Estimate(source_m, filled, frame.metres(points))

    @torch.inference_mode()
    def sources_m(self, maps: Floats) -> Floats:
        """The x and y for each of many maps, whether or not it shows gas."""
        batches = (maps[first : first + BATCH_MAPS] for first in range(0, len(maps), BATCH_MAPS))
        found = torch.cat([self._votes(batch).mode() for batch in batches]).cpu().numpy() - STRIDE
        return self.dataset.frame.metres(np.clip(found, 0, self.dataset.frame.size))

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.dataset, self.network.device)

    @cached_property
    def kriging(self) -> Kriging:
        return Kriging(self.dataset)

    def save(self, path: str | Path) -> None:
        held_out = {"held_out": np.array(self.held_out)} if self.held_out else {}
        network = archive.prefixed("network", self.network.arrays())
        archive.save(Path(path), "model", self.dataset.arrays() | network | held_out)

    @classmethod
    def load(cls, model: "str | Path | Model", device: str = "cpu") -> "Model":
        if isinstance(model, Model):
            return model
        with archive.opened(Path(model), "model") as arrays:
            network = Network(min(arrays["network.dense.weight"].shape[1], MAX_WIDTH))
            network.restore(archive.part("network", arrays))
            dataset, held_out = Dataset.from_arrays(arrays), None
            if "held_out" in arrays:
                sources, whole_m, scattered_m = arrays["held_out"].astype(float).tolist()
                held_out = HeldOut(int(sources), whole_m, scattered_m)
        return cls(network.to(choose_device(device)).eval(), dataset, held_out)

    def _votes(self, maps: Floats) -> Votes:
        """On each map and on its half turn. A margin shows the network the walls, as its crops did."""
        rows, columns = (STRIDE + -count % STRIDE for count in self.dataset.frame.shape)
        upright = functional.pad(self.encoder(maps), (STRIDE, columns, STRIDE, rows))
        turned = upright.flip(2, 3)
        turned[:, SCALARS:] *= -1
        both = self.network(torch.cat([upright, turned]))
        corner = self.encoder.tensor(np.array(upright.shape[:1:-1]))
        first, second = both.places.chunk(2)
        return Votes(
            torch.cat(both.log_weights.chunk(2), dim=1),
            torch.cat([first, corner - second], dim=1),
            torch.cat([both.cells, corner - both.cells]),
        )

    def _source_m(self, whole: Floats) -> tuple[float, float]:
        x_m, y_m = self.sources_m(whole[None])[0].tolist()
        return x_m, y_m

    def _places(self, points_m: Floats, values: Floats) -> tuple[Floats, Floats]:
        """In pixels, with the mean of the readings in each pixel of air."""
        frame = self.dataset.frame
        if values.ndim != 1 or points_m.shape != (len(values), 2):
            raise UserError("Give a row of x and y for each reading.")
        known = np.isfinite(points_m).all(axis=1) & np.isfinite(values)
        points, values = frame.pixels(points_m[known]), values[known]
        inside = ((points >= -1) & (points <= frame.size + 1)).all(axis=1)
        room = f"the model's room ({frame})"
        if 2 * inside.sum() < len(points):
            raise UserError(f"Most readings lie outside {room}. Give positions in its coordinates.")
        valid = inside & self.dataset.air[frame.index(points)]
        if not valid.all():
            say(
                f"Left out {(~valid).sum():,} of {len(valid):,} readings, which are not in the air of {room}."
            )
        points, values = (
            merge(points[valid], values[valid], 1) if valid.any() else (points[valid], values[valid])
        )
        if len(points) < MIN_PLACES:
            raise UserError(f"A map needs readings from {MIN_PLACES} places or more, not {len(points)}.")
        return points, values


def _shows_gas(values: Floats) -> bool:
    """Whether values, row by row, are more like their neighbours than noise would be."""
    if not (span := np.ptp(values)):
        return False
    offsets = (values - values.mean()) / span
    return bool(offsets[1:] @ offsets[:-1] > MIN_SIGMAS * (offsets @ offsets) / len(values) ** 0.5)
