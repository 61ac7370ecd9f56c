"""Which column holds which quantity, and in what unit: by the usual names, or as the user says."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.errors import UserError, suggest
from olfactbot.readings.columns import SENSOR_COLUMNS, Given
from olfactbot.tables import Table
from olfactbot.tables.cells import name_key
from olfactbot.tables.notices import say
from olfactbot.units import ZERO_CELSIUS_K


def _units(scales: Mapping[str, float]) -> dict[str, float]:
    return {unit: scale for spellings, scale in scales.items() for unit in spellings.split()}


METRES = _units({"m metres meters": 1, "cm": 0.01, "mm": 0.001, "km": 1000, "ft feet": 0.3048})
DEGREES = _units({"deg degree degrees °": 1})
NORTH = DEGREES | _units({"dd n north deg_n degrees_north": 1, "s south deg_s": -1})
EAST = DEGREES | _units({"dd e east deg_e degrees_east": 1, "w west deg_w": -1})
M_S = _units({"m_s mps ms m_s_1 ms_1 m_sec meters_second": 1, "km_h kmh kph km_hr": 1 / 3.6, "mph": 0.44704})
M_S |= _units({"kt knots kts kn": 1852 / 3600, "cm_s": 0.01, "ft_s": 0.3048})
CELSIUS = _units({"c degc deg_c k": 1, "f degf deg_f": 5 / 9})
CELSIUS_AT_ZERO = _units({"k": -ZERO_CELSIUS_K, "f degf deg_f": -160 / 9})
KPA = _units({"kpa": 1, "pa": 1e-3, "hpa mbar": 0.1})
SECONDS = _units({"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60, "h": 3600, "days": 86_400})
# Alone, these may be degrees from a map, or an accelerometer's axes.
AXIS = re.compile("[xyz](_end)?")


class Role(NamedTuple):
    stems: str
    """The names that say it, before any unit."""
    units: Mapping[str, float] = {}
    usual: str = ""
    """The unit of a column that states none. Without one, such a column is not used."""
    likely: str = ""
    """The names that probably mean it."""


ROLES = {
    "time": Role("", SECONDS),
    "date": Role(""),
    "sensor": Role(" ".join(SENSOR_COLUMNS)),
    "name": Role("name id label mast node device"),
    "gas": Role(""),
    "x": Role("x", METRES, "m"),
    "y": Role("y", METRES, "m"),
    "z": Role("z agl height_agl alt_agl altitude_agl height_above_ground", METRES, "m", "height"),
    "lat": Role("lat latitude gps_lat gps_latitude lat_start start_lat", NORTH, "deg"),
    "lon": Role("lon longitude lng long gps_lon gps_longitude lon_start start_lon", EAST, "deg"),
    "altitude": Role(
        "altitude alt elevation elev ele gps_alt gps_altitude alt_msl altitude_msl", METRES, "m"
    ),
    "x_end": Role("x_end", METRES, "m"),
    "y_end": Role("y_end", METRES, "m"),
    "z_end": Role("z_end", METRES, "m", "height_end end_height"),
    "lat_end": Role("lat_end latitude_end end_lat end_latitude", NORTH, "deg"),
    "lon_end": Role("lon_end longitude_end lng_end end_lon end_longitude", EAST, "deg"),
    "altitude_end": Role("altitude_end alt_end elevation_end", METRES, "m"),
    "radius": Role("radius", METRES, "m"),
    "wind_speed": Role("wind_speed", M_S, "m_s", "windspeed wind_spd wind_velocity wspd ws"),
    "wind_from": Role("wind_from", DEGREES, "deg", "wind_direction winddirection wind_dir winddir wdir wd"),
    "wind_to": Role("wind_to wind_towards", DEGREES, "deg"),
    "wind_east": Role("wind_east", M_S, "m_s"),
    "wind_north": Role("wind_north", M_S, "m_s"),
    "wind_forward": Role("wind_forward", M_S),
    "wind_left": Role("wind_left", M_S),
    "temperature": Role("temperature temp air_temperature air_temp", CELSIUS),
    "pressure": Role("pressure air_pressure", KPA),
    "stability": Role("stability"),
}


class Column(NamedTuple):
    role: str
    name: str
    """As the file spells it."""
    unit: str
    """Empty if nothing states it."""
    chosen: bool
    """Whether the user named it."""
    likely: bool = False
    """Whether its name only suggests its role."""

    def values(self, table: Table) -> Floats:
        """Its numbers in metres, degrees, m/s, °C or kPa. A unit that is assumed is said aloud."""
        role = ROLES[self.role]
        if not (unit := self.unit or role.usual):
            raise UserError(
                f"{table.path}: what unit is column '{self.name}' in? Say so, as in "
                f"{naming(f'{self.role}_{next(iter(role.units))}', self.name)}."
            )
        if not self.unit and unit != "deg":
            other = "mph" if role.units is M_S else "ft"
            say(
                f"{table.path}: took column '{self.name}' to be in {unit.replace('_', '/')}. If it is not, "
                f"give its unit, as in {naming(f'{self.role}_{other}', self.name)}."
            )
        shift = CELSIUS_AT_ZERO.get(unit, 0) if role.units is CELSIUS else 0
        return table.numbers([self.name])[:, 0] * role.units[unit] + shift


def naming(role: str, name: str = "COLUMN") -> str:
    """How a message tells the user to name a column."""
    return f'`columns={{"{role}": "{name}"}}`'


def chosen_columns(given: Given) -> list[Column]:
    """The columns that the user names, whichever tables they are in."""
    found = []
    for key, names in (given.columns or {}).items():
        role, unit = _role_and_unit(str(key))
        several = isinstance(names, list | tuple)
        found += [Column(role, str(name), unit, True) for name in (names if several else [names])]
    return found


def check_chosen(given: Given, tables: Sequence[Table]) -> None:
    """Refuse a named column that none of the tables has."""
    for column in chosen_columns(given):
        if not any(column.name in table for table in tables):
            names = [name for table in tables for name in table.names]
            raise UserError(
                f"`columns` names '{column.name}', which is not a column of "
                f"{' or '.join(str(table.path) for table in tables[:4])}. {suggest(column.name, names)}"
            )


def find(table: Table, role: str, given: Given, also: str = "") -> Column | None:
    """The column that has a role, if any does.

    Args:
        table: Where to look.
        role: One of ROLES.
        given: Its `columns` come before the usual names.
        also: More names that probably mean the role in this table.
    """
    chosen = [
        each._replace(name=table.name(each.name)) for each in chosen_columns(given) if each.name in table
    ]
    found = [each for each in chosen if each.role == role]
    if not found:
        taken = {each.name for each in chosen}
        usual = (
            each._replace(name=table.name(each.name)) for each in _by_name(tuple(table.names), role, also)
        )
        found = [each for each in usual if each.name not in taken]
    found = [_with_unit(table, each) for each in found]
    if not any(each.chosen for each in found):
        found = [each for each in found if each.unit or _needs_no_unit(each)]
        plain = [each for each in found if not each.likely and (each.unit or not ROLES[role].units)]
        found = plain[:1] or [each for each in found if not each.likely] or found
    if len({each.name for each in found}) > 1:
        raise UserError(
            f"{table.path}: both '{found[0].name}' and '{found[1].name}' may be the "
            f"{role.replace('_', ' ')}. Name one, as in {naming(role, found[0].name)}."
        )
    return found[0] if found else None


def within(table: Table, column: Column, limits: tuple[float, float], unit: str, cure: str) -> Floats:
    """A column's values, unless one is outside the limits."""
    values, (low, high) = column.values(table), limits
    for row in np.flatnonzero((values < low) | (values > high))[:1]:
        raise UserError(
            f"{table.place(row, column.name)}: {values[row]:g} {unit} is not within {low:g} to {high:g}. "
            f"{cure}; if the value marks a gap, name it with `missing`."
        )
    return values


def _role_and_unit(key: str) -> tuple[str, str]:
    known = {
        f"{stem}_{unit}".rstrip("_"): (name, unit)
        for name, role in ROLES.items()
        for stem in (name, *role.stems.split(), *role.likely.split())
        for unit in ("", *role.units)
    }
    if name_key(key) not in known:
        raise UserError(f"`columns` has no role '{key}'. {suggest(key, ROLES)}")
    return known[name_key(key)]


@lru_cache(256)
def _by_name(names: tuple[str, ...], role: str, also: str) -> list[Column]:
    keys, (stems, units, _, likely) = set(map(name_key, names)), ROLES[role]
    return [
        Column(role, key, unit, False, stem not in stems.split())
        for stem in f"{stems} {likely} {also}".split()
        for unit in (*units, "")
        if (key := f"{stem}_{unit}".rstrip("_")) in keys
    ]


def _needs_no_unit(column: Column) -> bool:
    role = ROLES[column.role]
    return not role.units or bool(role.usual and not AXIS.fullmatch(name_key(column.name)))


def _with_unit(table: Table, column: Column) -> Column:
    """With the unit that ends its name, or that stands under its name or in its cells."""
    role, unit = ROLES[column.role], column.unit
    if not role.units or column.role == "time" or (unit and role.units not in (NORTH, EAST)):
        return column
    if column.chosen and not unit:
        endings = [each for each in role.units if name_key(column.name).endswith(f"_{each}")]
        unit = max(endings, key=len, default="")
    # In 33.9 S, the cell's own letter is the sign.
    if (own := table.unit(column.name)) in role.units:
        return column._replace(unit=own if own not in DEGREES else unit or own)
    if own and not unit and _needs_no_unit(column):
        raise UserError(
            f"{table.path}: column '{column.name}' is in '{own}', which is not known. Convert it to "
            f"{next(iter(role.units)).replace('_', '/')}."
        )
    return column._replace(unit=unit)
