"""A table's positions, in metres or in degrees, as metres in one frame."""

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.errors import UserError
from olfactbot.io.coordinates import LocalFrame
from olfactbot.readings.columns import FARTHEST_M, Given
from olfactbot.readings.roles import Column, find, naming, within
from olfactbot.tables import Table
from olfactbot.tables.notices import say

REACH_M = 50_000.0
"""No survey reaches further from its origin."""
TALLEST_M = 30.0
"""A GPS receiver's `height` is above the sea. One that never comes lower than this is in doubt."""


def frame_of(table: Table, given: Given) -> LocalFrame | None:
    """The frame at the given origin, or else amid the table's degrees. None if it is in metres."""
    if given.origin is not None:
        return LocalFrame(*map(float, given.origin))
    if (pair := _pair(table, given))[0].role == "x":
        return None
    degrees = _degrees(table, pair)
    if not (fixed := ~np.isnan(degrees).any(axis=1)).any():
        raise UserError(f"{table.path}: no row has a latitude and longitude other than 0, 0. Add them.")
    return LocalFrame.amid(*degrees[fixed].T)


def positions_m(
    table: Table, given: Given, frame: LocalFrame | None, no_height_m: float | None = None
) -> tuple[Floats, Floats]:
    """Each row's point and the far end of its beam, with NaN where it has no position.

    Args:
        table: Its positions may be in metres or in degrees.
        given: Names columns, and gives the origin and heights.
        frame: The survey's, or None if that is in metres.
        no_height_m: The height to take if the table has none. By default, it must have one.
    """
    pair = _pair(table, given)
    if (pair[0].role == "lat") != (frame is not None) and given.origin is None:
        own, other = ("metres", "degrees") if frame else ("degrees", "metres")
        raise UserError(
            f"{table.path} has positions in {own}, but the others are in {other}. Give all in one way, or "
            "give the latitude and longitude of x = y = 0 with `origin`."
        )
    heights_m = _heights_m(table, given, "", frame is not None)
    if heights_m is None and no_height_m is None:
        raise UserError(_no_height(table, given))
    points = np.empty((len(table), 3))
    points[:, :2], points[:, 2] = (
        _level_m(table, pair, frame),
        no_height_m if heights_m is None else heights_m,
    )
    ends = points.copy()
    if far := _far_pair(table, given, pair):
        far_m, heights_m = _level_m(table, far, frame), _heights_m(table, given, "_end", frame is not None)
        ends[:, :2] = np.where(np.isnan(far_m), points[:, :2], far_m)
        if heights_m is not None:
            ends[:, 2] = np.where(np.isnan(heights_m), points[:, 2], heights_m)
    if len(far_off := np.flatnonzero((np.abs(np.hstack([points, ends])) > FARTHEST_M).any(axis=1))):
        raise UserError(
            f"{table.place(far_off[0], pair[0].name)}: this position is not on Earth. Give metres."
        )
    return points, ends


def too_far(frame: LocalFrame, lat_deg: float, lon_deg: float) -> str:
    """What is wrong with a place that is beyond the frame's reach."""
    swapped = frame.distance_m(lon_deg, lat_deg) <= REACH_M
    cure = "Latitude and longitude seem to be swapped." if swapped else "Check its digits and its signs."
    km = frame.distance_m(lat_deg, lon_deg) / 1000
    return f"latitude {lat_deg:.6f}, longitude {lon_deg:.6f} is {km:,.0f} km from the origin, {frame}. {cure}"


def _pair(table: Table, given: Given) -> list[Column]:
    """The columns of x and y, or else of latitude and longitude; first of all, those that the user names."""
    metres = [each for role in ("x", "y") if (each := find(table, role, given))]
    named = any(role.lower().startswith(("lat", "lon", "lng")) for role in given.columns or ())
    if len(metres) == 2 and not named:
        return metres
    degrees = [each for role in ("lat", "lon") if (each := find(table, role, given))]
    chosen = [pair for pair in (metres, degrees) if any(each.chosen for each in pair)]
    pair = chosen[0] if chosen else max(metres, degrees, key=len)
    if len(pair) < 2:
        lacking = {"x": "y_m", "lat": "lon", "lon": "lat"}.get(pair[0].role, "x_m") if pair else "x_m"
        raise UserError(
            f"{table.path} has no column {lacking}. Give positions as x_m (east) and y_m (north), or as lat "
            f"and lon: here, or in a table named by `sensors` or `track`. If the column has another name, "
            f"give {naming(lacking)}."
        )
    return pair


def _far_pair(table: Table, given: Given, near: list[Column]) -> list[Column]:
    """The columns of the beams' far ends, if there are any."""
    wanted = [f"{each.role}_end" for each in near]
    found = {role: find(table, role, given) for role in ("x_end", "y_end", "lat_end", "lon_end")}
    far = [column for role in wanted if (column := found[role])]
    both = f"a beam needs both {' and '.join(role + '_m' * (role[0] in 'xy') for role in wanted)}."
    if len(far) < 2 and any(found.values()):
        raise UserError(f"{table.path}: {both}")
    if far:
        blank = np.isnan(table.numbers([column.name for column in far]))
        for row in np.flatnonzero(blank[:, 0] != blank[:, 1])[:1]:
            raise UserError(f"{table.place(row, far[0].name)}: {both}")
    return far


def _degrees(table: Table, pair: list[Column]) -> Floats:
    cure = "Give decimal degrees, and check that latitude and longitude are not swapped"
    limits = (-90, 90), (-180, 360)
    degrees = np.column_stack(
        [within(table, column, span, "degrees", cure) for column, span in zip(pair, limits, strict=True)]
    )
    # A receiver with no fix writes zeros.
    degrees[(degrees == 0).all(axis=1)] = np.nan
    return degrees


def _level_m(table: Table, pair: list[Column], frame: LocalFrame | None) -> Floats:
    if pair[0].role.startswith("x"):
        return np.column_stack([column.values(table) for column in pair])
    assert frame
    degrees = _degrees(table, pair)
    for row in np.flatnonzero(frame.distance_m(*degrees.T) > REACH_M)[:1]:
        raise UserError(f"{table.place(row, pair[0].name)}: {too_far(frame, *degrees[row])}")
    return frame.to_metres(*degrees.T)


def _heights_m(table: Table, given: Given, end: str, on_earth: bool) -> Floats | None:
    """Above the ground. `end` is "_end" for the far end of a beam."""
    if given.sensor_height_m is not None:
        return np.full(len(table), given.sensor_height_m)
    if given.ground_altitude_m is not None and (altitude := find(table, f"altitude{end}", given)):
        heights_m = altitude.values(table) - given.ground_altitude_m
        for row in np.flatnonzero(heights_m < 0)[:1]:
            raise UserError(
                f"{table.place(row, altitude.name)}: this is {-heights_m[row]:.3g} m below the ground. Lower "
                "`ground_altitude_m`; or, if the altitudes are too rough, give `sensor_height_m`."
            )
        return heights_m
    if not (column := find(table, f"z{end}", given)):
        return None
    heights_m = column.values(table)
    if column.likely and on_earth:
        if TALLEST_M < (lowest_m := np.nanmin(heights_m, initial=np.inf)) < np.inf:
            raise UserError(
                f"{table.path}: column '{column.name}' is never below {lowest_m:g} m, so it may be above the "
                f"sea. If so, give {naming(f'altitude{end}', column.name)} and `ground_altitude_m`. If it is "
                f"above the ground, give {naming(f'z{end}', column.name)}."
            )
        say(f"{table.path}: took column '{column.name}' as height above the ground, not above the sea.")
    return heights_m


def _no_height(table: Table, given: Given) -> str:
    if altitude := find(table, "altitude", given):
        return (
            f"{table.path}: column '{altitude.name}' seems to be above the sea, and heights above the ground "
            "are needed. Give the ground's altitude with `ground_altitude_m`, or one height with "
            f"`sensor_height_m`. If the column is above the ground, give {naming('z', altitude.name)}."
        )
    return (
        f"{table.path} has no column z_m, the height above the ground. Add it, name it with {naming('z_m')}, "
        "or give one for all with `sensor_height_m`."
    )
