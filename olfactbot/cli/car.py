"""`olfactbot car`: setting a car up, checking it and driving it."""

import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from olfactbot.cli import car_emulate, car_record, car_replay
from olfactbot.cli.car_console import CAR_HELP, PortName, ProfileName, attended, require_posix
from olfactbot.cli.console import Json, Overwrite, note, print_json, print_table
from olfactbot.errors import UserError

app = typer.Typer(help="Set up, check and drive a real car.", no_args_is_help=True)


@app.command(epilog="Example: olfactbot car firmware --out my_sketch")
def firmware(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The sketch's folder.")] = Path("olfactbot_car"),
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Write the sketch for an Arduino Mega 2560."""
    from olfactbot.hardware.sketch import write_sketch

    sketch = write_sketch(out, overwrite)
    if json:
        print_json({"sketch": str(sketch)})
    else:
        print(f"Wrote {sketch}. Open it in the Arduino IDE, compare pins.h with your wiring, and upload it.")


@app.command(epilog="Example: olfactbot car profile two_mq3 > my_car.toml")
def profile(
    name: Annotated[str, typer.Argument(metavar="[PROFILE]", help=CAR_HELP)] = "standard", json: Json = False
) -> None:
    """Print a car profile to start from.

    With --json, every key is shown.
    """
    from olfactbot.hardware.profile import load_profile, profile_path

    checked = load_profile(name)
    if json:
        print_json(checked.model_dump(mode="json"))
    else:
        print(profile_path(name).read_text(encoding="utf-8-sig"), end="")


@app.command(epilog="Example: olfactbot car ports")
def ports(json: Json = False) -> None:
    """List the serial ports, without opening any."""
    from olfactbot.hardware.port import find_ports, missing_port_advice

    found = find_ports()
    if json:
        print_json({"ports": [port._asdict() for port in found]})
    elif found:
        rows = [(device, identity or "", about, "yes" * likely) for device, identity, about, likely in found]
        print_table(("port", "USB identity, also for --port", "description", "likely the car"), rows)
    if not any(port.likely_car for port in found):
        note(
            f"No Arduino is plugged in. {missing_port_advice()} `olfactbot car emulate` makes a virtual car."
        )


@app.command(epilog="Example: olfactbot car check --car my_car.toml")
def check(
    port: PortName = "auto",
    car: ProfileName = "standard",
    yes: Annotated[
        bool,
        typer.Option("--yes", "-y", help="Turn the wheels, and move the car a little, without asking first."),
    ] = False,
    measure: Annotated[
        bool, typer.Option("--measure", help="Skip the wheel test; drive 1 m and turn a circle, unasked.")
    ] = False,
    json: Json = False,
) -> None:
    """Test each sensor, then, if you agree, the wheels, their size and their skid.

    Says how to mend what fails, and then exits with status 1.
    """
    from olfactbot.hardware.measuring import Measurer
    from olfactbot.hardware.sensor_check import Finding, check_sensors
    from olfactbot.hardware.wheel_check import check_wheels

    findings: list[Finding] = []

    def moving_checks() -> Iterator[Finding]:
        # The wheel test turns the car, so only a person can aim it at clear floor afterwards.
        if not measure:
            yield from check_wheels(driver, operator, yes)
        elif driver.CAUTION:
            operator.tell(driver.CAUTION)
        if all(found.verdict == "ok" for found in findings if "wheel" in found.part):
            yield from measurer.measure(measure)

    with attended(port, car) as (driver, operator):
        measurer = Measurer(driver, operator)
        for found in chain(check_sensors(driver, operator), moving_checks()):
            findings.append(found)
            operator.show("")
            if not json:
                print(f"{found.verdict:8} {found.part:22} {found.detail}", flush=True)
    passed = all(found.verdict != "failed" for found in findings)
    if json:
        listed = [found._asdict() for found in findings]
        print_json({"passed": passed, "findings": listed, "measured": measurer.values})
    elif measurer.values:
        print(f"\nTo search for longer, set these in the car's profile:\n\n{measurer.toml()}", end="")
    raise typer.Exit(0 if passed else 1)


@app.command(epilog="Example: olfactbot car drive --car my_car.toml")
def drive(port: PortName = "auto", car: ProfileName = "standard") -> None:
    """Drive with W, A, S, D or the arrow keys."""
    require_posix("drive")
    from olfactbot.hardware.teleop import HELP, drive_by_keys, keyboard

    if not sys.stdin.isatty():
        raise UserError("`car drive` reads the keyboard. Run it in a terminal; over ssh, pass -t.")
    with attended(port, car) as (driver, operator), keyboard(sys.stdin.fileno()) as last_key:
        operator.tell(f"{driver.CAUTION}\n{HELP}" if driver.CAUTION else HELP)
        drive_by_keys(driver, last_key, operator)


for commands in (car_record, car_emulate, car_replay):
    app.add_typer(commands.app)
