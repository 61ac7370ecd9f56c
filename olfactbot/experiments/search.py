"""One search, with its table, picture and video."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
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
from olfactbot.experiments.scenario_files import file_names, save_scenarios
from olfactbot.experiments.trajectory import Trajectory
from olfactbot.mapping.from_search import GAS_MAP, map_readings
from olfactbot.mapping.gas_map import GasMap
from olfactbot.scenarios.grid import AnyScenario, GridScenario, load_any_scenario
from olfactbot.tables import write_table

if TYPE_CHECKING:
    from pandas import DataFrame

    from olfactbot.controllers.grid import GridPolicy
    from olfactbot.plots.style import Picture


@dataclass(frozen=True)
class SearchResult:
    """What `search` returns.

    Attributes:
        episode: The outcome, the declared position and its error, the time and the path's length.
        columns: The trajectory, as an array for each column.
        files: Those that were written.
        draw: Saves the picture at a path.
        gas_map: Of what a car sensed. A search on a grid has none.
        hint: After a failure, why the car smelt no gas from the source, if that is what happened.

    >>> search("grid-small", seed=1).trajectory.columns[:3].tolist()
    ['step', 'x_cell', 'y_cell']
    """

    episode: Episode
    columns: dict[str, Floats] = field(repr=False)
    files: list[Path]
    draw: Callable[[Path], None] = field(repr=False, compare=False)
    gas_map: GasMap | None = field(default=None, repr=False)
    hint: str | None = None

    @cached_property
    def trajectory(self) -> "DataFrame":
        """A row for each step, as in trajectory.csv."""
        from pandas import DataFrame

        return DataFrame(self.columns)

    def plot(self) -> "Picture":
        """The figure of search.png."""
        from olfactbot.plots.style import figure_of

        return figure_of(self.draw)

    def _repr_html_(self) -> str:
        from olfactbot.plots.notebook import as_html

        return as_html([f"Outcome: {self.episode.summary}.", self.episode.reason or ""], [], self.plot())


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
    """Run one simulated search.

    Args:
        scenario: A built-in name, a TOML file, or a loaded scenario.
        controller: A built-in name, "module:Class", a class or an instance.
        seed: Fixes the layout, the gas, the sensors' noise and the controller's chance.
        overrides: New values for the scenario, by dotted key, as in {"wind.speed_m_s": 0.8}.
        calibration: The model that turns volts into ppm, or its file. By default, the built-in one.
        out: A folder for the table, picture, gas map and scenario. Without it, nothing is written.
        overwrite: Whether an earlier run in `out` may be replaced.
        video: Whether to write search.gif too.
        gui: Whether to show the search in PyBullet's window, in real time.
        watchers: Functions to call with each observation and the command that answers it.

    >>> search("breeze", "infotaxis", seed=1).episode.outcome
    <Outcome.FOUND: 'found'>
    """
    scenario = load_any_scenario(scenario, overrides)
    options = {"controller": controller, "seed": seed, "calibration": calibration}
    if isinstance(controller, type):
        kind = controller.__name__
        controller = construct(controller, kind, scenario.controllers.get(kind))
    name = controller if isinstance(controller, str) else type(controller).__name__
    names = [TABLE, PICTURE, *[VIDEO] * video, *[GAS_MAP] * (not isinstance(scenario, GridScenario))]
    claimed = RunFiles(Path(out), [*names, *file_names(Path(out))], overwrite) if out else None
    files, replacing = (claimed.paths, claimed.replacing()) if claimed else ([], nullcontext())
    with ExitStack() as stack:
        if isinstance(scenario, GridScenario):
            from olfactbot.experiments.grid_search import search_grid

            if calibration is not None or gui or watchers:
                raise UserError(f"{scenario.name} has no car or sensors. Leave out `calibration` and `gui`.")
            episode, columns, draw_grid = search_grid(scenario, controller, name, seed)
            result = SearchResult(episode, columns, files, draw_grid)
            if files:
                stack.enter_context(replacing)
                write_table(files[0], columns)
                draw_grid(*files[1:-1])
        else:
            from olfactbot.experiments.hints import Hints
            from olfactbot.experiments.show import Beliefs, Film, LiveView, view_of
            from olfactbot.plots.search import draw_search

            driver = controller_for(scenario, name) if isinstance(controller, str) else controller
            if not isinstance(driver, Controller):
                raise UserError(
                    f"{name} is not a controller. Give it reset(mission, seed) and act(observation)."
                )
            env = stack.enter_context(SimulatedCarEnv(scenario))
            trajectory, beliefs, film = Trajectory(env), Beliefs(env, driver), Film(env, driver)
            hints = Hints(env)
            watching: list[Watcher] = [trajectory, *watchers, beliefs, hints, *[film] * bool(out and video)]
            if gui:
                watching.append(stack.enter_context(closing(LiveView(env))))
            episode = run_episode(env, driver, seed, calibration, watching)
            sensed = map_readings(env.mission, trajectory.__getitem__)
            plan = "" if env.plan_number is None else f", plan {env.plan_number}"
            label = f"{name} in {scenario.name}{plan}, seed {seed}"

            def draw(path: Path) -> None:
                draw_search(path, view_of(env, label, episode, trajectory, beliefs, sensed))

            result = SearchResult(episode, trajectory.columns(), files, draw, sensed, hints.hint())
            if files:
                stack.enter_context(replacing)
                trajectory.save(files[0])
                draw(files[1])
                sensed.save(files[-2])
                if video:
                    film.save(files[2])
        if files:
            save_scenarios(files[-1:], [scenario], "search", options)
    return result
