"""Readings, a box and a model, ready to be solved whole or for some of the sensors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.dispersion.gaussian import require_wind
from olfactbot.errors import UserError, suggest
from olfactbot.inference.gain import by_gain, model_of_means
from olfactbot.inference.location import Fit, Location
from olfactbot.inference.mcmc import USUAL, Effort, fit
from olfactbot.inference.measurements import Means
from olfactbot.inference.model import SourceModel
from olfactbot.inference.open_plume import OpenPlume
from olfactbot.inference.priors import Box, Uniform
from olfactbot.inference.student_noise import StudentNoise
from olfactbot.inference.timing import timing
from olfactbot.locating.car_log import is_car_log, read_car_log
from olfactbot.locating.degrees import box_in_metres
from olfactbot.readings.candidates import Candidates
from olfactbot.readings.columns import FARTHEST_M, Given, Tables
from olfactbot.readings.inputs import Inputs, as_list, read_tables
from olfactbot.readings.loading import join_survey
from olfactbot.readings.means import average
from olfactbot.readings.survey import Survey
from olfactbot.tables import Table
from olfactbot.tables.notices import say

if TYPE_CHECKING:
    from olfactbot.locating.site import Site

MODELS = ("gaussian", "buoyant", "adjoint")
HIGHEST_M, CAR_HIGHEST_M = 5.0, 0.5
MARGIN = 0.5
"""With no box given, it reaches this share of the sensors' span beyond them."""
MOST_FIXED_PLACES, MOST_PASSED_PLACES = 500, 120
"""Each costs an adjoint solve. Along a path, neighbours tell nearly the same."""


@dataclass(frozen=True)
class Problem:
    survey: Survey
    box: Box
    model: str
    site: "Site | None" = None
    candidates: Candidates | None = None

    @classmethod
    def read(
        cls,
        path: Tables,
        given: Given,
        model: str | None = None,
        site: "Site | None" = None,
        box: Sequence[float] | None = None,
        heights_m: Sequence[float] | None = None,
        box_deg: Sequence[float] | None = None,
    ) -> "Problem":
        """Read a table, a list of tables or the folder of a search. The parameters are those of `locate`."""
        model = model or ("adjoint" if site and site.has_own_flow else "gaussian")
        if model not in MODELS:
            raise UserError(f"'{model}' is not a model. {suggest(model, MODELS)}")
        if model == "adjoint" and site is None:
            raise UserError("The adjoint model needs the room or site. Give its scenario with `site`.")
        inputs = Inputs.beside(_readings(path, given), given)
        table = inputs.readings[0]
        if driven := is_car_log(table):
            survey = read_car_log(table, given, model == "gaussian", site)
        else:
            survey = join_survey(inputs, given, needs_wind=model == "gaussian", raw=model == "buoyant")
        if site and survey.frame and given.origin is None:
            raise UserError(
                f"The positions are in degrees, but {site.scenario.name} is in metres. Give the latitude and "
                "longitude of its x = y = 0 with `origin`."
            )
        floor_m = site.room.floor_m if site else 0.0
        if site and model == "adjoint" and (driven or not site.can_turn):
            if given.wind_speed_m_s is not None or (survey.winds_m_s is not None and not driven):
                say(f"{table.path}: the wind is that of {site.scenario.name}, so the one given is not used.")
            survey = replace(survey, winds_m_s=None)
        if model == "gaussian":
            _check_open_ground(survey, table.path, floor_m)
        usual = site.box if site else box_around(np.vstack([survey.points_m, survey.ends_m]))
        found = make_box(usual, box_in_metres(box, box_deg, survey.frame, given), heights_m)
        if heights_m is None and (driven or model != "adjoint"):
            highest_m = CAR_HIGHEST_M if driven else min(HIGHEST_M, *np.ptp(found[:2], axis=1) / 4)
            found = found._replace(z_m=Uniform(floor_m, floor_m + highest_m * (model != "buoyant")))
        if model == "gaussian" and found.z_m.low < 0:
            raise UserError("`heights_m` is below the ground, which the Gaussian plume puts at 0. Raise it.")
        candidates = Candidates.of(inputs.candidates, given, survey.frame) if inputs.candidates else None
        return cls(survey, found, model, site, candidates)

    def source_model(self) -> tuple[SourceModel[Means], Means]:
        """The model, and the means that it is to be fitted to."""
        if self.model == "gaussian":
            plume = OpenPlume(means := average(self.survey))
            return model_of_means(means, self.box, plume, plume.usual_s_m3), means
        assert self.site
        most = MOST_PASSED_PLACES if self.survey.moves() else MOST_FIXED_PLACES
        return self.site.model(average(self.survey, most), self.box)

    def solve(self, rng: np.random.Generator, effort: Effort = USUAL) -> Location:
        model, means = self.source_model()
        posterior, predicted_mg_m3, chains = fit(by_gain(model, means), means, rng, effort)
        predicted_mg_m3 -= posterior.theta["false_background_mg_m3"].mean()
        noise = StudentNoise(means)
        fitted = Fit(
            sensors=[self.survey.names[sensor] for sensor in means.sensors],
            points_m=means.points_m,
            ends_m=means.ends_m,
            counts=means.counts,
            observed=means.values / means.mg_m3_per_unit,
            predicted=predicted_mg_m3 / means.mg_m3_per_unit,
            unit=self.survey.unit,
            floor=noise.floor_mg_m3 / float(means.mg_m3_per_unit.mean()),
            explained=noise.explained(means, predicted_mg_m3),
            timing=timing(means, predicted_mg_m3, noise.floor_mg_m3),
        )
        found = Location(self.model, self.box, posterior, fitted, chains)
        return replace(found, walls=self.site.walls(self.box)) if self.site else found


def _readings(paths: Tables, given: Given) -> list[Table]:
    files = [
        Path(path, "trajectory.csv") if isinstance(path, str | PathLike) and Path(path).is_dir() else path
        for path in as_list(paths)
    ]
    if not (tables := read_tables(files, given)):
        raise UserError("There are no readings. Give at least one table.")
    if len(tables) > 1 and (driven := next(filter(is_car_log, tables), None)):
        raise UserError(
            f"{driven.path} is a car's log, which has a frame and a clock of its own. Give it alone."
        )
    return tables


def box_around(points_m: Floats) -> Box:
    low, high = points_m.min(axis=0), points_m.max(axis=0)
    margin_m = MARGIN * float((high - low)[:2].max())
    x_m, y_m = (Uniform(float(low[a] - margin_m), float(high[a] + margin_m)) for a in (0, 1))
    return Box(x_m, y_m, Uniform(0, 0))


def make_box(usual: Box, box: Sequence[float] | None, heights_m: Sequence[float] | None) -> Box:
    """`usual`, but for the parts that the user gives."""
    if box is not None:
        if len(box) != 4 or not (box[0] < box[1] and box[2] < box[3] and np.abs(box).max() < FARTHEST_M):
            raise UserError("`box` needs XMIN,XMAX,YMIN,YMAX in metres, each minimum below its maximum.")
        usual = usual._replace(x_m=Uniform(*map(float, box[:2])), y_m=Uniform(*map(float, box[2:])))
    if usual.x_m.low == usual.x_m.high:
        raise UserError("All the readings are from one place. Say where the source may be with `box`.")
    if heights_m is None:
        return usual
    if len(heights_m) not in (1, 2) or not -FARTHEST_M < heights_m[0] <= heights_m[-1] < FARTHEST_M:
        raise UserError("`heights_m` needs the source's height in metres, or LOW,HIGH with the lower first.")
    return usual._replace(z_m=Uniform(float(heights_m[0]), float(heights_m[-1])))


def _check_open_ground(survey: Survey, path: Path, floor_m: float) -> None:
    assert survey.winds_m_s is not None
    require_wind(float(np.abs(survey.winds_m_s).max()))
    if floor_m or survey.points_m[:, 2].min() < 0 or survey.points_m[:, 2].min() > 200:
        raise UserError(
            f"{path}: the Gaussian plume needs z_m as height above a ground at 0. Subtract the ground's."
        )
