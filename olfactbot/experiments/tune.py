"""Tuning a controller's parameters by cuckoo search, and judging them on seeds that had no part in it.

Every candidate runs the same episodes. Its cost in a scenario is its mean time, with a failure counted as the
time limit, multiplied by one plus the share of episodes with a collision. Scenarios are combined by their
geometric mean, so that a tenth gained in any of them is worth the same.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.calibration.cuckoo import CuckooSearch
from olfactbot.controllers.registry import short_name
from olfactbot.errors import UserError
from olfactbot.experiments.comparison import CANDIDATES, FILES, TUNING_COST, Comparison
from olfactbot.experiments.parameters import Parameter, Ranges, choose_parameters, with_values
from olfactbot.experiments.scores import Tally
from olfactbot.experiments.study import Entry, Report, Study, listed, open_study, seed_range
from olfactbot.experiments.trials import name_of, trials_in
from olfactbot.scenarios.grid import AnyScenario
from olfactbot.scenarios.sweeps import load_cases
from olfactbot.tables import write_table

if TYPE_CHECKING:
    from pandas import DataFrame

    from olfactbot.calibration.nose import Calibration
    from olfactbot.plots.style import Picture

MAX_CANDIDATES = 100_000
FEWEST_NESTS, MOST_NESTS, CANDIDATES_PER_NEST = 3, 25, 9

Values = tuple[tuple[str, float], ...]


@dataclass(frozen=True)
class Tuning:
    """What `tune` returns.

    Attributes:
        parameters: Those that were tuned, with their ranges and their values before.
        tuned: The best values. Empty if no candidate beat those that the controller had.
        overrides: The same as scenario keys, for `search` and `compare`.
        cost_before: The cost of the old values, on the tuning seeds.
        cost_tuned: That of the best ones, which are flattered there by their luck.
        seeds: Those that were tuned on.
        held_out_seeds: Those that had no part in it.
        held_out: The old values against the tuned ones, on the held-out seeds.
        tried: Every candidate's values and cost, by column.

    >>> tune("grid-small", "planner", {"curiosity": (0, 1)}, 2, candidates=3, held_out=2, jobs=1).seeds
    range(0, 2)
    """

    parameters: list[Parameter]
    tuned: dict[str, float]
    overrides: dict[str, float]
    cost_before: float
    cost_tuned: float
    seeds: range
    held_out_seeds: range
    held_out: Comparison
    tried: dict[str, list[Any]] = field(repr=False)

    @property
    def confirmed(self) -> bool:
        """Whether the held-out mean time is clearly shorter in some scenario, and clearly longer in none."""
        intervals = [pair.mean_time_s_ci for pair in self.held_out.differences if pair.mean_time_s_ci]
        return any(high < 0 for _, high in intervals) and not any(low > 0 for low, _ in intervals)

    @property
    def table(self) -> "DataFrame":
        """A row for each parameter: its range, and its value before and after."""
        from pandas import DataFrame

        rows = [(p.name, p.low, p.high, p.before, self.tuned.get(p.name, p.before)) for p in self.parameters]
        return DataFrame(rows, columns=["parameter", "low", "high", "before", "tuned"])

    @property
    def candidates(self) -> "DataFrame":
        """A row for each set of values that was tried, as in candidates.csv."""
        from pandas import DataFrame

        return DataFrame(self.tried)

    def plot(self) -> "Picture":
        """The figure of compare.png: the old values against the tuned ones, on the held-out seeds."""
        return self.held_out.plot()

    def _repr_html_(self) -> str:
        from olfactbot.plots.notebook import as_html

        verdict = f"The held-out episodes {'confirm a' if self.confirmed else 'do not confirm any'} gain."
        return as_html([verdict], [self.table], self.plot())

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
    scenarios: str | Path | AnyScenario | Sequence[str | Path | AnyScenario] = "breeze",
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
    """Optimise a controller's parameters, and judge the best values on seeds that had no part in it.

    Args:
        scenarios: One or several, each a built-in name, a TOML file or a loaded scenario.
        controller: A built-in name, "module:Class" or a class.
        ranges: The lowest and highest value of each parameter. By default, the controller's `TUNING`.
        episodes: How many to run for each candidate and scenario.
        seed: The first episode's. The rest, and then the held-out ones, count up from it.
        candidates: The most sets of values to try.
        held_out: How many other episodes to judge the best on.
        overrides: New values for every scenario, by dotted key, as in {"wind.speed_m_s": 0.8}.
        sweeps: Lists of values, by dotted key. Each scenario is run with every combination.
        calibration: The model that turns volts into ppm, or its file. By default, the built-in one.
        jobs: How many processes to use. By default, one for each core.
        scheduler: The address of a Dask cluster, to use in their place.
        hang_s: An episode fails if one of its steps takes longer; 0 sets no limit. The default is 60, but
            `jobs=1` alone runs in this process, where there can be no limit.
        out: A folder for the tables, the picture and the scenarios. An interrupted run resumes from it.
            Without it, nothing is written.
        overwrite: Whether an earlier run in `out` may be replaced.
        report: Called with the share that is done, from 0 to 1, and what is being done.

    >>> tuning = tune("grid-small", "planner", {"curiosity": (0, 1)}, 2, candidates=3, held_out=2, jobs=1)
    >>> tuning.table["parameter"].tolist()
    ['curiosity']
    """
    seeds, unseen = seed_range(seed, episodes), seed_range(seed + episodes, held_out)
    if not FEWEST_NESTS <= candidates <= MAX_CANDIDATES:
        raise UserError(f"Give between {FEWEST_NESTS} and {MAX_CANDIDATES:,} candidates, not {candidates:,}.")
    name, cases = name_of(controller), load_cases(listed(scenarios), overrides, sweeps)
    entries = [
        Entry(case, "before", trials_in(case.scenario, {name: name}, calibration)[name]) for case in cases
    ]
    parameters = choose_parameters(entries[0].trial, ranges)
    settings = {"seed": seed, "episodes": episodes, "candidates": candidates, "held out": held_out}
    with open_study(
        cases,
        {name: name},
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
        tried = {p.name: [dict(values).get(p.name, p.before) for values in costs] for p in parameters}
        tried[TUNING_COST] = list(costs.values())
        tuning = Tuning(
            parameters, best, keys, costs[()], min(costs.values()), seeds, unseen, comparison, tried
        )
        if out:
            options = {
                "controller": name,
                "parameter": [f"{p.name}={p.low},{p.high}" for p in parameters],
                "candidates": candidates,
                "episodes": episodes,
                "held-out": held_out,
                "seed": seed,
                "calibration": calibration,
            }
            study.save(Path(out), comparison, "tune", options, **tuning.as_json())
            write_table(Path(out, CANDIDATES), tried)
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
