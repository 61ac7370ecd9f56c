"""Keeping a real car on its map, whatever the controller asks. The arena may be only tape on the floor."""

import math

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.hardware.bridge import BLOCKED_S
from olfactbot.hardware.doubt import PoseEnsemble
from olfactbot.hardware.profile import Profile
from olfactbot.jit import njit
from olfactbot.messages import Pose
from olfactbot.odometry import Odometry
from olfactbot.rooms.plan import FloorPlan
from olfactbot.rooms.room import Room
from olfactbot.steering import ACCELERATION_M_S2

REACTION_S = 0.25
MARGIN_M = 0.02
# A controller may be held back for this long in all at one place, which it leaves by driving `FREE_M`.
PATIENCE_S, FREE_M = 10.0, 0.3


class Fence:
    """Keeps the rim clear of walls and boxes by odometry, and the centre near enough however that has erred.

    Call `follow` after every update of `odometry`.
    """

    def __init__(self, room: Room, profile: Profile, odometry: Odometry) -> None:
        self._plan, self._car, self._odometry = FloorPlan(room), profile.car, odometry
        self._ensemble = PoseEnsemble(profile.car, profile.tolerances, odometry.pose)
        self._start_m = profile.tolerances.start_m
        self._overstep_m = profile.tolerances.overstep_m - self._start_m
        # Only ros_arduino_bridge has sonar pins, and it obeys no command while a ping blocks it.
        self._run_on_s = BLOCKED_S if profile.board.sonar_pins else 0.0
        self._held_at: Pose | None = None
        self._held_s = 0.0
        # Loads the compiled code now, rather than in the middle of a drive.
        self.allowed_speed(0.0, profile.car.step_s)

    @property
    def doubt_m(self) -> float:
        """How far the car may be from where odometry puts it."""
        return self._ensemble.furthest_m(self._odometry.pose[:2]) + self._start_m

    @property
    def is_lost(self) -> bool:
        """Whether doubt about its position keeps the car from where it is being sent."""
        return self._held_s >= PATIENCE_S

    def follow(self, elapsed_s: float) -> None:
        odometry = self._odometry
        self._ensemble.advance(odometry.speed_m_s * elapsed_s, odometry.turn_rad_s * elapsed_s, elapsed_s)
        if self._held_at and odometry.pose.distance_to(self._held_at[:2]) >= FREE_M:
            self._held_at, self._held_s = None, 0.0

    def allowed_speed(self, speed_m_s: float, step_s: float, turn_rad_s: float = 0.0) -> float:
        """The speed asked for, or less where the car could not stop from it in time. It may always turn."""
        in_doubt = False
        for speed in (speed_m_s, speed_m_s / 2, speed_m_s / 4):
            stopping_m = speed * (REACTION_S + step_s + abs(speed) / ACCELERATION_M_S2 / 2)
            moves = [(stopping_m, 0.0)]
            if self._run_on_s:
                # It would hold its present turn or the one asked for, and a chord lies at half the angle.
                far_m, turns = stopping_m + speed * self._run_on_s, (self._odometry.turn_rad_s, turn_rad_s)
                moves += [(far_m, turn * self._run_on_s / 2) for turn in turns]
            if all(self._seems_clear(*move) for move in moves):
                if all(self._is_surely_inside(*move) for move in moves):
                    return speed
                in_doubt = True
        if in_doubt:
            self._held_at, self._held_s = self._held_at or self._odometry.pose, self._held_s + step_s
        return 0.0

    def _seems_clear(self, distance_m: float, bearing_rad: float) -> bool:
        pose = self._odometry.pose
        needed_m = min(self._car.radius_m + MARGIN_M, self._plan.clearance(*pose[:2]))
        forward_m, left_m = distance_m * math.cos(bearing_rad), distance_m * math.sin(bearing_rad)
        ahead = (pose.to_room(share * forward_m, share * left_m) for share in (0.25, 0.5, 0.75, 1))
        return all(self._plan.clearance(*point) >= needed_m for point in ahead)

    def _is_surely_inside(self, distance_m: float, bearing_rad: float) -> bool:
        floor, ensemble = (self._plan.bounds_m, self._plan.obstacles_m), self._ensemble
        now_m = _oversteps(*floor, ensemble.xs_m, ensemble.ys_m)
        then_m = _oversteps(*floor, *ensemble.ahead(distance_m, bearing_rad))
        return bool((then_m <= np.maximum(now_m, self._overstep_m)).all())


@njit(cache=True)
def _oversteps(bounds: Floats, obstacles: Floats, xs: Floats, ys: Floats) -> Floats:
    """How far each point is outside the bounds or inside an obstacle; negative on free floor."""
    depths = np.empty(len(xs))
    for n in range(len(xs)):
        x, y = xs[n], ys[n]
        dx, dy = max(bounds[0] - x, x - bounds[2]), max(bounds[1] - y, y - bounds[3])
        depths[n] = np.hypot(dx, dy) if min(dx, dy) > 0 else max(dx, dy)
        for box in obstacles:
            depths[n] = max(depths[n], min(x - box[0], y - box[1], box[2] - x, box[3] - y))
    return depths
