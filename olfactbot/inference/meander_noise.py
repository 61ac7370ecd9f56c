"""How a car's readings scatter about a plume that meanders in a wind which nobody measures.

The plume stays to one side for many seconds, so clean air there says little about the source. Its offset is
therefore a hidden Markov chain over a few lanes, which stands for an Ornstein-Uhlenbeck process, and each
sample follows that chain with the forward algorithm.
"""

import math
from typing import ClassVar

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.inference.car_noise import background_prior, by_reading
from olfactbot.inference.model import CrossSection, LogDensity, Prediction
from olfactbot.inference.priors import Distributions, LogUniform, Theta
from olfactbot.inference.wandering_plume import CarReadings
from olfactbot.simd import compiled, f32, fade, log

# The lanes are so many of the wander's standard deviations apart.
LANES, LANE_SDS = 13, 0.45
OFFSETS = LANE_SDS * (np.arange(LANES, dtype=f32) - LANES // 2)
USUAL_CHANCES = np.exp(-(OFFSETS**2) / 2) / np.exp(-(OFFSETS**2) / 2).sum()
NAMES = tuple(f"lane_{number}" for number in range(LANES))
JUMPS_PER_S = 0.02
ECHO_SHARE, LEAST_LOG_VARIANCE, T5_PEAK = 0.15, 0.06, 8 / (3 * math.pi)


class MeanderNoise:
    """Readings are compared as log(ppm + floor), under a Student's t with five degrees of freedom.

    Args:
        knee_ppm: The level below which the sensors' noise is an amount, and above which it is a share.
    """

    priors_without_source: ClassVar[Distributions] = {}

    def __init__(self, knee_ppm: float) -> None:
        self._knee_ppm = knee_ppm
        self.priors: Distributions = {
            "scatter": LogUniform(0.25, 1.0),
            "meander_s": LogUniform(4, 40),
            "background_ppm": background_prior(knee_ppm),
        }

    def of(self, readings: CarReadings) -> LogDensity:
        floors_ppm = self._knee_ppm + ECHO_SHARE * readings.lagging_ppm + 2 * readings.cross_ppm
        levels = np.log(readings.values + floors_ppm)
        table = np.column_stack([levels, floors_ppm, readings.counts, readings.steps_s]).astype(f32)
        constant = readings.counts @ (math.log(T5_PEAK) - levels)

        def log_density(theta: Theta, predicted: Prediction) -> Floats:
            chances = np.array(
                [
                    theta.get(name, np.full(theta.samples, usual))
                    for name, usual in zip(NAMES, USUAL_CHANCES, strict=True)
                ],
                f32,
            )
            scatters, memories_s, backgrounds = np.array(
                [theta["scatter"], theta["meander_s"], theta["background_ppm"]], f32
            )
            totals = _follow(scatters, memories_s, backgrounds, table, *by_reading(predicted), chances)
            theta.update(zip(NAMES, chances, strict=True))
            return constant + totals

        return log_density


@compiled
def _follow(
    scatters: Floats,
    memories_s: Floats,
    backgrounds: Floats,
    readings: Floats,
    steady: Floats,
    plume: CrossSection,
    chances: Floats,
) -> Floats:
    """The log density of the readings. `chances` has each lane's, and is brought up to date."""
    count = len(scatters)
    totals, sums, moves = np.zeros(count, f32), np.empty(count, f32), np.empty(count, f32)
    peaks, offsets, wanders = np.empty(count, f32), np.empty(count, f32), np.empty(count, f32)
    joint = np.empty((LANES, count), f32)
    for row in range(len(readings)):
        level, floor, weight, step_s = readings[row]
        jump = min(f32(JUMPS_PER_S) * step_s, f32(1))
        for n in range(count):
            width, wander = plume.width_m[row, n], plume.wander_m[row, n]
            # Blurred, so that each lane stands for its whole width.
            per_m = f32(1) / np.sqrt(f32(2) * width * width + f32(LANE_SDS**2 / 3) * wander * wander)
            peaks[n] = plume.centre[row, n] * f32(math.sqrt(2)) * width * per_m
            offsets[n], wanders[n] = plume.offset_m[row, n] * per_m, wander * per_m
        for n in range(count):
            moves[n], sums[n] = min(step_s / (memories_s[n] * f32(LANE_SDS**2)), f32(0.45)), f32(0)
        for lane in range(LANES):
            at, left, right = OFFSETS[lane], max(lane - 1, 0), min(lane + 1, LANES - 1)
            # The chain drifts back to the middle. A step past the last lane stays in it.
            from_left = f32(1) - f32(LANE_SDS / 2) * (OFFSETS[left] if lane else -at)
            from_right = f32(1) + f32(LANE_SDS / 2) * (OFFSETS[right] if lane < LANES - 1 else -at)
            new, own, lefts, rights = joint[lane], chances[lane], chances[left], chances[right]
            for n in range(count):
                moved = own[n] + moves[n] * (from_left * lefts[n] + from_right * rights[n] - f32(2) * own[n])
                new[n] = moved + jump * (USUAL_CHANCES[lane] - moved)
            for n in range(count):
                clean = floor + backgrounds[n]
                ppm = clean + steady[row, n] + peaks[n] * fade((offsets[n] - at * wanders[n]) ** 2)
                # The model's error is in the source's gas, and not in the background.
                sharpness = f32(0.2) / (f32(LEAST_LOG_VARIANCE) + scatters[n] ** 2 * (f32(1) - clean / ppm))
                spread = f32(1) + (level - log(ppm)) ** 2 * sharpness
                new[n] *= np.sqrt(sharpness) / (spread * spread * spread)
            for n in range(count):
                sums[n] += new[n]
        for n in range(count):
            totals[n] += weight * log(sums[n])
            sums[n] = f32(1) / sums[n]
        for lane in range(LANES):
            for n in range(count):
                chances[lane, n] = joint[lane, n] * sums[n]
    return totals
