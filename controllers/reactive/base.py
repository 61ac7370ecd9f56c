"""What the strategies without a model share. Each is a script of places to drive to, as a generator."""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Generator
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from olfactbot.controllers.navigator import Navigator
from olfactbot.controllers.senses import WindLog, faintest_ppm
from olfactbot.errors import UserError
from olfactbot.messages import Command, Mission, Observation, Point, Pose
from olfactbot.navigation.coverage import Coverage
from olfactbot.navigation.localiser import Localiser
from olfactbot.navigation.map import FloorMap
from olfactbot.settings import Settings, validate

Driving = Generator[Command, None, None]

WIND_MEMORY_S = 6.0
STRONG_SHARE = 0.3
ARRIVED_M = 0.08
CROSSING_ANGLE_RAD, CROSSING_STEP_M = math.radians(78), 0.8
DEADLINE_FRACTION = 0.85
# Gas is a plume's only at this many times the least level met, since a background wanders.
ABOVE_BACKGROUND, BACKGROUND_MEAN_S = 2.2, 2.0

S = TypeVar("S", bound=Settings)


@dataclass
class Sniff:
    point_m: Point
    ppm: float


class Reactive(ABC, Generic[S]):
    name: ClassVar[str]
    settings_kind: type[S]

    def __init__(self, **parameters: Any) -> None:
        self.settings = validate(self.settings_kind, parameters, f"controllers.{self.name}")

    @abstractmethod
    def script(self) -> Driving:
        """The search. It ends by yielding from `declare`."""

    def reset(self, mission: Mission, seed: int) -> None:
        if mission.goal == "peak":
            raise UserError(
                f"{self.name} looks for a source, and this scenario's goal is the peak. Use zigzag."
            )
        self.mission, self.rng = mission, np.random.default_rng(seed)
        self.map = FloorMap(mission)
        self.navigator, self._localiser = Navigator(mission, self.map), Localiser(mission, self.map.plan)
        self.side = int(self.rng.choice((-1, 1)))
        self.strongest = self.contact = self._highest = Sniff(mission.start[:2], 0.0)
        """`contact` is the furthest upwind that the gas has been strong."""
        self.strong_s = -math.inf
        """When it last was."""
        self._wind, self._faintest_ppm = WindLog(mission, WIND_MEMORY_S), faintest_ppm(mission)
        self._recent_ppm: deque[float] = deque(maxlen=round(BACKGROUND_MEAN_S * mission.car.control_hz))
        self.background_ppm, self._coverage = (
            math.inf,
            Coverage(self.map.cells, self.map.cells.fits(mission.car.radius_m)),
        )
        self._commands, self._is_out_of_time = self.script(), False

    def act(self, observation: Observation) -> Command:
        self.seen = observation = self._localiser.correct(observation)
        self._wind.add(observation)
        self.navigator.see(observation)
        self._coverage.add(observation.pose)
        self._sniff(observation)
        if not self._is_out_of_time and observation.time_s > DEADLINE_FRACTION * self.mission.time_limit_s:
            self._commands, self._is_out_of_time = self._finish(), True
        return next(self._commands)

    def _sniff(self, seen: Observation) -> None:
        assert seen.ppm is not None and seen.floor_ppm is not None and seen.ppm_pose is not None
        best = int(seen.ppm.argmax())
        head = self.mission.car.sensors.heads[best]
        self.now = now = Sniff(seen.ppm_pose.to_room(head.forward_m, head.left_m), float(seen.ppm[best]))
        self._recent_ppm.append(float(seen.ppm.mean()))
        if len(self._recent_ppm) == self._recent_ppm.maxlen:
            self.background_ppm = min(self.background_ppm, fmean(self._recent_ppm))
        clean_ppm = 2 * self._faintest_ppm + ABOVE_BACKGROUND * self.background_ppm
        self.smells_gas = bool(now.ppm > clean_ppm + seen.floor_ppm[best])
        if not self.strongest.ppm:
            # A car that starts in a plume knows it only once it has met cleaner air.
            above = replace(now, ppm=now.ppm - float(seen.floor_ppm[best]))
            self._highest = max(self._highest, above, key=lambda sniff: sniff.ppm)
            if self._highest.ppm > clean_ppm:
                self.strongest = self.contact = self._highest
        if not self.smells_gas:
            return
        self.strongest = max(self.strongest, now, key=lambda sniff: sniff.ppm)
        strong_ppm = STRONG_SHARE * self.strongest.ppm
        self.strong_s = seen.time_s if now.ppm >= strong_ppm else self.strong_s
        is_upwind = self.facing_wind(self.contact.point_m).to_car(*now.point_m)[0] > 0
        if now.ppm >= strong_ppm and (is_upwind or self.contact.ppm < strong_ppm):
            self.contact = now

    @property
    def best_guess_m(self) -> Point:
        """What is declared when time runs out."""
        return self.strongest.point_m

    def facing_wind(self, point_m: Point) -> Pose:
        return Pose(*point_m, self._wind.towards_rad + math.pi)

    def drive_to(self, goal_m: Point, within_m: float = ARRIVED_M, route_m: float = 0.0) -> Driving:
        """Until the car is as near as it can get. Afterwards `leg_peak` is the best reading on the way."""
        seen, self.leg_peak = self.seen, self.now
        route_m = max(route_m, seen.pose.distance_to(goal_m))
        give_up_s = seen.time_s + 5 + 3 * route_m / self.mission.car.max_speed_m_s
        while True:
            yield self.navigator.drive_to(goal_m)
            self.leg_peak = max(self.leg_peak, self.now, key=lambda sniff: sniff.ppm)
            if self.navigator.remaining_m <= within_m or self.seen.time_s > give_up_s:
                return

    def leg(self, step_m: float, angle_rad: float) -> Driving:
        """At an angle from upwind, towards `side`."""
        offset_m = step_m * math.cos(angle_rad), self.side * step_m * math.sin(angle_rad)
        yield from self.drive_to(self.facing_wind(self.seen.pose[:2]).to_room(*offset_m))

    def find_gas(self) -> Driving:
        """Cross the room from wall to wall, working upwind and then back, until there is gas."""
        angle_rad, room = CROSSING_ANGLE_RAD, self.mission.room
        while not self.strongest.ppm:
            before = self.seen.pose
            yield from self.leg(CROSSING_STEP_M, angle_rad)
            if before.distance_to(self.seen.pose[:2]) < CROSSING_STEP_M / 2:
                self.side = -self.side
            ahead_m = self.facing_wind(self.seen.pose[:2]).to_room(math.copysign(0.5, math.cos(angle_rad)), 0)
            if not all(room.low_m[axis] < ahead_m[axis] < room.high_m[axis] for axis in (0, 1)):
                angle_rad = math.pi - angle_rad

    def rule_out(self) -> Driving:
        """Visit the floor that is not covered, until there is gas. If there is none, say `no_source`."""
        while not self.strongest.ppm:
            if not len(gaps_m := self._coverage.gaps_m()):
                yield Command(no_source=True)
                continue
            lengths_m = self.navigator.route_lengths_m(gaps_m)
            if math.isfinite(route_m := lengths_m.min()):
                yield from self.drive_to(tuple(gaps_m[lengths_m.argmin()].tolist()), 0.2, route_m)
            else:
                # The rest is shut off. Its gas may yet drift out.
                yield from self.leg(2 * CROSSING_STEP_M, self.rng.uniform(-math.pi, math.pi))

    def _finish(self) -> Driving:
        if self.strongest.ppm:
            yield from self.declare(self.best_guess_m)
        yield from self.rule_out()
        yield from self.script()

    def declare(self, source_m: Point) -> Driving:
        yield from self.drive_to(source_m, within_m=0.7)
        yield Command(source=self._localiser.to_odometry(source_m))
