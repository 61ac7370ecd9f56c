"""The adjoint model in simulated sites. Name `network`, `known_wind`, `car` or `hall` to run only those."""

import logging
import sys
import time
from tempfile import TemporaryDirectory

import numpy as np
from pandas import DataFrame

from olfactbot.envs import SimulatedCarEnv
from olfactbot.experiments.search import search
from olfactbot.inference.priors import Uniform
from olfactbot.inference.source_estimate import Source
from olfactbot.locating.locate import locate
from olfactbot.locating.place import place
from olfactbot.locating.site import Site
from olfactbot.readings.weather import winds_towards

COUNTS, RELEASES, SEARCHES, MAPS = (5, 10), 100, 12, 50


def network(winds: np.ndarray | None = None) -> None:
    site = Site("district")
    for count in COUNTS:
        began = time.process_time()
        placed = place(site, count, winds=winds)
        seconds, errors_m = time.process_time() - began, placed.trials(RELEASES)
        medians_m, tails_m = np.percentile(errors_m, [50, 90], axis=0)
        again = np.median(np.random.default_rng(0).choice(errors_m, (2000, RELEASES)), axis=1)
        low, high = np.percentile(again[:, 0] / again[:, 1], [5, 95])
        print(
            f"  {count} sensors, placed in {seconds:.0f} s: median {medians_m[0]:.1f} m, random "
            f"{medians_m[1]:.1f} m, ratio {medians_m[0] / medians_m[1]:.2f} ({low:.2f}-{high:.2f}); "
            f"90th percentiles {tails_m[0]:.0f} and {tails_m[1]:.0f} m",
            flush=True,
        )


def car() -> None:
    site, rows = Site("office", {"physics": "kinematic"}), []
    for seed in range(SEARCHES):
        with SimulatedCarEnv(site.scenario) as env, TemporaryDirectory() as folder:
            env.reset(seed=seed)
            source = env.world.layout.sources[0]
            search(site.scenario, seed=seed, out=folder)
            began = time.process_time()
            found = locate(folder, site=site)
        site.forget_sensors()
        errors = found.errors(Source(*source.position_m, source.rate_mg_s / 1000))
        held = found.region.holds(np.array(source.position_m[:2]))[0]
        rows.append(
            [errors.horizontal_m, errors.rate_ratio, time.process_time() - began, held, found.detected]
        )
    error_m, factor, seconds = np.median(rows, axis=0)[:3]
    print(
        f"  medians {error_m:.2f} m, rate x{factor:.2f}, {seconds:.1f} s; worst {max(rows)[0]:.2f} m;",
        end=" ",
    )
    print("of {} logs, {:.0f} held, {:.0f} detected".format(len(rows), *np.sum(rows, axis=0)[3:]))


def hall() -> None:
    """Exact maps: 192 readings with no noise, from the same airflow, of a source whose height is known."""
    site, rng, errors_m = Site("hall"), np.random.default_rng(2), []
    lines_m = np.linspace(1.2, 28.8, 12), np.linspace(1.2, 38.8, 16), 1.5
    points_m = np.stack(np.meshgrid(*lines_m), axis=-1).reshape(-1, 3)
    sources_m = site.box._replace(z_m=Uniform(0.05, 0.05)).draw(MAPS, rng)
    for source_m, mg_m3 in zip(sources_m, 10_000 * site.adjoint(0)(sources_m, points_m), strict=True):
        readings = DataFrame(points_m, columns=["x_m", "y_m", "z_m"]).assign(co2_mg_m3=mg_m3)
        found = locate(readings, site=site, background=0, heights_m=[0.05])
        errors_m.append(found.errors(Source(*source_m)).horizontal_m if len(found.sources) == 1 else np.inf)
    print(f"  {np.mean(np.array(errors_m) < 1):.0%} of {MAPS} within 1 m; median {np.median(errors_m):.3f} m")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    jobs = {
        "network": network,
        "known_wind": lambda: network(winds_towards(np.array([255.0]))),
        "car": car,
        "hall": hall,
    }
    for name in sys.argv[1:] or jobs:
        print(name, flush=True)
        jobs[name]()
