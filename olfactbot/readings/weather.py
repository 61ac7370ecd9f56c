"""The wind and the state of the air, from a table's columns or from what the user gives."""

from collections.abc import Mapping

import numpy as np

from olfactbot.arrays import Floats, Ints
from olfactbot.errors import UserError
from olfactbot.readings.columns import MG_M3, PPM, Given, gas_in
from olfactbot.tables import Table
from olfactbot.tables.notices import say
from olfactbot.units import (
    ROOM_TEMPERATURE_C,
    SEA_LEVEL_KPA,
    ZERO_CELSIUS_K,
    gas_name,
    ppm_per_mg_m3,
)

M_S = {"m_s": 1.0, "mps": 1.0, "km_h": 1 / 3.6, "mph": 0.44704, "kt": 1852 / 3600, "knots": 1852 / 3600}
KPA = {"kpa": 1.0, "pa": 1e-3, "hpa": 0.1, "mbar": 0.1}
CELSIUS = {"c": (1.0, 0.0), "k": (1.0, -ZERO_CELSIUS_K), "f": (5 / 9, -160 / 9)}


def mg_m3_per_unit(table: Table, column: str, unit: str, given: Given) -> Floats:
    if unit in MG_M3:
        return np.full(len(table), MG_M3[unit])
    gas, wanted = gas_in(column), given.gas and gas_name(given.gas)
    if gas and wanted and gas != wanted:
        raise UserError(f"{table.path}: column '{column}' holds {gas}, not {wanted}. Leave out `gas`.")
    if not (gas := gas or wanted):
        raise UserError(f"{table.path}: which gas is in column '{column}'? Name it, as in `gas='methane'`.")
    warmth = {
        f"{stem}_{suffix}": rule
        for stem in ("temperature", "temp", "air_temperature")
        for suffix, rule in CELSIUS.items()
    }
    weight = {
        f"{stem}_{suffix}": (kpa, 0.0) for stem in ("pressure", "air_pressure") for suffix, kpa in KPA.items()
    }
    celsius = _quantity(table, warmth, given.temperature_c, "`temperature_c`", (-90, 100), "°C")
    kpa = _quantity(table, weight, given.pressure_kpa, "`pressure_kpa`", (30, 120), "kPa")
    assumed = [f"{ROOM_TEMPERATURE_C:g} °C (`temperature_c`)"] * (celsius is None)
    if assumed := assumed + [f"{SEA_LEVEL_KPA:g} kPa (`pressure_kpa`)"] * (kpa is None):
        say(f"{table.path}: took the air to be at {' and '.join(assumed)}. Only the rate depends on it.")
    per_mg_m3 = ppm_per_mg_m3(gas, _filled(celsius, ROOM_TEMPERATURE_C), _filled(kpa, SEA_LEVEL_KPA))  # type: ignore[arg-type]
    return np.full(len(table), PPM[unit]) / per_mg_m3


def winds_towards(from_deg: Floats) -> np.ndarray:
    """Unit vectors, east plus i times north, of winds that come from these compass bearings."""
    return -1j * np.exp(-1j * np.radians(from_deg))


def winds_m_s(table: Table, given: Given, needed: bool) -> np.ndarray | None:
    """NaN in a row that lacks it."""
    speeds = {f"wind_speed_{suffix}": (m_s, 0.0) for suffix, m_s in M_S.items()}
    speed = _quantity(table, speeds, given.wind_speed_m_s, "`wind_speed_m_s`", (0, 100), "m/s")
    bearings = {"wind_from_deg": (1.0, 0.0), "wind_from": (1.0, 0.0)}
    bearing = _quantity(table, bearings, given.wind_from_deg, "`wind_from_deg`", (-360, 360), "degrees")
    if speed is not None and bearing is not None:
        return speed * winds_towards(bearing)
    if speed is None and bearing is None:
        if (winds := components_m_s(table, "east", "north")) is not None:
            return winds
        if not needed:
            return None
    asks = ["its speed, as a column wind_speed_m_s or with `wind_speed_m_s`"] * (speed is None)
    asks += [
        "where it comes from, clockwise from north, as a column wind_from_deg or with `wind_from_deg`"
    ] * (bearing is None)
    raise UserError(f"{table.path}: what was the wind? Give {'; and '.join(asks)}.")


def components_m_s(table: Table, along: str, across: str) -> np.ndarray | None:
    """One part of the wind plus i times another, from columns such as wind_east_m_s."""
    first, second = (
        _quantity(table, {f"wind_{way}_m_s": (1.0, 0.0)}, None, "", (-100, 100), "m/s")
        for way in (along, across)
    )
    return None if first is None or second is None else first + 1j * second


def stability(table: Table, given: Given) -> Ints | None:
    if given.stability is None and "stability" not in table:
        return None
    cells = table.text("stability") if given.stability is None else [given.stability] * len(table)
    classes = {"": 3, **{letter: place for place, letter in enumerate("ABCDEF")}, "G": 5}
    if unknown := next((cell for cell in dict.fromkeys(cells) if cell.upper() not in classes), None):
        place = table.place(cells.index(unknown), "stability") if given.stability is None else "`stability`"
        raise UserError(f"{place}: {unknown!r:.60} is not a stability class. Write a letter from A to F.")
    return np.array([classes[cell.upper()] for cell in cells])


def _quantity(
    table: Table,
    columns: Mapping[str, tuple[float, float]],
    value: float | None,
    option: str,
    limits: tuple[float, float],
    unit: str,
) -> Floats | None:
    """The option's value, or else that of the first of `columns`, each of which has a scale and a shift."""
    low, high = limits
    if value is not None:
        if not low <= value <= high:
            raise UserError(f"{option} is {value:g}. Give {low:g} to {high:g} {unit}.")
        return np.full(len(table), value)
    if (name := next((name for name in columns if name in table), None)) is None:
        return None
    values = table.numbers([name])[:, 0] * columns[name][0] + columns[name][1]
    if len(wrong := np.flatnonzero((values < low) | (values > high))):
        raise UserError(
            f"{table.place(wrong[0], name)}: {values[wrong[0]]:g} {unit} is not within {low:g} to {high:g}. "
            "Check the unit in the column's name; if the value marks a gap, name it with `missing`."
        )
    return None if np.isnan(values).all() else values


def _filled(values: Floats | None, usual: float) -> Floats | float:
    return usual if values is None else np.where(np.isnan(values), np.nanmedian(values), values)
