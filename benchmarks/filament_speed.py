"""How fast filaments move and are sampled in the furnished office, on one core."""

import math
import time
from collections.abc import Callable

import numpy as np

from olfactbot.envs import SimulatedCarEnv
from olfactbot.messages import Command
from olfactbot.plumes.filaments import FilamentPlume
from olfactbot.plumes.plume import Source
from olfactbot.rooms.room import Room
from olfactbot.scenarios import load_scenario
from olfactbot.scenarios.air import build_room
from olfactbot.scenarios.winds import mean_wind

FILAMENTS_ALIVE_PER_RATE = 240
"""A filament stays in the office for about this many seconds."""


def seconds(work: Callable[[], object], budget_s: float = 0.3) -> float:
    """The median time of a call."""
    work()
    times, end = [], time.perf_counter() + budget_s
    while len(times) < 3 or time.perf_counter() < end:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def points_in_air(room: Room, count: int) -> np.ndarray:
    points_m = np.random.default_rng(0).uniform(room.low_m, room.high_m, (2 * count + 10, 3))
    solid = ((room.boxes_m[:, :3] < points_m[:, None]) & (points_m[:, None] < room.boxes_m[:, 3:])).all(
        axis=2
    )
    return points_m[~solid.any(axis=1)][:count]


def office_plume(alive: int) -> tuple[FilamentPlume, Room]:
    scenario = load_scenario("office")
    room = build_room(scenario)
    settings = scenario.plume.filaments.model_copy(update={"per_s": alive / FILAMENTS_ALIVE_PER_RATE})
    source, wind = Source("ethanol", (2.5, 4.2, 0.15), 100), mean_wind(scenario, room).wind
    plume = FilamentPlume([source], wind, room, settings, np.random.default_rng(0))
    while len(plume.centres_m) < alive and plume.time_s < 1000:
        plume.advance(1.0)
    return plume, room


def filaments(alive: int) -> None:
    plume, room = office_plume(alive)
    count = len(plume.centres_m)
    print(f"{count:,} filaments alive after {plume.time_s:.0f} s")
    for batch in (100_000, 10_000, 1000):
        points_m = points_in_air(room, batch)
        print(
            f"  {batch:,} points: {batch / seconds(lambda p=points_m: plume.concentration(p)):,.0f} a second"
        )
    plane_m = np.stack(np.meshgrid(np.linspace(0, 10, 250), np.linspace(0, 8, 200), 0.15), -1).reshape(-1, 3)
    print(f"  a plane of 250 × 200: {1e3 * seconds(lambda: plume.concentration(plane_m)):.0f} ms")
    heads_m = np.array([(5, 3.2, 0.15), (5, 3.4, 0.15)])
    print(f"  a car's two heads: {1e6 * seconds(lambda: plume.concentration(heads_m)):.0f} µs")
    step_s = seconds(lambda: plume.advance(0.1), 0.1)
    print(f"  {min(count, len(plume.centres_m)) / step_s / 1e6:.1f} million filament-steps a second")


def environment(name: str) -> None:
    env = SimulatedCarEnv(name)
    reset_s = seconds(lambda: env.reset(seed=0))
    start = time.perf_counter()
    for step in range(250):
        env.drive(Command(0.1, math.sin(step / 50)))
    print(
        f"{name} in PyBullet: {25 / (time.perf_counter() - start):.0f}× real time, reset {1e3 * reset_s:.0f} "
        "ms"
    )
    env.close()


if __name__ == "__main__":
    for alive in (800, 8000, 80_000):
        filaments(alive)
    for name in ("breeze", "gusts", "office"):
        environment(name)
