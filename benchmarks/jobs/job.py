"""What `bench.py` needs to know to time a feature."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

Work = Callable[[], object]
Setup = Callable[[int], Work]
"""Given a size, it imports and loads what it needs, and returns the call to time."""


class Did(NamedTuple):
    """Work may return this. A peer's `amount` is scaled to ours, and `seconds` replace the clock's."""

    amount: float | None = None
    seconds: float | None = None


class Peer(NamedTuple):
    """Someone else's program that does the same work. `needs` names modules or programs."""

    name: str
    setup: Setup
    needs: tuple[str, ...] = ()


@dataclass(frozen=True)
class Job:
    """Each size has a folder of its own, where `prepare` writes its inputs and everything runs.

    The amount of work is the size, unless the work says otherwise. `command` is for bash, with {n} for the
    size. If `solves`, the airflow cache is emptied even for warm runs.
    """

    name: str
    unit: str
    sizes: tuple[int, int]
    python: Setup
    command: str | Callable[[int], str] | None
    peer: Peer | None = None
    prepare: Callable[[int], object] = lambda size: None
    needs: tuple[str, ...] = ()
    solves: bool = False


def sets(overrides: dict[str, object]) -> str:
    """A scenario's overrides, as the command line takes them."""
    return " ".join(f"--set '{key}={value}'" for key, value in overrides.items())
