"""The task of finding a source."""

import math
from typing import Any

from numba.extending import register_jitable

from olfactbot.envs.tasks.base import FOUND, OUTCOMES, UNSURE, WRONG, Task
from olfactbot.messages import Command, Outcome, Pose


class FindSource(Task):
    """Declare where a source of the mission's gas is, or that there is none. Passing it is not enough."""

    def score(self, command: Command) -> Outcome:
        if self.env.declared_m is None:
            return Outcome.NO_SOURCE
        if self.goals_m is None:
            is_vague = (command.region_m or 0.0) > self.env.mission.found_radius_m
            return Outcome.UNSURE if is_vague else Outcome.DECLARED
        error_m = distance_to_nearest(*self.env.declared_m, self.goals_m)
        self.error_m = error_m if self.goals_m else None
        return OUTCOMES[score_declaration(error_m, command.region_m or 0.0, self.env.mission.found_radius_m)]


@register_jitable
def distance_to_nearest(x_m: float, y_m: float, goals_m: Any) -> float:
    """Horizontally. It is infinite if there are no goals."""
    nearest_m = math.inf
    for n in range(len(goals_m)):
        nearest_m = min(nearest_m, math.hypot(goals_m[n][0] - x_m, goals_m[n][1] - y_m))
    return nearest_m


@register_jitable
def touches(before: Pose, after: Pose, radius_m: float, footprints_m: Any) -> bool:
    """Whether a round car's rim meets a footprint on its way. Each footprint is an x, a y and a radius."""
    dx, dy = after.x_m - before.x_m, after.y_m - before.y_m
    for n in range(len(footprints_m)):
        x, y = footprints_m[n][0] - before.x_m, footprints_m[n][1] - before.y_m
        along = min(max((x * dx + y * dy) / (dx * dx + dy * dy + 1e-18), 0.0), 1.0)
        if (x - along * dx) ** 2 + (y - along * dy) ** 2 <= (radius_m + footprints_m[n][2]) ** 2:
            return True
    return False


@register_jitable
def score_declaration(error_m: float, region_m: float, found_radius_m: float) -> int:
    """A position outside the radius is wrong, unless it came with a region that is wider than the radius."""
    if error_m <= found_radius_m:
        return FOUND
    return UNSURE if region_m > found_radius_m else WRONG
