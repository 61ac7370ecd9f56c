"""Validated settings, read from TOML, whose errors name the key and the cure."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from olfactbot.errors import UserError, suggest
from olfactbot.io.reading import reading
from olfactbot.io.versions import check_version
from olfactbot.units import gas_name

MAX_TOML_BYTES = 1_000_000
MAX_PROBLEMS_SHOWN = 5
# tomllib's time grows as the square of a dotted key's length.
DEEP_KEY = re.compile(r"(?:\.[\w-]+){100}")

Gas = Annotated[str, AfterValidator(gas_name)]


class Settings(BaseModel):
    """Immutable values with no unknown keys, NaN or infinity."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


S = TypeVar("S", bound=BaseModel)


def read_toml(path: Path) -> dict[str, Any]:
    with reading(path), path.open("rb") as file:
        content = file.read(MAX_TOML_BYTES + 1)
    if len(content) > MAX_TOML_BYTES:
        raise UserError(f"{path} is over the {MAX_TOML_BYTES // 10**6} MB limit for a TOML file.")
    try:
        text = content.decode("utf-8-sig")
        if DEEP_KEY.search(text):
            raise RecursionError
        return tomllib.loads(text)
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except ValueError as error:
        cure = " Write paths with / in place of \\." if b"\\" in content else ""
        raise UserError(f"{path} is not valid TOML: {error}.{cure}") from error
    except RecursionError as error:
        raise UserError(f"{path} nests its values too deeply.") from error


def validate(kind: type[S], values: Mapping[str, Any], origin: str) -> S:
    """Build `kind`, or raise a UserError that begins with `origin`."""
    # A later format may have keys that are unknown here, so its version is checked before them.
    if "format" in values and isinstance(
        latest := getattr(kind.model_fields.get("format"), "default", None), int
    ):
        check_version(origin, values["format"], latest)
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        problems = [_explain(kind, problem) for problem in error.errors()[:MAX_PROBLEMS_SHOWN]]
        raise UserError(f"{origin}: " + "\n  ".join(problems)) from None


def _explain(kind: type[BaseModel], problem: Mapping[str, Any]) -> str:
    place = problem["loc"]
    key = ".".join(map(str, place))
    if problem["type"] == "extra_forbidden":
        return f"'{key}' is not a known key. {suggest(str(place[-1]), _keys_at(kind, place[:-1]))}"
    if problem["type"] == "missing":
        return f"'{key}' is missing. Add it."
    if problem["type"] == "value_error":
        return f"{key}: {problem['ctx']['error']}" if key else str(problem["ctx"]["error"])
    return f"{key} = {problem['input']!r:.60}: {problem['msg'].replace('Input should', 'it should')}."


def _keys_at(kind: type[BaseModel], place: tuple[str | int, ...]) -> list[str]:
    """The keys that the table at `place` accepts. List positions and users' own names are passed over."""
    tables = [kind]
    for part in place:
        fields = [table.model_fields[str(part)] for table in tables if part in table.model_fields]
        tables = [inner for field in fields for inner in _tables_in(field.annotation)] or tables
    return [key for table in tables for key in table.model_fields]


def _tables_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for inner in get_args(annotation):
        yield from _tables_in(inner)
