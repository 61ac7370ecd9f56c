"""Gymnasium environments. Importing this package registers them."""

import gymnasium

from olfactbot.envs.base import CarEnv
from olfactbot.envs.robot import Robot
from olfactbot.envs.simulated import SimulatedCarEnv
from olfactbot.envs.simulated_robot import SimulatedRobot
from olfactbot.envs.tasks import FindPeak, FindSource, Task
from olfactbot.envs.world import World
from olfactbot.envs.wrappers import VectorWithNose, WithNose

__all__ = [
    "CarEnv",
    "FindPeak",
    "FindSource",
    "Robot",
    "SimulatedCarEnv",
    "SimulatedRobot",
    "Task",
    "VectorWithNose",
    "WithNose",
    "World",
]

_ENTRY_POINT = "olfactbot.envs:SimulatedCarEnv"
gymnasium.register("olfactbot/Grid-v0", "olfactbot.envs.grid:GridEnv")
gymnasium.register("olfactbot/Car-v0", _ENTRY_POINT)
gymnasium.register(
    "olfactbot/KinematicCar-v0",
    _ENTRY_POINT,
    vector_entry_point="olfactbot.envs.vector:VectorCarEnv",
    kwargs={"physics": "kinematic"},
)
