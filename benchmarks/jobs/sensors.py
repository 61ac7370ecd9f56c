"""Calibration, and the table reader."""

from pathlib import Path

from jobs.job import Job, Peer, Work

SENSORS, TARGETS = [f"s{place}" for place in range(16)], ["ethanol_ppm", "methane_ppm"]
TRAIN = "olfactbot calibrate train t.csv --target ethanol_ppm --target methane_ppm --out m.json --overwrite"


def write_readings(rows: int) -> None:
    import numpy as np
    from calibration_speed import sixteen_sensors

    from olfactbot.tables import write_table

    readings, ppm = sixteen_sensors(rows, 1)
    np.savez("t.npz", readings=readings, ppm=ppm)
    write_table(Path("t.csv"), dict(zip([*SENSORS, *TARGETS], [*readings.T, *ppm.T], strict=True)))


def write_model(rows: int) -> None:
    import subprocess

    write_readings(2000)
    subprocess.run(TRAIN.split(), check=True, capture_output=True)
    write_readings(rows)


def regressor(ours: bool) -> object:
    if ours:
        from olfactbot.calibration.estimator import BPRegressor

        return BPRegressor()
    from calibration_speed import mlp

    return mlp("adam")


def training(ours: bool) -> Work:
    import numpy as np

    readings, ppm = np.load("t.npz").values()
    return lambda: regressor(ours).fit(readings, ppm)


def predicting(ours: bool) -> Work:
    import numpy as np

    readings, ppm = np.load("t.npz").values()
    if ours:
        from olfactbot.calibration.model import Model

        model = Model.load("m.json")
    else:
        model = regressor(ours).fit(readings[:500], ppm[:500])
    return lambda: model.predict(readings)


def reading(rows: int) -> Work:
    import pandas  # noqa: F401  As for the peer, the import is not timed.

    from olfactbot.tables import read_table

    return lambda: read_table("t.csv").numbers([*SENSORS, *TARGETS])


def pandas_reading(rows: int) -> Work:
    from pandas import read_csv

    return lambda: read_csv("t.csv")


JOBS = [
    Job(
        "calibrate-train",
        "rows",
        (10_000, 100_000),
        lambda n: training(True),
        TRAIN,
        Peer("scikit-learn's MLP", lambda n: training(False)),
        prepare=write_readings,
    ),
    Job(
        "calibrate-predict",
        "rows",
        (50_000, 500_000),
        lambda n: predicting(True),
        "olfactbot calibrate predict m.json t.csv --out p.csv --overwrite",
        Peer("scikit-learn's MLP", lambda n: predicting(False)),
        prepare=write_model,
    ),
    Job(
        "tables",
        "rows",
        (50_000, 500_000),
        reading,
        None,
        Peer("pandas", pandas_reading),
        prepare=write_readings,
    ),
]
