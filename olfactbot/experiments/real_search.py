"""One search with a real car."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from olfactbot.calibration.nose import Calibration
from olfactbot.calibration.onboard import check_fit
from olfactbot.controllers import Controller
from olfactbot.experiments.episode import Watcher, controller_for, run_episode
from olfactbot.experiments.replay import plot_run
from olfactbot.experiments.run_files import HEADER, PICTURE, TABLE, RunFiles
from olfactbot.experiments.run_log import RunLog, load_run
from olfactbot.experiments.scenario_files import file_names, save_scenarios
from olfactbot.experiments.search import SearchResult
from olfactbot.experiments.show import Beliefs
from olfactbot.experiments.trajectory import Trajectory
from olfactbot.hardware.env import RealCarEnv
from olfactbot.hardware.person import Operator
from olfactbot.hardware.port import Port
from olfactbot.hardware.profile import Profile, equip
from olfactbot.mapping.from_search import GAS_MAP, map_readings
from olfactbot.scenarios import Scenario


def real_search(
    scenario: str | Path | Scenario,
    port: str | Port,
    out: str | Path,
    controller: str | Controller = "infotaxis",
    seed: int = 0,
    *,
    profile: str | Path | Profile | None = None,
    overrides: Mapping[str, Any] | None = None,
    calibration: Calibration | None = None,
    overwrite: bool = False,
    operator: Operator | None = None,
    watchers: Sequence[Watcher] = (),
) -> SearchResult:
    """Search with the car on `port`, logging to the folder `out`.

    However it ends, the car is stopped first, and then the log is closed and drawn.
    """
    scenario, profile = equip(scenario, profile, overrides)
    operator = operator or Operator()
    name = controller if isinstance(controller, str) else type(controller).__name__
    driver = controller_for(scenario, controller) if isinstance(controller, str) else controller
    check_fit(calibration, scenario.car.sensors, scenario.search.gas)
    folder = Path(out)
    files = RunFiles(folder, [TABLE, PICTURE, HEADER, GAS_MAP, *file_names(folder)], overwrite)

    env = RealCarEnv(scenario, port, profile=profile, operator=operator)
    log, trajectory, beliefs = RunLog(files, env, name, seed), Trajectory(env), Beliefs(env, driver)
    try:
        with env:
            episode = run_episode(env, driver, seed, calibration, [log, trajectory, beliefs, *watchers])
    except BaseException as error:
        log.abandon(error)
        if log.header:
            operator.tell(f"The search has stopped. Its log so far is in {folder}.")
            plot_run(load_run(folder), folder / PICTURE, beliefs)
        raise
    log.close(episode)
    save_scenarios(files.paths[-1:], [scenario], "search", {"seed": seed, "real car": env})
    draw = partial(plot_run, load_run(folder), beliefs=beliefs)
    draw(folder / PICTURE)
    sensed = map_readings(env.mission, trajectory.__getitem__)
    sensed.save(folder / GAS_MAP)
    return SearchResult(episode, trajectory.columns(), files.paths, draw, sensed)
