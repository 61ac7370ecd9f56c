"""Which of a controller's parameters to tune, and over what ranges.

A controller declares them in a class attribute, such as `TUNING = {"gain": (0.1, 2.0), "legs": (2, 8)}`.
"""

import inspect
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from olfactbot.controllers.registry import short_name
from olfactbot.errors import UserError, suggest
from olfactbot.experiments.trials import Trial
from olfactbot.scenarios.loading import parse_overrides

DIGITS = 4
WIDEST = 1e100

Ranges = Mapping[str, Sequence[float] | None]
"""The lowest and highest value of each parameter, or None for those that the controller declares."""


@dataclass(frozen=True)
class Parameter:
    name: str
    low: float
    high: float
    whole: bool
    before: Any

    @property
    def bounds(self) -> tuple[float, float]:
        """Wider for whole numbers, so that those at the ends are as likely as the others."""
        return self.low - self.whole / 2, self.high + self.whole / 2

    def value_at(self, position: float) -> float:
        """Short enough to type: what is reported is exactly what was tried."""
        decimals = DIGITS - 1 - math.floor(math.log10(self.high - self.low))
        value = min(max(round(position, 0 if self.whole else decimals), self.low), self.high)
        return int(value) if self.whole else float(value)


def choose_parameters(trial: Trial, asked: Ranges | None) -> list[Parameter]:
    controller = trial.make()
    declared = getattr(controller, "TUNING", {})
    if not isinstance(declared, Mapping):
        raise UserError(f'{trial.controller}: write its TUNING as {{"name": (low, high)}}.')
    if not (asked or declared):
        raise UserError(
            f"{trial.controller} declares nothing to tune. Give a parameter's name and range with `ranges`."
        )
    keywords = inspect.signature(type(controller)).parameters.values()
    values = {word.name: word.default for word in keywords if word.default is not word.empty}
    values |= getattr(getattr(controller, "settings", None), "__dict__", {}) | _given(trial)

    parameters = []
    for name, span in (asked or declared).items():
        if span is None and name not in declared:
            hint = f"{suggest(name, declared)} " if declared else ""
            raise UserError(
                f"{trial.controller} declares no range for '{name}'. {hint}Or write {name}=LOW,HIGH."
            )
        span = declared[name] if span is None else span
        match span:
            case (int() | float() as low, int() | float() as high) if 0 < high - low < WIDEST:
                pass
            case _:
                raise UserError(f"The range of {name} must be two finite numbers, the lower first.")
        whole = all(isinstance(value, int) for value in (*span, values.get(name) or 0))
        whole &= not isinstance(values.get(name), float)
        parameters.append(Parameter(name, low, high, whole, values.get(name)))
        for end in span:
            with_values(trial, {name: end}).make()
    return parameters


def with_values(trial: Trial, values: Mapping[str, float]) -> Trial:
    controllers = trial.scenario.controllers | {short_name(trial.controller): _given(trial) | dict(values)}
    scenario: Any = trial.scenario.model_copy(update={"controllers": controllers})
    return replace(trial, scenario=scenario)


def parse_ranges(assignments: Sequence[str] | None) -> Ranges:
    """
    >>> parse_ranges(["gain=0.5,2", "legs"])
    {'gain': [0.5, 2], 'legs': None}
    """
    ranges = {}
    for assignment in assignments or ():
        name, equals, text = (part.strip() for part in assignment.partition("="))
        span = parse_overrides([f"span=[{text.strip('[]')}]"])["span"] if equals else None
        if not name or isinstance(span, str):
            raise UserError(f"`ranges` {assignment}: write NAME=LOW,HIGH, as in replan_s=0.5,4.")
        ranges[name] = span
    return ranges


def _given(trial: Trial) -> dict[str, Any]:
    return trial.scenario.controllers.get(short_name(trial.controller), {})
