"""What each filament adds to the concentration at one point.

A filament is a Gaussian ball, felt only along a clear straight line. The gas that a wall cuts off is mirrored
back, so that none goes missing: along each axis, in the nearer of the walls that the filament and the point
both face. The loops run over a table with a column per filament, and compile to vector instructions.
"""

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.jit import njit
from olfactbot.plumes.motion import REACH_SIGMAS
from olfactbot.simd import compiled, f32, fade

# The table's rows. Each of the first three names covers x, y and z; the sharpness is 1 / 2σ².
CENTRE, LOW_WALL, HIGH_WALL, SHARPNESS, PEAK, ROWS = 0, 3, 6, 9, 10, 11
LANES = 16

inlined = njit(cache=True, inline="always")


@compiled
def spread(table: Floats, columns: int, place: Floats, shares: Floats) -> None:
    """Set each filament's share at a point, as if nothing stood between them. `place` is the point's row."""
    for column in range(columns):
        share, sharpness, exponent = table[PEAK, column], table[SHARPNESS, column], f32(0)
        for axis in range(3):
            here, there = place[0, CENTRE + axis], table[CENTRE + axis, column]
            low = min(place[0, LOW_WALL + axis], table[LOW_WALL + axis, column])
            high = max(place[0, HIGH_WALL + axis], table[HIGH_WALL + axis, column])
            # The squared distance to the image exceeds that to the filament by four times this.
            further = min((here - low) * (there - low), (high - here) * (high - there))
            share += share * fade(f32(4) * sharpness * further)
            exponent += sharpness * (here - there) * (here - there)
        share *= fade(exponent)
        shares[column] = share if exponent < f32(REACH_SIGMAS**2 / 2) else f32(0)


@compiled
def shade(
    table: Floats,
    columns: int,
    place: Floats,
    shares: Floats,
    boxes_m: Floats,
    box: int,
    origin_m: Floats,
    reach_m: float,
) -> None:
    """Clear the shares of the filaments that a box hides from the point."""
    x, y, z = here = place[0, CENTRE], place[0, CENTRE + 1], place[0, CENTRE + 2]
    left, front, bottom = origin_m[0], origin_m[1], origin_m[2]
    low = f32(boxes_m[box, 0] - left) - x, f32(boxes_m[box, 1] - front) - y, f32(boxes_m[box, 2] - bottom) - z
    high = (
        f32(boxes_m[box, 3] - left) - x,
        f32(boxes_m[box, 4] - front) - y,
        f32(boxes_m[box, 5] - bottom) - z,
    )
    gap = f32(0)
    for axis in range(3):
        gap += max(low[axis], f32(0), -high[axis]) ** 2
    if gap > reach_m**2:
        return
    for column in range(columns):
        enters, leaves = f32(1e-9), f32(1 - 1e-6)
        for axis in range(3):
            offset = table[CENTRE + axis, column] - here[axis]
            per_m = f32(1) / (offset if abs(offset) > f32(1e-12) else f32(1e-12))
            enters = max(enters, min(low[axis] * per_m, high[axis] * per_m))
            leaves = min(leaves, max(low[axis] * per_m, high[axis] * per_m))
        shares[column] = shares[column] if enters > leaves else f32(0)


@compiled
def total(shares: Floats, columns: int) -> np.float32:
    running = f32(0)
    for column in range(columns):
        running += shares[column]
    return running
