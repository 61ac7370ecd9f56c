"""How a car's readings scatter about a wandering plume, over a background that is not known.

The model averages over where the plume may lie, at a few offsets. Neighbouring readings share its
errors, so each log density is multiplied by the reading's `counts`, which is under 1.
"""

import math
from typing import ClassVar, NamedTuple

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.inference.model import CrossSection, LogDensity, Prediction
from olfactbot.inference.priors import Distributions, LogUniform, Theta, Uniform
from olfactbot.inference.wandering_plume import CarReadings
from olfactbot.simd import compiled, f32, fade, inlined, log

LAG_ERROR, OUTLIER_SHARE = 0.2, 1e-4
T3_PEAK = 2 / (math.pi * math.sqrt(3))
HIGH_BACKGROUND_PPM, FEWEST_SWITCHES_PER_S = 50.0, 0.025


class _Errors(NamedTuple):
    scatter: Floats
    """Of the plume's gas, as a share of it."""
    smooth_m: Floats
    """A plume that has grown this wide has mixed enough to halve the variance of its scatter."""
    switches_per_s: Floats
    """How often the source starts or stops. At 0 or below, it runs all the time."""
    drift: Floats
    """The background's step in a second, as a share of it."""
    sensor_noise: Floats
    usual_background_ppm: Floats


class WhiffNoise:
    """For the open, where a plume shows as whiffs over a background that walks at random.

    Each sample follows the background with a robust Kalman filter, whose state it keeps in `theta`. A
    reading has a Student's t with three degrees of freedom. Undoing a slow decay magnifies noise, so
    differences below the sensors' lagging level are first shrunk by `rise_over_decay`.

    Args:
        knee_ppm: The level below which the sensors' noise is an amount, and above which it is a share.
        rise_over_decay: The ratio of their two time constants.
    """

    priors_without_source: ClassVar[Distributions] = {}

    def __init__(self, knee_ppm: float, rise_over_decay: float) -> None:
        self._sensors = f32(knee_ppm), f32(rise_over_decay)
        self.priors: Distributions = {
            "scatter": LogUniform(0.2, 1.0),
            "smooth_m": LogUniform(0.2, 1.5),
            "switches_per_s": Uniform(-0.6, 0.06),
            "drift": LogUniform(0.004, 0.03),
            "sensor_noise": LogUniform(0.015, 0.08),
            "usual_background_ppm": background_prior(knee_ppm),
        }

    def of(self, readings: CarReadings) -> LogDensity:
        columns = readings.values, readings.lagging_ppm, readings.cross_ppm, readings.counts, readings.steps_s
        table = np.column_stack(columns).astype(f32)

        def log_density(theta: Theta, predicted: Prediction) -> Floats:
            if not len(table):
                return np.zeros(theta.samples)
            if "background_ppm" not in theta:
                first_ppm = np.minimum(theta["usual_background_ppm"], readings.lagging_ppm[0])
                theta.update(
                    background_ppm=first_ppm,
                    background_variance=(0.2 * first_ppm) ** 2,
                    running=np.ones(theta.samples),
                )
            state = np.array(
                [
                    np.zeros(theta.samples),
                    theta["background_ppm"],
                    theta["background_variance"],
                    theta["running"],
                ],
                f32,
            )
            _follow(
                _Errors(*np.array(theta.pack(_Errors), f32)),
                table,
                *by_reading(predicted),
                *self._sensors,
                state,
            )
            theta.update(background_ppm=state[1], background_variance=state[2], running=state[3])
            return state[0].astype(float)

        return log_density


def background_prior(knee_ppm: float) -> LogUniform:
    """From air that the sensors would take for clean, to a stuffy room's."""
    return LogUniform(0.05 * knee_ppm, max(12 * knee_ppm, HIGH_BACKGROUND_PPM))


def by_reading(predicted: Prediction) -> tuple[Floats, CrossSection]:
    """The same arrays in single precision, with a row for each reading, as compiled loops want them."""
    steady = np.ascontiguousarray(predicted.steady.T, f32)
    if not predicted.plume:
        return steady, CrossSection(np.zeros_like(steady), *[np.ones_like(steady)] * 3)
    return steady, CrossSection(*(np.ascontiguousarray(each.T, f32) for each in predicted.plume))


@compiled
def _profiles(plume: CrossSection, row: int, peaks: Floats, offsets: Floats, wanders: Floats) -> None:
    """Set each sample's profile, peak·exp(-a²), blurred enough for a few offsets a to stand for all."""
    centres, offsets_m, widths_m, wanders_m = (
        plume.centre[row],
        plume.offset_m[row],
        plume.width_m[row],
        plume.wander_m[row],
    )
    for n in range(len(peaks)):
        per_m = f32(1) / np.sqrt(f32(2) * widths_m[n] * widths_m[n] + f32(0.3) * wanders_m[n] * wanders_m[n])
        peaks[n] = centres[n] * np.sqrt(f32(math.sqrt(2)) * widths_m[n] * per_m)
        offsets[n], wanders[n] = offsets_m[n] * per_m, wanders_m[n] * per_m


@inlined
def _whiff(share: float, gas: float, rest: tuple[float, ...]) -> tuple[float, ...]:
    """One offset's density, and its terms in the background's score and information."""
    seen, base, doubt, noise, scatter2, shrink = rest
    slope = f32(1) if base + gas > 0 else shrink
    expected = slope * (base + gas)
    excess, miss = expected - max(base, shrink * base), seen - expected
    variance = noise + scatter2 * excess * excess + doubt * slope * slope
    inverse = f32(1) / (variance + miss * miss * f32(1 / 3))
    density = share * variance * np.sqrt(variance) * inverse * inverse
    return density, density * inverse * slope * miss, density * inverse * slope * slope


@compiled
def _follow(
    errors: _Errors,
    readings: Floats,
    steady: Floats,
    plume: CrossSection,
    knee: float,
    shrink: float,
    state: Floats,
) -> None:
    """`state` has the log density so far, the background, its variance, and the chance that gas flows."""
    peaks, offsets, wanders = (
        np.empty(len(state[0]), f32),
        np.empty(len(state[0]), f32),
        np.empty(len(state[0]), f32),
    )
    # Arrays made here cannot overlap, which lets the compiler vectorise the loop that writes to them.
    totals, backgrounds, variances, running = (
        state[0].copy(),
        state[1].copy(),
        state[2].copy(),
        state[3].copy(),
    )
    scatters2, switches, drifts, noises = (
        errors.scatter**2,
        (errors.switches_per_s + f32(FEWEST_SWITCHES_PER_S)) * (errors.switches_per_s > 0),
        (errors.drift * (errors.usual_background_ppm + f32(0.3) * knee)) ** 2,
        errors.sensor_noise.copy(),
    )
    highest = f32(2) * errors.usual_background_ppm
    for row in range(len(readings)):
        ppm, lagging, cross, count, step_s = (
            readings[row, 0],
            readings[row, 1],
            readings[row, 2],
            readings[row, 3],
            readings[row, 4],
        )
        seen, peak_density = (
            max(ppm - lagging, shrink * (ppm - lagging)),
            f32(T3_PEAK) * (f32(1) if ppm > lagging else shrink),
        )
        known, outlier = (f32(LAG_ERROR) * seen) ** 2 + cross * cross, f32(OUTLIER_SHARE) / (ppm + knee)
        _profiles(plume, row, peaks, offsets, wanders)
        for n in range(len(peaks)):
            scatters2[n] = errors.scatter[n] ** 2 / (
                f32(1) + (plume.width_m[row, n] / errors.smooth_m[n]) ** 2
            )
        for n in range(len(peaks)):
            background, peak, a, wander, duty = (
                backgrounds[n],
                peaks[n],
                abs(offsets[n]),
                wanders[n],
                running[n] + min(switches[n] * step_s, f32(0.5)) * (f32(1) - f32(2) * running[n]),
            )
            doubt = variances[n] + step_s * drifts[n]
            noise = known + (noises[n] * (lagging + knee)) ** 2
            rest = seen, background + steady[row, n] - lagging, doubt, noise, scatters2[n], shrink
            p0, s0, i0 = _whiff(f32(0.4) * duty, peak * fade(a * a), rest)
            p1, s1, i1 = _whiff(f32(0.24) * duty, peak * fade((a - wander) ** 2), rest)
            p2, s2, i2 = _whiff(f32(0.24) * duty, peak * fade((a + wander) ** 2), rest)
            p3, s3, i3 = _whiff(f32(0.08) * duty, peak * fade(max(a - f32(2.5) * wander, f32(0)) ** 2), rest)
            p4, s4, i4 = _whiff(f32(1) - f32(0.96) * duty, f32(0), rest)
            density = p0 + p1 + p2 + p3 + p4 + outlier
            stopped = (p4 / (f32(1) - f32(0.96) * duty) + outlier) * (f32(1) - duty) / density
            running[n] = duty + count * (f32(1) - stopped - duty)
            gain = doubt / density
            totals[n] += count * log(peak_density * density)
            # Gas only adds to the background, so it cannot be above what the sensors show.
            moved = max(background + f32(1.1) * gain * (s0 + s1 + s2 + s3 + s4), f32(0))
            backgrounds[n] = min(moved, highest[n], lagging + f32(0.05) * (lagging + knee))
            variances[n] = doubt * max(f32(1) - f32(0.8) * gain * (i0 + i1 + i2 + i3 + i4), f32(0.2))
    state[0], state[1], state[2], state[3] = totals, backgrounds, variances, running


@compiled
def expected_levels(
    steady: Floats, centres: Floats, offsets: Floats, widths: Floats, wanders: Floats, per_ppm: float
) -> tuple[Floats, Floats]:
    """Each sample's mean log(1 + ppm × per_ppm) at each reading, and the variance due to wandering."""
    levels, variances = np.empty_like(steady), np.empty(len(steady), f32)
    for row in range(len(steady)):
        total = f32(0)
        for n in range(steady.shape[1]):
            base, peak, per_m = (
                f32(1) + steady[row, n] * per_ppm,
                centres[row, n] * per_ppm,
                f32(0.5**0.5) / widths[row, n],
            )
            a, wander = offsets[row, n] * per_m, f32(1.4) * wanders[row, n] * per_m
            middle = log(base + peak * fade(a * a))
            near, far = log(base + peak * fade((a - wander) ** 2)), log(base + peak * fade((a + wander) ** 2))
            levels[row, n] = mean = f32(0.5) * middle + f32(0.25) * (near + far)
            total += f32(0.5) * middle * middle + f32(0.25) * (near * near + far * far) - mean * mean
        variances[row] = total / steady.shape[1]
    return levels, variances
