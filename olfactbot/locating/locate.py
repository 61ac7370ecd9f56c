"""From a file of readings to a source."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from olfactbot.errors import UserError
from olfactbot.files import claim_file, claim_folder, set_aside
from olfactbot.inference.mcmc import USUAL
from olfactbot.locating import buoyant
from olfactbot.locating.buoyant import Hits
from olfactbot.locating.degrees import true_source
from olfactbot.locating.problem import Problem
from olfactbot.locating.results import (
    EVENTS,
    FILES,
    MAP,
    RECORD,
    SUMMARY,
    TRACK,
    LocateResult,
    check_spared,
    save,
)
from olfactbot.readings.columns import Given, Tables
from olfactbot.readings.inputs import as_list

if TYPE_CHECKING:
    from pandas import DataFrame

    from olfactbot.locating.site import Site
    from olfactbot.scenarios import Scenario

MOST_EFFORT = 50


def locate(
    readings: Tables,
    box: Sequence[float] | None = None,
    *,
    box_deg: Sequence[float] | None = None,
    model: str | None = None,
    site: "str | Path | Scenario | Site | None" = None,
    heights_m: Sequence[float] | None = None,
    sensors: "str | Path | DataFrame | None" = None,
    column: str | None = None,
    gas: str | None = None,
    unit: str | None = None,
    wind_speed_m_s: float | None = None,
    wind_from_deg: float | None = None,
    stability: str | None = None,
    temperature_c: float | None = None,
    pressure_kpa: float | None = None,
    background: float | None = None,
    noise: float | None = None,
    calibration: str | Path | None = None,
    missing: str | float | Sequence[str | float] = (),
    columns: Mapping[str, str | Sequence[str]] | None = None,
    winds: "Tables | None" = None,
    track: "Tables | None" = None,
    max_gap_s: float | None = None,
    timezone: str | None = None,
    date_order: str | None = None,
    origin: Sequence[float] | None = None,
    sensor_height_m: float | None = None,
    ground_altitude_m: float | None = None,
    candidates: "str | Path | DataFrame | None" = None,
    lag_s: float | None = None,
    threshold: float | None = None,
    window: int | None = None,
    rise_m_s: float | None = None,
    given: Given | None = None,
    hits: Hits | None = None,
    truth: Sequence[float] | None = None,
    truth_deg: Sequence[float] | None = None,
    effort: int = 1,
    seed: int = 0,
    out: str | Path | None = None,
    overwrite: bool = False,
) -> LocateResult:
    """Estimate the sources' positions, rates and times from readings, or say that they show none.

    Args:
        readings: A table, as a file or a DataFrame; a list of tables; or the folder of a search.
        box: Where the source may be: the least and greatest x, then y, in metres. By default, the site, or
            around the sensors.
        box_deg: The same in degrees: the south, north, west and east edges.
        model: "gaussian", "adjoint", "room" or "buoyant". By default, the one that the readings and the other
            arguments imply.
        site: The scenario of the room or site, for the adjoint model.
        heights_m: The source's height, or its lowest and highest, in a list.
        sensors: A table of each sensor's name, x_m and y_m or lat and lon, and z_m.
        column: The one that holds the gas.
        gas: Its name, if the column's lacks it.
        unit: "ppm", "ppb", "mg/m3" or "ug/m3", if the column's name lacks it.
        wind_speed_m_s: One for all rows.
        wind_from_deg: Where the wind comes from, clockwise from north, for all rows.
        stability: Pasquill's class, "A" to "F", as a hint for the plume's widths. By default, "D".
        temperature_c: The air's. By default, the table's, or 20.
        pressure_kpa: The air's. By default, the table's, or 101.325.
        background: What clean air reads. By default, it is estimated.
        noise: A reading's standard deviation in clean air. By default, it is estimated.
        calibration: For raw readings: a model's file, or "shipped".
        missing: Values that mark a gap, such as -999.
        columns: The column for each role that has an unusual name, as in {"wind_speed_mph": "WS"}.
        winds: A log of the wind, or a list of them, to join to the readings by time.
        track: A log of a moving sensor's positions, or a list of them, to join by time.
        max_gap_s: The longest silence in those logs to bridge. By default, three of their usual steps.
        timezone: That of time stamps which state none, such as "Europe/Berlin" or "+02:00".
        date_order: "dmy" or "mdy", for dates such as 03/07/2031.
        origin: The latitude and longitude of x = y = 0. By default, amid positions that are in degrees.
        sensor_height_m: One height above the ground for all sensors.
        ground_altitude_m: The ground's height above the sea, to take from a column of altitudes.
        candidates: A table of places where a source may be: name, position, and perhaps z_m and radius_m.
        lag_s: The time constant of slow sensors. By default, it is estimated.
        threshold: For the buoyant model: the rise above clean air that counts as one hit.
        window: For the buoyant model: how many readings to average over. By default, 20.
        rise_m_s: For the buoyant model: how fast the gas rises. Without it there is no rate.
        given: The arguments from `sensors` to `lag_s` as one object, which they overrule.
        hits: The buoyant model's three arguments as one object, which they overrule.
        truth: The real source's x and y, and perhaps z and g/s. It is only drawn and scored.
        truth_deg: The same, with its latitude and longitude in place of x and y.
        effort: Runs the chains this many times as long, from 1 to 50.
        seed: The same seed gives the same result.
        out: A folder for the tables and the picture. Without it, nothing is written.
        overwrite: Whether an earlier result in `out` may be replaced.

    >>> from pandas import DataFrame
    >>> clean = DataFrame({"x_m": [0, 9, 0, 9], "y_m": [0, 0, 9, 9], "z_m": 1, "methane_mg_m3": 1.3})
    >>> bool(locate(clean, wind_speed_m_s=2, wind_from_deg=270, noise=0.1).detected)
    False
    """
    gaps = tuple(map(str, [missing] if isinstance(missing, str | int | float) else missing))
    given = replace(
        given or Given(),
        **_stated(sensors=sensors, column=column, gas=gas, unit=unit, missing=gaps or None),
        **_stated(wind_speed_m_s=wind_speed_m_s, wind_from_deg=wind_from_deg, stability=stability),
        **_stated(temperature_c=temperature_c, pressure_kpa=pressure_kpa),
        **_stated(background=background, noise=noise, calibration=calibration),
        **_stated(columns=columns, winds=winds, track=track, max_gap_s=max_gap_s),
        **_stated(timezone=timezone, date_order=date_order, origin=origin, candidates=candidates),
        **_stated(sensor_height_m=sensor_height_m, ground_altitude_m=ground_altitude_m, lag_s=lag_s),
    )
    if counting := _stated(threshold=threshold, window=window, rise_m_s=rise_m_s):
        hits = replace(hits, **counting) if hits else Hits(**counting)
    if hits and model not in (None, "buoyant"):
        raise UserError("`threshold`, `window` and `rise_m_s` belong to the buoyant model. Leave them out.")
    for needs, known in ("`truth` needs x and y", truth), ("`truth_deg` needs lat and lon", truth_deg):
        if known is not None and not (2 <= len(known) <= 4 and not min(known[3:], default=1) <= 0):
            raise UserError(f"{needs}, and may go on with z and a rate in g/s above 0.")
    if not 1 <= effort <= MOST_EFFORT:
        raise UserError(f"`effort` is {effort}. Give 1 to {MOST_EFFORT}.")
    model = "buoyant" if hits else model
    folder = None if out is None else claim_folder(Path(out), FILES, overwrite)
    read = [path for path in as_list(readings) if isinstance(path, str | Path)]
    if folder:
        check_spared(folder, read)
    problem = Problem.read(readings, given, model, as_site(site), box, heights_m, box_deg)
    frame = problem.survey.frame
    real = true_source(truth, truth_deg, frame, given)
    if folder and frame:
        claim_file(folder / MAP, overwrite)
    rng = np.random.default_rng(seed)
    if model == "buoyant":
        location = buoyant.track(problem.survey, problem.box, hits or Hits(), rng)
    else:
        location = problem.solve(rng, USUAL._replace(steps=effort * USUAL.steps))
    result = LocateResult.of(
        replace(location, frame=frame), real, problem.site.room if problem.site else None
    )
    if folder:
        extras = {RECORD: "received_s", TRACK: "spread_m"} | ({} if frame else {MAP: "FeatureCollection"})
        extras |= {} if result.events else {EVENTS: "mass_kg"}
        set_aside(folder / SUMMARY, extras, read)
        save(folder, result, real, result.room)
    return result


def _stated(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def as_site(site: "str | Path | Scenario | Site | None") -> "Site | None":
    if site is None:
        return None
    from olfactbot.locating.site import Site

    return site if isinstance(site, Site) else Site(site)
