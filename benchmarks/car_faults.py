"""How soon a virtual car's faulty parts are caught, and whether sound ones are ever accused.

Give the names of the parts to run: `wheels`, `checks` or `searches`. Times are simulated.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from olfactbot.controllers import make_controller
from olfactbot.experiments.episode import run_episode
from olfactbot.hardware import simavr
from olfactbot.hardware.board import Board
from olfactbot.hardware.chassis import Chassis
from olfactbot.hardware.emulator import EmulatedMega
from olfactbot.hardware.env import RealCarEnv
from olfactbot.hardware.faults import Halted
from olfactbot.hardware.health import PartFailed
from olfactbot.hardware.motors import Motors
from olfactbot.hardware.parts import Axes, Parts
from olfactbot.hardware.person import Operator
from olfactbot.hardware.profile import equip
from olfactbot.hardware.virtual import LockstepPort, VirtualCar
from olfactbot.hardware.wind_check import check_wind

WIND_SENSORS: dict[str, Axes] = {
    "forward reversed": ((-1, 0), (0, 1)),
    "left reversed": ((1, 0), (0, -1)),
    "swapped": ((0, 1), (1, 0)),
    "turned 180°": ((-1, 0), (0, -1)),
    "turned 90°": ((0, 1), (-1, 0)),
    "dead": ((0, 0), (0, 0)),
    "left dead": ((1, 0), (0, 0)),
}
FIRST_SEED, SOUND_RUNS, FAULTY_RUNS = 3000, 20, 3


class Silent(Operator):
    def tell(self, message: str) -> None:
        pass


@contextmanager
def virtual(
    board: Board, parts: Parts, seed: int = 0, name: str = "breeze", overrides: dict[str, Any] | None = None
) -> Iterator[tuple[RealCarEnv, VirtualCar]]:
    changes = {"physics": "kinematic", "board.settle_s": 4, **(overrides or {})}
    scenario, profile = equip(name, "standard", changes)
    with (
        closing(VirtualCar(board, Chassis(scenario, profile, seed, parts))) as car,
        RealCarEnv(scenario, LockstepPort(car, 115_200), profile=profile, operator=Silent()) as env,
    ):
        yield env, car


def run_on_m(board: Board, motors: Motors, speed_m_s: float, dead_after_s: float | None) -> float:
    """How far a wheel runs to rest after its encoder dies, or after a stop if it does not."""
    with virtual(board, Parts(motors)) as (env, car):
        driver, radius_m, body = env.driver, env.scenario.car.wheel_radius_m, car.chassis.robot.body
        driver.arm()
        for _ in range(20 if dead_after_s is None else round(10 * dead_after_s)):
            driver.drive(speed_m_s / radius_m, speed_m_s / radius_m)
        began_rad = body.wheel_angles_rad[0]
        if dead_after_s is not None:
            car.chassis.parts.dead_encoders = {0}
            with suppress(Halted):
                while True:
                    driver.drive(speed_m_s / radius_m, speed_m_s / radius_m)
        for _ in range(20):
            driver.stand()
        return abs(body.wheel_angles_rad[0] - began_rad) * radius_m


def wheels() -> None:
    with TemporaryDirectory() as folder:
        built = simavr.build(Path(folder))
        for motors in (Motors("TB6612"), Motors("L298")):
            stop_m = run_on_m(simavr.SimulatedMega(built), motors, 0.25, None)
            print(f"{motors.h_bridge}: a stop from 0.25 m/s takes {stop_m:.3f} m")
        for speed_m_s, after_s in product((0.003, 0.01, 0.03, 0.1, 0.25, 0.45), (0, 2)):
            run_m = run_on_m(simavr.SimulatedMega(built), Motors("L298"), speed_m_s, after_s)
            print(f"an encoder that dies after {after_s} s at {speed_m_s} m/s: its wheel runs {run_m:.2f} m")


def varied_cars() -> Iterator[tuple[str, int, Parts, dict[str, Any]]]:
    """Each wind sensor has gains of 0.7 to 1.3 and is up to 15° askew, in winds and climates that vary."""
    for kind, axes in {"sound": ((1, 0), (0, 1)), **WIND_SENSORS}.items():
        for seed in range(FIRST_SEED, FIRST_SEED + (SOUND_RUNS if kind == "sound" else FAULTY_RUNS)):
            rng = np.random.default_rng(seed)
            cos, sin = np.cos(askew_rad := rng.uniform(-0.26, 0.26)), np.sin(askew_rad)
            (a, b), (c, d) = np.array(axes) @ np.diag(rng.uniform(0.7, 1.3, 2)) @ [[cos, -sin], [sin, cos]]
            motors = Motors("L298" if seed % 2 else "TB6612", rng.uniform(0.03, 0.15), rng.uniform(0.03, 0.3))
            overrides = {
                "imperfections.anemometer_noise_rad": rng.uniform(0.05, 0.3),
                "imperfections.anemometer_speed_noise": rng.uniform(0.02, 0.2),
                "imperfections.r0_spread": 0.8,
                "air.temperature_c": rng.uniform(0, 40),
                "air.humidity_pct": rng.uniform(30, 95),
                "wind.speed_m_s": rng.uniform(0.2, 1.5),
                "wind.meander_rad": rng.uniform(0, 0.5),
                "search.time_limit_s": 90,
            }
            yield kind, seed, Parts(motors, wind_axes=((a, b), (c, d))), overrides


def checks() -> None:
    verdicts: Counter[tuple[str, str]] = Counter()
    for kind, seed, parts, overrides in varied_cars():
        with virtual(EmulatedMega(), parts, seed, "breeze", overrides) as (env, _):
            (finding,) = check_wind(env.driver, Silent(), confirmed=True)
        verdicts[kind, finding.detail if finding.verdict == "skipped" else finding.verdict] += 1
    for (kind, verdict), count in verdicts.items():
        print(f"check, {kind}: {count} {verdict}", flush=True)


def searches() -> None:
    for kind, seed, parts, overrides in varied_cars():
        with virtual(EmulatedMega(), parts, seed, "breeze", overrides) as (env, car):
            try:
                ending = str(run_episode(env, make_controller("infotaxis"), seed).outcome)
            except PartFailed as failed:
                ending = f"{failed.part} failed"
            except Halted as halt:
                ending = str(halt)
            print(f"search, {kind}, seed {seed}: {ending} after {car.chassis.world.time_s:.0f} s", flush=True)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("wheels", "checks", "searches"):
        {"wheels": wheels, "checks": checks, "searches": searches}[part]()
