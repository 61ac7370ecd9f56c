"""The options that `locate` and `network` share."""

import math
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from olfactbot.cli.console import note
from olfactbot.cli.flags import ALIASES, with_flags
from olfactbot.errors import UserError

if TYPE_CHECKING:
    from olfactbot.inference.location import Location
    from olfactbot.inference.source_estimate import Source
    from olfactbot.locating.site import Site
    from olfactbot.readings.columns import Given


def option(name: str, metavar: str, text: str, default: str | bool = False) -> Any:
    return typer.Option(name, metavar=metavar, help=text, show_default=default)


BoxText = Annotated[
    str | None,
    option(
        "--box", "XMIN,XMAX,YMIN,YMAX", "Where the source may be, in m.", "the site, or around the sensors"
    ),
]
BoxDegrees = Annotated[
    str | None, option("--box-deg", "SOUTH,NORTH,WEST,EAST", "The same in degrees, for positions in degrees.")
]
Heights = Annotated[
    str | None, option("--height", "LOW[,HIGH]", "The source's height in m.", "0,5 in the open")
]
SiteName = Annotated[str | None, option("--site", "SCENARIO", "The room or site, for the adjoint model.")]
Truth = Annotated[str | None, option("--truth", "X,Y[,Z,G_S]", "The real source, to score against.")]
TruthDegrees = Annotated[str | None, option("--truth-deg", "LAT,LON[,Z,G_S]", "The same in degrees.")]
Sensors = Annotated[Path | None, option("--sensors", "TABLE", "Each sensor's name, position and height.")]
Column = Annotated[str | None, option("--column", "NAME", "The column that holds the gas.")]
Gas = Annotated[str | None, option("--gas", "NAME", "The gas, if the column's name lacks it.")]
Unit = Annotated[str | None, option("--unit", "UNIT", "ppm, ppb, mg/m3 or ug/m3, if the name lacks it.")]
WindSpeed = Annotated[float | None, option("--wind-speed", "M_S", "One wind speed for all rows.")]
WindFrom = Annotated[float | None, option("--wind-from", "DEG", "Where it comes from, clockwise from north.")]
Stability = Annotated[str | None, option("--stability", "A-F", "A hint for the plume's widths.", "D")]
Temperature = Annotated[float | None, option("--temperature", "C", "The air's, in °C.", "20")]
Pressure = Annotated[float | None, option("--pressure", "KPA", "The air's, in kPa.", "101.325")]
Background = Annotated[float | None, option("--background", "LEVEL", "What clean air reads.", "estimated")]
Noise = Annotated[float | None, option("--noise", "SD", "A reading's scatter in clean air.", "estimated")]
Calibration = Annotated[
    Path | None, option("--calibration", "MODEL", "For raw readings: a file, or `shipped`.")
]
Missing = Annotated[list[str] | None, option("--missing", "VALUE", "A value that marks a gap, such as -999.")]
Columns = Annotated[
    list[str] | None, option("--map", "ROLE=COLUMN", "Names a column, as in wind_speed_mph=WS. Repeat it.")
]
Winds = Annotated[list[Path] | None, option("--winds", "LOG", "A log of the wind, joined by time.")]
Track = Annotated[list[Path] | None, option("--track", "GPS", "A moving sensor's positions, joined by time.")]
MaxGap = Annotated[
    float | None, option("--max-gap", "S", "The longest silence to bridge in a log.", "3 steps")
]
Timezone = Annotated[str | None, option("--timezone", "ZONE", "Of stamps with none, as in Europe/Berlin.")]
DateOrder = Annotated[str | None, option("--date-order", "dmy|mdy", "For dates such as 03/07/2031.")]
Origin = Annotated[str | None, option("--origin", "LAT,LON", "Where x = y = 0 is.", "amid the sensors")]
SensorHeight = Annotated[float | None, option("--sensor-height", "M", "One height above the ground for all.")]
GroundAltitude = Annotated[
    float | None, option("--ground-altitude", "M", "The ground's, to take from a column of altitudes.")
]
Candidates = Annotated[Path | None, option("--candidates", "TABLE", "Named places where a source may be.")]
Lag = Annotated[float | None, option("--lag", "SECONDS", "The time constant of slow sensors.", "estimated")]


def given(options: Mapping[str, Any]) -> "Given":
    """What a command's options, by their parameters' names, say about its tables."""
    from olfactbot.readings.columns import Given

    columns: dict[str, list[str]] = {}
    for entry in options["columns"] or ():
        role, _, name = entry.partition("=")
        if not name.strip():
            raise UserError(f"--map {entry}: write ROLE=COLUMN, as in time=Stamp or wind_speed_mph=WS.")
        columns.setdefault(role.strip(), []).append(name.strip())
    values = {field.name: options[ALIASES.get(field.name, field.name)] for field in fields(Given)}
    values |= {name: values[name] or None for name in ("winds", "track")}
    values |= {"missing": tuple(values["missing"] or ()), "origin": numbers(values["origin"], "--origin")}
    values["columns"] = columns or None
    return Given(**values)


def numbers(text: str | None, name: str) -> list[float] | None:
    from olfactbot.readings.columns import HIGHEST_VALUE

    if text is None:
        return None
    try:
        values = [float(part) for part in text.split(",")]
    except ValueError:
        values = [math.nan]
    if not all(abs(value) < HIGHEST_VALUE for value in values):
        raise UserError(f"{name} {text}: write numbers with commas between them, and points for decimals.")
    return values


def source(text: str | None, name: str = "--truth", place: str = "X,Y") -> "Source | None":
    from olfactbot.inference.source_estimate import Source

    if (values := numbers(text, name)) is None:
        return None
    if not 2 <= len(values) <= 4 or min(values[3:], default=1) <= 0:
        raise UserError(
            f"{name} {text}: write {place} or {place},Z or {place},Z,RATE, with a rate in g/s above 0."
        )
    return Source(*values)


def open_site(name: str | None, overrides: list[str] | None) -> "Site | None":
    if name is None:
        if overrides:
            raise UserError("--set changes the site's scenario. Name it with --site.")
        return None
    from olfactbot.locating.site import Site
    from olfactbot.scenarios.loading import parse_overrides

    return Site(name, parse_overrides(overrides))


def summary(location: "Location", truth: "Source | None") -> dict[str, Any]:
    warnings = {name: with_flags(text) for name, text in location.warnings.items()}
    return location.summary(truth) | {"warnings": warnings}


def tell_files(folder: Path, names: tuple[str, ...]) -> None:
    note(f"Wrote {', '.join(names)} in {folder}")
