"""The plume that a moving sensor meets, traced back along the wind that was measured as the gas travelled.

A source at height h gives, per unit rate, at a distance r along a wind u and an offset a across it,

    C/Q = exp(-a²/2σ²) · [exp(-(z-h)²/2σz²) + exp(-(z+h)²/2σz²)] / (2π u σ σz),   σ² = σ₀² + (s r)² + 2 D r/u

The offset is measured along the chord of an arc round the source. So gas does not go upwind, and in a calm
the formula becomes that of diffusion from a point. Turbulent velocities are in proportion to the wind, so D
is `mixing_s` times the square of its speed, with a little more for the stirring that even a calm has.

If the wind turns everywhere at once, the gas came by the mean wind of its whole journey. If eddies drift
past, it came by the wind of the moment. `wind_memory` runs from the second to the first, and `wander` is how
far the path may be off even so. The wind at the car says less about a source far away, so its swing about the
mean has halved at `wind_reach_m`. All three are inferred.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.inference.measurements import Measurements
from olfactbot.inference.model import Coupling, CrossSection, Prediction
from olfactbot.inference.priors import LogUniform, Theta, Uniform
from olfactbot.simd import compiled, f32, fade

WIND_SPANS_S = np.array([0.5, 1, 1.5, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 30])
MIDDLE_SPAN_S, CALM_STIRRING_M_S = 6.0, 0.3
LONGEST = WIND_SPANS_S[-1] / (WIND_SPANS_S[-1] + MIDDLE_SPAN_S)
TO_POLYNOMIAL = np.linalg.pinv(np.vander(WIND_SPANS_S / (WIND_SPANS_S + MIDDLE_SPAN_S), 5, increasing=True))
"""From the mean wind over each span to a polynomial in span / (span + MIDDLE_SPAN_S)."""
# How far off a path may be where the gas travelled before the wind was measured.
UNTRACED_RAD = 0.3
MEASURED_WIND_ERROR_RAD, GUESSED_WIND_ERROR_RAD = 0.06, 0.45


@dataclass(frozen=True, eq=False)
class CarReadings(Measurements):
    """A reading in ppm for each head at each time."""

    steps_s: Floats
    """Since the reading before."""
    lagging_ppm: Floats
    """What the sensors showed before their lag was undone."""
    cross_ppm: Floats
    """The standard deviation of the error that another gas causes."""
    speeds_m_s: Floats
    logged_s: Floats
    """For how long the wind had been measured."""
    winds_m_s: np.ndarray
    """The coefficients of the polynomial, each u + iv."""


class _Plume(NamedTuple):
    x_m: Floats
    y_m: Floats
    z_m: Floats
    initial_width_m: Floats
    width_slope: Floats
    mixing_s: Floats
    depth_over_width: Floats
    wander: Floats
    wander_growth: Floats
    jitter_m: Floats
    wind_memory: Floats
    wind_reach_m: Floats
    wind_offset_rad: Floats


class WanderingPlume:
    """The forward model. Its priors reach from a laminar draught to a gusty field.

    Args:
        is_wind_measured: Whether the readings' wind is an anemometer's, and not a guess.
        floor_m: The height of the floor, which reflects the gas.
    """

    def __init__(self, is_wind_measured: bool, floor_m: float) -> None:
        self._floor_m = floor_m
        error_rad = MEASURED_WIND_ERROR_RAD if is_wind_measured else GUESSED_WIND_ERROR_RAD
        self.priors: dict[str, Uniform | LogUniform] = {
            "initial_width_m": LogUniform(0.03, 0.08),
            "width_slope": LogUniform(0.02, 0.3),
            "mixing_s": LogUniform(1e-3, 0.03),
            "depth_over_width": LogUniform(0.55, 1.2),
            "wander": LogUniform(0.003 if is_wind_measured else 0.03, 0.5),
            # At 1 the angle of that error grows with the distance, at 0 it does not, and below 0 it shrinks.
            "wander_growth": Uniform(1, 1) if is_wind_measured else Uniform(-0.25, 0.25),
            # This part does not grow with distance, so that scatter alone cannot seem to give the range.
            "jitter_m": LogUniform(0.015, 0.3),
            # Beyond 0 and 1 it counts as those, so that either has a share of the prior.
            "wind_memory": Uniform(-0.3, 1.3) if is_wind_measured else Uniform(0, 0),
            "wind_reach_m": LogUniform(5, 100) if is_wind_measured else Uniform(100, 100),
            "wind_offset_rad": Uniform(-error_rad, error_rad),
        }

    def at(self, readings: CarReadings) -> Coupling:
        winds = readings.winds_m_s
        sensors = np.column_stack(
            [
                readings.points_m - (0, 0, self._floor_m),
                readings.speeds_m_s,
                readings.logged_s,
                winds.real,
                winds.imag,
            ]
        ).astype(f32)

        def coupling(theta: Theta) -> Prediction:
            plume = np.array(theta.pack(_Plume), f32)
            plume[2] -= self._floor_m
            # Samples are the last axis in memory, since the compiled loops run along them.
            arrays = np.empty((4, len(readings), theta.samples), f32)
            _trace(_Plume(*plume), sensors, *arrays)
            return Prediction(np.zeros(arrays.shape[1:], f32).T, CrossSection(*arrays.transpose(0, 2, 1)))

        return coupling


@compiled
def _trace(
    plume: _Plume, sensors: Floats, centres: Floats, offsets: Floats, widths: Floats, wanders: Floats
) -> None:
    cos, sin = np.cos(plume.wind_offset_rad), np.sin(plume.wind_offset_rad)
    for row in range(len(sensors)):
        x, y, z, usual_m_s, logged_s, u0, u1, u2, u3, u4, v0, v1, v2, v3, v4 = sensors[row]
        stirring_m2_s2 = usual_m_s * usual_m_s + f32(CALM_STIRRING_M_S**2)
        s = f32(LONGEST)
        mean_u, mean_v = (
            u0 + s * (u1 + s * (u2 + s * (u3 + s * u4))),
            v0 + s * (v1 + s * (v2 + s * (v3 + s * v4))),
        )
        # Each loop reads few arrays, or the compiler would not vectorise it.
        for n in range(len(cos)):
            dx, dy = x - plume.x_m[n], y - plume.y_m[n]
            away = np.sqrt(dx * dx + dy * dy + f32(1e-6))
            s = min(max(plume.wind_memory[n], f32(0)), f32(1)) * away
            s /= s + f32(MIDDLE_SPAN_S) * usual_m_s
            u, v = u0 + s * (u1 + s * (u2 + s * (u3 + s * u4))), v0 + s * (v1 + s * (v2 + s * (v3 + s * v4)))
            trust = plume.wind_reach_m[n] / (plume.wind_reach_m[n] + away)
            u, v = mean_u + trust * (u - mean_u), mean_v + trust * (v - mean_v)
            speed2 = u * u + v * v + f32(1e-6)
            along, across = dx * cos[n] + dy * sin[n], dy * cos[n] - dx * sin[n]
            downwind = (along * u + across * v) / np.sqrt(speed2)
            chord = np.sqrt(f32(2) * away * max(away - downwind, f32(0)))
            offsets[row, n] = chord if across * u > along * v else -chord
            # In a lull, gas still moves at some share of the usual speed.
            centres[row, n], wanders[row, n] = (
                f32(1) / np.sqrt(speed2 + f32(0.1) * usual_m_s * usual_m_s),
                away,
            )
        for n in range(len(cos)):
            slowness, away, dz = centres[row, n], wanders[row, n], z - plume.z_m[n]
            distance = np.sqrt(away * away + dz * dz)
            grown = plume.width_slope[n] * distance * usual_m_s * slowness
            widths[row, n] = np.sqrt(
                plume.initial_width_m[n] ** 2
                + grown * grown
                + f32(2) * plume.mixing_s[n] * stirring_m2_s2 * distance * slowness
            )
        for n in range(len(cos)):
            slowness, away, width, height = centres[row, n], wanders[row, n], widths[row, n], plume.z_m[n]
            per_depth = f32(1) / (width * plume.depth_over_width[n])
            direct, mirrored = (z - height) * per_depth, (z + height) * per_depth
            vertical = fade(f32(0.5) * direct * direct) + fade(f32(0.5) * mirrored * mirrored)
            centres[row, n] = vertical * slowness * per_depth / (f32(2 * np.pi) * width)
            wanders[row, n] = plume.jitter_m[n] + plume.wander[n] * away * usual_m_s * slowness * np.sqrt(
                (f32(1) + away) / (f32(1) + away + plume.wander_growth[n] * (f32(3) - away))
            )
        for n in range(len(cos)):
            away = np.sqrt((x - plume.x_m[n]) ** 2 + (y - plume.y_m[n]) ** 2)
            untraced_m = max(min(plume.wind_memory[n], f32(1)) * away - usual_m_s * logged_s, f32(0))
            wanders[row, n] += f32(UNTRACED_RAD) * untraced_m
