"""`olfactbot search`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from olfactbot.cli.car_console import PORT_HELP, ProfileOverScenario, terminal
from olfactbot.cli.console import (
    Json,
    OutFolder,
    Overrides,
    Overwrite,
    ScenarioName,
    Seed,
    note,
    print_json,
    progress,
)
from olfactbot.errors import UserError

if TYPE_CHECKING:
    from olfactbot.messages import Observation

app = typer.Typer()

CONTROLLER_HELP = (
    "infotaxis, zigzag, surge-cast, spiral, chemotaxis, sweep, or your own as module:Class. "
    "On a grid: planner, space-aware and more."
)
CalibrationFile = Annotated[
    Path | None,
    typer.Option(
        "--calibration", metavar="MODEL", help="From `olfactbot calibrate train`.", show_default="built in"
    ),
]


@app.command(epilog="Example: olfactbot search gusts --controller zigzag --seed 3 --video")
def search(
    scenario: ScenarioName = "breeze",
    controller: Annotated[str, typer.Option(metavar="NAME", help=CONTROLLER_HELP)] = "infotaxis",
    seed: Seed = 0,
    overrides: Overrides = None,
    calibration: CalibrationFile = None,
    port: Annotated[
        str | None, typer.Option("--port", metavar="PORT", help=f"Drive a real car. {PORT_HELP}")
    ] = None,
    car: ProfileOverScenario = None,
    out: OutFolder = None,
    overwrite: Overwrite = False,
    video: Annotated[bool, typer.Option("--video", help="Also write search.gif.")] = False,
    gui: Annotated[bool, typer.Option("--gui", help="Watch in PyBullet's window, in real time.")] = False,
    json: Json = False,
) -> None:
    """Send the car to find a gas source.

    Prints the outcome, and writes trajectory.csv, search.png, gas_map.npz and scenario.toml.
    The car is simulated unless --port is given.
    """
    from olfactbot.experiments.search import search
    from olfactbot.files import run_folder
    from olfactbot.hardware.profile import equip
    from olfactbot.scenarios.grid import is_grid, load_any_scenario
    from olfactbot.scenarios.loading import parse_overrides

    changes = parse_overrides(overrides)
    on_grid = is_grid(scenario) and port is None and car is None
    if port is None:
        loaded: Any = equip(scenario, car, changes)[0] if car else load_any_scenario(scenario, changes)
        limit_s = None if on_grid else loaded.search.time_limit_s
        with run_folder(out, "search") as folder, progress("Searching", limit_s) as report:
            result = search(
                loaded,
                controller,
                seed,
                calibration=calibration,
                out=folder,
                overwrite=overwrite,
                video=video,
                gui=gui,
                watchers=[] if on_grid else [lambda seen, _: report(seen.time_s, _status(seen))],
            )
    else:
        from olfactbot.experiments.real_search import real_search

        if video or gui:
            raise UserError("--video and --gui show a simulated world. Leave them out with --port.")
        loaded, profile = equip(scenario, car, changes)
        with run_folder(out, "search") as folder, terminal() as operator:
            result = real_search(
                loaded,
                port,
                folder,
                controller,
                seed,
                profile=profile,
                calibration=calibration,
                overwrite=overwrite,
                operator=operator,
                watchers=[
                    lambda seen, _: operator.show(f"Searching: {_status(seen)}. Ctrl-C stops the car.")
                ],
            )

    if result.hint:
        note(result.hint)
    episode, files = result.episode, [str(path) for path in result.files]
    if json:
        keys = (
            "outcome",
            "error_m",
            "time_s",
            "path_m",
            "collisions",
            "steps",
            "declared_m",
            "region_m",
            "height_m",
        )
        facts = {key: getattr(episode, key) for key in (*keys, "reason", "touched")}
        print_json(facts | {"seed": seed, "files": files})
    elif on_grid:
        from olfactbot.experiments.grid_search import summary

        print(f"Outcome: {summary(episode)}.\nWrote {', '.join(files)}")
    else:
        legs = f" in {episode.steps} legs" if loaded.search.goal == "peak" else ""
        print(f"Outcome: {episode.summary}.")
        if episode.reason:
            print(episode.reason)
        touched = {True: "; touched a source", False: "; touched no source", None: ""}[episode.touched]
        print(f"Drove {episode.path_m:.1f} m{legs}; collisions: {episode.collisions}{touched}.")
        print(f"Wrote {', '.join(files)}")


def _status(seen: "Observation") -> str:
    assert seen.ppm is not None
    return f"{seen.time_s:.0f} s at ({seen.pose.x_m:.1f}, {seen.pose.y_m:.1f}), {seen.ppm.max():.0f} ppm"
