"""A real car as an environment."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from olfactbot.envs.base import CarEnv, MakeTask, Reward
from olfactbot.envs.tasks import FindSource
from olfactbot.errors import UserError
from olfactbot.hardware.connection import connect
from olfactbot.hardware.person import Operator
from olfactbot.hardware.port import Port
from olfactbot.hardware.profile import Profile, equip
from olfactbot.hardware.robot import SerialRobot
from olfactbot.messages import Point
from olfactbot.scenarios import Scenario


class RealCarEnv(CarEnv):
    """The car on `port`, in the room that `scenario` describes. See `CarEnv` for the spaces.

    `reset` waits for warm sensors and takes the baseline. The first step arms the car, and from then on steps
    must follow each other promptly or it disarms itself. Declaring ends a search as `declared`, unscored.
    A car that cannot go on and be sure of staying in the room is truncated as `unsure`, with a `reason`.
    Any failure stops the car and raises a `CarFault`. Close the environment, or use it in a `with`.
    """

    robot: SerialRobot

    def __init__(
        self,
        scenario: str | Path | Scenario,
        port: str | Port = "auto",
        *,
        profile: str | Path | Profile | None = None,
        overrides: Mapping[str, Any] | None = None,
        operator: Operator | None = None,
        task: MakeTask = FindSource,
        reward: Reward | None = None,
    ) -> None:
        scenario, profile = equip(scenario, profile, overrides)
        if scenario.search.goal == "peak":
            raise UserError(
                f"{scenario.name}: a peak search needs an ideal sensor. A real car looks for a source."
            )
        self.driver = connect(port, profile)
        try:
            robot = SerialRobot(self.driver, scenario.car, operator or Operator())
            super().__init__(scenario, robot, task=task, reward=reward)
        except BaseException:
            self.driver.close()
            raise

    @property
    def declared_from_car_m(self) -> Point:
        """How far ahead and to the left of the stopped car the declared source lies."""
        return self.robot.declared_from_car_m
