"""A box and a true source as the user gives them, in metres or in degrees, in the survey's metres."""

from collections.abc import Sequence

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.errors import UserError
from olfactbot.inference.source_estimate import Source
from olfactbot.io.coordinates import LocalFrame
from olfactbot.readings.columns import Given
from olfactbot.readings.places import REACH_M, too_far

FORMS = {"box": "SOUTH,NORTH,WEST,EAST", "truth": "LAT,LON[,Z,G_S]"}
LOOKALIKE_M = 2000.0
"""Metres that would lie this near the origin if they were degrees are taken for a mistake."""


def box_in_metres(
    box: Sequence[float] | None, box_deg: Sequence[float] | None, frame: LocalFrame | None, given: Given
) -> Sequence[float] | None:
    """The least and greatest x, then y, of whichever box is given.

    Args:
        box: The same, in the survey's frame.
        box_deg: The south, north, west and east edges. Across the date line, west is the larger number.
        frame: The survey's.
        given: Only an origin that the user chose gives metres a meaning among degrees.
    """
    _check_choice("box", box, box_deg, frame, given, slice(0, 4, 2))
    if box_deg is None:
        return box
    if len(box_deg) == 4 and frame:
        corners_m = _in_metres("box", frame, np.repeat(box_deg[:2], 2), np.tile(box_deg[2:], 2))
        if box_deg[0] < box_deg[1] and corners_m[0, 0] < corners_m[1, 0]:
            return np.column_stack([corners_m.min(axis=0), corners_m.max(axis=0)]).ravel().tolist()
    raise UserError(f"`box_deg` needs {FORMS['box']}: two latitudes and two longitudes, in that order.")


def true_source(
    truth: Sequence[float] | None, truth_deg: Sequence[float] | None, frame: LocalFrame | None, given: Given
) -> Source | None:
    """Whichever true source is given, in metres. `truth_deg` begins with its latitude and longitude."""
    _check_choice("truth", truth, truth_deg, frame, given, slice(2))
    if truth_deg is not None and frame:
        lat_deg, lon_deg, *rest = truth_deg
        return Source(
            *_in_metres("truth", frame, np.array([lat_deg]), np.array([lon_deg]))[0].tolist(), *rest
        )
    return None if truth is None else Source(*truth)


def _check_choice(
    name: str,
    metres: Sequence[float] | None,
    degrees: Sequence[float] | None,
    frame: LocalFrame | None,
    given: Given,
    corner: slice,
) -> None:
    if degrees is not None and metres is not None:
        raise UserError(f"Give `{name}` or `{name}_deg`, but not both.")
    if degrees is not None and not frame:
        raise UserError(
            f"`{name}_deg` is in degrees, but the positions are in metres. Give `{name}`, or the latitude "
            "and longitude of x = y = 0 with `origin`."
        )
    if metres is None or not frame:
        return
    if given.origin is None:
        raise UserError(
            f"`{name}` is in metres, but the positions are in degrees. Give `{name}_deg` as {FORMS[name]}; "
            "or say where x = y = 0 is with `origin`."
        )
    pair = np.array(metres[corner], float)
    if len(pair) == 2 and (pair % 1).any() and (frame.distance_m(pair, pair[::-1]) < LOOKALIKE_M).any():
        raise UserError(
            f"`{name}` is in metres, but these look like degrees. Give `{name}_deg` as {FORMS[name]}."
        )


def _in_metres(name: str, frame: LocalFrame, lat_deg: Floats, lon_deg: Floats) -> Floats:
    for at in np.flatnonzero(~(frame.distance_m(lat_deg, lon_deg) <= REACH_M))[:1]:
        raise UserError(f"`{name}_deg` needs {FORMS[name]}, and {too_far(frame, lat_deg[at], lon_deg[at])}")
    return frame.to_metres(lat_deg, lon_deg)
