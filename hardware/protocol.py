"""The bytes that pass between the host and our firmware, as docs/protocol.md lays them out."""

import struct
import zlib
from enum import IntEnum
from typing import NamedTuple

MAGIC = b"OB"
VERSION = 1
HEADER = MAGIC + bytes([VERSION])
MAX_FRAME_BYTES = 62
REPORT_FRAME_BYTES = 58
CYCLE_MS = 20
COMMAND_TIMEOUT_MS = 380

WHEELS = ("front left", "front right", "rear left", "rear right")
GAS_INPUTS, ANALOG_INPUTS, SONARS = 6, 8, 5
MULTIPLEXED_PINS = (8, 9, 10)
"""What a profile calls the inputs Y1 to Y3 of a multiplexer."""
GAS_PINS = (*range(GAS_INPUTS), *MULTIPLEXED_PINS)
ADC_COUNTS = 1024
BANDGAP_V = 1.1
YAW_PER_DEGREE = 65_500
NO_SONAR, NO_ECHO = 0, 0xFFFF


class Kind(IntEnum):
    HELLO = 1
    ARM = 2
    DRIVE = 3
    STOP = 4


class State(IntEnum):
    """Every state but ARMED says why the motors are off."""

    BOOTED = 0
    WATCHDOG = 1
    STOPPED = 2
    ARMED = 3
    TIMED_OUT = 4
    BUMPED = 5
    STALLED = 6
    OVER_LIMIT = 7


RESTARTED = (State.BOOTED, State.WATCHDOG)
_REQUESTS = {
    kind: struct.Struct(f"<3sHB{values}")
    for kind, values in {Kind.HELLO: "", Kind.ARM: "HHB", Kind.DRIVE: "hh", Kind.STOP: ""}.items()
}
_REPORT = struct.Struct("<3sHIBB4HI8HH5H")
_MULTIPLEXED_BYTES, _MULTIPLEXED_SHIFTS = 4, (0, 10, 20)


class Request(NamedTuple):
    sequence: int
    kind: Kind
    values: tuple[int, ...] = ()
    """ARM: the speed limit, the motors' free speed and the number of encoders. DRIVE: left and right."""

    def pack(self) -> bytes:
        return _REQUESTS[self.kind].pack(HEADER, self.sequence, self.kind, *self.values)

    @classmethod
    def unpack(cls, message: bytes) -> "Request | None":
        for kind, layout in _REQUESTS.items():
            if len(message) == layout.size:
                header, sequence, code, *values = layout.unpack(message)
                if header == HEADER and code == kind:
                    return cls(sequence, kind, tuple(values))
        return None


class Report(NamedTuple):
    sequence: int
    """Of the last request that the board took."""
    uptime_ms: int
    state: State
    bumper: bool
    gyro_works: bool
    ticks: tuple[int, ...]
    yaw: int
    analog: tuple[int, ...]
    """A0 to A7, and then the multiplexer's inputs if the board has one."""
    bandgap: int
    ranges_mm: tuple[int, ...]
    revised: bool = True
    """False from a sketch that does not brake an L298 or notice a latched sonar."""

    def pack(self) -> bytes:
        flags = self.bumper | self.gyro_works << 1 | self.revised << 2
        start = HEADER, self.sequence, self.uptime_ms, self.state, flags
        direct, multiplexed = self.analog[:ANALOG_INPUTS], self.analog[ANALOG_INPUTS:]
        message = _REPORT.pack(*start, *self.ticks, self.yaw, *direct, self.bandgap, *self.ranges_mm)
        if not multiplexed:
            return message
        packed = sum(count << shift for count, shift in zip(multiplexed, _MULTIPLEXED_SHIFTS, strict=True))
        return message + packed.to_bytes(_MULTIPLEXED_BYTES, "little")

    @classmethod
    def unpack(cls, message: bytes) -> "Report | None":
        if len(message) - _REPORT.size not in (0, _MULTIPLEXED_BYTES):
            return None
        fields = _REPORT.unpack_from(message)
        header, sequence, uptime_ms, state, flags = fields[:5]
        if header != HEADER or state >= len(State):
            return None
        analog = fields[10:18]
        if packed := message[_REPORT.size :]:
            analog += tuple(
                (int.from_bytes(packed, "little") >> at) % ADC_COUNTS for at in _MULTIPLEXED_SHIFTS
            )
        sensors = fields[5:9], fields[9], analog, fields[18], fields[19:]
        bumper, gyro_works, revised = (bool(flags >> bit & 1) for bit in range(3))
        return cls(sequence, uptime_ms, State(state), bumper, gyro_works, *sensors, revised)


def advance(new: int, old: int, bits: int) -> int:
    """How far a counter that wraps has moved.

    >>> advance(2, 65_535, bits=16)
    3
    """
    half = 1 << bits - 1
    return (new - old + half) % (2 * half) - half


def frame(message: bytes) -> bytes:
    """The message and its CRC-32 between zeros. COBS turns each zero within into the distance to the next."""
    runs = (message + _crc(message)).split(b"\0")
    return b"\0" + b"".join(bytes([len(run) + 1]) + run for run in runs) + b"\0"


class Deframer:
    """Picks the intact messages out of a stream, however it is cut up or damaged."""

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, data: bytes) -> list[bytes]:
        *frames, rest = (self._unfinished + data).split(b"\0")
        self._unfinished = rest[: MAX_FRAME_BYTES + 1]
        return [message for stuffed in frames if (message := _unstuff(stuffed))]


def _unstuff(stuffed: bytes) -> bytes | None:
    if not 0 < len(stuffed) <= MAX_FRAME_BYTES:
        return None
    plain, code = bytearray(stuffed), 0
    while code < len(plain):
        plain[code] = 0
        code += stuffed[code]
    message = bytes(plain[1:-4])
    return message if code == len(plain) and plain[-4:] == _crc(message) else None


def _crc(message: bytes) -> bytes:
    return zlib.crc32(message).to_bytes(4, "little")
