"""A located source as tables, as a picture and as files."""

import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from olfactbot.files import atomic
from olfactbot.inference.location import COLUMNS, Fit, Location, Source
from olfactbot.locating.geojson import MappedSource, write_geojson
from olfactbot.rooms.room import Room
from olfactbot.tables import write_table
from olfactbot.tables.writing import significant

if TYPE_CHECKING:
    from pandas import DataFrame

    from olfactbot.plots.style import Picture

FORMAT = 1
SUMMARY, POSTERIOR, FIT, PICTURE = FILES = ("location.json", "posterior.csv", "fit.csv", "locate.png")
RECORD, TRACK = "received.csv", "track.csv"
"""A live run writes these too."""
MAP = "sources.geojson"
"""This is written if it is known where on Earth the survey is."""


@dataclass(frozen=True, repr=False)
class LocateResult(Location):
    """What `locate` returns. See `detected` first, then `estimate`, `region` and `warnings`.

    Attributes:
        model: "gaussian", "adjoint" or "buoyant".
        box: Where the source was looked for.
        posterior: The samples of every parameter.
        fit: What was observed, and what the source predicts.
        chains: The sampler's diagnostics, where it has any.
        walls: Which of the box's west, south, east and north sides are walls.
        frame: The latitude and longitude of x = y = 0, if they are known. Its `to_degrees` converts points.
        truth: The real source, if it was given.
        room: The site's, if there is one.

    >>> from pandas import DataFrame
    >>> from olfactbot import locate
    >>> clean = DataFrame({"x_m": [0, 9, 0, 9], "y_m": [0, 0, 9, 9], "z_m": 1, "methane_mg_m3": 1.3})
    >>> locate(clean, wind_speed_m_s=2, wind_from_deg=270, noise=0.1)
    LocateResult(no source detected, warnings=[])
    """

    truth: Source | None = None
    room: Room | None = None

    @classmethod
    def of(cls, location: Location, truth: Source | None, room: Room | None) -> "LocateResult":
        values = {field.name: getattr(location, field.name) for field in fields(Location)}
        return cls(**values, truth=truth, room=room)

    @property
    def table(self) -> "DataFrame":
        """The position and rate, with their 90% intervals. With no source, it has no rows."""
        from pandas import DataFrame

        found = self.summary()
        rows = [(name, found[name], *found["intervals"][name]) for name in COLUMNS] if self.detected else []
        return DataFrame(rows, columns=["quantity", "estimate", "low", "high"])

    @property
    def samples_table(self) -> "DataFrame":
        """Equally likely sources, as in posterior.csv. With no source, it has no rows."""
        from pandas import DataFrame

        return DataFrame(_sample_columns(self))

    @property
    def fit_table(self) -> "DataFrame":
        """What each sensor observed and what the source predicts there, as in fit.csv."""
        from pandas import DataFrame

        return DataFrame(_fit_columns(self.fit))

    def plot(self) -> "Picture":
        """The figure of locate.png."""
        from olfactbot.plots.location import draw_location
        from olfactbot.plots.style import figure_of

        return figure_of(lambda path: draw_location(path, self, self.truth, self.room))

    def __repr__(self) -> str:
        found = self.estimate if self.detected else "no source detected"
        return f"LocateResult({found}, warnings={list(self.warnings)})"

    def _repr_html_(self) -> str:
        from olfactbot.plots.notebook import as_html

        verdict = "Source found, with 90% intervals." if self.detected else "No source detected."
        warnings = [f"Warning: {text}" for text in self.warnings.values()]
        return as_html([verdict, *warnings], [self.table] * bool(self.detected), self.plot())


def _sample_columns(location: Location) -> dict[str, Any]:
    samples = location.samples[: None if location.detected else 0]
    return dict(zip(COLUMNS, [*samples[:, :3].T.round(5), significant(samples[:, 3])], strict=True))


def _fit_columns(fit: Fit) -> dict[str, Any]:
    return {
        "sensor": fit.sensors,
        **dict(zip(COLUMNS, fit.points_m.T.round(5), strict=False)),
        "readings": fit.counts.astype(np.int64),
        f"observed_{fit.unit}": significant(fit.observed),
        f"predicted_{fit.unit}": significant(fit.predicted),
    }


def files_of(location: Location) -> tuple[str, ...]:
    """The names of the files that `save` writes."""
    return (*FILES, MAP) if location.frame else FILES


def _mapped_sources(location: Location) -> list[MappedSource]:
    if not location.detected:
        return []
    found = location.summary()
    properties = {key: found[key] for key in ("lat_deg", "lon_deg", "z_m", "rate_g_s", "region_radius_m")}
    return [MappedSource(properties, found["x_m"], found["y_m"], location.region.outlines_m())]


def save(folder: Path, location: Location, truth: Source | None, room: Room | None) -> None:
    from olfactbot.plots.location import draw_location

    write_table(folder / POSTERIOR, _sample_columns(location))
    write_table(folder / FIT, _fit_columns(location.fit))
    outlines = [line.round(4).tolist() for line in location.region.outlines_m()] if location.detected else []
    with atomic(folder / SUMMARY) as draft:
        content = {"format": FORMAT} | location.summary(truth) | {"region_outlines_m": outlines}
        draft.write_text(json.dumps(content, allow_nan=False) + "\n", encoding="utf-8")
    if location.frame:
        write_geojson(folder / MAP, location.frame, _mapped_sources(location))
    draw_location(folder / PICTURE, location, truth, room)
