"""The ros_arduino_bridge driver, against an emulation of that firmware."""

import random
from dataclasses import replace

import numpy as np
import pytest

from olfactbot.hardware.faults import CarFault, Halted

BRIDGE = "ros_arduino_bridge"


def tap(rig):
    """Collect all that reaches the board."""
    heard = bytearray()
    rig.board.received = lambda data: heard.extend(data) or data
    return heard


def test_the_bridge_gets_only_short_lines_in_its_own_units(rig):
    rig = rig(profile=BRIDGE)
    driver, heard = rig.driver(), tap(rig)
    driver.arm()
    driver.drive(np.pi, -np.pi / 2)
    driver.close()
    # Half a turn a second is 660 ticks, or 22 in 1/30 s. Each analog pin is read twice, against crosstalk.
    assert heard == b"m 22 -11\rp 12\ra 0\ra 0\ra 1\ra 1\re\rm 0 0\rm 0 0\r"


def test_the_bridge_does_not_start_again_after_its_own_timeout(rig):
    rig = rig(profile=BRIDGE)
    driver = rig.driver()
    driver.arm()
    driver.drive(3, 3)
    rig.wait(2.1)
    stopped_s = rig.board.powered_s
    with pytest.raises(Halted, match="no command for 2 s"):
        driver.drive(3, 3)
    assert rig.board.powered_s == stopped_s < rig.board.time_s


@pytest.mark.parametrize("count", [lambda ticks: 0, lambda ticks: ticks // 2 % 2], ids=["dead", "half dead"])
def test_the_host_stops_a_bridge_whose_wheel_would_run_away(rig, count):
    rig = rig(profile=BRIDGE)
    rig.board.inputs = lambda signals: replace(signals, ticks=[count(ticks) for ticks in signals.ticks])
    driver = rig.driver()
    driver.arm()
    armed_s = rig.board.time_s
    with pytest.raises(Halted, match="did not turn as driven"):
        for _ in range(30):
            driver.drive(-5, 5)
    rig.wait(1)
    assert rig.board.powered_s - armed_s < 0.8


def test_but_not_one_that_crawls_reverses_or_pivots(rig):
    driver = rig(profile=BRIDGE).driver()
    driver.arm()
    for left, right in [(-12, 12), (12, -12), (0, 0), (-12, 12), (0.2, -0.2), (0, 3), (3, 0)]:
        for _ in range(8):
            driver.drive(left, right)
    assert driver.armed


def test_the_bridge_driver_gets_past_fragments_lost_replies_and_rubbish(rig):
    rig, rng, held = rig(profile=BRIDGE), random.Random(5), bytearray()
    driver = rig.driver()

    def spoil(data):
        rubbish = bytes(rng.randrange(128, 256) for _ in range(rng.randrange(100))) + b"\r\n"
        held.extend(data and rng.choice([data] * 6 + [b"", rubbish + data, b"Invalid Command\r\n"]))
        cut = rng.randrange(len(held) + 2)
        piece, held[:] = bytes(held[:cut]), held[cut:]
        return piece

    rig.board.force(analog_v=[1.25, 2.5] * 4)
    rig.board.sent = spoil
    assert [driver.stand().volts.tolist() for _ in range(50)] == [[1.25, 2.5]] * 50


def test_a_line_that_never_ends_meets_the_deadline(rig):
    rig = rig(profile=BRIDGE)
    driver = rig.driver()
    rig.board.sent = lambda data: b"7" * 200
    with pytest.raises(CarFault, match="has not answered"):
        driver.stand()


def test_the_bridges_timeout_is_stated_before_the_car_is_armed(rig, operator):
    rig = rig(profile="ros_arduino_bridge")
    assert not rig.env().driver.armed
    assert "only 2 s after its last command" in operator.heard[-2]
