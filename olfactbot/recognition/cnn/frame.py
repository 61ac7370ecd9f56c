"""The square pixels that all the maps of a room share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from olfactbot.arrays import Bools, Floats, Ints
from olfactbot.errors import UserError

PIXELS, MIN_PIXELS, MAX_PIXELS = 80, 16, 128
MIN_SIDE = 4
SAME_ROOM = 0.05
"""Edges this share of the longer side apart count as the same."""
GOLDEN = (5**0.5 - 1) / 2
SPARSEST_FLOOR = 50
"""One place in so many must be free."""


@dataclass(frozen=True)
class Frame:
    """A map has a row for each y and a column for each x. Positions in pixels count from `low_m`."""

    low_m: tuple[float, float]
    pixel_m: float
    shape: tuple[int, int]

    @classmethod
    def covering(cls, corners_m: Floats, pixels: int) -> Self:
        """Round the points, with `pixels` along the longer side."""
        if not MIN_PIXELS <= pixels <= MAX_PIXELS:
            raise UserError(f"`pixels` is {pixels}. Give from {MIN_PIXELS} to {MAX_PIXELS}.")
        low_m, size_m = corners_m.min(axis=0), np.ptp(corners_m, axis=0)
        pixel_m = float(size_m.max()) / pixels
        if size_m.min() <= (MIN_SIDE - 0.5) * pixel_m:
            raise UserError(
                f"The maps cover {size_m[0]:g} x {size_m[1]:g} m, which is under {MIN_SIDE} pixels wide. "
                "Check the positions, or raise `pixels`."
            )
        counts = np.round(size_m / pixel_m)
        x_m, y_m = (low_m + (size_m - counts * pixel_m) / 2).tolist()
        return cls((x_m, y_m), pixel_m, (int(counts[1]), int(counts[0])))

    def __str__(self) -> str:
        return "x {:.12g} to {:.12g} m, y {:.12g} to {:.12g} m".format(*np.round(self.bounds_m, 3))

    @property
    def size(self) -> Floats:
        """In pixels, along x and y."""
        return np.array(self.shape[::-1], float)

    @property
    def bounds_m(self) -> tuple[float, float, float, float]:
        """West, east, south and north."""
        (west, south), (east, north) = self.low_m, self.metres(self.size).tolist()
        return west, east, south, north

    @property
    def centres(self) -> Floats:
        """The x and y of each pixel's centre, in pixels."""
        return np.indices(self.shape)[::-1].transpose(1, 2, 0) + 0.5

    def matches(self, bounds_m: tuple[float, ...]) -> bool:
        """Whether those bounds are of the same room."""
        return np.allclose(self.bounds_m, bounds_m, 0, SAME_ROOM * self.pixel_m * max(self.shape))

    def pixels(self, points_m: Floats) -> Floats:
        return (points_m - np.array(self.low_m)) / self.pixel_m

    def metres(self, points: Floats) -> Floats:
        return np.array(self.low_m) + points * self.pixel_m

    def index(self, points: Floats) -> tuple[Ints, Ints]:
        """The row and the column of the pixel that is nearest to each point."""
        columns, rows = np.clip(points, 0, self.size - 1).astype(int).T
        return rows, columns

    def lattice(self, count: int, is_free: Callable[[Floats], Bools]) -> Floats:
        """Evenly spread points, in pixels. On this golden lattice, no two share an x or a y."""
        tried = float(count)
        while tried <= SPARSEST_FLOOR * count:
            steps = np.arange(0.5, tried)
            shares = np.column_stack([steps / tried, steps * GOLDEN % 1])
            points = (shares if self.size[0] > self.size[1] else shares[:, ::-1]) * self.size
            points = points[is_free(points)]
            if len(points) >= count:
                return points[np.linspace(0, len(points) - 1, count).round().astype(int)]
            tried += (count - len(points)) / 4
        raise UserError("The room has hardly any moving air at that height. Check it, and the room's boxes.")

    def resample(self, points: Floats, values: Floats) -> Floats:
        """A map that is linear between the points, and beyond them as at the nearest."""
        from scipy.interpolate import griddata
        from scipy.spatial import QhullError

        points, values = merge(points, values, 1)
        nearest = griddata(points, values, self.centres, "nearest")
        try:
            linear = griddata(points, values, self.centres, "linear")
        except QhullError:  # They lie on one line.
            return nearest
        return np.where(np.isnan(linear), nearest, linear)


def merge(points: Floats, values: Floats, cell: float) -> tuple[Floats, Floats]:
    """The mean position and the mean value of the points in each square cell that holds any."""
    cells = np.floor(points / cell + 1e-9).astype(np.int64)
    cells -= cells.min(axis=0)
    numbers = cells[:, 1] * (cells[:, 0].max() + 1) + cells[:, 0]
    counts = np.bincount(numbers)
    x, y, means = (
        np.bincount(numbers, each)[counts > 0] / counts[counts > 0] for each in (*points.T, values)
    )
    return np.column_stack([x, y]), means
