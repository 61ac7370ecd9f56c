"""The wind that a scenario describes."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from olfactbot.airflow.meander import MeanderingWind
from olfactbot.airflow.wind import LogWind, UniformWind, Wind
from olfactbot.arrays import Floats
from olfactbot.rooms.room import Room
from olfactbot.scenarios.schema import Scenario

if TYPE_CHECKING:
    from olfactbot.airflow.deflection import Deflection
    from olfactbot.airflow.field import WindField

OPEN_EDDIES_M, INDOOR_EDDIES_M = (3.0, 40.0), (1.5, 6.0)


@dataclass
class MeanWind:
    """What all the episodes in a room share."""

    wind: Wind
    field: "WindField | None" = None
    """A solved or imported wind on its grid. Any other wind blows straight through the room's sides."""
    average: Wind | None = None
    """The mean over time of an imported wind, which may have frames."""

    @property
    def steady(self) -> Wind:
        """The wind's mean over time."""
        return self.average or self.wind

    @cached_property
    def typical_m_s(self) -> float:
        """The median horizontal speed of the air on the grid."""
        assert self.field
        return float(np.median(np.hypot(*self.field.velocity_m_s[~self.field.grid.solid].T[:2])))

    @cached_property
    def crossing_s(self) -> float:
        """How soon the air crosses a cell, leaving aside the fastest hundredth."""
        if self.field is None:
            return math.inf
        widths_m = np.ix_(*map(np.diff, self.field.grid.edges_m))
        rates = [np.abs(self.field.velocity_m_s[..., axis]) / widths_m[axis] for axis in range(3)]
        return 1 / max(float(np.percentile(np.max(rates, axis=0), 99)), 1e-9)


# Reading or solving a wind is slow, so it is kept for as long as its room is in use.
_kept: WeakKeyDictionary[Room, tuple[Hashable, MeanWind]] = WeakKeyDictionary()


def with_imported_wind(scenario: Scenario, room: Room) -> Room:
    """The room with the inlets that its imported wind shows."""
    room, mean = _import(scenario, room)
    _kept[room] = _key(scenario), mean
    return room


def mean_wind(scenario: Scenario, room: Room) -> MeanWind:
    if room not in _kept or _kept[room][0] != _key(scenario):
        _kept[room] = _key(scenario), _build(scenario, room)
    return _kept[room][1]


def episode_wind(scenario: Scenario, room: Room, rng: np.random.Generator) -> Wind:
    mean, settings = mean_wind(scenario, room), scenario.wind
    wind, grid = mean.wind, mean.field.grid if mean.field else None
    if settings.meander_rad:
        wind = MeanderingWind(wind, settings.meander_rad, settings.meander_s, rng)
    if (
        mean.field is None
        and len(room.boxes_m)
        and scenario.plume_kind == "filaments"
        and not scenario.closed
    ):
        # Blowing straight into a box, the wind would heap the gas against it.
        from olfactbot.airflow.deflection import DeflectedWind

        deflection = _deflection(
            room, _profile(scenario, room) if scenario.wind_kind == "profile" else UniformWind(1.0)
        )
        wind, grid = DeflectedWind(wind, deflection), deflection.grid
    if settings.eddies_rad:
        from olfactbot.airflow.eddies import EddyingWind

        lengths_m = settings.eddy_lengths_m or (
            INDOOR_EDDIES_M if grid and not grid.outdoors else OPEN_EDDIES_M
        )
        wind = EddyingWind(wind, drift(scenario, room), settings.eddies_rad, lengths_m, rng, grid)
    return wind


@lru_cache(maxsize=1)
def _deflection(room: Room, profile: LogWind | UniformWind) -> "Deflection":
    from olfactbot.airflow.deflection import Deflection

    return Deflection(room, profile)


def drift(scenario: Scenario, room: Room) -> UniformWind:
    """The wind that is typical of the air, which in a room is much slower than its inlets."""
    mean, (speed_m_s, towards_rad) = mean_wind(scenario, room), rough_wind(scenario, room)
    return UniformWind(mean.typical_m_s if mean.field and not room.outdoors else speed_m_s, towards_rad)


def rough_wind(scenario: Scenario, room: Room) -> tuple[float, float]:
    """A speed and direction as an operator would tell them. Indoors: the inlets', towards the outlets."""
    kind = scenario.wind_kind
    if kind == "uniform":
        return scenario.wind.speed_m_s, math.radians(scenario.wind.towards_deg)
    inlets = [opening for opening in room.openings if (opening.inflow_m_s or 0) > 0]
    outlets = [opening for opening in room.openings if opening.lets_out]
    through_openings = kind == "solved" or mean_wind(scenario, room).field is not None
    if inlets and outlets and through_openings and not room.outdoors:
        start, end = (
            np.average(
                [np.add(o.low_m, o.high_m) / 2 for o in group], axis=0, weights=[o.area_m2 for o in group]
            )
            for group in (inlets, outlets)
        )
        speed_m_s = room.inflow_m3_s / sum(opening.area_m2 for opening in inlets)
        return speed_m_s, math.atan2(end[1] - start[1], end[0] - start[0])
    wind = (
        _profile(scenario, room) if kind != "imported" and room.outdoors else mean_wind(scenario, room).steady
    )
    return over_the_floor(scenario, room, lambda points_m: wind.velocity(points_m, 0.0))


def over_the_floor(
    scenario: Scenario, room: Room, velocity: Callable[[Floats], Floats]
) -> tuple[float, float]:
    """The mean speed and direction of a wind at the sensors' height."""
    xs_m, ys_m = np.meshgrid(*(np.linspace(room.low_m[axis], room.high_m[axis], 22)[1:-1] for axis in (0, 1)))
    height_m = room.floor_m + scenario.car.sensors.heads[0].height_m
    u, v, _ = velocity(np.column_stack([xs_m.ravel(), ys_m.ravel(), np.full(xs_m.size, height_m)])).T
    return float(np.hypot(u, v).mean()), math.atan2(v.mean(), u.mean())


def _key(scenario: Scenario) -> Hashable:
    return scenario.wind.model_copy(update={"eddies_rad": 0}), scenario.airflow


def _build(scenario: Scenario, room: Room) -> MeanWind:
    match scenario.wind_kind:
        case "profile":
            return MeanWind(_profile(scenario, room))
        case "imported":
            return _import(scenario, room)[1]
        case "solved":
            from olfactbot.airflow.cache import solved_wind
            from olfactbot.airflow.faces import FaceWind

            field = solved_wind(room, scenario.airflow)
            return MeanWind(FaceWind(field), field)
    return MeanWind(UniformWind(scenario.wind.speed_m_s, math.radians(scenario.wind.towards_deg)))


def _profile(scenario: Scenario, room: Room) -> LogWind:
    profile = scenario.airflow.profile
    speed_m_s, height_m = profile.reference
    return LogWind(speed_m_s, profile.towards_rad, height_m, profile.roughness_m, room.floor_m)


def _import(scenario: Scenario, room: Room) -> tuple[Room, MeanWind]:
    from olfactbot.airflow.imports.loading import import_wind

    wind = scenario.wind
    assert wind.file, "the schema checks this"
    imported = import_wind(
        wind.file,
        room,
        frame_s=wind.frame_s,
        loop=wind.loop,
        cell_m=wind.cell_m,
        occupancy=scenario.room.occupancy,
    )
    return imported.room, MeanWind(imported.wind, imported.field, average=imported.average)
