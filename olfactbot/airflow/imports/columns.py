"""Finding a table's columns by name, whatever unit their headers state."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from olfactbot.arrays import Floats
from olfactbot.errors import UserError
from olfactbot.tables import Table
from olfactbot.tables.cells import name_key

Units = Mapping[str, float]
"""The size of each unit in SI. A unit is spelt without punctuation, so m/s is ms, and m s^-1 is ms1."""

LENGTHS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "km": 1000.0, "ft": 0.3048, "in": 0.0254}
DURATIONS = {"s": 1, "sec": 1, "min": 60, "h": 3600, "hr": 3600}
SPEEDS = {
    f"{length}{per}{duration}{power}": metres / seconds
    for length, metres in LENGTHS.items()
    for duration, seconds in DURATIONS.items()
    for per, power in (("", ""), ("", "1"), ("p", ""))
} | {"mph": 0.44704, "kph": 1 / 3.6, "fps": 0.3048, "fpm": 0.00508}
SPEEDS |= dict.fromkeys(("kt", "kn", "knots"), 1852 / 3600)
# In Velocity[i] and U(0), the brackets hold a component.
UNIT = re.compile(r"[\[(](?![012ijkxyz][\])])(.*?)[\])]")


class Column(NamedTuple):
    name: str
    unit: str
    """As the header writes it."""
    scale: float | None
    """What turns it into SI. None if the unit is not known."""


def find_column(table: Table, wanted: str, units: Units) -> Column | None:
    """The column `wanted`, whose header may add a unit in brackets or at its end. No unit means SI."""
    key, found = name_key(wanted), []
    for name in table.names:
        bare = name_key(UNIT.sub(" ", name))
        if bare == key:
            unit = stated[1].strip() if (stated := UNIT.search(name)) else ""
            found.append(Column(name, unit, units.get(_plain(unit)) if unit else 1.0))
        elif bare.startswith(f"{key}_") and (unit := _plain(bare[len(key) :])) in units:
            found.append(Column(name, unit, units[unit]))
    # U beside u is a magnitude, and V beside v a volume.
    return min(found, key=lambda c: (not c.scale, not c.name.startswith(wanted), not c.unit), default=None)


def find_vectors(table: Table, spellings: Sequence[str], units: Units) -> list[list[Column]]:
    """The columns of each spelling, such as "u v w", that the table has in full."""
    vectors = []
    for names in map(str.split, spellings):
        columns = [column for name in names if (column := find_column(table, name, units))]
        vectors += [columns] * (len(columns) == len(names))
    return vectors


def read_in_si(table: Table, columns: Sequence[Column]) -> tuple[Table, Floats]:
    """The rows that have a number in every column, and those numbers in SI units."""
    for column in columns:
        if not column.scale:
            raise UserError(
                f"{table.path}, column '{column.name}': '{column.unit}' is not a known unit for it. Export "
                "it in metres and seconds."
            )
    whole, values = table.complete([column.name for column in columns])
    return whole, values * [column.scale for column in columns]


def _plain(unit: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", unit).casefold())
