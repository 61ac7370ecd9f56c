"""Summaries of many episodes, from rows that are read a block at a time."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.experiments.intervals import Histogram, Interval, Mean, rate_interval
from olfactbot.experiments.trials import ERROR
from olfactbot.messages import Outcome


@dataclass(frozen=True)
class Score:
    """A name that ends in `_ci` is a 95% interval. In both times, a failure counts as the time limit."""

    scenario: str
    controller: str
    sweep: dict[str, Any]
    on_grid: bool
    episodes: int
    found_rate: float
    found_rate_ci: Interval
    failure_probability: float
    wrong_rate: float
    wrong_rate_ci: Interval
    unsure_rate: float
    unsure_rate_ci: Interval
    median_time_s: float | None
    median_time_s_ci: Interval
    mean_time_s: float | None
    mean_time_s_ci: Interval | None
    path_ratio: float | None
    """The mean, over the episodes that found the source, of the path's length over the shortest one's."""
    path_ratio_ci: Interval | None
    collision_rate: float
    touched_rate: float | None
    """The share of episodes in which the car's rim met a source's footprint. A grid has no footprints."""
    touched_rate_ci: Interval | None
    median_error_m: float | None
    covered_rate: float | None
    """Of the declared 90% regions, the share that held the truth."""
    covered_rate_ci: Interval | None
    median_steps: float | None
    mean_steps: float | None
    """On a grid, given that the source is found."""
    mean_steps_ci: Interval | None
    total_steps: int
    outcomes: dict[str, int]
    first_error: str | None


class Measures(NamedTuple):
    """What a car's episodes and a grid's have in common. A grid's average over the source's place."""

    found: Floats
    time_s: Floats
    expected_time_s: Floats
    steps: Floats
    steps_weight: Floats
    path_ratio: Floats
    simulated_steps: Floats


def measure(rows: np.ndarray, time_limit_s: float) -> Measures:
    found = rows["outcome"] == Outcome.FOUND.value
    if "time_s" in (rows.dtype.names or ()):
        time_s = np.where(found, rows["time_s"], time_limit_s)
        ratio, ran = _ratio(rows["path_m"], rows["shortest_m"], found), rows["outcome"] != ERROR
        return Measures(found * 1.0, time_s, time_s, rows["steps"], ran * 1.0, ratio, rows["steps"])
    chance, steps = rows["found_probability"], np.nan_to_num(rows["mean_steps"])
    time_s, expected_s = (
        np.where(found, rows["steps"], time_limit_s),
        chance * steps + (1 - chance) * time_limit_s,
    )
    ratio = _ratio(rows["steps"], rows["shortest_steps"], found)
    return Measures(chance, time_s, expected_s, steps, chance, ratio, rows["simulated_steps"])


@dataclass
class Tally:
    """One trial's running sums. `blocks` reads its rows afresh each time it is called."""

    scenario: str
    sweep: dict[str, Any]
    controller: str
    time_limit_s: float
    seeds: range
    blocks: Callable[[], Iterable[np.ndarray]]

    def __post_init__(self) -> None:
        self.times_s = Histogram(6)
        self._means = {name: Mean() for name in ("time_s", "path_ratio", "steps")}
        self._steps, self._errors_m = Histogram(0), Histogram(4)
        self._sums: Counter[str] = Counter()
        self._outcomes: Counter[str] = Counter()
        self._first_error: str | None = None
        for rows in self.blocks():
            self._add(rows)
        for measures in self.measures():
            self._means["steps"].add(measures.steps)

    def measures(self) -> Iterator[Measures]:
        """Here `steps` is the weighted mean made linear in each episode, so its spread gives the interval."""
        total, weight = self._sums["weighted_steps"], self._sums["weight"]
        mean, scale = (total / weight, self._sums["episodes"] / weight) if weight else (np.nan, 0)
        for rows in self.blocks():
            measures = measure(rows, self.time_limit_s)
            yield measures._replace(steps=mean + scale * measures.steps_weight * (measures.steps - mean))

    def score(self) -> Score:
        sums, count, wrong = self._sums, self._sums["episodes"], self._outcomes[Outcome.WRONG]
        unsure = self._outcomes[Outcome.UNSURE]
        time_s, path_ratio, steps = self._means.values()
        return Score(
            scenario=self.scenario,
            controller=self.controller,
            sweep=self.sweep,
            on_grid="collided" not in sums,
            episodes=count,
            found_rate=sums["found"] / count,
            found_rate_ci=rate_interval(sums["found"], count),
            failure_probability=1 - sums["found"] / count,
            wrong_rate=wrong / count,
            wrong_rate_ci=rate_interval(wrong, count),
            unsure_rate=unsure / count,
            unsure_rate_ci=rate_interval(unsure, count),
            median_time_s=self.times_s.median,
            median_time_s_ci=self.times_s.median_interval((0.0, self.time_limit_s)),
            mean_time_s=time_s.value,
            mean_time_s_ci=time_s.interval,
            path_ratio=path_ratio.value,
            path_ratio_ci=path_ratio.interval,
            collision_rate=sums["collided"] / count,
            touched_rate=sums["touched"] / count if "touched" in sums else None,
            touched_rate_ci=rate_interval(sums["touched"], count) if "touched" in sums else None,
            median_error_m=self._errors_m.median,
            covered_rate=sums["covered"] / sums["regions"] if sums["regions"] else None,
            covered_rate_ci=rate_interval(sums["covered"], sums["regions"]) if sums["regions"] else None,
            median_steps=self._steps.median,
            mean_steps=sums["weighted_steps"] / sums["weight"] if sums["weight"] else None,
            mean_steps_ci=steps.interval,
            total_steps=sums["simulated_steps"],
            outcomes=dict(sorted(self._outcomes.items())),
            first_error=self._first_error,
        )

    def _add(self, rows: np.ndarray) -> None:
        measures, failed = measure(rows, self.time_limit_s), rows["outcome"] == ERROR
        if failed.any() and not self._first_error:
            first = int(failed.argmax())
            self._first_error = f"seed {self.seeds[self._sums['episodes'] + first]}: {rows['error'][first]}"
        self._outcomes.update(rows["outcome"].tolist())
        self.times_s.add(measures.time_s)
        self._steps.add(rows["steps"][~failed])
        self._means["time_s"].add(measures.expected_time_s)
        self._means["path_ratio"].add(measures.path_ratio)
        summed: dict[str, np.ndarray] = {
            "found": measures.found,
            "weight": measures.steps_weight,
            "weighted_steps": measures.steps_weight * measures.steps,
            "simulated_steps": measures.simulated_steps,
        }
        if "error_m" in (rows.dtype.names or ()):
            self._errors_m.add(rows["error_m"])
            covered, summed["touched"] = rows["covered"], rows["touched"]
            summed |= {"collided": rows["collisions"] > 0, "covered": covered == 1, "regions": covered >= 0}
        self._sums.update({name: values.sum().item() for name, values in summed.items()}, episodes=len(rows))


def _ratio(path: Floats, shortest: Floats, found: np.ndarray) -> Floats:
    return np.divide(path, shortest, out=np.full(len(path), np.nan), where=found & (shortest > 0))
