"""Mistakes that a user can mend."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(ValueError):
    """A mistake in a file or an argument. Its message names the place and the cure.

    The command line prints it without a traceback.

    >>> isinstance(UserError("`effort` is 0. Give 1 to 50."), ValueError)
    True
    """


def suggest(word: str, choices: Iterable[str]) -> str:
    """The cure for a name that is not one of `choices`."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    if close := get_close_matches(word.lower(), by_lower_case, n=1):
        return f"Did you mean '{by_lower_case[close[0]]}'?"
    return f"Choose from: {', '.join(by_lower_case.values())}."
