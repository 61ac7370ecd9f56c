"""What a scenario of the grid benchmark may say. A file is one if it has a [grid] table."""

from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from olfactbot.errors import UserError
from olfactbot.gridworld.settings import GridSettings
from olfactbot.scenarios.loading import assign, load_scenario, scenario_path
from olfactbot.scenarios.schema import Scenario
from olfactbot.settings import Settings, read_toml, validate


class GridScenario(Settings):
    format: Literal[1] = 1
    name: str = "scenario"
    description: str = ""
    grid: GridSettings = GridSettings()
    controllers: dict[str, dict[str, Any]] = Field(default_factory=dict)


AnyScenario = Scenario | GridScenario


def is_grid(name: str | Path | AnyScenario) -> bool:
    if isinstance(name, str | Path):
        return "grid" in read_toml(scenario_path(name))
    return isinstance(name, GridScenario)


def load_grid_scenario(
    name: str | Path | AnyScenario = "grid-small", overrides: Mapping[str, Any] | None = None
) -> GridScenario:
    """A built-in grid scenario or a TOML file, with dotted keys overridden.

    >>> load_grid_scenario("grid-large", {"grid.dimensions": 1}).grid
    GridSettings(dimensions=1, lambda_cells=3.0, intensity=2.0, windy=False)
    """
    values: dict[str, Any]
    if isinstance(name, str | Path):
        path = scenario_path(name)
        values, origin = {"name": path.stem} | read_toml(path), str(name)
        # A scenario names files from its own folder, so that it runs from anywhere.
        match values.get("controllers"):
            case {"planner": {"value": str(file)} as planner}:
                planner["value"] = str((path.parent / file).absolute())
    else:
        values, origin = name.model_dump(mode="json"), name.name
    if "grid" not in values:
        raise UserError(f"{origin} is a scenario for a car. Choose one with a [grid] table, like grid-small.")
    for key, value in (overrides or {}).items():
        assign(values, {}, key, deepcopy(value))
    return validate(GridScenario, values, origin)


def load_any_scenario(
    name: str | Path | AnyScenario, overrides: Mapping[str, Any] | None = None
) -> AnyScenario:
    if isinstance(name, GridScenario) or is_grid(name):
        return load_grid_scenario(name, overrides)
    return load_scenario(name, overrides)
