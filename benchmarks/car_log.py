"""What logging a real run costs, and how loading, drawing and replaying it grow with its length."""

import logging
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from olfactbot.experiments.episode import run_episode
from olfactbot.experiments.replay import plot_run, replay
from olfactbot.experiments.run_files import HEADER, TABLE, RunFiles
from olfactbot.experiments.run_log import RunLog, load_run
from olfactbot.hardware.chassis import Chassis
from olfactbot.hardware.env import RealCarEnv
from olfactbot.hardware.profile import equip
from olfactbot.hardware.virtual import LockstepPort, VirtualCar, emulated_board
from olfactbot.messages import Command, Mission, Observation


class Circler:
    def reset(self, mission: Mission, seed: int) -> None:
        pass

    def act(self, observation: Observation) -> Command:
        return Command(0.1, 0.5)


def cpu_s(work: Callable[..., object], *arguments: Any) -> float:
    began_s = time.process_time()
    work(*arguments)
    return time.process_time() - began_s


def measure(minutes: int, folder: Path) -> None:
    scenario, profile = equip("breeze", None, {"physics": "kinematic", "search.time_limit_s": 60 * minutes})
    car, costs_s = VirtualCar(emulated_board(profile), Chassis(scenario, profile, 0)), []
    with closing(car), RealCarEnv(scenario, LockstepPort(car, 115_200), profile=profile) as env:
        log = RunLog(RunFiles(folder, [TABLE, HEADER], overwrite=True), env, "Circler", 0)
        episode = run_episode(env, Circler(), 0, watchers=[lambda *step: costs_s.append(cpu_s(log, *step))])
        log.close(episode)
    plot_s = cpu_s(lambda: plot_run(load_run(folder), folder / "search.png"))
    replay_s = cpu_s(lambda: replay(load_run(folder), Circler()))
    print(
        f"{len(costs_s)} steps: logging {1000 * sum(costs_s) / len(costs_s):.2f} ms a step, "
        f"plotting {plot_s:.1f} s, replaying {replay_s:.1f} s"
    )


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    for length in (5, 50):
        with TemporaryDirectory() as scratch:
            measure(length, Path(scratch))
