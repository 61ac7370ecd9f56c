"""How well calibrations predict.

Usage: python benchmarks/calibration_accuracy.py [chamber] [real] [mixtures] [car]    (all by default)
`real` needs OLFACTBOT_DATA.
"""

import os
import sys
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.multioutput import MultiOutputRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from olfactbot.arrays import Floats
from olfactbot.calibration.chamber import simulate_chamber
from olfactbot.calibration.dataset import dataset_for, dataset_of
from olfactbot.calibration.drift import adapt
from olfactbot.calibration.nose import Nose
from olfactbot.calibration.onboard import fit_to_car
from olfactbot.calibration.scores import errors_of
from olfactbot.calibration.training import train
from olfactbot.experiments.compare import compare
from olfactbot.messages import Observation, Pose
from olfactbot.sensors.array import SensorArray
from olfactbot.sensors.curves import InvertedCurves
from olfactbot.sensors.imperfections import Imperfections
from olfactbot.sensors.simulated import SimulatedArray
from olfactbot.tables import read_table

STARTS = {"BP": None, "CS-BP": "plain", "CS-SA-BP": "annealed", "CS-SA-BP, adaptive": "adaptive"}


def rmse(predicted: Floats, truth: Floats) -> Floats:
    return np.sqrt(((predicted - truth) ** 2).mean(axis=0))


def relative(predicted: Floats, truth: Floats) -> list[float]:
    return [100 * errors_of(*gas).mean_relative_error for gas in zip(predicted.T, truth.T, strict=True)]


def scaled(regressor: RegressorMixin) -> TransformedTargetRegressor:
    return TransformedTargetRegressor(
        make_pipeline(StandardScaler(), regressor), transformer=StandardScaler()
    )


def chamber() -> None:
    print("Chamber, 23 rows held out, 20 seeds: mean relative error in % (ethanol, methane)")
    for name, start in STARTS.items():
        rows, began = [], time.process_time()
        for seed in range(20):
            columns = simulate_chamber(seed=seed)
            names, table = list(columns), np.column_stack(list(columns.values()))
            held, kept = np.split(np.random.default_rng(seed).permutation(table), [23])
            result = train(kept[:, :6], kept[:, 6:], names[:6], names[6:], start=start, seed=seed)
            both, left = (model.predict(held[:, :6]) for model in (result.model, result.model.side("left")))
            first = np.mean([curves.cuckoo[-1] for curves in result.convergence])
            rows.append([*relative(both, held[:, 6:]), *relative(left, held[:, 6:]), first])
        mean, error, worst = np.mean(rows, 0), np.std(rows, 0) / 20**0.5, np.max(rows, 0)
        print(
            f"  {name:19} {mean[:2]} ± {error[:2]}, worst {worst[:2]}; one side {mean[2:4]}; first weights' "
            f"error {mean[4]:.2f}; {(time.process_time() - began) / 20:.2f} s",
            flush=True,
        )


def real() -> None:
    data = Path(os.environ["OLFACTBOT_DATA"])
    known = dataset_of(read_table(data / "array_drift/train.csv"), ["ethanol_ppm", "ethylene_ppm"])
    for seed in range(3):
        began = time.process_time()
        model = train(known.readings, known.concentrations, known.inputs, known.targets, seed=seed).model
        print(f"trained in {time.process_time() - began:.2f} s of CPU")
        test, later = (
            dataset_for(model, data / f"array_drift/{name}.csv") for name in ("test", "months_later")
        )
        guess, truth = model.assess(test.readings), test.concentrations
        inside = (guess.low <= truth) & (truth <= guess.high)
        readings, ppm, adapted = later.readings, later.concentrations, []
        for draw in range(20):
            few, rest = np.split(np.random.default_rng(draw).permutation(len(ppm)), [10])
            adapted.append(
                rmse(adapt(model, readings[few], ppm[few]).model.predict(readings[rest]), ppm[rest]).mean()
            )
        print(
            f"array_drift, seed {seed}: RMSE {rmse(guess.value, truth)}, in interval {inside.mean(axis=0)} "
            f"({inside[truth > 0].mean():.2f} with gas), marked {guess.unfamiliar.mean():.2f}\n"
            f"  months later: marked {model.unfamiliar(readings).mean():.2f}, "
            f"RMSE {rmse(model.predict(readings), ppm).mean():.1f}, "
            f"adapted (median, worst) {np.percentile(adapted, [50, 100])}"
        )
    svr = GridSearchCV(
        SVR(), {"C": [1, 10, 100], "gamma": [0.003, 0.03, 0.3]}, scoring="neg_mean_absolute_error"
    )
    for name, peer in (("MLP", MLPRegressor(random_state=0)), ("tuned SVR", MultiOutputRegressor(svr))):
        began = time.process_time()
        fit = scaled(peer).fit(np.log(known.readings), known.concentrations)
        print(f"  {name}: trained in {time.process_time() - began:.2f} s of CPU")
        print(f"  {name}: RMSE {rmse(np.maximum(fit.predict(np.log(test.readings)), 0), truth)}")

    table = read_table(data / "air_quality/AirQualityUCI.csv", missing=[-200])
    year = dataset_of(table, ["CO(GT)"], [name for name in table.names if "PT08" in name] + ["T", "RH"])
    (spring, rest), (spring_co, rest_co) = (
        np.split(year.readings, [2000]),
        np.split(year.concentrations, [2000]),
    )
    guess = train(spring, spring_co, year.inputs, year.targets).model.assess(rest)
    inside = (guess.low <= rest_co) & (rest_co <= guess.high)
    print(
        f"air_quality: RMSE {rmse(guess.value, rest_co)[0]:.3f}, in interval {inside.mean():.2f}, marked "
        f"{guess.unfamiliar.mean():.2f}"
    )
    for name, peer in (("MLP", MLPRegressor(random_state=0)), ("tuned SVR", svr)):
        fit = scaled(peer).fit(spring, spring_co[:, 0])
        print(f"  {name}: RMSE {rmse(np.maximum(fit.predict(rest), 0), rest_co[:, 0]):.3f}")


def through_the_nose(ppm: float, methane_ppm: float = 0, gain_error: float = 0) -> Floats:
    """Each step's reading of ethanol, in steady gas."""
    array, air, readings = SensorArray(), np.full((2, 2), (ppm, methane_ppm), float), []
    flaws = Imperfections(gain_error=gain_error)
    for seed in range(20):
        sensors = SimulatedArray(array, ["ethanol", "methane"], flaws, np.random.default_rng(seed))
        nose = Nose(array, "ethanol", sensors.measure_baseline(100))
        sensors.settle(air)
        for step in range(110):
            seen = Observation(step / 10, Pose(0, 0, 0), 0, 0, sensors.read(air, 0.1), np.empty(0), False)
            readings.append(nose.smell(seen).ppm)
    return np.reshape(readings, (20, 110, 2))[:, 10:]


def mixtures() -> None:
    for mixture in ((0, 0), (5, 0), (20, 0), (0, 1000), (0, 20_000), (20, 100), (20, 1000), (200, 1000)):
        read = (through_the_nose(*mixture, gain_error) for gain_error in (0, 0.2))
        print(mixture, *(f"{ppm.mean():.1f} ± {ppm.std():.1f}" for ppm in read), sep=" | ")


def car() -> None:
    for level in (5, 30, 1000):
        ratios = through_the_nose(level) / level
        within = np.mean(abs(ratios - 1) <= 0.2)
        print(f"Nose at {level} ppm: mean {ratios.mean() - 1:+.0%}, {within:.0%} within 20%")
    array, levels = SensorArray(), np.array([0, *np.geomspace(0.5, 15_000, 60)])
    for name, calibration in (("network", None), ("curves", InvertedCurves(array, "ethanol"))):
        *responses, ppm = simulate_chamber(
            ["ethanol"], levels, readings="response", units=100, seed=1
        ).values()
        read = fit_to_car(calibration, array, "ethanol", np.ones(6))(np.column_stack(responses))
        shares = np.abs(read - ppm[:, None]) / np.maximum(0.2 * ppm, 1)[:, None]
        print(
            f"{name}: {np.mean(shares <= 1):.2%} of steady readings within 20% or 1 ppm (the worst takes "
            f"{shares.max():.0%} of that); clean air reads {read[ppm == 0].mean():.2f} ppm"
        )
        (score,) = compare(["breeze"], ["infotaxis"], 100, calibration=calibration, jobs=1).scores
        print(f"  breeze: found {score.found_rate:.0%}, median {score.median_time_s:.1f} s", flush=True)


if __name__ == "__main__":
    np.set_printoptions(precision=2, floatmode="fixed")
    warnings.simplefilter("ignore", UserWarning)
    for part in (chamber, real, mixtures, car):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
