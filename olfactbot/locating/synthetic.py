"""Made-up readings in a site. They come from a finer grid than the one that locates them, and carry noise."""

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.dispersion.adjoint import ForwardResponse
from olfactbot.errors import UserError
from olfactbot.inference.priors import Box, Uniform
from olfactbot.inference.source_estimate import Source
from olfactbot.locating.site import SECTOR_DEG, Site
from olfactbot.readings.survey import Survey

PLUME_SD = 0.25
NOISE_IN_PEAKS = 0.001
"""Sensors' noise, as a share of what the site's usual source gives at the best place for a sensor."""
SENSOR_HEIGHT_M = 3.0


def sensor_height_m(site: Site) -> float:
    """Above reach in a street, and in the middle of a room."""
    room = site.room
    return room.floor_m + min(SENSOR_HEIGHT_M, (room.high_m[2] - room.floor_m) / 2)


def usual_release(site: Site) -> tuple[float, float]:
    """The height and the rate in g/s of the scenario's source."""
    if not site.scenario.sources:
        raise UserError(f"{site.scenario.name} has no source. Add one, with a usual z_m and rate_mg_s.")
    source = site.scenario.sources[0]
    return site.room.floor_m + source.z_m, float(np.sqrt(np.prod(source.rate_mg_s))) / 1000


def random_places(site: Site, box: Box, count: int, height_m: float, rng: np.random.Generator) -> Floats:
    """Evenly over the air at one height."""
    points_m = box._replace(z_m=Uniform(height_m, height_m)).draw(20 * count, rng)
    points_m = points_m[site.in_air(points_m) & site.finer.in_air(points_m)]
    if len(points_m) < count:
        raise UserError(f"{site.scenario.name} has hardly any air in the box at z = {height_m:g} m.")
    return points_m[:count]


def synthetic_survey(
    site: Site, source: Source, turn: int, sensors_m: Floats, noise_mg_m3: float, rng: np.random.Generator
) -> Survey:
    """One mean reading from each sensor."""
    count = len(sensors_m)
    mg_m3 = (
        1000
        * source.rate_g_s
        * ForwardResponse(site.finer.transport(turn))(np.array([source[:3]]), sensors_m)[0]
    )
    mg_m3 = mg_m3 * rng.lognormal(0, PLUME_SD, count) + rng.normal(0, noise_mg_m3, count)
    wind_m_s = site.speed_m_s * np.exp(1j * np.radians(site.towards_deg + turn * SECTOR_DEG))
    return Survey(
        values=mg_m3,
        unit="mg_m3",
        mg_m3_per_unit=np.ones(count),
        sensors=np.arange(count),
        names=[f"S{number + 1}" for number in range(count)],
        points_m=sensors_m,
        ends_m=sensors_m,
        winds_m_s=np.full(count, wind_m_s) if site.can_turn else None,
        background=0.0,
        noise=noise_mg_m3,
    )
