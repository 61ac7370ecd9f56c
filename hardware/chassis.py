"""All of a virtual car but its board: motors and sensors in a scenario's world."""

import math
from collections.abc import Sequence

import numpy as np

from olfactbot.envs.simulated_robot import Readings, SimulatedRobot
from olfactbot.envs.tasks.source import distance_to_nearest
from olfactbot.envs.world import World
from olfactbot.hardware.board import MotorPins, Signals
from olfactbot.hardware.motors import Motors
from olfactbot.hardware.parts import Parts, Wiring
from olfactbot.hardware.profile import Profile
from olfactbot.hardware.protocol import ANALOG_INPUTS, CYCLE_MS, GAS_INPUTS, GAS_PINS, SONARS
from olfactbot.messages import Point
from olfactbot.scenarios import Scenario, load_scenario
from olfactbot.scenarios.air import build_room

STEP_S = CYCLE_MS / 1000
# The board numbers its wheels by axle and the robot by side. This order turns either into the other.
BY_SIDE = (0, 2, 1, 3)


class Chassis:
    """The air is clean until the wheels first turn, as if an operator released the gas just before.

    `parts` says which parts it was built from, and which are faulty. It may be changed at any moment.
    """

    def __init__(self, scenario: Scenario, profile: Profile, seed: int, parts: Parts | None = None) -> None:
        usual = Motors("TB6612" if profile.board.firmware == "olfactbot" else "L298")
        self.parts = parts or Parts(motors=usual)
        self._scenario, self._profile, self._seed = _read_every_cycle(scenario, profile), profile, seed
        self._room, self.robot = build_room(self._scenario), SimulatedRobot(self._scenario)
        self.restart()

    def restart(self) -> None:
        """Put the car back at its start, in clean air."""
        rng = np.random.default_rng(self._seed)
        self.world = World(self._scenario, self._room, rng)
        self.robot.place(self.world, self.world.layout.start, rng)
        self.world.gas_released = False
        self._speeds_rad_s = [0.0] * len(BY_SIDE)
        self._wiring = Wiring(self.parts, self._profile)
        self.signals = self._wire(self.robot.sense(STEP_S))

    def step(self, duties: Sequence[float], pins: Sequence[MotorPins] = ()) -> None:
        """Let one cycle pass. The `pins` decide whether a motor with no power is braked."""
        self.world.gas_released |= any(duties)
        if self.world.gas_released:
            self._run_motors(duties, pins)
            self.world.advance(STEP_S)
        self.signals = self._wire(self.robot.sense(STEP_S))

    def _run_motors(self, duties: Sequence[float], pins: Sequence[MotorPins]) -> None:
        free_rad_s = self._profile.board.motor_rpm / 60 * math.tau
        pins = pins or [MotorPins.driving(duty) for duty in duties]
        for wheel, duty in enumerate(duties):
            speed = self._speeds_rad_s[wheel] / free_rad_s
            speed = self.parts.motors.speed_after(speed, duty, pins[wheel], wheel % 2, STEP_S)
            self._speeds_rad_s[wheel] = speed * free_rad_s
        self.robot.spin([self._speeds_rad_s[wheel] for wheel in BY_SIDE], STEP_S)

    def error_m(self, from_car_m: Point) -> float:
        """How far the nearest source is from a point so far ahead and to the left of the car."""
        point_m = self.robot.body.pose.to_room(*from_car_m)
        return distance_to_nearest(*point_m, self.world.layout.goals_m)

    def close(self) -> None:
        self.robot.close()

    def _wire(self, readings: Readings) -> Signals:
        profile, supply_v = self._profile, self._profile.car.sensors.supply_v
        last_pin = max(profile.gas_pins)
        analog_v = [0.0] * (ANALOG_INPUTS if last_pin < ANALOG_INPUTS else max(last_pin, *GAS_PINS) + 1)
        for pin, volts in zip(profile.gas_pins, readings.volts.tolist(), strict=True):
            analog_v[pin] = volts
        for pin, wind_m_s in enumerate(readings.wind_m_s or (), GAS_INPUTS):
            analog_v[pin] = supply_v * min(max(0.5 + wind_m_s / profile.board.wind_full_scale_m_s / 2, 0), 1)
        reach_m = profile.car.range_finders.max_range_m
        ranges_m = [range_m if range_m < reach_m else math.inf for range_m in readings.ranges_m.tolist()]
        sound = Signals(
            analog_v,
            ranges_m + [math.nan] * (SONARS - len(ranges_m)),
            math.nan if readings.gyro_rad_s is None else readings.gyro_rad_s,
            supply_v,
            [int(readings.ticks[at]) * (wheel < profile.car.encoders) for wheel, at in enumerate(BY_SIDE)],
            readings.bumper,
        )
        return self._wiring.carry(sound, STEP_S)


def _read_every_cycle(scenario: Scenario, profile: Profile) -> Scenario:
    """The scenario for a board that does its own converting, and reads more often than the control rate.

    More readings would average the noise away, so it is raised until each control step has as much as before.
    """
    flaws, step_s, filter_s = scenario.imperfections, profile.car.step_s, profile.car.sensors.filter_s
    filtered = math.tanh(step_s / filter_s / 2) / math.tanh(STEP_S / filter_s / 2) if filter_s else 1
    return load_scenario(
        scenario,
        {
            "car": profile.car.model_dump(mode="json"),
            "car.sensors.adc_bits": 0,
            "imperfections.resistance_noise": min(flaws.resistance_noise * math.sqrt(filtered), 0.5),
            "imperfections.gyro_noise_rad_s": min(flaws.gyro_noise_rad_s * math.sqrt(step_s / STEP_S), 1),
        },
    )
