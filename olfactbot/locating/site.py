"""A scenario's room or site, as the adjoint model needs it: its gas transport in each wind."""

import math
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from olfactbot.arrays import Bools, Floats, Ints
from olfactbot.dispersion.adjoint import AdjointResponse
from olfactbot.dispersion.transport import Transport
from olfactbot.errors import UserError
from olfactbot.experiments.airflow import airflow
from olfactbot.inference.gain import model_of_means
from olfactbot.inference.known_flow import KnownFlow
from olfactbot.inference.measurements import Means
from olfactbot.inference.model import SourceModel
from olfactbot.inference.priors import Box, LogNormal, Theta, Uniform
from olfactbot.rooms.interpolation import weights
from olfactbot.scenarios import Scenario, load_scenario
from olfactbot.scenarios.air import build_room
from olfactbot.tables.notices import say

SECTOR_DEG = 15
"""Winds are solved this far apart, counting from the scenario's own."""
FINER = 1.5
MODEL_SD = LogNormal(0.3, 1.0)
"""A solved flow may be exact, as in a simulation, or far off."""


class Site:
    """A *turn* is a wind: the number of sectors anticlockwise from the scenario's own."""

    def __init__(self, scenario: str | Path | Scenario, overrides: Mapping[str, Any] | None = None) -> None:
        self.scenario = scenario = load_scenario(scenario, overrides)
        self.room = build_room(scenario)
        uniform, profile = scenario.wind_kind == "uniform", scenario.airflow.profile
        self.can_turn = uniform or (self.room.outdoors and scenario.wind_kind != "imported")
        self._key = "wind.towards_deg" if uniform else "airflow.profile.towards_deg"
        self.towards_deg = scenario.wind.towards_deg if uniform else profile.towards_deg
        self.speed_m_s = scenario.wind.speed_m_s if uniform else profile.reference[0]
        self._transports: dict[int, Transport] = {}
        self._adjoints: dict[int, AdjointResponse] = {}

    @property
    def has_own_flow(self) -> bool:
        return self.scenario.wind_kind in ("solved", "imported")

    @property
    def box(self) -> Box:
        """All of it; outdoors, up to the highest roof."""
        room = self.room
        roof_m = room.boxes_m[:, 5].max() if room.outdoors and len(room.boxes_m) else math.inf
        heights_m = Uniform(room.floor_m, float(min(room.high_m[2], roof_m)))
        return Box(Uniform(room.low_m[0], room.high_m[0]), Uniform(room.low_m[1], room.high_m[1]), heights_m)

    def walls(self, box: Box) -> tuple[bool, ...]:
        """Whether the box reaches a wall to the west, south, east and north."""
        (low_m, high_m), room = np.transpose(box[:2]), self.room
        reached = np.r_[low_m <= room.low_m[:2], high_m >= room.high_m[:2]]
        return tuple((reached & (not room.outdoors)).tolist())

    @cached_property
    def finer(self) -> "Site":
        """The same on smaller cells, for readings that do not come from the model that locates them."""
        usual_m = min(float(np.median(np.diff(edges))) for edges in self.transport(0).grid.edges_m)
        settings = self.scenario.airflow
        cells = {"airflow.cell_m": settings.cell_m or usual_m, "airflow.wall_cell_m": settings.wall_cell_m}
        return Site(self.scenario, {key: size_m / FINER for key, size_m in cells.items() if size_m})

    def turns(self, headings: np.ndarray) -> Ints:
        """The turn nearest to each wind, which is east plus i times north."""
        sectors = np.round((np.angle(headings, deg=True) - self.towards_deg) / SECTOR_DEG).astype(int)
        return sectors % (360 // SECTOR_DEG)

    def transport(self, turn: int) -> Transport:
        if turn not in self._transports:
            turned = {self._key: (self.towards_deg + turn * SECTOR_DEG) % 360} if turn else None
            field = airflow(load_scenario(self.scenario, turned)).field
            self._transports[turn] = Transport(field, self.scenario.plume.schmidt)
        return self._transports[turn]

    def adjoint(self, turn: int) -> AdjointResponse:
        if turn not in self._adjoints:
            self._adjoints[turn] = AdjointResponse(self.transport(turn))
        return self._adjoints[turn]

    def forget_sensors(self) -> None:
        """Free the adjoint fields, which take a grid's worth of memory for each sensor and wind."""
        self._adjoints.clear()

    def in_air(self, points_m: Floats, turn: int = 0) -> Bools:
        """Whether each point is in air that the wind reaches."""
        transport = self.transport(turn)
        cells, shares = weights(transport.grid, points_m)
        return shares.any(axis=1) & (transport.aired.ravel()[cells] | (shares == 0)).all(axis=1)

    def model(self, means: Means, box: Box) -> SourceModel[Means]:
        """The adjoint model of one source."""
        flow = KnownFlow(self._flows, self.adjoint)
        places = Theta(zip(Box._fields, box.draw(500, np.random.default_rng(0)).T, strict=True))
        peaks = flow.at(means)(places).mean.max(axis=1)
        if not peaks.any():
            raise UserError(
                "No gas from the box reaches a sensor. Check `box` and `heights_m` against the site."
            )
        return model_of_means(means, box, flow, float(np.quantile(peaks[peaks > 0], 0.75)), MODEL_SD)

    def _flows(self, means: Means) -> tuple[Ints, Floats]:
        """Means with no wind of their own take the scenario's. Speed only scales a turbulent flow."""
        windy = means.headings != 0
        return np.where(windy, self.turns(means.headings), 0), np.where(
            windy, self.speed_m_s / means.speeds_m_s, 1
        )

    def outside(self, means: Means) -> Bools:
        """Which of the means were not taken in the site's air. It says so if any were not."""
        (nodes_m, owners), (turns, _) = means.nodes(), self._flows(means)
        lost = np.zeros(len(means), bool)
        for turn in set(turns.tolist()):
            chosen = turns[owners] == turn
            lost[owners[chosen][~self.in_air(nodes_m[chosen], turn)]] = True
        if lost.any():
            place = ", ".join(f"{value:g}" for value in means.points_m[lost][0])
            what = f"readings outside {self.scenario.name} or in its solid cells, as at ({place})"
            if lost.mean() > 0.5:
                raise UserError(f"There are mostly {what}. Give positions in the site's own coordinates.")
            say(f"Left out {means.counts[lost].sum():,.0f} {what}.")
        return lost
