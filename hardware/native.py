"""The driver for our own firmware."""

import math
import secrets
from collections.abc import Iterator

import numpy as np

from olfactbot.hardware import protocol
from olfactbot.hardware.driver import SILENCE_S, Driver, Reading
from olfactbot.hardware.faults import STALL, CarFault, Halted
from olfactbot.hardware.protocol import (
    ADC_COUNTS,
    ANALOG_INPUTS,
    CYCLE_MS,
    REPORT_FRAME_BYTES,
    Deframer,
    Kind,
    Report,
    Request,
    State,
    advance,
)

RESEND_S = 0.04
STOP_S = 0.3
HALTS = {
    State.TIMED_OUT: f"it had no command for {protocol.COMMAND_TIMEOUT_MS} ms. Either the link dropped "
    "out, or the controller or the computer paused",
    State.BUMPED: "its bumper was hit. Clear its way",
    State.STALLED: STALL,
    State.OVER_LIMIT: "it was asked for a speed over its limit",
    State.STOPPED: "it was told to",
}
OUTDATED = (
    "The board has an older sketch, which lets an L298 coast, takes a latched sonar for open space, and lets "
    "a wheel with a dead encoder run far. Upload the sketch from `olfactbot car firmware` again, with any "
    "changes that you made to pins.h."
)
REBOOTS = {
    State.BOOTED: "Motor current usually does this: give the motors a supply of their own",
    State.WATCHDOG: "Its firmware hung, and the watchdog reset it",
}


class NativeDriver(Driver):
    BAUD = 115_200
    # Long enough for the reports from before the reset, which the USB chip holds beyond pyserial's flush.
    QUIET_S = 0.25

    def arm(self) -> None:
        profile = self.profile
        self._ask(Kind.ARM, profile.limit_ticks_s, profile.free_ticks_s, profile.car.encoders)
        self.armed = True

    def stand(self) -> Reading:
        self.armed = False
        return self._reading(self._ask(Kind.STOP, paced=True))

    def _drive(self, left_ticks_s: float, right_ticks_s: float) -> Reading:
        return self._reading(self._ask(Kind.DRIVE, round(left_ticks_s), round(right_ticks_s), paced=True))

    def _stop(self) -> None:
        next(self._answers(Kind.STOP, (), STOP_S), None)

    def _shake_hands(self, deadline_s: float) -> None:
        # A number that no report left over from an earlier connection is likely to carry.
        self._sequence = secrets.randbelow(1 << 16)
        self._deframer, self._heard, self._greeted = Deframer(), b"", False
        self._frame_bytes = REPORT_FRAME_BYTES
        # Our firmware speaks first, so nothing is ever written to a device that might misread it.
        heard = False
        while not heard and self.port.time_s() < deadline_s:
            heard = bool(list(self._receive()))
        report = next(self._answers(Kind.HELLO, (), SILENCE_S), None) if heard else None
        if heard and report is None:
            raise CarFault(
                f"The car on {self.port.name} reports but does not hear. Check the wire to its RX pin."
            )
        if report is None:
            raise self._stranger(
                self._heard,
                "upload the sketch from `olfactbot car firmware`. A car that runs ros_arduino_bridge needs "
                '`profile="ros_arduino_bridge"`',
            )
        if max(self.profile.gas_pins) >= len(report.analog):
            raise CarFault(
                f"The profile has gas sensors on a multiplexer, but the car on {self.port.name} reports "
                "none. Wire pin 38 to ground, and upload the sketch from `olfactbot car firmware`."
            )
        self._greeted, self._latest = True, report
        self._frame_bytes = len(protocol.frame(report.pack()))
        self.CAUTION = None if report.revised else OUTDATED
        self._time_ms = self._due_ms = self._yaw = 0
        self._ticks = [0] * self.profile.car.encoders

    def _ask(self, kind: Kind, *values: int, paced: bool = False) -> Report:
        """Have a request obeyed. If `paced`, return when the board's clock reaches the next control step."""
        step_ms = round(1000 * self.profile.car.step_s) if paced else 0
        for report in self._answers(kind, values, SILENCE_S):
            if not self._count(report):
                continue
            if kind != Kind.STOP and report.state != State.ARMED:
                self.armed = False
                raise Halted(f"The car has stopped and disarmed itself: {HALTS[report.state]}.")
            if not paced or self._time_ms >= self._due_ms + step_ms - CYCLE_MS // 2:
                self._due_ms = max(self._due_ms + step_ms, self._time_ms - CYCLE_MS // 2)
                return report
        raise CarFault(
            f"The car on {self.port.name} has not answered for {SILENCE_S:g} s, and stops by itself. Check "
            "its power and the cable or radio, then start again."
        )

    def _answers(self, kind: Kind, values: tuple[int, ...], patience_s: float) -> Iterator[Report]:
        """Send a request, again and again while it is unanswered, and yield the reports that follow it."""
        self._sequence = (self._sequence + 1) % (1 << 16)
        request = protocol.frame(Request(self._sequence, kind, values).pack())
        resend_s = now_s = self.port.time_s()
        deadline_s = now_s + patience_s
        while now_s < deadline_s:
            if now_s >= resend_s:
                self.port.write(request)
                resend_s = now_s + RESEND_S
            answers = [report for report in self._receive() if self._is_answer(report)]
            if answers:
                resend_s = math.inf
                yield answers[-1]
            now_s = self.port.time_s()

    def _is_answer(self, report: Report) -> bool:
        return report.sequence == self._sequence and report.state not in REBOOTS

    def _receive(self) -> Iterator[Report]:
        # Two zeros mark where frames meet. Asking for just the rest of this one wakes us once a report.
        begun = len(self._heard) - self._heard.rfind(b"\0\0") - 1
        data = self.port.read(self._frame_bytes - begun % self._frame_bytes)
        self._heard = (self._heard + data)[-100:]
        for message in self._deframer.feed(data):
            if report := Report.unpack(message):
                if self._greeted and report.state in REBOOTS:
                    raise CarFault(
                        "The car's board has restarted, so the car is disarmed and no longer knows where "
                        f"it is. {REBOOTS[report.state]}. Put the car back at its start, and begin again."
                    )
                yield report
            elif message.startswith(protocol.MAGIC) and not message.startswith(protocol.HEADER):
                raise CarFault(
                    f"The firmware on {self.port.name} speaks version {int.from_bytes(message[2:3])} of the "
                    f"protocol, and this olfactbot speaks {protocol.VERSION}. Upload the sketch from "
                    "`olfactbot car firmware`."
                )

    def _count(self, report: Report) -> bool:
        """Add up the counters, which wrap on the board. Returns False for a report that is not new."""
        elapsed_ms = advance(report.uptime_ms, self._latest.uptime_ms, 32)
        if elapsed_ms <= 0:
            return False
        self._time_ms += elapsed_ms
        self._yaw += advance(report.yaw, self._latest.yaw, 32)
        for wheel in range(len(self._ticks)):
            self._ticks[wheel] += advance(report.ticks[wheel], self._latest.ticks[wheel], 16)
        self._latest = report
        return True

    def _reading(self, report: Report) -> Reading:
        car, board = self.profile.car, self.profile.board
        # The dividers share the converter's supply, so a count is a fraction of it, whatever it really is.
        fractions = [count / ADC_COUNTS for count in report.analog]
        forward, left = (
            board.wind_full_scale_m_s * (2 * part - 1)
            for part in fractions[protocol.GAS_INPUTS : ANALOG_INPUTS]
        )
        unheard = {protocol.NO_SONAR: math.nan, protocol.NO_ECHO: math.inf}
        ranges_mm = report.ranges_mm[: len(car.range_finders.angles_deg)]
        return Reading(
            time_s=self._time_ms / 1000,
            ticks=tuple(self._ticks),
            volts=np.array([fractions[pin] * car.sensors.supply_v for pin in self.profile.gas_pins]),
            ranges_m=np.array([unheard.get(mm, mm / 1000) for mm in ranges_mm]),
            bumper=report.bumper,
            yaw_rad=math.radians(self._yaw / protocol.YAW_PER_DEGREE)
            if car.gyro and report.gyro_works
            else None,
            wind_m_s=(forward, left) if car.anemometer else None,
            reference_v=protocol.BANDGAP_V * ADC_COUNTS / report.bandgap if report.bandgap else None,
        )
