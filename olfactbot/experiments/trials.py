"""A trial is one controller in one scenario. Called with seeds, it gives a row for each one's episode."""

import math
import pickle
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from olfactbot.controllers import BUILT_IN, Controller
from olfactbot.envs import SimulatedCarEnv
from olfactbot.errors import UserError
from olfactbot.experiments.episode import controller_for, describe, parameters_for, run_episode
from olfactbot.experiments.own_code import pickled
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
    "touched": 0,
}


@dataclass(frozen=True)
class CarTrial:
    scenario: Scenario
    controller: str
    rivals: Sequence[str]
    """Every controller of the run, any of which the scenario may hold parameters for."""
    calibration: "Calibration | None"
    instance: bytes | None = None
    """A controller that was given ready made, pickled, so that each episode has a fresh copy."""
    can_hang = True

    @property
    def time_limit_s(self) -> float:
        return self.scenario.search.time_limit_s

    def make(self) -> Any:
        if self.instance:
            parameters_for(self.scenario, "infotaxis", [*BUILT_IN, *self.rivals])
            return pickle.loads(self.instance)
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
            "touched": int(bool(episode.touched)),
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
        from olfactbot.controllers.grid.registry import BUILT_IN as POLICIES

        return not (self.controller in POLICIES and isinstance(self.make(), CompiledPolicy))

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
    scenario: AnyScenario, controllers: Mapping[str, Any], calibration: "Calibration | None"
) -> dict[str, Trial]:
    """A trial for each of `labelled` controllers, or for the usual ones. A wrong one is refused here."""
    trials: dict[str, Trial]
    if isinstance(scenario, GridScenario):
        from olfactbot.experiments.grid_episodes import DEFAULT_POLICIES

        if calibration is not None:
            raise UserError(f"{scenario.name} has no sensors to calibrate. Leave out `calibration`.")
        names = {label: name_of(each) for label, each in (controllers or labelled(DEFAULT_POLICIES)).items()}
        trials = {label: GridTrial(scenario, name, tuple(names.values())) for label, name in names.items()}
    else:
        from olfactbot.calibration.model import Model
        from olfactbot.calibration.onboard import check_fit

        # Read here, once: a worker may not see the file.
        model = Model.load(calibration) if isinstance(calibration, str | Path) else calibration
        check_fit(model, scenario.car.sensors, scenario.search.gas)
        controllers, trials = controllers or labelled(["infotaxis", "zigzag"]), {}
        rivals = tuple(each for each in controllers.values() if isinstance(each, str))
        for label, each in controllers.items():
            if isinstance(each, str):
                trials[label] = CarTrial(scenario, each, rivals, model)
            elif isinstance(each, Controller):
                trials[label] = CarTrial(scenario, label, rivals, model, pickled(each))
            else:
                raise UserError(
                    f"{label} is not a controller. Give it reset(mission, seed) and act(observation)."
                )
    for trial in trials.values():
        trial.make()
    return trials


def labelled(controllers: Any) -> dict[str, Any]:
    """One controller, a list or a mapping, by their labels in the results. A class becomes module:Class."""
    if isinstance(controllers, Mapping):
        return {str(label): name_of(c) if isinstance(c, type) else c for label, c in controllers.items()}
    found: dict[str, Any] = {}
    for each in (
        controllers
        if isinstance(controllers, Iterable) and not isinstance(controllers, str)
        else [controllers]
    ):
        if isinstance(each, str | type):
            found[name_of(each)] = name_of(each)
        else:
            kind = type(each).__name__
            labels = (f"{kind} {number}" if number > 1 else kind for number in count(1))
            found[next(label for label in labels if label not in found)] = each
    return found


def name_of(controller: object) -> str:
    if not isinstance(controller, str | type):
        kind = type(controller).__name__
        raise UserError(
            f"To tune, or to compare on a grid, give the class {kind} and not an instance. Its parameters "
            f"go in `overrides`, under controllers.{kind}."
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
