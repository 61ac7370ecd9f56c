"""The one check of a saved file's format version."""

from olfactbot.errors import UserError


def check_version(origin: object, found: object, latest: int = 1) -> None:
    """Refuse a file whose format this release cannot read.

    Args:
        origin: The file, as the message should name it.
        found: The version that the file states: a number, a NumPy scalar, or None if it states none.
        latest: The version that this release writes. It reads every earlier one too.
    """
    if found is None:
        raise UserError(f"{origin} does not state its format version, so it is damaged or of another kind.")
    if str(found).removesuffix(".0") not in map(str, range(1, latest + 1)):
        raise UserError(
            f"{origin} is in format {found!s:.20}, and the latest known here is {latest}. "
            "If a newer olfactbot saved it, upgrade."
        )
