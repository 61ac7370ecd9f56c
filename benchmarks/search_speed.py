"""How fast the simulator and a search run. Run it on an idle machine."""

import subprocess
import sys
import time
from pathlib import Path

import gymnasium
import numpy as np

from olfactbot.controllers import make_controller
from olfactbot.envs import SimulatedCarEnv
from olfactbot.experiments.episode import run_episode

COMMAND = Path(sys.executable).with_name("olfactbot")
TEN_TIMES_THE_FLOOR = {"room.size_m": [32, 19, 3], "crates.count": 40, "search.time_limit_s": 3000}


def environment_speed(name: str, **options: object) -> float:
    """Times real time, under random actions, resets included."""
    env, rng = gymnasium.make(name, **options), np.random.default_rng(0)
    env.reset(seed=0)
    actions = rng.uniform((0, -1, -1), (1, 1, -0.5), (10_000, 3))
    started = time.perf_counter()
    for action in actions:
        if any(env.step(action)[2:4]):
            env.reset()
    return len(actions) / 10 / (time.perf_counter() - started)


def search_speed(label: str, scenario: str, episodes: int, **overrides: object) -> None:
    env, controller = SimulatedCarEnv(scenario, overrides=overrides), make_controller("infotaxis")
    run_episode(env, controller, 9000)
    started = time.perf_counter()
    runs = [run_episode(env, controller, 9001 + number) for number in range(episodes)]
    speed = sum(run.time_s for run in runs) / (time.perf_counter() - started)
    slowest_ms, longest_s = (
        1000 * max(run.slowest_decision_s for run in runs),
        max(run.time_s for run in runs),
    )
    print(f"infotaxis, {label}: {speed:.0f}× real time for {longest_s:.0f} s; worst step {slowest_ms:.0f} ms")


def command_time(*arguments: str) -> float:
    started = time.perf_counter()
    subprocess.run([COMMAND, *arguments], check=True, capture_output=True)
    return time.perf_counter() - started


def main() -> None:
    print(f"--help: {np.median([command_time('--help') for _ in range(7)]):.2f} s")

    print(f"PyBullet environment: {environment_speed('olfactbot/Car-v0'):.0f}× real time")
    large = environment_speed("olfactbot/Car-v0", overrides=TEN_TIMES_THE_FLOOR)
    print(f"  on ten times the floor, with 40 crates: {large:.0f}×")
    print(f"kinematic twin: {environment_speed('olfactbot/KinematicCar-v0'):.0f}×")
    search_speed("breeze", "breeze", 10)
    search_speed("office", "office", 3, **{"imperfections.inflow_error": 0})
    search_speed("clean air on ten times the floor", "breeze", 1, sources=[], **TEN_TIMES_THE_FLOOR)


if __name__ == "__main__":
    main()
