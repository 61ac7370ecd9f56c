"""Simulated winds and plumes beside measured ones. Needs OLFACTBOT_DATA.

Each figure is a median, with the least and the most, over ten-minute runs.
"""

import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from olfactbot.arrays import Floats
from olfactbot.envs.world import World
from olfactbot.scenarios import load_scenario
from olfactbot.scenarios.air import build_room

DATA = Path(os.environ["OLFACTBOT_DATA"])
RUN_S, READ_S, SEEDS = 600, 2, 12
OPEN_FOR_S, LATER_S = 1200, 4200


def world_of(name: str, seed: int, overrides: dict[str, object]) -> World:
    scenario = load_scenario(name, overrides)
    return World(scenario, build_room(scenario), np.random.default_rng(seed))


def readings(world: World, points_m: Floats) -> Floats:
    rows = []
    for _ in range(RUN_S // READ_S):
        world.advance(READ_S)
        rows.append(world.ppm(points_m)[:, 0])
    return np.array(rows)


def report(title: str, runs: Iterable[Iterable[float]]) -> None:
    spreads = np.percentile([list(run) for run in runs], [50, 0, 100], axis=0).T
    print(
        f"  {title:26}", *("{:.3g} ({:.3g}-{:.3g})".format(*each).ljust(24) for each in spreads), flush=True
    )


def wind_figures(velocities_m_s: Floats) -> tuple[float, ...]:
    """From u and v at 10 Hz."""
    wind = velocities_m_s[:, 0] + 1j * velocities_m_s[:, 1]
    speeds, turns_rad = np.abs(wind), np.angle(wind[10:] * wind[:-10].conj())
    return speeds.mean(), speeds.std() / speeds.mean(), np.angle(wind / wind.mean()).std(), turns_rad.std()


def winds() -> None:
    print("Wind at a point: speed in m/s, its sd/mean, the direction's sd, and the sd of its change in 1 s")
    logs = map(pd.read_csv, sorted((DATA / "forest_wind").glob("*.csv")))
    report("forest, measured", (wind_figures(log[["u_m_s", "v_m_s"]].to_numpy()) for log in logs))
    point_m, times_s = np.array([[5, 3, 0.15]]), np.arange(0, RUN_S, 0.1)
    for name in ("gusts", "wild"):
        drawn = (world_of(name, seed, {"sources": []}).wind for seed in range(SEEDS))
        report(
            name, (wind_figures(np.vstack([wind.velocity(point_m, t) for t in times_s])) for wind in drawn)
        )


def downwind() -> None:
    print("3 m downwind, 0.15 m up: mean ppm, and sd/mean")
    for name in ("gusts", "wild"):
        worlds = (world_of(name, seed, {"sources.0.x_m": 2, "sources.0.y_m": 3}) for seed in range(SEEDS))
        series = (readings(world, np.array([[5, 3, 0.15]])) for world in worlds)
        report(name, ((ppm.mean(), ppm.std() / ppm.mean()) for ppm in series))


def room_figures(ppm: Floats) -> tuple[float, ...]:
    means = ppm.mean(axis=0)
    return np.median(means), means.max() / np.median(means), np.median(ppm.std(axis=0) / means)


def rooms() -> None:
    print("27 sensors in a room: the median one's ppm, the strongest over it, and the median sd/mean")
    folder = DATA / "orebro"
    sensors, releases = pd.read_csv(folder / "sensors.csv"), pd.read_csv(folder / "truth.csv")
    points_m, columns = sensors[["x_m", "y_m", "z_m"]].to_numpy(), sensors["sensor"] + "_ethanol_ppm"
    for airflow, runs in releases.groupby("airflow"):
        logs = [pd.read_csv(folder / f"{run}.csv") for run in runs["run"]]
        for from_s in (OPEN_FOR_S, LATER_S):
            windows = (log[log["time_s"].between(from_s, from_s + RUN_S)] for log in logs)
            figures = (room_figures(window[columns].to_numpy()) for window in windows)
            report(f"Örebro, {airflow}, at {from_s // 60} min", figures)
    closed = {
        "room.size_m": [6, 5, 2.5],
        "wind.speed_m_s": 0,
        "plume.head_start_s": OPEN_FOR_S,
        "start.x_m": 1,
    }
    places = releases[releases["airflow"] == "none"][["x_m", "y_m", "z_m"]].to_dict("records")
    worlds = (world_of("gusts", 0, closed | {"sources": [at | {"rate_mg_s": 5}]}) for at in places)
    report("that room, closed, 5 mg/s", (room_figures(readings(world, points_m)) for world in worlds))
    # The same lattice, stretched to the larger floor, without the places that furniture takes.
    for title, eddies_rad in (("office", 0), ("office, eddies of 0.5 rad", 0.5)):
        worlds = (world_of("office", seed, {"wind.eddies_rad": eddies_rad}) for seed in range(3))
        series = (readings(world, points_m * (10 / 6, 8 / 5, 1)) for world in worlds)
        report(title, (room_figures(ppm[:, ppm.any(axis=0)]) for ppm in series))


if __name__ == "__main__":
    winds()
    downwind()
    rooms()
