"""From a file of readings to a source."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from olfactbot.errors import UserError
from olfactbot.files import claim_folder, set_aside
from olfactbot.inference.location import Location, Source
from olfactbot.inference.mcmc import USUAL
from olfactbot.locating.buoyant import Hits, track
from olfactbot.locating.problem import Problem
from olfactbot.locating.results import FILES, RECORD, SUMMARY, TRACK, save
from olfactbot.readings.columns import Given

if TYPE_CHECKING:
    from olfactbot.locating.site import Site
    from olfactbot.scenarios import Scenario

MOST_EFFORT = 50


def locate(
    readings: str | Path,
    box: Sequence[float] | None = None,
    *,
    given: Given | None = None,
    model: str | None = None,
    site: "str | Path | Scenario | Site | None" = None,
    heights_m: Sequence[float] | None = None,
    hits: Hits | None = None,
    truth: Source | None = None,
    effort: int = 1,
    seed: int = 0,
    out: str | Path | None = None,
    overwrite: bool = False,
) -> Location:
    """Files are written only if `out` names a folder. `truth` is only drawn and scored, never used."""
    if hits and model not in (None, "buoyant"):
        raise UserError("--threshold, --window and --rise-speed belong to --model buoyant. Leave them out.")
    if not 1 <= effort <= MOST_EFFORT:
        raise UserError(f"`effort` is {effort}. Give 1 to {MOST_EFFORT}.")
    model = "buoyant" if hits else model
    folder = None if out is None else claim_folder(Path(out), FILES, overwrite)
    problem = Problem.read(readings, given or Given(), model, as_site(site), box, heights_m)
    rng = np.random.default_rng(seed)
    if model == "buoyant":
        location = track(problem.survey, problem.box, hits or Hits(), rng)
    else:
        location = problem.solve(rng, USUAL._replace(steps=effort * USUAL.steps))
    if folder:
        set_aside(folder / SUMMARY, {RECORD: "received_s", TRACK: "spread_m"}, [readings])
        save(folder, location, truth, problem.site.room if problem.site else None)
    return location


def as_site(site: "str | Path | Scenario | Site | None") -> "Site | None":
    if site is None:
        return None
    from olfactbot.locating.site import Site

    return site if isinstance(site, Site) else Site(site)
