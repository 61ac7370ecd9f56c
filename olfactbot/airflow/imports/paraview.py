"""A table of wind at points, as ParaView exports it."""

from olfactbot.airflow.imports.cloud import Cloud, say
from olfactbot.airflow.imports.columns import LENGTHS, SPEEDS, find_column, find_vectors, read_in_si
from olfactbot.errors import UserError
from olfactbot.tables import Table


def _components(*fields: str) -> list[str]:
    return [" ".join(f"{field}:{axis}" for axis in axes) for field in fields for axes in ("012", "XYZ")]


POSITIONS = (*_components("Points"), "x y z")
VELOCITIES = (*_components("U", "Velocity"), "u v w", *_components("UMean", "VelocityMean", "Mean Velocity"))
"""The first of these that a table has is its wind."""
TURBULENCE_UNITS = {
    name: {f"{length}2{per}": metres**2 for length, metres in LENGTHS.items()} | per_mass
    for name, per, per_mass in (("k", "s2", {"jkg": 1.0}), ("epsilon", "s3", {"wkg": 1.0}), ("nut", "s", {}))
}
EXPORT = "In ParaView, apply Cell Centers and save the point data as CSV."


def table_cloud(table: Table, report: bool) -> Cloud:
    """The table's points and their wind. With `report`, a choice among several velocities is said aloud."""
    positions, velocities = find_vectors(table, POSITIONS, LENGTHS), find_vectors(table, VELOCITIES, SPEEDS)
    if not positions or not velocities:
        missing = (VELOCITIES if positions else POSITIONS)[0].replace(" ", ", ")
        cure = (
            f"Give the velocity's columns those names; the table has {', '.join(table.names):.200}."
            if positions
            else f"{EXPORT} An anemometer's log needs u, v and w, and no positions."
        )
        raise UserError(f"{table.path} has no columns {missing}. {cure}")
    if report and len(velocities) > 1:
        used, *others = (f"'{columns[0].name}'" for columns in velocities)
        say(
            f"{table.path}: read the velocity that starts at column {used}, and not {' or '.join(others)}. "
            "To use another, export it alone."
        )
    turbulence = {
        name: column
        for name, units in TURBULENCE_UNITS.items()
        if (column := find_column(table, name, units)) and column.scale
    }
    _, values = read_in_si(table, [*positions[0], *velocities[0], *turbulence.values()])
    return Cloud(
        table.path, values[:, :3], values[:, 3:6], dict(zip(turbulence, values[:, 6:].T, strict=True))
    )
