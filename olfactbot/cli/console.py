"""What every command shares: results go to stdout; progress, warnings and errors to stderr."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from contextvars import ContextVar
from pathlib import Path
from typing import Annotated, Any, TextIO

import typer

from olfactbot.cli.flags import with_flags

_stdout: ContextVar[TextIO] = ContextVar("stdout")


def _reserve_stdout(context: typer.Context, wanted: bool) -> bool:
    """Keep stdout for the JSON, even from a user's controller that prints."""
    if wanted:
        _stdout.set(sys.stdout)
        context.with_resource(redirect_stdout(sys.stderr))
    return wanted


Json = Annotated[
    bool, typer.Option("--json", help="Print the result as one JSON object.", callback=_reserve_stdout)
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace a result that is already there.")]
Seed = Annotated[int, typer.Option(min=0, metavar="N", help="The same seed gives the same result.")]
OutFolder = Annotated[
    Path | None,
    typer.Option("--out", metavar="DIR", help="Folder for the results.", show_default="new, in runs/"),
]
ScenarioName = Annotated[str, typer.Argument(metavar="[SCENARIO]", help="A built-in name or a TOML file.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a scenario key, as in wind.speed_m_s=0.8."),
]


def note(message: str) -> None:
    print(with_flags(message), file=sys.stderr, flush=True)


def print_json(result: Mapping[str, Any]) -> None:
    print(json.dumps(result, allow_nan=False), file=_stdout.get())


def print_table(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Table

    table = Table(*headers, box=SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for row in rows:
        table.add_row(*row)
    # Wide enough that a pipe never gets figures cut short.
    Console(markup=False, highlight=False, width=None if sys.stdout.isatty() else 200).print(table)


@contextmanager
def progress(title: str, total: float | None) -> Iterator[Callable[[float, str], None]]:
    """Yield `report(done, detail)`, which moves a bar on a terminal and is silent elsewhere."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=20),
        TextColumn("{task.fields[detail]}", markup=False),
        TimeElapsedColumn(),
    )
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(title, total=total, detail="")
        yield lambda done, detail: bar.update(task, completed=done, detail=detail)
