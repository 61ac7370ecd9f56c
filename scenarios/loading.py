"""Finding a scenario by name or path, and applying KEY=VALUE overrides."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import asdict
from pathlib import Path
from typing import Any

from olfactbot.errors import UserError, suggest
from olfactbot.scenarios.schema import Scenario
from olfactbot.settings import read_toml, validate

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}
STRESS = "stress"


def scenario_path(name: str | Path) -> Path:
    if isinstance(name, str) and name in BUILT_IN:
        return BUILT_IN[name]
    path = Path(name)
    if name == STRESS and not path.is_file():
        raise UserError(f"{STRESS} is a set of scenarios, for compare and tune. Each is a variant of gusts.")
    if not path.exists() and path.name == path.stem == str(name):
        raise UserError(f"'{name}' is neither a built-in scenario nor a file. {suggest(path.name, BUILT_IN)}")
    return path


def load_scenario(
    name: str | Path | Scenario = "breeze", overrides: Mapping[str, Any] | None = None
) -> Scenario:
    """A built-in scenario or a TOML file, with dotted keys overridden.

    >>> load_scenario("breeze", {"wind.speed_m_s": 0.8, "sources.0.x_m": 2}).sources[0].x_m
    (2.0, 2.0)
    """
    if isinstance(name, Scenario):
        if not overrides:
            return name
        values, origin = name.model_dump(mode="json"), name.name
    else:
        path = scenario_path(name)
        if not (given := read_toml(path)):
            raise UserError(f"{name} is empty. For a file to start from, run: olfactbot scenario breeze")
        values, origin = {"name": path.stem} | given, str(name)
        if "grid" in values:
            raise UserError(f"{origin} is a grid, with no room or car. Choose a scenario like breeze.")
        _anchor_files(values, path.parent)
    defaults = Scenario().model_dump(mode="json")
    for key, value in (overrides or {}).items():
        assign(values, defaults, key, deepcopy(value))
    return validate(Scenario, values, origin)


def plan_as_toml(name: str | Path, plan: int) -> str:
    """Write a scenario of generated homes as an ordinary scenario file, with one plan's boxes and openings.

    Args:
        name: `homes`, or a file that sets `room.plans`.
        plan: Any whole number from 0 up.
    """
    import tomli_w

    if not load_scenario(name).room.plans:
        raise UserError(f"{name} has no generated floor plans. Leave out `plan`, or choose homes.")
    room = load_scenario(name, {"room.plans": plan}).room.build()
    values = read_toml(scenario_path(name))
    values["description"] = f"Generated floor plan {plan}"
    _anchor_files(values, scenario_path(name).parent)
    del values["room"]["plans"]
    values["room"] |= {
        "size_m": room.high_m,
        "boxes": [
            {"low_m": box[:3], "high_m": box[3:]} | ({"mapped": False} if row in room.unmapped else {})
            for row, box in enumerate(room.boxes_m.tolist())
        ],
        "openings": [{k: v for k, v in asdict(each).items() if v is not None} for each in room.openings],
    }
    # tomli-w gives every number of a list a line to itself.
    return re.sub(r"\[\n\s*([-\d.,\s]+),\n\s*]", _on_one_line, tomli_w.dumps(values))


def _on_one_line(numbers: re.Match[str]) -> str:
    return f"[{' '.join(numbers[1].split())}]"


def parse_overrides(assignments: Sequence[str] | None) -> dict[str, Any]:
    """Read each KEY=VALUE. The value is TOML, in which a plain word needs no quotes."""
    overrides = {}
    for assignment in assignments or ():
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not (key and equals and text):
            raise UserError(f"Cannot set {assignment}: write KEY=VALUE, as in wind.speed_m_s=0.8.")
        try:
            overrides[key] = tomllib.loads(f"value = {text}")["value"]
        except (ValueError, RecursionError):
            overrides[key] = text
    return overrides


def _anchor_files(values: dict[str, Any], folder: Path) -> None:
    """A scenario names files from its own folder, so that it runs from anywhere."""

    def anchored(file: Any) -> Any:
        return str((folder / file).absolute()) if isinstance(file, str) else file

    room = values.get("room")
    openings = room.get("openings") if isinstance(room, dict) else None
    for table in (
        room,
        values.get("wind"),
        values.get("plume"),
        *(openings if isinstance(openings, list) else ()),
    ):
        if isinstance(table, dict) and (file := table.get("file")):
            table["file"] = list(map(anchored, file)) if isinstance(file, list) else anchored(file)


def assign(values: dict[str, Any], defaults: Any, key: str, value: Any) -> None:
    *path, last = key.split(".")
    holder: Any = values
    for part in path:
        # A table or list that the file leaves out is edited from its default.
        defaults = defaults.get(part) if isinstance(defaults, dict) else None
        slot = _slot(holder, part, key)
        if isinstance(holder, dict) and holder.get(slot) is None:
            holder[slot] = {} if defaults is None else defaults
        holder = holder[slot]
    holder[_slot(holder, last, key)] = value


def _slot(holder: Any, part: str, key: str) -> str | int:
    if isinstance(holder, dict):
        return part
    if not isinstance(holder, list):
        raise UserError(f"Cannot set {key}: the key before '{part}' holds one value, not a table.")
    if not (part.isdecimal() and int(part) < len(holder)):
        raise UserError(
            f"Cannot set {key}: '{part}' must be a position, counted from 0, in a list of {len(holder)}."
        )
    return int(part)
