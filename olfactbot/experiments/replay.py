"""Looking at a logged run again: its picture, and what a controller makes of its readings."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from textwrap import shorten

import numpy as np

from olfactbot.arrays import Bools
from olfactbot.calibration.nose import Calibration
from olfactbot.controllers import BUILT_IN, Controller, make_controller
from olfactbot.controllers.registry import short_name
from olfactbot.envs import CarEnv, Robot
from olfactbot.errors import UserError
from olfactbot.experiments.episode import Watcher, run_episode
from olfactbot.experiments.run_files import PICTURE, TABLE, RunFiles
from olfactbot.experiments.run_log import Run
from olfactbot.experiments.show import Beliefs
from olfactbot.experiments.trajectory import Trajectory
from olfactbot.mapping.from_search import map_readings
from olfactbot.messages import Mission, Observation, Outcome, Point
from olfactbot.plots.search import SearchView, draw_search
from olfactbot.rooms.plan import FloorPlan
from olfactbot.tables import read_table

COMMANDS = ("command_speed_m_s", "command_turn_rad_s")
TITLE_LETTERS = 90


class EndOfLog(Exception):
    pass


class RecordedRobot(Robot):
    """A car that does as it did in the log, whatever it is told."""

    def __init__(self, run: Run) -> None:
        self._run, self.baseline_volts = run, np.array(run.header.baseline_volts)

    def reset(self, mission: Mission) -> None:
        self._observations = iter(self._run.observations())

    def drive(self, speed_m_s: float, turn_rad_s: float) -> None:
        pass

    def observe(self) -> Observation:
        if (observation := next(self._observations, None)) is None:
            raise EndOfLog
        return observation


class RecordedCarEnv(CarEnv):
    def __init__(self, run: Run) -> None:
        super().__init__(run.scenario, RecordedRobot(run))
        self.mission, self.room = run.mission, run.mission.room

    def _begin(self) -> Mission:
        return self.mission


@dataclass(frozen=True)
class Replay:
    outcome: Outcome | None
    """None if the log ran out first."""
    declared_m: Point | None
    time_s: float
    differs_from_s: float | None
    """When the controller first asked for something that the logged one did not."""
    same_ppm: bool
    """False if the same volts gave other concentrations than in the log: the calibration is another."""
    trajectory: Trajectory

    @property
    def summary(self) -> str:
        verdict = self.outcome.replace("_", " ") if self.outcome else "still searching when the log ends"
        place = " at ({:.2f}, {:.2f})".format(*self.declared_m) if self.declared_m else ""
        return f"{verdict} after {self.time_s:.1f} s{place}"


def replay(
    run: Run,
    controller: str | Controller | None = None,
    *,
    calibration: Calibration | None = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    watchers: Sequence[Watcher] = (),
) -> Replay:
    """Feed a run's readings through the Nose and a controller, by default its own.

    Files are written only if `out` names a folder for them.
    """
    if controller is None and run.header.controller not in BUILT_IN:
        # A log from elsewhere must not choose which code gets imported.
        raise UserError(f"{run.folder} was driven by '{run.header.controller}'. Name it with `controller`.")
    controller = controller or run.header.controller
    name = controller if isinstance(controller, str) else type(controller).__name__
    parameters = run.header.controllers.get(short_name(name))
    driver = make_controller(name, parameters) if isinstance(controller, str) else controller
    if out and Path(out).resolve() == run.folder.resolve():
        raise UserError(f"{out} holds the log itself, which a replay would replace. Choose another `out`.")
    files = RunFiles(Path(out), [TABLE, PICTURE], overwrite) if out else None

    env = RecordedCarEnv(run)
    trajectory, beliefs = Trajectory(env), Beliefs(env, driver)
    with suppress(EndOfLog):
        run_episode(env, driver, run.header.seed, calibration, [trajectory, beliefs, *watchers])
    times_s = trajectory["time_s"]

    def agree(names: Collection[str]) -> Bools:
        replayed = np.array([trajectory[name] for name in names])
        return np.isclose(replayed, run.columns(*names)[:, : len(times_s)]).all(axis=0)

    same_commands, same_ppm = agree(COMMANDS), bool(agree(_ppm_columns(run).values()).all())
    first_s = None if same_commands.all() else float(times_s[same_commands.argmin()])
    result = Replay(env.outcome, env.declared_m, float(times_s[-1]), first_s, same_ppm, trajectory)
    if files:
        header = run.header.model_copy(
            update={
                "controller": f"{name}, replayed",
                "ending": result.summary,
                "declared_m": result.declared_m,
                "region_m": None,
                "height_m": None,
            }
        )
        table, picture = files.paths
        with files.replacing():
            trajectory.save(table)
            plot_run(replace(run, header=header, table=read_table(table)), picture, beliefs)
    return result


def plot_run(run: Run, path: Path, beliefs: Beliefs | None = None) -> None:
    header, mission = run.header, run.mission
    heads = _ppm_columns(run)
    times_s, xs_m, ys_m, *ppm = run.columns("time_s", "x_m", "y_m", *heads.values())
    view = SearchView(
        title=shorten(
            f"{header.controller} in {header.scenario}: {header.ending}", TITLE_LETTERS, placeholder=" …"
        ),
        gas=mission.gas,
        plan=FloorPlan(mission.room),
        times_s=times_s,
        path_m=np.column_stack([xs_m, ys_m]),
        ppm=dict(zip(heads, ppm, strict=True)),
        sensed=map_readings(mission, lambda name: run.columns(name)[0]),
        declared_m=header.declared_m,
        region_m=header.region_m,
        beliefs_m=beliefs.early_middle_and_last() if beliefs else {},
    )
    draw_search(path, view)


def _ppm_columns(run: Run) -> dict[str, str]:
    return {head.name: f"{head.name}_{run.header.search.gas}_ppm" for head in run.header.car.sensors.heads}
