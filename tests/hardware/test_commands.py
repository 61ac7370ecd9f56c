"""The commands as a user runs them."""

import json
import os
import re
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from olfactbot.hardware.sketch import SKETCH
from olfactbot.tables import read_table

COMMAND = Path(sys.executable).with_name("olfactbot")


@pytest.fixture
def emulator():
    """The port of `car emulate`, and the process, which must end cleanly on Ctrl-C."""
    command = [COMMAND, "car", "emulate", "--fast", "--chamber"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, **pipes, text=True, preexec_fn=heed_ctrl_c) as process:
        yield process.stdout.readline().strip(), process
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0


def serve(rig, arguments, folder, stdin=subprocess.DEVNULL, until=lambda: False):
    """Run a command on the rig's port."""
    command = [COMMAND, *arguments, "--port", rig.car.device]
    with (folder / "out").open("w") as out, (folder / "err").open("w") as err:
        host = subprocess.Popen(command, cwd=folder, stdin=stdin, stdout=out, stderr=err)
    try:
        rig.serve(host, until)
    finally:
        host.kill()
    return host.wait(), (folder / "out").read_text(), (folder / "err").read_text()


def test_firmware_writes_a_sketch_named_after_its_folder_and_keeps_an_edited_one(olfactbot, tmp_path):
    assert json.loads(olfactbot("car", "firmware", "--out", "rover", "--json").stdout) == {
        "sketch": "rover/rover.ino"
    }
    assert len(list((tmp_path / "rover").iterdir())) == len(list(SKETCH.iterdir()))
    (tmp_path / "rover/pins.h").write_text("mine")
    assert olfactbot("car", "firmware", "--out", "rover").returncode == 2
    assert (tmp_path / "rover/pins.h").read_text() == "mine"


def test_the_sketch_compiles_without_warnings_of_its_own_and_never_waits(built):
    assert not re.findall(r"(?m)^.*/(?:car|sketch)/.*warning.*$", built.compiler_output)
    assert not any(re.search(r"\b(delay\w*|pulseIn|flush)\(", file.read_text()) for file in SKETCH.iterdir())


def test_ports_lists_as_json(olfactbot):
    assert isinstance(json.loads(olfactbot("car", "ports", "--json").stdout)["ports"], list)


def test_a_printed_profile_drives_a_search_that_can_be_replayed_and_plotted(rig, olfactbot, tmp_path):
    (tmp_path / "mine.toml").write_text(olfactbot("car", "profile", "two_mq3").stdout)
    rig, walled = rig(profile="two_mq3", scenario="floor"), "tolerances.overstep_m=100"
    status, out, err = serve(
        rig,
        ["search", "floor", "--car", "mine.toml", "--set", walled, "--out", "run", "--json"],
        tmp_path,
    )
    assert status == 0, err
    result = json.loads(out)
    assert (result["outcome"], result["error_m"], result["collisions"]) == ("declared", None, 0)
    assert result["declared_m"] == pytest.approx(rig.car.chassis.world.layout.goals_m[0], abs=0.5)
    replayed = json.loads(olfactbot("car", "replay", "run", "--json").stdout)
    assert (replayed["declared_m"], replayed["differs_from_s"]) == (result["declared_m"], None)


def test_a_killed_search_stops_the_car_and_leaves_a_log_to_plot(rig, olfactbot, tmp_path):
    rig = rig()
    serve(rig, ["search", "--out", "run"], tmp_path, until=lambda: rig.car.chassis.world.time_s > 3)
    driven_s, killed_s = rig.car.chassis.world.time_s, rig.board.time_s
    rig.wait(1)
    assert rig.board.powered_s - killed_s <= 0.5
    assert driven_s - float((tmp_path / "run/trajectory.csv").read_text().splitlines()[-1].split(",")[0]) < 1
    assert olfactbot("car", "plot", "run").returncode == 0 and (tmp_path / "run/search.png").exists()


def test_check_fails_a_car_that_is_not_as_its_profile_says(rig, tmp_path):
    status, out, _ = serve(rig(profile="two_mq3"), ["car", "check", "--json"], tmp_path)
    verdicts = {found["part"]: found["verdict"] for found in json.loads(out)["findings"]}
    assert (status, verdicts["left_mp4"], verdicts["gyro"], verdicts["wheels"]) == (
        1,
        "failed",
        "failed",
        "skipped",
    )


def test_drive_obeys_a_key_typed_at_a_terminal(rig, tmp_path):
    rig, (keys, terminal) = rig(), os.openpty()

    def type_a_key():
        if rig.car.bytes_received:
            os.write(keys, b"q" if rig.car.chassis.world.time_s > 1 else b"w")

    assert serve(rig, ["car", "drive"], tmp_path, terminal, until=type_a_key)[0] == 0
    world = rig.car.chassis.world
    assert world.layout.start.to_car(*world.robots[0].body.pose[:2])[0] > 0.15 and not any(rig.board.duties)
    os.close(keys)
    os.close(terminal)


def test_emulate_prints_its_port_first_and_serves_one_program_after_another(emulator, olfactbot, tmp_path):
    (port, chamber), pipe = emulator, subprocess.PIPE
    assert json.loads(olfactbot("car", "check", "--port", port, "--json").stdout)["passed"]
    command = [COMMAND, "car", "record", "--port", port, "--gas", "ethanol", "--gas", "CH4", "--out", "t.csv"]
    with subprocess.Popen(command, cwd=tmp_path, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as record:
        next(line for line in record.stderr if "next exposure" in line)
        print(300, file=chamber.stdin, flush=True)
        out, err = record.communicate("1,5 2\nnan 1\n5\n300 ppm 0.0 ppm\n\n7 7\n")
    assert "--target ethanol_ppm --target methane_ppm" in out and err.count("was not recorded") == 3
    last = read_table(tmp_path / "t.csv").numbers(["ethanol_ppm", "methane_ppm", "left_tgs2620_response"])[-1]
    # The TGS2620's R0 is its resistance in 300 ppm of ethanol, and in clean air it has 21 times that.
    assert last == pytest.approx([300, 0, 21], rel=0.06)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["search", "--port", "absent"], "There is no port absent"),
        (["search", "--port", "absent", "--video"], "Leave them out"),
        (["car", "record", "--port", "absent", "--out", "t.xlsx"], ".csv"),
        (["car", "drive", "--port", "absent"], "terminal"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_nothing_behind(olfactbot, tmp_path, arguments, words):
    done = olfactbot(*arguments, stdin=subprocess.DEVNULL)
    assert (done.returncode, done.stderr.count("\n"), list(tmp_path.iterdir())) == (2, 1, [])
    assert words in done.stderr
