"""Many kinematic cars, each in a world of its own, held as arrays with a row for each.

A single environment draws every world, and its state at the start is copied into a row.
"""

from typing import Any

import numpy as np

from olfactbot.arrays import Floats, Ints
from olfactbot.envs import fleet_kernels as kernels
from olfactbot.envs.fleet_air import OwnAirs, SharedAir, can_share_air
from olfactbot.envs.simulated import SimulatedCarEnv
from olfactbot.envs.spaces import ObservationLayout
from olfactbot.sensors.climate import resistance_factor

FEWEST_WORLDS, MOST_WORLDS = 1024, 8192


class Fleet:
    """Drawing a world takes as long as hundreds of steps. So a new episode gets a new one only while there
    have been `steps_per_world` steps for each, or there are few; otherwise it gets an earlier one at random.
    """

    def __init__(self, single: SimulatedCarEnv, count: int, steps_per_world: int) -> None:
        single.reset(seed=0)
        self.layout = ObservationLayout(single.scenario.car, single.room, single.scenario.search.time_limit_s)
        self._single, self._scenario = single, single.scenario
        steady = can_share_air(self._scenario)
        self._air = SharedAir(single) if steady else OwnAirs(single)
        self._steps_per_world = steps_per_world if steady else 0
        first = self._snapshot()
        self.rows = _blank(first, count)
        self._worlds = _blank(first, MOST_WORLDS if self._steps_per_world else 0)
        self._drawn = self._credit = 0
        self._figures: list[Any] = [
            kind(*(getattr(settings, name) for name in kind._fields))
            for kind, settings in (
                (kernels.CarFigures, self._scenario.car),
                (kernels.FlawFigures, self._scenario.imperfections),
                (kernels.SearchFigures, self._scenario.search),
            )
        ]
        slices = self.layout.slices
        self._columns = kernels.Columns(
            *(slices[k].start if k in slices else -1 for k in kernels.Columns._fields)
        )

    def start_afresh(self, seeds: dict[int, int]) -> None:
        """Give cars the world that a single environment has for their seed, and forget earlier worlds."""
        self._drawn = self._credit = 0
        for car, seed in seeds.items():
            self._draw(car, seed)

    def _draw(self, car: int, seed: int) -> None:
        self._single.reset(seed=seed)
        for name, value in self._snapshot().items():
            self.rows[name][car] = value
            if self._steps_per_world:
                self._worlds[name][self._drawn % MOST_WORLDS] = value
        self._drawn += 1
        if isinstance(self._air, OwnAirs):
            self._air.by_car[car] = self._single.world

    def restart(self, cars: Ints, rng: np.random.Generator) -> None:
        new = len(cars)
        if self._steps_per_world:
            new = min(new, max(self._credit // self._steps_per_world, FEWEST_WORLDS - self._drawn))
            self._credit = max(self._credit - new * self._steps_per_world, 0)
        for car in cars[:new].tolist():
            self._draw(car, int(rng.integers(2**63)))
        if new < len(cars):
            picks = rng.integers(min(self._drawn, MOST_WORLDS), size=len(cars) - new)
            for name, rows in self.rows.items():
                _as_bytes(rows)[cars[new:]] = _as_bytes(self._worlds[name])[picks]

    def step(self, actions: Floats, rng: np.random.Generator) -> None:
        """A car whose episode has ended stands as it is."""
        rows, (car, flaws, search) = self.rows, self._figures
        # Only what every episode has in common is taken from these.
        world, robot = self._single.world, self._single.robot
        states, seen, at, sonars = rows["state"], rows["seen"], self._columns, robot.range_finders
        noise = kernels.draw_noise(rng, len(states), len(robot.gas_sensors.units) + len(sonars.rays))
        heads_m = np.array(robot.heads_m)
        floor = sonars.plan.bounds_m, rows.get("obstacles_m", sonars.plan.obstacles_m[None])
        points_m = np.empty((len(states), *heads_m.shape))
        places_m = rows["goals_m"], rows["footprints_m"]
        kernels.move(
            states, actions, noise, *places_m, *floor, heads_m, car, flaws, search, at, seen, points_m
        )

        if isinstance(self._air, SharedAir):
            ppm, wind_m_s = self._air.sample(points_m, rows["sources"])
        else:
            ppm, wind_m_s = self._air.advance(points_m, states["moved"])
        np.copyto(rows["true_ppm"], np.dot(ppm, world.mission_gas), where=states["moved"][:, None])
        humidities_pct = states["humidity_pct"] if flaws.humidity_step_pct else world.humidity_pct
        climates = np.full(len(states), resistance_factor(world.temperature_c, humidities_pct))
        gas_sensors = (
            rows["units"],
            ppm,
            wind_m_s,
            climates,
            noise,
            robot.gas_sensors.curves,
            robot.gas_sensors.circuit,
        )
        reach_m = self._scenario.car.range_finders.max_range_m
        kernels.sense(states, *gas_sensors, *floor, sonars.rays, reach_m, car, flaws, at, seen)
        self._credit += len(states)

    def _snapshot(self) -> dict[str, Any]:
        single, world, robot = self._single, self._single.world, self._single.robot
        state = np.zeros((), kernels.STATE)
        state["pose"] = state["odometry"] = state["anchor"] = world.layout.start
        state["ticks_per_rad"], state["gyro_bias_rad_s"] = robot.ticks_per_rad, robot.gyro_bias_rad_s
        state["humidity_pct"] = world.humidity_pct
        sources = [(*source.position_m[:2], source.rate_mg_s) for source in world.layout.sources]
        crates = {"obstacles_m": robot.range_finders.plan.obstacles_m} if self._scenario.crates.count else {}
        return crates | {
            "state": state,
            "units": robot.gas_sensors.units,
            "seen": np.array(self.layout.flatten(single.observation)),
            "baseline_volts": single.baseline_volts,
            "true_ppm": robot.true_ppm,
            "goals_m": np.array(world.layout.goals_m).reshape(-1, 2),
            "footprints_m": np.array(world.footprints_m).reshape(-1, 3),
            "sources": np.array(sources).reshape(-1, 3),
        }


def _blank(snapshot: dict[str, Any], count: int) -> dict[str, np.ndarray]:
    return {name: np.zeros((count, *value.shape), value.dtype) for name, value in snapshot.items()}


def _as_bytes(rows: np.ndarray) -> np.ndarray:
    """NumPy copies records field by field, which is many times slower."""
    return rows.reshape(len(rows), -1).view(np.uint8)
