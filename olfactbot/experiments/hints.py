"""Why a simulated search failed, where the simulation's truth shows it."""

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.envs import SimulatedCarEnv
from olfactbot.messages import Command, Observation, Outcome
from olfactbot.plots.floor import pixel_centres
from olfactbot.rooms.plan import FloorPlan

FAINT_PPM = 1


class Hints:
    """A watcher that notes how much of the sources' gas reached the sensors."""

    def __init__(self, env: SimulatedCarEnv) -> None:
        self._env, self._most_ppm = env, 0.0

    def __call__(self, seen: Observation, command: Command) -> None:
        self._most_ppm = max(self._most_ppm, self._above_background(self._env.robot.true_ppm))

    def hint(self) -> str | None:
        """What kept the gas from the sensors. None if it reached them, or if something else went wrong."""
        env, world = self._env, self._env.world
        sources = [source for source in world.layout.sources if source.gas == env.mission.gas]
        if env.outcome in (Outcome.FOUND, Outcome.STUCK) or not sources or self._most_ppm >= FAINT_PPM:
            return None
        fact = f"The source's gas never reached {FAINT_PPM} ppm at the sensors."
        if all(source.start_s > world.time_s or source.stop_s <= 0 for source in sources):
            return f"{fact} None was released during the search: see the source's start_s and stop_s."
        room, heads_m = world.layout.room, [z_m for *_, z_m in env.robot.heads_m]
        pixels = pixel_centres(FloorPlan(room), 100)

        def is_gas_at(z_m: float) -> bool:
            return self._above_background(world.ppm_maps(*pixels, z_m)[env.mission.gas]) >= FAINT_PPM

        if any(map(is_gas_at, heads_m)):
            return (
                f"{fact} At the end there was more than that at their height, but away from the car's path."
            )
        heights_m = [
            *(source.position_m[2] for source in sources),
            *np.linspace(room.floor_m, room.high_m[2], 12),
        ]
        if with_gas_m := [z_m - room.floor_m for z_m in heights_m if z_m > max(heads_m) and is_gas_at(z_m)]:
            return (
                f"{fact} At the end it was passing above them, at {min(with_gas_m):.1f} m. "
                "A higher head in car.sensors.heads could smell it."
            )
        return fact

    def _above_background(self, ppm: Floats) -> float:
        world = self._env.world
        return float(ppm.max() - world.background.ppm(world.time_s))
