"""The driver for ros_arduino_bridge, whose line protocol has no checksum, clock or arming of its own."""

import math
import re

import numpy as np

from olfactbot.hardware.bridge_loop import FRAME_S, Gains, gains_for
from olfactbot.hardware.bridge_wheel import BridgeWheel
from olfactbot.hardware.bridge_wiring import check_wiring
from olfactbot.hardware.driver import SILENCE_S, Driver, Reading
from olfactbot.hardware.faults import STALL, CarFault, Halted
from olfactbot.hardware.protocol import ADC_COUNTS

AUTO_STOP_S = 2.0
MAX_LINE_BYTES = 64
RETRY_S = 0.4
# With no pulse on a sonar's pin, the firmware does nothing else for up to this long.
BLOCKED_S = 1.0
# A ping this late is followed by stops, which must all fit in the board's 63-byte buffer.
LATE_S, STOP_EVERY_S, STOPS = 0.3, 0.15, 7
# A sonar that has blocked the board twice running is tried only this often.
SONAR_REST_S = 5.0
# The firmware never clears its counts unasked, so counts that jump are garbled or come from a reboot.
SPARE_TICKS, COAST_S = 20, 0.1
# A coarse clock may not move between two readings.
INSTANT_S = 0.001
OK, NUMBER, TICKS = rb"OK", rb"\d{1,7}", rb"-?\d{1,10} -?\d{1,10}"
COUNT = rb"\d{1,3}|10[01]\d|102[0-3]"


class BridgeDriver(Driver):
    BAUD = 57_600
    # This firmware never speaks first, so the whole of a bootloader's wait must pass.
    QUIET_S = 2.0
    CAUTION = (
        f"ros_arduino_bridge stops the motors only {AUTO_STOP_S:g} s after its last command. If this "
        "program hangs or is killed, or the link fails, the car drives on for that long, and for "
        f"{BLOCKED_S:g} s if a sonar fails: stay within reach of its switch."
    )

    def arm(self) -> None:
        self.armed = True
        self._commanded_s = self._armed_s = self.port.time_s()
        self._wheels = [BridgeWheel(self.profile, speed) for speed in self._speeds]

    def stand(self) -> Reading:
        self.armed = False
        return self._command(0, 0)

    def _drive(self, left_ticks_s: float, right_ticks_s: float) -> Reading:
        left, right = self._wheels
        targets = left.aim(left_ticks_s * FRAME_S), right.aim(right_ticks_s * FRAME_S)
        if not (left_ticks_s or right_ticks_s):
            targets = 0, 0
            left.release()
            right.release()
        before, asked_s, read_s = self._ticks, self._asked_s, max(self._read_s, self._armed_s)
        reading = self._command(*targets)
        elapsed_s, longest_s = (max(self._read_s - since_s, INSTANT_S) for since_s in (read_s, asked_s))
        for wheel, old, new in zip(self._wheels, before, reading.ticks, strict=True):
            if not wheel.follows(new - old, elapsed_s, longest_s):
                raise Halted(f"The car has been stopped: {STALL}.")
        return reading

    def _stop(self) -> None:
        # An interrupted exchange may leave its reply on the way, so one OK proves nothing.
        for _ in range(2):
            self._try("m 0 0", OK)

    def _shake_hands(self, deadline_s: float) -> None:
        check_wiring(self.profile)
        self._heard = b""
        while self._try("b", rb"\d{4,7}") is None:
            if self.port.time_s() >= deadline_s:
                raise self._stranger(self._heard, "check board.firmware and board.baud in the car's profile")
        self._ask("m 0 0", OK)
        self._ask("r", OK)
        if (gains := gains_for(self.profile)) != Gains():
            self._ask("u " + ":".join(map(str, gains)), OK)
        sonars = len(self.profile.board.sonar_pins)
        self._ranges_m, self._sonar = np.full(sonars, math.nan), 0
        self._blocks, self._ping_due_s = [0] * sonars, [0.0] * sonars
        # A sonar that is missing is found now, while the wheels are still.
        for _ in range(sonars):
            self._ping_next()
        self._started_s = self._asked_s = self._read_s = self._due_s = self.port.time_s()
        self._ticks, self._speeds, self._reading_s = (0, 0), [0.0, 0.0], 0.0

    def _command(self, left: int, right: int) -> Reading:
        self._ask(f"m {left} {right}", OK)
        self._due_s = max(self._due_s + self.profile.car.step_s, self.port.time_s())
        while self.port.time_s() < self._due_s - self._reading_s:
            self.port.read()
        began_s = self.port.time_s()
        self._ping_next()
        counts = np.array([self._analog(pin) for pin in self.profile.gas_pins])
        self._count_ticks()
        self._reading_s = self._read_s - began_s
        volts = counts / ADC_COUNTS * self.profile.car.sensors.supply_v
        return Reading(self._read_s - self._started_s, self._ticks, volts, self._ranges_m.copy())

    def _analog(self, pin: int) -> int:
        # The first reading after a switch still holds some of the last input.
        self._ask(f"a {pin}", NUMBER)
        return int(self._ask(f"a {pin}", COUNT))

    def _ping_next(self) -> None:
        if not (pins := self.profile.board.sonar_pins):
            return
        sonar = self._sonar = (self._sonar + 1) % len(pins)
        if self._blocks[sonar] and (self.armed or self.port.time_s() < self._ping_due_s[sonar]):
            return
        self._heard = b""
        # Asked once only: the car drives on meanwhile, and the sonar's turn comes round again.
        range_cm = int((reply := self._try(f"p {pins[sonar]}", NUMBER, LATE_S)) or 0)
        self._ranges_m[sonar] = range_cm / 100 if range_cm else math.nan
        if reply is not None:
            self._blocks[sonar] = 0
        elif self._stop_behind_ping():
            self._ping_due_s[sonar] = self.port.time_s() + SONAR_REST_S * bool(self._blocks[sonar])
            self._blocks[sonar] += 1
            if self.armed:
                raise Halted(
                    f"The car has been stopped: the sonar on pin {pins[sonar]} fell silent. Check its wires."
                )

    def _stop_behind_ping(self) -> bool:
        """Stop the motors, and tell whether a late ping had blocked the board or was only lost on the link.

        After a blocked ping the firmware runs all its missed frames at once, which ends at full power. But it
        obeys waiting commands first, so a stop that is already in its buffer prevents that.
        """
        for _ in range(STOPS):
            if self._try("m 0 0", OK, STOP_EVERY_S):
                break
        return b"0" in self._heard.split()

    def _count_ticks(self) -> None:
        profile = self.profile
        # A speed over the limit is believed only once it has been read three times.
        for top_ticks_s in (profile.limit_ticks_s, profile.limit_ticks_s, profile.free_ticks_s):
            asked_s = self.port.time_s()
            left, right = map(int, self._ask("e", TICKS).split())
            elapsed_s = (now_s := self.port.time_s()) - self._read_s
            # Neither speed nor a reboot's silence must excuse counts that have gone back to nothing.
            cleared = max(abs(left), abs(right)) <= COAST_S * profile.limit_ticks_s
            reach = profile.limit_ticks_s * min(elapsed_s, RETRY_S) if cleared else top_ticks_s * elapsed_s
            moved = left - self._ticks[0], right - self._ticks[1]
            if max(map(abs, moved)) <= 1.5 * reach + SPARE_TICKS:
                self._speeds = [ticks * FRAME_S / max(now_s - self._asked_s, INSTANT_S) for ticks in moved]
                self._ticks, self._asked_s, self._read_s = (left, right), asked_s, now_s
                return
        raise CarFault(
            f"The encoder counts jumped from {self._ticks} to {(left, right)}, so the board has restarted "
            "or a wheel has run away, and the car no longer knows where it is. Give the motors a supply of "
            "their own, run `olfactbot car check`, and begin again from the start."
        )

    def _ask(self, command: str, reply: bytes) -> bytes:
        deadline_s = self.port.time_s() + SILENCE_S
        while (now_s := self.port.time_s()) < deadline_s:
            if self.armed and now_s - self._commanded_s >= AUTO_STOP_S:
                raise Halted(
                    f"The car has stopped: it had no command for {AUTO_STOP_S:g} s. Either the link dropped "
                    "out, or the controller or the computer paused."
                )
            if line := self._try(command, reply):
                if command.startswith("m"):
                    self._commanded_s = now_s
                return line
            if self.armed and command.startswith("m"):
                # Sending it again would start a board that has just rebooted.
                self._count_ticks()
        raise CarFault(
            f"The car on {self.port.name} has not answered '{command}' for {SILENCE_S:g} s (its last words "
            f"were {self._heard[-20:]!r}). Check its power, the link, and that its firmware was built with "
            "USE_BASE."
        )

    def _try(self, command: str, reply: bytes, wait_s: float = RETRY_S) -> bytes | None:
        """One command, and the first whole line after it that looks like its reply."""
        self.port.write(f"{command}\r".encode())
        deadline_s, unfinished = self.port.time_s() + wait_s, b""
        while self.port.time_s() < deadline_s:
            data = self.port.read()
            self._heard = (self._heard + data)[-MAX_LINE_BYTES:]
            *lines, unfinished = (unfinished + data).split(b"\r\n")
            unfinished = unfinished[-MAX_LINE_BYTES:]
            if matches := [line for line in map(bytes.strip, lines) if re.fullmatch(reply, line)]:
                return matches[-1]
        return None
