"""How a car's readings scatter about a wandering plume, over a background that is not known.

Both models average over where the plume may lie, at a few offsets. Neighbouring readings share the model's
errors, so each log density is multiplied by the reading's `counts`, which is under 1.
"""

import math
from typing import ClassVar, NamedTuple

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.inference.model import CrossSection, LogDensity, Prediction
from olfactbot.inference.priors import Distributions, LogUniform, Theta, Uniform
from olfactbot.inference.wandering_plume import CarReadings
from olfactbot.jit import njit
from olfactbot.simd import f32, fade, inlined, log

LAG_ERROR, OUTLIER_SHARE = 0.2, 1e-4
T3_PEAK, T5_PEAK = 2 / (math.pi * math.sqrt(3)), 8 / (3 * math.pi)
HIGH_BACKGROUND_PPM = 50.0
ECHO_SHARE, LEAST_LOG_VARIANCE = 0.15, 0.06

compiled = njit(cache=True, fastmath=True, error_model="numpy")


class _Errors(NamedTuple):
    scatter: Floats
    """Of the plume's gas, as a share of it."""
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
            "scatter": LogUniform(0.3, 1.0),
            "switches_per_s": Uniform(-0.6, 0.06),
            "drift": LogUniform(0.004, 0.03),
            "sensor_noise": LogUniform(0.025, 0.08),
            "usual_background_ppm": LogUniform(0.05 * knee_ppm, max(12 * knee_ppm, HIGH_BACKGROUND_PPM)),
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


class LevelNoise:
    """For rooms, where gas is everywhere and the model is off by a factor that lasts.

    Readings are compared as log(ppm + floor), under a Student's t with five degrees of freedom.

    Args:
        knee_ppm: The level below which the sensors' noise is an amount, and above which it is a share.
    """

    priors_without_source: ClassVar[Distributions] = {}

    def __init__(self, knee_ppm: float) -> None:
        self._knee_ppm = knee_ppm
        self.priors: Distributions = {
            "scatter": LogUniform(0.5, 1.2),
            "background_ppm": LogUniform(0.05 * knee_ppm, max(12 * knee_ppm, HIGH_BACKGROUND_PPM)),
        }

    def of(self, readings: CarReadings) -> LogDensity:
        floors_ppm = self._knee_ppm + ECHO_SHARE * readings.lagging_ppm + 2 * readings.cross_ppm
        levels = np.log(readings.values + floors_ppm)
        table = np.column_stack([levels, floors_ppm, readings.counts]).astype(f32)
        constant = readings.counts @ (math.log(T5_PEAK) - levels)
        return lambda theta, predicted: (
            constant
            + _compare_levels(
                theta["scatter"].astype(f32),
                theta["background_ppm"].astype(f32),
                table,
                *by_reading(predicted),
            )
        )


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
        np.maximum(errors.switches_per_s, f32(0)),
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
            background, peak, a, wander, duty = (
                backgrounds[n],
                peaks[n],
                offsets[n],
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


@inlined
def _tail(level: float, ppm: float, sharpness: float) -> float:
    spread = f32(1) + (level - log(ppm)) ** 2 * sharpness
    return f32(1) / (spread * spread * spread)


@compiled
def _compare_levels(
    scatters: Floats, backgrounds: Floats, readings: Floats, steady: Floats, plume: CrossSection
) -> Floats:
    work = np.zeros((4, len(scatters)), f32)
    totals, peaks, offsets, wanders = work[0], work[1], work[2], work[3]
    for row in range(len(readings)):
        level, floor, count = readings[row]
        _profiles(plume, row, peaks, offsets, wanders)
        for n in range(len(peaks)):
            peak, a, wander, clean = peaks[n], offsets[n], f32(1.3) * wanders[n], floor + backgrounds[n]
            base = clean + steady[row, n]
            usual, nearer = base + peak * fade(a * a), max(a - wander, f32(0))
            # The model's error is in the source's gas, and not in the background.
            sharpness = f32(0.2) / (f32(LEAST_LOG_VARIANCE) + scatters[n] ** 2 * (f32(1) - clean / usual))
            density = f32(0.45) * _tail(level, usual, sharpness) + f32(0.25) * _tail(
                level, base + peak * fade(nearer * nearer), sharpness
            )
            density += f32(0.3) * _tail(level, base + peak * fade((a + wander) ** 2), sharpness)
            totals[n] += count * log(density * np.sqrt(sharpness))
    return totals
