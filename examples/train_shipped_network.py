"""Remake the shipped network for mixtures: `python examples/train_shipped_network.py OUT.json`."""

import sys

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.calibration.chamber import BASELINE_READINGS, GUST, STEP_S
from olfactbot.calibration.model import Model
from olfactbot.calibration.nose import WINDOW_S, Nose
from olfactbot.calibration.shipped import GASES, LEAST_RESPONSE
from olfactbot.calibration.training import train
from olfactbot.sensors.array import SensorArray
from olfactbot.sensors.imperfections import Imperfections
from olfactbot.sensors.simulated import SimulatedArray

ARRAY = SensorArray()
TIMES_S = np.arange(0, WINDOW_S + STEP_S / 2, STEP_S)
# Each gas is drawn evenly up to its knee, and by equal ratios from there.
KNEES_PPM, HIGHEST_PPM = np.array([4.0, 20.0]), 50_000
# The share of exposures that hold neither gas, ethanol alone, methane alone, and both.
MIXTURES = {(0, 0): 0.02, (1, 0): 0.24, (0, 1): 0.24, (1, 1): 0.5}
UNITS, EXPOSURES = 500, 40


def draw_air(rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The ppm that a head has settled in, and the ppm at each step of the second in which it is read."""
    present = rng.choice(list(MIXTURES), p=list(MIXTURES.values()))
    ppm = present * KNEES_PPM * np.expm1(rng.random(2) * np.log1p(HIGHEST_PPM / KNEES_PPM))
    before, steps = ppm * rng.lognormal(0, rng.choice([0, GUST], 2)), np.tile(ppm, (len(TIMES_S), 1))
    for gas in np.flatnonzero(rng.random(2) < 0.25):
        match rng.choice(["arrives", "leaves", "flickers"]):
            case "arrives":
                before[gas] *= rng.random() ** 2
            case "leaves":
                steps[:, gas] *= max(rng.uniform(-0.5, 1), 0)
            case "flickers":
                steps[:, gas] *= rng.lognormal(0, GUST, len(TIMES_S))
    return before, steps


def expose(rng: np.random.Generator) -> tuple[Floats, Floats]:
    """What the Nose makes of one set of units: responses and true ppm, a row for each head's exposure."""
    flaws = Imperfections()
    if rng.random() < 0.4:
        flaws = Imperfections(gain_error=rng.uniform(0, 0.2), lag_factor=rng.lognormal(0, 0.15))
    sensors = SimulatedArray(ARRAY, GASES, flaws, rng)
    nose = Nose(ARRAY, GASES[0], sensors.measure_baseline(BASELINE_READINGS), lambda responses: responses)
    responses, ppm = [], []
    for _ in range(EXPOSURES):
        before, steps = map(np.array, zip(*(draw_air(rng) for _ in ARRAY.heads), strict=True))
        sensors.settle(before)
        window = [nose.response(sensors.read(air.copy(), STEP_S), 1) for air in steps.swapaxes(0, 1)]
        responses.append(np.add(*nose.level_and_correction(TIMES_S, np.array(window))))
        ppm.append(steps[:, 1:].mean(axis=1))
    return np.maximum(responses, LEAST_RESPONSE).reshape(len(ARRAY.heads) * EXPOSURES, -1), np.vstack(ppm)


def make(units: int = UNITS, seed: int = 0) -> Model:
    """Train one head's network, and give it to both sides of the standard array."""
    rng = np.random.default_rng(seed)
    responses, ppm = map(np.vstack, zip(*(expose(rng) for _ in range(units)), strict=True))
    inputs, count = [f"{channel.name}_response" for channel in ARRAY.channels], responses.shape[1]
    model = train(responses, ppm, inputs[:count], [f"{gas}_ppm" for gas in GASES], hidden=12, members=2).model
    (network,) = model.networks
    sides = [
        network.model_copy(update={"side": head.name, "columns": [at + count * n for at in network.columns]})
        for n, head in enumerate(ARRAY.heads)
    ]
    return model.model_copy(update={"inputs": inputs, "networks": sides})


if __name__ == "__main__":
    make().save(sys.argv[1])
