"""The compiled loops over a fleet of kinematic cars, made of the functions that a single car calls."""

import math
from collections import namedtuple
from typing import Any

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.envs.anemometer import read_anemometer
from olfactbot.envs.kinematic import roll
from olfactbot.envs.range_finders import read_ranges
from olfactbot.envs.simulated_robot import motion, read_gyro
from olfactbot.envs.tasks.base import RUNNING, check_limits
from olfactbot.envs.tasks.source import distance_to_nearest, score_declaration, touches
from olfactbot.envs.world import humidity_after
from olfactbot.jit import njit
from olfactbot.messages import Pose
from olfactbot.odometry import reckon, to_room
from olfactbot.sensors.simulated import read_units
from olfactbot.steering import clamp, steer

GYRO_AND_ANEMOMETER_DRAWS = 3

STATE = np.dtype(
    [
        *((name, float, 3) for name in ("pose", "odometry", "anchor", "held")),
        *((name, float) for name in ("left_rad", "right_rad", "ticks_per_rad", "gyro_bias_rad_s")),
        *(
            (name, float)
            for name in ("speed_m_s", "odometry_turn_rad_s", "anchor_s", "clock_s", "humidity_pct")
        ),
        ("steps", np.int64),
        ("outcome", np.int64),
        ("moved", np.bool_),
        ("touched", np.bool_),
    ],
    align=True,
)

# Compiled code cannot read settings objects, so it gets tuples whose fields have the same names.
CarFigures = namedtuple(
    "CarFigures",
    "radius_m wheel_radius_m skid_track_m ticks_per_turn max_speed_m_s max_turn_rad_s control_hz step_s gyro",
)
FlawFigures = namedtuple(
    "FlawFigures",
    "exact_odometry gyro_noise_rad_s anemometer_noise_rad anemometer_speed_noise range_noise_m "
    "humidity_step_pct humidity_step_at_s",
)
SearchFigures = namedtuple("SearchFigures", "found_radius_m time_limit_s")
Columns = namedtuple("Columns", "time_s pose velocity volts bumper ranges_m wind_m_s climate")
"""Where each part of an observation starts in its row; -1 for a sensor that the car lacks."""

# With no arrays made in them, these loops need no reference counts, which are costly for so many small views.
# The option is numba's private one; with the best public one, `forceinline`, a step takes a sixth longer.
compiled = njit(cache=True, error_model="numpy", _nrt=False)


@njit(cache=True)
def draw_noise(rng: np.random.Generator, cars: int, sensors: int) -> Floats:
    """A row of standard normal draws for each car: the same as NumPy's, in a third of the time."""
    return rng.standard_normal((cars, GYRO_AND_ANEMOMETER_DRAWS + sensors))


@compiled
def move(
    states: np.ndarray,
    actions: Floats,
    noise: Floats,
    goals_m: Floats,
    footprints_m: Floats,
    bounds_m: Floats,
    obstacles_m: Floats,
    heads_m: Floats,
    car: Any,
    flaws: Any,
    search: Any,
    at: Any,
    seen: Floats,
    sniffed_m: Floats,
) -> None:
    """Carry out the action of each car that is running, and put where its heads then are in `sniffed_m`."""
    for n in range(len(states)):
        state = states[n]
        state.moved = state.outcome == RUNNING and actions[n, 2] <= 0
        if state.moved:
            obstacles, before = obstacles_m[n if len(obstacles_m) > 1 else 0], _pose(state.pose)
            _drive(state, actions[n], noise[n, 0], bounds_m, obstacles, car, flaws, search, at, seen[n])
            state.touched |= touches(before, _pose(state.pose), car.radius_m, footprints_m[n])
        pose = _pose(state.pose)
        if state.outcome == RUNNING and not state.moved:
            error_m = distance_to_nearest(pose.x_m, pose.y_m, goals_m[n])
            state.outcome = score_declaration(error_m, 0.0, search.found_radius_m)
        for head in range(len(heads_m)):
            x_m, y_m = to_room(pose, heads_m[head, 0], heads_m[head, 1])
            _put(sniffed_m[n, head], 0, (x_m, y_m, heads_m[head, 2]))


@compiled
def _drive(
    state: Any,
    action: Floats,
    noise: float,
    bounds_m: Floats,
    obstacles_m: Floats,
    car: Any,
    flaws: Any,
    search: Any,
    at: Any,
    seen: Floats,
) -> None:
    dt_s, before = car.step_s, _pose(state.pose)
    speed, turn = clamp(action[0], 1.0) * car.max_speed_m_s, clamp(action[1], 1.0) * car.max_turn_rad_s
    held, left, right = steer(car, _pose(state.held), speed, turn, state.odometry_turn_rad_s, dt_s)
    pose, touching = roll(car, bounds_m, obstacles_m, before, left * dt_s, right * dt_s)
    state.speed_m_s, turn = motion(before, pose, dt_s)
    state.humidity_pct = humidity_after(state.humidity_pct, flaws, state.clock_s, dt_s)
    state.clock_s += dt_s
    state.steps += 1
    time_s = state.steps / car.control_hz

    left_ticks, state.left_rad = _count(state.left_rad, left * dt_s, state.ticks_per_rad)
    right_ticks, state.right_rad = _count(state.right_rad, right * dt_s, state.ticks_per_rad)
    gyro_rad = read_gyro(turn, state.gyro_bias_rad_s, flaws, noise) * dt_s if car.gyro else math.nan
    odometry, speed, turn = reckon(car, _pose(state.odometry), left_ticks, right_ticks, gyro_rad, dt_s)
    odometry = pose if flaws.exact_odometry else odometry
    state.odometry_turn_rad_s = turn

    anchor, state.anchor_s, state.outcome = check_limits(
        _pose(state.anchor), state.anchor_s, pose, time_s, search.time_limit_s
    )
    _put(state.held, 0, held)
    _put(state.pose, 0, pose)
    _put(state.odometry, 0, odometry)
    _put(state.anchor, 0, anchor)
    _put(seen, at.pose, odometry)
    _put(seen, at.velocity, (speed, turn))
    seen[at.time_s], seen[at.bumper] = time_s, touching
    if at.climate >= 0:
        seen[at.climate + 1] = state.humidity_pct


@compiled
def sense(
    states: np.ndarray,
    units: np.ndarray,
    ppm: Floats,
    wind_m_s: Floats,
    climates: Floats,
    noise: Floats,
    curves: Floats,
    circuit: Any,
    bounds_m: Floats,
    obstacles_m: Floats,
    rays: Floats,
    max_range_m: float,
    car: Any,
    flaws: Any,
    at: Any,
    seen: Floats,
) -> None:
    """Read the gas sensors, sonars and anemometer of each car that has just moved."""
    for n in range(len(states)):
        if not states[n].moved:
            continue
        (x, y, heading), row, draws = _pose(states[n].pose), seen[n], noise[n, GYRO_AND_ANEMOMETER_DRAWS:]
        read_units(
            units[n],
            curves,
            ppm[n],
            draws,
            car.step_s,
            climates[n],
            circuit[0],
            circuit[1],
            circuit[2],
            row[at.volts :],
        )
        obstacles, draws = obstacles_m[n if len(obstacles_m) > 1 else 0], draws[units.shape[1] :]
        sonars = (car.radius_m, max_range_m, flaws.range_noise_m)
        read_ranges(bounds_m, obstacles, rays, x, y, heading, *sonars, draws, row[at.ranges_m :])
        if at.wind_m_s >= 0:
            wind, pair = (wind_m_s[n, 0], wind_m_s[n, 1]), (noise[n, 1], noise[n, 2])
            _put(row, at.wind_m_s, read_anemometer(wind, heading, states[n].speed_m_s, flaws, pair))


@compiled
def _count(angle_rad: float, turned_rad: float, ticks_per_rad: float) -> tuple[float, float]:
    after_rad = angle_rad + turned_rad
    return round(after_rad * ticks_per_rad) - round(angle_rad * ticks_per_rad), after_rad


@compiled
def _pose(values: Floats) -> Pose:
    return Pose(values[0], values[1], values[2])


@compiled
def _put(row: Floats, first: int, values: tuple[float, ...]) -> None:
    for n in range(len(values)):
        row[first + n] = values[n]
