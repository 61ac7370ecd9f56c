"""A trial is one controller in one scenario. Called with seeds, it gives a row for each one's episode."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from olfactbot.envs import SimulatedCarEnv
from olfactbot.errors import UserError
from olfactbot.experiments.episode import controller_for, describe, run_episode
from olfactbot.messages import Command, Observation, can_be_obeyed
from olfactbot.scenarios import Scenario
from olfactbot.scenarios.grid import AnyScenario, GridScenario

if TYPE_CHECKING:
    from olfactbot.calibration.nose import Calibration

ERROR = "error"
"""The outcome of an episode in which the controller raised or hung."""
FAILED = {
    "outcome": ERROR,
    "error_m": math.nan,
    "time_s": math.nan,
    "path_m": math.nan,
    "shortest_m": math.nan,
    "collisions": 0,
    "steps": 0,
    "covered": math.nan,
}


@dataclass(frozen=True)
class CarTrial:
    scenario: Scenario
    controller: str
    rivals: Sequence[str]
    """Every controller of the run, any of which the scenario may hold parameters for."""
    calibration: "Calibration | None"
    can_hang = True

    @property
    def time_limit_s(self) -> float:
        return self.scenario.search.time_limit_s

    def make(self) -> Any:
        return controller_for(self.scenario, self.controller, self.rivals)

    def __call__(self, seeds: range) -> Iterator[np.ndarray]:
        with SimulatedCarEnv(self.scenario) as env:
            for seed in seeds:
                yield _one_row(self._row(env, seed))

    def failed(self, error: str) -> np.ndarray:
        return _one_row(FAILED | {"error": error})

    def _row(self, env: SimulatedCarEnv, seed: int) -> dict[str, Any]:
        from olfactbot.rooms.plan import FloorPlan
        from olfactbot.rooms.shortest import shortest_path_m

        try:
            # A new controller each time, so that nothing it keeps can tie a result to the batching.
            episode = run_episode(env, self.make(), seed, self.calibration, [_require_finite])
        except UserError:
            raise
        except (Exception, SystemExit) as error:
            return FAILED | {"error": describe(error)}
        layout, shortest_m = env.world.layout, math.nan
        if layout.goals_m:
            plan = FloorPlan(layout.room)
            shortest_m = shortest_path_m(plan, self.scenario.car.radius_m, layout.start[:2], layout.goals_m)
        return {
            "outcome": str(episode.outcome),
            "error_m": math.nan if episode.error_m is None else round(episode.error_m, 4),
            "time_s": episode.time_s,
            "path_m": round(episode.path_m, 4),
            "shortest_m": round(shortest_m, 4),
            "collisions": episode.collisions,
            "steps": episode.steps,
            "covered": math.nan if episode.covered is None else float(episode.covered),
            "error": "",
        }


@dataclass(frozen=True)
class GridTrial:
    scenario: GridScenario
    controller: str
    rivals: Sequence[str]

    @property
    def time_limit_s(self) -> float:
        """A step takes one second."""
        from olfactbot.gridworld.problem import build_problem

        return float(build_problem(self.scenario.grid).step_limit)

    def make(self) -> Any:
        from olfactbot.experiments.grid_episodes import policy_for

        return policy_for(self.scenario, self.controller, self.rivals)

    @cached_property
    def can_hang(self) -> bool:
        """Our compiled policies play a whole batch in one call, which the step limit ends."""
        from olfactbot.controllers.grid.protocol import CompiledPolicy
        from olfactbot.controllers.grid.registry import BUILT_IN

        return not (self.controller in BUILT_IN and isinstance(self.make(), CompiledPolicy))

    def __call__(self, seeds: range) -> Iterator[np.ndarray]:
        from olfactbot.experiments.grid_episodes import run_grid_batch

        for part in (range(seed, seed + 1) for seed in seeds) if self.can_hang else [seeds]:
            episodes = run_grid_batch(self.scenario, self.controller, part, self.rivals)
            yield _rows(episodes._asdict() | {"error": episodes.error.tolist()})

    def failed(self, error: str) -> np.ndarray:
        steps = dict.fromkeys(("steps", "shortest_steps", "simulated_steps"), 0)
        return _one_row(
            {"outcome": ERROR, **steps, "found_probability": 0.0, "mean_steps": 0.0, "error": error}
        )


Trial = CarTrial | GridTrial


def trials_in(
    scenario: AnyScenario, controllers: Sequence[str], calibration: "Calibration | None"
) -> list[Trial]:
    """A trial for each controller, or for the usual ones. A wrong name or parameter is refused here."""
    trials: list[Trial]
    if isinstance(scenario, GridScenario):
        from olfactbot.experiments.grid_episodes import DEFAULT_POLICIES

        if calibration is not None:
            raise UserError(f"{scenario.name} has no sensors to calibrate. Leave out --calibration.")
        names = tuple(controllers or DEFAULT_POLICIES)
        trials = [GridTrial(scenario, name, names) for name in names]
    else:
        from olfactbot.calibration.model import Model
        from olfactbot.calibration.onboard import check_fit

        # Read here, once: a worker may not see the file.
        model = Model.load(calibration) if isinstance(calibration, str | Path) else calibration
        check_fit(model, scenario.car.sensors, scenario.search.gas)
        names = tuple(controllers or ("infotaxis", "zigzag"))
        trials = [CarTrial(scenario, name, names, model) for name in names]
    for trial in trials:
        trial.make()
    return trials


def name_of(controller: str | type) -> str:
    if not isinstance(controller, str | type):
        kind = type(controller).__name__
        raise UserError(
            f"Each episode makes its own controller. Give the class {kind}, and its parameters in "
            f"`overrides`, under controllers.{kind}."
        )
    return controller if isinstance(controller, str) else f"{controller.__module__}:{controller.__name__}"


def _rows(columns: Mapping[str, Any]) -> np.ndarray:
    arrays = [np.asarray(column) for column in columns.values()]
    kinds = [(name, array.dtype) for name, array in zip(columns, arrays, strict=True)]
    return np.asarray(np.rec.fromarrays(arrays, kinds))


def _one_row(row: Mapping[str, Any]) -> np.ndarray:
    return _rows({name: [value] for name, value in row.items()})


def _require_finite(observation: Observation, command: Command) -> None:
    """A rare NaN is the controller's failure, like a division by zero, and no reason to stop a run."""
    if not can_be_obeyed(command):
        raise FloatingPointError(f"the controller returned {command}")
