"""The simulated car as an environment."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from olfactbot.envs.base import CarEnv, MakeTask, Reward
from olfactbot.envs.simulated_robot import SimulatedRobot
from olfactbot.envs.spaces import check_render_mode
from olfactbot.envs.tasks import TASKS
from olfactbot.envs.world import World
from olfactbot.messages import Mission, Observation
from olfactbot.rooms.room import Room
from olfactbot.scenarios import Scenario, load_scenario
from olfactbot.scenarios.briefing import as_an_operator_knows_it
from olfactbot.scenarios.homes import LARGEST
from olfactbot.scenarios.layout import build_mission
from olfactbot.scenarios.rooms import RoomSettings

if TYPE_CHECKING:
    from olfactbot.envs.rendering import Renderer


@lru_cache(maxsize=32)
def _room_of(settings: RoomSettings, plan: int) -> Room:
    """Episodes on one plan share its room, and so its wind."""
    return settings.model_copy(update={"plans": (plan, plan)}).build()


class SimulatedCarEnv(CarEnv):
    """A simulated robot on a task, in a new `World` at each reset. See `CarEnv` for the spaces and rewards.

    `robot` is `SimulatedRobot` or a subclass. `task` is a subclass of `Task`, by default the scenario's.

    >>> env = SimulatedCarEnv("breeze", physics="kinematic")
    >>> observation, info = env.reset(seed=0)
    >>> observation["volts"].shape
    (6,)
    """

    metadata: dict[str, Any] = {"render_modes": ["human", "rgb_array"], "render_fps": 10}  # noqa: RUF012
    world: World
    robot: SimulatedRobot
    plan_number: int | None = None
    """The episode's floor plan, if `room.plans` gives several."""

    def __init__(
        self,
        scenario: str | Path | Scenario = "breeze",
        *,
        overrides: Mapping[str, Any] | None = None,
        physics: str | None = None,
        robot: Callable[[Scenario], SimulatedRobot] = SimulatedRobot,
        task: MakeTask | None = None,
        reward: Reward | None = None,
        render_mode: str | None = None,
    ) -> None:
        changes = dict(overrides or {}) | ({"physics": physics} if physics else {})
        scenario = load_scenario(scenario, changes)
        super().__init__(scenario, robot(scenario), task=task or TASKS[scenario.search.goal], reward=reward)
        self.render_mode = check_render_mode(render_mode, self.metadata)
        self.metadata = self.metadata | {"render_fps": self.scenario.car.control_hz}
        self._renderer: Renderer | None = None
        if render_mode:
            from olfactbot.envs import rendering

            self._renderer = rendering.Renderer()

    def truth(self) -> dict[str, Any]:
        return {
            "true_pose": np.array(self.pose),
            "true_ppm": self.robot.true_ppm,
            "goals_m": np.array(self.task.goals_m).reshape(-1, 2),
            "touched": self.touched,
        }

    def render(self) -> Any:
        if self._renderer is None:
            return None
        if self.render_mode == "human":
            return self._renderer.show(self.world)
        return np.array(self._renderer.frame(self.world))

    def close(self) -> None:
        self._running = False
        super().close()
        if self._renderer:
            self._renderer.close()

    def _prepare_room(self) -> Room:
        if not (self.scenario.room.plans and self.scenario.room.varies):
            return super()._prepare_room()
        self.room = _room_of(self.scenario.room, self.scenario.room.plans[0])
        return LARGEST

    def _begin(self) -> Mission:
        if (plans := self.scenario.room.plans) and self.scenario.room.varies:
            # From a stream of its own, so that the seed gives the same episode with this plan alone.
            self.plan_number = int(self.np_random.spawn(1)[0].integers(*plans, endpoint=True))
            self.room = _room_of(self.scenario.room, self.plan_number)
        self.world = World(self.scenario, self.room, self.np_random)
        self.robot.place(self.world, self.world.layout.start, self.np_random)
        exact = build_mission(self.world.scenario, self.room, self.world.layout.start)
        return as_an_operator_knows_it(exact, self.scenario.imperfections, self.np_random)

    def _observe(self) -> Observation:
        if self.render_mode == "human":
            self.render()
        return super()._observe()
