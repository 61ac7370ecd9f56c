"""The compiled firmware on a simulated ATmega2560, through simavr and the shim in mega.c."""

import ctypes
import math
import shutil
import subprocess
import weakref
from pathlib import Path
from typing import NamedTuple

from olfactbot.errors import UserError
from olfactbot.hardware.board import MotorPins, Signals
from olfactbot.hardware.protocol import ANALOG_INPUTS, MULTIPLEXED_PINS, SONARS, WHEELS
from olfactbot.hardware.sketch import write_sketch

HOW_TO_INSTALL = (
    "The AVR tools are missing. On Debian or Ubuntu: sudo apt install gcc gcc-avr avr-libc arduino-core-avr "
    "arduino-builder simavr libsimavr-dev libelf-dev"
)
_ARDUINO_BUILDER = [
    *("arduino-builder", "-compile", "-warnings", "all", "-tools", "/usr/bin"),
    *("-hardware", "/usr/share/arduino/hardware", "-hardware", "/usr/share/arduino-builder"),
    *("-fqbn", "arduino:avr:mega:cpu=atmega2560"),
    # Debian's core needs this to compile with Debian's gcc-avr.
    *("-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__"),
]


class Build(NamedTuple):
    program: Path
    shim: Path
    compiler_output: str


def tools_installed() -> bool:
    programs = all(map(shutil.which, ("arduino-builder", "avr-gcc", "cc")))
    return programs and Path("/usr/include/simavr/sim_avr.h").exists()


def build(folder: Path) -> Build:
    """Compile the sketch, as `car firmware` writes it, and the shim, in an empty `folder`."""
    if not tools_installed():
        raise UserError(HOW_TO_INSTALL)
    folder = folder.resolve()
    sketch, objects = write_sketch(folder / "car"), folder / "objects"
    program, shim = folder / "car.bin", folder / "mega.so"
    objects.mkdir()
    output = _run(*_ARDUINO_BUILDER, "-build-path", objects, sketch)
    _run("avr-objcopy", "-I", "ihex", "-O", "binary", objects / "car.ino.hex", program)
    _run("cc", "-O2", "-shared", "-fPIC", Path(__file__).with_name("mega.c"), "-o", shim, "-lsimavr", "-lm")
    return Build(program, shim, output)


def _run(*command: str | Path) -> str:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout}")
    return done.stdout


class _Signals(ctypes.Structure):
    _fields_ = (
        ("analog_v", ctypes.c_double * (ANALOG_INPUTS + len(MULTIPLEXED_PINS))),
        ("ranges_m", ctypes.c_double * SONARS),
        ("turn_rad_s", ctypes.c_double),
        ("supply_v", ctypes.c_double),
        ("ticks", ctypes.c_int * len(WHEELS)),
        ("bumper", ctypes.c_int),
        ("echo_holds_s", ctypes.c_double * SONARS),
    )


class SimulatedMega:
    """A Board that executes the firmware's machine code, cycle by cycle."""

    def __init__(self, built: Build) -> None:
        self._shim = ctypes.CDLL(str(built.shim))
        self._shim.mega_open.restype = ctypes.c_void_p
        self._shim.mega_enable.restype = ctypes.c_double
        program = built.program.read_bytes()
        self._mega = ctypes.c_void_p(self._shim.mega_open(program, len(program)))
        weakref.finalize(self, self._shim.mega_close, self._mega)

    @property
    def duties(self) -> list[float]:
        return [pins.duty for pins in self.motor_pins]

    @property
    def motor_pins(self) -> list[MotorPins]:
        enable, level, mega = self._shim.mega_enable, self._shim.mega_input, self._mega
        return [
            MotorPins(enable(mega, wheel), bool(level(mega, wheel, 0)), bool(level(mega, wheel, 1)))
            for wheel in range(len(WHEELS))
        ]

    def run(self, signals: Signals, received: bytes, seconds: float) -> bytes:
        analog, ranges, ticks = tuple(signals.analog_v), tuple(signals.ranges_m), tuple(signals.ticks)
        if len(analog) == ANALOG_INPUTS:
            analog += (math.nan,) * len(MULTIPLEXED_PINS)
        holds_s = tuple(signals.echo_holds_s)
        pins = _Signals(analog, ranges, signals.turn_rad_s, signals.supply_v, ticks, signals.bumper, holds_s)
        sent = ctypes.create_string_buffer(64 + int(20_000 * seconds))
        count = self._shim.mega_run(
            self._mega, ctypes.byref(pins), received, len(received), sent, ctypes.c_double(seconds)
        )
        if count < 0:
            raise RuntimeError("The simulated microcontroller crashed.")
        return sent.raw[:count]

    def reset(self) -> None:
        self._shim.mega_reset(self._mega)

    def reset_gyro(self) -> None:
        """As a dip in its supply would."""
        self._shim.mega_reset_gyro(self._mega)

    def hang(self) -> None:
        """Trap the processor in an endless loop, with the motors as they are."""
        self._shim.mega_hang(self._mega)
