"""The files that a comparison leaves: its rows, its results and their picture."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from olfactbot.experiments.comparison import Comparison
from olfactbot.experiments.scores import Score, Tally
from olfactbot.files import atomic
from olfactbot.scenarios.sweeps import spell, title
from olfactbot.tables import write_blocks

FILES = "episodes.csv", "compare.png", "results.json"
CANDIDATES, TUNING_COST = "candidates.csv", "tuning_cost"
"""The table that `tune` adds, and its last column."""


def write_comparison(
    folder: Path, comparison: Comparison, tallies: Sequence[Tally], more: Mapping[str, Any]
) -> None:
    measured = [name for tally in tallies for name in next(iter(tally.blocks())).dtype.names or ()]
    names = list(dict.fromkeys(["scenario", *tallies[0].sweep, "controller", "seed", *measured]))
    with ExitStack() as stack:
        # All three appear together: a run that is stopped before then has nothing in the way of resuming.
        table, picture, results = (stack.enter_context(atomic(folder / name)) for name in FILES)
        write_blocks(table, names, _labelled(tallies, names))
        _draw(picture, comparison.scores, tallies)
        results.write_text(json.dumps({"format": 1, **comparison.as_json(), **more}, indent=1) + "\n")


def _labelled(tallies: Sequence[Tally], names: Sequence[str]) -> Iterator[dict[str, np.ndarray]]:
    for tally in tallies:
        labels = {"scenario": tally.scenario, "controller": tally.controller, **tally.sweep}
        seed = tally.seeds.start
        for rows in tally.blocks():
            block = {name: rows[name] for name in rows.dtype.names or ()}
            block["seed"] = seed + np.arange(len(rows))
            seed += len(rows)
            yield {n: block[n] if n in block else np.full(len(rows), spell(labels.get(n, ""))) for n in names}


def _draw(path: Path, scores: Sequence[Score], tallies: Sequence[Tally]) -> None:
    from olfactbot.plots.comparison import Result, draw_comparison

    results = []
    for score, tally in zip(scores, tallies, strict=True):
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
