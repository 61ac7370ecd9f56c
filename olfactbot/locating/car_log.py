"""The trajectory.csv of a search, simulated or real, as readings. Its columns of truth are never read."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.car import Car
from olfactbot.errors import UserError
from olfactbot.readings import weather
from olfactbot.readings.columns import GAS_WORDS, HIGHEST_VALUE, Given
from olfactbot.readings.places import frame_of
from olfactbot.readings.survey import Survey
from olfactbot.sensors.array import Head
from olfactbot.tables import Table
from olfactbot.tables.cells import name_key

if TYPE_CHECKING:
    from olfactbot.locating.site import Site

DELAY_S = 0.5
"""Undoing the sensors' lag leaves their ppm this late."""
WIND_MEMORY_S = 6.0
NOISE_PPM = 0.15
HEADER = "run.json"


def is_car_log(table: Table) -> bool:
    return all(name in table for name in ("time_s", "heading_rad", "command_turn_rad_s"))


def read_car_log(table: Table, given: Given, needs_wind: bool, site: "Site | None") -> Survey:
    """A real run's header tells its car and its rough wind. Without a site, positions are raw odometry."""
    car, told_m_s = site.scenario.car if site else Car(), None
    if table.path.is_file() and (table.path.parent / HEADER).exists():
        from olfactbot.experiments.run_log import load_run

        header = load_run(table.path.parent).header
        car, told_m_s = header.car, header.wind_speed_m_s * np.exp(1j * header.wind_towards_rad)
    gassy = [
        key for key in map(name_key, table.names) if key.endswith("_ppm") and not key.startswith("true_")
    ]
    if not gassy or given.sensors is not None or given.calibration or given.column:
        raise UserError(
            f"{table.path} is a car's log, whose _ppm columns are read as they are. Keep them, and leave out "
            "`sensors`, `calibration` and `column`."
        )
    if (
        given.winds is not None
        or given.track is not None
        or given.columns
        or given.sensor_height_m is not None
    ):
        raise UserError(
            f"{table.path} is a car's log, which has its own positions and wind. Leave out `winds`, `track`, "
            "`columns` and `sensor_height_m`."
        )
    names = [GAS_WORDS.split(name)[0] for name in gassy]
    known = {head.name: head for head in car.sensors.heads}
    heads = [known.get(name, Head(name="front")) for name in names]

    needed = ["time_s", "x_m", "y_m", "heading_rad", "speed_m_s", *gassy]
    table, values = table.complete(needed)
    if len(huge := np.argwhere(np.abs(values) > HIGHEST_VALUE)):
        raise UserError(f"{table.place(huge[0, 0], needed[huge[0, 1]])}: no car logs that. Delete the row.")
    order = np.argsort(values[:, 0], kind="stable")
    times_s, x_m, y_m, heading_rad, speed_m_s = values[order, :5].T
    sonars = [f"range_{number + 1}_m" for number in range(len(car.range_finders.angles_deg))]
    if site and sonars and all(name in table for name in sonars):
        x_m, y_m, heading_rad = _on_map(site, car, values[order, :4], table.numbers(sonars)[order]).T
    facing = np.exp(1j * heading_rad)
    places = [x_m + 1j * y_m + facing * complex(head.forward_m, head.left_m) for head in heads]
    earlier = np.concatenate([np.interp(times_s - DELAY_S, times_s, place) for place in places])
    heights_m = np.repeat([head.height_m for head in heads], len(table)) + (site.room.floor_m if site else 0)
    points_m = np.column_stack([earlier.real, earlier.imag, heights_m])

    winds_m_s, overridden = None, given.wind_speed_m_s is not None or given.wind_from_deg is not None
    if not overridden and (felt := weather.components_m_s(table, "forward", "left", given)) is not None:
        winds_m_s = _recent_mean(times_s, (felt[order] + speed_m_s) * facing)
    if winds_m_s is None:
        winds_m_s = weather.winds_m_s(table, given, needs_wind and not told_m_s)
    if winds_m_s is None and told_m_s:
        winds_m_s = np.full(len(table), told_m_s)
    per_ppm = weather.mg_m3_per_unit(table, gassy[0], "ppm", given)[order]
    return Survey(
        values=values[order, 5:].T.ravel(),
        unit="ppm",
        mg_m3_per_unit=np.tile(per_ppm, len(heads)),
        sensors=np.repeat(np.arange(len(heads)), len(table)),
        names=names,
        points_m=points_m,
        ends_m=points_m,
        times_s=np.tile(times_s, len(heads)),
        winds_m_s=None if winds_m_s is None else np.tile(winds_m_s, len(heads)),
        background=given.background or 0.0,
        noise=NOISE_PPM if given.noise is None else given.noise,
        frame=frame_of(table, given),
        lag_s=given.lag_s or 0.0,
    )


def _on_map(site: "Site", car: Car, odometry: Floats, ranges_m: Floats) -> Floats:
    """Rows of time, x, y and heading become poses freed of drift, as a controller's are."""
    from olfactbot.messages import Observation, Pose
    from olfactbot.navigation.localiser import Localiser
    from olfactbot.rooms.plan import FloorPlan
    from olfactbot.scenarios.layout import build_mission

    mission = build_mission(site.scenario, site.room, Pose(*odometry[0, 1:].tolist()))
    localiser, began_s = Localiser(replace(mission, car=car), FloorPlan(site.room)), odometry[0, 0]
    return np.array(
        [
            localiser.correct(
                Observation(time_s - began_s, Pose(*pose), 0, 0, np.empty(0), ranges, False)
            ).pose
            for (time_s, *pose), ranges in zip(odometry.tolist(), ranges_m, strict=True)
        ]
    )


def _recent_mean(times_s: Floats, winds: np.ndarray) -> np.ndarray | None:
    """The plume lies along the wind of the last few seconds. None if the anemometer never answered."""
    if not (read := ~np.isnan(winds)).any():
        return None
    totals = np.cumsum(np.r_[0, np.interp(times_s, times_s[read], winds[read])])
    starts, ends = np.searchsorted(times_s, times_s - WIND_MEMORY_S), np.arange(len(times_s)) + 1
    return (totals[ends] - totals[starts]) / (ends - starts)
