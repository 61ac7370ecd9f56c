"""Emission events, and the localisation CNN."""

from pathlib import Path
from typing import Any

from jobs.job import Did, Job, Peer, Work

ROWS, WINDOW = (60_480, 604_800), 120
CNN, CNN_OPTIONS = {"crop_m": 3, "width": 8}, "--crop 3 --width 8"


def write_household(rows: int) -> None:
    import events_speed

    events_speed.write_household(rows / 86_400, Path())


def examples() -> Any:
    from olfactbot.recognition.events import read_examples

    return read_examples("log.csv", logbook="logbook.csv")


def training_events(rows: int) -> Work:
    from olfactbot.recognition.events import train

    return lambda: train(examples(), WINDOW)


def sklearn_training(rows: int) -> Work:
    """The same folds and search. Reading the log and labelling it are not counted."""
    import numpy as np
    from events_speed import by_pandas, by_scikit_learn

    known = examples()
    windows = known.windows(WINDOW)

    def work() -> None:
        by_pandas(known.logs[0].values, WINDOW)
        for training, testing in windows.splits(5, np.random.default_rng(0)):
            encode, machine = by_scikit_learn(training)
            machine.predict(encode(testing.features))
        by_scikit_learn(windows)

    return work


def write_events_model(rows: int) -> None:
    write_household(rows)
    training_events(rows)().model.save("m.json")


def predicting_events(rows: int) -> Work:
    from olfactbot.recognition.events import Model, predict

    return lambda: predict(Model.load("m.json"), "log.csv")


def sklearn_predicting(rows: int) -> Work:
    from events_speed import by_pandas, by_scikit_learn

    known = examples()
    encode, machine = by_scikit_learn(known.windows(WINDOW))
    return lambda: Did(len(machine.predict(encode(by_pandas(known.logs[0].values[:30_000], WINDOW)))))


def simulating_maps(sources: int) -> Work:
    from olfactbot.recognition.cnn.simulation import simulate

    return lambda: simulate("small-office", sources)


def scipy_maps(sources: int) -> Work:
    """One factorisation serves them all."""
    from time import process_time

    import numpy as np
    from airflow_speed import as_sparse
    from scipy.sparse.linalg import LinearOperator, bicgstab, spilu

    from olfactbot.locating.site import Site

    transport = Site("small-office").transport(0)
    stencil = transport.matrix
    matrix, source = as_sparse(stencil), stencil.layout.pack(transport.release(np.array([5, 2.5, 2.5])))

    def work() -> Did:
        began = process_time()
        factors = LinearOperator(matrix.shape, spilu(matrix, 0.03, permc_spec="NATURAL").solve)
        factored = process_time()
        bicgstab(matrix, 1e6 * source[stencil.diagonal > 0], rtol=1e-11, M=factors)
        return Did(seconds=factored - began + sources * (process_time() - factored))

    return work


def training_cnn(epochs: int) -> Work:
    from olfactbot.recognition.cnn.training import train

    return lambda: train("d.npz", epochs=epochs, **CNN)


def write_cnn(sensors: int) -> None:
    import numpy as np

    from olfactbot.recognition.cnn.training import train
    from olfactbot.tables import write_table

    dataset = simulating_maps(6)()
    train(dataset, out="m.npz", epochs=1, crop_m=1.5)
    pixels = np.random.default_rng(0).choice(np.flatnonzero(dataset.air), sensors, replace=False)
    x_m, y_m = dataset.frame.metres(dataset.frame.centres).reshape(-1, 2)[pixels].T
    write_table(Path("r.csv"), {"x_m": x_m, "y_m": y_m, "ch4_mg_m3": dataset.maps[0].ravel()[pixels]})


def predicting_cnn(sensors: int) -> Work:
    from olfactbot.recognition.cnn.model import Model
    from olfactbot.tables import read_table

    model, rows = Model.load("m.npz"), read_table("r.csv").numbers(["x_m", "y_m", "ch4_mg_m3"])
    return lambda: model.predict_from(rows[:, :2], rows[:, 2])


JOBS = [
    Job(
        "events-train",
        "rows",
        ROWS,
        training_events,
        f"olfactbot events train log.csv --logbook logbook.csv --window {WINDOW} --out m.json --overwrite",
        Peer("pandas and GridSearchCV", sklearn_training),
        prepare=write_household,
    ),
    Job(
        "events-predict",
        "rows",
        ROWS,
        predicting_events,
        "olfactbot events predict m.json log.csv",
        Peer("pandas and SVC", sklearn_predicting),
        prepare=write_events_model,
    ),
    Job(
        "cnn-dataset",
        "sources",
        (6, 60),
        simulating_maps,
        "olfactbot cnn dataset small-office --sources {n} --out d.npz --overwrite",
        Peer("SciPy's ILU and BiCGStab", scipy_maps),
        needs=("torch",),
    ),
    Job(
        "cnn-train",
        "epochs",
        (1, 10),
        training_cnn,
        f"olfactbot cnn train d.npz --epochs {{n}} {CNN_OPTIONS} --out m.npz --overwrite",
        prepare=lambda n: simulating_maps(12)().save("d.npz"),
        needs=("torch",),
    ),
    Job(
        "cnn-predict",
        "sensors",
        (30, 300),
        predicting_cnn,
        "olfactbot cnn predict m.npz r.csv",
        prepare=write_cnn,
        needs=("torch",),
    ),
]
