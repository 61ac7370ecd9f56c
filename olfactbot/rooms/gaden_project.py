"""A GADEN 3 project. Each of its configurations is a folder whose config.yaml names meshes and a wind."""

from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from olfactbot.errors import UserError
from olfactbot.rooms.room import Corner
from olfactbot.rooms.yaml_files import YAML_SUFFIXES, read_yaml
from olfactbot.settings import validate

CONFIG_NAME = "config.yaml"


class ConfigFile(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)

    models: list[str] | None = Field(max_length=1000)
    outlets_models: list[str] | None = Field(None, max_length=200)
    cell_size: float = Field(0.1, ge=0.001)
    empty_point: Corner | None = None
    unprocessed_wind_files: str | None = None
    uniformwind: bool = False


@dataclass(frozen=True)
class Configuration:
    path: Path
    """Its config.yaml. GADEN's preprocessing writes the occupancy grid and a folder `wind` beside it."""
    solids: list[Path]
    outlets: list[Path]
    cell_m: float
    air_point_m: Corner | None
    wind_prefix: Path | None
    uniform_wind: bool

    def wind_files(self) -> list[Path]:
        """The CSV files that are there, counted from 0. A uniform wind has all its frames in the first."""
        numbers = () if self.wind_prefix is None else range(1) if self.uniform_wind else count()
        return list(takewhile(Path.is_file, (Path(f"{self.wind_prefix}_{n}.csv") for n in numbers)))


def find_configuration(path: Path) -> Configuration | None:
    """The configuration that a config.yaml, its folder or its project names. None for any other path."""
    folder = path.parent if path.suffix == ".gproj" else path
    if folder.is_dir():
        levels = (sorted(folder.glob("*/" * depth + CONFIG_NAME)) for depth in range(3))
        files = next(filter(None, levels), [])
    else:
        files = [path] if path.suffix.lower() in YAML_SUFFIXES else []
    found = {file: values for file in files if "models" in (values := read_yaml(file))}
    if len(found) > 1:
        raise UserError(
            f"{path} holds {len(found)} GADEN configurations. Name one: "
            f"{', '.join(str(file.parent) for file in found)}."
        )
    if not found:
        return None
    file, values = found.popitem()
    if "empty_point_x" in values:
        values.setdefault("empty_point", [values.get(f"empty_point_{axis}", 0) for axis in "xyz"])
    config = validate(ConfigFile, values, str(file))
    # The lists hold the meshes' colours too.
    solids, outlets = (
        [file.parent / name for name in names or () if "!color" not in name]
        for names in (config.models, config.outlets_models)
    )
    prefix = file.parent / config.unprocessed_wind_files if config.unprocessed_wind_files else None
    return Configuration(
        file, solids, outlets, config.cell_size, config.empty_point, prefix, config.uniformwind
    )
