"""`olfactbot tune`."""

from typing import Annotated

import typer

from olfactbot.cli.compare import (
    FirstSeed,
    HangLimit,
    Jobs,
    Scenarios,
    Scheduler,
    Sweeps,
    resumable_folder,
    sign_off,
)
from olfactbot.cli.console import Json, OutFolder, Overrides, Overwrite, print_json, print_table, progress
from olfactbot.cli.score_tables import print_comparison
from olfactbot.cli.search import CONTROLLER_HELP, CalibrationFile

app = typer.Typer()


@app.command(epilog="Example: olfactbot tune breeze --controller infotaxis --parameter replan_s=0.5,4")
def tune(
    scenarios: Scenarios = None,
    controller: Annotated[str, typer.Option(metavar="NAME", help=CONTROLLER_HELP)] = "infotaxis",
    parameters: Annotated[
        list[str] | None,
        typer.Option(
            "--parameter",
            metavar="NAME=LOW,HIGH",
            help="One to tune. Repeat it. A name alone takes the controller's own range.",
            show_default="those it declares",
        ),
    ] = None,
    candidates: Annotated[int, typer.Option(metavar="N", help="The most sets of values to try.")] = 60,
    episodes: Annotated[int, typer.Option(metavar="N", help="For each candidate and scenario.")] = 20,
    held_out: Annotated[int, typer.Option(metavar="N", help="Other episodes, to judge the best on.")] = 100,
    seed: FirstSeed = 0,
    overrides: Overrides = None,
    sweeps: Sweeps = None,
    calibration: CalibrationFile = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    hang_s: HangLimit = 60.0,
    out: OutFolder = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Optimise a controller's parameters over one or more scenarios.

    Prints the best values, and compares them with the old ones on seeds that it did not tune on. An
    interrupted run resumes when it is repeated with the same --out.
    """
    from olfactbot.experiments.comparison import CANDIDATES
    from olfactbot.experiments.parameters import parse_ranges
    from olfactbot.experiments.tune import tune
    from olfactbot.scenarios.loading import parse_overrides
    from olfactbot.scenarios.sweeps import parse_sweeps

    with resumable_folder(out, "tune") as folder, progress("Tuning", 1) as report:
        tuning = tune(
            scenarios or ["breeze"],
            controller,
            parse_ranges(parameters),
            episodes,
            seed,
            candidates=candidates,
            held_out=held_out,
            overrides=parse_overrides(overrides),
            sweeps=parse_sweeps(sweeps),
            calibration=calibration,
            jobs=jobs,
            scheduler=scheduler,
            hang_s=hang_s,
            out=folder,
            overwrite=overwrite,
            report=report,
        )
    if json:
        print_json(tuning.as_json() | {"out": str(folder)})
    else:
        rows = [
            (p.name, f"{p.low:g} to {p.high:g}", str(p.before), str(tuning.tuned.get(p.name, p.before)))
            for p in tuning.parameters
        ]
        print_table(("parameter", "range", "before", "tuned"), rows)
        seeds, unseen = tuning.seeds, tuning.held_out_seeds
        print(
            f"\nOn seeds {seeds[0]}-{seeds[-1]}, the cost went from {tuning.cost_before:.4g} to "
            f"{tuning.cost_tuned:.4g}. On seeds {unseen[0]}-{unseen[-1]}, which it did not tune on:\n"
        )
        print_comparison(tuning.held_out)
        flags = " ".join(f"--set {key}={value}" for key, value in tuning.overrides.items())
        print(f"To use the tuned values: {flags}" if flags else "No candidate beat the values it had.")
        if flags and not tuning.confirmed:
            print("But the held-out episodes do not confirm the gain. Tune on more --episodes.")
    sign_off(tuning.held_out, folder, CANDIDATES)
