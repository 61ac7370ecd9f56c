"""Numbers that a logger writes where it has no reading, such as 9999 and -999."""

import re

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.tables import Table

# Without the sign and the point: a row of nines, the like, and the tops of binary ranges.
MARKER_DIGITS = re.compile(r"9{3,}8?|[67]999|([1-8])\1{3,}|3276[78]|6553[456]|214748364[78]|429496729[56]")
LEAST_MARKER = 99
EXTREMES = 5
"""This many of the highest and of the lowest values are looked at, since a log may have several markers."""
LEAST_REPEATS, LEAST_VARIETY = 3, 10


def find_marker(values: Floats, repeats: bool = True) -> int | None:
    """The first place of a value that stands for a gap, if one seems to.

    It lies far beyond all the others, with nothing between, which a sensor that saturates does not. And it
    is spelt like a marker or, with `repeats`, comes again and again, which a real peak does not.

    >>> find_marker(np.array([2.0, 2.4, 9999, 2.1])), find_marker(np.array([2.0, 2.4, 8731, 2.1]))
    (2, None)
    """
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    for sign in 1, -1:
        ordered, tally = sign * distinct[::sign], counts[::sign]
        for at in range(max(len(ordered) - EXTREMES, 1), len(ordered)):
            value, next_value = ordered[at], ordered[at - 1]
            totals = np.cumsum(tally[:at])
            spread = next_value - ordered[np.searchsorted(totals, totals[-1] / 2)]
            if _is_spelt_so(sign * value):
                beyond = value > 2 * next_value and value - next_value > 3 * spread
            else:
                stuck = repeats and at >= LEAST_VARIETY and tally[at] >= max(LEAST_REPEATS, tally[at - 1] + 1)
                beyond = stuck and value > max(10 * next_value, 0) and value - next_value > 10 * spread
            if beyond:
                return int(np.argmax(values == sign * value))
    return None


def refusal(table: Table, row: int, column: str, value: float, quantity: str) -> str:
    """The message for a cell that seems to mark a gap. `value` is what it was read as."""
    if column in table:
        place, value = table.place(row, column), table.select(slice(row, row + 1)).numbers([column])[0, 0]
    else:
        place = f"{table.path}, row {table.rows[row]}"
    return (
        f"{place}: {value:.12g} is far from every other {quantity}, and seems to mark a gap. Leave such "
        f"cells out with `missing={value:.12g}`."
    )


def _is_spelt_so(value: float) -> bool:
    digits = re.sub(r"\D", "", f"{value:.12g}")
    return value == -LEAST_MARKER or (abs(value) > LEAST_MARKER and bool(MARKER_DIGITS.fullmatch(digits)))
