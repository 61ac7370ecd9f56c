"""What a table's columns mean. Each carries its unit in its name, and none is guessed."""

import re
from dataclasses import dataclass
from os import PathLike

import numpy as np

from olfactbot.arrays import Floats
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

    def __post_init__(self) -> None:
        if not abs(self.background or 0) < HIGHEST_VALUE:
            raise UserError(f"`background` is {self.background}. Give what the sensors read in clean air.")
        if not 0 <= (self.noise or 0) < HIGHEST_VALUE:
            raise UserError(f"`noise` is {self.noise}. Give a reading's standard deviation in clean air.")


def first_of(table: Table, names: tuple[str, ...]) -> str | None:
    return next((table.name(name) for name in names if name in table), None)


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


def positions_m(table: Table, flat: bool) -> tuple[Floats, Floats]:
    """Each row's point and the far end of its beam. A `flat` model needs no heights."""
    needed = ["x_m", "y_m", *["z_m"] * (not flat or "z_m" in table)]
    if lacking := [name for name in needed if name not in table]:
        raise UserError(
            f"{table.path} has no column {lacking[0]}. Give positions in metres as x_m (east), y_m (north) "
            "and z_m (above the ground), here or in a table named by `sensors`."
        )
    points = np.zeros((len(table), 3))
    points[:, : len(needed)] = table.numbers(needed)
    ends = points.copy()
    if "x_end_m" in table or "y_end_m" in table:
        names = ["x_end_m", "y_end_m", *["z_end_m"] * ("z_end_m" in table)]
        far = table.numbers(names)
        if len(halves := np.flatnonzero(np.isnan(far[:, 0]) != np.isnan(far[:, 1]))):
            raise UserError(f"{table.place(halves[0], 'x_end_m')}: a beam needs both x_end_m and y_end_m.")
        ends[:, : len(names)] = np.where(np.isnan(far), points[:, : len(names)], far)
    if len(far_off := np.flatnonzero((np.abs(np.hstack([points, ends])) > FARTHEST_M).any(axis=1))):
        raise UserError(f"{table.place(far_off[0], 'x_m')}: this position is not on Earth. Give metres.")
    return points, ends
