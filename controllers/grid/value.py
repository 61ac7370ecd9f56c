"""What the planner has learnt: a small network that gives the steps left from a pooled belief."""

import math
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.controllers.grid.pooling import knots_along
from olfactbot.errors import UserError
from olfactbot.files import atomic
from olfactbot.gridworld.settings import GridSettings
from olfactbot.io.archives import read_arrays
from olfactbot.io.versions import check_version

FORMAT, VERSION = "olfactbot planner value", 1
LAYERS = 3
MAX_BYTES = 100_000_000
REFUSAL = "is not a value for the planner. Make one with `olfactbot learn`."
SHIPPED = sorted(Path(__file__).with_name("values").glob("*.npz"))


@dataclass(frozen=True)
class Value:
    grid: GridSettings
    """The problem that it was learnt on."""
    shape: tuple[int, ...]
    layers: list[Floats]
    """The last row of each holds its biases."""

    def save(self, path: str | Path) -> None:
        labels = {
            "format": FORMAT,
            "version": VERSION,
            "grid": self.grid.model_dump_json(),
            "shape": self.shape,
        }
        arrays = {name: np.array(label) for name, label in labels.items()}
        arrays |= {f"layer_{number}": layer for number, layer in enumerate(self.layers)}
        with atomic(Path(path)) as draft, draft.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, path: str | Path) -> "Value":
        saved = read_arrays(Path(path), MAX_BYTES, REFUSAL)
        is_ours = str(saved.get("format")) == FORMAT
        if is_ours:
            check_version(path, saved.get("version"), VERSION)
        with suppress(KeyError, ValueError, TypeError, OverflowError):
            grid = GridSettings.model_validate_json(str(saved["grid"]))
            layers = [np.ascontiguousarray(saved[f"layer_{n}"], np.float32) for n in range(LAYERS)]
            value = cls(grid, tuple(map(int, saved["shape"])), layers)
            if is_ours and value._is_whole():
                return value
        raise UserError(f"{path} {REFUSAL}")

    def _is_whole(self) -> bool:
        features = math.prod(len(knots_along(side)) for side in self.shape) + 1
        return (
            len(self.shape) == self.grid.dimensions
            and all(layer.ndim == 2 and np.isfinite(layer).all() for layer in self.layers)
            and all(layer.shape[1] + 1 == len(following) for layer, following in pairwise(self.layers))
            and (len(self.layers[0]), self.layers[-1].shape[1]) == (features + 1, 1)
        )
