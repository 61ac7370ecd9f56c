"""The car on a serial port, as a Robot."""

import math
from contextlib import suppress

import numpy as np

from olfactbot.car import Car
from olfactbot.envs.robot import Robot
from olfactbot.hardware.driver import Driver, Reading
from olfactbot.hardware.faults import CarFault, Halted
from olfactbot.hardware.fence import Fence
from olfactbot.hardware.health import Watch
from olfactbot.hardware.person import Operator
from olfactbot.hardware.warm_up import warm_up
from olfactbot.messages import Mission, Observation, Point
from olfactbot.odometry import Odometry
from olfactbot.steering import Steering

COAST_S = 0.3
LOST = (
    "The car could not go on and be sure of staying inside the arena: by now it may be {:.1f} m from where "
    "its odometry puts it. To search for longer, measure the car with `olfactbot car check`, start nearer "
    "the source, or use a larger arena. If solid walls enclose it, raise tolerances.overstep_m."
)


class SerialRobot(Robot):
    """The car behind `driver`, kept inside the room by a fence. `operator` is told what to do, and asked."""

    declared_from_car_m: Point
    """How far ahead and to the left of the stopped car the declared source lies."""

    def __init__(self, driver: Driver, car: Car, operator: Operator) -> None:
        self.driver, self._car, self._operator = driver, car, operator

    def close(self) -> None:
        self.driver.close()

    def reset(self, mission: Mission) -> None:
        car, start, self.lost = self._car, mission.start, None
        self._operator.tell(
            f"Stand the car at x = {start.x_m:.2f} m, y = {start.y_m:.2f} m, facing "
            f"{math.degrees(start.heading_rad):.0f}°, and keep the air clean while its sensors settle."
        )
        baseline = warm_up(self.driver, self._operator)
        self.baseline_volts, self._gyro_bias_rad_s = baseline.volts, baseline.gyro_bias_rad_s
        if self.driver.CAUTION:
            self._operator.tell(self.driver.CAUTION)
        self._operator.wait_for(
            "The baseline is taken. Release the gas, let the plume form, and stand clear."
        )
        self._odometry, self._watch = Odometry(car, start), Watch(self.driver.profile)
        self._fence = Fence(mission.room, self.driver.profile, self._odometry)
        self._ranges_m = np.full(len(car.range_finders.angles_deg), car.range_finders.max_range_m)
        self._time_s, self._elapsed_s, self._started = 0.0, car.step_s, False
        self._reading = self.driver.stand()

    def drive(self, speed_m_s: float, turn_rad_s: float) -> None:
        speed_m_s = self._fence.allowed_speed(speed_m_s, self._elapsed_s, turn_rad_s)
        try:
            if not self._started:
                self._arm()
            wheels = self._steering.wheel_speeds(
                speed_m_s, turn_rad_s, self._odometry.turn_rad_s, self._elapsed_s
            )
            self._take(self.driver.drive(*wheels))
        except Halted as halt:
            self._ask_to_resume(halt)
        if self._fence.is_lost:
            self.lost = LOST.format(self._fence.doubt_m)

    @property
    def pose_error_m(self) -> float:
        return self._fence.doubt_m

    def stop(self) -> None:
        self.driver.stop()

    def _arm(self) -> None:
        """Start the clock and the counters afresh: the wait before this is no part of the search."""
        self._reading, self._steering = self.driver.stand(), Steering(self._car)
        self._started = True
        self.driver.arm()

    def point_out(self, source_m: Point, name: str) -> None:
        # Odometry has drifted from the room by now, but it is still good over the last metre.
        with suppress(CarFault):
            self._come_to_rest()
        forward_m, left_m = self.declared_from_car_m = self._odometry.pose.to_car(*source_m)
        self._operator.tell(
            f"From the car's centre, {name} is {abs(forward_m):.2f} m "
            f"{'ahead' if forward_m >= 0 else 'behind'} and {abs(left_m):.2f} m to the "
            f"{'left' if left_m >= 0 else 'right'}. Go by that: on the map, the car itself may be "
            f"{self._fence.doubt_m:.1f} m out."
        )

    def _come_to_rest(self) -> None:
        for _ in range(math.ceil(COAST_S / self._car.step_s)):
            self._take(self.driver.stand())

    def _ask_to_resume(self, halt: Halted) -> None:
        self.stop()
        self._come_to_rest()
        if not self._operator.agrees(f"{halt} If nobody has moved it, it can carry on. Arm it again?"):
            raise halt
        self._started, self._elapsed_s = False, self._car.step_s

    def _take(self, reading: Reading) -> None:
        self._watch.check(reading)
        before, self._reading = self._reading, reading
        self._elapsed_s = reading.time_s - before.time_s
        self._time_s = round(self._time_s + self._elapsed_s, 6)
        gyro_rad = reading.yaw_since(before, self._gyro_bias_rad_s)
        self._odometry.update(*reading.ticks_since(before), gyro_rad, self._elapsed_s)
        self._fence.follow(self._elapsed_s)

    def observe(self) -> Observation:
        reading, odometry = self._reading, self._odometry
        heard_m = np.minimum(reading.ranges_m, self._car.range_finders.max_range_m)
        self._ranges_m = np.where(np.isnan(heard_m), self._ranges_m, heard_m)
        motion = odometry.pose, odometry.speed_m_s, odometry.turn_rad_s
        return Observation(
            self._time_s, *motion, reading.volts, self._ranges_m, reading.bumper, reading.wind_m_s
        )
