"""`olfactbot calibrate predict` and `evaluate`: the commands that use a model."""

from pathlib import Path
from typing import Annotated

import typer

from olfactbot.cli.calibrate_shared import (
    Coverage,
    Missing,
    ModelFile,
    OutTable,
    TableFile,
    claim_picture,
    claim_result,
    errors_by_target,
    print_errors,
)
from olfactbot.cli.console import Json, Overwrite, note, print_json

Side = Annotated[
    str | None, typer.Option(metavar="NAME", help="Use one side's network.", show_default="their mean")
]
# Above this share of marked rows, chance is no explanation.
ALARMING = 0.2


def predict(
    model: ModelFile,
    table: TableFile,
    out: OutTable,
    coverage: Coverage = 0.9,
    side: Side = None,
    missing: Missing = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Add predictions to a table.

    Each target gets _predicted, _low and _high columns; `unfamiliar` marks readings unlike the training data.
    """
    import numpy as np

    from olfactbot.calibration.dataset import readings_of
    from olfactbot.calibration.linear import LinearCalibration
    from olfactbot.calibration.model import Model
    from olfactbot.calibration.stored import Stored, load_one_of
    from olfactbot.tables import read_table, write_table
    from olfactbot.tables.writing import significant

    kinds: list[type[Stored]] = [Model, LinearCalibration]
    fit = load_one_of(kinds, model)
    assert isinstance(fit, Model | LinearCalibration)
    rows = read_table(table, [*(missing or ()), *(fit.missing if isinstance(fit, Model) else ())])
    claim_result(out, overwrite, table, model)
    readings = readings_of(rows, fit.inputs)
    whole = ~np.isnan(readings).any(axis=1)
    result = {"rows": len(rows), "incomplete_rows": int((~whole).sum())}
    if isinstance(fit, LinearCalibration):
        names = [f"{name}_calibrated" for name in fit.inputs]
        columns = dict(zip(names, significant(fit.apply(readings)).T, strict=True))
    else:
        guess = (fit.side(side) if side else fit).assess(readings, coverage)
        columns = {
            f"{target}_{ending}": significant(values[:, gas])
            for gas, target in enumerate(fit.targets)
            for ending, values in (("predicted", guess.value), ("low", guess.low), ("high", guess.high))
        }
        columns["unfamiliar"] = np.where(whole, guess.unfamiliar.astype(str), "")
        result["unfamiliar_rows"] = int(guess.unfamiliar[whole].sum())
        _tell_unfamiliar(result["unfamiliar_rows"], int(whole.sum()))
    write_table(out, columns, beside=rows)
    if not whole.all():
        note(f"{table}: rows that lack a reading, and so a result: {result['incomplete_rows']:,}.")
    if json:
        print_json(result | {"files": [str(out)]})
    else:
        print(f"Wrote {len(rows):,} rows to {out}, adding {', '.join(columns)}")


def evaluate(
    model: ModelFile,
    table: TableFile,
    plot: Annotated[Path | None, typer.Option(metavar="PNG", help="Draw predicted against true.")] = None,
    coverage: Coverage = 0.9,
    side: Side = None,
    missing: Missing = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Score a model on readings at known concentrations."""
    from olfactbot.calibration.dataset import dataset_for
    from olfactbot.calibration.model import Model

    fit = Model.load(model).side(side) if side else Model.load(model)
    data = dataset_for(fit, table, missing or ())
    guess, truth = fit.assess(data.readings, coverage), data.concentrations
    if plot:
        from olfactbot.plots.calibration import draw_predictions

        claim_picture(plot, overwrite, table, model)
        draw_predictions(plot, table.name, fit.targets, guess.value, truth, guess.unfamiliar, "unfamiliar")
    errors = errors_by_target(fit.targets, guess.value, truth)
    for target, inside in zip(fit.targets, ((guess.low <= truth) & (truth <= guess.high)).T, strict=True):
        errors[target]["coverage"] = float(inside.mean())
    marked = int(guess.unfamiliar.sum())
    if json:
        print_json({"rows": len(truth), "unfamiliar_rows": marked, "errors": errors})
    else:
        print(f"Errors on {len(truth):,} rows, with {coverage:.0%} intervals:")
        print_errors(errors)
    _tell_unfamiliar(marked, len(truth))


def _tell_unfamiliar(marked: int, rows: int) -> None:
    if marked:
        advice = " If the sensors have drifted, see `olfactbot calibrate adapt`." * (marked > ALARMING * rows)
        note(f"Unlike the training data: {marked:,} of {rows:,} rows, whose intervals may not hold.{advice}")
