"""The localisation CNN's maps, estimates and errors."""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.image import AxesImage
from matplotlib.ticker import PercentFormatter

from olfactbot.arrays import Bools, Floats
from olfactbot.plots.style import BLUE, GAS_COLOURS, GREY, INK, PURPLE, SKY, picture

MAX_SHOWN = 48

Bounds = tuple[float, float, float, float]
"""West, east, south and north."""


def draw_maps(path: Path, bounds_m: Bounds, air: Bools, maps: Floats, sources_m: Floats) -> None:
    shown, aspect = min(len(maps), MAX_SHOWN), _aspect(bounds_m)
    columns = min(math.ceil(math.sqrt(1.5 * shown * aspect)), shown)
    rows = math.ceil(shown / columns)
    with picture(path, (12, min(12 * aspect * rows / columns, 10) + 0.5)) as figure:
        for number in range(shown):
            axes = figure.add_subplot(rows, columns, number + 1, xticks=[], yticks=[])
            _map(axes, bounds_m, air, maps[number])
            axes.plot(*sources_m[number], "+", color=BLUE, markersize=9, markeredgewidth=2, clip_on=False)
        figure.suptitle(
            f"{shown} of {len(maps)} maps, each on its own scale. + is the source.", x=0.01, ha="left"
        )


def draw_estimate(
    path: Path,
    bounds_m: Bounds,
    air: Bools,
    whole: Floats,
    source_m: tuple[float, float] | None,
    sensors_m: Floats | None,
) -> None:
    with picture(path, (8, min(6.5 * _aspect(bounds_m), 7) + 1.5)) as figure:
        axes = figure.add_subplot(xlabel="x (m)", ylabel="y (m)")
        label = "concentration" if sensors_m is None else "interpolated concentration"
        figure.colorbar(_map(axes, bounds_m, air, whole), label=label, shrink=0.8)
        if sensors_m is not None:
            axes.plot(
                *sensors_m.T, ".", color=INK, markersize=5 if len(sensors_m) < 200 else 1, label="readings"
            )
        if source_m:
            axes.plot(*source_m, "X", color=BLUE, mec="white", markersize=13, clip_on=False, label="estimate")
        axes.set_title("Source at ({:.2f}, {:.2f}) m".format(*source_m) if source_m else "No source shows")
        if source_m or sensors_m is not None:
            figure.legend(loc="outside lower center", ncols=2)


def draw_errors(
    path: Path,
    bounds_m: Bounds,
    sources_m: Floats,
    estimates_m: Floats,
    learnt_m: Floats,
    curves: Mapping[str, Mapping[str, Floats]],
) -> None:
    """`curves` holds the errors of each method, for each kind of input."""
    with picture(path, (12, 7)) as figure:
        panels = figure.subplot_mosaic([["plan", kind] for kind in curves], width_ratios=(3, 2))
        plan, far = panels["plan"], np.linalg.norm(estimates_m - sources_m, axis=1) > 1
        plan.add_collection(
            LineCollection(list(np.stack([sources_m, estimates_m], axis=1)), colors=GREY, lw=0.7)
        )
        plan.plot(*sources_m[~far].T, ".", color=SKY, label="within 1 m")
        plan.plot(*sources_m[far].T, ".", color=PURPLE, label="missed")
        plan.plot(*learnt_m.T, "+", color=INK, label="trained on")
        plan.set(xlim=bounds_m[:2], ylim=bounds_m[2:], aspect="equal", xlabel="x (m)", ylabel="y (m)")
        plan.set_title("Sources, with a line to the CNN's estimate from the whole map")
        plan.spines[:].set_visible(True)
        for kind, errors_m in curves.items():
            axes = panels[kind]
            for method, errors in errors_m.items():
                axes.ecdf(np.maximum(errors, 0.01), label=method)
            axes.axvline(1, color=GREY, linewidth=0.7, linestyle="--")
            axes.set(xscale="log", xlabel="error (m)", ylabel="sources within it", title=f"From the {kind}")
            axes.set_xlim(0.05, max(bounds_m[1] - bounds_m[0], bounds_m[3] - bounds_m[2], 2))
            axes.xaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        lines = plan.get_legend_handles_labels()[0] + axes.get_legend_handles_labels()[0]
        figure.legend(handles=lines, loc="outside lower center", ncols=len(lines))


def _map(axes: Axes, bounds_m: Bounds, air: Bools, whole: Floats) -> AxesImage:
    axes.set_facecolor(GREY)
    axes.spines[:].set_visible(True)
    return axes.imshow(np.ma.array(whole, mask=~air), GAS_COLOURS, origin="lower", extent=bounds_m)


def _aspect(bounds_m: Bounds) -> float:
    west, east, south, north = bounds_m
    return (north - south) / (east - west)
