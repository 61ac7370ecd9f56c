"""`olfactbot cnn dataset` and `train`."""

from pathlib import Path
from typing import Annotated

import typer

from olfactbot.cli.calibrate_shared import OutModel, claim_picture, claim_result
from olfactbot.cli.console import Json, Overrides, Overwrite, Seed, note, print_json, progress
from olfactbot.cli.locate_options import Column, Missing, option
from olfactbot.errors import UserError

DatasetFile = Annotated[Path, typer.Argument(metavar="DATASET", help="From `olfactbot cnn dataset`.")]
ORIGIN_HELP = "A scenario, such as hall, small-office or a TOML file; or a table of your own maps."


def dataset(
    origin: Annotated[str, typer.Argument(metavar="SCENARIO|TABLE", help=ORIGIN_HELP)],
    out: Annotated[Path, option("--out", "DATASET", "The file to write, such as maps.npz.")],
    sources: Annotated[
        int | None, option("--sources", "N", "How many.", "one per 25 m², from 12 to 200")
    ] = None,
    random: Annotated[bool, typer.Option("--random", help="Draw their places, for a test.")] = False,
    height: Annotated[float | None, option("--height", "M", "The maps' z.", "1.5, or the table's")] = None,
    after: Annotated[float | None, option("--after", "S", "Time since the release began.", "steady")] = None,
    pixels: Annotated[int, option("--pixels", "N", "Along the longer side.", True)] = 80,
    plot: Annotated[Path | None, option("--plot", "PNG", "Also draw the maps.")] = None,
    seed: Seed = 0,
    overrides: Overrides = None,
    column: Column = None,
    missing: Missing = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Make the concentration maps of a few sources in a room.

    A table of your own has a row for each point of each map, with source_x_m, source_y_m, x_m, y_m and the
    gas. Add the wind as u_m_s and v_m_s if you can: it makes the network more accurate.
    """
    from olfactbot.recognition.cnn.dataset import HEIGHT_M
    from olfactbot.recognition.cnn.own_maps import read_maps
    from olfactbot.recognition.cnn.simulation import simulate
    from olfactbot.scenarios.loading import load_scenario, parse_overrides

    if out.suffix.lower() != ".npz":
        raise UserError(f"{out}: a dataset is an NPZ file. End its name in .npz.")
    if plot:
        claim_picture(plot, overwrite, Path(origin))
    claim_result(out, overwrite, Path(origin))
    if Path(origin).suffix.lower() in ("", ".toml"):
        if column or missing:
            raise UserError(f"{origin} is a scenario. Leave out --column and --missing.")
        scenario = load_scenario(origin, parse_overrides(overrides))
        height_m = HEIGHT_M if height is None else height
        with progress("Releasing gas", 1) as report:
            made = simulate(
                scenario,
                sources,
                random=random,
                seed=seed,
                height_m=height_m,
                after_s=after,
                pixels=pixels,
                report=report,
            )
    else:
        if sources is not None or after is not None or random or overrides:
            raise UserError(f"{origin} is a table. Leave out --sources, --random, --after and --set.")
        made = read_maps(origin, column=column, missing=missing or (), height_m=height, pixels=pixels)
    made.save(out)
    frame, files = made.frame, [str(path) for path in (out, plot) if path]
    if plot:
        from olfactbot.plots.cnn import draw_maps

        draw_maps(plot, frame.bounds_m, made.air, made.maps, made.sources_m)
    if json:
        sizes = {"maps": len(made), "shape": frame.shape, "pixel_m": frame.pixel_m, "height_m": made.height_m}
        print_json(sizes | {"files": files})
    else:
        print(f"{len(made)} maps over {frame}, in pixels of {frame.pixel_m:.3g} m.\nWrote {', '.join(files)}")


def train(
    dataset: DatasetFile,
    out: OutModel,
    epochs: Annotated[int, option("--epochs", "N", "The most in each of the two stages.", True)] = 30,
    crop: Annotated[
        float | None, option("--crop", "M", "A crop's side.", "22, or 0.8 of a smaller room")
    ] = None,
    width: Annotated[int, option("--width", "N", "The channels in each layer.", True)] = 32,
    device: Annotated[str, option("--device", "NAME", "cpu or cuda.", "a GPU if there is one")] = "auto",
    seed: Seed = 0,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Train the network on a dataset.

    It takes a minute or two. After an interruption, the same command goes on from the last whole epoch.
    """
    from olfactbot.recognition.cnn.kriging import SENSORS
    from olfactbot.recognition.cnn.training import train

    claim_result(out, overwrite, dataset)
    try:
        with progress("Training", 1) as report:
            model = train(
                dataset,
                out=out,
                epochs=epochs,
                crop_m=crop,
                width=width,
                seed=seed,
                device=device,
                overwrite=overwrite,
                report=report,
            )
    except KeyboardInterrupt:
        note("Run the same command again to go on from the last whole epoch.")
        raise
    held_out, used = model.held_out, model.network.device.type
    assert held_out
    if json:
        print_json(
            {"maps": len(model.dataset), "device": used, "held_out": held_out._asdict(), "files": [str(out)]}
        )
    else:
        print(
            f"Trained on {len(model.dataset)} maps, with the {'CPU' if used == 'cpu' else 'GPU'}.\n"
            f"Median error on {held_out.sources} held-out sources: {held_out.whole_m:.2f} m from a whole "
            f"map, {held_out.scattered_m:.2f} m from {SENSORS} noisy sensors.\nWrote {out}"
        )
