"""The log of a real run: trajectory.csv, written row by row, and run.json, with what the operator knew."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import NonNegativeFloat, NonNegativeInt

from olfactbot.arrays import Floats
from olfactbot.car import Car
from olfactbot.envs import CarEnv
from olfactbot.errors import UserError
from olfactbot.experiments.episode import Episode
from olfactbot.experiments.run_files import HEADER, MAX_HEADER_BYTES, TABLE, RunFiles
from olfactbot.experiments.trajectory import trajectory_row
from olfactbot.files import atomic
from olfactbot.io.reading import read_json
from olfactbot.io.versions import check_version
from olfactbot.messages import Command, Mission, Observation, Point, Pose
from olfactbot.rooms.room import Corner, Room
from olfactbot.scenarios import Scenario
from olfactbot.scenarios.layout import build_mission
from olfactbot.scenarios.schema import SearchSettings
from olfactbot.settings import Settings, validate
from olfactbot.tables import Table, open_log, read_table

SYNC_S = 0.5
MAX_VALUE, MAX_ASTRAY_M = 1e9, 100


class Map(Settings):
    low_m: Corner
    high_m: Corner
    floor_m: float
    boxes_m: tuple[tuple[float, float, float, float, float, float], ...]


class Header(Settings):
    """It names no other file, so a log can be read anywhere."""

    format: Literal[1] = 1
    scenario: str
    controller: str
    seed: NonNegativeInt
    ending: str = "cut short"
    reason: str | None = None
    declared_m: Point | None = None
    region_m: NonNegativeFloat | None = None
    height_m: float | None = None
    start: Pose
    wind_speed_m_s: NonNegativeFloat
    wind_towards_rad: float
    baseline_volts: tuple[float, ...]
    search: SearchSettings
    controllers: dict[str, dict[str, Any]]
    car: Car
    map: Map


class RunLog:
    """A watcher that writes each step before the car takes it. Nothing is written before the first.

    An earlier run in the folder is kept until the car has taken a step, and comes back if it never does.
    """

    def __init__(self, files: RunFiles, env: CarEnv, controller: str, seed: int) -> None:
        self._folder, self._env, self._controller, self._seed = files.folder, env, controller, seed
        self._open, self._starting = ExitStack(), ExitStack()
        self._replacing, self._has_driven = files.replacing(), False
        self.header: Header | None = None

    def __call__(self, seen: Observation, command: Command) -> None:
        row = trajectory_row(self._env, seen, command)
        if self.header:
            self._has_driven = True
            self._starting.close()
        else:
            self._starting.enter_context(self._replacing)
            self._append = self._open.enter_context(open_log(self._folder / TABLE, row))
            self._save(self._first_header())
            self._open.enter_context(_synced(self._folder / TABLE, self._folder / HEADER))
        self._append(row.values())

    def close(self, episode: Episode) -> None:
        told = {key: getattr(episode, key) for key in ("reason", "declared_m", "region_m", "height_m")}
        self._close(told | {"ending": episode.summary})

    def abandon(self, error: BaseException) -> None:
        """Close a log that `error` cut short. If the car never took a step, no log or `header` is left."""
        if not self._has_driven:
            self._open.close()
            self._starting.__exit__(type(error), error, error.__traceback__)
            self.header = None
        self._close({"ending": f"stopped: {str(error) or type(error).__name__}"})

    def _close(self, ending: dict[str, Any]) -> None:
        self._open.close()
        self._starting.close()
        if self.header:
            self._save(self.header.model_copy(update=ending))

    def _first_header(self) -> Header:
        scenario, mission, room = self._env.scenario, self._env.mission, self._env.mission.room
        return Header(
            scenario=scenario.name,
            controller=self._controller,
            seed=self._seed,
            start=mission.start,
            wind_speed_m_s=mission.wind_speed_m_s,
            wind_towards_rad=mission.wind_towards_rad,
            baseline_volts=tuple(self._env.baseline_volts.tolist()),
            search=scenario.search,
            controllers=scenario.controllers,
            car=mission.car,
            map=Map(
                low_m=room.low_m, high_m=room.high_m, floor_m=room.floor_m, boxes_m=room.boxes_m.tolist()
            ),
        )

    def _save(self, header: Header) -> None:
        with atomic(self._folder / HEADER) as draft:
            draft.write_text(header.model_dump_json(indent=1), encoding="utf-8")
        self.header = header


@contextmanager
def _synced(*paths: Path) -> Iterator[None]:
    """Push files to the disk meanwhile, against a flat battery. An SD card can stall, so a thread does it."""

    def sync() -> None:
        while not done.wait(SYNC_S):
            for file in files:
                os.fsync(file)

    with ExitStack() as stack:
        files, done = [stack.enter_context(path.open("ab")) for path in paths], threading.Event()
        (thread := threading.Thread(target=sync, daemon=True)).start()
        stack.callback(thread.join)
        stack.callback(done.set)
        yield


@dataclass(frozen=True)
class Run:
    folder: Path
    header: Header
    table: Table

    @property
    def scenario(self) -> Scenario:
        """The search's rules and its car. The room and the wind are in `mission`."""
        header = self.header
        return Scenario(name=header.scenario, sources=(), search=header.search, car=header.car)

    @property
    def mission(self) -> Mission:
        header, plan = self.header, self.header.map
        room = Room(plan.low_m, plan.high_m, np.reshape(plan.boxes_m, (-1, 6)), floor_m=plan.floor_m)
        mission = build_mission(self.scenario, room, header.start)
        return replace(
            mission, wind_speed_m_s=header.wind_speed_m_s, wind_towards_rad=header.wind_towards_rad
        )

    def columns(self, *names: str) -> Floats:
        """One row for each name."""
        values = self.table.numbers(names)
        if len(gaps := np.argwhere(~(np.abs(values) < MAX_VALUE))):
            row, column = gaps[0]
            place = self.table.place(row, names[column])
            raise UserError(f"{place}: the number is missing or impossible. Delete that row.")
        return values.T

    def observations(self) -> list[Observation]:
        car = self.header.car
        motion = self.columns("time_s", *Pose._fields, "speed_m_s", "turn_rad_s", "bumper")
        if len(late := np.flatnonzero(np.diff(motion[0]) <= 0)):
            raise UserError(
                f"{self.table.place(late[0] + 1, 'time_s')}: time must rise. Sort the rows by it."
            )
        plan, places_m = self.header.map, motion[1:3].T
        astray_m = np.maximum(plan.low_m[:2] - places_m, places_m - plan.high_m[:2]).max(axis=1)
        if astray_m.max() > MAX_ASTRAY_M:
            place = self.table.place(int(astray_m.argmax()), "x_m")
            raise UserError(f"{place}: the car is far off its map. Delete that row.")
        volts = self.columns(*(f"{channel.name}_v" for channel in car.sensors.channels)).T
        ranges_m = self.columns(*(f"range_{n + 1}_m" for n in range(len(car.range_finders.angles_deg)))).T
        winds = self.columns("wind_forward_m_s", "wind_left_m_s").T.tolist() if car.anemometer else None
        observations = []
        for row, (time_s, x_m, y_m, heading_rad, speed_m_s, turn_rad_s, bumper) in enumerate(
            motion.T.tolist()
        ):
            moving = Pose(x_m, y_m, heading_rad), speed_m_s, turn_rad_s
            wind_m_s = (winds[row][0], winds[row][1]) if winds else None
            observations.append(
                Observation(time_s, *moving, volts[row], ranges_m[row], bool(bumper), wind_m_s)
            )
        return observations


def load_run(path: str | Path) -> Run:
    """The run in a folder, which either of its two files may also stand for."""
    folder = Path(path).parent if Path(path).is_file() else Path(path)
    values = read_json(
        folder / HEADER, MAX_HEADER_BYTES, "Give the folder of an `olfactbot search --port` run."
    )
    check_version(folder / HEADER, values.get("format"))
    header = validate(Header, values, str(folder / HEADER))
    if len(header.baseline_volts) != len(header.car.sensors.channels):
        raise UserError(f"{folder / HEADER}: baseline_volts must hold a number for each channel.")
    if not np.less(header.map.low_m, header.map.high_m).all():
        raise UserError(f"{folder / HEADER}: map.high_m must exceed map.low_m.")
    # A power cut can tear the last row, which then lacks its last column.
    table, _ = read_table(folder / TABLE).complete(["command_turn_rad_s"])
    return Run(folder, header, table)
