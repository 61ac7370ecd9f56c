"""What every car environment shares, simulated or real: the spaces, the limits and the rules of a search."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import gymnasium

from olfactbot.arrays import Floats
from olfactbot.envs.rules import can_be_obeyed, standard_reward, watch
from olfactbot.envs.spaces import ObservationLayout, action_space, to_command
from olfactbot.errors import UserError
from olfactbot.messages import Command, Mission, Observation, Outcome, Point, Pose
from olfactbot.scenarios import Scenario
from olfactbot.scenarios.air import build_room
from olfactbot.steering import clamp

Reward = Callable[["CarEnv"], float]


def default_reward(env: "CarEnv") -> float:
    return standard_reward(
        env.outcome is Outcome.FOUND, env.outcome is Outcome.WRONG, env.scenario.car.step_s
    )


class CarEnv(gymnasium.Env[Any, Any], ABC):
    """A car that looks for a gas source.

    `reset` and `step` are gymnasium's. `drive` is the same step in the types that controllers speak.

    ## Action space
    Speed, turn rate and declare, each in [-1, 1]. The first two are fractions of the car's limits. A declare
    above 0 says that the source is where the car stands.

    ## Observation space
    `time_s`; `pose` (x, y and heading, by odometry); `velocity` (speed and turn rate); `volts` per channel;
    `bumper`; and, where the car has the sensors, `ranges_m`, `wind_m_s` (forward and left, past the moving
    car) and `climate` (°C and %RH). The truth is in `info` only.

    ## Rewards
    +1 for finding the source, -1 for declaring elsewhere, and -0.002 a second. Pass `reward=` to replace it.

    ## Episode end
    Declaring terminates an episode. The time limit truncates it, and so does moving under 0.1 m in 30 s.
    """

    mission: Mission
    baseline_volts: Floats
    """Each channel's mean in clean air, measured before the search."""
    observation: Observation
    declared_m: Point | None
    reason: str | None = None
    """Why the search ended, where the outcome alone does not say."""
    is_lost = False
    """Whether the car knows its position too poorly to go on, which ends the search as `unsure`."""

    def __init__(self, scenario: Scenario, reward: Reward = default_reward) -> None:
        self.scenario = scenario
        self.room = build_room(scenario)
        self._reward = reward
        self._observations = ObservationLayout(scenario.car, self.room, scenario.search.time_limit_s)
        self.observation_space = self._observations.space
        self.action_space = action_space()
        self.outcome: Outcome | None = None
        self._running = False

    @abstractmethod
    def _begin(self) -> Observation:
        """Set `mission` and `baseline_volts`, and give the first observation, at time 0."""

    @abstractmethod
    def _move(self, speed_m_s: float, turn_rad_s: float) -> Observation:
        """Drive for one step. Both values are finite and within the car's limits."""

    def _judge(self, source_m: Point) -> Outcome:
        self.declared_m = source_m
        return Outcome.DECLARED

    def _end(self) -> None:
        """Called once when the search ends, however it does."""

    @property
    def pose(self) -> Pose:
        """The best that is known of where the car is."""
        return self.observation.pose

    def settle_for(self, source_m: Point, region_m: float) -> float:
        """Take a controller's best guess once the car is lost, and return its region's radius on the map."""
        self.declared_m = source_m
        return region_m

    def truth(self) -> dict[str, Any]:
        """What goes in `info`, and never to a controller."""
        return {}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Floats], dict[str, Any]]:
        super().reset(seed=seed)
        self.outcome = self.reason = None
        self.declared_m, self.is_lost = None, False
        self.error_m: float | None = None
        self.path_m, self.collisions, self.steps = 0.0, 0, 0
        self.observation = self._begin()
        self._last_seen_moving = (self.pose, 0.0)
        self._running = True
        return self._observations.pack(self.observation), self.truth()

    def step(self, action: Floats) -> tuple[dict[str, Floats], float, bool, bool, dict[str, Any]]:
        self._require_running()
        self.drive(to_command(action, self.scenario.car, self.observation.pose))
        truncated = self.outcome in (Outcome.TIMEOUT, Outcome.STUCK) or self.is_lost
        terminated = self.outcome is not None and not truncated
        info = self.truth()
        if self.outcome:
            info |= {"outcome": str(self.outcome), "is_success": self.outcome is Outcome.FOUND}
        if self.reason:
            info["reason"] = self.reason
        return self._observations.pack(self.observation), self._reward(self), terminated, truncated, info

    def drive(self, command: Command) -> Observation:
        """Carry out `command` for one step. Afterwards `outcome` is set if the search is over."""
        self._require_running()
        if not can_be_obeyed(command):
            self._finish(None)
            raise UserError(
                f"The car was stopped, because it was given {command}. Every number must be finite, "
                "a source is an x and a y, and a region is 0 or more."
            )
        if command.source is not None:
            self._finish(self._judge((float(command.source[0]), float(command.source[1]))))
        elif command.no_source:
            self._finish(Outcome.NO_SOURCE)
        else:
            self._advance(command)
        return self.observation

    def _advance(self, command: Command) -> None:
        car, before, was_touching = self.scenario.car, self.pose, self.observation.bumper
        speed_m_s, turn_rad_s = float(command.speed_m_s), float(command.turn_rad_s)
        self.steps += 1
        self.observation = self._move(
            clamp(speed_m_s, car.max_speed_m_s), clamp(turn_rad_s, car.max_turn_rad_s)
        )
        pose, time_s = self.pose, self.observation.time_s
        self.path_m += before.distance_to(pose[:2])
        self.collisions += self.observation.bumper and not was_touching

        anchor, since_s, stuck = watch(*self._last_seen_moving, pose, time_s)
        self._last_seen_moving = (anchor, since_s)
        if self.is_lost:
            self._finish(Outcome.UNSURE)
        elif stuck:
            self._finish(Outcome.STUCK)
        elif time_s >= self.mission.time_limit_s:
            self._finish(Outcome.TIMEOUT)

    def _finish(self, outcome: Outcome | None) -> None:
        self.outcome, self._running = outcome, False
        self._end()

    def _require_running(self) -> None:
        if not self._running:
            raise gymnasium.error.ResetNeeded("No search is under way. Call reset().")
