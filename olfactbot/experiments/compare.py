"""Every controller in every scenario, on the same seeds."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from olfactbot.controllers import Controller
from olfactbot.experiments.comparison import Comparison
from olfactbot.experiments.study import Entry, Report, listed, open_study, seed_range
from olfactbot.experiments.trials import labelled, trials_in
from olfactbot.scenarios.grid import AnyScenario
from olfactbot.scenarios.sweeps import load_cases

if TYPE_CHECKING:
    from olfactbot.calibration.nose import Calibration

Rival = str | type | Controller


def compare(
    scenarios: str | Path | AnyScenario | Sequence[str | Path | AnyScenario] = "breeze",
    controllers: Rival | Sequence[Rival] | Mapping[str, Rival] = (),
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
    """Score controllers over the same seeded episodes.

    Args:
        scenarios: One or several, each a built-in name, a TOML file or a loaded scenario.
        controllers: Built-in names, "module:Class", classes or, for a car, instances, which are copied for
            each episode. A mapping gives them labels. The first is the baseline. By default, our main two.
        episodes: How many to run for each scenario and controller.
        seed: Episode n has the seed `seed + n`, so `search` can replay it.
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

    >>> compare("grid-small", ["infotaxis", "greedy"], episodes=5, jobs=1).episodes.shape[0]
    10
    """
    seeds, rivals = seed_range(seed, episodes), labelled(controllers)
    cases = load_cases(listed(scenarios), overrides, sweeps)
    entries = [
        Entry(case, label, trial)
        for case in cases
        for label, trial in trials_in(case.scenario, rivals, calibration).items()
    ]
    with open_study(
        cases,
        rivals,
        calibration,
        {"seed": seed, "episodes": episodes},
        jobs=jobs,
        scheduler=scheduler,
        hang_s=hang_s,
        out=out,
        overwrite=overwrite,
    ) as study:
        tallies = study.run(entries, seeds, report)
        report(1, "writing up")
        comparison = Comparison.of(tallies, study.resumed)
        if out:
            options = {"controller": list(rivals.values()), "episodes": episodes, "seed": seed}
            study.save(Path(out), comparison, "compare", options | {"calibration": calibration})
    return comparison
