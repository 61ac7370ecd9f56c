"""A wind that is the same everywhere: an anemometer's log, or GADEN's one velocity per frame."""

from typing import NamedTuple

import numpy as np

from olfactbot.airflow.imports.columns import LENGTHS, SPEEDS, find_column, find_vectors, read_in_si
from olfactbot.airflow.imports.paraview import POSITIONS
from olfactbot.arrays import Floats
from olfactbot.errors import UserError
from olfactbot.tables import Table
from olfactbot.tables.clock import times_s

# Not ParaView's names, since a table of those with no positions is a cloud that was exported without them.
COMPONENTS = ("u v w", "u v")
UNNAMED = ["column_1", "column_2", "column_3"]


class Log(NamedTuple):
    times_s: Floats
    velocity_m_s: Floats


def anemometer_log(table: Table, frame_s: float) -> Log | None:
    """None for a table that is no such log. `frame_s` spaces rows that carry no times."""
    velocities = find_vectors(table, [" ".join(UNNAMED)] if table.names == UNNAMED else COMPONENTS, SPEEDS)
    if not velocities or any(find_column(table, name, LENGTHS) for name in " ".join(POSITIONS).split()):
        return None
    given_s = times_s(table)
    moments_s = frame_s * np.arange(len(table)) if given_s is None else given_s
    if len(wrong := np.flatnonzero(~(np.diff(moments_s, prepend=-np.inf) > 0))):
        raise UserError(
            f"{table.path}, row {table.rows[wrong[0]]}: its time must be later than the row's before. "
            "Correct it, or delete the times and set wind.frame_s."
        )
    # A gap in the log must not shift the frames after it.
    whole, known_m_s = read_in_si(table, velocities[0])
    known_s = moments_s[np.isin(table.rows, whole.rows)]
    velocity_m_s = np.zeros((len(table), 3))
    for axis, along_m_s in enumerate(known_m_s.T):
        velocity_m_s[:, axis] = np.interp(moments_s, known_s, along_m_s)
    return Log(moments_s, velocity_m_s)
