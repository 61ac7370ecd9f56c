"""Keeping a ros_arduino_bridge wheel at its speed, and noticing from the host that it does not follow.

That firmware raises a motor's power for as long as its encoder counts too little, and never gives up.
Speeds here are in ticks a frame, and power is a share of the full voltage.
"""

import math

from olfactbot.hardware.bridge_loop import FRAME_S, FULL_PWM, gains_for
from olfactbot.hardware.profile import Profile
from olfactbot.steering import clamp

TRIM_PER_S = 4.0
# A stiff wheel may need this much power to start, and more to reverse, since its old power must be undone.
START_POWER, REVERSE_POWER = 0.3, 0.5
# Strain is the power beyond that, summed over time.
MAX_STRAIN_S = 0.1
# Progress is more than an encoder with one dead channel jitters by, and a share of what the strain gives.
MIN_PROGRESS, PROGRESS_SHARE = 3, 0.03
# How far a wheel may run uncounted before it is put to the test, and before it is stopped.
PROBE_M, MAX_UNCOUNTED_M = 0.03, 0.7
# Of the free speed.
PROBE_SPEED, SPARE_SPEED = 0.08, 0.1
# A heavy car overshoots by up to this share of a change in speed, and takes about this long to settle.
OVERSHOOT, SETTLE_S = 0.5, 1.0


class BridgeWheel:
    """One wheel, from the moment that the car is armed. Call `aim` and `follows` by turns.

    `speed` is what the wheel still has from before, since some motor drivers let it coast.
    """

    def __init__(self, profile: Profile, speed: float) -> None:
        self._gains = gains_for(profile)
        self._free, self._limit = profile.free_ticks_s * FRAME_S, int(profile.limit_ticks_s * FRAME_S)
        self._ticks_per_m = profile.ticks_per_rad / profile.car.wheel_radius_m
        self._wanted, self._trim, self._target, self._last_counted = 0.0, 0.0, 0, 0
        self._lowest, self._highest = min(speed, 0), max(speed, 0)
        self._start_afresh(0)

    def aim(self, wanted: float) -> int:
        """The whole number to ask of the firmware, so that the wheel averages the `wanted` speed."""
        target = round(wanted + self._trim) if wanted else 0
        if self._uncounted > PROBE_M * self._ticks_per_m:
            # At a crawl the power builds so slowly that a wheel with a dead encoder would run for metres
            # before it could be told from a stiff one.
            probe = max(abs(target), math.ceil(PROBE_SPEED * self._free))
            target = int(math.copysign(probe, wanted or self._power))
        self._wanted, self._target = wanted, int(clamp(target, self._limit))
        return self._target

    def release(self) -> None:
        """Take note of a stop, which clears the firmware's loop."""
        self._wanted, self._trim, self._target, self._power, self._last_counted = 0.0, 0.0, 0, 0.0, 0

    def follows(self, moved: int, elapsed_s: float, longest_s: float) -> bool:
        """Whether the wheel is under control, having counted `moved` ticks since it was aimed.

        That took `elapsed_s` by the host's clock, and at most `longest_s`, however late the replies were.
        """
        speed = moved * FRAME_S / elapsed_s
        # The trim makes up for the loop's deadband and for rounding, and can add no more than those.
        trim = self._trim + min(TRIM_PER_S * elapsed_s, 1) * (self._wanted - speed)
        self._trim = clamp(trim, self._gains.deadband + 0.5)
        return not (
            self._runs_away(moved * FRAME_S / longest_s, elapsed_s) or self._stalls(moved, speed, elapsed_s)
        )

    def _runs_away(self, speed: float, elapsed_s: float) -> bool:
        """Far outside the speeds asked of it lately, as with a reversed encoder."""
        lowest, highest = min(self._lowest, self._target), max(self._highest, self._target)
        fade = math.exp(-elapsed_s / SETTLE_S)
        self._lowest, self._highest = lowest * fade, highest * fade
        margin = OVERSHOOT * (highest - lowest) + SPARE_SPEED * self._free + 1
        return not lowest - margin <= speed <= highest + margin

    def _stalls(self, moved: int, speed: float, elapsed_s: float) -> bool:
        """Counting next to nothing, while the firmware's loop must be giving it power."""
        frames, push = elapsed_s / FRAME_S, self._gains.pwm_step(self._target)
        self._counted += moved
        if abs(self._counted) >= MIN_PROGRESS + PROGRESS_SHARE * self._strain_s / FRAME_S * self._free:
            self._last_counted = self._counted
            correction = self._gains.pwm_step(self._target - speed) * frames / FULL_PWM
            self._start_afresh(speed / self._free + correction if push else 0)
            return False
        before, self._power = self._power, clamp(self._power + push * frames / FULL_PWM, 1)
        power = (before + self._power) / 2
        needed = REVERSE_POWER if power * self._last_counted < 0 else START_POWER
        self._uncounted += abs(power) * self._free * frames
        self._strain_s += max(abs(power) - needed, 0) * elapsed_s
        return self._strain_s >= MAX_STRAIN_S or self._uncounted >= MAX_UNCOUNTED_M * self._ticks_per_m

    def _start_afresh(self, power: float) -> None:
        self._power, self._counted, self._uncounted, self._strain_s = power, 0, 0.0, 0.0
