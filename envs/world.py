"""One simulated episode: a body in a room with wind and gas, and what the car's sensors make of them.

It is driven by wheel speeds and gives raw readings, as a real chassis does, so it serves emulated
firmware as well as the environments.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from olfactbot.arrays import Floats
from olfactbot.envs.anemometer import read_anemometer
from olfactbot.envs.body import Body, Wheels
from olfactbot.envs.range_finders import SimulatedRangeFinders
from olfactbot.messages import Point, Pose
from olfactbot.odometry import to_room, wrap
from olfactbot.rooms.plan import FloorPlan
from olfactbot.rooms.room import Room
from olfactbot.scenarios import Scenario
from olfactbot.scenarios.air import build_air
from olfactbot.scenarios.layout import draw_layout
from olfactbot.sensors.imperfections import Imperfections
from olfactbot.sensors.simulated import SimulatedArray
from olfactbot.units import ppm_per_mg_m3


class Readings(NamedTuple):
    ticks: Wheels
    """Counted since the start."""
    gyro_rad_s: float | None
    """The mean over the step."""
    volts: Floats
    ranges_m: Floats
    bumper: bool
    wind_m_s: Point | None


def make_body(scenario: Scenario) -> Body:
    if scenario.physics == "kinematic":
        from olfactbot.envs.kinematic import KinematicBody

        return KinematicBody(scenario.car)
    from olfactbot.envs.bullet import BulletBody

    return BulletBody(scenario.car)


class World:
    def __init__(self, scenario: Scenario, room: Room, body: Body, rng: np.random.Generator) -> None:
        # Separate streams keep a seed's layout and gas the same whatever the car does.
        layout_rng, air_rng, gas_sensor_rng, self._rng = map(
            np.random.default_rng, rng.integers(2**63, size=4)
        )
        self.layout = draw_layout(scenario, room, layout_rng)
        self.wind, self.plume = build_air(scenario, room, self.layout.sources, air_rng)
        self.body = body
        body.place(self.layout.room, self.layout.start)
        self.time_s = 0.0

        car, flaws, air = scenario.car, scenario.imperfections, scenario.air
        self.car, self._flaws = car, flaws
        gases = tuple(dict.fromkeys([*self.plume.gases, scenario.search.gas]))
        self.gas_sensors = SimulatedArray(car.sensors, gases, flaws, gas_sensor_rng)
        self.temperature_c, self.humidity_pct = air.temperature_c, air.humidity_pct
        self.gas_sensors.set_climate(self.temperature_c, self.humidity_pct)
        self.gas_released = True
        # From the plume's gases to the air's, which has the mission's even if no source releases it.
        self.ppm_per_mg_m3 = np.eye(len(self.plume.gases), len(gases)) * [
            ppm_per_mg_m3(gas, air.temperature_c, air.pressure_kpa) for gas in gases
        ]
        self.mission_gas = np.array([gas == scenario.search.gas for gas in gases], float)
        self.baseline_ppm = flaws.baseline_ppm * self.mission_gas
        self.heads_m = [
            (head.forward_m, head.left_m, room.floor_m + head.height_m) for head in car.sensors.heads
        ]
        self.head_height_m = self.heads_m[0][2]
        self.range_finders = SimulatedRangeFinders(
            car, FloorPlan(self.layout.room), flaws.range_noise_m, self._rng
        )
        self.ticks_per_rad = (
            car.ticks_per_turn / math.tau * (1 + flaws.odometry_scale * self._rng.choice((-1, 1)))
        )
        self.gyro_bias_rad_s = flaws.gyro_bias_rad_s * self._rng.uniform(-1, 1)

    def step(self, speeds_rad_s: Wheels, dt_s: float) -> Readings:
        before = self.body.pose
        self.body.spin(speeds_rad_s, dt_s)
        self.plume.advance(dt_s)
        humidity_pct = humidity_after(self.humidity_pct, self._flaws, self.time_s, dt_s)
        if humidity_pct != self.humidity_pct:
            self.humidity_pct = humidity_pct
            self.gas_sensors.set_climate(self.temperature_c, humidity_pct)
        self.time_s += dt_s
        return self.sense(dt_s, *motion(before, self.body.pose, dt_s))

    def sense(self, dt_s: float, speed_m_s: float = 0.0, turn_rad_s: float = 0.0) -> Readings:
        """Read every sensor, after the gas sensors have had `dt_s` to follow the air where the car is."""
        pose, rng = self.body.pose, self._rng
        heads_m = np.array([(*pose.to_room(forward, left), height) for forward, left, height in self.heads_m])
        if self.gas_released:
            self._heads_ppm = self.plume.concentration(heads_m) @ self.ppm_per_mg_m3
        else:
            self._heads_ppm = np.tile(self.baseline_ppm, (len(heads_m), 1))
        gyro_rad_s = wind_m_s = None
        if self.car.gyro:
            gyro_rad_s = read_gyro(turn_rad_s, self.gyro_bias_rad_s, self._flaws, rng.standard_normal())
        if self.car.anemometer:
            u, v, _ = self.wind.velocity(heads_m[:1], self.time_s)[0].tolist()
            noise = (rng.standard_normal(), rng.standard_normal())
            wind_m_s = read_anemometer((u, v), pose.heading_rad, speed_m_s, self._flaws, noise)
        return Readings(
            [round(angle * self.ticks_per_rad) for angle in self.body.wheel_angles_rad],
            gyro_rad_s,
            self.gas_sensors.read(self._heads_ppm, dt_s),
            self.range_finders.read(pose),
            self.body.touching,
            wind_m_s,
        )

    @property
    def true_ppm(self) -> Floats:
        """The mission's gas at each head, when the sensors were last read."""
        return self._heads_ppm @ self.mission_gas

    def ppm_map(self, xs_m: Floats, ys_m: Floats) -> Floats:
        """The mission's gas at the sensors' height, with shape (ys, xs)."""
        x, y = np.meshgrid(xs_m, ys_m)
        points_m = np.column_stack([x.ravel(), y.ravel(), np.full(x.size, self.head_height_m)])
        return (self.plume.concentration(points_m) @ (self.ppm_per_mg_m3 @ self.mission_gas)).reshape(x.shape)


@register_jitable
def motion(before: Pose, after: Pose, dt_s: float) -> tuple[float, float]:
    """The true forward speed and turn rate over a step."""
    forward_m, _ = to_room(
        Pose(0.0, 0.0, -before.heading_rad), after.x_m - before.x_m, after.y_m - before.y_m
    )
    return forward_m / dt_s, wrap(after.heading_rad - before.heading_rad) / dt_s


@register_jitable
def read_gyro(turn_rad_s: float, bias_rad_s: float, flaws: Imperfections, noise: float) -> float:
    return turn_rad_s + bias_rad_s + flaws.gyro_noise_rad_s * noise


@register_jitable
def humidity_after(humidity_pct: float, flaws: Imperfections, time_s: float, dt_s: float) -> float:
    if time_s <= flaws.humidity_step_at_s < time_s + dt_s:
        return min(max(humidity_pct + flaws.humidity_step_pct, 0.0), 100.0)
    return humidity_pct
