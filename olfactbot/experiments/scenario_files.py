"""Scenarios as they were run, in TOML files that every command takes back."""

import json
import os
import shlex
from collections.abc import Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

import tomli_w

from olfactbot import __version__
from olfactbot.files import atomic
from olfactbot.scenarios.grid import AnyScenario, load_any_scenario

HEADING = "# A scenario as olfactbot ran it."


def load_scenario(
    name: str | Path | AnyScenario = "breeze", overrides: Mapping[str, Any] | None = None
) -> AnyScenario:
    """Load and check a scenario, for a car or for the grid benchmark.

    Args:
        name: A built-in name, a TOML file such as the scenario.toml of a run, or a scenario to change.
        overrides: New values, by dotted key.

    >>> load_scenario("breeze", {"search.time_limit_s": 60}).search.time_limit_s
    60.0
    """
    return load_any_scenario(name, overrides)


def saved_in(folder: Path) -> list[Path]:
    """The scenarios that a run has left in `folder`, as against those that a user wrote."""
    paths = sorted(folder.glob("scenario*.toml"))
    return [path for path in paths if path.is_file() and path.read_bytes().startswith(HEADING.encode())]


def file_names(folder: Path, count: int = 1) -> list[str]:
    """What to call `count` scenarios in `folder`. A file that the user wrote there keeps its name."""
    theirs = set(folder.glob("scenario*.toml")) - set(saved_in(folder))
    stems = ["scenario"] if count == 1 else [f"scenario-{number + 1}" for number in range(count)]
    return [f"{stem}-as-run.toml" if folder / f"{stem}.toml" in theirs else f"{stem}.toml" for stem in stems]


def save_scenarios(
    paths: Sequence[Path], scenarios: Sequence[AnyScenario], command: str, options: Mapping[str, Any]
) -> None:
    """Write every key of each scenario, under the version, the seed and the command that repeats the run.

    Args:
        paths: A file for each scenario.
        scenarios: With their overrides applied.
        command: `search`, `compare` or `tune`.
        options: By their names on the command line. A list repeats an option, and None leaves it out.
    """
    words, lost = ["olfactbot", command, *(path.name for path in paths)], []
    for name, given in options.items():
        for value in given if isinstance(given, list) else [given]:
            # A script's own classes cannot be imported by a command.
            if isinstance(value, str | Path | Integral) and not str(value).startswith("__main__:"):
                words += [f"--{name}", str(portable(value))]
            elif value is not None:
                lost.append(name)
    for path, scenario in zip(paths, scenarios, strict=True):
        values = scenario.model_dump()
        body = {key: value if isinstance(value, str) else portable(value) for key, value in values.items()}
        missing = list(dict.fromkeys([*lost, *_drop_objects(body)]))
        # A command without them would run, and give another result.
        advice = (
            f"No command repeats the run, since a file cannot hold its {', '.join(missing)}."
            if missing
            else f"To repeat the run, from this folder:\n{shlex.join(words)}"
        )
        comment = f'version = "{__version__}"\nseed = {options["seed"]}\n{advice}'
        lines = [HEADING, *(f"# {line}" for line in comment.splitlines()), "", tomli_w.dumps(body)]
        with atomic(path) as draft:
            draft.write_text("\n".join(lines), encoding="utf-8")


def inline(value: Any) -> str:
    """`value` as one line of TOML, which is how a command takes it."""
    match value := portable(value):
        case dict():
            return "{" + ",".join(f"{inline(key)}={inline(inner)}" for key, inner in value.items()) + "}"
        case list():
            return f"[{','.join(map(inline, value))}]"
    return json.dumps(value, ensure_ascii=False)


def portable(value: Any) -> Any:
    """`value` in TOML's types, with absolute paths, so that it means the same from any folder."""
    match value:
        case Mapping():
            return {key: portable(inner) for key, inner in value.items()}
        case list() | tuple():
            return list(map(portable, value))
        case Path():
            return str(value.absolute())
        # A parameter of a user's class may name a file. Path's own test raises on a long text.
        case str() if Path(value).stem != value and os.path.isfile(value):  # noqa: PTH113
            return str(Path(value).absolute())
    return value.tolist() if hasattr(value, "tolist") else value


def _drop_objects(table: dict[str, Any], place: str = "") -> list[str]:
    """Take out what TOML cannot hold, and name what was lost. In the schema, None is a key left out."""
    lost = []
    for key, value in list(table.items()):
        for inner in value if isinstance(value, list) else [value]:
            lost += _drop_objects(inner, f"{place}{key}.") if isinstance(inner, dict) else []
        if value is None and place in ("sources.", "start.") and key in ("x_m", "y_m"):
            table[key] = value = "anywhere"
        try:
            tomli_w.dumps({key: value})
        except TypeError:
            del table[key]
            if value is not None or place.startswith(("controllers.", "plume.options.")):
                lost.append(place + key)
    return lost
