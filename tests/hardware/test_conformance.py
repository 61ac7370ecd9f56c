"""What a board must do, byte by byte. Every test runs on the compiled firmware and on the emulator."""

import math
import random

import pytest

from olfactbot.hardware import protocol
from olfactbot.hardware.board import Signals
from olfactbot.hardware.emulator import EmulatedMega
from olfactbot.hardware.motors import Motors
from olfactbot.hardware.protocol import Deframer, Kind, Report, Request, State, advance, frame

LIMIT, FREE = 3000, 7000
OFF = [0, 0, 0, 0]


class Bench:
    """A board wired to four motors, with no room around them."""

    def __init__(self, board):
        self.board, self.signals, self.deframer = board, Signals(), Deframer()
        self.sequence, self.strengths = 100, [0.9, 0.8, 0.7, 1.0]
        self.wiring, self.free, self.counting = [1, 1, 1, 1], FREE, round
        self.speeds, self.angles = [0.0] * 4, [0.0] * 4
        self.motors, self.wires, self.ticks_at_death = None, lambda pins: pins, None
        self.run(0.2)

    def run(self, seconds, data=b""):
        reports = []
        for _ in range(round(seconds / 0.02)):
            reports += map(Report.unpack, self.deframer.feed(self.board.run(self.signals, data, 0.02)))
            data = b""
            for wheel, pins in enumerate(map(self.wires, self.board.motor_pins)):
                speed = self.speeds[wheel] / self.free
                if self.motors:
                    speed = self.motors.speed_after(speed, pins.duty, pins, wheel % 2, 0.02)
                else:
                    speed += 0.3 * (pins.duty * self.strengths[wheel] - speed)
                self.speeds[wheel] = speed * self.free
                self.angles[wheel] += 0.02 * self.speeds[wheel]
            self.signals.ticks = [
                self.counting(angle * sign) for angle, sign in zip(self.angles, self.wiring, strict=True)
            ]
            if self.ticks_at_death is not None:
                self.signals.ticks[0] = self.ticks_at_death
        self.reports = reports
        return reports[-1] if reports else None

    def frame(self, kind, *values):
        self.sequence = (self.sequence + 1) % 65536
        return frame(Request(self.sequence, kind, values).pack())

    def send(self, kind, *values, seconds=0.06):
        return self.run(seconds, self.frame(kind, *values))

    def drive(self, left, right, seconds):
        return [self.send(Kind.DRIVE, left, right, seconds=0.1) for _ in range(round(seconds / 0.1))][-1]


@pytest.fixture
def bench(board):
    return Bench(board)


@pytest.fixture
def armed(bench):
    bench.send(Kind.HELLO)
    assert bench.send(Kind.ARM, LIMIT, FREE, 4).state == State.ARMED
    return bench


@pytest.fixture
def moving(armed):
    armed.drive(1000, 1000, 0.3)
    assert min(armed.board.duties) > 0.1
    return armed


def test_it_boots_disarmed_and_obeys_nothing_before_hello(bench):
    bench.send(Kind.ARM, LIMIT, FREE, 4)
    report = bench.send(Kind.DRIVE, 1000, 1000)
    assert (report.state, report.sequence, bench.board.duties) == (State.BOOTED, 0, OFF)
    assert bench.send(Kind.HELLO).sequence == bench.sequence
    assert (bench.send(Kind.DRIVE, 1000, 1000).state, bench.board.duties) == (State.STOPPED, OFF)


def test_it_reports_every_20_ms_and_takes_a_command_as_often(armed):
    reports = []
    for _ in range(100):
        armed.send(Kind.DRIVE, LIMIT, -LIMIT, seconds=0.02)
        reports += armed.reports
    assert len(reports) == pytest.approx(100, abs=1)
    assert reports[-1].uptime_ms - reports[0].uptime_ms == pytest.approx(20 * (len(reports) - 1), abs=2)
    assert len({report.sequence for report in reports}) >= 99


def test_it_reads_each_sensor_on_its_own_pin(bench):
    bench.signals = Signals(
        [0, 0.5, 1, 1.5, 2, 3, 4, 4.6], [0.05, 0.7, 2.5, math.inf, math.nan], -0.5, supply_v=4.6
    )
    first, last = bench.run(0.3), bench.run(1)
    assert last.analog == pytest.approx([0, 111, 223, 334, 445, 668, 890, 1023], abs=1)
    assert 1.1 * 1024 / last.bandgap == pytest.approx(4.6, abs=0.03)
    assert last.ranges_mm[:3] == pytest.approx([50, 700, 2500], abs=5)
    assert last.ranges_mm[3:] == (protocol.NO_ECHO, protocol.NO_SONAR)
    assert last.gyro_works and not last.bumper
    assert math.radians(advance(last.yaw, first.yaw, 32) / 65_500) == pytest.approx(-0.5, rel=0.005)
    bench.signals.turn_rad_s = math.nan
    assert not bench.run(0.2).gyro_works


def test_unequal_motors_hold_their_sides_speed_and_every_tick_is_counted(armed):
    first, last = armed.drive(1500, -700, 0.6), armed.drive(1500, -700, 1)
    moved = [advance(*ticks, 16) for ticks in zip(last.ticks, first.ticks, strict=True)]
    assert moved == pytest.approx([1500, -700, 1500, -700], rel=0.02)
    assert armed.send(Kind.STOP, seconds=0.6).ticks == tuple(ticks % 65536 for ticks in armed.signals.ticks)


def test_with_two_encoders_the_rear_motors_follow_the_front(armed):
    armed.wiring = [1, 1, 0, 0]
    armed.send(Kind.ARM, LIMIT, FREE, 2)
    assert armed.drive(1500, -700, 1.5).state == State.ARMED
    assert armed.board.duties[2:] == armed.board.duties[:2] != [0, 0]


@pytest.mark.parametrize("kind", [Kind.STOP, Kind.HELLO])
def test_stop_and_hello_cut_the_motors_at_once(moving, kind):
    moving.send(kind, seconds=0.02)
    assert moving.board.duties == OFF
    assert moving.drive(1000, 1000, 0.1).state == State.STOPPED


def test_silence_disarms_it_for_good(moving):
    assert moving.run(0.24).state == State.ARMED
    moving.run(0.06)
    assert moving.board.duties == OFF
    assert (moving.drive(1000, 1000, 0.3).state, moving.board.duties) == (State.TIMED_OUT, OFF)
    moving.send(Kind.ARM, LIMIT, FREE, 4)
    assert moving.board.duties == OFF
    assert moving.drive(1000, 1000, 0.1).state == State.ARMED


def test_repeated_requests_neither_keep_it_going_nor_arm_it_again(armed):
    arm, older, newer = (
        armed.frame(Kind.ARM, LIMIT, FREE, 4),
        *(armed.frame(Kind.DRIVE, 900, 900) for _ in "12"),
    )
    assert armed.run(0.1, arm + older + newer).state == State.ARMED
    states = [armed.run(0.1, arm + older + newer).state for _ in range(5)]
    assert (states[3:], armed.board.duties) == ([State.TIMED_OUT] * 2, OFF)


def test_sequence_numbers_wrap(bench):
    bench.sequence = 65_532
    bench.send(Kind.HELLO)
    bench.send(Kind.ARM, LIMIT, FREE, 4)
    report = bench.drive(500, 500, 0.6)
    assert (report.state, report.sequence) == (State.ARMED, 4)


def test_the_bumper_stops_it_without_the_host_and_it_stays_stopped(moving):
    moving.signals.bumper = True
    moving.run(0.02)
    assert moving.board.duties == OFF
    moving.signals.bumper = False
    assert (moving.drive(1000, 1000, 0.2).state, moving.board.duties) == (State.BUMPED, OFF)


def test_armed_against_an_obstacle_it_can_only_back_away(moving):
    moving.signals.bumper = True
    assert moving.run(0.06).bumper
    moving.send(Kind.ARM, LIMIT, FREE, 4)
    assert moving.drive(-500, -500, 0.3).state == State.ARMED
    assert (moving.drive(-500, 1, 0.1).state, moving.board.duties) == (State.BUMPED, OFF)


@pytest.mark.parametrize("speeds", [(LIMIT + 1, 0), (0, -LIMIT - 1), (-32768, 0), (32767, 32767)])
def test_a_speed_over_the_limit_never_reaches_the_wheels(armed, speeds):
    assert armed.send(Kind.DRIVE, *speeds).state == State.OVER_LIMIT
    assert armed.angles == OFF


@pytest.mark.parametrize("motors", [(0, 0, 4), (FREE + 1, FREE, 4), (LIMIT, FREE, 3), (LIMIT, FREE, 0)])
def test_it_will_not_arm_for_impossible_motors(armed, motors):
    assert armed.send(Kind.ARM, *motors).state == State.OVER_LIMIT


@pytest.mark.parametrize("wiring", [0, -1], ids=["dead", "reversed"])
def test_a_faulty_encoder_cannot_make_a_wheel_run_away(armed, wiring):
    armed.wiring[3] = wiring
    assert (armed.drive(1300, 1300, 0.7).state, armed.board.duties) == (State.STALLED, OFF)


@pytest.mark.parametrize("free", [400, 2000, FREE])
def test_nor_can_an_encoder_with_one_dead_channel_whose_count_jitters(armed, free):
    armed.free, armed.counting = free, lambda ticks: round(ticks) // 2 % 2
    armed.send(Kind.ARM, free // 2, free, 4)
    assert (armed.drive(free // 5, free // 5, 0.7).state, armed.board.duties) == (State.STALLED, OFF)


@pytest.mark.parametrize("sound_s", [0, 2])
@pytest.mark.parametrize("speed", [3, 20, -100, 1000, LIMIT])
def test_a_dead_encoder_lets_its_wheel_run_little_at_any_speed(armed, speed, sound_s):
    if sound_s:
        armed.drive(speed, speed, sound_s)
    armed.ticks_at_death, began = armed.signals.ticks[0], armed.angles[0]
    while armed.drive(speed, speed, 0.1).state == State.ARMED:
        assert abs(armed.angles[0] - began) < 0.14 * FREE
    assert armed.run(0.3).state == State.STALLED
    assert abs(armed.angles[0] - began) < 0.14 * FREE


@pytest.mark.parametrize("free", [400, 2000, FREE])
@pytest.mark.parametrize(("lag_s", "friction"), [(0.03, 0.02), (0.05, 0.45), (0.2, 0.1), (0.15, 0.3)])
def test_stiff_or_sluggish_motors_are_no_stall_and_keep_their_speed(free, lag_s, friction):
    for share in (0.01, 0.03, -0.1, 0.3):
        bench = Bench(EmulatedMega())
        bench.free, bench.motors = free, Motors("L298", lag_s, friction)
        bench.send(Kind.HELLO)
        bench.send(Kind.ARM, free // 2, free, 4)
        speed = round(share * free)
        bench.drive(speed, speed, 3)
        began = bench.angles[0]
        assert bench.drive(speed, speed, 5).state == State.ARMED
        assert bench.angles[0] - began == pytest.approx(5 * speed, abs=0.04 * free, rel=0.05)
        assert bench.drive(-speed, -speed, 2).state == State.ARMED


def press_bumper(bench):
    bench.signals.bumper = True


def kill_an_encoder(bench):
    bench.ticks_at_death = bench.signals.ticks[0]
    while any(bench.board.duties):
        bench.send(Kind.DRIVE, 1500, 1500, seconds=0.02)


STOPS = {
    "a speed of zero": lambda bench: bench.send(Kind.DRIVE, 0, 0, seconds=0.02),
    "STOP": lambda bench: bench.send(Kind.STOP, seconds=0.02),
    "HELLO": lambda bench: bench.send(Kind.HELLO, seconds=0.02),
    "ARM": lambda bench: bench.send(Kind.ARM, LIMIT, FREE, 4, seconds=0.02),
    "over the limit": lambda bench: bench.send(Kind.DRIVE, LIMIT + 1, 0, seconds=0.02),
    "timeout": lambda bench: None,
    "bumper": press_bumper,
    "stall": kill_an_encoder,
}


@pytest.mark.parametrize("h_bridge", ["L298", "TB6612"])
@pytest.mark.parametrize("stop", STOPS)
def test_every_stop_brakes(armed, stop, h_bridge):
    armed.motors = Motors(h_bridge, lag_s=0.1, friction_duty=0.02)
    armed.drive(1500, 1500, 1)
    STOPS[stop](armed)
    while any(armed.board.duties):
        armed.run(0.02)
    speeds, began = list(armed.speeds), list(armed.angles)
    armed.run(1)
    # A braked motor runs on for its time constant. One that coasts would go six times as far.
    for speed, before, after in zip(speeds, began, armed.angles, strict=True):
        assert after - before == pytest.approx(0.1 * speed, rel=0.15)
    assert not any(pins.enable for pins in armed.board.motor_pins)


@pytest.mark.parametrize("loose", ["forward", "backward"])
def test_a_loose_direction_wire_cannot_turn_the_brake_into_a_runaway(armed, loose):
    armed.motors = Motors("L298")
    armed.drive(700, 700, 0.5)
    armed.wires, began = lambda pins: pins._replace(**{loose: False}), armed.angles[0]
    armed.send(Kind.STOP, seconds=0.1)
    assert not any(pins.enable for pins in armed.board.motor_pins)
    armed.run(1)
    assert abs(armed.angles[0] - began) < 0.15 * FREE


def test_a_latched_sonar_is_told_from_one_that_is_slow_to_give_up(bench):
    bench.signals.ranges_m = [math.inf] * 5
    bench.signals.echo_holds_s = [0.038, 0.11, 0.2, 0.25, math.inf]
    bench.run(0.6)
    bench.run(2)
    assert {report.ranges_mm for report in bench.reports} == {(*[protocol.NO_ECHO] * 4, protocol.NO_SONAR)}


@pytest.mark.parametrize("free", [400, FREE])
def test_weak_motors_crawling_and_reversing_are_no_stall(armed, free):
    armed.free, armed.strengths = free, [0.4] * 4
    armed.send(Kind.ARM, free // 3, free, 4)
    for speed in (free // 3, -(free // 3), free // 3, free // 100, -1):
        assert armed.drive(speed, -speed, 1).state == State.ARMED


def test_a_gyro_that_lost_power_between_two_readings_is_woken_again(firmware):
    bench = Bench(firmware)
    bench.signals.turn_rad_s = 1
    first = bench.run(0.2)
    firmware.reset_gyro()
    assert math.radians(advance(bench.run(1).yaw, first.yaw, 32) / 65_500) == pytest.approx(1, rel=0.03)


def test_a_reset_shows_and_leaves_it_disarmed(moving):
    moving.board.reset()
    report = moving.drive(1000, 1000, 0.2)
    assert (report.state, moving.board.duties) == (State.BOOTED, OFF)
    assert report.uptime_ms <= 200


def test_no_fuzzed_frame_is_obeyed_even_with_a_good_crc(bench):
    rng, last = random.Random(2), bench.send(Kind.HELLO).sequence
    for _ in range(300):
        start = rng.choice([protocol.HEADER, b"OB\x02", b""]) + bytes([200, 0, rng.randrange(6)])
        message = start + rng.randbytes(rng.choice([0, 1, 3, 4, 5, 6, 30]))
        data = rng.randbytes(rng.randrange(120)) + frame(message) * (Request.unpack(message) is None)
        bench.run(0.02, data)
        assert all((report.state, report.sequence) == (State.STOPPED, last) for report in bench.reports)
    assert bench.send(Kind.ARM, LIMIT, FREE, 4).state == State.ARMED


def test_of_100000_commands_it_takes_the_intact_ones_and_no_wrong_one(armed, damage):
    # With a limit of one tick a second, a command misread in any field shows in the state or the sequence.
    armed.send(Kind.ARM, 1, FREE, 4)
    rng, unsent, intact, latest = random.Random(3), b"", {armed.sequence}, []
    for batch in range(10_000):
        for _ in range(10):
            good = armed.frame(Kind.DRIVE, 0, 0)
            sent = damage(good, rng) if rng.random() < 0.5 else good
            unsent += sent
            intact.discard((armed.sequence + 1000) % 65536)
            if good[1:-1] in sent.split(b"\0"):
                intact.add(armed.sequence)
        cut = len(unsent) - rng.randrange(17)
        armed.run(0.02, unsent[:cut])
        unsent = unsent[cut:]
        for report in armed.reports:
            assert report.state == State.ARMED and report.sequence in intact, batch
            latest.append(advance(armed.sequence, report.sequence, 16))
    assert max(latest) < 45
    assert armed.run(0.06, unsent + armed.frame(Kind.STOP)).sequence == armed.sequence
