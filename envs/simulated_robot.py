"""The simulated robot: a body in a World, and what its sensors make of that world."""

import math
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from olfactbot.arrays import Floats
from olfactbot.envs.anemometer import read_anemometer
from olfactbot.envs.body import Body, Wheels
from olfactbot.envs.range_finders import SimulatedRangeFinders
from olfactbot.envs.robot import Robot
from olfactbot.envs.world import World
from olfactbot.messages import Mission, Observation, Point, Pose
from olfactbot.odometry import Odometry, to_room, wrap
from olfactbot.rooms.plan import FloorPlan
from olfactbot.scenarios import Scenario
from olfactbot.sensors.imperfections import Imperfections
from olfactbot.sensors.simulated import SimulatedArray
from olfactbot.steering import Steering

BASELINE_S = 5.0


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


class SimulatedRobot(Robot):
    """The car that `scenario` describes. `place` it in a world before anything else.

    `drive` and `observe` include the steering and the odometry. Beneath them, `spin` takes wheel speeds and
    `sense` gives raw readings, as a real chassis does, so those two also serve emulated firmware.
    """

    def __init__(self, scenario: Scenario) -> None:
        self.car, self._flaws = scenario.car, scenario.imperfections
        self.body = make_body(scenario)

    def place(self, world: World, start: Pose, rng: np.random.Generator) -> None:
        """Join `world`, at rest at `start`, with sensors whose errors are drawn from `rng`."""
        gas_sensor_rng, self._rng = map(np.random.default_rng, rng.integers(2**63, size=2))
        car, flaws, room = self.car, self._flaws, world.layout.room
        self.world = world
        world.robots.append(self)
        self.body.place(room, start)
        self._motion = (0.0, 0.0)
        self.gas_sensors = SimulatedArray(car.sensors, world.gases, flaws, gas_sensor_rng)
        self._feel_climate()
        self.heads_m = [
            (head.forward_m, head.left_m, room.floor_m + head.height_m) for head in car.sensors.heads
        ]
        self.range_finders = SimulatedRangeFinders(car, FloorPlan(room), flaws.range_noise_m, self._rng)
        self.ticks_per_rad = (
            car.ticks_per_turn / math.tau * (1 + flaws.odometry_scale * self._rng.choice((-1, 1)))
        )
        self.gyro_bias_rad_s = flaws.gyro_bias_rad_s * self._rng.uniform(-1, 1)

    def reset(self, mission: Mission) -> None:
        car = self.car
        self.baseline_volts = self.gas_sensors.measure_baseline(
            round(BASELINE_S * car.control_hz), self.world.baseline_ppm
        )
        self._odometry, self._steering = Odometry(car, mission.start), Steering(car)
        self._steps = 0

    def drive(self, speed_m_s: float, turn_rad_s: float) -> None:
        car = self.car
        left, right = self._steering.wheel_speeds(
            speed_m_s, turn_rad_s, self._odometry.turn_rad_s, car.step_s
        )
        self.wheel_speed_m_s = (left + right) * car.wheel_radius_m / 2
        self.spin((left, left, right, right), car.step_s)
        self._steps += 1

    def observe(self) -> Observation:
        car, odometry = self.car, self._odometry
        # The car has stood at its start while the plume grew, so its sensors have settled.
        readings = self.sense(car.step_s if self._steps else math.inf)
        if self._steps:
            self._reckon(readings)
        self._ticks: Wheels = readings.ticks
        return Observation(
            time_s=self._steps / car.control_hz,
            pose=self.body.pose if self._flaws.exact_odometry else odometry.pose,
            speed_m_s=odometry.speed_m_s,
            turn_rad_s=odometry.turn_rad_s,
            volts=readings.volts,
            ranges_m=readings.ranges_m,
            bumper=readings.bumper,
            wind_m_s=readings.wind_m_s,
            temperature_c=self.world.temperature_c if car.climate_sensor else None,
            humidity_pct=self.world.humidity_pct if car.climate_sensor else None,
        )

    def spin(self, speeds_rad_s: Wheels, dt_s: float) -> None:
        """Run the motors for `dt_s`, while the world stands still."""
        before = self.body.pose
        self.body.spin(speeds_rad_s, dt_s)
        self._motion = motion(before, self.body.pose, dt_s)

    def sense(self, dt_s: float) -> Readings:
        """Read every sensor, after the gas sensors have had `dt_s` to follow the air where the car is."""
        world, pose, rng, (speed_m_s, turn_rad_s) = self.world, self.body.pose, self._rng, self._motion
        if world.humidity_pct != self._humidity_pct:
            self._feel_climate()
        heads_m = np.array([(*pose.to_room(forward, left), height) for forward, left, height in self.heads_m])
        self._heads_ppm = world.ppm(heads_m)
        gyro_rad_s = wind_m_s = None
        if self.car.gyro:
            gyro_rad_s = read_gyro(turn_rad_s, self.gyro_bias_rad_s, self._flaws, rng.standard_normal())
        if self.car.anemometer:
            u, v, _ = world.wind.velocity(heads_m[:1], world.time_s)[0].tolist()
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
        return self._heads_ppm @ self.world.mission_gas

    @property
    def true_pose(self) -> Pose:
        return self.body.pose

    def close(self) -> None:
        self.body.close()

    def _feel_climate(self) -> None:
        self._humidity_pct = self.world.humidity_pct
        self.gas_sensors.set_climate(self.world.temperature_c, self._humidity_pct)

    def _reckon(self, readings: Readings) -> None:
        car = self.car
        gyro_rad = None if readings.gyro_rad_s is None else readings.gyro_rad_s * car.step_s
        ticks = [after - before for after, before in zip(readings.ticks, self._ticks, strict=True)]
        # A car with two encoders has them on the front wheels.
        sides = ticks[::2] if car.encoders == 2 else [(ticks[0] + ticks[1]) / 2, (ticks[2] + ticks[3]) / 2]
        self._odometry.update(sides[0], sides[1], gyro_rad, car.step_s)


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
