import sys

import pytest

HELPER = "MIDDLE_M = 3.0\n"
MINE = '''
import math
import os
import time
from pathlib import Path

from olfactbot.controllers import Command

from helper import MIDDLE_M


class Guess:
    """Drives for a few steps, then names a fixed place."""

    TUNING = {"x_m": (0.0, 5.0), "steps": (1, 9)}

    def __init__(self, x_m=2.5, steps=3, raise_every=0, pause_s=0.0):
        self.x_m, self.steps, self.raise_every, self.pause_s = x_m, steps, raise_every, pause_s

    def reset(self, mission, seed):
        self.left, self.seed = self.steps + seed % 3, seed
        if log := os.environ.get("EPISODE_LOG"):
            with Path(log).open("a") as file:
                print(os.getppid(), seed, file=file)
        time.sleep(self.pause_s)

    def act(self, observation):
        if self.raise_every and self.seed % self.raise_every == 1:
            raise RuntimeError("=boom,\\n on purpose")
        self.left -= 1
        return Command(0.1) if self.left >= 0 else Command(source=(self.x_m, MIDDLE_M), region_m=0.8)


class Chatty(Guess):
    def reset(self, mission, seed):
        print("chatter")
        super().reset(mission, seed)


class Lost(Guess):
    def act(self, observation):
        return Command(math.nan) if self.seed == 2 else super().act(observation)


class Crashing(Guess):
    def act(self, observation):
        os._exit(1)


class Hanging(Guess):
    """Seed 5 sleeps, seed 6 spins and ignores every exception, and seed 7 spins in compiled code."""

    def act(self, observation):
        if self.seed == 5:
            time.sleep(10**6)
        while self.seed == 6:
            try:
                time.time()
            except BaseException:
                pass
        if self.seed == 7:
            sum(range(10**15))
        return super().act(observation)


class Slow(Guess):
    def act(self, observation):
        time.sleep(0.25)
        return super().act(observation)


class Pacer:
    """On a grid: seed 0 is slow in its first steps, and seed 1 hangs."""

    def reset(self, problem, seed):
        self.seed, self.moves = seed, 0

    def act(self, belief):
        self.moves += 1
        time.sleep(10**6 if self.seed == 1 else 0.25 * (self.seed == 0 and self.moves < 7))
        return self.moves % 2
'''
LINE = 'physics = "kinematic"\nsources = [{ x_m = [1, 4], y_m = 3 }]\n'


@pytest.fixture
def mine(tmp_path, monkeypatch):
    """A user's folder, with controllers in `mine.py` and a quick scenario in `line.toml`."""
    for name, text in {"mine.py": MINE, "helper.py": HELPER, "line.toml": LINE}.items():
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    for name in ("mine", "helper"):
        sys.modules.pop(name, None)
