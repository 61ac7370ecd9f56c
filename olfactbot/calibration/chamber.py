"""A simulated calibration chamber for the standard array."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Literal

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.calibration.nose import WINDOW_S, Nose
from olfactbot.calibration.shipped import GASES, LEAST_RESPONSE
from olfactbot.errors import UserError
from olfactbot.messages import Observation, Pose
from olfactbot.sensors.array import SensorArray
from olfactbot.sensors.divider import Divider
from olfactbot.sensors.imperfections import Imperfections
from olfactbot.sensors.simulated import SimulatedArray
from olfactbot.settings import validate
from olfactbot.units import gas_name

MAX_ROWS = 2_000_000
BASELINE_READINGS = 100
STEP_S = 0.1
# On the move, a reading follows air whose concentration differs by this much, in natural logarithms.
GUST = 0.5

Readings = Literal["volts", "response", "moving"]


def spaced_levels(
    spacing: Literal["even", "log"], steps: int, lowest_ppm: float, highest_ppm: float
) -> Floats:
    """Clean air, then up to `highest_ppm`. Only log spacing starts from `lowest_ppm`."""
    if not 3 <= steps <= MAX_ROWS:
        raise UserError(f"Give from 3 to {MAX_ROWS:,} steps.")
    if not (0 < (lowest_ppm if spacing == "log" else highest_ppm / 2) < highest_ppm <= 1e6):
        raise UserError("The lowest level must be above 0, and the highest above that and at most 1e6 ppm.")
    if spacing == "even":
        return np.linspace(0, highest_ppm, steps)
    return np.array([0, *(float(f"{ppm:.4g}") for ppm in np.geomspace(lowest_ppm, highest_ppm, steps - 1))])


def simulate_chamber(
    gases: Sequence[str] = GASES,
    levels_ppm: Floats | None = None,
    *,
    readings: Readings = "volts",
    noise: float = 0.01,
    repeats: int = 1,
    units: int = 1,
    seed: int = 0,
    report: Callable[[float, str], None] = lambda done, detail: None,
) -> dict[str, Floats]:
    """The columns of a table with every mixture of the levels, which default to 0, 200, ... 2000 ppm.

    Each of `units` sets of sensors reads each mixture `repeats` times. "moving" readings are responses too,
    but every other one is taken as the Nose gives it, just after the air has changed.
    """
    gases = list(dict.fromkeys(map(gas_name, gases)))
    levels = np.linspace(0, 2000, 11) if levels_ppm is None else np.asarray(levels_ppm, float)
    if not 0 < len(levels) ** len(gases) * repeats * units <= MAX_ROWS:
        raise UserError(f"A table may have up to {MAX_ROWS:,} rows. Ask for fewer steps, repeats or units.")
    array, rng = SensorArray(), np.random.default_rng(seed)
    if blind := [gas for gas in gases if not array.sensitivities(gas)[1].any()]:
        raise UserError(f"The standard array has no curve for {blind[0]}. Choose ethanol or methane.")
    flaws = validate(Imperfections, {"resistance_noise": noise, "drift_per_h": 0}, "The noise")
    mixtures = np.repeat(list(product(levels, repeat=len(gases))), repeats, axis=0)
    airs = np.repeat(mixtures[:, None], len(array.heads), axis=1)

    tables = []
    for unit in range(units):
        sensors = SimulatedArray(array, gases, flaws, rng)
        baseline = sensors.measure_baseline(BASELINE_READINGS)
        rows = np.empty((len(airs), len(array.channels)))
        for row, air in enumerate(airs):
            rows[row] = sensors.settle(air)
            if not row % 10_000:
                report((unit + row / len(airs)) / units, f"set {unit + 1} of {units}")
        if readings != "volts":
            rows = Divider(array).signals(rows) / Divider(array).signals(baseline)
        if readings == "moving":
            for row in np.flatnonzero(rng.random(len(airs)) < 0.5).tolist():
                sensors.settle(airs[row] * rng.lognormal(0, GUST))
                rows[row] = _nose_responses(array, sensors, baseline, airs[row])
        tables.append(rows.round(5))

    ending = "v" if readings == "volts" else "response"
    names = [f"{channel.name}_{ending}" for channel in array.channels] + [f"{gas}_ppm" for gas in gases]
    return dict(zip(names, np.hstack([np.vstack(tables), np.tile(mixtures, (units, 1))]).T, strict=True))


def _nose_responses(array: SensorArray, sensors: SimulatedArray, baseline: Floats, air: Floats) -> Floats:
    nose = Nose(array, "ethanol", baseline, calibration=lambda responses: responses)
    for time_s in np.arange(0, WINDOW_S + STEP_S / 2, STEP_S):
        seen = nose.smell(
            Observation(time_s, Pose(0, 0, 0), 0, 0, sensors.read(air, STEP_S), np.empty(0), False)
        )
    assert seen.ppm is not None
    return np.maximum(seen.ppm, LEAST_RESPONSE)
