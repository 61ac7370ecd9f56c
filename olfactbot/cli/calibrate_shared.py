"""The options and the table of errors that the calibrate commands share."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from olfactbot.cli.console import print_table
from olfactbot.errors import UserError
from olfactbot.files import claim_file

if TYPE_CHECKING:
    from olfactbot.arrays import Floats

TableFile = Annotated[Path, typer.Argument(metavar="TABLE", help="CSV, TSV or xlsx.")]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="From `olfactbot calibrate train`.")]
OutModel = Annotated[Path, typer.Option("--out", metavar="MODEL", help="The file to write.")]
OutTable = Annotated[Path, typer.Option("--out", metavar="CSV", help="The file to write.")]
Inputs = Annotated[
    list[str] | None,
    typer.Option(
        "--input", metavar="COLUMN", help="A reading. Repeat it.", show_default="the other numeric columns"
    ),
]
Missing = Annotated[
    list[str] | None,
    typer.Option("--missing", metavar="VALUE", help="A placeholder for no value, such as -200. Repeat it."),
]
Coverage = Annotated[
    float,
    typer.Option(min=0.5, max=0.99, metavar="SHARE", help="How often an interval should hold the truth."),
]

HEADERS = {
    "rmse": "RMSE",
    "mean_error": "mean error",
    "median_error": "median error",
    "mean_relative_error": "mean relative error",
    "coverage": "in interval",
    "rmse_before": "RMSE before",
}
SHARES = ("mean_relative_error", "coverage")


def claim_result(out: Path, overwrite: bool, *sources: Path) -> None:
    if any(out.resolve() == source.resolve() for source in sources):
        raise UserError(f"{out} is also being read. Choose another --out.")
    claim_file(out, overwrite)


def claim_picture(plot: Path, overwrite: bool, *sources: Path) -> None:
    if plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise UserError(f"Cannot draw {plot}. Give a name that ends in .png, .svg or .pdf.")
    claim_result(plot, overwrite, *sources)


def errors_by_target(
    targets: Sequence[str], predicted: "Floats", truth: "Floats"
) -> dict[str, dict[str, Any]]:
    from olfactbot.calibration.scores import errors_of

    return {name: errors_of(predicted[:, n], truth[:, n])._asdict() for n, name in enumerate(targets)}


def print_errors(errors: Mapping[str, Mapping[str, float | None]]) -> None:
    def cell(key: str, value: float | None) -> str:
        return "-" if value is None else f"{value:.1%}" if key in SHARES else f"{float(f'{value:.3g}'):g}"

    keys = list(next(iter(errors.values())))
    rows = [[target, *(cell(key, row[key]) for key in keys)] for target, row in errors.items()]
    print_table(["target", *(HEADERS[key] for key in keys)], rows)
