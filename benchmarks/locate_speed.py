"""`locate`'s speed: on METEC runs, beside emcee, and on a million readings. Needs OLFACTBOT_DATA and emcee.

Name any of metec, emcee and million to run only those. Times are seconds of CPU, on one thread.
"""

import json
import logging
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from olfactbot.dispersion.gaussian import STABILITY_CLASSES, GaussianResponse
from olfactbot.inference.convergence import effective_size
from olfactbot.inference.gain import by_gain
from olfactbot.inference.mcmc import USUAL, sample
from olfactbot.inference.smc import LogLikelihood
from olfactbot.locating.locate import locate
from olfactbot.locating.problem import Problem
from olfactbot.readings.columns import Given
from olfactbot.tables import write_table

WALKERS, EMCEE_STEPS = 64, 6000


def command(*arguments: object) -> tuple[dict, float, float]:
    """The result, the seconds and the GB of one run of `olfactbot locate`."""
    with TemporaryDirectory() as folder:
        words = [Path(sys.executable).with_name("olfactbot"), "locate", *arguments, "--json", "--out", folder]
        child = subprocess.Popen(list(map(str, words)), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        result = json.load(child.stdout)
        used = os.wait4(child.pid, 0)[2]
    return result, used.ru_utime + used.ru_stime, used.ru_maxrss / 1e6


def metec() -> None:
    from locate_real import listed_runs

    runs, seconds = list(listed_runs("metec")), []
    for _, path, box, *_ in [runs[0], *runs]:
        began = time.process_time()
        locate(path, box).summary()
        seconds.append(time.process_time() - began)
    print(f"  in Python: median {np.median(seconds[1:]):.2f} s, slowest {max(seconds[1:]):.2f} s")
    _, path, box, *_ = runs[1]
    _, spent_s, _ = command(path, "--box", ",".join(map(str, box)))
    print(f"  the command, with its start-up, files and picture: {spent_s:.1f} s")


def emcee() -> None:
    from locate_real import listed_runs

    for _, path, box, *_ in (*list(listed_runs("metec"))[::4], next(listed_runs("prairie_grass"))):
        _beside_emcee(path, box)


def by_emcee(log_likelihood: LogLikelihood, start: np.ndarray, steps: int) -> tuple[np.ndarray, float]:
    """Its chain and its seconds. It is vectorised, starts from our posterior, and pays for no burn-in."""
    from emcee import EnsembleSampler

    rng, size = np.random.default_rng(0), start.shape[-1]
    sampler = EnsembleSampler(
        WALKERS, size, lambda z: log_likelihood(z) - 0.5 * (z**2).sum(axis=1), vectorize=True
    )
    sampler.random_state = np.random.RandomState(0).get_state()
    began = time.process_time()
    sampler.run_mcmc(rng.choice(start.reshape(-1, size), WALKERS, replace=False), steps)
    return sampler.get_chain(), time.process_time() - began


def _beside_emcee(path: Path, box: tuple[float, ...]) -> None:
    """We pay for all of our burn-in."""
    problem, rng = Problem.read(path, Given(), box=box), np.random.default_rng(0)
    record, model = problem.pose(problem.survey)
    means = record.steady
    model = by_gain(model, means)
    size, log_likelihood = model.prior.size, model.likelihood(means).of_normals
    log_likelihood(np.zeros((1, size)))
    began = time.process_time()
    ours = sample(log_likelihood, size, rng, USUAL).draws
    our_s = time.process_time() - began
    theirs, their_s = by_emcee(log_likelihood, ours, EMCEE_STEPS)

    our_rate, their_rate = (
        min(effective_size(chains[..., n]) for n in range(4)) / seconds
        for chains, seconds in ((ours, our_s), (theirs, their_s))
    )
    first, second = (each[..., :4].reshape(-1, 4) for each in (ours, theirs))
    shift, ratios = np.abs(first.mean(0) - second.mean(0)) / second.std(0), first.std(0) / second.std(0)
    print(
        f"  {path.stem}: {our_rate:.0f} effective samples a second;",
        f"emcee {their_rate:.0f} ({our_rate / their_rate:.1f}x).",
        f"Means within {shift.max():.2f} sd, sds in the ratio {ratios.min():.2f}-{ratios.max():.2f}",
        flush=True,
    )


def write_readings(path: Path, count: int, moving: bool = False) -> None:
    """Ten sensors around 0.5 g/s at (12, -7, 1), in the box -70,70,-50,50."""
    rng = np.random.default_rng(0)
    seconds, sensors = np.divmod(np.arange(count), 10)
    angles = 2 * np.pi * (rng.random(count) if moving else sensors / 10)
    points_m = np.column_stack([60 * np.cos(angles), 45 * np.sin(angles), np.full(count, 2.0)]).round(2)
    towards = (rng.normal(0, 0.03, count // 10).cumsum() % (2 * np.pi))[seconds]
    plume = GaussianResponse(3.0, towards, *STABILITY_CLASSES["C"])(np.array([[12.0, -7, 1]]), points_m)[0]
    columns = {
        "time": np.datetime_as_string(np.datetime64("2026-05-01T00:00:00") + seconds),
        "sensor": np.char.add("S", sensors.astype(str)),
        **dict(zip(("x_m", "y_m", "z_m"), points_m.T, strict=True)),
        "ch4_ppm": (2 + 750 * plume * rng.lognormal(-0.125, 0.5, count) + rng.normal(0, 0.03, count)).round(
            3
        ),
        "wind_speed_m_s": np.full(count, 3.0),
        "wind_from_deg": ((270 - np.degrees(towards)) % 360).round(1),
    }
    write_table(path, columns)


def million() -> None:
    for count, moving in (10**5, False), (10**6, False), (10**6, True):
        with TemporaryDirectory() as folder:
            write_readings(path := Path(folder, "readings.csv"), count, moving)
            found, spent_s, gb = command(path, "--box", "-70,70,-50,50", "--truth", "12,-7,1,0.5")
        kind = "moving" if moving else "fixed"
        print(
            f"  {count:,} readings, {kind}: {spent_s:.1f} s, {gb:.2f} GB, {found['horizontal_m']:.1f} m off",
            flush=True,
        )


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    for case in (metec, emcee, million):
        if case.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            print(case.__name__, flush=True)
            case()
