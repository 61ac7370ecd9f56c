"""What `compare` and `tune` share: trials run on workers, into a journal from which a run can resume."""

import logging
import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple

from olfactbot import __version__
from olfactbot.errors import UserError
from olfactbot.experiments.comparison import (
    CANDIDATES,
    FILES,
    MAX_ROWS_IN_MEMORY,
    TUNING_COST,
    Comparison,
    write_comparison,
)
from olfactbot.experiments.journal import Journal, open_journal
from olfactbot.experiments.own_code import OwnCode, pickled
from olfactbot.experiments.scenario_files import HEADING, file_names, inline, save_scenarios, saved_in
from olfactbot.experiments.scores import Tally
from olfactbot.experiments.trials import Trial
from olfactbot.experiments.workers import Part, Workers, open_workers
from olfactbot.files import claim_folder, set_aside
from olfactbot.scenarios.grid import AnyScenario
from olfactbot.scenarios.sweeps import Case, title

if TYPE_CHECKING:
    from olfactbot.calibration.nose import Calibration

MAX_EPISODES = 100_000_000
MAX_SEED = 2**62
HANG_S = 60.0
HOPELESS_HANGS = 3

log = logging.getLogger(__name__)

Report = Callable[[float, str], None]
"""Takes the share that is done, from 0 to 1, and what is being done."""


class Entry(NamedTuple):
    """A line of the results."""

    case: Case
    name: str
    trial: Trial


class Study:
    """The journal knows trials by the order in which they are run, which the plan must fix."""

    def __init__(
        self, plan: dict[str, Any], cases: Sequence[Case], workers: Workers, journal: Journal
    ) -> None:
        self.plan, self._cases, self._workers, self._journal = plan, cases, workers, journal
        self.resumed = self.episodes = 0
        self._trials = 0

    def run(self, entries: Sequence[Entry], seeds: range, report: Report) -> list[Tally]:
        slots = range(self._trials, self._trials + len(entries))
        self._trials = slots.stop
        work = [
            Part(place, entry.trial, seeds[gap.start : gap.stop], f"{entry.name} in {_title(entry)}")
            for place, entry in enumerate(entries)
            for gap in self._journal.missing(slots[place], len(seeds))
        ]
        done, hangs = [len(seeds)] * len(entries), [0] * len(entries)
        for part in work:
            done[part.place] -= len(part.seeds)
        count, total = sum(done), len(entries) * len(seeds)
        self.resumed += count
        self.episodes += total
        for part, ended in self._workers.run(work):
            place, hung = part.place, isinstance(ended, str)
            rows = entries[place].trial.failed(ended) if isinstance(ended, str) else ended
            self._journal.append(slots[place], part.seeds.start - seeds.start, rows, hung)
            done[place] += len(rows)
            count += len(rows)
            if hung:
                log.warning("Warning: %s, %s. It counts as a failure.", part.episode, ended)
                hangs[place] += 1
                if hangs[place] == done[place] == HOPELESS_HANGS < len(seeds):
                    raise UserError(
                        f"{entries[place].trial.controller} hung in each of its first {HOPELESS_HANGS} "
                        f"episodes of {_title(entries[place])}. Mend it or, if it is slow, raise `hang_s`."
                    )
            report(count / total, f"{count:,} of {total:,}: {part.label}")
        return [
            Tally(
                case.scenario.name,
                case.sweep,
                name,
                trial.time_limit_s,
                seeds,
                partial(self._journal.blocks, slot, len(seeds)),
            )
            for slot, (case, name, trial) in zip(slots, entries, strict=True)
        ]

    def save(
        self, folder: Path, comparison: Comparison, command: str, options: dict[str, Any], **more: Any
    ) -> None:
        """Write the results, with `more` among them, and the scenarios with which `command` repeats them."""
        cases, scenarios = self._cases, _unswept(self._cases)
        values = {key: dict.fromkeys(inline(c.sweep[key]) for c in cases) for key in cases[0].sweep}
        sweeps = [f"{key}={','.join(spelt)}" for key, spelt in values.items()]
        names = file_names(folder, len(scenarios))
        stale = {path.name: HEADING for path in saved_in(folder) if path.name not in names}
        set_aside(folder / FILES[-1], stale | ({CANDIDATES: TUNING_COST} if command == "compare" else {}))
        write_comparison(folder, comparison, more | {"plan": self.plan})
        save_scenarios([folder / name for name in names], scenarios, command, options | {"sweep": sweeps})


@contextmanager
def open_study(
    cases: Sequence[Case],
    controllers: Mapping[str, Any],
    calibration: "Calibration | None",
    settings: Mapping[str, Any],
    *,
    jobs: int | None,
    scheduler: str | None,
    hang_s: float | None,
    out: str | Path | None,
    files: Sequence[str] = FILES,
    overwrite: bool,
) -> Iterator[Study]:
    """The first four are all that the results depend on. A run resumes only if none of it has changed."""
    if hang_s is None:
        # A worker would not see what a script has changed or opened, nor could the script see into it.
        hang_s = 0 if jobs == 1 else HANG_S
    if not hang_s >= 0:
        raise UserError(f"Give a hang limit of some seconds, or 0 for none, not {hang_s}.")
    hang_s = hang_s or math.inf
    code = OwnCode.of([*controllers.values(), *{getattr(c.scenario, "plume_kind", "") for c in cases}])
    scenarios = [case.scenario.model_dump(mode="json") for case in cases]
    model = str(calibration) if isinstance(calibration, str | Path) else calibration and _digest(calibration)
    plan = {
        "format": 3,
        "version": __version__,
        **settings,
        "controllers": [c if isinstance(c, str) else _digest(c) for c in controllers.values()],
        "calibration": model,
        "scenarios": scenarios,
        "your code": code.fingerprint,
        "your files": {name: Path(name).stat().st_mtime_ns for name in _files_in([scenarios, model])},
    }
    with ExitStack() as stack:
        workers = stack.enter_context(open_workers(jobs, scheduler, code, hang_s))
        folder = Path(out or stack.enter_context(TemporaryDirectory()))
        claim_folder(folder, [*files, *file_names(folder, len(_unswept(cases)))], overwrite)
        journal = stack.enter_context(open_journal(folder, plan, hang_s, overwrite))
        yield (study := Study(plan, cases, workers, journal))
        if study.episodes > MAX_ROWS_IN_MEMORY:
            journal.keep()


def listed(scenarios: Any) -> Sequence[Any]:
    return [scenarios] if isinstance(scenarios, str | Path | AnyScenario) else scenarios


def seed_range(first: int, count: int) -> range:
    if not 1 <= count <= MAX_EPISODES:
        raise UserError(f"Give between 1 and {MAX_EPISODES:,} episodes, not {count:,}.")
    if not 0 <= first <= MAX_SEED:
        raise UserError(f"Give a seed between 0 and {MAX_SEED:,}.")
    return range(first, first + count)


def _unswept(cases: Sequence[Case]) -> list[AnyScenario]:
    """Each scenario once, with the first value of each swept key, which a sweep sets afresh."""
    return [case.scenario for case in cases if case.sweep == cases[0].sweep]


def _title(entry: Entry) -> str:
    return title(entry.case.scenario.name, entry.case.sweep)


def _files_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _files_in(inner)
    elif isinstance(value, str) and os.path.isfile(value):  # noqa: PTH113 (Path's raises on a long text)
        yield value


def _digest(value: Any) -> str:
    return sha256(pickled(value)).hexdigest()
