"""The ways in which any command can fail through no fault of ours, each as one message."""

import errno
import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NoReturn

import typer
from typer.core import TyperGroup

from olfactbot.cli.console import note
from olfactbot.cli.flags import flags_of, speaking_of
from olfactbot.errors import UserError

OUT_OF_MEMORY = "There is not enough memory. Close other programs, or make the job smaller."
NO_ROOM = "Free some space, or choose another --out."
CURES = {errno.ENOSPC: NO_ROOM, errno.EDQUOT: NO_ROOM, errno.EFBIG: NO_ROOM, errno.ENOMEM: OUT_OF_MEMORY}


class Commands(TyperGroup):
    """The top group, through which every command runs."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        for command in _commands_in(self):
            command.callback = partial(_run, command.callback, flags_of(command))
            # The mark keeps an example on one line, so that it can be pasted.
            command.epilog = command.epilog and f"\b\n{command.epilog}"

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except MemoryError:
            _stop(f"Error: {OUT_OF_MEMORY}")
        except BrokenPipeError:
            raise  # As after `| head`, which typer ends quietly.
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            cure = CURES.get(error.errno or 0, "Check the path, and that you may use it." if place else "")
            _stop(f"Error: {place}{error.strerror or error}. {cure}".strip())
        except EOFError as error:
            # typer would take it for the user's Ctrl-D, and print only "Aborted!".
            raise RuntimeError(f"A file or a stream ended too soon: {error}") from error
        except BaseException as error:
            if _interrupted(error):
                _stop("Interrupted.", 130)
            raise


def _stop(message: str, status: int = 2) -> NoReturn:
    note(message)
    raise typer.Exit(status)


def _interrupted(error: BaseException | None) -> bool:
    """Compiled code and imports wrap Ctrl-C in an error of their own."""
    return error is not None and (isinstance(error, KeyboardInterrupt) or _interrupted(error.__context__))


def _commands_in(group: TyperGroup) -> Iterator[Any]:
    for member in group.commands.values():
        yield from _commands_in(member) if isinstance(member, TyperGroup) else [member]


def _run(command: Callable[..., Any], flags: dict[str, str], /, **values: Any) -> Any:
    with speaking_of(flags):
        try:
            _require_finite(values)
            return command(**values)
        except UserError as error:
            _stop(f"Error: {error}")


def _require_finite(values: dict[str, Any]) -> None:
    for name, value in values.items():
        for item in value if isinstance(value, list | tuple) else [value]:
            if isinstance(item, float) and not math.isfinite(item):
                raise UserError(f"`{name}` is {item}. Give a finite number.")
