"""Settings that take a number, or a range from which each episode draws one."""

from collections.abc import Callable
from typing import Any, Self, TypeVar

import numpy as np
from pydantic import BaseModel
from pydantic_core import core_schema

from olfactbot.errors import UserError

S = TypeVar("S", bound=BaseModel)


class Range(float):
    """A number that is still to be drawn, uniformly between two ends. Until then it counts as the middle."""

    ends: tuple[float, float]

    def __new__(cls, low: float, high: float) -> Self:
        middle = super().__new__(cls, (low + high) / 2)
        middle.ends = low, high
        return middle

    def __reduce__(self) -> tuple[type, tuple[float, float]]:
        return Range, self.ends

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Range) and self.ends == other.ends

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.ends)


def ends(value: float) -> tuple[float, float]:
    """The least and the most that a setting can be."""
    return value.ends if isinstance(value, Range) else (value, value)


def draw(value: float, rng: np.random.Generator) -> float:
    """A number from a range. A fixed number takes nothing from `rng`."""
    return rng.uniform(*value.ends) if isinstance(value, Range) else value


def drawn(settings: S, rng: np.random.Generator) -> S:
    """The settings with a number in place of each Range, in their inner tables too."""
    update = {
        key: drawn(value, rng) if isinstance(value, BaseModel) else draw(value, rng)
        for key, value in settings
        if isinstance(value, BaseModel | Range)
    }
    return settings.model_copy(update=update)


def as_pair(value: Any) -> Any:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value, value
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise UserError(f"{value!r:.60} is neither a number nor a range. Write 2.5, or [1, 4].")
    return value


def in_order(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] > span[1]:
        raise UserError(f"the range runs backwards. Write [{span[1]:g}, {span[0]:g}].")
    return span


def _read(value: Any, check: Callable[[Any], float]) -> float:
    if not isinstance(value, list | tuple | Range):
        return check(value)
    low, high = map(check, value.ends if isinstance(value, Range) else as_pair(value))
    return Range(*in_order((low, high))) if low != high else low


class OrRange:
    """In `Annotated[float, limits, OrRange]`, lets a key also take [low, high], both within the limits."""

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        write = core_schema.plain_serializer_function_ser_schema(
            lambda value: list(value.ends) if isinstance(value, Range) else value
        )
        return core_schema.no_info_wrap_validator_function(_read, handler(source), serialization=write)
