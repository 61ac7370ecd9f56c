"""The gas and the wind that each car of a fleet meets in its own world."""

from dataclasses import replace

import numpy as np

from olfactbot.arrays import Bools, Floats
from olfactbot.envs.simulated import SimulatedCarEnv
from olfactbot.envs.world import World
from olfactbot.ranges import Range
from olfactbot.scenarios import Scenario
from olfactbot.scenarios.air import build_air


def can_share_air(scenario: Scenario) -> bool:
    """Whether episodes differ only in where on the floor their sources stand, and in their rates."""
    figures = [scenario.wind.speed_m_s, *(source.z_m for source in scenario.sources)]
    fixed = not any(isinstance(figure, Range) for figure in figures)
    return fixed and scenario.plume_kind == "gaussian" and not scenario.air.background_ppm


class SharedAir:
    """A Gaussian plume has one shape wherever its source stands, so one call serves every car."""

    def __init__(self, single: SimulatedCarEnv) -> None:
        self._gases = single.world.plume.gases
        self._wind, self._ppm_per_mg_m3 = single.world.wind, single.world.ppm_per_mg_m3
        at_origin = [
            replace(source, position_m=(0, 0, source.position_m[2]), rate_mg_s=1)
            for source in single.world.layout.sources
        ]
        self._plumes = [build_air(single.scenario, single.room, [s], single.np_random)[1] for s in at_origin]

    def sample(self, points_m: Floats, sources: Floats) -> tuple[Floats, Floats]:
        """ppm by car, head and gas, and the wind by car. `sources` is x, y and rate by car and source."""
        cars, heads, _ = points_m.shape
        gas = np.zeros((cars, heads, len(self._gases)))
        for number, plume in enumerate(self._plumes):
            offsets_m = points_m.transpose(2, 1, 0).copy()
            offsets_m[:2] -= sources[:, number, :2].T[:, None]
            per_rate = plume.concentration(offsets_m.reshape(3, -1).T).reshape(heads, cars)
            gas[..., self._gases.index(plume.gases[0])] += (per_rate * sources[:, number, 2]).T
        return np.dot(gas, self._ppm_per_mg_m3), self._wind.velocity(points_m[:, 0], 0)


class OwnAirs:
    """Any other plume is an object for each car, and costs what it costs a single one."""

    def __init__(self, single: SimulatedCarEnv) -> None:
        self._gases, self._step_s = single.world.gases, single.scenario.car.step_s
        self.by_car: dict[int, World] = {}

    def advance(self, points_m: Floats, moved: Bools) -> tuple[Floats, Floats]:
        ppm, winds_m_s = np.zeros((*points_m.shape[:2], len(self._gases))), np.zeros((len(points_m), 3))
        for car in np.flatnonzero(moved).tolist():
            world = self.by_car[car]
            world.advance(self._step_s)
            ppm[car] = world.ppm(points_m[car])
            winds_m_s[car] = world.wind.velocity(points_m[car, :1], world.time_s)[0]
        return ppm, winds_m_s
