"""A located source as tables, as a picture and as files."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from olfactbot.errors import UserError
from olfactbot.files import atomic
from olfactbot.inference.location import Fit, Location
from olfactbot.inference.source_estimate import COLUMNS, Source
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
EVENTS = "events.csv"
"""This is written if it is known when the sources ran."""
MAP = "sources.geojson"
"""This is written if it is known where on Earth the survey is."""


@dataclass(frozen=True, repr=False)
class LocateResult(Location):
    """What `locate` returns. See `verdict` first, then `sources`, `events` and `warnings`.

    `estimate`, `region` and `samples` are those of the strongest source.

    Attributes:
        model: "gaussian", "adjoint", "room" or "buoyant".
        box: Where the source was looked for.
        posterior: The samples of every parameter.
        fit: What was observed, and what the source predicts.
        sources: Each with its own `estimate`, `region` and `events`, from the strongest to the weakest.
        doubts: Those of the `warnings` that only the solver could know of.
        faults: The kind of each faulty sensor's fault, by its name.
        sensitivity: The smallest source that would have been seen, all over the box.
        timeline: The gas that was read and predicted at each time.
        readings: How many there were.
        epoch: The date and time from which events' seconds count, if the readings had dates.
        chains: The sampler's diagnostics, where it has any.
        walls: Which of the box's west, south, east and north sides are walls.
        frame: The latitude and longitude of x = y = 0, if they are known. Its `to_degrees` converts points.
        truth: The real source, if it was given.
        room: The site's, if there is one.

    >>> from pandas import DataFrame
    >>> from olfactbot import locate
    >>> clean = DataFrame({"x_m": [0, 9, 0, 9], "y_m": [0, 0, 9, 9], "z_m": 1, "methane_mg_m3": 1.3})
    >>> locate(clean, wind_speed_m_s=2, wind_from_deg=270, noise=0.1)
    LocateResult(inconclusive, warnings=['blind'])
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
    def sources_table(self) -> "DataFrame":
        """A row for each source, from the strongest to the weakest."""
        from pandas import DataFrame

        rows = [{"source": number} | _plain(each) for number, each in enumerate(self.summary()["sources"], 1)]
        return DataFrame(rows, columns=None if rows else ["source", *COLUMNS])

    @property
    def events_table(self) -> "DataFrame":
        """When each source ran, its rate and the mass released, as in events.csv."""
        from pandas import DataFrame

        return DataFrame(_event_columns(self))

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
        found = ", ".join(str(each.estimate) for each in self.sources) or self.verdict.replace("_", " ")
        return f"LocateResult({found}, warnings={list(self.warnings)})"

    def _repr_html_(self) -> str:
        from olfactbot.plots.notebook import as_html

        verdicts = {
            "source": "Source found. Here is the strongest, with 90% intervals.",
            "no_source": "No source detected.",
        }
        verdict = verdicts.get(self.verdict, "Inconclusive.")
        tables = [self.table, *[self.sources_table] * (len(self.sources) > 1), self.events_table]
        warnings = [f"Warning: {text}" for text in self.warnings.values()]
        return as_html([verdict, *warnings], [each for each in tables if len(each)], self.plot())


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


def _event_columns(location: Location) -> dict[str, Any]:
    events = location.summary()["events"]
    dates = ["start", "end"] * (location.epoch is not None)
    columns = {name: [each[name] for each in events] for name in ["source", *dates, "start_s", "end_s"]}
    for name, unit in ("rate", "g_s"), ("mass", "kg"):
        values = np.reshape(
            [[each[f"{name}_{unit}"], *each[f"{name}_range_{unit}"]] for each in events], (-1, 3)
        )
        columns |= zip(
            (f"{name}{part}_{unit}" for part in ("", "_low", "_high")),
            significant(values, 4).T.tolist(),
            strict=True,
        )
    for name in "start", "end":
        for side, part in enumerate(("earliest", "latest")):
            columns[f"{name}_{part}_s"] = [each[f"{name}_range_s"][side] for each in events]
    return columns


def _plain(source: dict[str, Any]) -> dict[str, Any]:
    """Those of a source's values that fit in a cell."""
    return {key: value for key, value in source.items() if not isinstance(value, dict | list)}


def files_of(location: Location) -> tuple[str, ...]:
    """The names of the files that `save` writes."""
    return (*FILES, *[EVENTS] * bool(location.events), *[MAP] * bool(location.frame))


def _mapped_sources(location: Location) -> list[MappedSource]:
    return [
        MappedSource(_plain(described), *source.estimate[:2], source.region.outlines_m())
        for described, source in zip(location.summary()["sources"], location.sources, strict=True)
    ]


def check_spared(folder: Path, inputs: Sequence[str | Path]) -> None:
    """Refuse to replace an input, or a table of the user's own that is called events.csv."""
    read = {Path(path).resolve() for path in inputs}
    for path in (folder / name for name in (*FILES, EVENTS) if (folder / name).is_file()):
        with path.open("rb") as file:
            is_foreign = path.name == EVENTS and not (
                (folder / SUMMARY).exists() and b"mass_kg" in file.readline()
            )
        if is_foreign or path.resolve() in read:
            raise UserError(f"{path} is no earlier result, and would be replaced. Choose another `out`.")


def save(folder: Path, location: Location, truth: Source | None, room: Room | None) -> None:
    from olfactbot.plots.location import draw_location

    write_table(folder / POSTERIOR, _sample_columns(location))
    write_table(folder / FIT, _fit_columns(location.fit))
    if location.events:
        write_table(folder / EVENTS, _event_columns(location))
    content: dict[str, Any] = {"format": FORMAT} | location.summary(truth)
    for described, source in zip(content["sources"], location.sources, strict=True):
        described["region_outlines_m"] = [line.round(4).tolist() for line in source.region.outlines_m()]
    content["region_outlines_m"] = content["sources"][0]["region_outlines_m"] if location.detected else []
    with atomic(folder / SUMMARY) as draft:
        draft.write_text(json.dumps(content, allow_nan=False) + "\n", encoding="utf-8")
    if location.frame:
        write_geojson(folder / MAP, location.frame, _mapped_sources(location))
    draw_location(folder / PICTURE, location, truth, room)
