"""Scores side by side, and their differences.

Controllers meet the same layouts and gas, so pairing their episodes by seed takes the luck of the draw out of
a difference.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from itertools import combinations, groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from olfactbot.experiments.intervals import Interval, Mean, paired_rate_interval
from olfactbot.experiments.scores import Score, Tally
from olfactbot.files import atomic
from olfactbot.scenarios.sweeps import spell, title
from olfactbot.tables import write_blocks

if TYPE_CHECKING:
    from pandas import DataFrame

    from olfactbot.plots.style import Picture

FILES = "episodes.csv", "compare.png", "results.json"
CANDIDATES, TUNING_COST = "candidates.csv", "tuning_cost"
"""The table that `tune` adds, and its last column."""
MAX_ROWS_IN_MEMORY = 10_000
HEADLINES = [
    "found_rate",
    "wrong_rate",
    "unsure_rate",
    "touched_rate",
    "covered_rate",
    "median_time_s",
    "median_error_m",
]


@dataclass(frozen=True)
class Difference:
    """`controller`'s figures less `baseline`'s, with intervals from their episodes paired by seed."""

    scenario: str
    controller: str
    baseline: str
    sweep: dict[str, Any]
    found_rate: float
    found_rate_ci: Interval
    mean_time_s: float | None
    mean_time_s_ci: Interval | None
    mean_steps: float | None
    mean_steps_ci: Interval | None


@dataclass(frozen=True)
class Comparison:
    """What `compare` returns.

    Attributes:
        scores: One for each scenario, sweep value and controller.
        differences: Within each scenario, every controller against each that was given before it.
        resumed: How many episodes an interrupted run had already done.
        tallies: The sums behind each score.

    >>> from olfactbot import compare
    >>> compare("grid-small", ["infotaxis", "greedy"], 3, jobs=1).table["controller"].tolist()
    ['infotaxis', 'greedy']
    """

    scores: list[Score]
    differences: list[Difference]
    resumed: int = field(compare=False)
    tallies: Sequence[Tally] = field(compare=False, repr=False)

    @classmethod
    def of(cls, tallies: Sequence[Tally], resumed: int) -> "Comparison":
        if sum(len(tally.seeds) for tally in tallies) <= MAX_ROWS_IN_MEMORY:
            for tally in tallies:
                # So that the result needs no file. More rows stay on disk, as `Journal.keep` says.
                tally.blocks = list(tally.blocks()).copy
        cases = groupby(tallies, lambda tally: (tally.scenario, tally.sweep))
        pairs = [pair for _, rivals in cases for pair in combinations(rivals, 2)]
        differences = [difference(later, earlier) for earlier, later in pairs]
        return cls([tally.score() for tally in tallies], differences, resumed, tallies)

    @property
    def table(self) -> "DataFrame":
        """A row for each score, with a column for each swept key."""
        return _table(self.scores)

    @property
    def differences_table(self) -> "DataFrame":
        """A row for each paired difference."""
        return _table(self.differences)

    @property
    def episodes(self) -> "DataFrame":
        """A row for each episode, as in episodes.csv."""
        from pandas import DataFrame, concat

        return concat(map(DataFrame, self._blocks()), ignore_index=True)

    def plot(self) -> "Picture":
        """The figure of compare.png."""
        from olfactbot.plots.style import figure_of

        return figure_of(self._draw)

    def as_json(self) -> dict[str, Any]:
        return {"results": list(map(asdict, self.scores)), "differences": list(map(asdict, self.differences))}

    def _repr_html_(self) -> str:
        from olfactbot.plots.notebook import as_html

        shown = self.table[["scenario", *self.scores[0].sweep, "controller", "episodes", *HEADLINES]]
        return as_html([], [shown.dropna(axis=1, how="all")], self.plot())

    def _blocks(self) -> Iterator[dict[str, np.ndarray]]:
        for tally in self.tallies:
            sweep = {key: v if isinstance(v, int | float) else spell(v) for key, v in tally.sweep.items()}
            labels = {"scenario": tally.scenario, **sweep, "controller": tally.controller}
            seed = tally.seeds.start
            for rows in tally.blocks():
                block = {name: np.full(len(rows), label) for name, label in labels.items()}
                block["seed"] = seed + np.arange(len(rows))
                seed += len(rows)
                yield block | {name: rows[name] for name in rows.dtype.names or ()}

    def _draw(self, path: Path) -> None:
        from olfactbot.plots.comparison import Result, draw_comparison

        results = []
        for score, tally in zip(self.scores, self.tallies, strict=True):
            times_s, counts = tally.times_s.cumulative()
            finished = times_s < tally.time_limit_s
            results.append(
                Result(
                    title(score.scenario, score.sweep),
                    score.scenario,
                    score.sweep,
                    score.controller,
                    (100 * score.found_rate, *(100 * end for end in score.found_rate_ci)),
                    (score.mean_time_s or 0, *(score.mean_time_s_ci or [score.mean_time_s or 0] * 2)),
                    times_s[finished],
                    100 * counts[finished] / score.episodes,
                )
            )
        draw_comparison(path, results)


def write_comparison(folder: Path, comparison: Comparison, more: Mapping[str, Any]) -> None:
    tallies = comparison.tallies
    measured = [name for tally in tallies for name in next(iter(tally.blocks())).dtype.names or ()]
    names = list(dict.fromkeys(["scenario", *tallies[0].sweep, "controller", "seed", *measured]))

    def filled(block: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        spelt = {key: spell(block[key][0].item()) for key in tallies[0].sweep}
        texts = dict.fromkeys(set(names) - set(block), "") | spelt
        return block | {name: np.full(len(block["seed"]), text) for name, text in texts.items()}

    with ExitStack() as stack:
        # All three appear together: a run that is stopped before then has nothing in the way of resuming.
        table, picture, results = (stack.enter_context(atomic(folder / name)) for name in FILES)
        write_blocks(table, names, ({n: b[n] for n in names} for b in map(filled, comparison._blocks())))
        comparison._draw(picture)
        results.write_text(json.dumps({"format": 1, **comparison.as_json(), **more}, indent=1) + "\n")


def _table(results: Sequence[Score] | Sequence[Difference]) -> "DataFrame":
    from pandas import DataFrame

    rows = [{"scenario": result.scenario} | result.sweep | asdict(result) for result in results]
    return DataFrame(rows).drop(columns="sweep", errors="ignore")


def difference(tally: Tally, baseline: Tally) -> Difference:
    time_s, steps, gains, losses = Mean(), Mean(), 0.0, 0.0
    for ours, theirs in zip(tally.measures(), baseline.measures(), strict=True):
        time_s.add(ours.expected_time_s - theirs.expected_time_s)
        steps.add(ours.steps - theirs.steps)
        gains += float(np.maximum(ours.found - theirs.found, 0).sum())
        losses += float(np.maximum(theirs.found - ours.found, 0).sum())
    return Difference(
        scenario=tally.scenario,
        controller=tally.controller,
        baseline=baseline.controller,
        sweep=tally.sweep,
        found_rate=(gains - losses) / len(tally.seeds),
        found_rate_ci=paired_rate_interval(gains, losses, len(tally.seeds)),
        mean_time_s=time_s.value,
        mean_time_s_ci=time_s.interval,
        mean_steps=steps.value,
        mean_steps_ci=steps.interval,
    )
