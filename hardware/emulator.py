"""Our firmware's twin in Python, which needs no AVR tools. One conformance suite holds the two alike."""

import math

from olfactbot.hardware import protocol
from olfactbot.hardware.board import MotorPins, Signals
from olfactbot.hardware.protocol import CYCLE_MS, WHEELS, Deframer, Kind, Report, Request, State, advance
from olfactbot.hardware.speed_loop import SpeedLoop

SONAR_REACH_M = 3.2
MAX_HELD_MS = 400


class EmulatedMega:
    def __init__(self) -> None:
        self._signals = Signals()
        self.reset()

    def reset(self) -> None:
        self._deframer = Deframer()
        self._state = State.BOOTED
        self._sequence = self._uptime_ms = self._commanded_ms = self._limit_ticks_s = 0
        self._yaw, self._held_ms = 0.0, [0] * protocol.SONARS
        self._boot_ticks = self._counted = tuple(self._signals.ticks)
        self._wheels = SpeedLoop(free_ticks_s=1, encoders=len(WHEELS))

    @property
    def duties(self) -> list[float]:
        return self._wheels.duties

    @property
    def motor_pins(self) -> list[MotorPins]:
        return self._wheels.motor_pins

    def run(self, signals: Signals, received: bytes, seconds: float) -> bytes:
        if self._state == State.ARMED and signals.bumper and not self._signals.bumper:
            self._disarm(State.BUMPED)
        self._signals = Signals(**vars(signals))
        for message in self._deframer.feed(received):
            if request := Request.unpack(message):
                self._obey(request)
        return b"".join(self._cycle() for _ in range(round(1000 * seconds / CYCLE_MS)))

    def _obey(self, request: Request) -> None:
        fresh = advance(request.sequence, self._sequence, 16) > 0
        if request.kind != Kind.HELLO and (self._state in protocol.RESTARTED or not fresh):
            return
        self._sequence = request.sequence
        if request.kind == Kind.ARM:
            self._arm(*request.values)
        elif request.kind != Kind.DRIVE:
            self._disarm(State.STOPPED)
        elif self._state == State.ARMED:
            self._drive(*request.values)

    def _arm(self, limit_ticks_s: int, free_ticks_s: int, encoders: int) -> None:
        if 0 < limit_ticks_s <= free_ticks_s and encoders in (2, 4):
            self._wheels.aim(0, 0)
            self._wheels.free_ticks_s, self._wheels.encoders = free_ticks_s, encoders
            self._limit_ticks_s = limit_ticks_s
            self._state, self._commanded_ms = State.ARMED, self._uptime_ms
        else:
            self._disarm(State.OVER_LIMIT)

    def _drive(self, left: int, right: int) -> None:
        if max(abs(left), abs(right)) > self._limit_ticks_s:
            self._disarm(State.OVER_LIMIT)
        elif self._signals.bumper and max(left, right) > 0:
            self._disarm(State.BUMPED)
        else:
            self._wheels.aim(left, right)
            self._commanded_ms = self._uptime_ms

    def _disarm(self, reason: State) -> None:
        self._wheels.aim(0, 0)
        self._state = reason

    def _cycle(self) -> bytes:
        signals = self._signals
        self._uptime_ms += CYCLE_MS
        if self._state == State.ARMED and self._uptime_ms - self._commanded_ms >= protocol.COMMAND_TIMEOUT_MS:
            self._disarm(State.TIMED_OUT)
        moved = [now - before for now, before in zip(signals.ticks, self._counted, strict=True)]
        self._counted = tuple(signals.ticks)
        if not self._wheels.regulate(moved, CYCLE_MS / 1000):
            self._disarm(State.STALLED)
        if gyro_works := not math.isnan(signals.turn_rad_s):
            self._yaw += math.degrees(signals.turn_rad_s) * CYCLE_MS / 1000 * protocol.YAW_PER_DEGREE
        report = Report(
            self._sequence,
            self._uptime_ms % (1 << 32),
            self._state,
            signals.bumper,
            gyro_works,
            tuple(
                (now - boot) % (1 << 16) for now, boot in zip(signals.ticks, self._boot_ticks, strict=True)
            ),
            round(self._yaw) % (1 << 32),
            tuple(map(signals.count, signals.analog_v)),
            signals.count(protocol.BANDGAP_V),
            tuple(map(self._range_mm, range(protocol.SONARS))),
        )
        return protocol.frame(report.pack())

    def _range_mm(self, sonar: int) -> int:
        range_m, hold_s = self._signals.ranges_m[sonar], self._signals.echo_holds_s[sonar]
        held = range_m == math.inf and self._held_ms[sonar] < 1000 * hold_s
        self._held_ms[sonar] = self._held_ms[sonar] + CYCLE_MS if held else 0
        if math.isnan(range_m) or self._held_ms[sonar] > MAX_HELD_MS:
            return protocol.NO_SONAR
        return max(1, round(1000 * range_m)) if range_m < SONAR_REACH_M else protocol.NO_ECHO
