"""A comparison's results as tables on a terminal."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from olfactbot.cli.console import note, print_table

if TYPE_CHECKING:
    from olfactbot.experiments.comparison import Comparison, Difference
    from olfactbot.experiments.scores import Score


def print_comparison(comparison: "Comparison") -> None:
    grids = [score for score in comparison.scores if score.on_grid]
    cars = [score for score in comparison.scores if not score.on_grid]
    _print(cars, [_car_cells(score) for score in cars])
    _print(grids, [_grid_cells(score) for score in grids])
    baselines: dict[str, Score] = {}
    for score in comparison.scores:
        baselines.setdefault(_title(score), score)
    shown = [pair for pair in comparison.differences if pair.baseline == baselines[_title(pair)].controller]
    _print(shown, [_difference_cells(pair, baselines[_title(pair)].on_grid) for pair in shown])
    limit = " In times, a failure counts as the time limit." if cars else ""
    count = comparison.scores[0].episodes
    print(f"{count:,} episode{'s' * (count > 1)} each; 95% intervals in brackets.{limit}")


def warn_of_errors(comparison: "Comparison") -> None:
    for score in comparison.scores:
        if score.first_error:
            note(
                f"Warning: {score.controller} raised or hung in {score.outcomes['error']:,} of "
                f"{score.episodes:,} episodes of {_title(score)}, which count as failures. The first was "
                f"{score.first_error}. `olfactbot search --seed N` repeats it."
            )


def _car_cells(score: "Score") -> dict[str, str]:
    return {
        "found %": _estimate(score.found_rate, score.found_rate_ci, 100),
        "wrong %": _estimate(score.wrong_rate, score.wrong_rate_ci, 100),
        "unsure %": _estimate(score.unsure_rate, score.unsure_rate_ci, 100),
        "median time (s)": _estimate(score.median_time_s, score.median_time_s_ci),
        "median steps": "" if score.median_steps is None else f"{score.median_steps:g}",
        "path / shortest": "" if score.path_ratio is None else f"{score.path_ratio:.2f}",
        "collided %": f"{100 * score.collision_rate:.1f}",
        "touched %": "" if score.touched_rate is None else f"{100 * score.touched_rate:.1f}",
        "in 90% region %": _estimate(score.covered_rate, score.covered_rate_ci, 100),
        "other outcomes": ", ".join(
            f"{count} {outcome}"
            for outcome, count in score.outcomes.items()
            if outcome not in ("found", "wrong", "unsure")
        ),
    }


def _grid_cells(score: "Score") -> dict[str, str]:
    return {
        "mean steps": _estimate(score.mean_steps, score.mean_steps_ci),
        "failure probability": f"{score.failure_probability:.1e}",
        "median steps": "" if score.median_steps is None else f"{score.median_steps:g}",
        "path / shortest": "" if score.path_ratio is None else f"{score.path_ratio:.2f}",
    }


def _difference_cells(pair: "Difference", on_grid: bool) -> dict[str, str]:
    return {
        "minus": pair.baseline,
        "found %": _estimate(pair.found_rate, pair.found_rate_ci, 100, "+"),
        "mean time (s)": "" if on_grid else _estimate(pair.mean_time_s, pair.mean_time_s_ci, sign="+"),
        "mean steps": _estimate(pair.mean_steps, pair.mean_steps_ci, sign="+"),
    }


def _print(results: Sequence[Any], cells: Sequence[dict[str, str]]) -> None:
    if results:
        headers = [header for header in cells[0] if any(row[header] for row in cells)]
        rows = [
            [_title(result), result.controller, *(row[header] for header in headers)]
            for result, row in zip(results, cells, strict=True)
        ]
        print_table(["scenario", "controller", *headers], rows)
        print()


def _title(result: "Score | Difference") -> str:
    from olfactbot.scenarios.sweeps import title

    return title(result.scenario, result.sweep)


def _estimate(value: float | None, ends: tuple[float, float] | None, scale: float = 1, sign: str = "") -> str:
    """With as many decimals as show two digits of the interval's width."""
    if value is None or ends is None:
        return "" if value is None else f"{value * scale:{sign}.1f}"
    low, high = ends[0] * scale, ends[1] * scale
    decimals = min(max(1 - math.floor(math.log10(high - low or 1)), 0), 3)
    form = f"{sign}.{decimals}f"
    return f"{value * scale:{sign}.{max(decimals, 1)}f} ({low:{form}}{' to ' if sign else '-'}{high:{form}})"
