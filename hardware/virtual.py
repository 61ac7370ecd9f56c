"""A virtual car behind a pseudo-terminal, which any serial program can open."""

import errno
import os
import select
import time
import tty
from collections.abc import Iterator
from contextlib import suppress

from olfactbot.hardware.board import Board, motor_pins
from olfactbot.hardware.bridge_emulator import EmulatedBridge
from olfactbot.hardware.chassis import STEP_S, Chassis
from olfactbot.hardware.emulator import EmulatedMega
from olfactbot.hardware.port import Port
from olfactbot.hardware.profile import Profile

BOOTLOADER_S = 0.7


def emulated_board(profile: Profile) -> Board:
    return EmulatedMega() if profile.board.firmware == "olfactbot" else EmulatedBridge(profile)


class VirtualCar:
    """Opening its port resets the board, as on a real one, and also puts the car back at its start."""

    def __init__(self, board: Board, chassis: Chassis) -> None:
        self.board, self.chassis = board, chassis
        self._master, slave = os.openpty()
        tty.setraw(slave)
        self.device = os.ttyname(slave)
        os.close(slave)
        os.set_blocking(self._master, False)
        self.connected, self.time_s, self._boots_at_s = False, 0.0, 0.0
        self.bytes_received = self.bytes_sent = 0
        self._received = b""

    def listen(self, timeout_s: float = 0.0) -> bool:
        """Take in what the host has written, waiting this long for it. Returns whether there was any."""
        data, connected = b"", True
        try:
            if select.select([self._master], [], [], timeout_s)[0]:
                data = os.read(self._master, 4096)
                connected = bool(data)
        except OSError as error:
            # EIO means that nobody has the port open.
            connected = error.errno != errno.EIO
        if connected and not self.connected:
            self.board.reset()
            if self.chassis.world.gas_released:
                self.chassis.restart()
            self._boots_at_s = self.time_s + BOOTLOADER_S
        self.connected = connected
        self._received += data
        self.bytes_received += len(data)
        return bool(data)

    def step(self) -> None:
        received, self._received = self._received, b""
        self.time_s += STEP_S
        if self.time_s < self._boots_at_s:
            return
        sent = self.board.run(self.chassis.signals, received, STEP_S)
        self.chassis.step(self.board.duties, motor_pins(self.board))
        if sent and self.connected:
            # A host that does not read loses bytes, as it would on a real line.
            with suppress(OSError):
                self.bytes_sent += os.write(self._master, sent)

    def serve(self, hurry_s: float = 0.0) -> Iterator[bool]:
        """Run in real time for ever, yielding `connected` whenever it changes.

        Whenever the host speaks, the next `hurry_s` pass at once, so a host that keeps up sets the pace.
        """
        due_s, hurry_until_s, was_connected = time.monotonic(), 0.0, False
        while True:
            if self.listen():
                hurry_until_s = self.time_s + hurry_s - STEP_S / 2
            if self.connected != was_connected:
                yield (was_connected := self.connected)
            wait_s = due_s - time.monotonic()
            if wait_s <= 0 or self.time_s < hurry_until_s:
                self.step()
                # Time that a busy computer took is not made up, or the host would seem to have paused.
                due_s = time.monotonic() + STEP_S + max(min(wait_s, 0), -STEP_S)
            else:
                select.select([self._master] if self.connected else [], [], [], wait_s)

    def close(self) -> None:
        os.close(self._master)
        self.chassis.close()


class LockstepPort(Port):
    """The host's end of a virtual car's pseudo-terminal, on which time passes only while the host reads.

    A run is then as fast as the simulation, and the same on any computer however busy.
    """

    def __init__(self, car: VirtualCar, baud: int) -> None:
        super().__init__(car.device, baud)
        self._car = car
        self._written, self._read = car.bytes_received, car.bytes_sent
        car.listen()

    def time_s(self) -> float:
        return self._car.time_s

    def read(self, wanted: int = 1) -> bytes:
        self._car.step()
        data = b""
        while (missing := self._car.bytes_sent - self._read - len(data)) > 0:
            data += super().read(missing)
        self._read += len(data)
        return data

    def write(self, data: bytes) -> None:
        super().write(data)
        self._written += len(data)
        while self._car.bytes_received < self._written:
            self._car.listen(1.0)
