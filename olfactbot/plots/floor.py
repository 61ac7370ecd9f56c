"""The floor from above, as every map draws it."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.colors import LogNorm
from matplotlib.patches import Rectangle

from olfactbot.arrays import Floats
from olfactbot.messages import Point
from olfactbot.plots.style import GREEN, GREY, RED
from olfactbot.rooms.plan import FloorPlan
from olfactbot.rooms.room import Opening

GAS_DECADES = 3.5


class SourceMark(NamedTuple):
    gas: str
    point_m: Point
    height_m: float
    """Above the floor."""
    radius_m: float

    @property
    def label(self) -> str:
        return f"{self.gas}, {self.height_m:.2f} m high"


def label_sides(sources: Sequence[SourceMark]) -> Iterator[tuple[SourceMark, int]]:
    """Each source, and 1 to label it above or -1 below, so that neighbours' labels stay apart."""
    return zip(sorted(sources, key=lambda source: -source.point_m[1]), cycle((1, -1)))


def pixel_centres(plan: FloorPlan, longest_side: int) -> tuple[Floats, Floats]:
    """The x and the y of square pixels that cover the floor."""
    low_m, size_m = plan.bounds_m[:2], plan.bounds_m[2:] - plan.bounds_m[:2]
    counts = np.ceil(longest_side * size_m / size_m.max())
    xs_m, ys_m = (
        low_m[axis] + size_m[axis] * (np.arange(counts[axis]) + 0.5) / counts[axis] for axis in (0, 1)
    )
    return xs_m, ys_m


def gas_scale(ppm: Floats) -> LogNorm:
    """A logarithmic colour scale from any background up to the highest concentration."""
    top = max(float(ppm.max()), 10.0, 10 * float(ppm.min()))
    return LogNorm(max(top / 10**GAS_DECADES, float(ppm.min())), top, clip=True)


def draw_floor(axes: Axes, plan: FloorPlan) -> None:
    blocks = [Rectangle((x, y), x_end - x, y_end - y) for x, y, x_end, y_end in plan.obstacles_m]
    axes.add_collection(PatchCollection(blocks, facecolor=GREY, edgecolor=GREY, linewidth=0.3, zorder=2))
    west, south, east, north = plan.bounds_m
    axes.set(xlim=(west, east), ylim=(south, north), aspect="equal", xlabel="x (m)", ylabel="y (m)")
    axes.spines[:].set_visible(True)


def draw_opening(axes: Axes, opening: Opening, a: int = 0, b: int = 1) -> None:
    """Green if air enters by it and red if air leaves, on a picture of axes `a` and `b`."""
    corners = opening.low_m, opening.high_m
    xs, ys = [corners[n][a] for n in (0, 1, 1, 0, 0)], [corners[n][b] for n in (0, 0, 1, 1, 0)]
    colour = GREEN if (opening.inflow_m_s or 0) > 0 else RED
    if opening.inflow_m_s != 0:
        axes.plot(xs, ys, color=colour, linewidth=4, solid_capstyle="butt", clip_on=False, zorder=4)
