"""`locate` on real releases, with its defaults and given only the readings and the box. Needs OLFACTBOT_DATA.

Name any of prairie_grass, metec, ginninderra, no_source and building_wake to run only those.
"""

import logging
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from olfactbot.inference.source_estimate import Source
from olfactbot.locating.locate import locate
from olfactbot.scenarios import Scenario
from olfactbot.tables import Table, read_table, write_table
from olfactbot.units import ppm_per_mg_m3

DATA = Path(os.environ["OLFACTBOT_DATA"])
GINNINDERRA_BOX, METEC_BOX = (-80, 50, -70, 70), (-70, 70, -50, 50)
Run = tuple[Path, tuple[float, ...], Source]


def listed_runs(name: str) -> Iterator[Run]:
    columns = ["run", "x_m", "y_m", "rate_g_s", "x_min", "x_max", "y_min", "y_max"]
    for run, x_m, y_m, rate_g_s, *box in read_table(DATA / name / "truth.csv").numbers(columns).tolist():
        yield DATA / name / f"{run:.0f}.csv", tuple(box), Source(x_m, y_m, rate_g_s=rate_g_s)


def part(table: Table, keep: np.ndarray, path: Path) -> Path:
    """Some rows, without the columns that hold the truth."""
    chosen = table.select(keep)
    write_table(path, {name: chosen.text(name) for name in table.names if name not in ("run", "rate_g_s")})
    return path


def ginninderra_runs(names: tuple[str, ...], folder: Path) -> Iterator[Run]:
    table = read_table(DATA / "ginninderra/readings.csv")
    for name in names:
        keep = np.array(table.text("run")) == name
        truth = Source(-21.78, 21.09, 0.3, float(table.numbers(["rate_g_s"])[keep].mean()))
        yield part(table, keep, folder / f"{name}.csv"), GINNINDERRA_BOX, truth


def scores(runs: Iterator[Run]) -> np.ndarray:
    rows = []
    for path, box, truth in runs:
        began = time.process_time()
        found = locate(path, box)
        seconds, errors = time.process_time() - began, found.errors(truth)
        held = found.region.holds(np.array(truth[:2]))[0]
        assert found.chains
        rows.append(
            [
                errors.horizontal_m,
                errors.rate_ratio,
                found.region.radius_m,
                seconds,
                held,
                found.detected,
                found.chains.converged,
            ]
        )
        print(
            f"  {path.stem}: {errors.horizontal_m:.1f} m, "
            f"rate x{found.estimate.rate_g_s / truth.rate_g_s:.2f}, "
            f"radius {found.region.radius_m:.1f} m, {seconds:.1f} s, log odds {found.log_odds:.1f}",
            *["outside"] * (not held),
            *found.warnings,
            flush=True,
        )
    return np.array(rows)


def show(name: str, rows: np.ndarray) -> None:
    (error_m, factor, radius_m, seconds), counts = np.median(rows[:, :4], axis=0), rows[:, 4:].sum(axis=0)
    print(
        f"{name}: medians {error_m:.1f} m, rate x{factor:.2f}, radius {radius_m:.1f} m, {seconds:.1f} s;",
        end=" ",
    )
    print("of {} runs, {:.0f} held, {:.0f} detected, {:.0f} converged".format(len(rows), *counts))


def no_source(folder: Path) -> None:
    table = read_table(DATA / "metec/no_release.csv")
    times = table.times("time_utc")
    hours = (times - times.min()) / np.timedelta64(1, "h")
    runs = [(path, box) for path, box, _ in ginninderra_runs(("off1", "off2"), folder)]
    runs += [(table.path, METEC_BOX)]
    for start in range(0, 20, 4):
        keep = (start <= hours) & (hours < start + 4)
        runs.append((part(table, keep, folder / f"no_release hours {start}-{start + 4}.csv"), METEC_BOX))
    for path, box in runs:
        found = locate(path, box)
        what = (
            "({:.1f}, {:.1f}), {:.1f} m up, {:.3f} g/s".format(*found.estimate)
            if found.detected
            else "nothing"
        )
        print(
            f"  {path.stem}: {what}; log odds {found.log_odds:.1f}, explained {found.fit.explained:.2f}",
            *found.warnings,
            flush=True,
        )
    for path in table.path, DATA / "metec/20220511006.csv":
        south_east(read_table(path))


def south_east(table: Table) -> None:
    """How often that sensor reads 1 ppm high, in winds from the pad that lies nearest to it."""
    table = table.select(np.array(table.text("sensor")) == "SE")
    (ppm, from_deg), times = table.numbers(["ch4_ppm", "wind_from_deg"]).T, table.times("time_utc")
    ppm, hours = ppm - np.quantile(ppm, 0.15), (times - times.min()) / np.timedelta64(1, "h")
    from_pad = (from_deg > 330) & (from_deg < 350)
    for what, chosen in (
        ("from 330-350°", from_pad),
        ("from 330-350°, hours 4-16", from_pad & (hours >= 4) & (hours < 16)),
        ("from 60-300°", (from_deg > 60) & (from_deg < 300)),
    ):
        if len(seen := ppm[chosen]):
            print(
                f"  {table.path.stem}, {what}: {np.sum(seen > 1)} of {len(seen)},",
                f"median {np.median(seen):.1f} ppm",
            )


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
    wanted = sys.argv[1:] or ["prairie_grass", "metec", "ginninderra", "no_source", "building_wake"]
    with TemporaryDirectory() as scratch:
        pooled = []
        for name in wanted:
            print(name, flush=True)
            if name == "no_source":
                no_source(Path(scratch))
            elif name == "building_wake":
                building_wake()
            else:
                runs = (
                    ginninderra_runs(("on1", "on2"), Path(scratch))
                    if name == "ginninderra"
                    else listed_runs(name)
                )
                pooled.append(scores(runs))
                show(name, pooled[-1])
        if len(pooled) > 1:
            show("pooled", np.vstack(pooled))
