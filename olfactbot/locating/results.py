"""The files that hold a Location."""

import json
from pathlib import Path

import numpy as np

from olfactbot.files import atomic
from olfactbot.inference.location import COLUMNS, Location, Source
from olfactbot.rooms.room import Room
from olfactbot.tables import write_table
from olfactbot.tables.writing import significant

FORMAT = 1
SUMMARY, POSTERIOR, FIT, PICTURE = FILES = ("location.json", "posterior.csv", "fit.csv", "locate.png")
RECORD, TRACK = "received.csv", "track.csv"
"""A live run writes these too."""


def save(folder: Path, location: Location, truth: Source | None, room: Room | None) -> None:
    """With no source, the posterior has no rows."""
    from olfactbot.plots.location import draw_location

    samples, fit = location.samples[: None if location.detected else 0], location.fit
    columns = [*samples[:, :3].T.round(5), significant(samples[:, 3])]
    write_table(folder / POSTERIOR, dict(zip(COLUMNS, columns, strict=True)))
    write_table(
        folder / FIT,
        {
            "sensor": fit.sensors,
            **dict(zip(COLUMNS, fit.points_m.T.round(5), strict=False)),
            "readings": fit.counts.astype(np.int64),
            f"observed_{fit.unit}": significant(fit.observed),
            f"predicted_{fit.unit}": significant(fit.predicted),
        },
    )
    outlines = [line.round(4).tolist() for line in location.region.outlines_m()] if location.detected else []
    with atomic(folder / SUMMARY) as draft:
        content = {"format": FORMAT} | location.summary(truth) | {"region_outlines_m": outlines}
        draft.write_text(json.dumps(content, allow_nan=False) + "\n", encoding="utf-8")
    draw_location(folder / PICTURE, location, truth, room)
