"""Driving to a point without hitting anything."""

import math

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.messages import Command, Mission, Observation, Point, Pose
from olfactbot.navigation.avoidance import LocalAvoidance
from olfactbot.navigation.map import BLOCKED_COST, MOST_HAZARD, FloorMap
from olfactbot.steering import clamp

REPLAN_S = 0.5
LOOK_AHEAD_M = 0.35
TURN_GAIN_PER_S = 3.0
BRAKE_GAIN_PER_S = 1.5
FREE_RUN_M = 0.2
BACK_OFF_M = 0.12
SHORTFALL_COST, CROWDED_END_COST, ROUTE_COST = 50.0, 2.0, 0.1
# A car that stays this near one place for this long, short of its goal, draws away and tries again.
STALL_M, STALL_S, RETREAT_M = 0.15, 8.0, 0.5


class Navigator:
    """Drives to a point, round obstacles. Call `see` with every observation, then `drive_to` for a command.

    Args:
        mission: As given to the controller's `reset`.
        floor: A map to share with other parts, which it keeps up to date. By default, it makes its own.

    >>> class ToTheMiddle:
    ...     def reset(self, mission, seed):
    ...         self.navigator = Navigator(mission)
    ...
    ...     def act(self, observation):
    ...         self.navigator.see(observation)
    ...         return self.navigator.drive_to((5.0, 3.0))
    """

    def __init__(self, mission: Mission, floor: FloorMap | None = None) -> None:
        self._car = mission.car
        self._map = floor or FloorMap(mission)
        self._avoidance = LocalAvoidance(mission.car, self._map)
        self._back_off_until_s = self._planned_s = -math.inf
        self._route_m: Floats | None = None
        self._anchor_m = self._retreat_m = mission.start[:2]
        self._stalled_s, self._retreat_until_s = 0.0, -math.inf
        self._end_m: Point = mission.start[:2]
        # Loads the compiled code before the car is waiting on us.
        no_echoes = np.full(len(mission.car.range_finders.angles_deg), np.inf)
        self.see(Observation(0.0, mission.start, 0, 0, np.empty(0), no_echoes, False))
        self._cost_per_m = self._map.cost_per_m()
        self._plan(mission.start[:2])
        self.goal_m: Point | None = None

    def see(self, seen: Observation) -> None:
        self._seen = seen
        self._map.add(seen)
        if seen.bumper and seen.time_s > self._back_off_until_s:
            self._map.add_bump(seen.pose.to_room(self._car.radius_m + 0.05, 0))
            self._back_off_until_s = seen.time_s + 0.2 + BACK_OFF_M / self._car.max_speed_m_s

    def route_lengths_m(self, points_m: Floats) -> Floats:
        """About how far the car must drive to each point; infinite if it cannot."""
        cells = self._map.cells
        is_free = self._map.cost_per_m() < BLOCKED_COST
        lengths_m = cells.costs_out_from(self._seen.pose, np.ones(is_free.shape), is_free)
        at = cells.index(points_m)
        outside = (
            np.abs(points_m[:, 0] - cells.xs_m[at[0]]) + np.abs(points_m[:, 1] - cells.ys_m[at[1]])
            > cells.cell_m
        )
        return np.where(outside | ~is_free[at], np.inf, lengths_m[at])

    @property
    def remaining_m(self) -> float:
        """From the car to the goal of the last `drive_to`, or to as near that goal as it can get."""
        return self._seen.pose.distance_to(self._end_m)

    def drive_to(self, goal_m: Point, into_hazard: bool = False) -> Command:
        """The next command on the way to a point.

        Args:
            goal_m: Its x and y.
            into_hazard: Go all the way even if the map has a hazard there, since the caller has weighed it.
        """
        seen, car = self._seen, self._car
        if goal_m != self.goal_m or seen.time_s >= self._planned_s + REPLAN_S:
            self.goal_m, self._planned_s = goal_m, seen.time_s
            self._cost_per_m = self._map.cost_per_m()
            self._route_m, self._end_m = None, goal_m
            if not self._is_open(seen.pose, goal_m):
                self._plan(goal_m, into_hazard)
        if seen.time_s <= self._back_off_until_s:
            return Command(-car.max_speed_m_s)

        forward_m, left_m = seen.pose.to_car(*(self._retreat(goal_m) or self._aim()))
        run_m = min(math.hypot(forward_m, left_m), FREE_RUN_M)
        error_rad, free_m = self._avoidance.steer(seen.pose, math.atan2(left_m, forward_m), run_m)
        speed_m_s = min(car.max_speed_m_s * max(math.cos(error_rad), 0) ** 2, BRAKE_GAIN_PER_S * free_m)
        return Command(speed_m_s, clamp(TURN_GAIN_PER_S * error_rad, car.max_turn_rad_s))

    @property
    def is_detouring(self) -> bool:
        """Whether something stands between the car and the goal of the last `drive_to`."""
        return self._route_m is not None

    def _retreat(self, goal_m: Point) -> Point | None:
        """Where to draw away to, while the car does so."""
        seen, car = self._seen, self._car
        self._stalled_s += car.step_s
        if seen.pose.distance_to(self._anchor_m) > STALL_M or seen.pose.distance_to(goal_m) < STALL_M:
            self._anchor_m, self._stalled_s = seen.pose[:2], 0.0
        turning_s = math.pi / car.max_turn_rad_s
        if self._stalled_s > STALL_S + turning_s:
            bearing_rad = self._avoidance.most_open_rad(seen.pose)
            self._retreat_m = seen.pose.to_room(
                RETREAT_M * math.cos(bearing_rad), RETREAT_M * math.sin(bearing_rad)
            )
            self._stalled_s = 0.0
            self._retreat_until_s = seen.time_s + turning_s + RETREAT_M / car.max_speed_m_s
        return self._retreat_m if seen.time_s < self._retreat_until_s else None

    def _is_open(self, pose: Pose, goal_m: Point) -> bool:
        cells = self._map.cells
        line_m = np.linspace(pose[:2], goal_m, 2 + int(2 * pose.distance_to(goal_m) / cells.cell_m))
        return bool(self._cost_per_m[cells.index(line_m)].max() <= 1)

    def _plan(self, goal_m: Point, into_hazard: bool = False) -> None:
        cells = self._map.cells
        costs = cells.costs_out_from(self._seen.pose, self._cost_per_m, self._cost_per_m < BLOCKED_COST)
        # The route ends short of the goal where going on would cost far more than the distance that it gains.
        shortfall_m = np.hypot(cells.xs_m[:, None] - goal_m[0], cells.ys_m - goal_m[1])
        crowding = self._cost_per_m - into_hazard * np.minimum(self._map.hazard_per_m, MOST_HAZARD)
        penalty = ROUTE_COST * costs + SHORTFALL_COST * shortfall_m + CROWDED_END_COST * crowding
        i, j = np.unravel_index(penalty.argmin(), costs.shape)
        self._end_m = (float(cells.xs_m[i]), float(cells.ys_m[j]))
        self._route_m = cells.route_back(costs, self._end_m)

    def _aim(self) -> Point:
        if self._route_m is None:
            return self._end_m
        # The route runs from the goal back to the car.
        distances_m = np.hypot(*(self._route_m - self._seen.pose[:2]).T)
        nearest = int(distances_m.argmin())
        beyond = np.flatnonzero(distances_m[:nearest] >= LOOK_AHEAD_M)
        x, y = self._route_m[beyond[-1] if len(beyond) else 0]
        return float(x), float(y)
