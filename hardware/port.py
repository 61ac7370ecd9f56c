"""Finding and opening a serial port, with every way that it fails put into words."""

import errno
import shutil
import sys
import time
from typing import NamedTuple

import serial
from serial.tools import list_ports
from serial.urlhandler import protocol_socket

from olfactbot.hardware.faults import CarFault

READ_TIMEOUT_S, WRITE_TIMEOUT_S = 0.025, 0.2
BACKLOG_BYTES = 1 << 16
MAKERS = {0x2341: "Arduino", 0x2A03: "Arduino", 0x1A86: "CH340", 0x0403: "FTDI", 0x10C4: "CP210x"}

# An unplugged port raises SerialException, which is an OSError, or a bare OSError, or termios.error.
if sys.platform == "win32":
    PORT_ERRORS: tuple[type[Exception], ...] = (OSError,)
else:
    import termios

    PORT_ERRORS = (OSError, termios.error)


class PortInfo(NamedTuple):
    device: str
    identity: str | None
    """usb:VENDOR:PRODUCT[:SERIAL], which outlasts unplugging as the device's name may not."""
    description: str
    likely_car: bool


def find_ports() -> list[PortInfo]:
    ports = []
    for port in sorted(list_ports.comports(), key=lambda port: port.device):
        identity = None
        if port.vid is not None:
            identity = f"usb:{port.vid:04x}:{port.pid:04x}:{port.serial_number or ''}".rstrip(":")
        ports.append(PortInfo(port.device, identity, port.description, port.vid in MAKERS))
    return ports


def resolve(name: str) -> str:
    """The device that `auto` or a USB identity stands for today. Devices and URLs stand for themselves."""
    if name == "auto":
        matches = [port for port in find_ports() if port.likely_car]
    elif name.lower().startswith("usb:"):
        matches = [
            port for port in find_ports() if f"{port.identity}:".lower().startswith(f"{name.lower()}:")
        ]
    else:
        return name
    if len(matches) > 1:
        devices = " and ".join(port.device for port in matches)
        raise CarFault(f"{devices} could each be the car. Choose one with `port`; see `olfactbot car ports`.")
    if not matches:
        raise CarFault(f"No {'Arduino' if name == 'auto' else name} is plugged in. {missing_port_advice()}")
    return matches[0].device


def missing_port_advice() -> str:
    advice = "Check the cable (some only charge), and see `olfactbot car ports`."
    if shutil.which("brltty"):
        advice += (
            " brltty is installed, and takes some boards' ports for a braille display's: unless you need it, "
            "`sudo apt remove brltty` and plug the board in again."
        )
    return advice


class Port:
    """A serial line on which no call waits for long."""

    def __init__(self, name: str, baud: int) -> None:
        self.name, self.baud = resolve(name), baud
        # pyserial refuses a write timeout for RFC 2217, whose socket has one of its own.
        write_timeout_s = None if self.name.lower().startswith("rfc2217:") else WRITE_TIMEOUT_S
        try:
            self._serial = serial.serial_for_url(
                self.name, baud, timeout=READ_TIMEOUT_S, write_timeout=write_timeout_s, exclusive=True
            )
        except Exception as error:  # Each kind of URL passes on what its own parser raises.
            raise CarFault(_why_not_opened(self.name, error)) from error

    def time_s(self) -> float:
        """The clock that deadlines on this line go by."""
        return time.monotonic()

    def read(self, wanted: int = 1) -> bytes:
        """All that has arrived, after a moment's wait if that is under `wanted` bytes."""
        try:
            data = self._serial.read(max(wanted, self._serial.in_waiting))
            return data + self._backlog() if isinstance(self._serial, protocol_socket.Serial) else data
        except PORT_ERRORS as error:
            raise self._lost(error) from error

    def write(self, data: bytes) -> None:
        try:
            self._serial.write(data)
        except PORT_ERRORS as error:
            raise self._lost(error) from error

    def close(self) -> None:
        self._serial.close()

    def _backlog(self) -> bytes:
        """A socket's `in_waiting` is only 0 or 1, however much has arrived."""
        self._serial.timeout = 0
        try:
            return self._serial.read(BACKLOG_BYTES)
        finally:
            self._serial.timeout = READ_TIMEOUT_S

    def _lost(self, error: Exception) -> CarFault:
        return CarFault(
            f"The link to {self.name} is lost ({error}). Check the cable or radio, and start again. A USB "
            "port may come back under another name; the identity that `olfactbot car ports` shows for it "
            "stays the same."
        )


def _why_not_opened(name: str, error: Exception) -> str:
    code = getattr(error, "errno", None)
    if code == errno.ENOENT:
        return f"There is no port {name}. {missing_port_advice()}"
    if code == errno.EACCES:
        return (
            f"You lack permission to open {name}. Join the group that owns it, usually with "
            "`sudo usermod -aG dialout $USER`, then log out and in again."
        )
    if code in (errno.EBUSY, errno.EAGAIN):
        return (
            f"{name} is busy. Close what holds it, such as the Arduino IDE's serial monitor or another "
            f"olfactbot; `fuser -v {name}` names the program."
        )
    return (
        f"Cannot open {name} as a serial port ({error}). Give `port` a device from `olfactbot car ports`, "
        "or a URL such as socket://HOST:PORT whose far end is on."
    )
