"""The wind and the state of the air, from a table's columns or from what the user gives."""

import numpy as np

from olfactbot.arrays import Floats, Ints
from olfactbot.errors import UserError
from olfactbot.readings.columns import MG_M3, PPM, Given, gas_in
from olfactbot.readings.markers import find_marker, refusal
from olfactbot.readings.roles import Column, find, naming, within
from olfactbot.tables import Table
from olfactbot.tables.notices import say
from olfactbot.units import (
    ROOM_TEMPERATURE_C,
    SEA_LEVEL_KPA,
    gas_name,
    ppm_per_mg_m3,
)

CLASSES = {"": 3, **{letter: place for place, letter in enumerate("ABCDEF")}, "G": 5}
"""Pasquill's classes as numbers. A blank is neutral."""


def mg_m3_per_unit(table: Table, column: str, unit: str, given: Given) -> Floats:
    if unit in MG_M3:
        return np.full(len(table), MG_M3[unit])
    gas, wanted = gas_in(column), given.gas and gas_name(given.gas)
    if gas and wanted and gas != wanted:
        raise UserError(f"{table.path}: column '{column}' holds {gas}, not {wanted}. Leave out `gas`.")
    if not (gas := gas or wanted):
        raise UserError(f"{table.path}: which gas is in column '{column}'? Name it, as in `gas='methane'`.")
    warmth = None if given.temperature_c is not None else find(table, "temperature", given)
    weight = None if given.pressure_kpa is not None else find(table, "pressure", given)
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


def winds_m_s(table: Table, given: Given, needed: bool, only_wind: bool = False) -> np.ndarray | None:
    """Each row's wind as east plus i times north, with NaN where it lacks one.

    Args:
        table: It holds a speed and a direction, or the two components.
        given: Its wind overrules the table's.
        needed: If false, a table with no wind gives None.
        only_wind: Whether the table is an anemometer's, in which a plain `speed` is the wind's.
    """
    pace = way = None
    if given.wind_speed_m_s is None:
        pace = find(table, "wind_speed", given, "speed" * only_wind)
    if given.wind_from_deg is None:
        ways = find(table, "wind_from", given, "direction dir" * only_wind), find(table, "wind_to", given)
        way = min(filter(None, ways), key=lambda each: (not each.chosen, each.likely), default=None)
    stated = given.wind_speed_m_s is not None or given.wind_from_deg is not None
    sure = [each for each in (pace, way) if each and not each.likely and (each.unit or each is way)]
    if not stated and not any(each and each.chosen for each in (pace, way)):
        east = find(table, "wind_east", given)
        prefer = east and (east.chosen or len(sure) < 2)
        if prefer and (winds := components_m_s(table, "east", "north", given)) is not None:
            return winds
        if not needed and not sure and not (pace and way):
            return None
    speed = _quantity(table, pace, given.wind_speed_m_s, "`wind_speed_m_s`", (0, 100), "m/s")
    bearing = _quantity(table, way, given.wind_from_deg, "`wind_from_deg`", (-360, 360), "degrees")
    if speed is not None and bearing is not None:
        if pace and (row := find_marker(speed, repeats=False)) is not None:
            raise UserError(refusal(table, row, pace.name, speed[row], "wind speed"))
        if way:
            _check_compass(table, way, bearing)
        return speed * winds_towards(bearing) * (-1 if way and way.role == "wind_to" else 1)
    if speed is None and bearing is None:
        if (winds := components_m_s(table, "east", "north", given)) is not None:
            return winds
        if not needed:
            return None
    asks = ["its speed, as a column wind_speed_m_s or with `wind_speed_m_s`"] * (speed is None)
    asks += [
        "where it comes from, clockwise from north, as a column wind_from_deg or with `wind_from_deg`"
    ] * (bearing is None)
    raise UserError(f"{table.path}: what was the wind? Give {'; and '.join(asks)}.")


def components_m_s(table: Table, along: str, across: str, given: Given) -> np.ndarray | None:
    """One part of the wind plus i times another, from columns such as wind_east_m_s."""
    first, second = (
        _quantity(table, find(table, f"wind_{way}", given), None, "", (-100, 100), "m/s")
        for way in (along, across)
    )
    return None if first is None or second is None else first + 1j * second


def stability(table: Table, given: Given) -> Ints | None:
    column = None if given.stability is not None else find(table, "stability", given)
    if given.stability is None and not column:
        return None
    cells = table.text(column.name) if column else [given.stability or ""] * len(table)
    if unknown := next((cell for cell in dict.fromkeys(cells) if cell.upper() not in CLASSES), None):
        place = table.place(cells.index(unknown), column.name) if column else "`stability`"
        raise UserError(f"{place}: {unknown!r:.60} is not a stability class. Write a letter from A to F.")
    return np.array([CLASSES[cell.upper()] for cell in cells])


def _check_compass(table: Table, column: Column, bearings: Floats) -> None:
    """Refuse a direction whose name leaves its meaning open and whose values are not a compass's."""
    known = bearings[~np.isnan(bearings)]
    doubt = None
    if (
        not column.unit
        and (column.likely or column.chosen)
        and np.abs(known).max() < 6.3
        and (known % 1).any()
    ):
        doubt = "may be in radians"
    elif column.likely and known.min() < 0:
        doubt = "has negative angles, so it may not be a compass's"
    if doubt:
        raise UserError(
            f"{table.path}: column '{column.name}' {doubt}. If it is where the wind comes from, in degrees "
            f"clockwise from north, give {naming('wind_from_deg', column.name)}. If not, convert it."
        )
    if column.likely:
        say(
            f"{table.path}: took column '{column.name}' as where the wind comes from, in degrees clockwise "
            f"from north. If it is where the wind goes, give {naming('wind_to', column.name)}."
        )


def _quantity(
    table: Table,
    column: Column | None,
    value: float | None,
    option: str,
    limits: tuple[float, float],
    unit: str,
) -> Floats | None:
    """The option's value, or else the column's. None if neither has any."""
    low, high = limits
    if value is not None:
        if not low <= value <= high:
            raise UserError(f"{option} is {value:g}. Give {low:g} to {high:g} {unit}.")
        return np.full(len(table), value)
    if column is None:
        return None
    values = within(table, column, limits, unit, "Check the unit in the column's name")
    return None if np.isnan(values).all() else values


def _filled(values: Floats | None, usual: float) -> Floats | float:
    return usual if values is None else np.where(np.isnan(values), np.nanmedian(values), values)
