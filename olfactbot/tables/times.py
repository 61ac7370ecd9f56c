"""Dates and times as people write them."""

import re
import warnings

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.tseries.api import guess_datetime_format

from olfactbot.tables.cells import BadCell, is_blank, is_number

CLOCK = re.compile(r"\d\d?:\d\d")
DOTTED_CLOCK = re.compile(r"(?<= )(\d\d?)\.(\d\d)\.(\d\d)$")
CURE = "Write it as 2024-01-31 18:00:00"


def parse_times(cells: list[str]) -> list[NDArray[np.datetime64]]:
    """The times in some cells; or, if they read both ways, with the day first and with the month first.

    A blank is NaT. Times with an offset become UTC, and times with no date fall on 1970-01-01.
    """
    if (first := next((row for row, cell in enumerate(cells) if not is_blank(cell)), None)) is None:
        return [np.full(len(cells), "NaT", "datetime64[us]")]
    stamps = pd.Series(cells, dtype=object)
    if is_number(cells[first]):
        raise BadCell(cells[first], f"is a number, not a date. {CURE}")
    if CLOCK.match(cells[first]):
        stamps = ("1970-01-01 " + stamps).mask(stamps.map(is_blank))
    elif DOTTED_CLOCK.search(cells[first]):
        stamps = stamps.str.replace(DOTTED_CLOCK, r"\1:\2:\3", regex=True)

    readings = []
    for spelling in _spellings(stamps[first]):
        times = pd.to_datetime(stamps, format=spelling, utc=True, errors="coerce", cache=False)
        unread = times.isna().to_numpy(copy=True)
        unread[unread] = [not is_blank(cells[row]) for row in np.flatnonzero(unread)]
        readings.append((unread, times.dt.tz_localize(None).to_numpy("M8[us]")))
        if spelling == "ISO8601" and not readings[0][0].any():
            break
    whole = [times for unread, times in readings if not unread.any()]
    if not whole:
        unread = min((unread for unread, _ in readings), key=np.count_nonzero)
        raise BadCell(cells[unread.argmax()], f"is not a date or time like the others. {CURE}")
    return whole[:1] if np.array_equal(whole[0], whole[-1], equal_nan=True) else [whole[0], whole[-1]]


def _spellings(stamp: str) -> list[str]:
    # pandas cannot guess a 12-hour clock.
    plain = re.sub(r"(?i) ?[ap]m$", "", stamp)
    with warnings.catch_warnings(action="ignore"):
        guesses = [guess_datetime_format(plain, dayfirst=day_first) for day_first in (True, False)]
    if plain != stamp:
        guesses = [guess and guess.replace("%H", "%I") + stamp[len(plain) : -2] + "%p" for guess in guesses]
    # Nobody writes year, day, month; nor the month first with points.
    return ["ISO8601", *(guess for guess in guesses if guess and not re.match(r"%Y.%d|%m\.", guess))]
