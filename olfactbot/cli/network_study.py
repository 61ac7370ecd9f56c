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

USUAL_SUBJECT = "district"
SUBJECT_HELP = "One or more tables of readings; or a scenario, whose source is then simulated."


def study(
    subjects: Annotated[
        list[str] | None,
        typer.Argument(metavar="[READINGS...|SCENARIO]", help=SUBJECT_HELP, show_default=USUAL_SUBJECT),
    ] = None,
    size: Annotated[
        list[int] | None, option("--size", "N", "Sensors in a set. Repeat it.", "5, 10, ... 50")
    ] = None,
    subsets: Annotated[int, option("--subsets", "N", "Random sets of each size.", True)] = 50,
    truth: shared.Truth = None,
    truth_deg: shared.TruthDegrees = None,
    box: shared.BoxText = None,
    box_deg: shared.BoxDegrees = None,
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
    columns: shared.Columns = None,
    winds: shared.Winds = None,
    track: shared.Track = None,
    max_gap: shared.MaxGap = None,
    timezone: shared.Timezone = None,
    date_order: shared.DateOrder = None,
    origin: shared.Origin = None,
    sensor_height: shared.SensorHeight = None,
    ground_altitude: shared.GroundAltitude = None,
    candidates: shared.Candidates = None,
    lag: shared.Lag = None,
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
    from olfactbot.locating.degrees import true_source
    from olfactbot.locating.problem import Problem
    from olfactbot.locating.study import FILES, MOST_BY_DEFAULT, study, synthetic_problem
    from olfactbot.readings.columns import Given
    from olfactbot.scenarios import BUILT_IN

    given = shared.given(locals())
    bounds_deg, real_deg = (
        shared.numbers(box_deg, "--box-deg"),
        shared.source(truth_deg, "--truth-deg", "LAT,LON"),
    )
    bounds, heights_m, real = (
        shared.numbers(box, "--box"),
        shared.numbers(height, "--height"),
        shared.source(truth),
    )
    subject, *others = subjects = subjects or [USUAL_SUBJECT]
    if subject in BUILT_IN or Path(subject).suffix.lower() == ".toml":
        if given != Given() or site or model or others or box_deg or truth_deg:
            raise UserError(
                f"{subject} is a scenario, so leave out the options for tables. Change it with --set."
            )
        place, count = shared.open_site(subject, overrides), min(max([MOST_BY_DEFAULT, *(size or ())]), 500)
        assert place
        problem, real = synthetic_problem(place, np.random.default_rng(seed), bounds, heights_m, real, count)
    else:
        place = shared.open_site(site, overrides)
        problem = Problem.read(subjects, given, model, place, bounds, heights_m, bounds_deg)
        real = true_source(real, real_deg, problem.survey.frame, given)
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
