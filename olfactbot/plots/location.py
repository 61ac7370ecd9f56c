"""Located sources: the map with its marginals, predicted against observed, and the timeline."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Rectangle
from matplotlib.ticker import NullFormatter

from olfactbot.arrays import Floats
from olfactbot.inference.location import Fit, Location
from olfactbot.inference.source_estimate import Source
from olfactbot.plots.floor import draw_floor
from olfactbot.plots.style import BLUE, GAS_COLOURS, GREEN, GREY, INK, PLAIN, RED, UNITS, colour_of, picture
from olfactbot.plots.timeline import draw_timeline
from olfactbot.rooms.plan import FloorPlan
from olfactbot.rooms.room import Room

BINS = 50


def draw_location(path: Path, location: Location, truth: Source | None, room: Room | None) -> None:
    timeline_in = 2.2 + 0.2 * len(location.sources) if location.timeline else 0
    with picture(path, (12, 7 + timeline_in)) as figure:
        upper, *lower = figure.subfigures(
            1 + bool(timeline_in), 1, squeeze=False, height_ratios=(7, timeline_in)[: 1 + bool(timeline_in)]
        )[:, 0]
        if lower:
            draw_timeline(lower[0], location)
        left, right = upper.subfigures(1, 2, squeeze=False, width_ratios=(3, 2))[0]
        panels = right.subplot_mosaic([["z", "rate"], ["fit", "fit"]], height_ratios=(1, 2.6))
        (top, corner), (plan, side) = left.subplots(
            2, 2, width_ratios=(6, 1), height_ratios=(1, 6), sharex="col", sharey="row"
        )
        corner.set_axis_off()
        _map(plan, location, truth, room)
        _fit(panels["fit"], location.fit)
        for axes, column in zip((top, side, panels["z"], panels["rate"]), range(4), strict=True):
            values = [each.samples[:, column] for each in location.sources]
            if values and np.ptp(np.concatenate(values)) > 0:
                _marginal(axes, values, column, [*(truth or ()), *[np.nan] * 4][column])
            else:
                axes.set_axis_off()
        panels["z"].set_xlabel("height (m)")
        panels["rate"].set_xlabel("rate (g/s)")
        left.legend(*plan.get_legend_handles_labels(), loc="outside lower center", ncols=4)
        figure.suptitle(_title(location), x=0.01, ha="left")


def _title(location: Location) -> str:
    doubts = "".join(f"  [{name.replace('_', ' ')}]" for name in location.warnings)
    if not location.detected:
        if location.verdict == "inconclusive":
            return f"Inconclusive{doubts}"
        seen = location.sensitivity
        limit = f" above {seen.limit_g_s:.2g} g/s, in {seen.seen_share:.0%} of the box" if seen else ""
        return f"No source detected{limit}{doubts}"
    if len(location.sources) > 1:
        return f"{len(location.sources)} sources{doubts}"
    x_m, y_m, _, rate_g_s = location.estimate
    rate = "" if np.isnan(rate_g_s) else f", {rate_g_s:.3g} g/s"
    region = f"90% region of equal-area radius {location.region.radius_m:.3g} m"
    return f"Source at ({x_m:.2f}, {y_m:.2f}) m{rate}; {region}{doubts}"


def _map(axes: Axes, location: Location, truth: Source | None, room: Room | None) -> None:
    (west, east), (south, north), _ = location.box
    if room:
        draw_floor(axes, FloorPlan(room))
    axes.add_patch(
        Rectangle((west, south), east - west, north - south, fill=False, ec=GREY, ls="--", label="box")
    )

    fit = location.fit
    places, numbers = np.unique(
        np.hstack([fit.points_m[:, :2], fit.ends_m[:, :2]]), axis=0, return_inverse=True
    )
    means = np.bincount(numbers, fit.observed * fit.counts) / np.bincount(numbers, fit.counts)
    shades, beams = np.log1p(np.maximum(means, 0) / fit.floor), (places[:, :2] != places[:, 2:]).any(axis=1)
    axes.add_collection(LineCollection(list(places[beams].reshape(-1, 2, 2)), colors=GREY, linewidths=0.7))
    axes.scatter(
        places[:, 0],
        places[:, 1],
        c=shades,
        cmap=GAS_COLOURS,
        vmin=0,
        vmax=max(shades.max(), 1),
        s=45 if len(places) < 100 else 12,
        edgecolors=GREY,
        linewidths=0.5,
        zorder=3,
        label="sensors (darker: more gas)",
    )
    for number, source in enumerate(location.sources, 1):
        colour, hidden = colour_of(number), "_" * (number > 1)
        axes.plot(*source.samples[:, :2].T, ".", color=colour, markersize=2, alpha=0.15, zorder=4)
        outlines = LineCollection(
            source.region.outlines_m(), colors=INK, linewidths=1, zorder=5, label=f"{hidden}90% region"
        )
        axes.add_collection(outlines)
        axes.plot(
            *source.estimate[:2], "+", color=RED, markersize=12, mew=2, zorder=6, label=f"{hidden}estimate"
        )
        if name := ": ".join([str(number)] * (len(location.sources) > 1) + [source.candidate or ""]).strip(
            ": "
        ):
            axes.annotate(
                name, source.estimate[:2], (8, 8), textcoords="offset points", weight="bold", zorder=7
            )
    if not location.detected and location.sensitivity:
        unseen_m = location.sensitivity.places_m[np.isinf(location.sensitivity.rates_g_s), :2]
        if len(unseen_m):
            axes.plot(*unseen_m.T, "x", color=GREY, markersize=3, label="no sensor was downwind")
    if truth:
        axes.plot(*truth[:2], "*", color=GREEN, mec="white", markersize=14, zorder=6, label="truth")

    # The view takes in the box and the sensors that lie near it.
    low, high = np.array([west, south]), np.array([east, north])
    ends = places.reshape(-1, 2)
    near = ends[(np.abs(ends - (low + high) / 2) < 0.9 * (high - low).max()).all(axis=1)]
    shown = np.vstack([near, low, high])
    axes.set(xlabel="x, east (m)", ylabel="y, north (m)")
    centre, half = (shown.min(axis=0) + shown.max(axis=0)) / 2, 0.53 * np.ptp(shown, axis=0).max()
    axes.set(
        aspect="auto", xlim=centre[0] + np.array([-half, half]), ylim=centre[1] + np.array([-half, half])
    )


def _marginal(axes: Axes, sources: list[Floats], column: int, truth: float) -> None:
    upright, values = column != 1, np.concatenate(sources)
    edges = (
        np.geomspace(values.min(), values.max(), BINS)
        if column == 3
        else np.histogram_bin_edges(values, BINS * min(len(sources), 3))
    )
    for number, own in enumerate(sources, 1):
        axes.stairs(
            np.histogram(own, edges)[0],
            edges,
            orientation="vertical" if upright else "horizontal",
            fill=True,
            color=colour_of(number),
            alpha=0.8,
        )
    if np.isfinite(truth):
        (axes.axvline if upright else axes.axhline)(truth, color=GREEN)
    (axes.yaxis if upright else axes.xaxis).set_visible(False)
    axes.spines["left" if upright else "bottom"].set_visible(False)
    if column == 3:
        axes.set_xscale("log")
        low, high = axes.get_xlim()
        axes.set_xticks([float(f"{tick:.2g}") for tick in np.geomspace(low, high, 7)[1::2]])
        axes.xaxis.set(major_formatter=PLAIN, minor_formatter=NullFormatter())


def _fit(axes: Axes, fit: Fit) -> None:
    top = 1.5 * max(fit.observed.max(), fit.predicted.max(), 3 * fit.floor)
    line = np.r_[0, np.geomspace(fit.floor / 20, top, 60)]
    axes.fill_between(
        line, line / 2, line * 2, color=GREY, alpha=0.2, linewidth=0, label="within a factor of 2"
    )
    axes.plot(line, line, color=INK, linewidth=0.8)
    axes.scatter(
        fit.observed,
        fit.predicted,
        s=6 + 20 * fit.counts / fit.counts.max(),
        color=BLUE,
        alpha=0.5,
        linewidths=0,
    )
    linear = 10 ** np.round(np.log10(fit.floor))
    axes.set_xscale("symlog", linthresh=linear)
    axes.set_yscale("symlog", linthresh=linear)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PLAIN)
    unit, limits = UNITS.get(fit.unit, fit.unit), (min(fit.observed.min(), -0.2 * linear), top)
    axes.set(
        xlabel=f"observed above background ({unit})", ylabel=f"predicted ({unit})", xlim=limits, ylim=limits
    )
    axes.set_title(f"The fit explains {max(fit.explained, 0):.0%} of the variance")
    axes.legend(loc="upper left")
