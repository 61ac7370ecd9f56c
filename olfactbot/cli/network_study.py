"""`olfactbot network study`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from olfactbot.cli import locate_options as shared
from olfactbot.cli.console import (
    Json,
    OutFolder,
    Overrides,
    Overwrite,
    Seed,
    print_json,
    print_table,
    progress,
)
from olfactbot.cli.locate_options import option
from olfactbot.errors import UserError

SUBJECT_HELP = "A table of readings; or a scenario, whose source is then simulated."


def study(
    subject: Annotated[str, typer.Argument(metavar="[READINGS|SCENARIO]", help=SUBJECT_HELP)] = "district",
    size: Annotated[
        list[int] | None, option("--size", "N", "Sensors in a set. Repeat it.", "5, 10, ... 50")
    ] = None,
    subsets: Annotated[int, option("--subsets", "N", "Random sets of each size.", True)] = 50,
    truth: shared.Truth = None,
    box: shared.BoxText = None,
    height: shared.Heights = None,
    model: Annotated[str | None, option("--model", "NAME", "gaussian or adjoint.", "by the options")] = None,
    site: shared.SiteName = None,
    overrides: Overrides = None,
    sensors: shared.Sensors = None,
    column: shared.Column = None,
    gas: shared.Gas = None,
    unit: shared.Unit = None,
    wind_speed: shared.WindSpeed = None,
    wind_from: shared.WindFrom = None,
    stability: shared.Stability = None,
    temperature: shared.Temperature = None,
    pressure: shared.Pressure = None,
    background: shared.Background = None,
    noise: shared.Noise = None,
    calibration: shared.Calibration = None,
    missing: shared.Missing = None,
    seed: Seed = 0,
    out: OutFolder = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """See how the error falls with the number of sensors.

    Locates the source from random sets of each size, and from the sets that agree best and worst with the
    model. Writes study.csv and study.png.
    """
    import numpy as np

    from olfactbot.files import run_folder
    from olfactbot.locating.problem import Problem
    from olfactbot.locating.study import FILES, MOST_BY_DEFAULT, study, synthetic_problem
    from olfactbot.readings.columns import Given
    from olfactbot.scenarios import BUILT_IN

    air = wind_speed, wind_from, stability, temperature, pressure
    given = Given(sensors, column, gas, unit, *air, background, noise, calibration, tuple(missing or ()))
    bounds, heights_m, real = (
        shared.numbers(box, "--box"),
        shared.numbers(height, "--height"),
        shared.source(truth),
    )
    if subject in BUILT_IN or Path(subject).suffix.lower() == ".toml":
        if given != Given() or site or model:
            raise UserError(
                f"{subject} is a scenario, so leave out the options for tables. Change it with --set."
            )
        place, count = shared.open_site(subject, overrides), min(max([MOST_BY_DEFAULT, *(size or ())]), 500)
        assert place
        problem, real = synthetic_problem(place, np.random.default_rng(seed), bounds, heights_m, real, count)
    else:
        problem = Problem.read(subject, given, model, shared.open_site(site, overrides), bounds, heights_m)
    with run_folder(out, "study") as folder, progress("Locating", 1) as report:
        result = study(
            problem,
            real,
            sizes=size or (),
            subsets=subsets,
            seed=seed,
            out=folder,
            overwrite=overwrite,
            report=report,
        )

    rows = result.summary()
    if json:
        files = [str(folder / name) for name in FILES]
        print_json(
            {
                "results": rows,
                "all_sensors": shared.summary(result.whole, real),
                "truth_given": real is not None,
                "files": files,
            }
        )
    else:
        against = "the true source" if real else "the estimate from all sensors"
        print(f"Errors against {against}; medians of {subsets} random sets.")
        headers = (
            "sensors",
            "detected",
            "across (m)",
            "height (m)",
            "rate ratio",
            "best set (m)",
            "worst set (m)",
        )
        print_table(headers, [_cells(row) for row in rows])
    shared.tell_files(folder, FILES)


def _cells(row: dict[str, Any]) -> list[str]:
    scores = *row["random"].values(), row["best"]["horizontal_m"], row["worst"]["horizontal_m"]
    return [
        str(row["sensors"]),
        f"{row['detected_rate']:.0%}",
        *("" if each is None else f"{each:.3g}" for each in scores),
    ]
