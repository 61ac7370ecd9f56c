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
from olfactbot.inference.gain import model_of_means
from olfactbot.inference.location import Location
from olfactbot.inference.mcmc import USUAL, Effort
from olfactbot.inference.measurements import Means
from olfactbot.inference.model import SourceModel
from olfactbot.inference.open_plume import OpenPlume
from olfactbot.inference.place_prior import PlacePrior
from olfactbot.inference.priors import Box, Uniform
from olfactbot.locating.car_log import is_car_log, read_car_log
from olfactbot.locating.degrees import box_in_metres
from olfactbot.locating.record import Record
from olfactbot.locating.room import is_room, locate_in_room
from olfactbot.locating.solve import solve
from olfactbot.readings.candidates import Candidates
from olfactbot.readings.columns import FARTHEST_M, Given, Tables
from olfactbot.readings.faults import UNCHANGING, is_unchanging, stuck, warnings_of
from olfactbot.readings.inputs import Inputs, as_list, read_tables
from olfactbot.readings.lag import estimate_lag_s, without_lag
from olfactbot.readings.loading import join_survey
from olfactbot.readings.motion import settled
from olfactbot.readings.survey import Survey
from olfactbot.tables import Table
from olfactbot.tables.notices import say

if TYPE_CHECKING:
    from olfactbot.locating.site import Site

MODELS = ("gaussian", "buoyant", "adjoint", "room")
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
        is_free = model is None and site is None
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
            survey = join_survey(inputs, given, model == "gaussian" and not is_free, raw=model == "buoyant")
            if is_free and is_room(settled(survey)):
                say(
                    f"{table.path}: took this for a room with no known airflow. If it is not, give the wind "
                    "and `model='gaussian'`."
                )
                model = "room"
            elif is_free and survey.winds_m_s is None:
                join_survey(inputs, given, needs_wind=True)
        if site and survey.frame and given.origin is None:
            raise UserError(
                f"The positions are in degrees, but {site.scenario.name} is in metres. Give the latitude and "
                "longitude of its x = y = 0 with `origin`."
            )
        if given.lag_s and survey.times_s is None:
            raise UserError(f"{table.path} has no times, so `lag_s` cannot be undone. Add a time column.")
        floor_m = site.room.floor_m if site else 0.0
        if site and model == "adjoint" and (driven or not site.can_turn):
            if given.wind_speed_m_s is not None or (survey.winds_m_s is not None and not driven):
                say(f"{table.path}: the wind is that of {site.scenario.name}, so the one given is not used.")
            survey = replace(survey, winds_m_s=None)
        if model == "gaussian":
            _check_open_ground(survey, table.path, floor_m)
        candidates = Candidates.of(inputs.candidates, given, survey.frame) if inputs.candidates else None
        listed_m = [np.nan_to_num(candidates.points_m)] if candidates else []
        usual = site.box if site else box_around(np.vstack([survey.points_m, survey.ends_m, *listed_m]))
        found = make_box(usual, box_in_metres(box, box_deg, survey.frame, given), heights_m)
        if heights_m is None and (driven or model != "adjoint"):
            highest_m = max(np.ptp(found[:2], axis=1).min() / 4, survey.points_m[:, 2].max() - floor_m)
            highest_m = CAR_HIGHEST_M if driven else min(HIGHEST_M, float(highest_m))
            highest_m = max(highest_m, *(1.2 * each[:, 2].max() - floor_m for each in listed_m), 0)
            found = found._replace(z_m=Uniform(floor_m, floor_m + highest_m * (model != "buoyant")))
        if model == "gaussian" and found.z_m.low < 0:
            raise UserError("`heights_m` is below the ground, which the Gaussian plume puts at 0. Raise it.")
        if candidates:
            _check_in_box(candidates, found)
        return cls(survey, found, model, site, candidates)

    def pose(self, survey: Survey) -> tuple[Record, SourceModel[Means]]:
        """Some of the readings as a record, and the model of one source in it."""
        if self.model == "gaussian":
            plume = OpenPlume((record := Record(survey)).steady)
            return record, model_of_means(record.steady, self.box, plume, plume.usual_s_m3)
        assert self.site
        most = MOST_PASSED_PLACES if survey.moves() else MOST_FIXED_PLACES
        record = Record(survey, most)
        if (lost := self.site.outside(record.steady)).any():
            record = Record(survey.select(~lost[record.cells]), most)
        return record, self.site.model(record.steady, self.box)

    def solve(self, rng: np.random.Generator, effort: Effort = USUAL) -> Location:
        """Find the sources, with any model but the buoyant one."""
        survey, known = (
            settled(self.survey),
            self.candidates or Candidates([], np.empty((0, 3)), np.empty(0)),
        )
        is_stuck, faults = stuck(survey)
        doubts = {"blind": UNCHANGING} if is_stuck.mean() > 0.5 or is_unchanging(survey) else {}
        if is_stuck.all():
            is_stuck, faults = ~is_stuck, {}
        survey = survey.select(~is_stuck) if faults else survey
        if (lag_s := survey.lag_s) is None and survey.is_mobile() and (lag_s := estimate_lag_s(survey)):
            say(
                f"The sensors seem to lag by {lag_s:.2g} s, which was undone. Give `lag_s` if you know "
                "better."
            )
        survey = without_lag(survey, lag_s) if lag_s else survey
        prior = PlacePrior(self.box, self.model == "gaussian", known.points_m, known.radii_m)
        if self.model == "room":
            found = locate_in_room(survey, prior, known.names, rng, effort)
        else:
            found, more = solve(self.model, survey, self.pose, prior, known.names, rng, effort)
            faults = more | faults
        return replace(
            found,
            faults={name: fault.kind for name, fault in faults.items()},
            doubts=found.doubts | warnings_of(faults, found.detected) | ({} if found.detected else doubts),
            readings=len(self.survey),
            walls=self.site.walls(self.box) if self.site else found.walls,
            frame=survey.frame,
            epoch=survey.epoch,
        )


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


def _check_in_box(candidates: Candidates, box: Box) -> None:
    low_m, high_m = np.transpose(box)
    if len(
        outside := np.flatnonzero(
            ((candidates.points_m < low_m) | (candidates.points_m > high_m)).any(axis=1)
        )
    ):
        raise UserError(
            f"The candidate '{candidates.names[outside[0]]}' is not where a source is looked for. Widen "
            "`box` or `heights_m`, or take it off the list."
        )


def _check_open_ground(survey: Survey, path: Path, floor_m: float) -> None:
    assert survey.winds_m_s is not None
    require_wind(float(np.quantile(np.abs(survey.winds_m_s), 0.9)))
    if floor_m or survey.points_m[:, 2].min() < 0 or survey.points_m[:, 2].min() > 200:
        raise UserError(
            f"{path}: the Gaussian plume needs z_m as height above a ground at 0. Subtract the ground's."
        )
