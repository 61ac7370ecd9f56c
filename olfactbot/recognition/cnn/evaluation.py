"""Scores on sources that a model has never seen: from whole maps, and from a few noisy sensors."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from olfactbot.arrays import Floats
from olfactbot.errors import UserError
from olfactbot.files import claim_folder
from olfactbot.locating.site import Site
from olfactbot.recognition.cnn.baselines import brightest, located, one_layer
from olfactbot.recognition.cnn.dataset import Dataset
from olfactbot.recognition.cnn.kriging import MAX_PLACES, SENSOR_NOISE, SENSORS
from olfactbot.recognition.cnn.model import MIN_PLACES, Model
from olfactbot.scenarios import Scenario
from olfactbot.settings import Settings, validate
from olfactbot.tables import write_table
from olfactbot.tables.notices import say

ESTIMATES, PICTURE = FILES = ("estimates.csv", "errors.png")
LABELS = ("method", "input")
WHOLE = "whole map"
LOCATE_PIXELS = 200
"""`locate` solves an adjoint for each place, so it reads only so many of a whole map's pixels."""


class SensorSettings(Settings):
    sensors: int = Field(ge=MIN_PLACES, le=MAX_PLACES)
    noise: float = Field(ge=0, le=2)
    seed: int = Field(ge=0, lt=2**63)


@dataclass(frozen=True, eq=False)
class Result:
    method: str
    input: str
    estimates_m: Floats
    dataset: Dataset

    @property
    def errors_m(self) -> Floats:
        return np.linalg.norm(self.estimates_m - self.dataset.sources_m, axis=1)

    def summary(self) -> dict[str, Any]:
        """R² pools x and y. The normalised distance is the mean error over the floor's diagonal."""
        errors_m, frame, sources_m = self.errors_m, self.dataset.frame, self.dataset.sources_m
        variance_m2 = float(sources_m.var(axis=0).sum())
        return {
            "method": self.method,
            "input": self.input,
            "within_1_m": float((errors_m <= 1).mean()),
            "median_error_m": float(np.median(errors_m)),
            "r2": 1 - float((errors_m**2).mean()) / variance_m2 if variance_m2 else None,
            "normalised_distance": float(errors_m.mean() / np.hypot(*frame.size) / frame.pixel_m),
        }


def evaluate(
    model: str | Path | Model,
    dataset: str | Path | Dataset,
    *,
    sensors: int = SENSORS,
    noise: float = SENSOR_NOISE,
    site: str | Path | Scenario | None = None,
    seed: int = 0,
    out: str | Path | None = None,
    overwrite: bool = False,
    report: Callable[[float, str], None] = lambda done, detail: None,
) -> list[Result]:
    """The sensors lie evenly, and `noise` is their lognormal scatter. With a `site`, `locate` runs too."""
    validate(SensorSettings, {"sensors": sensors, "noise": noise, "seed": seed}, "Cannot evaluate")
    model, room = Model.load(model), Site(site) if site else None
    test = _unseen(Dataset.load(dataset).like(model.dataset), model)
    if room and not test.frame.matches((*room.box.x_m, *room.box.y_m)):
        raise UserError(f"{room.scenario.name} is not the room of these maps. Give their own `site`.")
    folder = None if out is None else claim_folder(Path(out), FILES, overwrite)
    frame, air = test.frame, test.air

    def read(count: int) -> tuple[Floats, Floats]:
        pixels = frame.index(frame.lattice(count, lambda points: air[frame.index(points)]))
        return frame.centres[pixels], test.maps[:, pixels[0], pixels[1]]

    places, readings = read(sensors)
    readings = readings * np.random.default_rng(seed).lognormal(0, noise, readings.shape)
    filled = np.array([model.kriging(places, each) for each in readings])
    report(0, "training the one-layer baseline")
    baseline, results = one_layer(model, seed), []
    for kind, maps, seen, for_locate in (
        (WHOLE, test.maps, (frame.centres[air], test.maps[:, air]), read(LOCATE_PIXELS)),
        (f"{sensors} sensors", filled, (places, readings), (places, readings)),
    ):
        estimates_m = {
            "cnn": model.sources_m(maps),
            "one layer": baseline(maps),
            "brightest": brightest(frame.metres(seen[0]), seen[1]),
        }
        if room:
            sources_m = []
            for source_m in located(room, test, frame.metres(for_locate[0]), for_locate[1], seed):
                sources_m.append(source_m)
                report(((kind != WHOLE) + len(sources_m) / len(test)) / 2, f"locate, {kind}")
            estimates_m["locate"] = np.array(sources_m)
        results += [Result(method, kind, each, test) for method, each in estimates_m.items()]
    if folder:
        _save(folder, results, model)
    return results


def _unseen(dataset: Dataset, model: Model) -> Dataset:
    seen = dataset.at(model.dataset.sources_m)
    if seen.all():
        raise UserError(
            "The model was trained on all of these sources, so its score would mean nothing. Make a "
            "dataset of new ones, as with `olfactbot cnn dataset SCENARIO --random --sources 200`."
        )
    if seen.any():
        say(f"Left out {seen.sum()} of {len(seen)} maps, whose sources the model was trained on.")
    return dataset.select(~seen)


def _save(folder: Path, results: list[Result], model: Model) -> None:
    from olfactbot.plots.cnn import draw_errors

    test = results[0].dataset
    numbers = np.vstack(
        [np.column_stack([test.sources_m, each.estimates_m, each.errors_m]) for each in results]
    )
    columns = {key: np.repeat([getattr(each, key) for each in results], len(test)) for key in LABELS}
    columns |= zip(("source_x_m", "source_y_m", "x_m", "y_m", "error_m"), numbers.T.round(3), strict=True)
    write_table(folder / ESTIMATES, columns)
    curves: dict[str, dict[str, Floats]] = {}
    for each in results:
        curves.setdefault(each.input, {})[each.method] = each.errors_m
    estimates_m, learnt_m = results[0].estimates_m, model.dataset.sources_m
    draw_errors(folder / PICTURE, test.frame.bounds_m, test.sources_m, estimates_m, learnt_m, curves)
