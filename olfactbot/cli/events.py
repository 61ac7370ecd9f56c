"""`olfactbot events`."""

from typing import Annotated

import typer

from olfactbot.cli import events_fit, events_predict
from olfactbot.cli.console import Json, OutFolder, Overwrite, Seed, print_json
from olfactbot.files import claim_folder, run_folder

app = typer.Typer(
    help="Recognise emission events, such as frying or smoking, in a log.", no_args_is_help=True
)


@app.command(epilog="Example: olfactbot events simulate --days 2 --out home")
def simulate(
    days: Annotated[float, typer.Option(metavar="N", help="How long, at a reading a second.")] = 2,
    seed: Seed = 0,
    out: OutFolder = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Write the log and logbook of a simulated household, with seven kinds of event."""
    from olfactbot.recognition.events import simulate_household
    from olfactbot.tables import write_table

    names = ["log.csv", "logbook.csv"]
    with run_folder(out, "household") as folder:
        claim_folder(folder, names, overwrite)
        household = simulate_household(days, seed)
        write_table(folder / names[0], household.log)
        write_table(folder / names[1], household.logbook)
    files = [str(folder / name) for name in names]
    rows = household.log["time"]
    events = household.logbook["label"]
    if json:
        print_json({"simulated": True, "rows": len(rows), "events": len(events), "files": files})
    else:
        print(f"Wrote {len(rows):,} simulated rows with {len(events):,} events to {' and '.join(files)}")


app.command(epilog="Example: olfactbot events train home/log.csv --logbook home/logbook.csv --out home.json")(
    events_fit.train
)
app.command(epilog="Example: olfactbot events predict home.json today.csv --follow")(events_predict.predict)
app.command(epilog="Example: olfactbot events evaluate log.csv --label activity --group trial --window 10")(
    events_fit.evaluate
)
