"""The environment: a robot and a task, with gymnasium's spaces."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

from olfactbot.arrays import Floats
from olfactbot.calibration.nose import Calibration, Nose
from olfactbot.envs.robot import Robot
from olfactbot.envs.spaces import ObservationLayout, action_space, to_command
from olfactbot.envs.tasks import FindSource
from olfactbot.envs.tasks.source import Task, touches
from olfactbot.envs.world import World
from olfactbot.errors import UserError
from olfactbot.messages import Command, Mission, Observation, Outcome, Point, Pose, can_be_obeyed
from olfactbot.rooms.room import Room
from olfactbot.scenarios import Scenario
from olfactbot.scenarios.air import build_room
from olfactbot.scenarios.layout import build_mission, draw_layout, draw_start
from olfactbot.steering import clamp

BEST_GUESS = "the best guess, which is unconfirmed,"

Reward = Callable[["CarEnv"], float]
MakeTask = Callable[["CarEnv"], Task]


class CarEnv(gymnasium.Env[Any, Any]):
    """Run `robot` on a task, in the room that `scenario` describes.

    `task` is a subclass of `Task`, and `reward` is a function of the environment that replaces the task's.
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

    room: Room
    """The episode's, with the boxes that the mission's map lacks."""
    mission: Mission
    task: Task
    observation: Observation
    declared_m: Point | None
    world: World | None = None
    """Only a simulation has one."""
    touched: bool | None = None
    """Whether the car's rim has met a source's footprint. Only a simulation knows."""

    def __init__(
        self, scenario: Scenario, robot: Robot, *, task: MakeTask = FindSource, reward: Reward | None = None
    ) -> None:
        self.scenario, self.robot = scenario, robot
        self._make_task, self._reward = task, reward
        self._observations = ObservationLayout(
            scenario.car, self._prepare_room(), scenario.search.time_limit_s
        )
        self.observation_space = self._observations.space
        self.action_space = action_space()
        self.outcome: Outcome | None = None
        self._running = False

    @property
    def pose(self) -> Pose:
        """The best that is known of where the car is."""
        return self.robot.true_pose or self.observation.pose

    @property
    def baseline_volts(self) -> Floats:
        """Each channel's mean in clean air, measured before the search. A robot with its own ppm has 0."""
        return self._no_volts() if self.robot.supplies_ppm else self.robot.baseline_volts

    @property
    def error_m(self) -> float | None:
        return self.task.error_m

    @property
    def steps(self) -> int:
        return self.task.steps

    @property
    def supplies_ppm(self) -> bool:
        return self.robot.supplies_ppm

    def nose(self, calibration: Calibration | None = None) -> Nose | None:
        """Make what turns this episode's volts into ppm. A robot that supplies its own ppm needs none."""
        if not self.supplies_ppm:
            return Nose(self.mission.car.sensors, self.mission.gas, self.baseline_volts, calibration)
        if calibration is not None:
            raise UserError(f"{type(self.robot).__name__} supplies its own ppm. Leave out `calibration`.")
        return None

    def settle_for(self, source_m: Point, region_m: float) -> float:
        """Take a controller's best guess once the car is lost, and return its region's radius on the map."""
        self._declare(source_m, BEST_GUESS)
        return region_m + self.robot.pose_error_m

    def truth(self) -> dict[str, Any]:
        """What goes in `info`, and never to a controller."""
        return {}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Floats], dict[str, Any]]:
        super().reset(seed=seed)
        self.outcome = self.declared_m = None
        self._running = False
        self.path_m, self.collisions = 0.0, 0
        self.mission = self._begin()
        self.touched = False if self.world else None
        self.robot.reset(self.mission)
        self.observation = self._observe()
        self.task = self._make_task(self)
        self._running = True
        return self._observations.pack(self.observation), self.truth()

    def step(self, action: Floats) -> tuple[dict[str, Floats], float, bool, bool, dict[str, Any]]:
        self._require_running()
        self.drive(to_command(action, self.scenario.car, self.observation.pose))
        truncated = self.outcome in (Outcome.TIMEOUT, Outcome.STUCK) or self.robot.lost is not None
        terminated = self.outcome is not None and not truncated
        info = self.truth()
        if self.outcome:
            info |= {"outcome": str(self.outcome), "is_success": self.outcome is Outcome.FOUND}
        if self.robot.lost:
            info["reason"] = self.robot.lost
        reward = self._reward(self) if self._reward else self.task.reward()
        return self._observations.pack(self.observation), reward, terminated, truncated, info

    def drive(self, command: Command) -> Observation:
        """Carry out `command` for one step. Afterwards `outcome` is set if the search is over."""
        self._require_running()
        if not can_be_obeyed(command):
            self._finish(None)
            raise UserError(
                f"The car was stopped, because it was given {command}. Every number must be finite, "
                "a source is an x and a y, and a region is 0 or more."
            )
        try:
            outcome = self._carry_out(command)
        except BaseException:
            self._finish(None)
            raise
        if outcome:
            self._finish(outcome)
        return self.observation

    def close(self) -> None:
        self.robot.close()

    def _prepare_room(self) -> Room:
        """Set `room`, and return one that is large enough for every episode's."""
        self.room = build_room(self.scenario)
        return self.room

    def _begin(self) -> Mission:
        """Where the scenario gives ranges, the start is the one that a simulation with this seed has."""
        scenario, room, start = self.scenario, self.room, self.scenario.start
        rng = np.random.default_rng(self.np_random.integers(2**63))
        if all(span and span[0] == span[1] for span in (start.x_m, start.y_m, start.heading_deg)):
            return build_mission(scenario, room, draw_start(scenario, room, rng))
        return build_mission(scenario, room, draw_layout(scenario, room, rng).start)

    def _carry_out(self, command: Command) -> Outcome | None:
        if command.source is not None:
            is_vague = (command.region_m or 0.0) > self.mission.found_radius_m
            name = BEST_GUESS if is_vague else "the source"
            self._declare((float(command.source[0]), float(command.source[1])), name)
        if command.source is not None or command.no_source:
            return self.task.score(command)
        car, before, was_touching = self.scenario.car, self.pose, self.observation.bumper
        self.robot.drive(
            clamp(float(command.speed_m_s), car.max_speed_m_s),
            clamp(float(command.turn_rad_s), car.max_turn_rad_s),
        )
        if self.world:
            self.world.advance(car.step_s)
            self.touched = self.touched or touches(before, self.pose, car.radius_m, self.world.footprints_m)
        self.observation = self.task.observe(self._observe())
        self.path_m += before.distance_to(self.pose[:2])
        self.collisions += self.observation.bumper and not was_touching
        return Outcome.UNSURE if self.robot.lost else self.task.ending()

    def _observe(self) -> Observation:
        seen = self.robot.observe()
        if self.robot.supplies_ppm:
            heads, ppm = len(self.scenario.car.sensors.heads), np.array(seen.ppm, float)
            if ppm.shape != (heads,) or not np.isfinite(ppm).all():
                raise UserError(
                    f"{type(self.robot).__name__} gave {seen.ppm} as `ppm`. "
                    f"Give a finite number for each of the car's {heads} heads."
                )
            seen.ppm, seen.ppm_pose = np.maximum(ppm, 0), seen.ppm_pose or seen.pose
            seen.floor_ppm = np.zeros(heads) if seen.floor_ppm is None else seen.floor_ppm
            seen.lagging_ppm = seen.ppm if seen.lagging_ppm is None else np.maximum(seen.lagging_ppm, 0)
            seen.cross_ppm = np.zeros(heads) if seen.cross_ppm is None else seen.cross_ppm
            seen.volts = seen.volts if len(seen.volts) else self._no_volts()
        return seen

    def _no_volts(self) -> Floats:
        return np.zeros(len(self.scenario.car.sensors.channels))

    def _declare(self, source_m: Point, name: str) -> None:
        self.robot.point_out(source_m, name)
        # The car points at the source; what counts is where that points from its true pose.
        true_pose = self.robot.true_pose
        self.declared_m = (
            true_pose.to_room(*self.observation.pose.to_car(*source_m)) if true_pose else source_m
        )

    def _finish(self, outcome: Outcome | None) -> None:
        self.outcome, self._running = outcome, False
        self.robot.stop()

    def _require_running(self) -> None:
        if not self._running:
            raise gymnasium.error.ResetNeeded("No search is under way. Call reset().")
