"""The motors stop within 500 ms of simulated time, whatever goes wrong, and stay stopped."""

import math
import signal
import subprocess
import sys

import pytest

from olfactbot.errors import UserError
from olfactbot.hardware.faults import CarFault, Halted
from olfactbot.messages import Command

AHEAD = Command(0.25, 0.2)


def under_way(rig):
    env = rig.env()
    for _ in range(5):
        env.drive(AHEAD)
    assert all(rig.board.duties)
    return env, rig.board.time_s


def stop_time_s(rig, since_s):
    rig.wait(1.5)
    return round(rig.board.powered_s - since_s, 6)


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_an_exception_stops_the_motors(rig, board, error):
    rig = rig(board)
    env, since_s = under_way(rig)
    with pytest.raises(error), env:
        raise error
    assert stop_time_s(rig, since_s) <= 0.04


def test_a_hung_controller_stops_the_motors_and_waking_does_not_start_them(rig, board):
    rig = rig(board)
    env, since_s = under_way(rig)
    rig.wait(1)
    with pytest.raises(Halted, match="no command for 380 ms"):
        env.drive(AHEAD)
    with pytest.raises(CarFault, match="not armed"):
        env.driver.drive(1, 1)
    assert stop_time_s(rig, since_s) <= 0.4


def test_a_pulled_cable_stops_the_motors(rig, board):
    rig = rig(board)
    env, since_s = under_way(rig)
    rig.board.cut_line()
    with pytest.raises(CarFault, match="has not answered"):
        env.drive(AHEAD)
    rig.board.mend()
    assert stop_time_s(rig, since_s) <= 0.4


def test_the_watchdog_stops_the_motors_of_hung_firmware_and_it_boots_cleanly(rig, firmware):
    rig = rig(firmware)
    env, since_s = under_way(rig)
    firmware.hang()
    with pytest.raises(CarFault, match="watchdog reset it"):
        env.drive(AHEAD)
    assert stop_time_s(rig, since_s) <= 0.16
    env.close()
    rig.car.listen()
    under_way(rig)


def test_only_a_person_arms_the_car_again_after_a_bump(rig, board, operator):
    rig = rig(board)
    env, since_s = under_way(rig)

    def clear_the_way():
        assert stop_time_s(rig, since_s) <= 0.02
        rig.board.mend()
        rig.wait(20)
        return True

    operator.answers["bumper was hit"] = clear_the_way
    rig.board.force(bumper=True)
    for _ in range(10):
        seen = env.drive(AHEAD)
    assert all(rig.board.duties) and env.collisions == 1
    assert seen.time_s < 2
    assert seen.pose == pytest.approx(rig.car.chassis.robot.body.pose, abs=0.03)


@pytest.mark.parametrize("bad", [math.nan, math.inf])
def test_a_command_that_is_no_number_stops_the_car(rig, bad):
    first, second = rig(), rig()
    env, since_s = under_way(first)
    with pytest.raises(UserError, match="finite"):
        env.drive(Command(0.1, bad))
    assert stop_time_s(first, since_s) <= 0.04
    env, since_s = under_way(second)
    with pytest.raises(CarFault, match="rad/s"):
        env.driver.drive(bad, 1)
    assert stop_time_s(second, since_s) <= 0.04


@pytest.mark.parametrize("profile", ["standard", "ros_arduino_bridge"])
def test_the_driver_slows_a_command_over_the_limit_and_keeps_its_curve(rig, profile):
    rig = rig(profile=profile)
    driver = rig.driver()
    driver.arm()
    readings = [driver.drive(2e300, -1e300) for _ in range(20)]
    first, last = readings[10], readings[-1]
    speeds = [
        (b - a) / (last.time_s - first.time_s) for a, b in zip(first.side_ticks, last.side_ticks, strict=True)
    ]
    limit = rig.profile.limit_ticks_s
    assert speeds == pytest.approx([limit, -limit / 2], rel=0.02)


HOST = """
import signal, sys
from olfactbot.hardware.connection import connect
from olfactbot.hardware.profile import load_profile

# Tests that run in the background or under nohup would pass these on as ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
for number in (signal.SIGHUP, signal.SIGTSTP):
    signal.signal(number, signal.SIG_DFL)

driver = connect(sys.argv[1], load_profile(sys.argv[2]))
driver.arm()
while True:
    driver.drive(1, 1)
"""


def stop_time_after_signal_s(rig, profile, number):
    with subprocess.Popen(
        [sys.executable, "-c", HOST, rig.car.device, profile], stderr=subprocess.PIPE
    ) as host:
        try:
            rig.serve(host, until=lambda: all(rig.board.duties))
            assert host.poll() is None, host.stderr.read()
            host.send_signal(number)
            since_s = rig.board.time_s
            rig.serve(host, until=lambda: rig.board.time_s > since_s + 3)
        finally:
            host.kill()
    return stop_time_s(rig, since_s)


@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_ending_the_host_process_stops_the_motors(rig, firmware, name):
    assert stop_time_after_signal_s(rig(firmware), "standard", signal.Signals[name]) <= 0.5


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGTSTP"])
def test_the_bridge_driver_stops_the_car_on_every_exit_that_it_can_catch(rig, name):
    profile = "ros_arduino_bridge"
    assert stop_time_after_signal_s(rig(profile=profile), profile, signal.Signals[name]) <= 0.2
