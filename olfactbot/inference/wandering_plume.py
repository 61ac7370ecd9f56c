"""The plume that a moving sensor meets, traced back along the wind that was measured as the gas travelled.

A source at height h gives, per unit rate, at a distance r along a wind u and an offset a across it,

    C/Q = exp(-a²/2σ²) · [exp(-(z-h)²/2σz²) + exp(-(z+h)²/2σz²)] / (2π u σ σz),   σ² = σ₀² + (s r)² + 2 D r/u

The offset is measured along the chord of an arc round the source. So gas does not go upwind, and in a calm
the formula becomes that of diffusion from a point.

If the wind turns everywhere at once, the gas came by the mean wind of its whole journey. If eddies drift
past, it came by the wind of the moment. `wind_memory` runs from the second to the first, and `wander` is how
far the path may be off even so. Both are inferred. In a room the plume fades, within `reach_m`, into a mean
field.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.dispersion.response import Response
from olfactbot.inference.measurements import Measurements
from olfactbot.inference.model import Coupling, CrossSection, Prediction
from olfactbot.inference.priors import LogUniform, Theta, Uniform
from olfactbot.jit import njit
from olfactbot.simd import f32, fade

WIND_SPANS_S = np.array([0.5, 1, 1.5, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 30])
MIDDLE_SPAN_S = 6.0
TO_POLYNOMIAL = np.linalg.pinv(np.vander(WIND_SPANS_S / (WIND_SPANS_S + MIDDLE_SPAN_S), 5, increasing=True))
"""From the mean wind over each span to a polynomial in span / (span + MIDDLE_SPAN_S)."""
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
    winds_m_s: np.ndarray
    """The coefficients of the polynomial, each u + iv."""


class _Plume(NamedTuple):
    x_m: Floats
    y_m: Floats
    z_m: Floats
    initial_width_m: Floats
    width_slope: Floats
    diffusivity_m2_s: Floats
    depth_over_width: Floats
    wander: Floats
    jitter_m: Floats
    wind_memory: Floats
    wind_offset_rad: Floats
    reach_m: Floats


class WanderingPlume:
    """The forward model. Its priors reach from a laminar draught to a gusty field.

    Args:
        field: A room's mean field, or None in the open.
        is_wind_measured: Whether the readings' wind is an anemometer's, and not a guess.
        floor_m: The height of the floor, which reflects the gas.
    """

    def __init__(self, field: Response | None, is_wind_measured: bool, floor_m: float) -> None:
        self._field, self._floor_m = field, floor_m
        error_rad = MEASURED_WIND_ERROR_RAD if is_wind_measured else GUESSED_WIND_ERROR_RAD
        self.priors: dict[str, Uniform | LogUniform] = {
            "initial_width_m": LogUniform(0.03, 0.08),
            "width_slope": LogUniform(0.02, 0.3),
            "diffusivity_m2_s": LogUniform(2e-4, 0.03),
            "depth_over_width": LogUniform(0.55, 1.2),
            "wander": LogUniform(0.003 if is_wind_measured and not field else 0.15, 0.5),
            # This part does not grow with distance, so that scatter alone cannot seem to give the range.
            "jitter_m": LogUniform(0.015, 0.3),
            # Beyond 0 and 1 it counts as those, so that either has a share of the prior.
            "wind_memory": Uniform(-0.3, 1.3) if is_wind_measured and not field else Uniform(0, 0),
            "wind_offset_rad": Uniform(-error_rad, error_rad),
            "reach_m": LogUniform(0.6, 3.0) if field else Uniform(1e4, 1e4),
        }
        if field:
            self.priors["field_gain"] = LogUniform(0.3, 2.0)

    def at(self, readings: CarReadings) -> Coupling:
        winds = readings.winds_m_s
        sensors = np.column_stack(
            [readings.points_m - (0, 0, self._floor_m), readings.speeds_m_s, winds.real, winds.imag]
        ).astype(f32)

        def coupling(theta: Theta) -> Prediction:
            plume = np.array(theta.pack(_Plume), f32)
            plume[2] -= self._floor_m
            # Samples are the last axis in memory, since the compiled loops run along them.
            arrays = np.empty((4, len(readings), theta.samples), f32)
            _trace(_Plume(*plume), sensors, *arrays)
            steady: Floats = np.zeros(arrays.shape[1:], f32).T
            if self._field:
                steady = self._field(theta.positions_m, readings.points_m) * theta["field_gain"][
                    :, None
                ].astype(f32)
            return Prediction(steady, CrossSection(*arrays.transpose(0, 2, 1)))

        return coupling


@njit(cache=True, fastmath=True, error_model="numpy")
def _trace(
    plume: _Plume, sensors: Floats, centres: Floats, offsets: Floats, widths: Floats, wanders: Floats
) -> None:
    cos, sin = np.cos(plume.wind_offset_rad), np.sin(plume.wind_offset_rad)
    for row in range(len(sensors)):
        x, y, z, usual_m_s, u0, u1, u2, u3, u4, v0, v1, v2, v3, v4 = sensors[row]
        # Each loop reads few arrays, or the compiler would not vectorise it.
        for n in range(len(cos)):
            dx, dy = x - plume.x_m[n], y - plume.y_m[n]
            away = np.sqrt(dx * dx + dy * dy + f32(1e-6))
            s = min(max(plume.wind_memory[n], f32(0)), f32(1)) * away
            s /= s + f32(MIDDLE_SPAN_S) * usual_m_s
            u, v = u0 + s * (u1 + s * (u2 + s * (u3 + s * u4))), v0 + s * (v1 + s * (v2 + s * (v3 + s * v4)))
            speed2 = u * u + v * v + f32(1e-6)
            downwind = ((dx * cos[n] + dy * sin[n]) * u + (dy * cos[n] - dx * sin[n]) * v) / np.sqrt(speed2)
            offsets[row, n] = np.sqrt(f32(2) * away * max(away - downwind, f32(0)))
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
                + f32(2) * plume.diffusivity_m2_s[n] * distance * slowness
            )
        for n in range(len(cos)):
            slowness, away, width, height = centres[row, n], wanders[row, n], widths[row, n], plume.z_m[n]
            per_depth = f32(1) / (width * plume.depth_over_width[n])
            direct, mirrored = (z - height) * per_depth, (z + height) * per_depth
            fading = f32(1) + (away * away + (z - height) ** 2) / (plume.reach_m[n] * plume.reach_m[n])
            vertical = fade(f32(0.5) * direct * direct) + fade(f32(0.5) * mirrored * mirrored)
            centres[row, n] = vertical * slowness * per_depth / (f32(2 * np.pi) * width * fading * fading)
            wanders[row, n] = plume.jitter_m[n] + plume.wander[n] * away * usual_m_s * slowness * np.sqrt(
                f32(0.25) * (f32(1) + away)
            )
