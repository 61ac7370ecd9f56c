"""How often a virtual car finds the source in `breeze`, over a pseudo-terminal and the real driver.

python benchmarks/car_search.py [CASE ...]
"""

import logging
import statistics
import sys
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from olfactbot.controllers import make_controller
from olfactbot.experiments.episode import run_episode
from olfactbot.hardware import simavr
from olfactbot.hardware.board import Board
from olfactbot.hardware.chassis import Chassis
from olfactbot.hardware.env import RealCarEnv
from olfactbot.hardware.faults import CarFault
from olfactbot.hardware.profile import equip
from olfactbot.hardware.radio import Radio
from olfactbot.hardware.virtual import LockstepPort, VirtualCar, emulated_board

FIRST_SEED = 4000


class Case(NamedTuple):
    profile: str
    episodes: int
    controller: str = "infotaxis"
    compiled: bool = False
    latency_s: float = 0
    loss: float = 0


CASES = {
    "firmware": Case("standard", 8, compiled=True),
    "emulator": Case("standard", 20),
    "two_mq3": Case("two_mq3", 20),
    "two_mq3_zigzag": Case("two_mq3", 20, "zigzag"),
    "bridge": Case("ros_arduino_bridge", 20),
    "radio": Case("standard", 20, latency_s=0.1, loss=0.05),
}


def search(case: Case, built: simavr.Build | None, seed: int) -> tuple[str, float]:
    """The outcome, scored against the truth that the host never sees, and the time that counts."""
    scenario, profile = equip("breeze", case.profile)
    board: Board = simavr.SimulatedMega(built) if built else emulated_board(profile)
    car = VirtualCar(Radio(board, case.latency_s, case.loss, seed), Chassis(scenario, profile, seed))
    limit_s = scenario.search.time_limit_s
    with closing(car), RealCarEnv(scenario, LockstepPort(car, 115_200), profile=profile) as env:
        try:
            episode = run_episode(env, make_controller(case.controller), seed)
        except CarFault:
            return "bumped" if env.observation.bumper or car.chassis.signals.bumper else "halted", limit_s
        if episode.outcome != "declared":
            return str(episode.outcome), limit_s
        found = car.chassis.error_m(env.declared_from_car_m) <= scenario.search.found_radius_m
    return ("found", episode.time_s) if found else ("wrong", limit_s)


def main() -> None:
    logging.disable(logging.WARNING)
    for name in sys.argv[1:] or CASES:
        case, began_s = CASES[name], time.process_time()
        with TemporaryDirectory() as folder:
            built = simavr.build(Path(folder)) if case.compiled else None
            results = [search(case, built, FIRST_SEED + number) for number in range(case.episodes)]
        outcomes, times_s = zip(*results, strict=True)
        counts = ", ".join(f"{outcome} {count}" for outcome, count in Counter(outcomes).most_common())
        cpu_s = (time.process_time() - began_s) / case.episodes
        median_s = statistics.median(times_s)
        print(f"{name}: of {case.episodes}, {counts}; median {median_s:.0f} s; {cpu_s:.1f} s of CPU each")


if __name__ == "__main__":
    main()
