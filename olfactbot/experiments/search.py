"""One search, with its table, picture and video."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from olfactbot.arrays import Floats
from olfactbot.calibration.nose import Calibration
from olfactbot.controllers import Controller
from olfactbot.controllers.registry import construct
from olfactbot.envs import SimulatedCarEnv
from olfactbot.errors import UserError
from olfactbot.experiments.episode import Episode, Watcher, controller_for, run_episode
from olfactbot.experiments.run_files import PICTURE, TABLE, VIDEO, RunFiles
from olfactbot.experiments.trajectory import Trajectory
from olfactbot.mapping.from_search import GAS_MAP, map_readings
from olfactbot.mapping.gas_map import GasMap
from olfactbot.scenarios.grid import AnyScenario, GridScenario, load_any_scenario

if TYPE_CHECKING:
    from olfactbot.controllers.grid import GridPolicy


@dataclass(frozen=True)
class SearchResult:
    episode: Episode
    trajectory: Trajectory | dict[str, Floats]
    files: list[Path]
    gas_map: GasMap | None = None
    """Of what a car sensed. A search on a grid has none."""


def search(
    scenario: str | Path | AnyScenario = "breeze",
    controller: "str | type | Controller | GridPolicy" = "infotaxis",
    seed: int = 0,
    *,
    overrides: Mapping[str, Any] | None = None,
    calibration: Calibration | None = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    video: bool = False,
    gui: bool = False,
    watchers: Sequence[Watcher] = (),
) -> SearchResult:
    """Run one simulated search, by a controller's name, class or instance.

    Files are written only if `out` names a folder for them.

    >>> search("breeze", "infotaxis", seed=1).episode.outcome
    <Outcome.FOUND: 'found'>
    """
    scenario = load_any_scenario(scenario, overrides)
    if isinstance(controller, type):
        kind = controller.__name__
        controller = construct(controller, kind, scenario.controllers.get(kind))
    name = controller if isinstance(controller, str) else type(controller).__name__
    names = [TABLE, PICTURE, *[VIDEO] * video, *[GAS_MAP] * (not isinstance(scenario, GridScenario))]
    claimed = RunFiles(Path(out), names, overwrite) if out else None
    files, replacing = (claimed.paths, claimed.replacing()) if claimed else ([], nullcontext())
    if isinstance(scenario, GridScenario):
        from olfactbot.experiments.grid_search import search_grid

        if calibration is not None or gui or watchers:
            raise UserError(f"{scenario.name} has no car or sensors. Leave out --calibration and --gui.")
        with replacing:
            return SearchResult(*search_grid(scenario, controller, name, seed, files), files)

    from olfactbot.experiments.show import Beliefs, Film, LiveView, view_of
    from olfactbot.plots.search import draw_search

    driver = controller_for(scenario, name) if isinstance(controller, str) else controller
    if not isinstance(driver, Controller):
        raise UserError(f"{name} is not a controller. Give it reset(mission, seed) and act(observation).")
    with ExitStack() as stack:
        env = stack.enter_context(SimulatedCarEnv(scenario))
        trajectory, beliefs, film = Trajectory(env), Beliefs(env, driver), Film(env, driver)
        watching: list[Watcher] = [trajectory, *watchers]
        if out:
            watching += [beliefs, film] if video else [beliefs]
        if gui:
            watching.append(stack.enter_context(closing(LiveView(env))))
        episode = run_episode(env, driver, seed, calibration, watching)
        sensed = map_readings(env.mission, trajectory.__getitem__)
        if files:
            stack.enter_context(replacing)
            trajectory.save(files[0])
            sensed.save(files[-1])
            label = f"{name} in {scenario.name}, seed {seed}"
            draw_search(files[1], view_of(env, label, episode, trajectory, beliefs, sensed))
            if video:
                film.save(files[2])
    return SearchResult(episode, trajectory, files, sensed)
