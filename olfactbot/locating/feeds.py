"""Lines of readings as they arrive, from a file that grows or from a serial port."""

import math
import time
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.errors import UserError
from olfactbot.io.reading import reading
from olfactbot.readings.columns import HIGHEST_VALUE, SENSOR_COLUMNS, sensor_columns
from olfactbot.tables.cells import name_key

Feed = Generator[bytes, None, None]
"""It yields what has arrived, or nothing after a short wait."""

POLL_S, ROTATION_S = 0.1, 2.0
GONE = -1
CHUNK_BYTES = LONGEST_LINE_BYTES = 1_000_000


def growing_file(path: Path) -> Feed:
    """From its start. If it is emptied or replaced, as loggers do each day, the new one is read too."""
    offset, identity = 0, None
    while True:
        # Between moving the old file away and making the new, a logger leaves none.
        if identity is not None and not path.exists():
            identity = GONE
            time.sleep(ROTATION_S)
        with reading(path), path.open("rb") as file:
            status = path.stat()
            if identity not in (None, status.st_ino) or status.st_size < offset:
                offset = 0
                yield b"\n"
            identity = status.st_ino
            file.seek(offset)
            chunk = file.read(CHUNK_BYTES)
        offset += len(chunk)
        if not chunk:
            time.sleep(POLL_S)
        yield chunk


def serial_port(name: str, baud: int) -> Feed:
    from olfactbot.hardware.port import Port

    with closing(Port(name, baud)) as port:
        while True:
            yield port.read(256)


class Rows:
    """Turns bytes into rows with a column for each sensor.

    A line that names sensors is a header. Until one comes, a row is one number for each sensor, in order.
    """

    def __init__(self, names: list[str], missing: tuple[str, ...]) -> None:
        self._names, self._rest = names, b""
        self._missing = {_number(cell) for cell in missing}
        self._width, self._places = len(names), dict(enumerate(range(len(names))))
        self.headings: list[str] = []
        self.skipped = 0

    def __call__(self, chunk: bytes) -> Floats:
        *lines, self._rest = (self._rest + chunk).replace(b"\r", b"\n").split(b"\n")
        if len(self._rest) > LONGEST_LINE_BYTES:
            raise UserError("The readings have no line breaks. Check `baud`, and send a line for each time.")
        rows = [self._row(line.decode("utf-8-sig", "replace")) for line in lines if line.strip()]
        return np.array([row for row in rows if row is not None]).reshape(-1, len(self._names))

    def _row(self, line: str) -> Floats | None:
        separator = next((mark for mark in "\t;," if mark in line), None)
        cells = [cell.strip().strip('"') for cell in line.split(separator)]
        numbers = [_number(cell) for cell in cells]
        wordy = sum(math.isnan(number) and cell != "" for cell, number in zip(cells, numbers, strict=True))
        if (
            wordy
            and len(found := sensor_columns(self._names, cells)) >= 3
            and (2 * wordy > len(cells) or not self.headings)
        ):
            self._width, self.headings = len(cells), list(found.values())
            self._places = {sensor: cells.index(column) for sensor, column in found.items()}
            return None
        if wordy == len(cells) > 1 and set(map(name_key, cells)) & set(SENSOR_COLUMNS):
            raise UserError("Live readings need a column for each sensor, not a row for each reading.")
        row = np.full(len(self._names), np.nan)
        if len(cells) == self._width:
            for sensor, place in self._places.items():
                row[sensor] = math.nan if numbers[place] in self._missing else numbers[place]
        if np.isnan(row).all():
            self.skipped += 1
            return None
        return row


def _number(cell: str) -> float:
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        return math.nan
    return number if abs(number) <= HIGHEST_VALUE else math.nan
