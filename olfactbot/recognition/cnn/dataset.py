"""Concentration maps of one room, each with the position of its source."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from olfactbot.arrays import Bools, Floats
from olfactbot.errors import UserError
from olfactbot.recognition.cnn import archive
from olfactbot.recognition.cnn.frame import MAX_PIXELS, Frame

HEIGHT_M = 1.5
LEVEL_M = 0.3
"""Heights this close count as the same."""
MAX_MAPS = 1000
SAME_SOURCE_M = 0.001


@dataclass(frozen=True, eq=False)
class Dataset:
    frame: Frame
    maps: Floats
    """Shape (maps, rows, columns), in any unit."""
    sources_m: Floats
    """The x and y of each map's source."""
    air: Bools
    """The pixels that are not in a solid."""
    wind_m_s: Floats
    """Shape (4, rows, columns): u and v at the sources' height, then at the maps'. 0 if unknown."""
    height_m: float | None
    """The z of the maps, if it is known."""

    def __len__(self) -> int:
        return len(self.maps)

    @property
    def sources(self) -> Floats:
        """In pixels."""
        return self.frame.pixels(self.sources_m)

    def select(self, keep: Bools) -> Self:
        return replace(self, maps=self.maps[keep], sources_m=self.sources_m[keep])

    def at(self, sources_m: Floats) -> Bools:
        """The maps whose source is one of these."""
        return (np.abs(self.sources_m[:, None] - sources_m).max(axis=2) < SAME_SOURCE_M).any(axis=1)

    def like(self, other: "Dataset") -> "Dataset":
        """These maps on the pixels of `other`, which must be of the same room and height."""
        ours, theirs = self.frame, other.frame
        if not theirs.matches(ours.bounds_m):
            raise UserError(f"The maps cover {ours}, and the model's cover {theirs}. Give maps of its room.")
        if (
            self.height_m is not None
            and other.height_m is not None
            and abs(self.height_m - other.height_m) > LEVEL_M
        ):
            raise UserError(
                f"The maps are at {self.height_m:g} m, and the model's at {other.height_m:g} m. "
                "Make both datasets at one height."
            )
        maps = self.maps
        if ours != theirs:
            points = theirs.pixels(ours.metres(ours.centres[self.air]))
            maps = np.array([theirs.resample(points, each[self.air]) for each in maps], np.float32)
        return replace(other, maps=maps, sources_m=self.sources_m)

    def save(self, path: str | Path) -> None:
        archive.save(Path(path), "dataset", self.arrays())

    @classmethod
    def load(cls, dataset: "str | Path | Dataset") -> "Dataset":
        if isinstance(dataset, Dataset):
            return dataset
        with archive.opened(Path(dataset), "dataset") as arrays:
            return cls.from_arrays(arrays)

    def arrays(self) -> dict[str, Any]:
        return {
            "low_m": np.array(self.frame.low_m),
            "pixel_m": np.array(self.frame.pixel_m),
            "maps": self.maps,
            "sources_m": self.sources_m,
            "air": self.air,
            "wind_m_s": self.wind_m_s,
        } | ({} if self.height_m is None else {"height_m": np.array(self.height_m)})

    @classmethod
    def from_arrays(cls, arrays: archive.Arrays) -> Self:
        (count, rows, columns), (x_m, y_m) = arrays["maps"].shape, arrays["low_m"].astype(float).tolist()
        frame = Frame((x_m, y_m), float(arrays["pixel_m"]), (rows, columns))
        air = arrays["air"].reshape(frame.shape).astype(bool)
        if not (0 < count <= MAX_MAPS and max(frame.shape) <= MAX_PIXELS and frame.pixel_m > 0 and air.any()):
            raise ValueError("its sizes are out of range")
        return cls(
            frame,
            arrays["maps"].astype(np.float32),
            arrays["sources_m"].reshape(count, 2).astype(float),
            air,
            arrays["wind_m_s"].reshape(4, rows, columns).astype(np.float32),
            float(arrays["height_m"]) if "height_m" in arrays else None,
        )


def check_count(count: int) -> None:
    if not 1 <= count <= MAX_MAPS:
        raise UserError(f"A dataset holds from 1 to {MAX_MAPS:,} maps, and this would have {count:,}.")
