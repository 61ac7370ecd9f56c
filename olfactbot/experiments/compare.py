"""Every controller in every scenario, on the same seeds."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from olfactbot.experiments.comparison import Comparison
from olfactbot.experiments.reports import CANDIDATES, FILES, TUNING_COST, write_comparison
from olfactbot.experiments.study import Entry, Report, open_study, seed_range
from olfactbot.experiments.trials import name_of, trials_in
from olfactbot.files import set_aside
from olfactbot.scenarios.grid import AnyScenario
from olfactbot.scenarios.sweeps import load_cases

if TYPE_CHECKING:
    from olfactbot.calibration.nose import Calibration


def compare(
    scenarios: Sequence[str | Path | AnyScenario],
    controllers: Sequence[str | type] = (),
    episodes: int = 50,
    seed: int = 0,
    *,
    overrides: Mapping[str, Any] | None = None,
    sweeps: Mapping[str, Sequence[Any]] | None = None,
    calibration: "Calibration | None" = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    hang_s: float | None = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    report: Report = lambda done, detail: None,
) -> Comparison:
    """Episode n has the seed `seed + n`, so `search` can replay it.

    `jobs` defaults to every core; `scheduler` is the address of a Dask cluster to use instead. With `out`, it
    writes its files there, and takes up the same comparison if one was interrupted there. An episode
    fails if one of its steps takes over `hang_s` seconds; 0 sets no limit. The default is 60, but `jobs=1`
    alone runs in this process, where there can be no limit.
    """
    seeds, names = seed_range(seed, episodes), list(dict.fromkeys(map(name_of, controllers)))
    cases = load_cases(scenarios, overrides, sweeps)
    entries = [
        Entry(case, trial.controller, trial)
        for case in cases
        for trial in trials_in(case.scenario, names, calibration)
    ]
    with open_study(
        cases,
        names,
        calibration,
        {"seed": seed, "episodes": episodes},
        jobs=jobs,
        scheduler=scheduler,
        hang_s=hang_s,
        out=out,
        files=FILES,
        overwrite=overwrite,
    ) as study:
        tallies = study.run(entries, seeds, report)
        report(1, "writing up")
        comparison = Comparison.of(tallies, study.resumed)
        if out:
            set_aside(Path(out, FILES[-1]), {CANDIDATES: TUNING_COST})
            write_comparison(Path(out), comparison, tallies, {"plan": study.plan})
    return comparison
