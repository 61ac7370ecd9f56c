"""Car steps a second on one core, in the native vector environment."""

import time
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import VectorEnv

import olfactbot.envs  # noqa: F401 (registers the environments)
from olfactbot.envs.wrappers import VectorWithNose

NAME = "olfactbot/KinematicCar-v0"


def drive(env: VectorEnv[Any, Any, Any], steps: int, declare_chance: float) -> float:
    """The seconds of random driving. They include every new episode after the first."""
    rng, cars = np.random.default_rng(0), env.num_envs
    actions = rng.uniform((0, -1, 0), 1, (101, cars, 3)).astype(np.float32)
    actions[..., 2] = np.where(actions[..., 2] < declare_chance, 1, -1)
    env.reset(seed=0)
    env.step(actions[0])
    started = time.perf_counter()
    for step in range(steps):
        env.step(actions[step % len(actions)])
    return time.perf_counter() - started


def measure(label: str, env: VectorEnv[Any, Any, Any], steps: int, declare_chance: float = 0.0) -> None:
    rate = env.num_envs * steps / drive(env, steps, declare_chance)
    print(f"{label:<46}{env.num_envs:>7,} cars {rate:>12,.0f} steps/s")


if __name__ == "__main__":
    measure("breeze, whole episodes", gymnasium.make_vec(NAME, 1024), 3100)
    measure("breeze, episodes of 100 steps", gymnasium.make_vec(NAME, 1024), 1000, 0.01)
    measure("breeze, episodes of 2 steps", gymnasium.make_vec(NAME, 1024), 1000, 0.5)
    measure(
        "breeze, 100 steps, always a new world", gymnasium.make_vec(NAME, 1024, steps_per_world=0), 300, 0.01
    )
    measure("breeze", gymnasium.make_vec(NAME, 16), 3100)
    measure("breeze", gymnasium.make_vec(NAME, 10_240), 100)
    measure("breeze, with the Nose", VectorWithNose(gymnasium.make_vec(NAME, 1024)), 500)
    measure("crates", gymnasium.make_vec(NAME, 1024, scenario="crates"), 500)
    measure("gusts", gymnasium.make_vec(NAME, 16, scenario="gusts"), 300)
