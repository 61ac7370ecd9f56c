"""The rows of docs/results.md. Cases on public data need OLFACTBOT_DATA.

    python benchmarks/search_results.py wild=100 gusts@zigzag=40 wild+pybullet=20

Each argument is a case, with any changes after `+`, any other controller after `@`, and a number of seeds.
"""

import logging
import os
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from olfactbot.envs import SimulatedCarEnv
from olfactbot.experiments.episode import controller_for, run_episode
from olfactbot.hardware.profile import load_profile
from olfactbot.scenarios.suites import STRESS_CASES

FIRST_SEED = 50_000
DATA = Path(os.environ.get("OLFACTBOT_DATA", "."))
CHANGES: dict[str, dict[str, Any]] = STRESS_CASES | {
    "pybullet": {"physics": "pybullet"},
    "mast": {"car": load_profile("mast").car.model_dump(mode="json")},
    "fast": {"car.max_speed_m_s": 0.8},
    "methane": {"sources": [{}, {"gas": "methane"}]},
    "pulsed": {"sources.0.on_s": 15, "sources.0.off_s": 30},
    "no-information": {"controllers.infotaxis.information_weight": 0},
}


def scenario_of(name: str, number: int) -> tuple[str | Path, dict[str, Any]]:
    """The houses and the forest's winds take their files in turn. Others are built in, or in worlds/."""
    if name == "houses":
        files = sorted((DATA / "houses").glob("*.toml"))
        return files[number % len(files)], {}
    if name == "forest":
        files = sorted((DATA / "forest_wind").glob("*.csv"))
        return "gusts", {"wind.file": files[number % len(files)], "wind.meander_rad": 0}
    own = Path(__file__).parent / "worlds" / f"{name}.toml"
    return own if own.exists() else name, {}


def row(case: str, count: int) -> str:
    world, _, controller = case.partition("@")
    (name, *changes), episodes, times_s, began_s = world.split("+"), [], [], time.process_time()
    for number in range(count):
        scenario, overrides = scenario_of(name, number)
        for change in [{"physics": "kinematic"}, *(CHANGES[each] for each in changes)]:
            overrides |= change
        with SimulatedCarEnv(scenario, overrides=overrides) as env:
            episodes.append(
                run_episode(env, controller_for(env.scenario, controller or "infotaxis"), FIRST_SEED + number)
            )
        is_right = episodes[-1].outcome == ("found" if env.scenario.sources else "no_source")
        times_s.append(episodes[-1].time_s if is_right else env.mission.time_limit_s)
    shares = [
        np.mean([each.outcome == outcome for each in episodes]) for outcome in ("found", "wrong", "unsure")
    ]
    shares += [np.mean([bool(getattr(each, name)) for each in episodes]) for name in ("touched", "covered")]
    others = [str(each.outcome) for each in episodes if each.outcome not in ("found", "wrong", "unsure")]
    percents = " | ".join(f"{100 * share:.0f}" for share in shares)
    return (
        f"| {case} | {count} | {percents} | {np.median(times_s):.0f} |"
        f" slowest decision {1000 * max(each.slowest_decision_s for each in episodes):.0f} ms,"
        f" {sum(each.collisions for each in episodes)} collisions,"
        f" {(time.process_time() - began_s) / count:.1f} s each,"
        f" {dict(zip(*np.unique(others, return_counts=True), strict=True))}"
    )


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    print("| Case | Seeds | Found % | Wrong % | Unsure % | Touched % | In region % | Median s |")
    for argument in sys.argv[1:]:
        case, _, count = argument.partition("=")
        print(row(case, int(count or 200)), flush=True)
