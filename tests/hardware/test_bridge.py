"""The ros_arduino_bridge driver, against an emulation of that firmware."""

import math
import random
from dataclasses import replace

import numpy as np
import pytest

from olfactbot.hardware.board import motor_pins
from olfactbot.hardware.bridge_emulator import EmulatedBridge
from olfactbot.hardware.bridge_wiring import check_wiring
from olfactbot.hardware.emulator import EmulatedMega
from olfactbot.hardware.faults import CarFault, Halted
from olfactbot.hardware.profile import equip, load_profile, profile_path
from olfactbot.hardware.radio import Radio
from olfactbot.hardware.sensor_check import check_sensors
from olfactbot.hardware.wheel_check import check_wheels
from olfactbot.messages import Command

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
    assert heard == b"m 22 -11\rp 11\ra 0\ra 0\ra 1\ra 1\re\rm 0 0\rm 0 0\r"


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


class Track:
    """Notes the left wheel's true travel, and the motors' power, at every step from now on."""

    def __init__(self, rig):
        self._rig, self._motors, self.places_m, self.powers = rig, rig.board.motors, [], []
        rig.board.motors = self._note

    def _note(self, duties):
        rig = self._rig
        self.places_m.append(metres(rig, rig.car.chassis.signals.ticks[0]))
        self.powers.append(max(map(abs, duties)))
        return self._motors(duties)

    @property
    def run_m(self):
        return np.abs(np.diff(self.places_m)).sum()

    @property
    def speeds_m_s(self):
        return np.abs(np.diff(self.places_m)) / 0.02


def metres(rig, ticks):
    return ticks / rig.profile.ticks_per_rad * rig.profile.car.wheel_radius_m


def spin(driver, speed_m_s, steps):
    """On the spot, so that no wall gets in the way."""
    rad_s = speed_m_s / driver.profile.car.wheel_radius_m
    return [driver.drive(-rad_s, rad_s) for _ in range(steps)]


def spinning(rig, speed_m_s, steps=10):
    driver = rig.driver()
    driver.arm()
    spin(driver, speed_m_s, steps)
    return driver


def cut_sonars(rig):
    rig.board.force(ranges_m=[math.nan] * 5)


def load_motors(rig, lag_s, friction):
    """Make the car heavier and stiffer than the emulated one."""
    felt = np.zeros(4)

    def motors(duties):
        pull = np.sign(duties) * np.maximum(np.abs(duties) - friction, 0)
        felt[:] += (pull - felt) * (1 - math.exp(-0.02 / lag_s))
        return felt.tolist()

    rig.board.motors = motors


def problems(findings):
    return {found.part: f"{found.verdict}: {found.detail}" for found in findings if found.verdict != "ok"}


def bare_firmware(rig, ticks_per_turn, speed_m_s, seconds):
    """Spin with no driver's help."""
    rig = rig(profile=BRIDGE, overrides={"car.ticks_per_turn": ticks_per_turn})
    port, ticks = rig.port(), round(speed_m_s / metres(rig, 1) / 30)
    rig.wait(1)
    track = Track(rig)
    for _ in range(round(seconds * 10)):
        port.write(f"m {-ticks} {ticks}\r".encode())
        rig.wait(0.1)
    return rig, port, track


def test_the_emulator_ends_a_blocked_ping_at_full_power_as_the_real_firmware_does(rig):
    rig, port, track = bare_firmware(rig, 1320, 0.25, 2)
    cut_sonars(rig)
    port.write(b"p 11\r")
    rig.wait(0.9)
    assert max(track.powers) < 0.35
    rig.wait(0.6)
    # The real firmware, in simavr, reached 0.81 m/s.
    assert max(track.powers) == 1 and track.speeds_m_s.max() == pytest.approx(0.81, abs=0.1)


@pytest.mark.parametrize(("ticks_per_turn", "speed_m_s", "share"), [(330, 0.15, 0.58), (100, 0.1, 0)])
def test_the_emulators_loop_ignores_small_errors_as_the_real_one_does(rig, ticks_per_turn, speed_m_s, share):
    *_, track = bare_firmware(rig, ticks_per_turn, speed_m_s, 1.5)
    assert track.run_m / (1.5 * speed_m_s) == pytest.approx(share, rel=0.2)


@pytest.mark.parametrize(("latency_s", "stops_lost"), [(0, 0), (0, 2), (0.06, 0)])
def test_a_sonar_that_falls_silent_stops_the_car_with_no_surge(rig, latency_s, stops_lost):
    rig = rig(Radio(EmulatedBridge(load_profile(BRIDGE)), latency_s, 0, 0), profile=BRIDGE)
    driver, lost = spinning(rig, 0.25), iter(range(1, stops_lost + 1))
    track = Track(rig)
    cut_sonars(rig)
    rig.board.received = lambda data: b"" if data == b"m 0 0\r" and next(lost, 0) else data
    with pytest.raises(Halted, match="sonar on pin 11 fell silent"):
        spin(driver, 0.25, 2)
    rig.wait(1)
    assert max(track.powers) < 0.3 and track.run_m < 0.35 and not any(rig.board.duties)


def test_a_search_ends_on_a_dead_sonar_and_names_it(rig):
    rig = rig(profile=BRIDGE)
    env = rig.env()
    for _ in range(5):
        env.drive(Command(0.1))
    track = Track(rig)
    cut_sonars(rig)
    with pytest.raises(CarFault, match="sonar on pin 11 fell silent"):
        env.drive(Command(0.1))
    assert max(track.powers) < 0.2 and not any(rig.board.duties)


def test_a_sonar_that_answers_again_is_used_again(rig):
    rig = rig(profile=BRIDGE)
    cut_sonars(rig)
    driver = rig.driver()
    assert np.isnan(driver.stand().ranges_m).all()
    rig.board.force(ranges_m=[0.5] * 5)
    for _ in range(50):
        driver.stand()
    driver.arm()
    rig.board.force(ranges_m=[0.7] * 5)
    assert spin(driver, 0.1, 1)[0].ranges_m == pytest.approx([0.7])


def test_a_ping_that_is_only_lost_does_not_halt_the_car(rig):
    rig = rig(profile=BRIDGE)
    driver = spinning(rig, 0.25)
    rig.board.received = lambda data: b"" if data.startswith(b"p") else data
    assert np.isnan(spin(driver, 0.25, 1)[0].ranges_m).all()
    rig.board.mend()
    assert not np.isnan(spin(driver, 0.25, 5)[0].ranges_m).any()


def test_car_check_names_a_missing_sonar_and_tests_the_wheels_gently(rig, operator):
    rig = rig(profile=BRIDGE)
    cut_sonars(rig)
    driver, track = rig.driver(), Track(rig)
    found = problems([*check_sensors(driver, operator), *check_wheels(driver, operator, confirmed=True)])
    assert "does not answer" in found.pop("range finder at 0°") and found.keys() <= {"link", "warm-up"}
    assert 0.1 < max(track.powers) < 0.25


def test_car_check_does_not_blame_a_wheel_for_a_sonar_that_fails_meanwhile(rig, operator):
    rig = rig(profile=BRIDGE)
    driver = rig.driver()
    rig.board.motors = lambda duties: (any(duties) and cut_sonars(rig)) or duties
    (found,) = check_wheels(driver, operator, confirmed=True)
    assert found.verdict == "failed" and "sonar on pin 11" in found.detail


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"board.sonar_pins": [5]}, "pin 5, .* the motors"),
        ({"board.sonar_pins": [2]}, "pin 2, .* the encoders"),
        ({"board.sonar_pins": [1]}, "pin 1, .* the serial link"),
        ({"board.sonar_pins": [15]}, "the gas sensor on A1"),
        ({"board.sonar_pins": [4, 4], "car.range_finders.angles_deg": [30, -30]}, "another sonar"),
        ({"board.gas_pins": [0, 4]}, "A4, .* the encoders"),
        ({"car.ticks_per_turn": 20}, "under 0.38 m/s.*at least 61"),
    ],
)
def test_a_car_that_cannot_be_driven_safely_is_refused_before_any_command(rig, overrides, message):
    rig = rig(profile=BRIDGE, overrides=overrides)
    heard = tap(rig)
    with pytest.raises(CarFault, match=message):
        rig.driver()
    assert not heard


def test_a_profile_saved_with_the_sonar_on_pin_12_opens_but_does_not_drive(rig, tmp_path):
    saved = tmp_path / "mine.toml"
    saved.write_text(profile_path(BRIDGE).read_text().replace("[11]", "[12]"))
    assert load_profile(saved).board.sonar_pins == (12,)
    with pytest.raises(CarFault, match=r"pin 12, .* the motors.*4, 7, 8 or 11"):
        rig(profile=saved).driver()


@pytest.mark.parametrize("ticks_per_turn", [100, 330, 1320, 6000])
@pytest.mark.parametrize("speed_m_s", [0.015, 0.1, 0.25])
def test_any_encoder_gives_the_speed_that_was_asked(rig, ticks_per_turn, speed_m_s):
    rig = rig(profile=BRIDGE, overrides={"car.ticks_per_turn": ticks_per_turn})
    first, *_, last = spin(spinning(rig, speed_m_s, 15), speed_m_s, 25)
    reached_m_s = metres(rig, last.ticks[1] - first.ticks[1]) / (last.time_s - first.time_s)
    # Of one tick a frame, the firmware's smallest speed.
    assert reached_m_s == pytest.approx(speed_m_s, rel=0.03, abs=0.15 * metres(rig, 30))


@pytest.mark.parametrize("ticks_per_turn", [100, 330])
def test_car_check_passes_coarse_encoders(rig, operator, ticks_per_turn):
    driver = rig(profile=BRIDGE, overrides={"car.ticks_per_turn": ticks_per_turn}).driver()
    assert [found.verdict for found in check_wheels(driver, operator, confirmed=True)] == ["ok", "ok"]


@pytest.mark.parametrize("ticks_per_turn", [100, 1320])
@pytest.mark.parametrize("wiring", [0, -1], ids=["dead", "reversed"])
@pytest.mark.parametrize(("speed_m_s", "sound_steps"), [(0.005, 0), (0.03, 0), (0.03, 10), (0.25, 10)])
def test_a_wheel_with_a_bad_encoder_does_not_run_far(rig, ticks_per_turn, wiring, speed_m_s, sound_steps):
    rig = rig(profile=BRIDGE, overrides={"car.ticks_per_turn": ticks_per_turn})
    driver = spinning(rig, speed_m_s, sound_steps)
    track, last = Track(rig), rig.car.chassis.signals.ticks[0]
    rig.board.inputs = lambda signals: replace(
        signals, ticks=[last + wiring * (signals.ticks[0] - last), *signals.ticks[1:]]
    )
    with pytest.raises(Halted, match="did not turn as driven"):
        spin(driver, speed_m_s, 40)
    rig.wait(0.5)
    assert track.run_m < 0.55


@pytest.mark.parametrize(
    ("motors", "counts", "words"),
    [
        ((0, 1), (1, -1), "counted backwards"),
        ((0, 1), (1, 0), "counted nothing"),
        ((1, 0), (1, 1), "swap left and right"),
    ],
)
def test_car_check_diagnoses_a_miswired_wheel(rig, operator, motors, counts, words):
    rig = rig(profile=BRIDGE)
    rig.board.motors = lambda duties: [duties[side] for side in motors] * 2
    rig.board.inputs = lambda signals: replace(signals, ticks=np.multiply(signals.ticks[:2], counts).tolist())
    assert words in problems(check_wheels(rig.driver(), operator, confirmed=True))["front right wheel"]


@pytest.mark.parametrize("seed", range(8))
def test_sound_cars_of_any_weight_and_stiffness_are_never_halted(rig, seed):
    rng = random.Random(seed)
    overrides = {
        "car.ticks_per_turn": rng.choice([100, 330, 1320, 4000]),
        "car.control_hz": rng.choice([5, 10]),
    }
    rig = rig(profile=BRIDGE, overrides=overrides)
    load_motors(rig, lag_s=rng.uniform(0.01, 0.2), friction=rng.uniform(0, 0.3))
    driver = rig.driver()
    driver.arm()
    for _ in range(20):
        left, right = (rng.choice([0, 0.1, 0.5, 2, 6, 10]) * rng.choice([-1, 1]) for _ in range(2))
        for _ in range(rng.choice([1, 2, 8])):
            driver.drive(left, right)
    driver.drive(0, 0)
    stopped_s = rig.board.powered_s
    spin(driver, 0, 10)
    assert driver.armed and rig.board.powered_s == stopped_s


def test_car_check_tells_of_wheels_that_coast_and_does_not_blame_their_encoders(rig, operator):
    rig, rolling = rig(profile=BRIDGE), np.zeros(4)

    def coast(duties):
        rolling[:] = duties if any(duties) else 0.99 * rolling
        return rolling.tolist()

    rig.board.motors = coast
    found = problems(check_wheels(rig.driver(), operator, confirmed=True))
    assert found.keys() == {"left brake", "right brake"} and "coast" in found["left brake"]


def test_the_stock_bridge_brakes_its_l298(rig):
    rig = rig(profile=BRIDGE)
    driver, body = rig.driver(), rig.car.chassis.robot.body
    driver.arm()
    for _ in range(10):
        driver.drive(6, 6)
    stopped_m = body.pose[:2]
    driver.stop()
    rig.wait(1)
    # Friction alone would take 5 cm or more.
    assert rig.car.chassis.parts.motors.h_bridge == "L298" and body.pose.distance_to(stopped_m) < 0.02


@pytest.mark.parametrize("make", [EmulatedMega, lambda: EmulatedBridge(load_profile(BRIDGE))])
def test_a_radio_leaves_the_motors_wired_as_they_were(make):
    board = make()
    assert motor_pins(Radio(board, 0.1, 0, 0)) == board.motor_pins


def test_other_wiring_frees_some_pins_and_takes_others(rig):
    moved = {"board.sonar_pins": [12], "board.gas_pins": [4, 5]}
    with pytest.raises(CarFault, match=r"board\.reserved_pins"):
        check_wiring(equip("floor", BRIDGE, moved)[1])
    with pytest.raises(CarFault, match="pin 11"):
        check_wiring(equip("floor", BRIDGE, {"board.reserved_pins": [11]})[1])
    driver = rig(profile=BRIDGE, overrides=moved | {"board.reserved_pins": [2, 3, 5, 6]}).driver()
    assert np.isfinite(driver.stand().ranges_m).all()
