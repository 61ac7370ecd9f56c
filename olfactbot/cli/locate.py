"""`olfactbot locate`."""

import math
from json import dumps, loads
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from olfactbot.cli import locate_options as shared
from olfactbot.cli.console import Json, OutFolder, Overrides, Overwrite, Seed, note, print_json, progress
from olfactbot.cli.locate_options import option
from olfactbot.cli.locate_report import report
from olfactbot.errors import UserError

if TYPE_CHECKING:
    from olfactbot.locating.live import Progress

app = typer.Typer()

READINGS_HELP = "One or more tables of readings, or the folder or trajectory.csv of a search."


@app.command(epilog="Example: olfactbot locate readings.csv --box 0,100,0,100 --out leak")
def locate(
    readings: Annotated[list[Path] | None, typer.Argument(metavar="READINGS...", help=READINGS_HELP)] = None,
    box: shared.BoxText = None,
    box_deg: shared.BoxDegrees = None,
    height: shared.Heights = None,
    model: Annotated[
        str | None, option("--model", "NAME", "gaussian, adjoint, room or buoyant.", "by the options")
    ] = None,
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
    threshold: Annotated[
        float | None, option("--threshold", "LEVEL", "Buoyant: the rise that is one hit.")
    ] = None,
    window: Annotated[int | None, option("--window", "N", "Buoyant: readings to average over.", "20")] = None,
    rise_speed: Annotated[
        float | None, option("--rise-speed", "M_S", "Buoyant: how fast the gas rises.")
    ] = None,
    follow: Annotated[
        bool, typer.Option("--follow", help="Buoyant: keep reading as the file grows.")
    ] = False,
    port: Annotated[str | None, option("--port", "PORT", "Buoyant: read lines from a serial port.")] = None,
    baud: Annotated[
        int, typer.Option(min=50, max=4_000_000, metavar="N", help="The port's speed.")
    ] = 115_200,
    seconds: Annotated[float | None, option("--seconds", "S", "When to stop following.", "at Ctrl-C")] = None,
    truth: shared.Truth = None,
    truth_deg: shared.TruthDegrees = None,
    effort: Annotated[int, typer.Option(metavar="N", help="Run chains N times as long.")] = 1,
    seed: Seed = 0,
    out: OutFolder = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Find the sources from sensors' readings or a car's log.

    Says how many there are, where, how strong, when and how surely. Writes location.json, posterior.csv,
    fit.csv and locate.png; events.csv, if there are events; and sources.geojson, if positions are in degrees.
    """
    from olfactbot.files import atomic, run_folder
    from olfactbot.locating.buoyant import Hits
    from olfactbot.locating.locate import locate
    from olfactbot.locating.results import SUMMARY, files_of

    given = shared.given(locals())
    bounds_deg, real_deg = (
        shared.numbers(box_deg, "--box-deg"),
        shared.source(truth_deg, "--truth-deg", "LAT,LON"),
    )
    live = follow or port is not None
    if bool(readings) == (port is not None):
        raise UserError("Give either a table of readings or a --port.")
    if live and (site or model not in (None, "buoyant")):
        raise UserError(
            "Only the buoyant model runs live. For the others, run locate again as the file grows."
        )
    joined = columns, winds, track, origin, candidates, box_deg, truth_deg, (readings or [])[1:]
    if live and (any(joined) or (sensor_height, ground_altitude, lag) != (None, None, None)):
        raise UserError(
            "A live run reads one feed, with --sensors in metres. Leave out other tables, --map, --lag and "
            "the options for degrees and heights; or run locate on the file afterwards."
        )
    if seconds is not None and not (live and seconds > 0):
        raise UserError("--seconds is how long to go on with --follow or --port, and must be above 0.")
    buoyant = live or model == "buoyant" or (threshold, window, rise_speed) != (None, None, None)
    hits = Hits(threshold, Hits.window if window is None else window, rise_speed) if buoyant else None
    bounds, real = shared.numbers(box, "--box"), shared.source(truth)
    common: dict[str, Any] = {"heights_m": shared.numbers(height, "--height"), "truth": real, "seed": seed}

    with run_folder(out, "locate") as folder:
        common |= {"out": folder, "overwrite": overwrite}
        if live and hits:
            from olfactbot.locating import feeds
            from olfactbot.locating.live import follow as run_live
            from olfactbot.locating.results import RECORD

            if readings and readings[0].resolve() == (folder / RECORD).resolve():
                raise UserError(f"{readings[0]} would be replaced while it is read. Choose another --out.")
            feed = feeds.growing_file(readings[0]) if readings else feeds.serial_port(port or "", baud)
            note("Following the readings. Ctrl-C stops, and writes the result.")
            location = run_live(
                feed, given, hits, bounds, seconds=seconds or math.inf, report=_report, **common
            )
        else:
            assert readings
            place = shared.open_site(site, overrides)
            common |= {"box_deg": bounds_deg, "truth_deg": real_deg}
            with progress("Locating", None):
                location = locate(
                    readings, bounds, given=given, model=model, site=place, hits=hits, effort=effort, **common
                )
            real = location.truth

    summary = shared.summary(location, real)
    if summary["warnings"] != location.warnings:
        # The file was written with Python's names in place of flags.
        saved = loads((folder / SUMMARY).read_bytes()) | {"warnings": summary["warnings"]}
        with atomic(folder / SUMMARY) as draft:
            draft.write_text(dumps(saved) + "\n", encoding="utf-8")
    if json:
        print_json(summary | {"files": [str(folder / name) for name in files_of(location)]})
    else:
        print("\n".join(report(summary)))
    for warning in location.warnings.values():
        note(f"Warning: {warning}")
    shared.tell_files(folder, files_of(location))


def _report(now: "Progress") -> None:
    where = (
        f"({now.x_m:.2f}, {now.y_m:.2f}) m, give or take {now.spread_m:.2f}" if now.hits else "nothing yet"
    )
    note(f"{now.rows:,} rows, {now.hits:,} hits: {where}")
