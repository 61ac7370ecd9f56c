"""The one loop that runs any controller on any car."""

import math
import time
import traceback
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from olfactbot.calibration.nose import Calibration
from olfactbot.controllers import Believer, Controller, make_controller
from olfactbot.controllers.registry import BUILT_IN, short_name
from olfactbot.envs import CarEnv
from olfactbot.errors import UserError, suggest
from olfactbot.messages import Command, Observation, Outcome, Point
from olfactbot.scenarios import Scenario
from olfactbot.scenarios.grid import AnyScenario

MAX_ERROR_LENGTH = 300

Watcher = Callable[[Observation, Command], None]
"""Called with each observation and the command that answers it, before the car obeys."""


@dataclass(frozen=True)
class Episode:
    outcome: Outcome
    error_m: float | None
    """From the declared position to the nearest goal, where there are both."""
    time_s: float
    path_m: float
    collisions: int
    steps: int
    """Straight legs in a peak search; control steps in any other."""
    declared_m: Point | None
    slowest_decision_s: float = field(compare=False)
    region_m: float | None = None
    """The radius of the declared 90% region."""
    reason: str | None = None
    """Why the search ended as it did, in whole sentences, where the outcome alone does not say."""
    touched: bool | None = None
    """Whether the car's rim met a source's footprint. Only a simulated car knows."""
    height_m: float | None = None
    """The declared height above the floor."""

    @property
    def covered(self) -> bool | None:
        """Whether the declared region held the truth, where there are both."""
        return None if self.region_m is None or self.error_m is None else self.error_m <= self.region_m

    @property
    def summary(self) -> str:
        text = f"{self.outcome.replace('_', ' ')} after {self.time_s:.1f} s"
        if self.declared_m:
            text += ", with a best guess" * (self.outcome is Outcome.UNSURE)
            text += f" at ({self.declared_m[0]:.2f}, {self.declared_m[1]:.2f})"
        if self.region_m is not None:
            text += f" ± {self.region_m:.2f} m"
        if self.height_m is not None:
            text += f", about {self.height_m:.1f} m up"
        return text if self.error_m is None else f"{text}, {self.error_m:.2f} m off"


def run_episode(
    env: CarEnv,
    controller: Controller,
    seed: int,
    calibration: Calibration | None = None,
    watchers: Sequence[Watcher] = (),
) -> Episode:
    """Run one search from reset to its end.

    `seed` is for both `env` and `controller`. `calibration` turns the sensors' responses into ppm, and each
    of `watchers` sees every step.
    """
    env.reset(seed=seed)
    mission, observation = env.mission, env.observation
    nose = env.nose(calibration)
    controller.reset(mission, seed)
    slowest_s = 0.0
    while env.outcome is None:
        if nose:
            nose.smell(observation)
        started = time.perf_counter()
        command: Any = controller.act(observation)
        slowest_s = max(slowest_s, time.perf_counter() - started)
        if not isinstance(command, Command):
            raise UserError(f"{type(controller).__name__}.act returned {command!r:.60}. Return a Command.")
        for watch in watchers:
            watch(observation, command)
        observation = env.drive(command)
    region_m = None if command.region_m is None else float(command.region_m)
    if env.robot.lost:
        guess = _best_guess(controller)
        region_m = env.settle_for(*guess) if guess else None
    doubt = nose.clean_air.doubt if nose else None
    return Episode(
        Outcome.UNSURE if doubt and env.outcome is Outcome.NO_SOURCE else env.outcome,
        env.error_m,
        observation.time_s,
        env.path_m,
        env.collisions,
        env.steps,
        env.declared_m,
        slowest_s,
        region_m,
        " ".join(filter(None, [env.robot.lost, doubt])) or None,
        env.touched,
        None if command.height_m is None else float(command.height_m),
    )


def _best_guess(controller: Controller) -> tuple[Point, float] | None:
    """The middle of a controller's belief, and the radius that holds 90% of it. None if it has none."""
    if not isinstance(controller, Believer):
        return None
    places_m = np.reshape(controller.belief_m(), (-1, 2))
    if not len(places_m) or not np.isfinite(places_m).all():
        return None
    x_m, y_m = np.median(places_m, axis=0).tolist()
    return (x_m, y_m), float(np.quantile(np.hypot(*(places_m - (x_m, y_m)).T), 0.9))


def controller_for(scenario: Scenario, name: str, rivals: Iterable[str] = ()) -> Controller:
    return make_controller(name, parameters_for(scenario, name, [*BUILT_IN, *rivals]))


def parameters_for(scenario: AnyScenario, name: str, others: Iterable[str]) -> dict[str, Any]:
    """Those that the scenario holds for `name`. Any more must be for one of `others`, or they are a slip."""
    known = [short_name(each) for each in (*others, name)]
    for key in scenario.controllers:
        if key not in known:
            raise UserError(
                f"{scenario.name}: controllers.{key} matches no controller. {suggest(key, known)}"
            )
    parameters = scenario.controllers.get(short_name(name), {})
    for key, value in parameters.items():
        if isinstance(value, float) and not math.isfinite(value):
            raise UserError(f"controllers.{short_name(name)}.{key} is {value}. Give a finite number.")
    return parameters


def describe(error: BaseException) -> str:
    """What a controller raised and where, in one line."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    message = " ".join(str(error).split())[:MAX_ERROR_LENGTH]
    return f"{type(error).__name__}: {message} ({Path(place.filename).name}, line {place.lineno})"
