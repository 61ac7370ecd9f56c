"""Sources and their regions as GeoJSON (RFC 7946), which any map program opens."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.files import atomic
from olfactbot.inference.location import without_nan
from olfactbot.io.coordinates import LocalFrame, nearest_turn

DECIMALS = 8
"""About a millimetre."""


class MappedSource(NamedTuple):
    properties: Mapping[str, Any]
    x_m: float
    y_m: float
    outlines_m: Sequence[Floats]
    """Closed lines around each piece of its region and each hole, in any order and running either way."""


def write_geojson(
    path: Path, frame: LocalFrame, sources: Sequence[tuple[Mapping[str, Any], float, float, Sequence[Floats]]]
) -> None:
    """Write a Point for each source, and a Polygon or MultiPolygon for its region.

    Args:
        path: The file to write.
        frame: Where on Earth the metres are.
        sources: Each as a MappedSource or a plain tuple. Both of its features have its properties, with
            `source`, its number from 1, and `feature`, which is "source" or "region".
    """
    features = []
    for number, (properties, x_m, y_m, outlines_m) in enumerate(sources, 1):
        point = {"type": "Point", "coordinates": frame.to_degrees([x_m, y_m])[::-1].round(DECIMALS).tolist()}
        for kind, geometry in ("source", point), ("region", _region(frame, outlines_m)):
            own = without_nan({"source": number, "feature": kind, **properties})
            features += [{"type": "Feature", "geometry": geometry, "properties": own}] * bool(geometry)
    with atomic(path) as draft:
        content = {"type": "FeatureCollection", "features": features}
        draft.write_text(json.dumps(content, allow_nan=False) + "\n", encoding="utf-8")


def _region(frame: LocalFrame, outlines_m: Sequence[Floats]) -> dict[str, Any] | None:
    """A region that straddles the date line is cut there, or maps would draw it around the world."""
    rings = []
    for line_m in outlines_m:
        lat_deg, lon_deg = frame.to_degrees(np.vstack([line_m, line_m[:1]])).T
        rings.append(np.column_stack([nearest_turn(lon_deg, frame.lon_deg), lat_deg]))
    rings = [ring for polygon in _polygons(rings) for ring in polygon]
    edge_deg, polygons = np.copysign(180.0, frame.lon_deg), []
    for side in -1, 1:
        turn = np.array([2 * edge_deg * (side * edge_deg > 0), 0])
        polygons += _polygons([(ring - turn).round(DECIMALS) for ring in _cut(rings, edge_deg, side)])
    shapes = [[ring.tolist() for ring in polygon] for polygon in polygons]
    if len(shapes) == 1:
        return {"type": "Polygon", "coordinates": shapes[0]}
    return {"type": "MultiPolygon", "coordinates": shapes} if shapes else None


def _polygons(rings: Sequence[Floats]) -> list[list[Floats]]:
    """Each outer ring, anticlockwise, followed by its holes, clockwise."""
    from matplotlib.path import Path as Outline

    rings = [ring[np.r_[True, np.diff(ring, axis=0).any(axis=1)]] for ring in rings]
    rings = sorted(
        (ring for ring in rings if len(ring) > 3 and _area(ring)), key=lambda ring: -abs(_area(ring))
    )
    polygons: dict[int, list[Floats]] = {}
    for number, ring in enumerate(rings):
        around = [outer for outer in range(number) if Outline(rings[outer]).contains_point(ring[0])]
        is_hole = len(around) % 2 == 1
        wound = ring if (_area(ring) < 0) == is_hole else ring[::-1]
        polygons.setdefault(around[-1] if is_hole else number, []).append(wound)
    return list(polygons.values())


def _area(ring: Floats) -> float:
    """Positive if it runs anticlockwise."""
    x, y = (ring - ring[0]).T
    return float(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2


def _cut(rings: Sequence[Floats], edge_deg: float, side: int) -> list[Floats]:
    """The rings of what lies west (-1) or east (1) of a meridian. They must be wound as `_polygons` does."""

    def crossing(one: Floats, other: Floats) -> Floats:
        return np.array([edge_deg, one[1] + (other - one)[1] * (edge_deg - one[0]) / (other - one)[0]])

    whole, arcs = [], []
    for ring in rings:
        if (inside := side * (ring[:-1, 0] - edge_deg) > 0).all():
            whole.append(ring)
            continue
        order = np.r_[np.roll(np.arange(len(inside)), -inside.argmin()), inside.argmin()]
        ring, changes = ring[order], np.flatnonzero(np.diff(inside[order])) + 1
        for start, end in changes.reshape(-1, 2):
            ends = crossing(*ring[start - 1 : start + 1]), crossing(*ring[end - 1 : end + 1])
            arcs.append(np.vstack([ends[0], ring[start:end], ends[1]]))
    # Along the meridian, the n-th way out leads to the n-th way in.
    outs, ins = (np.argsort([arc[end, 1] for arc in arcs]).tolist() for end in (-1, 0))
    following = dict(zip(outs, ins, strict=True))
    while following:
        at, chain = next(iter(following)), []
        while at in following:
            chain.append(arcs[at])
            at = following.pop(at)
        whole.append(np.vstack([*chain, chain[0][:1]]))
    return whole
