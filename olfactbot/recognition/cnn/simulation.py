"""A dataset from a scenario: the gas of each source, in the room's solved or imported wind."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from olfactbot.arrays import Bools, Floats
from olfactbot.errors import UserError
from olfactbot.experiments.airflow import airflow
from olfactbot.locating.site import Site
from olfactbot.locating.synthetic import usual_release
from olfactbot.recognition.cnn.dataset import HEIGHT_M, Dataset, check_count
from olfactbot.recognition.cnn.frame import PIXELS, SPARSEST_FLOOR, Frame
from olfactbot.scenarios import Scenario

# The published density in the hall, and count in the office.
FLOOR_PER_SOURCE_M2, MIN_SOURCES, MOST_SOURCES = 25, 12, 200
MAX_RELEASE_S = 3600


def simulate(
    scenario: str | Path | Scenario,
    sources: int | None = None,
    *,
    random: bool = False,
    seed: int = 0,
    height_m: float = HEIGHT_M,
    after_s: float | None = None,
    pixels: int = PIXELS,
    report: Callable[[float, str], None] = lambda done, detail: None,
) -> Dataset:
    """Sources lie evenly, for training, or at `random`, for a test. Their height is the scenario's.

    The maps are of the steady gas, or of the gas `after_s` from the start of the release.
    """
    if after_s is not None and not 0 < after_s <= MAX_RELEASE_S:
        raise UserError(
            f"`after_s` is {after_s:g} s. Give up to {MAX_RELEASE_S}, or leave it out for steady gas."
        )
    site = Site(scenario)
    room = site.room
    frame = Frame.covering(np.array([room.low_m[:2], room.high_m[:2]]), pixels)
    if sources is None:
        usual = round(float(frame.size.prod()) * frame.pixel_m**2 / FLOOR_PER_SOURCE_M2)
        sources = min(max(usual, MIN_SOURCES), MOST_SOURCES)
    check_count(sources)
    source_z_m, rate_g_s = usual_release(site)
    if not room.low_m[2] <= height_m <= room.high_m[2]:
        raise UserError(
            f"`height_m` is {height_m:g} m, and the room runs from {room.low_m[2]:g} to {room.high_m[2]:g} m."
        )
    field = airflow(site.scenario).field
    if 1 in field.grid.shape[:2]:
        raise UserError(f"{site.scenario.name} is solved in an upright plane. Leave out airflow.plane.")

    def raised(points: Floats, z_m: float) -> Floats:
        return np.insert(frame.metres(points).reshape(-1, 2), 2, z_m, axis=1)

    def is_free(points: Floats) -> Bools:
        return site.in_air(raised(points, source_z_m))

    places = frame.lattice(sources, is_free)
    if random:
        drawn = np.random.default_rng(seed).random((10 * SPARSEST_FLOOR * sources, 2)) * frame.size
        places = drawn[is_free(drawn)][:sources]
    plane_m = raised(frame.centres, height_m)
    if not (air := site.in_air(plane_m)).any():
        raise UserError(
            f"{site.scenario.name} has no moving air at {height_m:g} m. Choose another `height_m`."
        )

    gas, maps = site.transport(0), np.empty((sources, *frame.shape), np.float32)
    for number, source_m in enumerate(raised(places, source_z_m)):
        release = gas.release(source_m, 1000 * rate_g_s)
        cloud = (
            gas.steady(release) if after_s is None else gas.advance(np.zeros_like(release), release, after_s)
        )
        maps[number].flat = gas.sample(cloud, plane_m)
        report((number + 1) / sources, f"{number + 1} of {sources}")
    winds = [field.velocity(points_m)[:, :2].T for points_m in (raised(frame.centres, source_z_m), plane_m)]
    wind_m_s = np.reshape(winds, (4, *frame.shape)).astype(np.float32)
    return Dataset(frame, maps, frame.metres(places), air.reshape(frame.shape), wind_m_s, height_m)
