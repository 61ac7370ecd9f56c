"""Testing a wind sensor against the car's own motion.

The room's wind changes little in a second, however the car turns or changes speed. Each way of mounting the
sensor implies a room wind, and the true way is the one whose wind stays steadiest. Vectors are complex
numbers here: forward + i left on the car, and x + i y in the room.
"""

import cmath
from collections import deque
from typing import NamedTuple

import numpy as np

from olfactbot.hardware.driver import Reading
from olfactbot.hardware.profile import Profile
from olfactbot.hardware.protocol import ADC_COUNTS
from olfactbot.odometry import wheel_travel

# For each wrong mounting, whether to mirror a reading, and what to multiply it by, to get the true wind.
MOUNTINGS = {
    "its forward axis reversed": (True, -1),
    "its left axis reversed": (True, 1),
    "its axes swapped": (True, 1j),
    "its axes swapped and both reversed": (True, -1j),
    "been turned 180°": (False, -1),
    "been turned 90° to the left": (False, 1j),
    "been turned 90° to the right": (False, -1j),
}
AXES = ("forward", "left")
# Readings are averaged in blocks, and each is compared with the last but one.
BLOCK_S, MAX_GAP_S = 0.4, 1.0
# A smaller change in the wind proves nothing.
NOISE_M_S = 0.08
# Evidence is the logarithm of a ratio of squared changes. One comparison gives at most MAX_STEP.
MAX_STEP, CONVINCING, CLEARING = 2.0, 20.0, 8.0
# An output that stays within FLAT_M_S while it should have moved by DEAD_M_S in all is dead. No one
# comparison counts for half of that, since a gust can hide one change.
FLAT_M_S, FLAT_COUNTS, DEAD_M_S = 0.03, 2, 0.7
# A sensor's zero may be this far out, which looks like a wind that turns with the car.
ZERO_ERROR_M_S = 0.1
# A sensor that reads a steady calm implies a wind that follows the car. That has its limits.
FOLLOWING_M_S, CALM_BLOCKS = 3 * ZERO_ERROR_M_S, 12
# The gyro's bias, and the tyres' slip, by which gyro and wheels may differ on a car that moves freely.
BIAS_RAD_S, SLIP = 0.35, 0.4


class _Block(NamedTuple):
    """Means over a stretch of readings."""

    wind: complex
    heading: complex
    speed_m_s: complex
    room_wind: complex
    mirrored_room_wind: complex
    velocity: complex
    freely: complex
    """The share of the readings in which the car moved as its wheels did."""

    def implied(self, mirrored: bool = False, factor: complex = 1) -> complex:
        return factor * (self.mirrored_room_wind if mirrored else self.room_wind) + self.velocity


class WindWatch:
    """Gathers the evidence from one run of readings."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._flat_m_s = max(FLAT_M_S, FLAT_COUNTS * 2 * profile.board.wind_full_scale_m_s / ADC_COUNTS)
        self._last: Reading | None = None
        self._heading_rad = self._block_s = 0.0
        self._samples: list[_Block] = []
        self._blocks: deque[_Block] = deque(maxlen=3)
        self._evidence = dict.fromkeys(MOUNTINGS, 0.0)
        self._levels_m_s, self._missed_m_s = [0.0, 0.0], [0.0, 0.0]
        self._live = [False, False]
        self._calm: deque[_Block] = deque(maxlen=10 * CALM_BLOCKS)

    @property
    def deaf(self) -> bool:
        """Whether an output has been shown not to follow the wind at all."""
        return max(self._missed_m_s) >= DEAD_M_S

    @property
    def failure(self) -> str | None:
        """What the sensor has been shown to have wrong, and its cure."""
        if self.deaf:
            dead = [
                axis for axis, missed in zip(AXES, self._missed_m_s, strict=True) if missed > DEAD_M_S / 2
            ]
            return (
                f"does not feel the car move, on its {' or '.join(dead)} axis. Check its supply, its wires "
                "to A6 and A7 and that the wheels grip, or set car.anemometer = false"
            )
        if (best := max(self._evidence.values())) < CONVINCING:
            return None
        likely = [name for name, evidence in self._evidence.items() if evidence > best - CLEARING]
        return (
            f"disagrees with the car's own motion, as if it has {', or has '.join(likely)}. Mount and wire "
            "it so that air moving forward raises A6, and air moving to the left raises A7"
        )

    @property
    def doubts(self) -> list[str]:
        """The faults that have not been ruled out."""
        still = [f"a dead {axis} axis" for axis, live in zip(AXES, self._live, strict=True) if not live]
        return [name for name, evidence in self._evidence.items() if evidence > -CLEARING] + still

    def add(self, reading: Reading) -> None:
        last, self._last = self._last, reading
        if last is None or reading.wind_m_s is None:
            return
        if not 0 < (seconds := reading.time_s - last.time_s) <= MAX_GAP_S:
            self._samples, self._block_s = [], 0.0
            self._blocks.clear()
            return
        self._samples.append(self._sample(last, reading, complex(*reading.wind_m_s), seconds))
        self._block_s += seconds
        if self._block_s > BLOCK_S - seconds / 2:
            self._blocks.append(_Block(*np.mean(self._samples, axis=0).tolist()))
            self._samples, self._block_s = [], 0.0
            if len(self._blocks) == self._blocks.maxlen and all(each.freely == 1 for each in self._blocks):
                self._weigh_mountings(self._blocks[0], self._blocks[-1])
                self._weigh_deafness(self._blocks[0], self._blocks[-1])
                self._weigh_calm(self._blocks[-1])

    def _sample(self, last: Reading, reading: Reading, wind: complex, seconds: float) -> _Block:
        distance_m, turn_rad = wheel_travel(self._profile.car, *reading.ticks_since(last))
        speed_m_s, freely = distance_m / seconds, not reading.bumper
        if (felt_rad := reading.yaw_since(last)) is not None:
            freely &= abs(felt_rad - turn_rad) <= BIAS_RAD_S * seconds + SLIP * abs(turn_rad)
        self._heading_rad += turn_rad
        heading = cmath.rect(1, self._heading_rad)
        in_room = heading * wind, heading * wind.conjugate(), heading * speed_m_s
        return _Block(wind, heading, speed_m_s, *in_room, freely)

    def _weigh_mountings(self, before: _Block, after: _Block) -> None:
        def unsteadiness(mirrored: bool = False, factor: complex = 1) -> float:
            return abs(after.implied(mirrored, factor) - before.implied(mirrored, factor)) ** 2 + NOISE_M_S**2

        for name, mounting in MOUNTINGS.items():
            step = float(np.log(unsteadiness() / unsteadiness(*mounting)))
            self._evidence[name] += min(max(step, -MAX_STEP), MAX_STEP)

    def _weigh_deafness(self, before: _Block, after: _Block) -> None:
        turn = (after.heading - before.heading).conjugate()
        speeding_m_s = after.speed_m_s - before.speed_m_s
        due = before.implied() * turn - speeding_m_s
        felt = after.wind - before.wind
        excused_m_s = ZERO_ERROR_M_S * abs(turn) + 2 * self._flat_m_s
        for axis, onto in enumerate((1, -1j)):
            levels_m_s = [(block.wind * onto).real for block in self._blocks]
            self._live[axis] |= abs((felt * onto).real) > 2 * self._flat_m_s
            if max(abs(level - self._levels_m_s[axis]) for level in levels_m_s) > self._flat_m_s:
                self._levels_m_s[axis], self._missed_m_s[axis] = levels_m_s[-1], 0.0
            else:
                # A change of speed that shows on the other output instead is a wrong mounting.
                missed_m_s = abs((due * onto).real) - min(abs(((felt - due) * onto).imag), abs(speeding_m_s))
                self._missed_m_s[axis] += min(max(missed_m_s - excused_m_s, 0), DEAD_M_S / 2.5)

    def _weigh_calm(self, block: _Block) -> None:
        """Catches a wholly dead sensor on a car that keeps its speed and turns gently."""
        calm = self._calm
        if abs(block.wind) > ZERO_ERROR_M_S or (calm and abs(block.wind - calm[0].wind) > self._flat_m_s):
            calm.clear()
            return
        calm.append(block)
        swing_m_s = max(abs(block.implied() - earlier.implied()) for earlier in calm)
        if len(calm) >= CALM_BLOCKS and swing_m_s > max(FOLLOWING_M_S, 4 * self._flat_m_s):
            self._missed_m_s = [DEAD_M_S, DEAD_M_S]
