"""Saving calibrations as JSON, with a format name and a version."""

from os import PathLike
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, TypeVar

import numpy as np
from pydantic import PlainSerializer, PlainValidator

from olfactbot.arrays import Floats
from olfactbot.errors import UserError
from olfactbot.files import atomic
from olfactbot.io.reading import read_json
from olfactbot.io.versions import check_version
from olfactbot.settings import Settings, validate

MAX_BYTES = 100_000_000


def _array(values: Any, dimensions: int) -> Floats:
    try:
        array = np.array(values, float, order="C")
    except (TypeError, OverflowError) as error:
        raise ValueError("it must hold numbers") from error
    if array.ndim != dimensions or not array.size or not np.isfinite(array).all():
        raise ValueError(f"it must be a {dimensions}-dimensional array of finite numbers")
    return array


_as_list = PlainSerializer(lambda array: array.tolist())
Vector = Annotated[Floats, PlainValidator(lambda values: _array(values, 1)), _as_list]
Matrix = Annotated[Floats, PlainValidator(lambda values: _array(values, 2)), _as_list]


class Stored(Settings):
    """Each kind gives `format` and `version` a default."""

    made_by: ClassVar[str] = "olfactbot calibrate train"
    format: str
    version: int

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        return load_one_of([cls], Path(path))

    def save(self, path: str | PathLike[str]) -> None:
        with atomic(Path(path)) as draft:
            draft.write_text(self.model_dump_json(by_alias=True) + "\n", encoding="utf-8")


S = TypeVar("S", bound=Stored)


def load_one_of(kinds: list[type[S]], path: Path) -> S:
    cure = f"Make one with `{kinds[0].made_by}`."
    content = read_json(path, MAX_BYTES, f"It is not a model that this can use. {cure}")
    for kind in kinds:
        if content.get("format") == kind.model_fields["format"].default:
            check_version(path, content.get("version"), kind.model_fields["version"].default)
            return validate(kind, content, f"{path} is damaged, and must be made again")
    raise UserError(f"{path} is not a model that this can use. {cure}")
