"""A ROS map_server map: an image, and the YAML file that places it."""

import math
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from PIL import Image
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from scipy import ndimage

from olfactbot.arrays import Bools, Ints
from olfactbot.errors import UserError
from olfactbot.rooms.room import Corner
from olfactbot.rooms.voxels import AIR, MAX_VOXELS, SOLID, Voxels
from olfactbot.rooms.yaml_files import read_yaml
from olfactbot.settings import validate

UNKNOWN_GREY = 205
"""What ROS saves for a place that it never saw. ROS 2's own default threshold would read it back as free."""
NARROWEST_M, SMALLEST_M2 = 0.3, 1.0
"""Free space that is narrower or smaller is taken for a laser's stray beams."""


class MapFile(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)

    image: str
    resolution: float = Field(ge=1e-4, le=100)
    origin: Corner
    """x and y of the lower-left corner, and the turn about it."""
    free_thresh: float = Field(0.196, ge=0, le=1)
    occupied_thresh: float = Field(0.65, ge=0)
    negate: bool = False
    mode: Annotated[Literal["trinary", "scale", "raw"], BeforeValidator(lambda m: str(m).lower())] = "trinary"


def read_map(path: Path, height_m: float) -> Voxels:
    """One layer of cells from floor to ceiling. Whatever the map does not show as free is solid."""
    settings = _read_yaml(path)
    # The image's first row is the largest y.
    free = _free_pixels(path.parent / settings.image, settings)[::-1].T
    free = _without_strays(free, settings.resolution)
    x_m, y_m, yaw_rad = settings.origin
    if yaw_rad:
        free, (dx, dy) = _turned(free, yaw_rad)
        x_m, y_m = x_m + dx * settings.resolution, y_m + dy * settings.resolution
    kinds = np.where(free, np.uint8(AIR), np.uint8(SOLID))[..., None]
    return Voxels(np.array([x_m, y_m, 0]), np.array([settings.resolution] * 2 + [height_m]), kinds)


def _read_yaml(path: Path) -> MapFile:
    values = read_yaml(path)
    if not values.keys() & MapFile.model_fields:
        raise UserError(
            f"{path} is not a ROS map, which needs the keys image, resolution and origin; nor GADEN's "
            "config.yaml, which needs models."
        )
    settings = validate(MapFile, values, str(path))
    if settings.mode == "raw" and settings.negate:
        raise UserError(f"{path}: ROS 1 negates a raw map and ROS 2 does not. Save it with negate: 0.")
    return settings


def _free_pixels(path: Path, settings: MapFile) -> Bools:
    try:
        with Image.open(path) as image:
            if image.width * image.height > MAX_VOXELS:
                raise Image.DecompressionBombError(f"it has over {MAX_VOXELS:,} pixels")
            grey = _grey(image)
            opaque = np.asarray(image.convert("LA"))[..., 1] == 255 if image.has_transparency_data else True
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        reason = getattr(error, "strerror", None) or error
        raise UserError(
            f"Cannot read the map's image {path}: {reason}. Check its YAML's image key."
        ) from None
    levels = np.arange(256)
    if settings.mode == "raw":
        return (levels / 100 < settings.free_thresh)[grey]
    occupancy = (levels if settings.negate else 255 - levels) / 255
    is_free = (occupancy < settings.free_thresh) & (occupancy <= settings.occupied_thresh)
    is_free[UNKNOWN_GREY] &= settings.mode != "trinary"
    return is_free[grey] & opaque


def _grey(image: Image.Image) -> Ints:
    if image.mode.startswith("I"):
        return (np.asarray(image) >> 8).astype(np.uint8)
    if image.mode == "L":
        return np.asarray(image)
    # ROS takes the plain mean of red, green and blue, and not their brightness to the eye.
    return np.asarray(image.convert("RGB").convert("L", (1 / 3, 1 / 3, 1 / 3, 0)))


def _without_strays(free: Bools, pixel_m: float) -> Bools:
    """The free pixels that join a space of some size, within the bounds of all such spaces."""
    if not free.any():
        return free
    (seen,) = ndimage.find_objects(free.view(np.uint8))
    side = int(NARROWEST_M / pixel_m / 2) * 2 + 1
    roomy = ndimage.grey_opening(free[seen], (side, side), mode="constant")
    if not roomy.any():
        return free
    spaces, _ = ndimage.label(roomy)
    sizes = np.bincount(spaces.ravel())[1:]
    roomy = np.append(False, sizes >= min(SMALLEST_M2 / pixel_m**2, sizes.max()))[spaces]
    (bounds,) = ndimage.find_objects(roomy.view(np.uint8))
    spaces, count = ndimage.label(free[seen][bounds])
    joined = np.zeros(count + 1, bool)
    joined[spaces[roomy[bounds]]] = True
    kept = np.zeros_like(free)
    kept[seen][bounds] = joined[spaces]
    return kept


def _turned(free: Bools, yaw_rad: float) -> tuple[Bools, tuple[float, float]]:
    """The map on pixels square to the room's axes, and where their corner lies, in pixels from the origin."""
    turn = np.array([[math.cos(yaw_rad), -math.sin(yaw_rad)], [math.sin(yaw_rad), math.cos(yaw_rad)]])
    corners = np.array([(x, y) for x in (0, free.shape[0]) for y in (0, free.shape[1])]) @ turn.T
    low = corners.min(axis=0)
    shape = np.ceil(corners.max(axis=0) - low - 1e-3).astype(int)
    offset = turn.T @ (low + 0.5) - 0.5
    if shape.prod() > 2 * MAX_VOXELS:
        raise UserError(f"Turned by its origin's yaw, the map has over {2 * MAX_VOXELS:,} pixels. Crop it.")
    share = ndimage.affine_transform(free.astype("f4"), turn.T, offset, shape, order=1, mode="grid-constant")
    # A pixel that is a quarter wall is a wall, so that a thin one stays closed.
    return share > 0.75, (low[0], low[1])
