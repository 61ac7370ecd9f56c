"""A simulated anemometer on a moving car."""

import math

from numba.extending import register_jitable

from olfactbot.messages import Point, Pose
from olfactbot.odometry import to_room
from olfactbot.sensors.imperfections import Imperfections

MAX_WIND_M_S = 30.0


@register_jitable
def read_anemometer(
    wind_m_s: Point, heading_rad: float, speed_m_s: float, flaws: Imperfections, noise: tuple[float, float]
) -> Point:
    """The air's velocity past the car, forward and left, given the wind along the room's axes.

    `noise` is two standard normal draws.
    """
    forward, left = to_room(Pose(0.0, 0.0, -heading_rad), wind_m_s[0], wind_m_s[1])
    gain = math.exp(flaws.anemometer_speed_noise * noise[0])
    misaligned = Pose(0.0, 0.0, flaws.anemometer_noise_rad * noise[1])
    return to_room(misaligned, gain * (forward - speed_m_s), gain * left)
