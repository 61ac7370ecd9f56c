"""The one reader of time columns."""

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.tables.cells import name_key
from olfactbot.tables.notices import say
from olfactbot.tables.table import Table

TIME_COLUMNS = ("time_utc", "time", "timestamp", "datetime", "date_time")


def times_s(table: Table) -> Floats | None:
    """NaN in a row that lacks it. A bare number may be in any unit, so it is not taken for a time."""
    if "time_s" in table:
        return table.numbers(["time_s"])[:, 0]
    name = next((table.name(name) for name in TIME_COLUMNS if name in table), None)
    if name is None:
        return None
    if name in table.numeric_names():
        say(
            f"{table.path}: column '{name}' has no unit, so it is not used. If it is seconds, name it time_s."
        )
        return None
    with_date = "date" in table and name_key(name) == "time"
    stamps = table.times(*["date"] * with_date, name)
    return (stamps - np.datetime64(0, "s")) / np.timedelta64(1, "s")
