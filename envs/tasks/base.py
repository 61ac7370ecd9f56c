"""What every task shares: the endings and the reward.

The plain functions are also compiled into the vector environment's loop, where an outcome is its index in
`OUTCOMES`.
"""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

from numba.extending import register_jitable

from olfactbot.messages import Command, Observation, Outcome, Point, Pose
from olfactbot.odometry import distance_to

if TYPE_CHECKING:
    from olfactbot.envs.base import CarEnv

OUTCOMES: tuple[Any, ...] = (
    None,
    Outcome.FOUND,
    Outcome.WRONG,
    Outcome.UNSURE,
    Outcome.TIMEOUT,
    Outcome.STUCK,
)
RUNNING, FOUND, WRONG, UNSURE, TIMEOUT, STUCK = range(len(OUTCOMES))
STUCK_M, STUCK_S = 0.1, 30.0
TIME_COST_PER_S = 0.002


class Task(ABC):
    """The goal, the ending and the score of one episode. The environment makes a new one at each reset.

    `env` is that environment, with its robot at the start.
    """

    def __init__(self, env: "CarEnv") -> None:
        self.env = env
        self.goals_m: tuple[Point, ...] | None = env.world.layout.goals_m if env.world else None
        """The truth to score against, which a real robot lacks."""
        self.error_m: float | None = None
        """From the declared position to the nearest goal, where there are both."""
        self.steps = 0
        self._anchor, self._anchor_s = env.pose, 0.0

    def observe(self, observation: Observation) -> Observation:
        """Count a step, and return as much of its observation as the controller may see."""
        self.steps += 1
        return observation

    def ending(self) -> Outcome | None:
        """Say after each step how the episode ends, or None if it goes on."""
        env = self.env
        self._anchor, self._anchor_s, outcome = check_limits(
            self._anchor, self._anchor_s, env.pose, env.observation.time_s, env.mission.time_limit_s
        )
        return OUTCOMES[outcome]

    @abstractmethod
    def score(self, command: Command) -> Outcome:
        """Judge a command that ends the search. Any position that it names is in `env.declared_m`."""

    def reward(self) -> float:
        """Give the reward for the last step."""
        outcome = self.env.outcome
        return step_reward(outcome is Outcome.FOUND, outcome is Outcome.WRONG, self.env.scenario.car.step_s)


@register_jitable
def check_limits(
    anchor: Pose, anchor_s: float, pose: Pose, time_s: float, time_limit_s: float
) -> tuple[Pose, float, int]:
    """Where and when the robot was last seen moving, and whether it is stuck, out of time or running."""
    if distance_to(anchor, (pose.x_m, pose.y_m)) >= STUCK_M:
        anchor, anchor_s = pose, time_s
    if time_s - anchor_s >= STUCK_S:
        return anchor, anchor_s, STUCK
    return anchor, anchor_s, TIMEOUT if time_s >= time_limit_s else RUNNING


def step_reward(found: Any, wrong: Any, step_s: float) -> Any:
    """For one robot, or for an array of them."""
    return 1.0 * found - 1.0 * wrong - TIME_COST_PER_S * step_s
