"""The buoyant chain on readings as they arrive."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from olfactbot.errors import UserError
from olfactbot.files import claim_folder
from olfactbot.hardware.faults import CarFault
from olfactbot.inference.location import Location
from olfactbot.inference.source_estimate import Source
from olfactbot.locating.buoyant import Hits, Tracker
from olfactbot.locating.feeds import Feed, Rows
from olfactbot.locating.problem import box_around, make_box
from olfactbot.locating.results import FILES, RECORD, TRACK, save
from olfactbot.readings import columns, weather
from olfactbot.readings.calibrated import gains_and_zeros
from olfactbot.readings.columns import Given
from olfactbot.readings.positions import Positions
from olfactbot.tables import open_log, read_table
from olfactbot.tables.notices import say

REPORT_S = 1.0
MOST_STRAY_LINES = 50


class Progress(NamedTuple):
    rows: int
    hits: int
    x_m: float
    y_m: float
    spread_m: float


def follow(
    feed: Feed,
    given: Given,
    hits: Hits,
    box: Sequence[float] | None = None,
    *,
    out: str | Path,
    heights_m: Sequence[float] | None = None,
    seconds: float = math.inf,
    truth: Source | None = None,
    seed: int = 0,
    overwrite: bool = False,
    report: Callable[[Progress], None] | None = None,
) -> Location:
    """Until `seconds` pass, the feed ends or fails, or Ctrl-C. Every row is on disk as soon as it arrives."""
    if given.sensors is None:
        raise UserError("Live readings have a column for each sensor. Give their positions with `sensors`.")
    positions = Positions.read(given.sensors, flat=True)
    names, (gains, zeros) = positions.names, gains_and_zeros(positions.names, given)
    searched = make_box(box_around(positions.points_m), box, heights_m)
    tracker = Tracker(names, positions.points_m, searched, hits, np.random.default_rng(seed))
    folder = claim_folder(Path(out), [*FILES, RECORD, TRACK], overwrite)

    parse, count, began_s, reported_s = Rows(names, given.missing), 0, time.monotonic(), -math.inf
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        try:
            for chunk in stack.enter_context(closing(feed)):
                now_s = time.monotonic() - began_s
                if len(rows := parse(chunk)):
                    if not count:
                        record = stack.enter_context(open_log(folder / RECORD, ["received_s", *names]))
                        note = stack.enter_context(open_log(folder / TRACK, Progress._fields))
                    for row in rows.tolist():
                        record([round(now_s, 3), *row])
                    tracker.feed(gains * (rows - zeros) - (given.background or 0))
                    count += len(rows)
                    if now_s >= reported_s + REPORT_S:
                        progress, reported_s = _progress(tracker, count, hits), now_s
                        note(progress)
                        if report:
                            report(progress)
                if now_s >= seconds or (not count and parse.skipped > MOST_STRAY_LINES):
                    break
        except (UserError, CarFault) as error:
            if not count:
                raise
            say(f"{error} The result is from the {count:,} rows before that.")
    if not count:
        raise UserError(
            f"No readings came. Send a header that names the sensors and then a line for each time, or lines "
            f"of {len(names)} numbers in the order of {positions.path}. On a port, check `baud`."
        )
    if parse.skipped:
        say(f"Left out {parse.skipped:,} lines that held no readings or were cut short.")
    location = tracker.location(
        _mg_m3_per_unit(parse.headings, positions.path, given) if hits.rise_m_s else math.nan
    )
    save(folder, location, truth, None)
    return location


def _progress(tracker: Tracker, rows: int, hits: Hits) -> Progress:
    posterior, total = tracker.filter.posterior(0.0), tracker.filter.measurements.values.sum()
    mean_m = posterior.weights @ posterior.places_m
    spread_m = math.sqrt(posterior.weights @ ((posterior.places_m - mean_m) ** 2).sum(axis=1))
    return Progress(rows, round(total * hits.window), *np.round([*mean_m, spread_m], 4).tolist())


def _mg_m3_per_unit(headings: list[str], path: Path, given: Given) -> float:
    """From the header's unit or the one given, with the air as given. NaN if they do not tell."""
    column = headings[0] if headings else "readings"
    bare = replace(read_table(path, text="readings\n0"), names=[column])
    try:
        unit = columns.unit_of(bare, column, given)
        return float(weather.mg_m3_per_unit(bare, column, unit, given)[0]) if unit else math.nan
    except UserError as error:
        say(f"{error} There is no rate without that.")
        return math.nan
