"""What a filament is, and how it moves in one step.

Its velocity is the wind, plus a fluctuation, plus its own rise or fall. The fluctuation is an
Ornstein-Uhlenbeck process, so a plume's width follows Taylor's law whatever the step. The wind is carried
forward to the middle of the step (Adams-Bashforth), without which filaments would spiral out of every eddy.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from olfactbot.arrays import Floats
from olfactbot.jit import njit
from olfactbot.rooms.walls import Walls, on_outlet

REACH_SIGMAS = 4.0
"""A filament ends here, which leaves out 0.1% of its gas."""
KICK_BITS = 21

FILAMENT = np.dtype(
    [
        ("born_s", np.float64),
        ("mass_mg", np.float32),
        ("lift", np.float32),  # Over √σ, it is the speed of rise.
        ("fluctuation", np.float32, 3),  # In standard deviations.
        ("last_wind_m_s", np.float32, 3),
        ("cell", np.int16, 3),
        ("source", np.int16),
        ("gas", np.int16),
    ],
    align=True,
)
Filaments = NDArray[Any]


class Turbulence(NamedTuple):
    sigma_m: float
    growth_m_s: float
    max_sigma_m: float
    fluctuation_m_s: float
    memory_s: float


@njit(cache=True, inline="always")
def sigma_m(turbulence: Turbulence, age_s: float) -> float:
    return min(turbulence.sigma_m + turbulence.growth_m_s * age_s, turbulence.max_sigma_m)


@njit(cache=True, fastmath=True, error_model="numpy")
def move(
    filaments: Filaments,
    centres_m: Floats,
    wind_m_s: Floats,
    random_bits: NDArray[np.uint64],
    walls: Walls,
    turbulence: Turbulence,
    start_s: float,
    step_s: float,
    last_step_s: float,
) -> int:
    """Move the first `len(wind_m_s)` filaments, close up the gaps of those that leave, and count the rest."""
    edges, runs, _, outlets, bounds = walls
    kept = math.exp(-step_s / turbulence.memory_s)
    # Uniform kicks are cheap, and many of them add up to a normal fluctuation.
    kick = math.sqrt(12 * (1 - kept**2)) / 2**KICK_BITS
    ahead = min(step_s / (2 * last_step_s), 1.0)
    # A filament that has stopped growing wanders more instead, so that the gas goes on spreading as fast.
    grown_m_s = math.sqrt(
        turbulence.fluctuation_m_s**2 + turbulence.max_sigma_m * turbulence.growth_m_s / turbulence.memory_s
    )
    count = len(wind_m_s)
    for row in range(count - 1, -1, -1):
        filament = filaments[row]
        age_s = start_s + step_s - filament.born_s
        moving_s = min(age_s, step_s)
        sigma = sigma_m(turbulence, age_s - moving_s / 2)
        growing = sigma < turbulence.max_sigma_m
        spread_m_s = turbulence.fluctuation_m_s if growing else grown_m_s
        rise_m_s = filament.lift / math.sqrt(sigma) if growing else 0.0
        bits = np.int64(random_bits[row] >> np.uint64(1))
        gone = False
        for axis in range(3):
            draw = (bits >> (KICK_BITS * axis) & (2**KICK_BITS - 1)) - (2**KICK_BITS - 1) / 2
            fluctuation = kept * filament.fluctuation[axis] + kick * draw
            wind = wind_m_s[row, axis]
            speed = wind + spread_m_s * (filament.fluctuation[axis] + fluctuation) / 2
            speed += ahead * (wind - filament.last_wind_m_s[axis]) if filament.born_s < start_s else 0.0
            speed += rise_m_s if axis == 2 else 0.0
            filament.last_wind_m_s[axis] = wind

            # One axis at a time, so that the path is all in the air.
            place = centres_m[row, axis] + speed * moving_s
            cell = filament.cell[axis]
            if not edges[axis, cell] < place < edges[axis, cell + 1]:
                i, j, k = filament.cell[0], filament.cell[1], filament.cell[2]
                low, high = edges[axis, runs[i, j, k, axis, 0]], edges[axis, runs[i, j, k, axis, 1]]
                if not low < place < high:
                    wall = centres_m[row, axis] = low if place <= low else high
                    gone |= on_outlet(outlets, centres_m[row, 0], centres_m[row, 1], centres_m[row, 2])
                    place = min(max(2 * wall - place, low), high)
                    fluctuation = -fluctuation
                while place > edges[axis, cell + 1]:
                    cell += 1
                while place < edges[axis, cell]:
                    cell -= 1
                filament.cell[axis] = cell
            centres_m[row, axis] = place
            filament.fluctuation[axis] = fluctuation
            gone |= max(bounds[0, axis] - place, place - bounds[1, axis]) > REACH_SIGMAS * sigma
        if gone:
            count -= 1
            filaments[row] = filaments[count]
            for axis in range(3):
                centres_m[row, axis] = centres_m[count, axis]
    return count
