"""Sweeps: a scenario run once for each combination of some keys' values."""

import json
import math
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from olfactbot.errors import UserError
from olfactbot.scenarios.grid import AnyScenario
from olfactbot.scenarios.loading import parse_overrides
from olfactbot.scenarios.suites import load_scenarios

MAX_CASES = 1000


class Case(NamedTuple):
    scenario: AnyScenario
    sweep: dict[str, Any]
    """The value that each swept key has in it."""


def load_cases(
    names: Sequence[str | Path | AnyScenario],
    overrides: Mapping[str, Any] | None = None,
    sweeps: Mapping[str, Sequence[Any]] | None = None,
) -> list[Case]:
    """
    >>> [case.scenario.wind.speed_m_s for case in load_cases(["breeze"], sweeps={"wind.speed_m_s": [1, 2]})]
    [1.0, 2.0]
    """
    overrides = dict(overrides or {})
    values = {key: [_plain(value) for value in given] for key, given in (sweeps or {}).items()}
    if not names:
        raise UserError("Give at least one scenario.")
    for key, given in values.items():
        if key in overrides:
            raise UserError(f"{key} is both set and swept. Leave out one of the two.")
        if not given or len(set(map(spell, given))) < len(given):
            raise UserError(f"The sweep of {key} needs one or more values, each given once.")
    if (count := len(names) * math.prod(map(len, values.values()))) > MAX_CASES:
        raise UserError(f"That sweep has {count:,} cases, and the limit is {MAX_CASES:,}. Give fewer values.")

    points = [dict(zip(values, point, strict=True)) for point in product(*values.values())]
    cases = [
        Case(scenario, point)
        for name in names
        for point in points
        for scenario in load_scenarios(name, overrides | point)
    ]
    titles = [title(case.scenario.name, case.sweep) for case in cases]
    if len(set(titles)) < len(titles):
        twice = max(titles, key=titles.count)
        raise UserError(f"Two scenarios are called '{twice}'. Leave one out, or give it a `name` of its own.")
    return cases


def parse_sweeps(assignments: Sequence[str] | None) -> dict[str, list[Any]]:
    """Read each KEY=VALUE,VALUE,... The values are as for `parse_overrides`.

    >>> parse_sweeps(["start.x_m=7,[8, 9]", "physics=pybullet, kinematic"])
    {'start.x_m': [7, [8, 9]], 'physics': ['pybullet', 'kinematic']}
    """
    sweeps: dict[str, list[Any]] = {}
    for assignment in assignments or ():
        key, _, text = (part.strip() for part in assignment.partition("="))
        if not key or not all(word.strip() for word in text.split(",")):
            raise UserError(f"`sweeps` {assignment}: write KEY=VALUE,VALUE, as in wind.speed_m_s=0.3,0.6,1.")
        values = _value(f"[{text}]")
        sweeps.setdefault(key, []).extend(
            values if isinstance(values, list) else map(_value, text.split(","))
        )
    return sweeps


def spell(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def title(name: str, sweep: Mapping[str, Any]) -> str:
    return " ".join([name, *(f"{key}={spell(value)}" for key, value in sweep.items())])


def _value(text: str) -> Any:
    return parse_overrides([f"value={text}"])["value"]


def _plain(value: Any) -> Any:
    """As JSON holds it, though it came from NumPy or is a path."""
    return json.loads(
        json.dumps(value, default=lambda odd: odd.tolist() if hasattr(odd, "tolist") else str(odd))
    )
