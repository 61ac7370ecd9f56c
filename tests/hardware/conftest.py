import os
import time
from contextlib import ExitStack, closing
from dataclasses import replace

import pytest

from olfactbot.hardware import simavr
from olfactbot.hardware.board import motor_pins
from olfactbot.hardware.chassis import Chassis
from olfactbot.hardware.connection import connect
from olfactbot.hardware.emulator import EmulatedMega
from olfactbot.hardware.env import RealCarEnv
from olfactbot.hardware.person import Operator
from olfactbot.hardware.profile import equip
from olfactbot.hardware.virtual import LockstepPort, VirtualCar, emulated_board


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    if not simavr.tools_installed():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(simavr.HOW_TO_INSTALL)
    return simavr.build(tmp_path_factory.mktemp("firmware"))


@pytest.fixture
def firmware(built):
    return simavr.SimulatedMega(built)


@pytest.fixture(params=["firmware", "emulator"])
def board(request):
    return request.getfixturevalue("firmware") if request.param == "firmware" else EmulatedMega()


def unchanged(value):
    return value


class Meddler:
    """A board whose wiring and serial line a test can spoil. It notes when its motors last had power."""

    def __init__(self, board):
        self.board = board
        self.inputs = self.motors = self.received = self.sent = unchanged
        self.time_s, self.powered_s = 0.0, None

    @property
    def duties(self):
        return self.motors(list(self.board.duties))

    @property
    def motor_pins(self):
        return motor_pins(self.board)

    def run(self, signals, received, seconds):
        sent = self.board.run(self.inputs(signals), self.received(received), seconds)
        self.time_s += seconds
        if any(self.board.duties):
            self.powered_s = self.time_s + seconds
        return self.sent(sent)

    def reset(self):
        self.board.reset()

    def force(self, **values):
        self.inputs = lambda signals: replace(signals, **values)

    def force_pin(self, pin, volts):
        def inputs(signals):
            analog_v = list(signals.analog_v)
            analog_v[pin] = volts(analog_v[pin]) if callable(volts) else volts
            return replace(signals, analog_v=analog_v)

        self.inputs = inputs

    def cut_line(self):
        self.received = self.sent = lambda data: b""

    def mend(self):
        self.inputs = self.motors = self.received = self.sent = unchanged


class Scripted(Operator):
    """Answers each question that holds one of the given phrases, and is absent for the rest."""

    def __init__(self):
        self.answers, self.heard = {}, []

    def tell(self, message):
        self.heard.append(message)

    wait_for = tell

    def agrees(self, question):
        self.heard.append(question)
        answer = next((answer for phrase, answer in self.answers.items() if phrase in question), None)
        return answer() if callable(answer) else answer


@pytest.fixture
def operator():
    return Scripted()


class Rig:
    def __init__(self, stack, operator, board, scenario, profile, seed, parts):
        self._keep, self._operator, self._seed = stack.enter_context, operator, seed
        self.scenario, self.profile = scenario, profile
        self.board = Meddler(board or emulated_board(profile))
        self.car = self._keep(closing(VirtualCar(self.board, Chassis(scenario, profile, seed, parts))))

    def port(self):
        return self._keep(closing(LockstepPort(self.car, 115_200)))

    def driver(self):
        return self._keep(connect(self.port(), self.profile))

    def env(self):
        env = self._keep(
            RealCarEnv(self.scenario, self.port(), profile=self.profile, operator=self._operator)
        )
        env.reset(seed=self._seed)
        return env

    def wait(self, seconds):
        for _ in range(round(seconds / 0.02)):
            self.car.listen()
            self.car.step()

    def serve(self, host, until=lambda: False):
        """Answer another process. Time passes only as it asks, so a busy computer changes nothing."""
        per_request, owed = 5 if self.profile.board.firmware == "olfactbot" else 1, 0
        while host.poll() is None and not until():
            if self.car.listen(0 if owed else 0.005):
                owed = per_request
            greeted = self.car.bytes_received and self.board.time_s
            if owed or (self.car.connected and not greeted):
                self.car.step()
                owed = max(owed - 1, 0)
            elif not self.car.connected:
                time.sleep(0.01)


@pytest.fixture
def rig(operator):
    """Make a virtual car on a pseudo-terminal, in simulated time, whose sensors settle quickly."""

    def make(board=None, profile="standard", scenario="breeze", seed=0, overrides=None, parts=None):
        quick = {"physics": "kinematic", "board.settle_s": 2}
        return Rig(stack, operator, board, *equip(scenario, profile, quick | (overrides or {})), seed, parts)

    with ExitStack() as stack:
        yield make


@pytest.fixture
def damage():
    """Flip, drop or repeat a few of a frame's bytes."""

    def spoil(frame, rng):
        spoilt = bytearray(frame)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(spoilt))
            spoilt[at : at + 1] = rng.choice([[spoilt[at] ^ rng.randint(1, 255)], [], [spoilt[at]] * 2])
        return bytes(spoilt)

    return spoil
