"""Dead reckoning from wheel encoders and a gyro, for simulated and real cars alike.

A function marked `register_jitable` runs as plain Python for one car, and is compiled into the vector
environment's loop for many. There `car` is a named tuple with a Car's figures.
"""

import math

from numba.extending import register_jitable

from olfactbot.car import Car
from olfactbot.messages import Pose

to_room = register_jitable(Pose.to_room)
distance_to = register_jitable(Pose.distance_to)


@register_jitable
def wrap(angle_rad: float) -> float:
    """The same direction, between -π and π."""
    return angle_rad - math.tau * round(angle_rad / math.tau) if abs(angle_rad) > math.pi else angle_rad


@register_jitable
def along_arc(pose: Pose, distance_m: float, turn_rad: float) -> Pose:
    """The pose after a short stretch of steady driving and turning."""
    x, y, heading = pose
    midway = heading + turn_rad / 2
    return Pose(
        x + distance_m * math.cos(midway), y + distance_m * math.sin(midway), wrap(heading + turn_rad)
    )


@register_jitable
def wheel_travel(car: Car, left_ticks: float, right_ticks: float) -> tuple[float, float]:
    """The distance and the turn that these encoder counts stand for."""
    metres_per_tick = math.tau * car.wheel_radius_m / car.ticks_per_turn
    left_m, right_m = left_ticks * metres_per_tick, right_ticks * metres_per_tick
    return (left_m + right_m) / 2, (right_m - left_m) / car.skid_track_m


@register_jitable
def reckon(
    car: Car, pose: Pose, left_ticks: float, right_ticks: float, gyro_rad: float, elapsed_s: float
) -> tuple[Pose, float, float]:
    """The new pose, speed and turn rate.

    How much the wheels skid varies, so the heading comes from them only with no gyro, which reads NaN.
    """
    distance_m, wheels_rad = wheel_travel(car, left_ticks, right_ticks)
    turn_rad = wheels_rad if math.isnan(gyro_rad) else gyro_rad
    return along_arc(pose, distance_m, turn_rad), distance_m / elapsed_s, turn_rad / elapsed_s


class Odometry:
    def __init__(self, car: Car, start: Pose) -> None:
        self._car = car
        self.pose = start
        self.speed_m_s = 0.0
        self.turn_rad_s = 0.0

    def update(self, left_ticks: float, right_ticks: float, gyro_rad: float | None, elapsed_s: float) -> None:
        """Add what each side and the gyro counted since the last update."""
        self.pose, self.speed_m_s, self.turn_rad_s = reckon(
            self._car,
            self.pose,
            left_ticks,
            right_ticks,
            math.nan if gyro_rad is None else gyro_rad,
            elapsed_s,
        )
