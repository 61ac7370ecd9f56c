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
    """Where a car is, and which way it faces.

    Args:
        x_m: Along the room's x.
        y_m: Along its y.
        heading_rad: Anticlockwise from +x.

    >>> Pose(1.0, 2.0, 0.0).to_room(0.5, 0.0)
    (1.5, 2.0)
    """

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
    """What a real car can measure. A sensor that the car lacks reads None.

    Args:
        time_s: Since the search began.
        pose: From odometry, which drifts.
        speed_m_s: Forward.
        turn_rad_s: Anticlockwise.
        volts: One for each gas sensor's channel.
        ranges_m: From the rim; a range finder that hears no echo reads its maximum.
        bumper: Whether it is pressed.
        wind_m_s: The air's velocity past the moving car: forward and left.
        temperature_c: The air's.
        humidity_pct: The air's relative humidity.
        ppm: The mission's gas at each head. The Nose fills this in, unless the robot does.
        floor_ppm: For each head, the level below which `ppm` may be noise, or an echo of gas left behind.
        ppm_pose: Where the car was when it smelt `ppm`; undoing the sensors' lag takes a moment.
        lagging_ppm: What `ppm` would be with the sensors' lag left in. Its noise grows with this.
        cross_ppm: The standard deviation of the error that another gas causes in `ppm`.

    >>> seen = Observation(0.0, Pose(0, 0, 0), 0.25, 0.0, [], [], False, wind_m_s=(-1.0, 0.0))
    >>> seen.room_wind_m_s()
    (-0.75, 0.0)
    """

    time_s: float
    pose: Pose
    speed_m_s: float
    turn_rad_s: float
    volts: Floats
    ranges_m: Floats
    bumper: bool
    wind_m_s: Point | None = None
    temperature_c: float | None = None
    humidity_pct: float | None = None
    ppm: Floats | None = None
    floor_ppm: Floats | None = None
    ppm_pose: Pose | None = None
    lagging_ppm: Floats | None = None
    cross_ppm: Floats | None = None

    def room_wind_m_s(self) -> Point | None:
        """The wind along the room's x and y, with the car's own motion taken out."""
        if self.wind_m_s is None:
            return None
        forward, left = self.wind_m_s
        return Pose(0, 0, self.pose.heading_rad).to_room(forward + self.speed_m_s, left)


@dataclass(frozen=True, slots=True)
class Command:
    """What to do until the next observation. `source` or `no_source` ends the search.

    Args:
        speed_m_s: Forward.
        turn_rad_s: Anticlockwise.
        source: Declares that the source is at this x and y, in the odometry frame.
        no_source: Declares that there is none.
        region_m: The radius round `source` that holds the true source nine times in ten.
        height_m: How far above the floor the source seems to be. It is reported, and not scored.

    >>> Command(source=(2.0, 3.0), region_m=0.3).speed_m_s
    0.0
    """

    speed_m_s: float = 0.0
    turn_rad_s: float = 0.0
    source: Point | None = None
    no_source: bool = False
    region_m: float | None = None
    height_m: float | None = None


def can_be_obeyed(command: Command) -> bool:
    """Whether its numbers are finite, any source is an x and a y, and any region is not negative."""
    try:
        x_m, y_m = (0, 0) if command.source is None else command.source
        # Squares, so that distances to the source are finite too.
        lengths = (
            float(x_m) ** 2
            + float(y_m) ** 2
            + math.sqrt(command.region_m or 0)
            + float(command.height_m or 0)
        )
        return math.isfinite(command.speed_m_s + command.turn_rad_s) and math.isfinite(lengths)
    except (TypeError, ValueError, OverflowError):
        return False


@dataclass(frozen=True)
class Mission:
    """What an operator would know before the search.

    Args:
        room: The map, which need not show every obstacle.
        start: The car's pose.
        gas: The one to look for.
        car: Its size, speeds and sensors.
        time_limit_s: When the search times out.
        found_radius_m: How near the source a declared position must be.
        wind_speed_m_s: A rough figure.
        wind_towards_rad: Rough, like the speed: where the fan points.
        goal: "source", or "peak": the highest concentration, with a reading at the end of each straight leg.

    >>> class Mine:
    ...     def reset(self, mission, seed):
    ...         self.upwind_rad = mission.wind_towards_rad + math.pi
    """

    room: Room
    start: Pose
    gas: str
    car: Car
    time_limit_s: float
    found_radius_m: float
    wind_speed_m_s: float
    wind_towards_rad: float
    goal: Literal["source", "peak"] = "source"

    @property
    def closed(self) -> bool:
        """Whether the room has no openings and no wind, so that gas gathers in it."""
        return not (self.room.openings or self.room.outdoors or self.wind_speed_m_s)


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
