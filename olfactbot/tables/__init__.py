"""The one reader of users' tables, and the one writer of CSV. Rows left out are logged as warnings."""

from olfactbot.tables.reading import TableLike, read_table
from olfactbot.tables.table import Table
from olfactbot.tables.writing import open_log, write_blocks, write_table

__all__ = ["Table", "TableLike", "open_log", "read_table", "write_blocks", "write_table"]
