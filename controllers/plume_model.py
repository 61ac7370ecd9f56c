"""How likely a reading is, if a given source is the true one.

Gas arrives two ways. The *plume* is a narrow Gaussian along the wind of the last few seconds, which may have
wandered to either side. In a room there is also the *mean field*, looked up from the room's airflow, and the
plume fades into that within a metre or two.

A reading that differs from the prediction is explained partly by noise and partly by the plume having
wandered, whichever is cheaper. So missing the plume costs little, while gas where none could be costs a lot.
Levels are compared as log(ppm + floor), under a Student's t.
"""

import math

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.dispersion.gaussian import CALMEST_WIND_M_S, cross_section
from olfactbot.jit import njit

WIND_SPANS_S = np.arange(1.0, 17.0)
HEIGHT_OVER_WIDTH = 0.8
# Gas barely spreads against the wind.
UPWIND_SQUEEZE = 2.0
# A moving car smears each reading over its path.
SMEAR_M = 0.07
DEGREES_OF_FREEDOM = 6

SOURCE = np.dtype(
    [
        (name, np.float64)
        for name in (
            "x_m", "y_m", "rate", "width_slope", "initial_width_m", "wander_slope", "noise_sd", "field_gain",
            "reach_m", "wind_offset_rad",
        )
    ]
)  # fmt: skip
"""`rate` is in ppm·m³/s, and `field_gain` is the error of the mean field's level."""

READING = np.dtype(
    [
        ("time_s", float),
        ("x_m", float),
        ("y_m", float),
        ("ppm", float),
        # The range that the truth may lie in, given the sensors' noise and echo.
        ("low_ppm", float),
        ("high_ppm", float),
        ("floor_ppm", float),
        ("weight", float),
        ("receptor", np.int64),
        ("speed_m_s", float),
        # Unit vectors along the mean wind of each of the last WIND_SPANS_S.
        ("headings", np.complex128, len(WIND_SPANS_S)),
    ]
)

_cross_section = njit(inline="always", fastmath=True, error_model="numpy")(cross_section)
compiled = njit(cache=True, fastmath=True, error_model="numpy")


def column_of(parameter: str) -> int:
    return (SOURCE.names or ()).index(parameter)


def describe_wind(readings: np.ndarray, winds: np.ndarray) -> None:
    """Fill in the wind of `readings`, from its means over WIND_SPANS_S."""
    readings["headings"] = np.exp(1j * np.angle(winds))
    readings["speed_m_s"] = np.maximum(np.abs(winds).mean(axis=-1), CALMEST_WIND_M_S)


@compiled
def _plume(
    source: np.record, turn: complex, reading: np.record, height_m: float
) -> tuple[float, float, float, float]:
    """The ppm on the plume's centre line, the reading's distance from it, its width, and its wander."""
    offset = complex(reading.x_m - source.x_m, reading.y_m - source.y_m)
    age_s = math.sqrt(offset.real**2 + offset.imag**2) / reading.speed_m_s
    offset *= (reading.headings[min(int(age_s), len(reading.headings) - 1)] * turn).conjugate()
    downwind_m = max(offset.real, 0.0)
    away_m = math.sqrt(offset.imag**2 + (UPWIND_SQUEEZE * min(offset.real, 0.0)) ** 2)
    width_m = source.initial_width_m + source.width_slope * downwind_m
    fading = 1 / (1 + (downwind_m / source.reach_m) ** 2) ** 2
    spread = _cross_section(0.0, height_m, height_m, width_m, HEIGHT_OVER_WIDTH * width_m)
    return (
        source.rate * fading * spread / reading.speed_m_s,
        away_m,
        width_m,
        SMEAR_M + source.wander_slope * downwind_m,
    )


@compiled
def _log_likelihood(
    reading: np.record, noise_sd: float, field: float, centre: float, away: float, width: float, wander: float
) -> float:
    offset = (away / width) ** 2
    predicted = field + (centre * math.exp(-0.5 * offset) if offset < 50 else 0.0)
    observed = min(max(predicted, reading.low_ppm), reading.high_ppm)
    floor = reading.floor_ppm
    # The nearest level that wandering alone could give. The rest of the difference is noise.
    reachable = min(max(observed, field), field + centre)
    misfit = math.log((observed + floor) / (reachable + floor)) ** 2 if observed != reachable else 0.0
    misfit /= noise_sd**2
    blur = 1.0
    if abs(reachable - predicted) > 0.01 * floor:
        excess = max(reachable - field, 0.3 * noise_sd * (field + floor))
        needed = width * math.sqrt(2 * math.log(max(centre / excess, 1.0)))
        by_noise = (math.log((reachable + floor) / (predicted + floor)) / noise_sd) ** 2
        by_wander = ((away - needed) / wander) ** 2
        misfit += by_noise * by_wander / (by_noise + by_wander + 1e-12)
        # On the plume's steep flank, wandering spreads the likelihood over many levels.
        steepness = needed / width**2 * max(reading.low_ppm - field, 0.0) / (reachable + floor)
        blur += (wander * steepness / noise_sd) ** 2
    elif misfit == 0:
        return 0.0
    return -0.5 * math.log(blur * (1 + misfit / DEGREES_OF_FREEDOM) ** (DEGREES_OF_FREEDOM + 1))


@compiled
def log_likelihoods(
    sources: np.ndarray, readings: np.ndarray, fields: Floats, rows: np.ndarray, height_m: float
) -> Floats:
    """One for each source, whose mean field per unit rate is its row of `fields`, a column per receptor."""
    totals = np.empty(len(sources))
    # A reading of clean air says nothing about the size of the noise.
    smelt = 0.0
    for reading in readings:
        smelt += reading.weight * reading.low_ppm / (reading.low_ppm + reading.floor_ppm)
    for number in range(len(sources)):
        source = sources[number]
        turn = complex(math.cos(source.wind_offset_rad), math.sin(source.wind_offset_rad))
        total = -smelt * math.log(source.noise_sd)
        for reading in readings:
            field = source.rate * source.field_gain * fields[rows[number], reading.receptor]
            centre, away, width, wander = _plume(source, turn, reading, height_m)
            total += reading.weight * _log_likelihood(
                reading, source.noise_sd, field, centre, away, width, wander
            )
        totals[number] = total
    return totals


@compiled
def typical_ppm(
    sources: np.ndarray, readings: np.ndarray, fields: Floats, rows: np.ndarray, height_m: float
) -> Floats:
    """What each source would give at the place of each reading, allowing for the plume's wandering."""
    ppm = np.empty((len(sources), len(readings)))
    for number in range(len(sources)):
        source = sources[number]
        turn = complex(math.cos(source.wind_offset_rad), math.sin(source.wind_offset_rad))
        for place in range(len(readings)):
            centre, away, width, wander = _plume(source, turn, readings[place], height_m)
            field = source.rate * source.field_gain * fields[rows[number], readings[place].receptor]
            ppm[number, place] = field + centre * math.exp(
                -0.5 * (away**2 + wander**2) / (width**2 + wander**2 / 9)
            )
    return ppm
