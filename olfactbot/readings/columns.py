"""What the user says about a table, and which of its columns hold a gas."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TypeAlias

from olfactbot.errors import UserError, suggest
from olfactbot.tables import Table, TableLike
from olfactbot.tables.cells import name_key
from olfactbot.units import (
    MOLAR_MASS_G_MOL,
    OTHER_NAMES,
    gas_name,
)

PPM = {"ppm": 1.0, "ppmv": 1.0, "ppb": 1e-3, "ppbv": 1e-3}
MG_M3 = {"mg_m3": 1.0, "ug_m3": 1e-3, "μg_m3": 1e-3}
GAS_WORDS = re.compile(f"_({'|'.join([*MOLAR_MASS_G_MOL, *OTHER_NAMES])})_")
SENSOR_COLUMNS = ("sensor", "sensor_id", "sensor_name", "station", "exposure")
FARTHEST_M, HIGHEST_VALUE = 1e8, 1e12
LONGEST_S = 86_400

Tables: TypeAlias = "TableLike | Sequence[TableLike]"


@dataclass(frozen=True)
class Given:
    """What the user says about a table. Each value stands in for its column."""

    sensors: "TableLike | None" = None
    """A table of the sensors' positions: a file or a DataFrame."""
    column: str | None = None
    gas: str | None = None
    unit: str | None = None
    wind_speed_m_s: float | None = None
    wind_from_deg: float | None = None
    stability: str | None = None
    temperature_c: float | None = None
    pressure_kpa: float | None = None
    background: float | None = None
    noise: float | None = None
    """The standard deviation of a reading in clean air. Like `background`, it is in the readings' unit."""
    calibration: str | PathLike[str] | None = None
    missing: tuple[str, ...] = ()
    columns: Mapping[str, str | Sequence[str]] | None = None
    """The column for a role, such as {"wind_speed_mph": "WS"}; or several, for tables that differ."""
    winds: "Tables | None" = None
    track: "Tables | None" = None
    """Like `winds`, logs that are joined to the readings by time."""
    max_gap_s: float | None = None
    timezone: str | None = None
    date_order: str | None = None
    origin: Sequence[float] | None = None
    """The latitude and longitude of x = y = 0."""
    sensor_height_m: float | None = None
    ground_altitude_m: float | None = None
    candidates: "TableLike | None" = None
    """A table of the places where a source may be."""
    lag_s: float | None = None
    """The time constant of slow sensors."""

    def __post_init__(self) -> None:
        for name, low, high, unit in (
            ("lag_s", 0, LONGEST_S, "s"),
            ("max_gap_s", 0, LONGEST_S, "s"),
            ("sensor_height_m", 0, 10_000, "m above the ground"),
            ("ground_altitude_m", -500, 9000, "m above the sea"),
        ):
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise UserError(f"`{name}` is {value:g}. Give {low} to {high:,} {unit}.")
        if self.date_order not in (None, "dmy", "mdy"):
            raise UserError(f"`date_order` is {self.date_order}. Give dmy (day first) or mdy (month first).")
        origin = (0, 0) if self.origin is None else self.origin
        if len(origin) != 2 or not (abs(origin[0]) <= 90 and abs(origin[1]) <= 180):
            raise UserError("`origin` needs a latitude from -90 to 90 and then a longitude from -180 to 180.")
        if not isinstance(self.columns or {}, Mapping):
            raise UserError('`columns` needs a column for each role, as in `columns={"time": "Stamp"}`.')
        if not abs(self.background or 0) < HIGHEST_VALUE:
            raise UserError(f"`background` is {self.background}. Give what the sensors read in clean air.")
        if not 0 <= (self.noise or 0) < HIGHEST_VALUE:
            raise UserError(f"`noise` is {self.noise}. Give a reading's standard deviation in clean air.")


def split_unit(name: str) -> tuple[str, str | None]:
    """A column's name without its unit of concentration, and that unit.

    >>> split_unit("SO2 (mg/m³)")
    ('so2', 'mg_m3')
    """
    key = name_key(name)
    unit = next((unit for unit in PPM | MG_M3 if f"_{key}".endswith(f"_{unit}")), None)
    return key.removesuffix(unit or "").rstrip("_"), unit


def gas_in(name: str) -> str | None:
    named = GAS_WORDS.search(f"_{name_key(name)}_")
    return gas_name(named[1]) if named else None


def sensor_columns(names: list[str], header: list[str]) -> dict[int, str]:
    """The column of each sensor that has one, by the sensor's position in `names`.

    >>> sensor_columns(["north", "south", "east"], ["time_s", "South (ppm)", "north_ch4_ppm"])
    {0: 'north_ch4_ppm', 1: 'South (ppm)'}
    """
    by_stem: dict[str, list[str]] = {}
    for column in header:
        stem = split_unit(column)[0].removesuffix("_response")
        for each in {stem, GAS_WORDS.sub("_", f"_{stem}_").strip("_")}:
            by_stem.setdefault(each, []).append(column)
    by_stem |= {name_key(column): [column] for column in header}
    found = {place: by_stem[name_key(name)] for place, name in enumerate(names) if name_key(name) in by_stem}
    if (twice := next((place for place in found if len(found[place]) > 1), None)) is not None:
        raise UserError(
            f"Both '{found[twice][0]}' and '{found[twice][1]}' may be sensor {names[twice]}. Keep one."
        )
    return {place: column for place, (column, *_) in found.items()}


def unit_of(table: Table, column: str, given: Given) -> str | None:
    unit, wanted = split_unit(column)[1], given.unit and name_key(given.unit)
    if wanted and wanted not in PPM | MG_M3:
        raise UserError(
            f"`unit` {given.unit} is not known. {suggest(wanted, ['ppm', 'ppb', 'mg/m3', 'ug/m3'])}"
        )
    if unit and wanted and unit != wanted:
        raise UserError(f"{table.path}: column '{column}' is not in {given.unit}. Leave out `unit`.")
    return unit or wanted or None
