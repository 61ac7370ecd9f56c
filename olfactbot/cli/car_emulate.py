"""`olfactbot car emulate`."""

import io
import shlex
import sys
import threading
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Annotated

import typer

from olfactbot.cli.car_console import ProfileOverScenario, parse_levels, require_posix
from olfactbot.cli.console import Overrides, ScenarioName, Seed, note
from olfactbot.errors import UserError

if TYPE_CHECKING:
    from olfactbot.hardware.chamber import Chamber

app = typer.Typer()


@app.command(epilog="Example: olfactbot car emulate floor --car two_mq3 --fast")
def emulate(
    scenario: ScenarioName = "breeze",
    car: ProfileOverScenario = None,
    seed: Seed = 0,
    overrides: Overrides = None,
    latency_ms: Annotated[
        int, typer.Option(min=0, max=2000, metavar="N", help="Delay the link, each way.")
    ] = 0,
    loss_pct: Annotated[
        int, typer.Option(min=0, max=100, metavar="N", help="Drop this share of its frames.")
    ] = 0,
    fast: Annotated[
        bool, typer.Option("--fast", help="Run as fast as the host keeps up, not in real time.")
    ] = False,
    in_chamber: Annotated[
        bool, typer.Option("--chamber", help="To try `car record`: fill the air with each ppm typed here.")
    ] = False,
) -> None:
    """Run a virtual car on a serial port, until Ctrl-C.

    The port is the first line printed. Each program that opens it finds the car at its start, in clean air;
    the gas is released when the wheels first turn.
    """
    require_posix("emulate")
    from olfactbot.hardware.chamber import Chamber
    from olfactbot.hardware.chassis import Chassis
    from olfactbot.hardware.profile import equip
    from olfactbot.hardware.radio import Radio
    from olfactbot.hardware.virtual import VirtualCar, emulated_board
    from olfactbot.scenarios.loading import parse_overrides

    loaded, profile = equip(scenario, car, parse_overrides(overrides))
    if fast and profile.board.firmware != "olfactbot":
        raise UserError("ros_arduino_bridge has no clock for the host to follow. Leave out --fast.")
    board = Radio(emulated_board(profile), latency_ms / 1000, loss_pct / 100, seed)
    with closing(VirtualCar(board, Chassis(loaded, profile, seed))) as virtual, suppress(KeyboardInterrupt):
        print(virtual.device, flush=True)
        options, chamber = ["--port", virtual.device, *(["--car", car] if car else [])], Chamber(loaded)
        if in_chamber:
            threading.Thread(target=_fill_as_typed, args=[chamber], daemon=True).start()
            command = ["car", "record", *options, "--gas", loaded.search.gas, "--out", "exposures.csv"]
        else:
            command = ["search", scenario, "--seed", str(seed), *options]
            command += [word for override in overrides or () for word in ("--set", override)]
        note(f"In another terminal, try: olfactbot {shlex.join(command)}")
        for connected in virtual.serve(profile.car.step_s if fast else 0):
            world = virtual.chassis.world
            if in_chamber:
                chamber.enclose(world)
            places = ["The car is at ({:.2f}, {:.2f})".format(*virtual.chassis.robot.body.pose)]
            places += ["a source is at ({:.2f}, {:.2f})".format(*goal_m) for goal_m in world.layout.goals_m]
            note(f"The port was {'opened' if connected else 'closed'}. {'; '.join(places)}.")


def _fill_as_typed(chamber: "Chamber") -> None:
    # Unbuffered, since Python cannot exit cleanly while a thread holds a buffer's lock.
    for line in io.FileIO(sys.stdin.fileno(), closefd=False):
        if levels := parse_levels(line.decode(errors="replace"), 1):
            chamber.ppm = levels[0]
        note(f"The chamber holds {chamber.ppm:g} ppm.")
