"""A user's own plume, named as `module:Class`."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from olfactbot.airflow.wind import Wind
from olfactbot.arrays import Floats
from olfactbot.errors import UserError
from olfactbot.plugins import load_class
from olfactbot.plumes.plume import PlumeWind, Source
from olfactbot.rooms.room import Room
from olfactbot.units import gas_name


class CustomPlume:
    """Makes `Class(sources, wind, room, rng, **options)`, and checks all that it gives."""

    def __init__(
        self,
        reference: str,
        options: Mapping[str, Any],
        sources: Sequence[Source],
        wind: Wind,
        room: Room,
        rng: np.random.Generator,
    ) -> None:
        self._reference, kind = reference, load_class(reference)
        if not (hasattr(kind, "advance") and hasattr(kind, "concentration")):
            raise UserError(f"{reference} is not a plume. Give it advance(dt_s) and concentration(points_m).")
        try:
            inspect.signature(kind).bind(sources, wind, room, rng, **options)
        except TypeError as error:
            raise UserError(
                f"{reference} must take (sources, wind, room, rng) and the keys of plume.options: {error}."
            ) from None
        self._plume = kind(sources, wind, room, rng, **options)
        gases = getattr(self._plume, "gases", None)
        if gases is None or isinstance(gases, str):
            raise UserError(f"{reference} must name its gases, as in self.gases = ('ethanol',).")
        self.gases = tuple(map(gas_name, gases))
        blows = callable(getattr(self._plume, "velocity", None))
        if blows:
            try:
                inspect.signature(self._plume.velocity).bind(None)
            except TypeError:
                raise UserError(f"{reference}.velocity must take (points_m) alone.") from None
        self.wind = PlumeWind(self._velocity, self._velocity) if blows else None

    def advance(self, dt_s: float) -> None:
        self._plume.advance(dt_s)

    def concentration(self, points_m: Floats) -> Floats:
        values, shape = (
            np.asarray(self._plume.concentration(points_m), float),
            (len(points_m), len(self.gases)),
        )
        if values.shape != shape:
            raise UserError(
                f"{self._reference}.concentration gave the shape {values.shape}. It must be {shape}: a row "
                "for each point and a column for each gas."
            )
        if not (np.isfinite(values) & (values >= 0)).all():
            raise UserError(f"{self._reference}.concentration gave a value that is negative or not finite.")
        return values

    def _velocity(self, points_m: Floats) -> Floats:
        values = np.asarray(self._plume.velocity(points_m), float)
        if values.shape != (len(points_m), 3) or not np.isfinite(values).all():
            raise UserError(
                f"{self._reference}.velocity must give a row of finite u, v and w for each point."
            )
        return values
