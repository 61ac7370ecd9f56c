"""The picture of a finished search."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle
from matplotlib.ticker import FuncFormatter, NullFormatter

from olfactbot.arrays import Floats
from olfactbot.mapping.gas_map import GasMap
from olfactbot.messages import Point
from olfactbot.plots.floor import SourceMark, draw_floor, draw_opening, gas_scale, label_sides
from olfactbot.plots.style import BLUE, GAS_COLOURS, GREEN, INK, PURPLE, RED, SKY, picture
from olfactbot.rooms.plan import FloorPlan
from olfactbot.rooms.room import Opening

TITLE_COLUMNS = 80
WIDTH_IN = 9.0
OUTLINE_SHARE, OUTLINE_COLOURS = 0.01, ("#5e3c99", INK, GREEN)
LEGEND_ABOVE: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderpad": 0, "fontsize": 9}
PLAIN_NUMBERS = FuncFormatter(lambda value, _: f"{value:,g}")


@dataclass
class SearchView:
    """What there is to show. A real car has no plume, goal or true ppm."""

    title: str
    gas: str
    plan: FloorPlan
    times_s: Floats
    path_m: Floats
    ppm: Mapping[str, Floats]
    """By head."""
    sensed: GasMap
    declared_m: Point | None = None
    region_m: float | None = None
    openings: Sequence[Opening] = ()
    beliefs_m: Mapping[float, Floats] = field(default_factory=dict)
    """Samples of the source's position, by the time at which they were believed."""
    true_ppm: Mapping[str, Floats] = field(default_factory=dict)
    plume_ppm: Floats | None = None
    """Over the floor, with rows from the lowest y."""
    goals_m: Sequence[Point] = ()
    goal_name: str = "source"
    sources: Sequence[SourceMark] = ()
    outlines_ppm: Mapping[str, Floats] = field(default_factory=dict)
    """Like `plume_ppm`, for the other gases and the heights of raised sources, by label."""


def draw_search(path: Path, view: SearchView) -> None:
    width_m, depth_m = view.plan.bounds_m[2:] - view.plan.bounds_m[:2]
    map_in = float(np.clip(0.78 * WIDTH_IN * depth_m / width_m, 2, 7))
    with picture(path, (WIDTH_IN, map_in + 3.5)) as figure:
        above, below = figure.subfigures(2, height_ratios=(map_in + 0.8, 2.5), squeeze=False)[:, 0]
        floor, (readings, sensed) = above.subplots(), below.subplots(1, 2, width_ratios=(1.5, 1))
        figure.set_layout_engine("constrained", w_pad=0.15)
        figure.suptitle(textwrap.fill(view.title, TITLE_COLUMNS), x=0.01, ha="left", fontweight="bold")
        _draw_map(floor, view)
        _draw_readings(readings, view)
        _draw_sensed(sensed, view)


def _draw_map(axes: Axes, view: SearchView) -> None:
    if view.plume_ppm is not None:
        _draw_gas(axes, view.plan, view.plume_ppm, f"true {view.gas} at the sensors (ppm)")
    _draw_sources(axes, view)
    for (time_s, samples_m), colour in zip(view.beliefs_m.items(), (PURPLE, SKY, GREEN), strict=False):
        axes.scatter(
            samples_m[:, 0],
            samples_m[:, 1],
            s=4,
            color=colour,
            linewidths=0,
            zorder=3,
            label=f"belief at {time_s:.0f} s",
        )
    axes.plot(*view.path_m.T, color=BLUE, linewidth=2, zorder=4, label="path")
    axes.plot(
        *view.path_m[0], "o", color=BLUE, markeredgecolor="white", markersize=9, zorder=5, label="start"
    )
    if len(view.goals_m):
        star = {
            "color": "white",
            "markeredgecolor": INK,
            "markersize": 10,
            "zorder": 5,
            "label": view.goal_name,
        }
        axes.plot(*np.transpose(view.goals_m), "*", **star)  # type: ignore[arg-type]
    if view.declared_m:
        axes.plot(
            *view.declared_m, "+", color=INK, markersize=11, markeredgewidth=2, zorder=6, label="estimate"
        )
    if view.declared_m and view.region_m:
        axes.add_patch(Circle(view.declared_m, view.region_m, fill=False, color=INK, linewidth=0.8, zorder=6))
    draw_floor(axes, view.plan)
    for opening in view.openings:
        draw_opening(axes, opening)
    axes.legend(
        ncols=4 if view.outlines_ppm else 7,
        columnspacing=1,
        handletextpad=0.3,
        scatterpoints=3,
        **LEGEND_ABOVE,
    )


def _draw_sources(axes: Axes, view: SearchView) -> None:
    for (label, ppm), colour in zip(view.outlines_ppm.items(), cycle(OUTLINE_COLOURS), strict=False):
        level = float(f"{ppm.min() + OUTLINE_SHARE * np.ptp(ppm):.2g}")
        if ppm.min() < level < ppm.max():
            extent = view.plan.bounds_m[[0, 2, 1, 3]]
            axes.contour(ppm, [level], origin="lower", extent=extent, colors=colour, linewidths=1)
            axes.plot([], [], color=colour, linewidth=1, label=f"{label}: {level:,g} ppm")
    for source, side in label_sides(view.sources):
        axes.add_patch(Circle(source.point_m, source.radius_m, facecolor="white", edgecolor=RED, zorder=4.5))
        axes.annotate(
            source.label,
            source.point_m,
            (0, 20 * side),
            textcoords="offset points",
            ha="center",
            va="center",
            fontsize=8,
            bbox={"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1.5},
            zorder=7,
        )


def _draw_readings(axes: Axes, view: SearchView) -> None:
    for number, (head, ppm) in enumerate(view.ppm.items()):
        colour = (BLUE, RED, GREEN, PURPLE)[number % 4]
        axes.plot(view.times_s, ppm, color=colour, linewidth=1.2, label=f"{head}")
        if head in view.true_ppm:
            axes.plot(
                view.times_s, view.true_ppm[head], ":", color=colour, linewidth=1, label=f"{head}, true"
            )
    axes.set_yscale("symlog", linthresh=1, linscale=0.4)
    axes.yaxis.set_major_formatter(PLAIN_NUMBERS)
    axes.set(xlabel="time (s)", ylabel=f"{view.gas} (ppm)", ylim=(0, None))
    axes.margins(x=0)
    axes.legend(ncols=4, columnspacing=0.8, handlelength=1.2, handletextpad=0.3, **LEGEND_ABOVE)


def _draw_sensed(axes: Axes, view: SearchView) -> None:
    sensed = view.sensed
    _draw_gas(axes, view.plan, np.ma.masked_where(sensed.confidence < 0.5, sensed.mean_ppm), "ppm")
    draw_floor(axes, view.plan)
    axes.set_title("gas map, as sensed", fontsize=9)


def _draw_gas(axes: Axes, plan: FloorPlan, ppm: Floats, label: str) -> None:
    west, south, east, north = plan.bounds_m
    scale = gas_scale(np.ma.filled(ppm, 0))
    image = axes.imshow(ppm, GAS_COLOURS, scale, origin="lower", extent=(west, east, south, north))
    bar = axes.inset_axes((1.02, 0, 0.025, 1))
    axes.figure.colorbar(image, bar, label=label, format=PLAIN_NUMBERS)
    bar.yaxis.set_minor_formatter(NullFormatter())
