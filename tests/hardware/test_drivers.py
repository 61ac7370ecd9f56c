"""Both drivers against virtual cars, over a pseudo-terminal."""

import random
from dataclasses import replace

import numpy as np
import pytest

from olfactbot.hardware import virtual
from olfactbot.hardware.bridge_emulator import EmulatedBridge
from olfactbot.hardware.connection import connect
from olfactbot.hardware.emulator import EmulatedMega
from olfactbot.hardware.faults import CarFault, Halted
from olfactbot.hardware.profile import load_profile
from olfactbot.hardware.protocol import Deframer, Kind, Request, frame
from olfactbot.hardware.radio import Radio

BRIDGE = "ros_arduino_bridge"
both = pytest.mark.parametrize("profile", ["standard", BRIDGE])


def tap(rig):
    """Collect all that reaches the board."""
    heard = bytearray()
    rig.board.received = lambda data: heard.extend(data) or data
    return heard


@both
def test_the_handshake_outlasts_a_slow_bootloader_and_leaves_the_car_disarmed(rig, profile):
    rig = rig(profile=profile)
    rig.board.received = rig.board.sent = lambda data: data * (rig.board.time_s > 3.5)
    driver = rig.driver()
    with pytest.raises(CarFault, match="not armed"):
        driver.drive(1, 1)
    assert rig.board.powered_s is None


@both
def test_the_host_does_not_hold_a_mega_in_its_bootloader(rig, profile, monkeypatch):
    """Reports from before the reset still arrive, and any byte makes the bootloader wait 5 s for the next."""
    monkeypatch.setattr(virtual, "BOOTLOADER_S", 0)
    rig, boots_s = rig(profile=profile), [1.2]

    def received(data):
        if data and rig.board.time_s < boots_s[-1]:
            boots_s.append(rig.board.time_s + 5)
        return data * (rig.board.time_s >= boots_s[-1])

    rig.board.received = received
    rig.board.sent = lambda data: data * (not 0.05 < rig.board.time_s < boots_s[-1])
    assert rig.driver().stand().volts.all() and boots_s == [1.2]


@both
@pytest.mark.parametrize(
    ("words", "message"), [(b"", "It is silent"), (b"$GPGGA,1,2\r\n", r"GPGGA.*another device")]
)
def test_a_wrong_device_is_named_within_the_deadline_and_its_port_released(rig, profile, words, message):
    rig = rig(profile=profile)
    rig.board.sent = lambda data: words
    with pytest.raises(CarFault, match=message):
        rig.driver()
    assert 5 <= rig.car.time_s < 5.5
    rig.port()


def test_our_driver_writes_nothing_to_a_car_with_the_other_firmware(rig):
    rig = rig(EmulatedBridge(load_profile(BRIDGE)))
    heard = tap(rig)
    with pytest.raises(CarFault, match=f'`profile="{BRIDGE}"`'):
        rig.driver()
    assert not heard


def test_another_protocol_version_is_named(rig):
    rig = rig()
    rig.board.sent = lambda data: frame(b"OB\x02 something new")
    with pytest.raises(CarFault, match=r"version 2 .* speaks 1"):
        rig.driver()


def test_a_board_that_cannot_hear_is_named(rig):
    rig = rig()
    rig.board.received = lambda data: b""
    with pytest.raises(CarFault, match="RX pin"):
        rig.driver()


@both
def test_volts_follow_the_profiles_pins(rig, profile):
    pins = [5, 4, 3, 2, 1, 0] if profile == "standard" else [7, 2]
    rig = rig(profile=profile, overrides={"board.gas_pins": pins})
    rig.board.force(analog_v=[0.5 * (pin + 1) for pin in range(8)])
    assert rig.driver().stand().volts == pytest.approx([0.5 * (pin + 1) for pin in pins], abs=0.003)


@pytest.mark.parametrize("hz", [5, 10, 30, 50])
def test_steps_keep_the_control_rate_with_one_command_each(rig, board, hz):
    rig = rig(board, overrides={"car.control_hz": hz})
    driver = rig.driver()
    driver.arm()
    began_s, heard = driver.drive(1, 1).time_s, tap(rig)
    assert [driver.drive(1, 1) for _ in range(2 * hz)][-1].time_s - began_s == pytest.approx(2, abs=0.021)
    assert [Request.unpack(message).kind for message in Deframer().feed(bytes(heard))] == [
        Kind.DRIVE
    ] * 2 * hz


def test_counters_that_wrap_on_the_board_do_not_on_the_host(rig):
    board = EmulatedMega()
    rig = rig(board)
    rig.port().close()
    board._uptime_ms, board._yaw = 2**32 - 1000, 2**32 - 1e6
    rig.board.inputs = lambda signals: replace(signals, turn_rad_s=1)
    driver = rig.driver()
    driver.arm()
    reading = [driver.drive(-10, 10) for _ in range(400)][-1]
    assert reading.ticks == pytest.approx(rig.car.chassis.signals.ticks, abs=50) and reading.ticks[1] > 70_000
    assert (reading.time_s, reading.yaw_rad) == pytest.approx((40, 40), abs=0.1)


def test_on_a_damaged_line_every_reading_is_right_and_the_car_drives_on(rig, board, damage):
    rig, rng = rig(board), random.Random(4)
    driver = rig.driver()

    def spoil(data):
        return rng.choice([data, data, data, data, data, data * 2, data and damage(data, rng), b""])

    rig.board.force(analog_v=[1.25] * 8)
    rig.board.received = rig.board.sent = spoil
    driver.arm()
    readings = [driver.drive(2, 2) for _ in range(60)]
    assert np.array([reading.volts for reading in readings]) == pytest.approx(1.25, abs=0.005)
    speeds = np.diff([each.ticks[0] for each in readings]) / np.diff([each.time_s for each in readings])
    assert speeds[5:] == pytest.approx(2 * rig.profile.ticks_per_rad, rel=0.15)


@pytest.mark.parametrize(("dropout_s", "survives"), [(0.08, True), (0.5, False), (2.5, False)])
def test_with_100_ms_of_latency_a_short_dropout_passes_and_a_long_one_disarms(
    rig, board, dropout_s, survives
):
    rig = rig(Radio(board, latency_s=0.1, loss=0, seed=0))
    driver = rig.driver()
    driver.arm()
    driver.drive(3, 3)
    cut_s = rig.board.time_s
    rig.board.received = rig.board.sent = lambda data: data * (rig.board.time_s > cut_s + dropout_s)
    if survives:
        assert [driver.drive(3, 3) for _ in range(5)][-1].ticks[0] > 600
    else:
        with pytest.raises(Halted, match="link dropped out"):
            driver.drive(3, 3)
        rig.wait(1)
        assert rig.board.powered_s - cut_s <= 0.5


@both
@pytest.mark.parametrize("bootloader_s", [0, 1.5])
def test_a_reboot_is_named_and_the_car_stays_stopped(rig, profile, bootloader_s):
    rig = rig(profile=profile)
    driver = rig.driver()
    driver.arm()
    for _ in range(30):
        driver.drive(5, 5)
    rig.board.reset()
    reset_s = rig.board.time_s
    rig.board.received = rig.board.sent = lambda data: data * (rig.board.time_s >= reset_s + bootloader_s)
    with pytest.raises(CarFault, match=r"restarted.*no longer knows where it is.*supply of their own"):
        driver.drive(5, 5)
    rig.wait(0.1)
    assert not driver.armed and not any(rig.board.duties)
    assert rig.board.powered_s <= reset_s + (0.021 if bootloader_s else 0.3)


def test_a_mast_is_read_through_the_multiplexer_without_upsetting_the_other_inputs(rig, board):
    rig = rig(board, profile="mast")
    rig.board.force(analog_v=[0.4 * (pin + 1) for pin in range(11)])
    reading = rig.driver().rest(0.2)[-1]
    assert reading.volts == pytest.approx([0.4, 0.8, 1.2, 1.6, 2, 2.4, 3.6, 4, 4.4], abs=0.01)
    assert reading.wind_m_s == pytest.approx((0.6, 1.4), abs=0.02)
    assert reading.reference_v == pytest.approx(5, abs=0.03)


def test_the_mast_profile_is_refused_on_a_board_without_the_multiplexer(rig, board):
    with pytest.raises(CarFault, match="pin 38"):
        connect(rig(board).port(), load_profile("mast"))


def test_a_car_with_a_mast_still_serves_as_the_standard_car(rig, board):
    with connect(rig(board, profile="mast").port(), load_profile("standard")) as driver:
        assert driver.rest(0.2)[-1].volts.shape == (6,)
