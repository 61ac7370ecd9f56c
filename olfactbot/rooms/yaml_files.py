"""The YAML files that describe a room."""

from pathlib import Path
from typing import Any

import yaml

from olfactbot.errors import UserError
from olfactbot.io.reading import reading

YAML_SUFFIXES = (".yaml", ".yml")
MAX_YAML_BYTES = 100_000


def read_yaml(path: Path) -> dict[str, Any]:
    """The file's keys, in lower case, and their values. A file that is no mapping has none."""
    with reading(path), path.open("rb") as file:
        if path.stat().st_size > MAX_YAML_BYTES:
            raise UserError(f"{path} is over the {MAX_YAML_BYTES // 1000} kB limit for a room's YAML file.")
        try:
            values = yaml.safe_load(file)
        except (yaml.YAMLError, RecursionError) as error:
            raise UserError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    return {str(key).lower(): value for key, value in values.items()} if isinstance(values, dict) else {}
