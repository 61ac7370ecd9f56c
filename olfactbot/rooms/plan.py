"""A room as a car meets it: the walls, and the rectangles of floor that it cannot enter."""

import math

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.jit import njit
from olfactbot.rooms.room import Room

CAR_HEIGHT_M = 0.2
# Imported rooms often have a slab for a floor, which is no obstacle.
FLOOR_TOLERANCE_M = 0.01
RAYS_PER_BEAM = 5


class FloorPlan:
    def __init__(self, room: Room) -> None:
        boxes = room.boxes_m
        in_the_way = (boxes[:, 2] < room.floor_m + CAR_HEIGHT_M) & (
            boxes[:, 5] > room.floor_m + FLOOR_TOLERANCE_M
        )
        self.bounds_m = np.array([*room.low_m[:2], *room.high_m[:2]], float)
        """Lowest x and y, then highest."""
        self.obstacles_m = np.ascontiguousarray(boxes[in_the_way][:, [0, 1, 3, 4]], float)
        """A row like `bounds_m` for each obstacle."""

    def clearance(self, x_m: float, y_m: float) -> float:
        """The distance to the nearest wall or obstacle; zero or less within one."""
        return clearance_at(self.bounds_m, self.obstacles_m, float(x_m), float(y_m))

    def clearances(self, xs_m: Floats, ys_m: Floats) -> Floats:
        """`clearance` over a grid, with shape (xs, ys)."""
        return _clearances(self.bounds_m, self.obstacles_m, xs_m, ys_m)


@njit(cache=True)
def clearance_at(bounds: Floats, obstacles: Floats, x: float, y: float) -> float:
    nearest = min(x - bounds[0], y - bounds[1], bounds[2] - x, bounds[3] - y)
    for box in obstacles:
        dx, dy = max(box[0] - x, 0.0, x - box[2]), max(box[1] - y, 0.0, y - box[3])
        nearest = min(nearest, math.sqrt(dx * dx + dy * dy))
    return nearest


@njit(cache=True)
def _clearances(bounds: Floats, obstacles: Floats, xs: Floats, ys: Floats) -> Floats:
    clearances = np.empty((len(xs), len(ys)))
    for i in range(len(xs)):
        for j in range(len(ys)):
            clearances[i, j] = clearance_at(bounds, obstacles, xs[i], ys[j])
    return clearances


def fan_of_rays(angles_rad: Floats, width_rad: float) -> Floats:
    """The forward and left parts of each ray's direction, with shape (beams, rays, 2)."""
    rays_rad = angles_rad[:, None] + width_rad * (np.arange(RAYS_PER_BEAM) / (RAYS_PER_BEAM - 1) - 0.5)
    return np.stack([np.cos(rays_rad), np.sin(rays_rad)], axis=-1)


@njit(cache=True)
def _crossing(box: tuple[float, ...], x: float, y: float, per_x: float, per_y: float) -> tuple[float, float]:
    """The distances at which a ray's line enters and leaves a rectangle. It misses if they are reversed."""
    x0, x1, y0, y1 = (box[0] - x) * per_x, (box[2] - x) * per_x, (box[1] - y) * per_y, (box[3] - y) * per_y
    return max(min(x0, x1), min(y0, y1)), min(max(x0, x1), max(y0, y1))


@njit(cache=True, error_model="numpy")
def cast_beams(
    bounds: Floats,
    obstacles: Floats,
    rays: Floats,
    x: float,
    y: float,
    heading: float,
    rim: float,
    lengths: Floats,
) -> None:
    """Fill in how far each beam that leaves the rim of a round car travels before it meets something."""
    cos, sin = math.cos(heading), math.sin(heading)
    walls = (bounds[0], bounds[1], bounds[2], bounds[3])
    for beam in range(len(rays)):
        forward, left = rays[beam, RAYS_PER_BEAM // 2, 0], rays[beam, RAYS_PER_BEAM // 2, 1]
        from_x, from_y = x + rim * (cos * forward - sin * left), y + rim * (sin * forward + cos * left)
        nearest = math.inf
        for ray in range(RAYS_PER_BEAM):
            forward, left = rays[beam, ray, 0], rays[beam, ray, 1]
            per_x, per_y = (
                1 / (cos * forward - sin * left or 1e-12),
                1 / (sin * forward + cos * left or 1e-12),
            )
            nearest = min(nearest, _crossing(walls, from_x, from_y, per_x, per_y)[1])
            for n in range(len(obstacles)):
                box = (obstacles[n, 0], obstacles[n, 1], obstacles[n, 2], obstacles[n, 3])
                enters, leaves = _crossing(box, from_x, from_y, per_x, per_y)
                if max(enters, 0.0) <= leaves:
                    nearest = min(nearest, enters)
        lengths[beam] = max(nearest, 0.0)
