"""A located source's summary, as lines for the terminal."""

import math
from typing import Any

MOST_EVENTS = 20


def report(found: dict[str, Any]) -> list[str]:
    """`found` is what `--json` prints."""
    basis, sources = f"{found['readings']:,} readings, {found['model']} model", found["sources"]
    if not sources:
        return _nothing(found, basis)
    lines = [f"{len(sources)} sources found" if len(sources) > 1 else "Source found"]
    lines[0] += f" ({basis}), with 90% intervals:"
    for number, source in enumerate(sources, 1):
        lines += [f"Source {number}"] * (len(sources) > 1) + _source(source, found["model"])
    if origin := found.get("origin"):
        lines.append(f"x and y are east and north of {origin['lat_deg']:.7f}, {origin['lon_deg']:.7f}.")
    lines += _events(found["events"])
    chains = (
        f"; R-hat {found['r_hat']:.2f}, {found['effective_samples']:,.0f} effective samples"
        if "r_hat" in found
        else ""
    )
    lines.append(f"The fit explains {max(found['explained'], 0):.0%} of the variance{chains}.")
    if "horizontal_m" in found:
        scores = (
            ("horizontal_m", "{:.3g} m across"),
            ("vertical_m", "{:.3g} m in height"),
            ("rate_ratio", "a factor of {:.2f} in rate"),
        )
        off = ", ".join(text.format(found[key]) for key, text in scores if found[key] is not None)
        lines.append(
            f"The truth is {'inside' if found['truth_in_region'] else 'outside'} the region: off by {off}."
        )
    return lines


def _nothing(found: dict[str, Any], basis: str) -> list[str]:
    if found["verdict"] == "inconclusive":
        return [f"Inconclusive: the readings neither show a source nor rule one out ({basis})."]
    lines = [f"No source detected ({basis})."]
    if limit_g_s := found.get("detection_limit_g_s"):
        share = found["seen_share"]
        lines.append(
            f"A steady source of {limit_g_s:.2g} g/s would have been seen, in {share:.0%} of the box."
        )
        lines += ["No sensor was downwind of the rest."] * (share < 0.995)
    return lines


def _source(source: dict[str, Any], model: str) -> list[str]:
    digits, lines = max(1, 1 - math.floor(math.log10(source["region_radius_m"] + 1e-6))), []
    for key, label, style, unit in (
        ("x_m", "x", f".{digits}f", "m"),
        ("y_m", "y", f".{digits}f", "m"),
        ("z_m", "height", f".{digits}f", "m"),
        ("rate_g_s", "rate", ".3g", "g/s"),
    ):
        if source[key] is None:
            needs = (
                "the room's airflow, from --site"
                if model == "room"
                else "--rise-speed, and readings with a unit"
            )
            lines.append(f"  {label:7}unknown: it needs {needs}")
        else:
            low, high = source["intervals"][key]
            lines.append(f"  {label:7}{source[key]:{style}} {unit}  ({low:{style}} to {high:{style}})")
    if "lat_deg" in source:
        lines.append(f"It is at latitude {source['lat_deg']:.6f}, longitude {source['lon_deg']:.6f}.")
    if chances := source.get("candidate_chances"):
        name = max(chances, key=chances.get)
        lines.append(f"The likeliest candidate is {name}, with a chance of {min(chances[name], 0.99):.0%}.")
    return [
        *lines,
        f"The 90% region is as large as a circle of radius {source['region_radius_m']:.{digits}f} m.",
    ]


def _events(events: list[dict[str, Any]]) -> list[str]:
    lines = []
    for event in events[:MOST_EVENTS]:
        start, end = (
            event[key].replace("T", " ") if key in event else f"{event[f'{key}_s']:,.0f} s"
            for key in ("start", "end")
        )
        lines.append(
            f"  source {event['source']}, {start} to {end}: {event['rate_g_s']:.3g} g/s, "
            f"{event['mass_kg']:.3g} kg"
        )
    lines += [f"  and {len(events) - MOST_EVENTS} more, in events.csv"] * (len(events) > MOST_EVENTS)
    return ["Events:", *lines] if lines else []
