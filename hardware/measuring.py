"""Measuring a car's wheel size and skid, against a tape, a wall, its gyro or the operator's eye."""

import math
from collections.abc import Callable, Iterator
from statistics import median
from typing import NamedTuple

from olfactbot.car import Car
from olfactbot.hardware.driver import Driver, Reading
from olfactbot.hardware.faults import Halted
from olfactbot.hardware.person import Operator
from olfactbot.hardware.sensor_check import Finding
from olfactbot.hardware.warm_up import gyro_bias_rad_s
from olfactbot.odometry import wheel_travel
from olfactbot.steering import Steering

RUN_M, SHORTEST_RUN_M, WALL_GAP_M = 1.0, 0.5, 0.35
SPEED_SHARE, REST_S = 0.6, 1.0
# What each way of measuring is good to. A sonar's scale follows the air's temperature.
TAPE_PCT, SONAR_PCT, EYE_PCT, FLOOR_PCT = 2.0, 4.0, 1.0, 1.0
# Beyond these ratios to the profile, a slip in typing or a car on a stand is the likelier cause.
CREDIBLE_WHEEL, CREDIBLE_TURN = (0.6, 1.6), (0.3, 1.6)
WHEEL, SKID = "wheel size", "skid"


class Move(NamedTuple):
    """A drive from rest to rest, as the wheels counted it."""

    before: list[Reading]
    after: list[Reading]
    distance_m: float
    turn_rad: float


class Measurer:
    """Drives a metre and turns a circle. Afterwards `values` holds the profile's keys that were measured."""

    def __init__(self, driver: Driver, operator: Operator) -> None:
        self._driver, self._operator, self._car = driver, operator, driver.profile.car
        self.values: dict[str, float] = {}

    def measure(self, confirmed: bool = False) -> Iterator[Finding]:
        """Nothing moves unless the operator agrees, or has `confirmed` beforehand."""
        if not confirmed and not self._operator.agrees(
            "Stand the car on the arena's floor with 2 m clear ahead, and mark where its centre is. "
            "Drive about 1 m to measure the wheels?"
        ):
            yield Finding(
                "wheel size and skid", "skipped", "Confirm, or run `olfactbot car check --measure`."
            )
            return
        try:
            yield self._wheel_size()
            if confirmed or self._operator.agrees("Mark which way the car faces. Turn it about one circle?"):
                yield self._skid()
        except Halted as halt:
            yield Finding("wheel size and skid", "failed", str(halt))

    def toml(self) -> str:
        """The values as a profile's tables."""
        tables: dict[str, str] = {}
        for key, value in self.values.items():
            table, name = key.split(".")
            tables[table] = tables.get(table, f"[{table}]\n") + f"{name} = {value:g}\n"
        return "\n".join(tables.values())

    def _wheel_size(self) -> Finding:
        car = self._car
        move = self._move(
            SPEED_SHARE * car.max_speed_m_s,
            0,
            lambda distance_m, _, seen: distance_m >= RUN_M or _ahead_m(car, [seen]) < WALL_GAP_M,
        )
        if move.distance_m < SHORTEST_RUN_M:
            return Finding(WHEEL, "skipped", "The car could not drive far enough. Give it more room.")
        typed_cm = self._operator.measures("How many centimetres did its centre move?")
        true_m = (
            _ahead_m(car, move.before) - _ahead_m(car, move.after) if typed_cm is None else typed_cm / 100
        )
        if not math.isfinite(true_m):
            return Finding(WHEEL, "skipped", "It needs your tape, or a sonar that faces a wall within range.")
        ratio, detail = (
            true_m / move.distance_m,
            f"moved {true_m:.2f} m as it counted {move.distance_m:.2f} m",
        )
        if not CREDIBLE_WHEEL[0] < ratio < CREDIBLE_WHEEL[1]:
            return Finding(WHEEL, "failed", f"It {detail}. Measure again, and check car.ticks_per_turn.")
        self.values["car.wheel_radius_m"] = round(car.wheel_radius_m * ratio, 5)
        good_to_pct = (SONAR_PCT if typed_cm is None else TAPE_PCT) * max(RUN_M / move.distance_m, 1)
        self.values["tolerances.wheel_radius_pct"] = round(good_to_pct, 1)
        return _judged(WHEEL, detail, ratio, self._driver.profile.tolerances.wheel_radius_pct, good_to_pct)

    def _skid(self) -> Finding:
        car, tolerances = self._car, self._driver.profile.tolerances
        move = self._move(0, SPEED_SHARE * car.max_turn_rad_s, lambda _, turn_rad, __: turn_rad >= math.tau)
        true_rad, good_to_pct = _felt_rad(move), tolerances.gyro_scale_pct
        if true_rad is None:
            typed_deg = self._operator.measures("How many degrees did it turn in all, if a circle is 360?")
            if typed_deg is None:
                return Finding(SKID, "skipped", "It needs a gyro, or you to say how far the car turned.")
            true_rad, good_to_pct = math.radians(typed_deg), EYE_PCT
        detail = (
            f"turned {math.degrees(true_rad):.0f}° as its wheels counted {math.degrees(move.turn_rad):.0f}°"
        )
        if move.turn_rad < math.pi or not CREDIBLE_TURN[0] < true_rad / move.turn_rad < CREDIBLE_TURN[1]:
            return Finding(SKID, "failed", f"It {detail}. Measure again, and check car.track_m.")
        wheel_ratio = self.values.get("car.wheel_radius_m", car.wheel_radius_m) / car.wheel_radius_m
        ratio = wheel_ratio * move.turn_rad / true_rad
        skid = min(max(car.skid * ratio, 1), 3)
        self.values["car.skid"] = round(skid, 3)
        if skid != car.skid * ratio:
            # Only their product matters, so the track takes up what no skid could explain.
            self.values["car.track_m"] = round(car.skid_track_m * ratio / skid, 4)
        self.values["tolerances.skid_pct"] = good_to_pct + FLOOR_PCT
        return _judged(
            SKID, detail, ratio, math.inf if car.gyro else tolerances.skid_pct, good_to_pct + FLOOR_PCT
        )

    def _move(
        self, speed_m_s: float, turn_rad_s: float, done: Callable[[float, float, Reading], bool]
    ) -> Move:
        """Drive until `done` says so of the distance, the turn and the reading, or for twice the time due."""
        driver, car, before = self._driver, self._car, self._driver.rest(REST_S)
        steering, seen = Steering(car.model_copy(update={"gyro": False})), before[-1]
        due_s = RUN_M / speed_m_s if speed_m_s else math.tau / turn_rad_s

        def counted(reading: Reading) -> tuple[float, float]:
            return wheel_travel(car, *reading.ticks_since(before[-1]))

        driver.arm()
        while not done(*counted(seen), seen) and seen.time_s < before[-1].time_s + 2 * due_s:
            seen = driver.drive(*steering.wheel_speeds(speed_m_s, turn_rad_s, 0, car.step_s))
        driver.rest(REST_S)
        after = driver.rest(REST_S)
        return Move(before, after, *counted(after[-1]))


def _ahead_m(car: Car, readings: list[Reading]) -> float:
    """What the sonar that faces forward hears. Infinite if there is none, or no echo."""
    sonars = car.range_finders
    if 0 not in sonars.angles_deg:
        return math.inf
    heard_m = (float(each.ranges_m[sonars.angles_deg.index(0)]) for each in readings)
    return median(range_m if range_m < sonars.max_range_m else math.inf for range_m in heard_m)


def _felt_rad(move: Move) -> float | None:
    bias_rad_s = (gyro_bias_rad_s(move.before) + gyro_bias_rad_s(move.after)) / 2
    return move.after[0].yaw_since(move.before[-1], bias_rad_s)


def _judged(part: str, detail: str, ratio: float, tolerance_pct: float, good_to_pct: float) -> Finding:
    """`ratio` is the measured value over the profile's, and may itself be off by `good_to_pct`."""
    beyond_pct = 100 * (1 - min(ratio, 1 / ratio)) - tolerance_pct
    if beyond_pct > good_to_pct:
        cure = "Correct the profile before a search, or the car may leave the arena."
        return Finding(part, "failed", f"It {detail}, which is beyond its tolerance. {cure}")
    if beyond_pct > 0:
        cure = "Measure again, or take the values offered."
        return Finding(part, "warning", f"It {detail}, which may be beyond its tolerance. {cure}")
    return Finding(part, "ok", detail)
