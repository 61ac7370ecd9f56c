"""The task of finding the highest concentration in few readings."""

from dataclasses import replace
from typing import TYPE_CHECKING

from olfactbot.envs.simulated_robot import SimulatedRobot
from olfactbot.envs.tasks.source import FindSource
from olfactbot.errors import UserError
from olfactbot.messages import Observation
from olfactbot.odometry import wrap

if TYPE_CHECKING:
    from olfactbot.envs.base import CarEnv

STRAIGHT_RAD = 0.15


class FindPeak(FindSource):
    """The gas is read once at the end of each straight leg, and `steps` counts the legs.

    The last reading is held until the robot next comes to rest. A bend on the move starts another leg.
    """

    def __init__(self, env: "CarEnv") -> None:
        super().__init__(env)
        if not isinstance(env.robot, SimulatedRobot):
            raise UserError("A peak search needs a simulated robot.")
        self._robot, self._held = env.robot, env.observation
        self._heading_rad: float | None = None

    def observe(self, observation: Observation) -> Observation:
        heading_rad = self.env.pose.heading_rad
        if abs(self._robot.wheel_speed_m_s) < 1e-9:
            if self._heading_rad is not None:
                self._held, self._heading_rad = observation, None
        elif self._heading_rad is None or abs(wrap(heading_rad - self._heading_rad)) > STRAIGHT_RAD:
            self.steps += 1
            self._heading_rad = heading_rad
        gas = ("ppm", "floor_ppm", "ppm_pose", "lagging_ppm", "cross_ppm") if self._robot.supplies_ppm else ()
        return replace(observation, **{name: getattr(self._held, name) for name in ("volts", *gas)})
