"""The simulated car as an environment."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from olfactbot.envs.base import CarEnv, Reward, default_reward
from olfactbot.envs.legs import Legs
from olfactbot.envs.spaces import check_render_mode
from olfactbot.envs.world import Readings, World, make_body
from olfactbot.messages import Observation, Outcome, Point, Pose
from olfactbot.odometry import Odometry
from olfactbot.scenarios import Scenario, load_scenario
from olfactbot.scenarios.briefing import as_an_operator_knows_it
from olfactbot.scenarios.layout import build_mission
from olfactbot.steering import Steering

if TYPE_CHECKING:
    from olfactbot.envs.rendering import Renderer

BASELINE_S = 5.0


class SimulatedCarEnv(CarEnv):
    """See `CarEnv` for the spaces and rewards.

    >>> env = SimulatedCarEnv("breeze", physics="kinematic")
    >>> observation, info = env.reset(seed=0)
    >>> observation["volts"].shape
    (6,)
    """

    metadata: dict[str, Any] = {"render_modes": ["human", "rgb_array"], "render_fps": 10}  # noqa: RUF012

    def __init__(
        self,
        scenario: str | Path | Scenario = "breeze",
        *,
        overrides: Mapping[str, Any] | None = None,
        physics: str | None = None,
        reward: Reward = default_reward,
        render_mode: str | None = None,
    ) -> None:
        changes = dict(overrides or {}) | ({"physics": physics} if physics else {})
        super().__init__(load_scenario(scenario, changes), reward)
        self.render_mode = check_render_mode(render_mode, self.metadata)
        self.metadata = self.metadata | {"render_fps": self.scenario.car.control_hz}
        self._body = make_body(self.scenario)
        self._renderer: Renderer | None = None
        if render_mode:
            from olfactbot.envs import rendering

            self._renderer = rendering.Renderer()

    @property
    def pose(self) -> Pose:
        return self._body.pose

    def truth(self) -> dict[str, Any]:
        return {
            "true_pose": np.array(self.pose),
            "true_ppm": self.world.true_ppm,
            "goals_m": np.array(self.world.layout.goals_m).reshape(-1, 2),
        }

    def render(self) -> Any:
        if self._renderer is None:
            return None
        if self.render_mode == "human":
            return self._renderer.show(self.world)
        return np.array(self._renderer.frame(self.world))

    def close(self) -> None:
        self._running = False
        self._body.close()
        if self._renderer:
            self._renderer.close()

    def _begin(self) -> Observation:
        car = self.scenario.car
        self.world = World(self.scenario, self.room, self._body, self.np_random)
        exact = build_mission(self.scenario, self.room, self.world.layout.start)
        self.mission = as_an_operator_knows_it(exact, self.scenario.imperfections, self.np_random)
        self.baseline_volts = self.world.gas_sensors.measure_baseline(
            round(BASELINE_S * car.control_hz), self.world.baseline_ppm
        )
        self._odometry, self._steering = Odometry(car, self.mission.start), Steering(car)
        self._ticks = 0
        # The car has stood at its start while the plume grew, so its sensors have settled.
        self._readings = self.world.sense(np.inf)
        self._legs = Legs(self._readings.volts) if self.mission.goal == "peak" else None
        return self._observe(self._readings)

    def _move(self, speed_m_s: float, turn_rad_s: float) -> Observation:
        car, odometry, before = self.scenario.car, self._odometry, self._readings
        left, right = self._steering.wheel_speeds(speed_m_s, turn_rad_s, odometry.turn_rad_s, car.step_s)
        now = self._readings = self.world.step((left, left, right, right), car.step_s)
        self._ticks += 1
        gyro_rad = None if now.gyro_rad_s is None else now.gyro_rad_s * car.step_s
        ticks = [after - earlier for after, earlier in zip(now.ticks, before.ticks, strict=True)]
        # A car with two encoders has them on the front wheels.
        sides = ticks[::2] if car.encoders == 2 else [(ticks[0] + ticks[1]) / 2, (ticks[2] + ticks[3]) / 2]
        odometry.update(sides[0], sides[1], gyro_rad, car.step_s)
        if self.scenario.imperfections.exact_odometry:
            odometry.pose = self.pose
        if self._legs:
            now = now._replace(
                volts=self._legs.reading(self.pose, (left + right) * car.wheel_radius_m / 2, now.volts)
            )
            self.steps = self._legs.count
        return self._observe(now)

    def _observe(self, readings: Readings) -> Observation:
        if self.render_mode == "human":
            self.render()
        car, air, odometry = self.scenario.car, self.world, self._odometry
        return Observation(
            time_s=self._ticks / car.control_hz,
            pose=odometry.pose,
            speed_m_s=odometry.speed_m_s,
            turn_rad_s=odometry.turn_rad_s,
            volts=readings.volts,
            ranges_m=readings.ranges_m,
            bumper=readings.bumper,
            wind_m_s=readings.wind_m_s,
            temperature_c=air.temperature_c if car.climate_sensor else None,
            humidity_pct=air.humidity_pct if car.climate_sensor else None,
        )

    def _judge(self, source_m: Point) -> Outcome:
        # The car points at the source; what counts is where that points from its true pose.
        self.declared_m = self.pose.to_room(*self.observation.pose.to_car(*source_m))
        declared = Pose(*self.declared_m, 0)
        self.error_m = min(map(declared.distance_to, self.world.layout.goals_m), default=None)
        found = self.error_m is not None and self.error_m <= self.mission.found_radius_m
        return Outcome.FOUND if found else Outcome.WRONG
