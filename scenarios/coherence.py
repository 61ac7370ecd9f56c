"""Keys that are each valid, but not together. One that would be ignored is refused."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from olfactbot.scenarios.air_settings import PlumeSettings, WindSettings
from olfactbot.settings import Settings

if TYPE_CHECKING:
    from olfactbot.scenarios.schema import Scenario

WIND_KEYS = {
    "uniform": ("speed_m_s", "towards_deg", "meander_rad", "meander_s"),
    "profile": ("meander_rad", "meander_s"),
    "solved": (),
    "imported": ("file", "frame_s", "loop", "cell_m"),
}
PLUME_KEYS = {
    "gaussian": ("stability", "sigma_y", "sigma_z"),
    "filaments": ("filaments", "turbulence", "turbulence_at_m_s", "head_start_s"),
    "recorded": ("file", "loop"),
}


def conflicts(scenario: "Scenario") -> Iterator[str]:
    yield from _wind_conflicts(scenario)
    yield from _plume_conflicts(scenario)


def _wind_conflicts(scenario: "Scenario") -> Iterator[str]:
    wind, kind = scenario.wind, scenario.wind_kind
    if kind == "uniform" and wind.kind is None and (scenario.room.file or scenario.room.openings):
        yield (
            "nothing says how the air moves in this room. Give one of room.openings an inflow_m_s, import a "
            "wind with wind.file, or set wind.kind = 'uniform'."
        )
    if kind == "imported" and not wind.file:
        yield "wind.kind = 'imported' needs wind.file."
    if kind == "uniform" and wind.eddies_rad and not wind.speed_m_s:
        yield "wind.eddies_rad needs a wind to turn. Raise wind.speed_m_s, or set wind.eddies_rad = 0."
    if kind == "profile" and scenario.airflow.profile.levels:
        yield "airflow.profile.levels needs wind.kind = 'solved'."
    for key in _changed(wind, WindSettings(), (*WIND_KEYS[kind], "eddies_rad", "eddy_lengths_m")):
        cure = "Set airflow.profile" if kind == "profile" or scenario.room.outdoors else "Change wind.kind"
        default = getattr(WindSettings(), key)
        undo = f"leave it at {default:g}" if isinstance(default, float) else "leave it out"
        yield f"wind.{key} has no effect on a wind of the kind '{kind}'. {cure}, or {undo}."


def _plume_conflicts(scenario: "Scenario") -> Iterator[str]:
    plume, kind = scenario.plume, scenario.plume_kind
    # Keys of other kinds may stay in the file once the kind is stated, so that --set plume.kind can switch.
    if plume.kind is None:
        for key in _changed(plume, PlumeSettings(), PLUME_KEYS[kind]):
            yield f"plume.{key} has no effect on a {kind} plume. Set plume.kind, or leave it out."
    if kind == "gaussian" and (scenario.wind_kind != "uniform" or scenario.wind.varies):
        yield "a Gaussian plume needs a steady, uniform wind. Set plume.kind = 'filaments'."
    if kind == "grid" and scenario.wind_kind not in ("solved", "imported"):
        yield "plume.kind = 'grid' needs a solved or an imported wind."
    if kind == "grid" and scenario.wind.eddies_rad:
        yield "plume.kind = 'grid' is a mean, which eddies do not move. Set plume.kind = 'filaments'."
    if kind != "gaussian" and scenario.search.goal == "peak":
        yield "search.goal = 'peak' needs the Gaussian plume in a steady, uniform wind."
    if kind == "recorded" and not plume.file:
        yield "plume.kind = 'recorded' needs plume.file."
    for number, source in enumerate(scenario.sources):
        if source.on_s and kind in ("gaussian", "grid", "recorded"):
            yield f"sources.{number} pulses, which needs plume.kind = 'filaments'."
        if source.is_timed and kind in ("gaussian", "recorded"):
            yield f"sources.{number} has a start or a stop, which needs plume.kind = 'filaments' or 'grid'."
        if kind == "recorded" and not all(span and span[0] == span[1] for span in (source.x_m, source.y_m)):
            yield f"a recording's source cannot move. Set sources.{number}.x_m and y_m to where it stood."


def _changed(given: Settings, default: Settings, used: tuple[str, ...]) -> list[str]:
    return [key for key, value in given if key not in ("kind", *used) and value != getattr(default, key)]
