"""`locate` beside Shell's pyELQ 1.2, on the same windows of readings. Needs OLFACTBOT_DATA.

Give pyELQ an environment of its own, and pass that one's python:

    python -m venv elq && elq/bin/pip install 'pyelq==1.2.*'
    python benchmarks/locate_peer.py elq/bin/python [chilbolton/rel09 ...]

Times are seconds of CPU on one thread, with the reading of the file and without imports. `locate` has its
defaults and is timed on its second call. Distances are horizontal, from each true source to the nearest
estimate, so a program that finds too many is flattered.

pyELQ gets the same readings and box, and these settings:
- A Gaussian plume with turbulence of 10° across and 5° upward (15° and 10° did as well, 20° and 6° worse),
  in air at 288 K and the site's pressure.
- Reversible jump from five random places, 0-5 m up. As in its basic example, the count's prior is Poisson
  with mean 1, and each rate's is half-normal with a scale of 2.5 kg/h.
- One background that drifts from 2 ppm, and a noise level and an offset (sd 0.3 ppm) for each sensor.
  That example's offsets are far smaller, but these sensors disagree by tenths of a ppm.
- One chain of 500 steps, of which the first half is dropped. That is a tenth of the example's: enough to get
  near the sources, not to converge, so its answer varies with --seed and --steps.
- A source is a patch of 2 m cells, from its own summary, that half of the kept steps occupy. That summary
  is not timed.
"""

import argparse
import csv
import json
import logging
import math
import os
import subprocess
import sys
import time
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

WINDOWS = ["chilbolton/rel04", "chilbolton/rel09", "metec/20220514004"]
INSTALL = "python -m venv elq && elq/bin/pip install 'pyelq==1.2.*'"
HEIGHTS_M, STEPS, ACROSS_DEG, UPWARD_DEG = (0, 5), 500, 10.0, 5.0
PRESSURES_KPA = {"metec": 84.5}
ORIGIN = {"ref_latitude": 0, "ref_longitude": 0, "ref_altitude": 0}
Answer = tuple[float, list[tuple[float, float]]]  # The seconds of CPU, and each source's x and y.


def by_locate(path: Path, box: list[float]) -> Answer:
    from olfactbot import locate

    began = time.process_time()
    places = [(each.estimate.x_m, each.estimate.y_m) for each in locate(path, box).sources]
    return time.process_time() - began, places


def sensors_and_winds(path: Path) -> tuple[Any, Any]:
    """A window's readings, as pyELQ's objects."""
    import numpy as np
    import pandas as pd
    from pyelq.coordinate_system import ENU
    from pyelq.meteorology.meteorology import Meteorology, MeteorologyGroup
    from pyelq.sensor.beam import Beam
    from pyelq.sensor.sensor import Sensor, SensorGroup

    table, sensors, winds = pd.read_csv(path), SensorGroup(), MeteorologyGroup()
    table.index = pd.to_datetime(table.iloc[:, 0], utc=True).dt.tz_localize(None)
    for name, rows in table.groupby("sensor"):
        first, wind = rows.iloc[0], Meteorology()
        sensor, ends_m = Sensor(), [[first.x_m, first.y_m, first.z_m]]
        if "x_end_m" in table:
            sensor, ends_m = Beam(), [*ends_m, [first.x_end_m, first.y_end_m, first.z_m]]
        sensor.label, sensor.concentration, sensor.location = name, rows.ch4_ppm.to_numpy(), ENU(**ORIGIN)
        sensor.location.from_array(np.array(ends_m))
        sensor.time = wind.time = pd.array(rows.index, dtype="datetime64[ns]")
        wind.wind_speed, wind.wind_direction = rows.wind_speed_m_s.to_numpy(), rows.wind_from_deg.to_numpy()
        wind.calculate_uv_from_wind_speed_direction()
        air = [ACROSS_DEG, UPWARD_DEG, 288.0, PRESSURES_KPA.get(path.parent.name, 101.325)]
        wind.wind_turbulence_horizontal, wind.wind_turbulence_vertical, wind.temperature, wind.pressure = (
            np.full(len(rows), value) for value in air
        )
        sensors[name], winds[name] = sensor, wind
    return sensors, winds


def by_pyelq(path: Path, box: list[float], steps: int, seed: int) -> Answer:
    """This runs in pyELQ's environment."""
    import numpy as np
    from pyelq.component.background import TemporalBackground
    from pyelq.component.error_model import BySensor
    from pyelq.component.offset import PerSensor
    from pyelq.component.source_model import Normal
    from pyelq.coordinate_system import ENU, LLA
    from pyelq.dispersion_model.gaussian_plume import GaussianPlume
    from pyelq.gas_species import CH4
    from pyelq.model import ELQModel
    from pyelq.source_map import SourceMap
    from pyelq.support_functions.post_processing import calculate_rectangular_statistics

    np.random.seed(seed)  # noqa: NPY002 (pyELQ draws from the global generator)
    began = time.process_time()
    limits_m, start = np.array([box[:2], box[2:], HEIGHTS_M]), SourceMap()
    start.location = ENU(**ORIGIN)
    start.location.from_array(np.random.default_rng(seed).uniform(*limits_m.T, (5, 3)))
    sources = Normal(
        reversible_jump=True, site_limits=limits_m, rate_num_sources=1, initial_precision=2.5**-2
    )
    sources.dispersion_model = GaussianPlume(start)
    background = TemporalBackground(mean_bg=2.0, initial_precision=3e-4**-2)
    noise = BySensor(initial_precision=0.1**-2)
    offsets = PerSensor(initial_precision=0.3**-2)
    model = ELQModel(*sensors_and_winds(path), CH4(), background, sources, noise, offsets)
    model.n_iter = steps
    model.initialise()
    model.to_mcmc()
    model.run_mcmc()
    model.from_mcmc()
    seconds = time.process_time() - began

    *_, patches = calculate_rectangular_statistics(
        sources.emission_rate, sources.all_source_locations, 2, 2, steps // 2, normalized_count_limit=0.02
    )
    kept = patches[patches.blob_likelihood >= 0.5]
    places = LLA(*kept[["latitude", "longitude", "altitude"]].to_numpy().T).to_enu(**ORIGIN)
    return seconds, list(zip(places.east.tolist(), places.north.tolist(), strict=True))


def read_truth(path: Path) -> tuple[list[float], list[tuple[float, float]]]:
    """A window's box, and its true sources."""
    if not path.is_file() or not (listed := path.with_name("truth.csv")).is_file():
        sys.exit(f"There is no {path} with a truth.csv beside it. Name windows like {WINDOWS[0]}.")
    rows = [row for row in csv.DictReader(listed.read_text().splitlines()) if row["run"] == path.stem]
    if not rows:
        sys.exit(f"{listed} does not list {path.stem}.")
    box = [float(rows[0][edge]) for edge in ("x_min", "x_max", "y_min", "y_max")]
    return box, [(float(row["x_m"]), float(row["y_m"])) for row in rows if row["x_m"]]


def pyelq_version(python: str) -> str:
    code = "import importlib.metadata as found; print(found.version('pyelq'))"
    try:
        return subprocess.check_output([python, "-c", code], text=True, stderr=subprocess.DEVNULL).strip()
    except (OSError, subprocess.CalledProcessError):
        sys.exit(f"{python} has no pyELQ. Install it with\n  {INSTALL}\nand pass elq/bin/python first.")


def show(name: str, answer: Answer, truths: list[tuple[float, float]]) -> None:
    seconds, places = answer
    gaps = [f"{min(math.dist(truth, each) for each in places):.1f} m off" for truth in truths if places]
    print(f"  {name}: {seconds:.1f} s", f"{len(places)} found", *gaps, sep=", ", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("python", nargs="?", default=sys.executable, help="a python that has pyELQ")
    parser.add_argument("windows", nargs="*", default=WINDOWS, help=f"by default, {' '.join(WINDOWS)}")
    parser.add_argument("--steps", type=int, default=STEPS, help="the length of pyELQ's chain")
    parser.add_argument("--seed", type=int, default=0, help="that of pyELQ's chain")
    given = parser.parse_args()
    paths = [Path(os.environ["OLFACTBOT_DATA"], f"{name}.csv") for name in given.windows]
    cases = [(path, *read_truth(path)) for path in paths]
    print(f"pyELQ {pyelq_version(given.python)}, {given.steps} steps, seed {given.seed}", flush=True)
    for path, box, truths in cases:
        print(f"{path.parent.name}/{path.stem}: {len(truths)} released", flush=True)
        by_locate(path, box)
        show("locate", ours := by_locate(path, box), truths)
        job = json.dumps([str(path), box, given.steps, given.seed])
        child = subprocess.run([given.python, __file__, "--child", job], capture_output=True, text=True)
        if child.returncode:
            sys.exit(f"pyELQ failed:\n{child.stderr[-2000:]}")
        show("pyELQ", theirs := json.loads(child.stdout), truths)
        print(f"  pyELQ took {theirs[0] / ours[0]:.1f} times as long", flush=True)


if __name__ == "__main__":
    # Neither program has loaded NumPy yet, and the child inherits these.
    os.environ.update({f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")})
    logging.disable(logging.WARNING)
    if sys.argv[1:2] == ["--child"]:
        file, *rest = json.loads(sys.argv[2])
        with redirect_stdout(sys.stderr):
            answer = by_pyelq(Path(file), *rest)
        print(json.dumps(answer))
    else:
        main()
