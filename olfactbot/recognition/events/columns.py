"""What each column of a log is for. Times and counters would give away the event, so are never inputs."""

import re
from collections.abc import Sequence

import numpy as np

from olfactbot.arrays import Bools, Floats
from olfactbot.errors import UserError
from olfactbot.recognition.events.codes import changes, series_of
from olfactbot.settings import Settings
from olfactbot.tables import Table
from olfactbot.tables.cells import name_key
from olfactbot.tables.clock import TIME_NAME, find_clock
from olfactbot.tables.notices import say

MAX_INPUTS = 64
LABEL_NAMES = ("label", "class", "activity", "event", "kind", "source")
SERIES = "event|run|trial|session|recording|experiment|group|batch|test|sample|repeat|exposure"
RECORDING_NAME = re.compile(rf"id|({SERIES})(_?(id|no|nr|number))?")
COUNTER_NAME = re.compile(
    r"index|idx|row|line|seq|sequence|step|counter|date|week|month|year|unnamed_0|.*_(id|predicted|confidence)"
)
# A column that names recordings changes in fewer of its rows than this.
SELDOM = 0.25


class Columns(Settings):
    """A change in any of `recordings` starts another recording."""

    inputs: list[str]
    clock: list[str]
    recordings: list[str]


def columns_of(
    tables: Sequence[Table],
    label: str | None,
    group: str | None,
    inputs: Sequence[str] | None,
    time: str | None,
) -> Columns:
    """Whatever is not given is found by its name in the first table, and by its content in them all."""
    table = tables[0]
    clock = [table.name(time)] if time else find_clock(table)
    groups = [table.name(group)] if group else []
    found = [name for each in tables for name in find_recordings(each, label, clock) if name in table]
    recordings = list(dict.fromkeys([*groups, *map(table.name, found)]))
    wanted = list(dict.fromkeys(map(table.name, inputs))) if inputs else table.numeric_names()
    if label in groups:
        raise UserError(f"'{label}' is both `label` and `group`. Group by a column that numbers the events.")
    wanted = [name for name in wanted if inputs or name != label]
    passed = [name for name in wanted if name in (label, *recordings, *clock) or _is_bookkeeping(name)]
    kept = [name for name in wanted if name not in passed]
    if len(kept) > MAX_INPUTS:
        raise UserError(f"{table.path}: the limit is {MAX_INPUTS} channels. Choose among them with `inputs`.")
    numbers = np.concatenate([each.numbers(kept) for each in tables]).clip(-1e100, 1e100)
    values = dict(zip(kept, numbers.T, strict=True))
    parts = {name: np.split(values[name], np.cumsum(list(map(len, tables[:-1])), dtype=int)) for name in kept}
    counters = [
        name
        for name in kept
        if _is_counter(values[name]) or (tables[1:] and all(map(_is_counter, parts[name])))
    ]
    if label and not inputs:
        turns = np.concatenate([changes(series_of(each, [label, *recordings])) for each in tables])
        codes = [name for name in kept if name not in counters and _is_code(values[name], turns)]
        passed += codes if len(codes) + len(counters) < len(kept) else []
    if passed := passed + counters:
        say(f"{table.path}: not inputs, as times, counters, groups or labels: {', '.join(passed)}.")
    kept = [name for name in kept if name not in passed]
    if not kept:
        raise UserError(f"{table.path} has no column of readings to learn from. Name them with `inputs`.")
    if not any((np.abs(values[name] - np.fmin.reduce(values[name])) > 0).any() for name in kept):
        raise UserError(
            f"{table.path}: no input ever changes. Check the sensors, and the columns in `inputs`."
        )
    # A counter shows lost rows as well as a clock does, unless it may have merely wrapped round.
    clocks = [
        name for name in counters if name_key(name) in ("t", "ts") or not (np.diff(parts[name][0]) < 0).any()
    ]
    return Columns(inputs=kept, clock=clock or clocks[:1], recordings=recordings)


def find_label(table: Table, label: str | None) -> str:
    if name := label or next((name for name in LABEL_NAMES if name in table), None):
        return table.name(name)
    raise UserError(f"{table.path}: no column seems to name the events. Say which does with `label`.")


def find_recordings(table: Table, label: str | None, clock: Sequence[str]) -> list[str]:
    """Columns such as `trial`. With no clock, nothing shows that one date follows on from the last."""
    keys = {name: name_key(name) for name in table.names if name != label}
    named = [
        name for name, key in keys.items() if RECORDING_NAME.fullmatch(key) or (key == "date" and not clock)
    ]
    return [name for name in named if 1 < changes(series_of(table, [name])).sum() < SELDOM * len(table)]


def _is_bookkeeping(name: str) -> bool:
    return any(pattern.fullmatch(name_key(name)) for pattern in (TIME_NAME, RECORDING_NAME, COUNTER_NAME))


def _is_counter(values: Floats) -> bool:
    """It only ever rises; or it nearly always takes about the same step, though it may start again."""
    steps = np.diff(values[~np.isnan(values)])
    if np.count_nonzero(steps) < 10:
        return False
    usual = np.median(steps)
    return bool(steps.min() >= 0 or np.mean(np.abs(steps - usual) < 0.3 * abs(usual)) > 0.85)


def _is_code(values: Floats, turns: Bools) -> bool:
    """It changes only when the event does, as an event's number or a label's does."""
    moved = np.abs(np.diff(values)) > 0
    return bool(moved.any() and turns[1:][moved].all())
