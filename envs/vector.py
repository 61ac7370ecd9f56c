"""The kinematic car as a native gymnasium vector environment."""

from collections.abc import Callable, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from olfactbot.arrays import Bools, Floats, Ints
from olfactbot.envs.fleet import Fleet
from olfactbot.envs.simulated import SimulatedCarEnv
from olfactbot.envs.tasks.base import FOUND, OUTCOMES, RUNNING, TIMEOUT, WRONG, step_reward
from olfactbot.errors import UserError
from olfactbot.scenarios import Scenario

MAX_CARS = 100_000
OUTCOME_NAMES = np.array([outcome and str(outcome) for outcome in OUTCOMES])

Observations = dict[str, Floats]
Seeds = int | Sequence[int | None] | None


def default_reward(env: "VectorCarEnv") -> Floats:
    return step_reward(env.found, env.wrong, env.scenario.car.step_s)


class VectorCarEnv(VectorEnv[Observations, Floats, Any]):
    """`CarEnv`'s spaces, rewards and endings, with a row for each car.

    After `reset(seed=s)`, car n is in the world that a single environment has for the seed s + n; a list
    gives each car its own seed. A car whose episode ends starts anew at the next step or, with
    `autoreset_mode="Disabled"`, stands still until `reset(options={"reset_mask": mask})`.
    `max_episode_steps` truncates an episode as gymnasium's `TimeLimit` does. `steps_per_world=0` gives every
    episode a new world; see `Fleet`.

    >>> cars = VectorCarEnv(4)
    >>> observations, info = cars.reset(seed=0)
    >>> observations, rewards, *_ = cars.step(np.tile([1, 0, -1], (4, 1)))
    >>> observations["volts"].shape
    (4, 6)
    """

    def __init__(
        self,
        num_envs: int = 1,
        scenario: str | Path | Scenario = "breeze",
        *,
        overrides: Mapping[str, Any] | None = None,
        physics: str = "kinematic",
        reward: Callable[["VectorCarEnv"], Floats] = default_reward,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        steps_per_world: int = 2500,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        if not 1 <= num_envs <= MAX_CARS or steps_per_world < 0:
            raise UserError(f"Give between 1 and {MAX_CARS:,} cars, and a steps_per_world of 0 or more.")
        # To `gymnasium.make`, -1 means no limit.
        self._max_steps = None if max_episode_steps == -1 else max_episode_steps
        if self._max_steps is not None and not _is_whole(self._max_steps, 1):
            raise UserError(f"max_episode_steps is {max_episode_steps!r}. Give a whole number from 1 up.")
        single = SimulatedCarEnv(scenario, overrides=overrides, physics="kinematic")
        self.num_envs, self.scenario, self.room = num_envs, single.scenario, single.room
        self._reward = reward
        self.metadata = {"autoreset_mode": AutoresetMode(autoreset_mode), "render_modes": []}
        for lacking, wanted in {
            "PyBullet": physics != "kinematic",
            "rendering": render_mode is not None,
            "peak searches": self.scenario.search.goal == "peak",
            "choice of floor plans": self.scenario.room.varies,
            "same-step resets": self.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP,
        }.items():
            if wanted:
                raise UserError(
                    f"The native vector has no {lacking}. Use make_vec's vectorization_mode='sync'."
                )
        self.single_observation_space, self.single_action_space = (
            single.observation_space,
            single.action_space,
        )
        self.observation_space = batch_space(single.observation_space, num_envs)
        self.action_space = batch_space(single.action_space, num_envs)
        self._fleet = Fleet(single, num_envs, steps_per_world)
        self._states = self._fleet.rows["state"]
        self._started = False

    @property
    def found(self) -> Bools:
        return self._states["outcome"] == FOUND

    @property
    def wrong(self) -> Bools:
        return self._states["outcome"] == WRONG

    @property
    def steps(self) -> Ints:
        """How many each car has driven in its episode."""
        return self._states["steps"].copy()

    @property
    def baseline_volts(self) -> Floats:
        return self._fleet.rows["baseline_volts"].copy()

    def truth(self) -> dict[str, Any]:
        """What goes in `info`, and never to a controller."""
        rows = self._fleet.rows
        truth = {"true_pose": self._states["pose"], "true_ppm": rows["true_ppm"], "goals_m": rows["goals_m"]}
        truth["touched"] = self._states["touched"]
        return {key: value.copy() for key, value in truth.items()}

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        chosen = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        if chosen.shape != (self.num_envs,) or chosen.dtype != bool or not (self._started or chosen.all()):
            raise UserError(
                f"reset_mask must be {self.num_envs} booleans, and the first reset is of every car."
            )
        seeds = _seeds_by_car(seed, self.num_envs)
        super().reset(seed=next(iter(seeds.values()), None))
        if seeded := {car: each for car, each in seeds.items() if chosen[car]}:
            self._fleet.start_afresh(seeded)
        self._fleet.restart(np.setdiff1d(np.flatnonzero(chosen), list(seeded)), self.np_random)
        self._started = True
        return self._fleet.layout.split(self._fleet.rows["seen"]), self._info()

    def step(self, actions: Floats) -> tuple[Observations, Floats, Bools, Bools, dict[str, Any]]:
        if not self._started:
            raise gymnasium.error.ResetNeeded("No search is under way. Call reset().")
        actions = np.array(actions, float, order="C")
        if actions.shape != (self.num_envs, 3) or not np.isfinite(actions).all():
            raise UserError(
                f"Give finite actions of shape ({self.num_envs}, 3): speed, turn rate and declare."
            )
        over = self._states["outcome"] != RUNNING
        self._fleet.step(actions, self.np_random)
        cut = self._cut_short(~over)
        if self.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP and over.any():
            self._fleet.restart(np.flatnonzero(over), self.np_random)
        outcomes = np.where(over, RUNNING, self._states["outcome"])
        ended, truncated, info = outcomes != RUNNING, outcomes >= TIMEOUT, self._info()
        if ended.any():
            info |= {"outcome": OUTCOME_NAMES[outcomes], "is_success": outcomes == FOUND}
            info |= {"_outcome": ended, "_is_success": ended.copy()}
        observations = self._fleet.layout.split(self._fleet.rows["seen"])
        return (
            observations,
            np.where(over, 0.0, self._reward(self)),
            ended & ~truncated,
            truncated | cut,
            info,
        )

    def _cut_short(self, stepped: Bools) -> Bools | bool:
        """End the episodes that have reached `max_episode_steps`, in which declaring counts as a step."""
        if self._max_steps is None:
            return False
        states = self._states
        cut: Bools = stepped & (states["steps"] + ~states["moved"] >= self._max_steps)
        states["outcome"][cut & (states["outcome"] == RUNNING)] = TIMEOUT
        return cut

    def _info(self) -> dict[str, Any]:
        truth = self.truth()
        return truth | {f"_{key}": np.ones(self.num_envs, bool) for key in truth}


def _seeds_by_car(seed: Any, cars: int) -> dict[int, int]:
    """For the cars that are given one."""
    if seed is None:
        return {}
    seeds = range(int(seed), int(seed) + cars) if isinstance(seed, Integral) else seed
    if np.shape(seeds) != (cars,) or not all(each is None or _is_whole(each, 0) for each in seeds):
        raise UserError(f"Give one seed, or a list of {cars}. Each is a whole number from 0 up, or None.")
    return {car: int(each) for car, each in enumerate(seeds) if each is not None}


def _is_whole(number: Any, least: int) -> bool:
    return isinstance(number, Integral) and int(number) >= least
