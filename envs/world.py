"""The simulated world of one episode: a room, its wind and gas, and the clock."""

from typing import TYPE_CHECKING

import numpy as np
from numba.extending import register_jitable

from olfactbot.arrays import Floats
from olfactbot.plumes.background import Background
from olfactbot.rooms.room import Room
from olfactbot.scenarios import Scenario
from olfactbot.scenarios.air import build_air, draw_weather, with_rough_wind
from olfactbot.scenarios.layout import draw_layout
from olfactbot.sensors.imperfections import Imperfections
from olfactbot.units import ppm_per_mg_m3

if TYPE_CHECKING:
    from olfactbot.envs.simulated_robot import SimulatedRobot


class World:
    """The air that any number of robots share. They do not stir it, and do not see or block each other.

    For each step, drive every robot, `advance` the world once, and then let every robot observe.
    `scenario` has this episode's draw for each range of the air, the wind and the plume.
    """

    def __init__(self, scenario: Scenario, room: Room, rng: np.random.Generator) -> None:
        # Separate streams keep a seed's layout and gas the same whatever the robots do.
        layout_rng, air_rng = map(np.random.default_rng, rng.integers(2**63, size=2))
        scenario = draw_weather(scenario, air_rng)
        self.layout = draw_layout(scenario, room, layout_rng)
        self.wind, self.plume = build_air(scenario, room, self.layout.sources, air_rng)
        self.scenario = with_rough_wind(scenario, room, self.wind)
        self.robots: list[SimulatedRobot] = []
        self.time_s = 0.0
        self.footprints_m = [(*source.position_m[:2], source.radius_m) for source in self.layout.sources]

        self._flaws, air = scenario.imperfections, scenario.air
        self.temperature_c, self.humidity_pct = air.temperature_c, air.humidity_pct
        self.gases = tuple(dict.fromkeys([*self.plume.gases, scenario.search.gas]))
        self.background = Background(air.background_ppm, air.background_swing, air_rng.spawn(1)[0])
        self.gas_released = True
        # From the plume's gases to the air's, which has the mission's even if no source releases it.
        self.ppm_per_mg_m3 = np.eye(len(self.plume.gases), len(self.gases)) * [
            ppm_per_mg_m3(gas, air.temperature_c, air.pressure_kpa) for gas in self.gases
        ]
        self.mission_gas = np.array([gas == scenario.search.gas for gas in self.gases], float)
        self.baseline_ppm = self._flaws.baseline_ppm * self.mission_gas
        self._map_height_m = room.floor_m + scenario.car.sensors.heads[0].height_m

    def advance(self, dt_s: float) -> None:
        """Let `dt_s` seconds pass."""
        self.plume.advance(dt_s)
        self.humidity_pct = humidity_after(self.humidity_pct, self._flaws, self.time_s, dt_s)
        self.time_s += dt_s

    def ppm(self, points_m: Floats) -> Floats:
        """Each of `gases` at each row of x, y and z."""
        if not self.gas_released:
            return np.tile(self.baseline_ppm, (len(points_m), 1))
        ppm = self.plume.concentration(points_m) @ self.ppm_per_mg_m3
        return ppm + self.background.ppm(self.time_s) * self.mission_gas if self.background.mean_ppm else ppm

    def ppm_maps(self, xs_m: Floats, ys_m: Floats, z_m: float | None = None) -> dict[str, Floats]:
        """Each gas with shape (ys, xs), at the height `z_m` or else at the sensors'."""
        x, y = np.meshgrid(xs_m, ys_m)
        z = np.full(x.size, self._map_height_m if z_m is None else z_m)
        ppm = self.ppm(np.column_stack([x.ravel(), y.ravel(), z]))
        return dict(zip(self.gases, ppm.T.reshape(-1, *x.shape), strict=True))


@register_jitable
def humidity_after(humidity_pct: float, flaws: Imperfections, time_s: float, dt_s: float) -> float:
    if time_s <= flaws.humidity_step_at_s < time_s + dt_s:
        return min(max(humidity_pct + flaws.humidity_step_pct, 0.0), 100.0)
    return humidity_pct
