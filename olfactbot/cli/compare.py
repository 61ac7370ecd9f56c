"""`olfactbot compare`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from olfactbot.cli.console import Json, OutFolder, Overrides, Overwrite, note, print_json, progress
from olfactbot.cli.score_tables import print_comparison, warn_of_errors
from olfactbot.cli.search import CONTROLLER_HELP, CalibrationFile

if TYPE_CHECKING:
    from olfactbot.experiments.comparison import Comparison

app = typer.Typer()

Scenarios = Annotated[
    list[str] | None,
    typer.Argument(metavar="[SCENARIO]...", help="Built-in names or TOML files.", show_default="breeze"),
]
FirstSeed = Annotated[int, typer.Option(min=0, metavar="N", help="The first episode's; the rest count up.")]
Sweeps = Annotated[
    list[str] | None,
    typer.Option(
        "--sweep", metavar="KEY=A,B,...", help="Run each value of a scenario key. Repeat it to combine keys."
    ),
]
Jobs = Annotated[int | None, typer.Option(min=1, metavar="N", help="Processes.", show_default="every core")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster that has this scheduler.")
]
HangLimit = Annotated[
    float,
    typer.Option(min=0, metavar="SECONDS", help="Fail an episode if one step takes longer. 0 sets no limit."),
]


@app.command(epilog="Example: olfactbot compare breeze gusts --controller infotaxis --controller zigzag")
def compare(
    scenarios: Scenarios = None,
    controllers: Annotated[
        list[str] | None,
        typer.Option(
            "--controller",
            metavar="NAME",
            help=f"{CONTROLLER_HELP} Repeat it; the first is the baseline.",
            show_default="our main ones",
        ),
    ] = None,
    episodes: Annotated[int, typer.Option(metavar="N", help="For each scenario and controller.")] = 50,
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
    """Score controllers over the same seeded episodes.

    Prints rates, times and paired differences with 95% intervals, and writes episodes.csv, results.json,
    compare.png and scenario.toml. An interrupted run resumes when it is repeated with the same --out.
    """
    from olfactbot.experiments.compare import compare
    from olfactbot.scenarios.loading import parse_overrides
    from olfactbot.scenarios.sweeps import parse_sweeps

    with resumable_folder(out, "compare") as folder, progress("Comparing", 1) as report:
        comparison = compare(
            scenarios or ["breeze"],
            controllers or (),
            episodes,
            seed,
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
        print_json(comparison.as_json() | {"out": str(folder)})
    else:
        print_comparison(comparison)
    sign_off(comparison, folder)


@contextmanager
def resumable_folder(out: Path | None, label: str) -> Iterator[Path]:
    from olfactbot.experiments.journal import FOLDER
    from olfactbot.experiments.workers import WorkersLost
    from olfactbot.files import run_folder

    with run_folder(out, label) as folder:
        try:
            yield folder
        except (KeyboardInterrupt, OSError, MemoryError, WorkersLost):
            if (folder / FOLDER).exists():
                note(f"To resume, repeat the command with --out {folder}")
            raise


def sign_off(comparison: "Comparison", folder: Path, *more: str) -> None:
    from olfactbot.experiments.comparison import FILES
    from olfactbot.experiments.scenario_files import saved_in

    warn_of_errors(comparison)
    resumed = f"Resumed after {comparison.resumed:,} episodes. " if comparison.resumed else ""
    paths = [*(folder / name for name in (*FILES, *more)), *saved_in(folder)]
    note(f"{resumed}Wrote {', '.join(map(str, paths))}")
