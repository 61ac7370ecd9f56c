"""Outside the command line, messages name Python parameters in backticks. Here these become flags.

`effort` becomes --effort, `model="buoyant"` --model buoyant, and `overwrite=True` --overwrite.
`columns={"time": "Stamp"}` becomes --map time=Stamp.
"""

import logging
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

PARAMETER = re.compile(r"""`([a-z][a-z0-9_]*)(?:=["']?([^`"']*)["']?)?`""")
ENTRY = re.compile(r"""`([a-z][a-z0-9_]*)=\{"(\w+)": "([^`]*)"\}`""")

# Python parameters that a command takes under another name, in alphabetical order.
ALIASES = {
    "after_s": "after",
    "crop_m": "crop",
    "ground_altitude_m": "ground_altitude",
    "height_m": "height",
    "heights_m": "height",
    "lag_s": "lag",
    "max_gap_s": "max_gap",
    "noise_mg_m3": "noise",
    "pressure_kpa": "pressure",
    "profile": "car",
    "ranges": "parameter",
    "rise_m_s": "rise_speed",
    "sensor_height_m": "sensor_height",
    "sizes": "size",
    "temperature_c": "temperature",
    "wind_from_deg": "wind_from",
    "wind_speed_m_s": "wind_speed",
}

_running: dict[str, str] = {}


def flags_of(command: Any) -> dict[str, str]:
    """The flag for each name that a message may give to one of a command's options."""
    options = [parameter for parameter in command.params if parameter.opts[0].startswith("--")]
    flags = {option.opts[0][2:].replace("-", "_"): option.opts[0] for option in options}
    flags |= {option.name: option.opts[0] for option in options}
    return {alias: flags[name] for alias, name in ALIASES.items() if name in flags} | flags


def with_flags(message: str) -> str:
    """`message` in the running command's terms. Names that it does not take stay as they are."""

    def flag(match: re.Match[str]) -> str:
        name, value = match.groups()
        if name not in _running:
            return match[0]
        return _running[name] if value in (None, "True") else f"{_running[name]} {value}"

    def entry(match: re.Match[str]) -> str:
        name, key, value = match.groups()
        return f"{_running[name]} {shlex.quote(f'{key}={value}')}" if name in _running else match[0]

    return PARAMETER.sub(flag, ENTRY.sub(entry, message))


@contextmanager
def speaking_of(flags: Mapping[str, str]) -> Iterator[None]:
    """While a command runs, `with_flags` and logged notices use its `flags`."""
    make_record = logging.getLogRecordFactory()

    def record_with_flags(*args: Any, **options: Any) -> logging.LogRecord:
        record = make_record(*args, **options)
        if (record.name or "").startswith("olfactbot"):
            record.msg, record.args = with_flags(record.getMessage()), ()
        return record

    _running.update(flags)
    logging.setLogRecordFactory(record_with_flags)
    try:
        yield
    finally:
        logging.setLogRecordFactory(make_record)
        _running.clear()
