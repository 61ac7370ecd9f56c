"""The localisation CNN's accuracy and speed, on 200 new sources in a built-in room.

    python benchmarks/cnn.py hall runs/cnn-hall

Maps and the model are kept in the folder, and used again. So give each variation a folder of its own.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.locating.site import Site
from olfactbot.locating.synthetic import usual_release
from olfactbot.recognition.cnn.dataset import Dataset
from olfactbot.recognition.cnn.evaluation import LOCATE_PIXELS, WHOLE, Result, evaluate
from olfactbot.recognition.cnn.examples import coarsened
from olfactbot.recognition.cnn.kriging import SENSOR_NOISE, SENSORS
from olfactbot.recognition.cnn.model import Model
from olfactbot.recognition.cnn.simulation import simulate
from olfactbot.recognition.cnn.training import train
from olfactbot.scenarios import load_scenario

TEST = {"sources": 200, "random": True, "seed": 1}


def best_fit(site: Site, test: Dataset, count: int, noise: float) -> Floats:
    """The pixel whose simulated readings match best, by the very model that made them."""
    frame = test.frame
    rows, columns = frame.index(frame.lattice(count, lambda points: test.air[frame.index(points)]))
    sensors_m = np.insert(frame.metres(frame.centres[rows, columns]), 2, test.height_m, axis=1)
    floor_m = np.insert(frame.metres(frame.centres).reshape(-1, 2), 2, usual_release(site)[0], axis=1)
    floor_m = floor_m[site.in_air(floor_m)]
    readings = test.maps[:, rows, columns] * np.random.default_rng(0).lognormal(0, noise, (len(test), count))
    read, expected = (np.log(each + 1e-30) for each in (readings, site.adjoint(0)(floor_m, sensors_m)))
    return floor_m[[(expected - each).var(axis=1).argmin() for each in read], :2]


def degraded(model: Model, test: Dataset) -> list[Result]:
    rng = np.random.default_rng(0)
    kinds = {
        f"{noise:.0%} noise": test.maps * rng.lognormal(0, noise, test.maps.shape) for noise in (0.02, 0.05)
    }
    kinds["every 2nd pixel"] = np.array([coarsened(each, 2, 0.25) for each in test.maps])
    return [Result("cnn", kind, model.sources_m(maps), test) for kind, maps in kinds.items()]


def time_predictions(model: Model, test: Dataset) -> None:
    points = test.frame.lattice(SENSORS, lambda points: test.air[test.frame.index(points)])
    points_m, pixels = test.frame.metres(points), test.frame.index(points)
    calls = {
        "a whole map": model.predict,
        "sensors": lambda whole: model.predict_from(points_m, whole[pixels]),
    }
    for kind, predict in calls.items():
        times_ms = []
        for whole in test.maps:
            start = time.perf_counter()
            predict(whole)
            times_ms.append(1000 * (time.perf_counter() - start))
        median, slow = np.quantile(times_ms, [0.5, 0.99])
        print(f"A prediction from {kind}: {median:.1f} ms; 99%: {slow:.1f}; first: {times_ms[0]:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("room")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sources", type=int, help="to train on")
    parser.add_argument("--source-height", type=float, help="in m")
    parser.add_argument("--after", type=float, help="seconds since the release began; use with --only cnn")
    parser.add_argument("--no-wind", action="store_true", help="keep the wind from the network")
    parser.add_argument("--seed", type=int, default=0, help="of the training")
    parser.add_argument("--only", choices=["speed", "cnn"], help="leave out the rest")
    options = parser.parse_args()
    raised = {"sources.0.z_m": options.source_height} if options.source_height else None
    scenario, folder = load_scenario(options.room, raised), options.folder
    folder.mkdir(parents=True, exist_ok=True)

    for name, layout in (("train.npz", {"sources": options.sources}), ("test.npz", TEST)):
        if not (folder / name).exists():
            start = time.perf_counter()
            simulate(scenario, after_s=options.after, **layout).save(folder / name)
            print(f"Made {name} in {time.perf_counter() - start:.1f} s")
    maps, test, path = (
        Dataset.load(folder / "train.npz"),
        Dataset.load(folder / "test.npz"),
        folder / "model.npz",
    )
    if not path.exists():
        start = time.perf_counter()
        train(
            replace(maps, wind_m_s=0 * maps.wind_m_s) if options.no_wind else maps,
            out=path,
            seed=options.seed,
        )
        print(f"Trained in {time.perf_counter() - start:.0f} s")
    model = Model.load(path)
    if options.only != "cnn":
        time_predictions(model, test)
    if options.only == "cnn":
        results = [Result("cnn", WHOLE, model.sources_m(test.maps), test)]
    elif options.only is None:
        results = evaluate(model, test, site=scenario, out=folder, overwrite=True) + degraded(model, test)
        site = Site(scenario)
        for kind, count, noise in (
            (WHOLE, LOCATE_PIXELS, 0.0),
            (f"{SENSORS} sensors", SENSORS, SENSOR_NOISE),
        ):
            results.append(Result("best fit", kind, best_fit(site, test, count, noise), test))
    else:
        return
    for result in results:
        row = "{input:16} {method:10} {within_1_m:6.1%} in 1 m, median {median_error_m:5.2f} m, R² {r2:6.3f}"
        print((row + ", normalised distance {normalised_distance:.2%}").format(**result.summary()))


if __name__ == "__main__":
    main()
