"""The nine-sensor cross: its mean error, and an update's cost early and late. Give a number of runs."""

import sys
import time

import numpy as np

from olfactbot.inference.hit_filter import HitFilter
from olfactbot.inference.priors import Box, Uniform

SPACING_M, SECONDS = 0.6, 1000
ARM = 1.28 + SPACING_M * np.arange(-2, 3)
SENSORS_M = np.array(sorted({(at, 1.28, 2.1) for at in ARM} | {(1.28, at, 2.1) for at in ARM}))
BOX = Box(Uniform(0, 2.56), Uniform(0, 2.56), Uniform(0, 0))


def hits_from(source_m: tuple[float, float], seconds: int, rng: np.random.Generator) -> np.ndarray:
    """The paper's Q = 2000, λ = 80 cm, a = 1 cm and Δt = 1 s."""
    squares_cm2 = 1e4 * ((SENSORS_M[:, :2] - source_m) ** 2).sum(axis=1)
    return rng.poisson(2000 / 80**2 * np.exp(-squares_cm2 / 80**2), (seconds, len(SENSORS_M))).astype(float)


def error(source_m: tuple[float, float], seed: int) -> float:
    rng, each = np.random.default_rng(seed), np.ones(len(SENSORS_M))
    found = HitFilter(SENSORS_M, BOX, rng)
    for hits in hits_from(source_m, SECONDS, rng):
        found.count(hits, each)
    return float(np.linalg.norm(np.array(found.posterior(0).estimate_m) - source_m)) / SPACING_M


def update_costs() -> None:
    rng, each = np.random.default_rng(0), np.ones(len(SENSORS_M))
    found, rows = HitFilter(SENSORS_M, BOX, rng), hits_from((0.98, 1.28), 100 * SECONDS, rng)
    for number, block in enumerate(np.split(rows, 100)):
        began = time.process_time()
        for hits in block:
            found.count(hits, each)
        if number in (0, 9, 99):
            each_us = 1e6 * (time.process_time() - began) / SECONDS
            print(f"the 1,000 updates up to {(number + 1) * SECONDS:,} s: {each_us:.0f} µs each")


if __name__ == "__main__":
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    for source_m in (0.98, 1.28), (0.38, 1.28):
        errors = np.array([error(source_m, seed) for seed in range(runs)])
        print(
            f"source at {source_m}: {errors.mean():.4f} ± {errors.std() / runs**0.5:.4f} spacings", flush=True
        )
    update_costs()
