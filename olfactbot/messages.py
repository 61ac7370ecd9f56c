"""All that passes between a controller and a car, simulated or real.

x and y are the room's, in metres; angles are radians anticlockwise from +x. Every pose that a controller
sees is the robot's own estimate. One from odometry starts at the true pose and then drifts.
"""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, NamedTuple

from olfactbot.arrays import Floats
from olfactbot.car import Car
from olfactbot.rooms.room import Room

Point = tuple[float, float]


class Pose(NamedTuple):
    x_m: float
    y_m: float
    heading_rad: float

    def to_room(self, forward_m: float, left_m: float) -> Point:
        """Where a point given relative to the car lies in the room."""
        cos, sin = math.cos(self.heading_rad), math.sin(self.heading_rad)
        return self.x_m + cos * forward_m - sin * left_m, self.y_m + sin * forward_m + cos * left_m

    def to_car(self, x_m: float, y_m: float) -> Point:
        """How far ahead and to the left of the car a point of the room lies."""
        return Pose(0, 0, -self.heading_rad).to_room(x_m - self.x_m, y_m - self.y_m)

    def distance_to(self, point: Point) -> float:
        return math.hypot(point[0] - self.x_m, point[1] - self.y_m)


@dataclass(slots=True)
class Observation:
    """What a real car can measure. A sensor that the car lacks reads None."""

    time_s: float
    pose: Pose
    speed_m_s: float
    turn_rad_s: float
    volts: Floats
    """One per channel."""
    ranges_m: Floats
    """From the rim; a range finder that hears no echo reads its maximum."""
    bumper: bool
    wind_m_s: Point | None = None
    """The air's velocity past the moving car: forward and left."""
    temperature_c: float | None = None
    humidity_pct: float | None = None
    ppm: Floats | None = None
    """The mission's gas at each head. The Nose fills this in, unless the robot does."""
    floor_ppm: Floats | None = None
    """For each head, the level below which `ppm` may be noise, or an echo of gas already left behind."""
    ppm_pose: Pose | None = None
    """Where the car was when it smelt `ppm`; undoing the sensors' lag takes a moment."""

    def room_wind_m_s(self) -> Point | None:
        """The wind along the room's x and y, with the car's own motion taken out."""
        if self.wind_m_s is None:
            return None
        forward, left = self.wind_m_s
        return Pose(0, 0, self.pose.heading_rad).to_room(forward + self.speed_m_s, left)


@dataclass(frozen=True, slots=True)
class Command:
    """What to do until the next observation. `source` or `no_source` ends the search."""

    speed_m_s: float = 0.0
    turn_rad_s: float = 0.0
    source: Point | None = None
    """"The source is here", in the odometry frame."""
    no_source: bool = False
    region_m: float | None = None
    """The radius round `source` that holds the true source nine times in ten."""


def can_be_obeyed(command: Command) -> bool:
    """Whether its numbers are finite, any source is an x and a y, and any region is not negative."""
    try:
        x_m, y_m = (0, 0) if command.source is None else command.source
        # Squares, so that distances to the source are finite too.
        lengths = float(x_m) ** 2 + float(y_m) ** 2 + math.sqrt(command.region_m or 0)
        return math.isfinite(command.speed_m_s + command.turn_rad_s) and math.isfinite(lengths)
    except (TypeError, ValueError, OverflowError):
        return False


@dataclass(frozen=True)
class Mission:
    """What an operator would know before the search."""

    room: Room
    """The map, which need not show every obstacle."""
    start: Pose
    gas: str
    car: Car
    time_limit_s: float
    found_radius_m: float
    wind_speed_m_s: float
    wind_towards_rad: float
    """Rough, like the speed: where the fan points."""
    goal: Literal["source", "peak"] = "source"
    """`peak` is the highest concentration, with one reading at the end of each straight leg."""


class Outcome(StrEnum):
    FOUND = "found"
    WRONG = "wrong"
    UNSURE = "unsure"
    """No position can be vouched for. Any estimate is only as good as its region."""
    TIMEOUT = "timeout"
    STUCK = "stuck"
    NO_SOURCE = "no_source"
    DECLARED = "declared"
    """A real car named a position, and there is no truth to score it against."""
