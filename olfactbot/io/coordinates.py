"""Latitude and longitude on WGS 84, and metres east and north of an origin."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from olfactbot.arrays import Floats

EARTH_RADIUS_M = 6_371_000.0


@dataclass(frozen=True)
class LocalFrame:
    """The plane that touches the Earth at an origin, with x to the east and y to the north.

    >>> LocalFrame(50, 10).to_metres(50.001, 10).round(1).tolist()
    [0.0, 111.2]
    """

    lat_deg: float
    lon_deg: float

    @classmethod
    def amid(cls, lat_deg: Floats, lon_deg: Floats) -> "LocalFrame":
        """The frame at the median of some places, which a few stray ones do not move."""
        mean_deg = np.angle(np.exp(1j * np.radians(lon_deg)).sum(), deg=True)
        middles = np.median(lat_deg), nearest_turn(np.median(nearest_turn(lon_deg, mean_deg)), 0)
        return cls(*(round(float(middle), 7) for middle in middles))

    def to_metres(self, lat_deg: ArrayLike, lon_deg: ArrayLike) -> Floats:
        """Places as x and y, along a new last axis."""
        from pymap3d import geodetic2enu

        lat, lon = np.asarray(lat_deg, float), np.asarray(lon_deg, float)
        return np.stack(geodetic2enu(lat, lon, 0 * lat, self.lat_deg, self.lon_deg, 0)[:2], axis=-1)

    def to_degrees(self, points_m: ArrayLike) -> Floats:
        """Points whose last axis begins with x and y, as latitude and longitude along that axis."""
        from pymap3d import enu2geodetic

        points = np.asarray(points_m, float)
        x_m, y_m = points.reshape(-1, points.shape[-1]).T[:2]
        # The ground falls away from the plane.
        z_m = -(x_m**2 + y_m**2) / (2 * EARTH_RADIUS_M)
        degrees = enu2geodetic(x_m, y_m, z_m, self.lat_deg, self.lon_deg, 0)[:2]
        return np.stack(degrees, axis=-1).reshape(*points.shape[:-1], 2)

    def named_degrees(self, x_m: float, y_m: float) -> dict[str, float]:
        """One point's `lat_deg` and `lon_deg`, for JSON."""
        return dict(zip(("lat_deg", "lon_deg"), self.to_degrees([x_m, y_m]).tolist(), strict=True))

    def distance_m(self, lat_deg: ArrayLike, lon_deg: ArrayLike) -> Floats:
        """How far places are from the origin, roughly. In x and y, the far side of the Earth looks near."""
        lat, own = np.radians(lat_deg), np.radians(self.lat_deg)
        turn = np.radians(np.subtract(lon_deg, self.lon_deg))
        cosine = np.sin(lat) * np.sin(own) + np.cos(lat) * np.cos(own) * np.cos(turn)
        return EARTH_RADIUS_M * np.arccos(np.clip(cosine, -1, 1))

    def __str__(self) -> str:
        return f"{self.lat_deg:.7f}, {self.lon_deg:.7f}"


def nearest_turn(lon_deg: ArrayLike, near_deg: float) -> Floats:
    """The same longitudes within half a turn of `near_deg`, so that they do not jump at the date line."""
    return lon_deg - 360 * np.round(np.subtract(lon_deg, near_deg) / 360)
