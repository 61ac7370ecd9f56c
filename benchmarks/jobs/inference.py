"""Locating a source from fixed sensors, and designing their network."""

from pathlib import Path
from typing import Any

from jobs.job import Did, Job, Peer, Work

BOX, BOX_OPTION = (-70, 70, -50, 50), "--box -70,70,-50,50"


def write_readings(count: int) -> None:
    import locate_speed

    locate_speed.write_readings(Path("r.csv"), count)


def problem() -> Any:
    from olfactbot.locating.problem import Problem
    from olfactbot.readings.columns import Given

    return Problem.read("r.csv", Given(), box=BOX)


def effective_samples(draws: Any) -> float:
    """Of the worst of x, y, z and the rate."""
    from olfactbot.inference.convergence import effective_size

    return min(effective_size(draws[..., n]) for n in range(4))


def locating(count: int) -> Work:
    from olfactbot.locating.locate import locate

    return lambda: Did(effective_samples(locate("r.csv", BOX).chains.draws))


def emcee(count: int) -> Work:
    """Its time is for as many effective samples as ours, with no reading and no burn-in."""
    import numpy as np
    from locate_speed import by_emcee

    from olfactbot.inference.gain import by_gain

    posed = problem()
    start = posed.solve(np.random.default_rng(0)).chains.draws

    def work() -> Did:
        record, model = posed.pose(posed.survey)
        likelihood = by_gain(model, record.steady).likelihood(record.steady)
        chain, seconds = by_emcee(likelihood.of_normals, start, 2000)
        return Did(effective_samples(chain), seconds)

    return work


def studying(subsets: int) -> Work:
    from olfactbot.locating.study import study

    posed = problem()
    return lambda: study(posed, sizes=[5], subsets=subsets)


def placing(count: int) -> Work:
    import numpy as np

    from olfactbot.locating.place import place
    from olfactbot.locating.site import Site

    return lambda: place(Site("district"), count, winds=np.exp(1j * np.radians([15.0])))


JOBS = [
    Job(
        "locate",
        "readings",
        (30_000, 300_000),
        locating,
        f"olfactbot locate r.csv {BOX_OPTION}",
        Peer("emcee", emcee, ("emcee",)),
        prepare=write_readings,
    ),
    Job(
        "network-study",
        "subsets",
        (5, 50),
        studying,
        f"olfactbot network study r.csv {BOX_OPTION} --size 5 --subsets {{n}}",
        prepare=lambda n: write_readings(10_000),
    ),
    Job(
        "network-place",
        "sensors",
        (1, 10),
        placing,
        "olfactbot network place --count {n} --wind-from 255",
    ),
]
