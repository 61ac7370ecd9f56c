"""Independent priors over named parameters.

Samplers see each parameter as a standard normal, which has no edges and needs no scaling. Models see `Theta`.
"""

from collections.abc import Mapping
from itertools import permutations
from typing import Any, NamedTuple, TypeVar

import numpy as np
from scipy.special import ndtr

from olfactbot.arrays import Floats
from olfactbot.errors import UserError

T = TypeVar("T")


class Uniform(NamedTuple):
    """With equal ends, the parameter is known."""

    low: float
    high: float


class LogUniform(NamedTuple):
    low: float
    high: float


class Normal(NamedTuple):
    mean: float
    sd: float


class LogNormal(NamedTuple):
    median: float
    sd: float
    """Of the logarithm."""


Distribution = Uniform | LogUniform | Normal | LogNormal
Distributions = Mapping[str, Distribution]


class Box(NamedTuple):
    """Where a source may be."""

    x_m: Uniform
    y_m: Uniform
    z_m: Uniform

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        low, high = np.transpose(self)
        return rng.uniform(low, high, (count, 3))


class Theta(dict[str, Floats]):
    """Parameters by name, with a value for each sample. A source's own have a leading axis for sources."""

    def source(self, number: int) -> "Theta":
        """The same samples with one source, and so with no axis for sources."""
        return Theta({name: values[number] if values.ndim > 1 else values for name, values in self.items()})

    def select(self, samples: Any) -> "Theta":
        return Theta({name: values[..., samples] for name, values in self.items()})

    @staticmethod
    def join(parts: "list[Theta]") -> "Theta":
        return Theta({name: np.concatenate([part[name] for part in parts], axis=-1) for name in parts[0]})

    def relabelled(self) -> "Theta":
        """Sources are interchangeable, so each sample's are put in the order that best matches the rest."""
        if len(self["x_m"]) == 1:
            return self
        places_m, orders = self["x_m"] + 1j * self["y_m"], np.array([*permutations(range(len(self["x_m"])))])
        centres_m = places_m[:, 0]
        for _ in range(2):
            distances_m = np.abs(places_m - centres_m[:, None, None])
            order = orders[sum(distances_m[n, orders[:, n]] for n in range(len(centres_m))).argmin(axis=0)].T  # type: ignore[union-attr]
            matched_m = np.take_along_axis(places_m, order, 0)
            centres_m = np.median(matched_m.real, axis=1) + 1j * np.median(matched_m.imag, axis=1)
        return Theta({name: np.take_along_axis(a, order, 0) if a.ndim > 1 else a for name, a in self.items()})

    def pack(self, kind: type[T]) -> T:
        """The fields of a named tuple, which is how compiled code takes them."""
        return kind(*[self[name] for name in kind._fields])  # type: ignore[attr-defined]

    @property
    def samples(self) -> int:
        return next(iter(self.values())).shape[-1]

    @property
    def positions_m(self) -> Floats:
        """The x, y and z of each source, along a last axis."""
        return np.stack([self["x_m"], self["y_m"], self["z_m"]], axis=-1)


class Prior:
    """Turns standard normals into parameters.

    Args:
        source: The parameters that each source has of its own.
        shared: Those that hold for all, such as the wind's error.
        sources: How many sources there are.

    >>> theta = Prior({"x_m": Uniform(0, 8)}, {"scatter": LogNormal(2, 1)}, sources=2)(np.zeros((1, 3)))
    >>> theta["x_m"].tolist(), theta["scatter"].tolist()
    ([[4.0], [4.0]], [2.0])
    """

    def __init__(self, source: Distributions, shared: Distributions, sources: int = 1) -> None:
        for name, prior in [*source.items(), *shared.items()]:
            if not _is_sound(prior) or (name in source and name in shared):
                raise UserError(
                    f"'{name}' has {prior}. Give it one Uniform, LogUniform, Normal or LogNormal, with its "
                    "ends in order and its scale above 0."
                )
        each = [prior for prior in source.values() for _ in range(sources)] + list(shared.values())
        self._rows: dict[str, slice | int] = {
            name: slice(place * sources, (place + 1) * sources) for place, name in enumerate(source)
        }
        self._rows |= {name: len(source) * sources + place for place, name in enumerate(shared)}
        is_log = np.array([isinstance(prior, LogUniform | LogNormal) for prior in each], bool)
        is_uniform = np.array([isinstance(prior, Uniform | LogUniform) for prior in each], bool)
        origins, ends = np.reshape(np.array(each, float), (-1, 2)).T
        origins[is_log], ends[is_log & is_uniform] = (
            np.log(origins[is_log]),
            np.log(ends[is_log & is_uniform]),
        )
        scales = np.where(is_uniform, ends - origins, ends)
        self._origins, self._logs, self._free = (
            origins[:, None],
            np.flatnonzero(is_log),
            np.flatnonzero(scales),
        )
        self._scales, self._uniform = scales[self._free, None], np.flatnonzero(is_uniform[self._free])
        self.size = len(self._free)
        """How many parameters are unknown. The sources' come first."""

    def __call__(self, normals: Floats) -> Theta:
        """`normals` has a row for each sample, and `size` columns."""
        steps = normals.T.copy()
        steps[self._uniform] = ndtr(steps[self._uniform])
        values = self._origins.repeat(len(normals), axis=1)
        values[self._free] += self._scales * steps
        values[self._logs] = np.exp(values[self._logs])
        return Theta({name: values[rows] for name, rows in self._rows.items()})


def _is_sound(prior: object) -> bool:
    if not isinstance(prior, Uniform | LogUniform | Normal | LogNormal) or not np.isfinite(prior).all():
        return False
    least = prior[0] if isinstance(prior, Uniform | LogUniform) else 0
    return prior[1] >= least and (prior[0] > 0 or isinstance(prior, Uniform | Normal))
