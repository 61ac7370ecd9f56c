"""`olfactbot car plot` and `olfactbot car replay`."""

from pathlib import Path
from typing import Annotated

import typer

from olfactbot.cli.console import Json, OutFolder, Overwrite, note, print_json, progress
from olfactbot.cli.search import CalibrationFile
from olfactbot.errors import UserError
from olfactbot.files import claim_file, run_folder

app = typer.Typer()

RunFolder = Annotated[Path, typer.Argument(metavar="RUN", help="The folder that `search --port` wrote.")]


@app.command(epilog="Example: olfactbot car plot runs/search-1")
def plot(
    run: RunFolder,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="PNG, SVG or PDF.", show_default="RUN/search.png")
    ] = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Draw a real run from its log, even one that crashed."""
    from olfactbot.experiments.replay import plot_run
    from olfactbot.experiments.run_files import PICTURE
    from olfactbot.experiments.run_log import load_run

    if out and out.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise UserError(f"{out}: end --out with .png, .svg or .pdf.")
    logged = load_run(run)
    picture = claim_file(out or logged.folder / PICTURE, overwrite)
    plot_run(logged, picture)
    if json:
        print_json({"files": [str(picture)]})
    else:
        print(f"Wrote {picture}")


@app.command(epilog="Example: olfactbot car replay runs/search-1 --controller zigzag")
def replay(
    run: RunFolder,
    controller: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="infotaxis, zigzag or module:Class.", show_default="the run's"),
    ] = None,
    calibration: CalibrationFile = None,
    out: OutFolder = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Feed a real run's readings to a controller.

    The car follows the logged path whatever the controller asks, so this shows what it would have believed
    and commanded. Writes trajectory.csv and search.png.
    """
    from olfactbot.experiments.replay import replay
    from olfactbot.experiments.run_log import load_run

    logged = load_run(run)
    with run_folder(out, "replay") as folder, progress("Replaying", logged.columns("time_s").max()) as report:
        result = replay(
            logged,
            controller,
            calibration=calibration,
            out=folder,
            overwrite=overwrite,
            watchers=[lambda seen, _: report(seen.time_s, "")],
        )
    if not result.same_ppm:
        note(
            "The same volts gave other ppm than in the log, so the run did not use "
            f"{calibration or 'the built-in calibration'}, or came from another release of olfactbot. "
            "To repeat its commands, give the --calibration that it was given, if any."
        )
    if logged.header.reason and result.outcome is None:
        note(f"The logged run ended here. {logged.header.reason}")
    if json:
        keys = ("outcome", "declared_m", "time_s", "differs_from_s", "same_ppm")
        print_json({key: getattr(result, key) for key in keys} | {"folder": str(folder)})
        return
    print(f"Outcome: {result.summary}.")
    if result.differs_from_s is None:
        print("Every command was the same as in the log.")
    else:
        print(f"Its commands differ from the log's from {result.differs_from_s:.1f} s.")
    print(f"Wrote {folder}")
