"""Simulated yards with fixed masts: a plain Gaussian plume in a wandering wind, with faults to order.

The layout, the plume's widths, the winds, the background and the noise all vary with the seed. None of them
is taken from `locate`'s model.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from pandas import DataFrame
from scipy.signal import lfilter

from olfactbot.dispersion.gaussian import GaussianResponse, Width

FAULTS = ("dies", "sticks", "drifts", "offset", "jumps", "noisy", "spikes", "swings")
PPM_PER_G_M3 = 1500


class Yard(NamedTuple):
    readings: DataFrame
    box: tuple[float, float, float, float]
    sources: np.ndarray
    """Rows of x, y, z and g/s."""
    faulty: str | None


def yard(
    seed: int,
    sources: int = 1,
    hours: float = 24,
    masts: int | None = None,
    fault: str | None = None,
    running: Callable[[int, np.ndarray], np.ndarray] | None = None,
) -> Yard:
    """`running(source, hours)` says whether a source is on at those times. By default, all always are."""
    rng, minutes = np.random.default_rng(seed), round(60 * hours)
    side_m, masts = rng.uniform(80, 160), masts or rng.integers(6, 13)
    angles = 2 * np.pi * (np.arange(masts) + rng.uniform(-0.3, 0.3, masts)) / masts
    ring_m = side_m * (0.5 + rng.uniform(0.42, 0.5, masts) * np.array([np.cos(angles), np.sin(angles)]))
    points_m = np.column_stack([*ring_m, np.full(masts, rng.uniform(1.5, 3))]).round(2)

    def wander(sd: float, memory: float) -> np.ndarray:
        kept = np.exp(-1 / memory)
        return lfilter([sd * np.sqrt(1 - kept**2)], [1, -kept], rng.normal(size=minutes + 2000))[2000:]

    towards = rng.uniform(0, 2 * np.pi) + wander(rng.uniform(1, 2), 400) + wander(rng.uniform(0.08, 0.25), 2)
    speeds = rng.uniform(1.5, 5) * np.exp(wander(0.25, 120) + wander(0.1, 2))
    widths = (
        Width(rng.uniform(0.1, 0.3), rng.uniform(0.85, 1), 0.3),
        Width(rng.uniform(0.06, 0.15), rng.uniform(0.8, 1), 0.3),
    )
    astray = np.radians(rng.normal(0, 3)) + wander(0.04, 1)
    plume = GaussianResponse(1.0, np.tile(towards + astray, masts), *widths)

    truth = _apart(rng, sources, side_m)
    gas = np.zeros((masts, minutes))
    for number, source in enumerate(truth):
        own = (
            source[3]
            * PPM_PER_G_M3
            * plume(source[None, :3], points_m.repeat(minutes, axis=0)).reshape(masts, -1)
        )
        gas += own / speeds * (running(number, np.arange(minutes) / 60) if running else 1)
    scatter, noise = rng.uniform(0.2, 0.6), rng.uniform(0.01, 0.08)
    ppm = gas * rng.lognormal(-(scatter**2) / 2, scatter, gas.shape) * rng.normal(1, 0.08, (masts, 1))
    ppm += (
        2
        + wander(rng.uniform(0, 0.3), 2000)
        + rng.normal(0, 0.1, (masts, 1))
        + rng.normal(0, noise, gas.shape)
    )
    faulty = rng.integers(masts)
    if fault:
        ppm[faulty] = _broken(ppm[faulty], fault, rng)
    columns = {
        "time_s": np.tile(60 * np.arange(minutes), masts),
        "sensor": np.repeat([f"m{n}" for n in range(masts)], minutes),
    }
    columns |= dict(zip(("x_m", "y_m", "z_m"), points_m.repeat(minutes, axis=0).T, strict=True))
    columns |= {"ch4_ppm": ppm.ravel().round(4), "wind_speed_m_s": np.tile(speeds, masts).round(2)}
    columns["wind_from_deg"] = np.tile((270 - np.degrees(towards)) % 360, masts).round(1)
    return Yard(DataFrame(columns), (0, side_m, 0, side_m), truth, f"m{faulty}" if fault else None)


def _apart(rng: np.random.Generator, count: int, side_m: float) -> np.ndarray:
    while True:
        places_m = side_m * rng.uniform(0.2, 0.8, (count, 2))
        gaps_m = np.linalg.norm(places_m[:, None] - places_m, axis=2) + 99 * np.eye(count)
        if (gaps_m >= 20).all():
            return np.column_stack([places_m, rng.uniform(0.3, 3, count), 0.15 * 5 ** rng.random(count)])


def _broken(ppm: np.ndarray, fault: str, rng: np.random.Generator) -> np.ndarray:
    share = np.linspace(0, 1, len(ppm))
    late, size = share > rng.uniform(0.1, 0.7), rng.uniform(1, 5)
    return {
        "dies": np.where(late, 0, ppm),
        "sticks": np.where(late, ppm[late][0], ppm),
        "drifts": ppm + size * share,
        "offset": ppm + size,
        "jumps": ppm + size * late,
        "noisy": ppm + late * np.abs(rng.normal(0, size / 2, len(ppm))),
        "spikes": ppm + (rng.random(len(ppm)) < 0.03) * rng.exponential(2 * size, len(ppm)),
        "swings": ppm + size / 2 * (1 + np.sin(share * rng.uniform(5, 60))),
    }[fault]
