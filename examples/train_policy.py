"""Train a policy with stable-baselines3's PPO on the vector car. It needs the `rl` extra.

python examples/train_policy.py --out my_policy.json
olfactbot compare --controller examples.learnt:Learnt --set controllers.Learnt.file=my_policy.json
"""

import argparse
import time
from collections import deque
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import torch
from learnt import DECISION_S, DECLARE, MOVES, Features, save_layers
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv

from olfactbot import UserError
from olfactbot.arrays import Floats
from olfactbot.envs.vector import VectorCarEnv
from olfactbot.envs.wrappers import VectorWithNose
from olfactbot.files import claim_file

CARS, DECISIONS_PER_UPDATE = 256, 32
# Shorter episodes and a tighter goal than the scenario's, so that the policy has a margin.
PRACTICE = {"search.time_limit_s": 100, "search.found_radius_m": 0.4}
FOUND, FALSE_ALARM, BUMP, PER_M_NEARER = 1.0, -0.3, -0.1, 0.2


class Lessons(VecEnv):
    """The vector car as stable-baselines3 wants it, with a decision every half second and a shaped reward.

    The reward may use the truth, since the policy never sees it. A false alarm is fined but does not end the
    episode: a learner whose first guesses are all fatal learns never to declare.
    """

    def __init__(self, scenario: str, seed: int) -> None:
        cars = VectorCarEnv(CARS, scenario, overrides=PRACTICE, autoreset_mode="Disabled")
        self._env, self._seed = VectorWithNose(cars), seed
        self._steps = round(DECISION_S * cars.scenario.car.control_hz)
        self._features = Features(CARS, cars.room)
        self.recent: deque[bool] = deque(maxlen=1000)
        seen = gymnasium.spaces.Box(-np.inf, np.inf, self.reset().shape[1:])
        super().__init__(CARS, seen, gymnasium.spaces.Discrete(len(MOVES)))

    def reset(self) -> Floats:
        seen, info = self._env.reset(seed=self._seed * CARS)
        self._distances_m, self._clean = _distances_m(info), np.ones(CARS, bool)
        return self._features.see(seen, starting=np.ones(CARS, bool))

    def step_async(self, actions: np.ndarray) -> None:
        self._moves = actions

    def step_wait(self) -> tuple[Floats, Floats, np.ndarray, list[dict[str, Any]]]:
        declared = self._moves == DECLARE
        found = declared & (self._distances_m <= PRACTICE["search.found_radius_m"])
        actions, timed_out = np.column_stack([MOVES[self._moves], found]), np.zeros(CARS, bool)
        for _ in range(self._steps):
            seen, _, _, truncated, info = self._env.step(actions)
            timed_out |= truncated
        rewards = FOUND * found + FALSE_ALARM * (declared & ~found) + BUMP * seen["bumper"][:, 0]
        rewards += PER_M_NEARER * (self._distances_m - _distances_m(info))
        self._clean &= found | ~declared

        features, ended = self._features.see(seen, starting=np.zeros(CARS, bool)), found | timed_out
        infos: list[dict[str, Any]] = [{}] * CARS
        for car in np.flatnonzero(ended):
            infos[car] = {"terminal_observation": features[car].copy(), "TimeLimit.truncated": timed_out[car]}
            self.recent.append(found[car] and self._clean[car])
        if ended.any():
            seen, info = self._env.reset(options={"reset_mask": ended})
            features[ended] = self._features.see(seen, starting=ended, cars=ended)
        self._distances_m, self._clean = _distances_m(info), self._clean | ended
        return features, rewards.astype(np.float32), ended, infos

    def close(self) -> None:
        self._env.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self._env, attr_name)] * CARS

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self._env, attr_name, value)

    def env_method(
        self, method_name: str, *arguments: Any, indices: Any = None, **keywords: Any
    ) -> list[Any]:
        return [getattr(self._env, method_name)(*arguments, **keywords)] * CARS

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False] * CARS


def _distances_m(info: dict[str, Any]) -> Floats:
    return np.linalg.norm(info["goals_m"] - info["true_pose"][:, None, :2], axis=2).min(axis=1)


def train(scenario: str, decisions: int, seed: int) -> PPO:
    torch.set_num_threads(1)  # The network is too small to gain from more.
    lessons, started = Lessons(scenario, seed), time.monotonic()
    model = PPO(
        "MlpPolicy",
        lessons,
        learning_rate=lambda left: 3e-3 * left,
        n_steps=DECISIONS_PER_UPDATE,
        batch_size=1024,
        n_epochs=4,
        gamma=0.98,
        ent_coef=0.005,
        seed=seed,
        device="cpu",
    )

    def show_progress(*_: Any) -> bool:
        if model.num_timesteps % (20 * CARS * DECISIONS_PER_UPDATE) == 0:
            print(
                f"{model.num_timesteps:>10,} decisions, {time.monotonic() - started:4.0f} s: "
                f"{np.mean(lessons.recent or [0]):4.0%} found with no false alarm",
                flush=True,
            )
        return True

    return model.learn(decisions, show_progress)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scenario", nargs="?", default="breeze")
    parser.add_argument("--decisions", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path("my_policy.json"))
    parser.add_argument("--overwrite", action="store_true")
    options = parser.parse_args()
    try:
        claim_file(options.out, options.overwrite)
        policy = train(options.scenario, options.decisions, options.seed).policy
    except UserError as error:
        parser.exit(2, f"Error: {error}\n")
    linear = [*policy.mlp_extractor.policy_net[::2], policy.action_net]
    save_layers(
        options.out, [(layer.weight.detach().numpy(), layer.bias.detach().numpy()) for layer in linear]
    )
    print(f"Wrote {options.out}")


if __name__ == "__main__":
    main()
