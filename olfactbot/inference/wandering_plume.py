"""How likely a reading is, if a given source is the true one.

Gas arrives two ways. The *plume* is a narrow Gaussian along the wind of the last few seconds, which may have
wandered to either side. In a room there is also the *mean field*, looked up from the room's airflow, and the
plume fades into that within a metre or two.

A reading that differs from the prediction is explained partly by noise and partly by the plume having
wandered, whichever is cheaper. So missing the plume costs little, while gas where none could be costs a lot.
Levels are compared as log(ppm + floor), under a Student's t.
"""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.dispersion.gaussian import cross_section
from olfactbot.dispersion.response import Response
from olfactbot.inference.measurements import Measurements
from olfactbot.inference.model import Coupling, CrossSection, LogDensity, Prediction
from olfactbot.inference.priors import Distributions, LogUniform, Theta, Uniform
from olfactbot.jit import njit

WIND_SPANS_S = np.arange(1.0, 17.0)
HEIGHT_OVER_WIDTH = 0.8
# Gas barely spreads against the wind.
UPWIND_SQUEEZE = 2.0
# A moving car smears each reading over its path.
SMEAR_M = 0.07
DEGREES_OF_FREEDOM = 6

IN_THE_OPEN: Distributions = {
    "width_slope": LogUniform(0.03, 0.3),
    "initial_width_m": LogUniform(0.04, 0.15),
    "wander_slope": LogUniform(0.03, 0.3),
    "reach_m": Uniform(1000, 1000),
}
IN_A_ROOM: Distributions = {
    "width_slope": LogUniform(0.05, 0.6),
    "initial_width_m": LogUniform(0.04, 0.12),
    "wander_slope": LogUniform(0.15, 0.5),
    "reach_m": LogUniform(0.7, 5.0),
    "field_gain": LogUniform(0.1, 2.0),
}
MEASURED_WIND_ERROR_RAD, GUESSED_WIND_ERROR_RAD = 0.08, 0.45
UNMEASURED_WANDER = LogUniform(0.12, 0.3)

_cross_section = njit(inline="always", fastmath=True, error_model="numpy")(cross_section)
compiled = njit(cache=True, fastmath=True, error_model="numpy")


@dataclass(frozen=True, eq=False)
class CarReadings(Measurements):
    """A reading in ppm for each head at each time."""

    times_s: Floats
    low_ppm: Floats
    high_ppm: Floats
    """The range that the truth may lie in, given the sensors' noise and echo."""
    floor_ppm: Floats
    speeds_m_s: Floats
    headings: np.ndarray
    """Unit vectors along the mean wind of each of the last WIND_SPANS_S."""


class _Plume(NamedTuple):
    x_m: Floats
    y_m: Floats
    z_m: Floats
    width_slope: Floats
    initial_width_m: Floats
    wander_slope: Floats
    reach_m: Floats
    wind_offset_rad: Floats


class WanderingPlume:
    """The forward model, for sensors at the source's height.

    Args:
        field: A room's mean field, or None in the open.
        is_wind_measured: Whether the readings' wind is an anemometer's, and not a guess.
        floor_m: The height of the floor, which reflects the gas.
    """

    def __init__(self, field: Response | None, is_wind_measured: bool, floor_m: float) -> None:
        self._field, self._floor_m = field, float(floor_m)
        error_rad = MEASURED_WIND_ERROR_RAD if is_wind_measured else GUESSED_WIND_ERROR_RAD
        self.priors = {
            **(IN_A_ROOM if field else IN_THE_OPEN),
            "wind_offset_rad": Uniform(-error_rad, error_rad),
        }
        if not (field or is_wind_measured):
            self.priors["wander_slope"] = UNMEASURED_WANDER

    def at(self, readings: CarReadings) -> Coupling:
        def coupling(theta: Theta) -> Prediction:
            arrays = np.zeros((5, theta.samples, len(readings)), np.float32)
            _trace(
                theta.pack(_Plume),
                readings.points_m,
                readings.speeds_m_s,
                readings.headings,
                self._floor_m,
                arrays,
            )
            if self._field:
                np.multiply(
                    self._field(theta.positions_m, readings.points_m),
                    theta["field_gain"][:, None].astype(np.float32),
                    arrays[4],
                )
            return Prediction(arrays[4], CrossSection(*arrays[:4]))

        return coupling


class WanderNoise:
    """The noise model. Its density is normalised only roughly."""

    priors_without_source: ClassVar[Distributions] = {}

    def __init__(self, is_indoors: bool) -> None:
        self.priors = {"noise_sd": LogUniform(0.7, 1.5) if is_indoors else LogUniform(0.4, 1.2)}

    def of(self, readings: CarReadings) -> LogDensity:
        columns = readings.counts, readings.low_ppm, readings.high_ppm, readings.floor_ppm

        def log_density(theta: Theta, predicted: Prediction) -> Floats:
            steady = np.asarray(predicted.steady, np.float32)
            plume = predicted.plume or CrossSection(0 * steady, *np.ones((3, *steady.shape), np.float32))
            return _log_densities(theta["noise_sd"], steady, plume, *columns)

        return log_density


@compiled
def _trace(
    plume: _Plume, points_m: Floats, speeds_m_s: Floats, headings: np.ndarray, floor_m: float, out: Floats
) -> None:
    """Fill `out` with the fields of a CrossSection."""
    for row in range(len(plume.x_m)):
        turn = complex(math.cos(plume.wind_offset_rad[row]), math.sin(plume.wind_offset_rad[row]))
        x_m, y_m, height_m, per_m = (
            plume.x_m[row],
            plume.y_m[row],
            plume.z_m[row] - floor_m,
            1 / plume.reach_m[row],
        )
        initial_m, slope, wander = plume.initial_width_m[row], plume.width_slope[row], plume.wander_slope[row]
        for column in range(len(points_m)):
            offset = complex(points_m[column, 0] - x_m, points_m[column, 1] - y_m)
            age_s = math.sqrt(offset.real**2 + offset.imag**2) / speeds_m_s[column]
            offset *= (headings[column, min(int(age_s), headings.shape[1] - 1)] * turn).conjugate()
            downwind_m = max(offset.real, 0.0)
            width_m = initial_m + slope * downwind_m
            spread = _cross_section(0.0, height_m, height_m, width_m, HEIGHT_OVER_WIDTH * width_m)
            out[0, row, column] = spread / (speeds_m_s[column] * (1 + (downwind_m * per_m) ** 2) ** 2)
            out[1, row, column] = math.sqrt(offset.imag**2 + (UPWIND_SQUEEZE * min(offset.real, 0.0)) ** 2)
            out[2, row, column] = width_m
            out[3, row, column] = SMEAR_M + wander * downwind_m


@compiled
def _log_density(
    low: float,
    high: float,
    floor: float,
    noise_sd: float,
    field: float,
    centre: float,
    away: float,
    width: float,
    wander: float,
) -> float:
    offset = (away / width) ** 2
    predicted = field + (centre * math.exp(-0.5 * offset) if offset < 50 else 0.0)
    observed = min(max(predicted, low), high)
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
        steepness = needed / width**2 * max(low - field, 0.0) / (reachable + floor)
        blur += (wander * steepness / noise_sd) ** 2
    elif misfit == 0:
        return 0.0
    return -0.5 * math.log(blur * (1 + misfit / DEGREES_OF_FREEDOM) ** (DEGREES_OF_FREEDOM + 1))


@compiled
def _log_densities(
    noise_sds: Floats,
    steady: Floats,
    plume: CrossSection,
    weights: Floats,
    low: Floats,
    high: Floats,
    floor: Floats,
) -> Floats:
    # A reading of clean air says nothing about the size of the noise.
    totals = -(weights * low / (low + floor)).sum() * np.log(noise_sds)
    for row in range(len(totals)):
        for n in range(len(weights)):
            totals[row] += weights[n] * _log_density(
                low[n],
                high[n],
                floor[n],
                noise_sds[row],
                steady[row, n],
                plume.centre[row, n],
                plume.offset_m[row, n],
                plume.width_m[row, n],
                plume.wander_m[row, n],
            )
    return totals
