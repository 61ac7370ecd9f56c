"""`locate` on real releases, with its defaults and given only the readings and the box. Needs OLFACTBOT_DATA.

Name any of prairie_grass, metec, chilbolton, ginninderra, orebro, drone, joined and building_wake to run only
those.
"""

import logging
import math
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from olfactbot.inference.source_estimate import Source
from olfactbot.locating.locate import locate
from olfactbot.scenarios import Scenario
from olfactbot.tables import read_table, write_table
from olfactbot.units import ppm_per_mg_m3

DATA = Path(os.environ["OLFACTBOT_DATA"])
METEC_AIR = {"pressure_kpa": 84.5, "temperature_c": 15}
CORNERS = ["x_min", "x_max", "y_min", "y_max"]


class Run(NamedTuple):
    name: str
    readings: Path | pd.DataFrame
    box: tuple[float, ...]
    sources: np.ndarray
    """Rows of x, y and g/s."""
    options: dict[str, Any]


def listed_runs(campaign: str) -> Iterator[Run]:
    folder = DATA / campaign
    boxes = {"orebro": (0, 6, 0, 5), "drone": (-0.2, 2.2, -0.2, 2.2)}
    options = {"metec": METEC_AIR, "orebro": {"sensors": folder / "sensors.csv", "heights_m": (0, 2.5)}}
    for name, rows in pd.read_csv(folder / "truth.csv", dtype={"run": str}).groupby("run", sort=False):
        sources = rows.reindex(columns=["x_m", "y_m", "rate_g_s"]).dropna(subset="x_m").to_numpy()
        box = boxes.get(campaign) or tuple(rows[CORNERS].iloc[0])
        yield Run(name, folder / f"{name}.csv", box, sources, options.get(campaign, {}))


def ginninderra_runs() -> Iterator[Run]:
    table = pd.read_csv(DATA / "ginninderra/readings.csv")
    for name in "on1", "on2", "off1", "off2":
        rows = table[table.run == name]
        sources = np.array([[-21.78, 21.09, rows.rate_g_s.mean()]])[: int("on" in name)]
        yield Run(name, rows.drop(columns=["run", "rate_g_s"]), (-80, 50, -70, 70), sources, {})


def scores(runs: Iterator[Run]) -> pd.DataFrame:
    """A row for each true source, scored against the nearest that was found."""
    rows = []
    for run in runs:
        began = time.process_time()
        found = locate(run.readings, run.box, **run.options)
        print(f"  {run.name}: {len(found.sources)} of {len(run.sources)}, {found.verdict},", end=" ")
        print(f"{time.process_time() - began:.1f} s", *found.warnings, *found.faults, end="")
        for *place_m, rate_g_s in run.sources if found.detected else []:
            nearest = min(found.sources, key=lambda each: math.dist(each.estimate[:2], place_m))
            low, ratio, high = np.percentile(nearest.samples[:, 3] / rate_g_s, [5, 50, 95])
            error_m, held = (
                math.dist(nearest.estimate[:2], place_m),
                nearest.region.holds(np.array(place_m))[0],
            )
            rate_held = low < 1 < high if np.isfinite(ratio) else np.nan
            rows.append([error_m, nearest.region.radius_m, ratio, max(ratio, 1 / ratio), held, rate_held])
            print(f"; {error_m:.2f} m{'' if held else ' outside'}, rate x{ratio:.2f}", end="")
        print(flush=True)
    return pd.DataFrame(
        rows, columns=["error", "radius", "ratio", "factor", "held", "rate_held"], dtype=float
    )


def show(name: str, rows: pd.DataFrame) -> None:
    usual = rows.median()
    print(
        f"{name}: medians {usual.error:.2f} m, radius {usual.radius:.2f} m, rate x{usual.ratio:.2f} (off by",
        f"x{usual.factor:.2f}); regions held {rows.held.sum():.0f} of {len(rows)},",
        f"rates' intervals {rows.rate_held.sum():.0f} of {rows.rate_held.count()}",
    )


def joined() -> None:
    """METEC's runs in one frame. An event is right if it is within 10 m, and shares 80% of the time."""
    tables, releases = [], []
    for run in listed_runs("metec"):
        table, corner_m = pd.read_csv(run.readings, parse_dates=["time_utc"]), np.array(run.box[::2])
        table[["x_m", "y_m"]] -= corner_m
        tables.append(table)
        releases.append((run.sources[0] - [*corner_m, 0], table.time_utc.min(), table.time_utc.max()))
    began = time.process_time()
    found, right = locate(pd.concat(tables), (0, 140, 0, 100), **METEC_AIR), 0
    for source, *span in releases:
        start_s, end_s = ((each - found.epoch).total_seconds() for each in span)
        for number, event in found.events:
            common_s = min(end_s, event.end_s) - max(start_s, event.start_s)
            if common_s > 0.8 * max(end_s - start_s, event.end_s - event.start_s):
                error_m = math.dist(found.sources[number - 1].estimate[:2], source[:2])
                right += error_m < 10
                print(f"  {span[0]:%d %H:%M}: {error_m:.1f} m, rate x{event.rate_g_s / source[2]:.2f}")
    print(f"  {right} right of {len(found.events)} events, from {len(found.sources)} sources,", end=" ")
    print(f"in {time.process_time() - began:.0f} s")


def building_wake() -> None:
    rows = read_table(DATA / "building_wake/inflow.csv").numbers(["z_m", "u_m_s", "k_m2_s2"]).tolist()
    levels = [{"z_m": z, "speed_m_s": u, "k_m2_s2": k} for z, u, k in rows]
    # Rooms start at the origin, so everything moves by this much.
    shift_m = np.array([0.25, 0.25, 0])
    building = {"low_m": (0.15, 0.2, 0), "high_m": (0.25, 0.3, 0.2)}
    site = Scenario.model_validate(
        {
            "room": {"size_m": (0.7, 0.5, 0.35), "outdoors": True, "boxes": [building]},
            "airflow": {
                "cell_m": 0.025,
                "wall_cell_m": 0.0125,
                "profile": {"levels": levels, "roughness_m": 0.004},
            },
            "sources": [],
        }
    )
    table = read_table(DATA / "building_wake/readings.csv")
    points_m = table.numbers(["x_m", "y_m", "z_m"]) + shift_m
    truth = Source(0.3, 0.25, 0, 5.83 / ppm_per_mg_m3("ethylene") / 1000)
    with TemporaryDirectory() as folder:
        columns = dict(zip(("x_m", "y_m", "z_m"), points_m.T, strict=True)) | {
            "c2h4_ppm": table.text("c2h4_ppm")
        }
        write_table(path := Path(folder, "wake.csv"), columns)
        print(" ", locate(path, site=site).summary(truth))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    pooled, others = [], {"joined": joined, "building_wake": building_wake}
    for name in sys.argv[1:] or [
        "prairie_grass",
        "metec",
        "chilbolton",
        "ginninderra",
        "orebro",
        "drone",
        *others,
    ]:
        print(name, flush=True)
        if name in others:
            others[name]()
        else:
            pooled.append(scores(ginninderra_runs() if name == "ginninderra" else listed_runs(name)))
            show(name, pooled[-1])
        if name == "prairie_grass":
            classes = [pd.read_csv(run.readings).stability[0] for run in listed_runs(name)]
            print("  median errors by class:", pooled[-1].error.groupby(classes).median().round(1).to_dict())
    if len(pooled) > 1:
        show("pooled", pd.concat(pooled))
