"""The room, wind and plume that a scenario describes."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from olfactbot.airflow.wind import Wind
from olfactbot.dispersion.gaussian import STABILITY_CLASSES, GaussianResponse, Width
from olfactbot.errors import UserError
from olfactbot.io.reading import reading
from olfactbot.plumes.custom import CustomPlume
from olfactbot.plumes.plume import Plume, PlumeWind, Source
from olfactbot.plumes.steady import SteadyPlume
from olfactbot.ranges import drawn
from olfactbot.rooms.room import Room
from olfactbot.scenarios.air_settings import WindSettings
from olfactbot.scenarios.schema import Scenario
from olfactbot.scenarios.winds import (
    drift,
    episode_wind,
    mean_wind,
    over_the_floor,
    rough_wind,
    with_imported_wind,
)

if TYPE_CHECKING:
    from olfactbot.airflow.field import WindField
    from olfactbot.dispersion.transport import Transport
    from olfactbot.plumes.recorded import Recording

# Gas has settled after this many changes of a room's air, or crossings of an open arena.
AIR_CHANGES, CROSSINGS = 3, 2
LONGEST_HEAD_START_S = 900.0
CELLS_PER_STEP = 1.5
CALM_M_S = 0.1
"""Slower air still mixes as at this speed, by convection."""


def build_room(scenario: Scenario) -> Room:
    room = scenario.room.build()
    return with_imported_wind(scenario, room) if scenario.wind_kind == "imported" else room


def draw_weather(scenario: Scenario, rng: np.random.Generator) -> Scenario:
    """The scenario with one episode's number for each range of its air, wind and plume."""
    return scenario.model_copy(
        update={table: drawn(getattr(scenario, table), rng) for table in ("air", "wind", "plume")}
    )


def build_air(
    scenario: Scenario, room: Room, sources: Sequence[Source], rng: np.random.Generator
) -> tuple[Wind, Plume]:
    """The wind, and the plume once it is established. A plume's own wind takes the scenario's place."""
    scenario = draw_weather(scenario, rng)
    wind, settings = episode_wind(scenario, room, rng), scenario.plume
    plume: Plume
    match scenario.plume_kind:
        case "gaussian":
            plume = _gaussian(scenario, room, sources)
        case "filaments":
            plume = _filaments(scenario, room, sources, wind, rng)
        case "grid":
            plume = _on_grid(scenario, room, sources)
        case "recorded":
            plume = _recorded(scenario)
        case reference:
            plume = CustomPlume(reference, settings.options, sources, wind, room, rng)
    if sources and scenario.plume_kind == "recorded" and scenario.search.gas not in plume.gases:
        raise UserError(
            f"{settings.file} holds no {scenario.search.gas}. Set search.gas to {plume.gases[0]}."
        )
    return getattr(plume, "wind", None) or wind, plume


def with_rough_wind(scenario: Scenario, room: Room, wind: Wind) -> Scenario:
    """A scenario that says nothing of its wind takes the speed and direction of its plume's own."""
    if not isinstance(wind, PlumeWind) or scenario.wind != WindSettings():
        return scenario
    speed_m_s, towards_rad = over_the_floor(scenario, room, wind.typical)
    rough = scenario.wind.model_copy(
        update={"speed_m_s": speed_m_s, "towards_deg": math.degrees(towards_rad)}
    )
    return scenario.model_copy(update={"wind": rough})


def head_start_s(scenario: Scenario, room: Room) -> float:
    """How long a source with no start of its own has been open when the search starts."""
    if scenario.plume.head_start_s is not None:
        return scenario.plume.head_start_s
    if room.outdoors or mean_wind(scenario, room).field is None:
        way, rate = CROSSINGS * math.dist(room.low_m[:2], room.high_m[:2]), rough_wind(scenario, room)[0]
    else:
        way, rate = AIR_CHANGES * float(np.subtract(room.high_m, room.low_m).prod()), room.inflow_m3_s
    return math.ceil(min(way / rate, LONGEST_HEAD_START_S)) if rate else LONGEST_HEAD_START_S


def _gaussian(scenario: Scenario, room: Room, sources: Sequence[Source]) -> Plume:
    settings = scenario.plume
    custom = Width(**dict(settings.sigma_y)), Width(**dict(settings.sigma_z))
    widths = STABILITY_CLASSES.get(settings.stability, custom)
    return SteadyPlume(GaussianResponse(*rough_wind(scenario, room), *widths, room.floor_m), sources)


def _filaments(
    scenario: Scenario, room: Room, sources: Sequence[Source], wind: Wind, rng: np.random.Generator
) -> Plume:
    from olfactbot.plumes.filaments import FilamentPlume

    opened_s = -head_start_s(scenario, room)
    sources = [s if math.isfinite(s.start_s) else replace(s, start_s=opened_s) for s in sources]
    start_s = min([0.0, *(source.start_s for source in sources)])
    mean, settings = mean_wind(scenario, room), scenario.plume.filaments
    factor, at_m_s = scenario.plume.turbulence, scenario.plume.turbulence_at_m_s
    factor *= max(drift(scenario, room).speed_m_s, CALM_M_S) / at_m_s if at_m_s else 1
    settings = settings.model_copy(
        update={
            "step_s": min(settings.step_s, CELLS_PER_STEP * mean.crossing_s),
            "growth_m_s": factor * settings.growth_m_s,
            "fluctuation_m_s": factor * settings.fluctuation_m_s,
        }
    )
    plume = FilamentPlume(
        sources,
        wind,
        room if mean.field or scenario.closed else _with_open_sides(room),
        settings,
        rng,
        start_s,
    )
    plume.advance(-start_s)
    return plume


@lru_cache(maxsize=1)
def _with_open_sides(room: Room) -> Room:
    return replace(room, outdoors=True)


def _on_grid(scenario: Scenario, room: Room, sources: Sequence[Source]) -> Plume:
    from olfactbot.plumes.gridded import GridPlume

    if (field := mean_wind(scenario, room).field) is None:
        raise UserError(
            f"{scenario.wind.file} is a uniform wind, with no grid. Set plume.kind = 'filaments'."
        )
    return GridPlume(_transport(field, scenario.plume.schmidt), sources)


@lru_cache(maxsize=1)
def _transport(field: "WindField", schmidt: float) -> "Transport":
    from olfactbot.dispersion.transport import Transport

    return Transport(field, schmidt)


def _recorded(scenario: Scenario) -> Plume:
    from olfactbot.plumes.recorded import RecordedPlume

    path = scenario.plume.file
    assert path, "the schema checks this"
    with reading(path):
        changed_ns = path.stat().st_mtime_ns
    return RecordedPlume(_recording(path.absolute(), changed_ns), scenario.plume.loop)


@lru_cache(maxsize=1)
def _recording(path: Path, changed_ns: int) -> "Recording":
    """Episodes share one reading of the file, until it changes."""
    from olfactbot.plumes.recorded import load_recording

    return load_recording(path)
