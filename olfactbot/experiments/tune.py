"""Tuning a controller's parameters by cuckoo search, and judging them on seeds that had no part in it.

Every candidate runs the same episodes. Its cost in a scenario is its mean time, with a failure counted as the
time limit, multiplied by one plus the share of episodes with a collision. Scenarios are combined by their
geometric mean, so that a tenth gained in any of them is worth the same.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.calibration.cuckoo import CuckooSearch
from olfactbot.controllers.registry import short_name
from olfactbot.errors import UserError
from olfactbot.experiments.comparison import Comparison
from olfactbot.experiments.parameters import Parameter, Ranges, choose_parameters, with_values
from olfactbot.experiments.reports import CANDIDATES, FILES, TUNING_COST, write_comparison
from olfactbot.experiments.scores import Tally
from olfactbot.experiments.study import Entry, Report, Study, open_study, seed_range
from olfactbot.experiments.trials import name_of, trials_in
from olfactbot.scenarios.grid import AnyScenario
from olfactbot.scenarios.sweeps import load_cases
from olfactbot.tables import write_table

if TYPE_CHECKING:
    from olfactbot.calibration.nose import Calibration

MAX_CANDIDATES = 100_000
FEWEST_NESTS, MOST_NESTS, CANDIDATES_PER_NEST = 3, 25, 9

Values = tuple[tuple[str, float], ...]


@dataclass(frozen=True)
class Tuning:
    parameters: list[Parameter]
    tuned: dict[str, float]
    """Empty if no candidate beat the values that the controller had."""
    overrides: dict[str, float]
    """The same, as scenario keys."""
    cost_before: float
    cost_tuned: float
    """Both on the tuning seeds, where the winner is flattered by its luck."""
    seeds: range
    held_out_seeds: range
    held_out: Comparison

    @property
    def confirmed(self) -> bool:
        """Whether the held-out mean time is clearly shorter in some scenario, and clearly longer in none."""
        intervals = [pair.mean_time_s_ci for pair in self.held_out.differences if pair.mean_time_s_ci]
        return any(high < 0 for _, high in intervals) and not any(low > 0 for low, _ in intervals)

    def as_json(self) -> dict[str, Any]:
        before = {parameter.name: parameter.before for parameter in self.parameters}
        return {
            "parameters": before | self.tuned,
            "parameters_before": before,
            "overrides": self.overrides,
            "confirmed": self.confirmed,
            "cost_before": self.cost_before,
            "cost_tuned": self.cost_tuned,
            "tuning_seeds": [self.seeds[0], self.seeds[-1]],
            "held_out_seeds": [self.held_out_seeds[0], self.held_out_seeds[-1]],
        } | self.held_out.as_json()


def tune(
    scenarios: Sequence[str | Path | AnyScenario],
    controller: str | type = "infotaxis",
    ranges: Ranges | None = None,
    episodes: int = 20,
    seed: int = 0,
    *,
    candidates: int = 60,
    held_out: int = 100,
    overrides: Mapping[str, Any] | None = None,
    sweeps: Mapping[str, Sequence[Any]] | None = None,
    calibration: "Calibration | None" = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    hang_s: float | None = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    report: Report = lambda done, detail: None,
) -> Tuning:
    """Try up to `candidates` sets of values on `episodes` seeds, then judge the best on `held_out` more.

    `ranges` defaults to the controller's `TUNING`. The other arguments are those of `compare`.
    """
    seeds, unseen = seed_range(seed, episodes), seed_range(seed + episodes, held_out)
    if not FEWEST_NESTS <= candidates <= MAX_CANDIDATES:
        raise UserError(f"Give between {FEWEST_NESTS} and {MAX_CANDIDATES:,} candidates, not {candidates:,}.")
    name, cases = name_of(controller), load_cases(scenarios, overrides, sweeps)
    entries = [Entry(case, "before", trials_in(case.scenario, [name], calibration)[0]) for case in cases]
    parameters = choose_parameters(entries[0].trial, ranges)
    settings = {"seed": seed, "episodes": episodes, "candidates": candidates, "held out": held_out}
    with open_study(
        cases,
        [name],
        calibration,
        settings | {"parameters": {p.name: [p.low, p.high, p.whole] for p in parameters}},
        jobs=jobs,
        scheduler=scheduler,
        hang_s=hang_s,
        out=out,
        files=[*FILES, CANDIDATES],
        overwrite=overwrite,
    ) as study:
        share = candidates * episodes / (candidates * episodes + 2 * held_out)
        costs = _search(
            study, entries, parameters, seeds, candidates, lambda done, text: report(share * done, text)
        )
        best = dict(min(costs, key=costs.__getitem__))
        pairs = [both for entry in entries for both in (entry, _changed(entry, best))]
        tallies = study.run(
            pairs, unseen, lambda done, text: report(share + (1 - share) * done, f"held out, {text}")
        )
        keys = {f"controllers.{short_name(name)}.{key}": value for key, value in best.items()}
        comparison = Comparison.of(tallies, study.resumed)
        tuning = Tuning(parameters, best, keys, costs[()], min(costs.values()), seeds, unseen, comparison)
        if out:
            columns = {p.name: [dict(values).get(p.name, p.before) for values in costs] for p in parameters}
            write_comparison(Path(out), comparison, tallies, tuning.as_json() | {"plan": study.plan})
            write_table(Path(out, CANDIDATES), columns | {TUNING_COST: list(costs.values())})
    return tuning


def _search(
    study: Study,
    entries: Sequence[Entry],
    parameters: Sequence[Parameter],
    seeds: range,
    candidates: int,
    report: Report,
) -> dict[Values, float]:
    """The cost of every candidate tried, starting with the empty one, which changes nothing."""
    costs: dict[Values, float] = {}

    def evaluate(points: Floats) -> list[float]:
        asked = [
            tuple((p.name, p.value_at(x)) for p, x in zip(parameters, row, strict=True))
            for row in points.tolist()
        ]
        new = [values for values in dict.fromkeys([(), *asked]) if values not in costs]
        best = f"; best cost {min(costs.values()):.4g}, from {costs[()]:.4g}" if costs else ""
        tallies = study.run(
            [_changed(entry, dict(values)) for values in new for entry in entries],
            seeds,
            lambda done, _: report(
                (len(costs) + done * len(new)) / (candidates + 1), f"{len(costs)} tried{best}"
            ),
        )
        for number, values in enumerate(new):
            costs[values] = _cost(tallies[number * len(entries) : (number + 1) * len(entries)])
        return [costs[values] for values in asked]

    nests = int(np.clip(candidates // CANDIDATES_PER_NEST, FEWEST_NESTS, MOST_NESTS))
    bounds = [parameter.bounds for parameter in parameters]
    # Each nest is tried at the start, and twice in each iteration.
    CuckooSearch(evaluate, bounds, nests=nests, vectorised=True, seed=seeds.start).run(
        (candidates // nests - 1) // 2
    )
    return costs


def _changed(entry: Entry, values: Mapping[str, float]) -> Entry:
    return Entry(entry.case, "tuned", with_values(entry.trial, values))


def _cost(tallies: Sequence[Tally]) -> float:
    scores = [tally.score() for tally in tallies]
    return math.prod(((s.mean_time_s or 0) * (1 + s.collision_rate)) ** (1 / len(scores)) for s in scores)
