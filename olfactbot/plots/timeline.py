"""When each source ran, above the gas that was read."""

import numpy as np
from matplotlib.figure import SubFigure

from olfactbot.inference.location import Location
from olfactbot.plots.style import GREY, INK, PLAIN, UNITS, colour_of

MOST_POINTS = 1500


def draw_timeline(figure: SubFigure, location: Location) -> None:
    assert location.timeline
    times_s, observed, predicted = location.timeline
    length_s, began_s = np.ptp(times_s), times_s[0]
    unit, unit_s = next(
        each
        for each in (("days", 86400), ("hours", 3600), ("minutes", 60), ("seconds", 1))
        if length_s > 3 * each[1] or each[1] == 1
    )
    spells, gas = figure.subplots(2, 1, sharex=True, height_ratios=(0.25 + 0.17 * len(location.sources), 1))
    for number, event in location.events:
        unsure = (event.start_range_s[0], event.end_range_s[1]), 0.25
        for span_s, alpha in unsure, (event[:2], 1):
            start, end = (np.array(span_s) - began_s) / unit_s
            spells.barh(number, end - start, 0.7, start, color=colour_of(number), alpha=alpha)
    numbers = range(1, len(location.sources) + 1)
    spells.set_yticks(numbers, [f"source {number}" for number in numbers])
    spells.set(
        ylim=(len(numbers) + 0.6, 0.4),
        title="When each source ran (pale: it may have)",
        visible=bool(numbers),
    )

    # Each point is the highest of its steps, and a gap in the record breaks the line.
    firsts = np.arange(0, len(times_s), 1 + len(times_s) // MOST_POINTS)
    times = (times_s[firsts] - began_s) / unit_s
    gaps = np.flatnonzero(np.diff(times) > 10 * np.median(np.diff(times))) + 1
    for values, colour, label in [(observed, GREY, "highest reading"), (predicted, INK, "predicted")][
        : 1 + location.detected
    ]:
        line = np.insert([times, np.maximum.reduceat(values, firsts)], gaps, np.nan, axis=1)
        gas.plot(*line, color=colour, linewidth=0.6, label=label)
    gas.set_yscale("symlog", linthresh=10 ** np.ceil(np.log10(location.fit.floor)))
    gas.yaxis.set_major_formatter(PLAIN)
    start = (
        f" from {location.epoch + np.timedelta64(round(began_s), 's'):%Y-%m-%d %H:%M}"
        if location.epoch
        else ""
    )
    gas.set(xlabel=unit + start, ylabel=UNITS.get(location.fit.unit, location.fit.unit), ylim=(0, None))
    gas.legend(loc="lower right", bbox_to_anchor=(1, 0.93), ncols=2)
