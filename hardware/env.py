"""A real car as an environment."""

import math
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from olfactbot.envs.base import CarEnv, Reward, default_reward
from olfactbot.errors import UserError
from olfactbot.hardware.connection import connect
from olfactbot.hardware.driver import Reading
from olfactbot.hardware.faults import CarFault, Halted
from olfactbot.hardware.fence import Fence
from olfactbot.hardware.health import Watch
from olfactbot.hardware.person import Operator
from olfactbot.hardware.port import Port
from olfactbot.hardware.profile import Profile, equip
from olfactbot.hardware.warm_up import warm_up
from olfactbot.messages import Observation, Outcome, Point, Pose
from olfactbot.odometry import Odometry
from olfactbot.scenarios import Scenario
from olfactbot.scenarios.layout import build_mission, draw_layout, draw_start
from olfactbot.steering import Steering

COAST_S = 0.3
LOST = (
    "The car could not go on and be sure of staying inside the arena: by now it may be {:.1f} m from where "
    "its odometry puts it. To search for longer, measure the car with `olfactbot car check`, start nearer "
    "the source, or use a larger arena. If solid walls enclose it, raise tolerances.overstep_m."
)


class RealCarEnv(CarEnv):
    """The car on `port`, in the room that `scenario` describes. See `CarEnv` for the spaces.

    `reset` waits for warm sensors and takes the baseline. The first step arms the car, and from then on steps
    must follow each other promptly or it disarms itself. Declaring ends a search as `declared`, unscored.
    A car that cannot go on and be sure of staying in the room is truncated as `unsure`, with a `reason`.
    Any failure stops the car and raises a `CarFault`. Close the environment, or use it in a `with`.
    """

    declared_from_car_m: Point
    """How far ahead and to the left of the stopped car the declared source lies."""

    def __init__(
        self,
        scenario: str | Path | Scenario,
        port: str | Port = "auto",
        *,
        profile: str | Path | Profile | None = None,
        overrides: Mapping[str, Any] | None = None,
        operator: Operator | None = None,
        reward: Reward = default_reward,
    ) -> None:
        scenario, profile = equip(scenario, profile, overrides)
        if scenario.search.goal == "peak":
            raise UserError(
                f"{scenario.name}: a peak search needs an ideal sensor. A real car looks for a source."
            )
        super().__init__(scenario, reward)
        self._operator = operator or Operator()
        self.driver = connect(port, profile)

    def close(self) -> None:
        self.driver.close()

    def _begin(self) -> Observation:
        car, start = self.scenario.car, self._start()
        self.mission = build_mission(self.scenario, self.room, start)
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
        self._fence = Fence(self.room, self.driver.profile, self._odometry)
        self._ranges_m = np.full(len(car.range_finders.angles_deg), car.range_finders.max_range_m)
        self._time_s, self._elapsed_s, self._started = 0.0, car.step_s, False
        self._reading = self.driver.stand()
        return self._observe()

    def _start(self) -> Pose:
        """Where the scenario gives ranges, the start that a simulation with this seed would have."""
        rng, start = np.random.default_rng(self.np_random.integers(2**63)), self.scenario.start
        if all(span and span[0] == span[1] for span in (start.x_m, start.y_m, start.heading_deg)):
            return draw_start(self.scenario, self.room, rng)
        return draw_layout(self.scenario, self.room, rng).start

    def _move(self, speed_m_s: float, turn_rad_s: float) -> Observation:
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
        except BaseException:
            self._finish(None)
            raise
        if self._fence.is_lost:
            self.is_lost, self.reason = True, LOST.format(self._fence.doubt_m)
        return self._observe()

    def _end(self) -> None:
        self.driver.stop()

    def _arm(self) -> None:
        """Start the clock and the counters afresh: the wait before this is no part of the search."""
        self._reading, self._steering = self.driver.stand(), Steering(self.scenario.car)
        self._started = True
        self.driver.arm()

    def settle_for(self, source_m: Point, region_m: float) -> float:
        self._point_out(source_m, "the best guess, which is unconfirmed,")
        return super().settle_for(source_m, region_m + self._fence.doubt_m)

    def _judge(self, source_m: Point) -> Outcome:
        self._point_out(source_m, "the source")
        return super()._judge(source_m)

    def _point_out(self, source_m: Point, name: str) -> None:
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
        for _ in range(math.ceil(COAST_S / self.scenario.car.step_s)):
            self._take(self.driver.stand())

    def _ask_to_resume(self, halt: Halted) -> None:
        self._finish(None)
        self._come_to_rest()
        if not self._operator.agrees(f"{halt} If nobody has moved it, it can carry on. Arm it again?"):
            raise halt
        self._running, self._started = True, False
        self._elapsed_s = self.scenario.car.step_s

    def _take(self, reading: Reading) -> None:
        self._watch.check(reading)
        before, self._reading = self._reading, reading
        self._elapsed_s = reading.time_s - before.time_s
        self._time_s = round(self._time_s + self._elapsed_s, 6)
        gyro_rad = None
        if reading.yaw_rad is not None and before.yaw_rad is not None:
            gyro_rad = reading.yaw_rad - before.yaw_rad - self._gyro_bias_rad_s * self._elapsed_s
        (left, right), (left_before, right_before) = reading.side_ticks, before.side_ticks
        self._odometry.update(left - left_before, right - right_before, gyro_rad, self._elapsed_s)
        self._fence.follow(self._elapsed_s)

    def _observe(self) -> Observation:
        reading, odometry = self._reading, self._odometry
        heard_m = np.minimum(reading.ranges_m, self.scenario.car.range_finders.max_range_m)
        self._ranges_m = np.where(np.isnan(heard_m), self._ranges_m, heard_m)
        motion = odometry.pose, odometry.speed_m_s, odometry.turn_rad_s
        return Observation(
            self._time_s, *motion, reading.volts, self._ranges_m, reading.bumper, reading.wind_m_s
        )
