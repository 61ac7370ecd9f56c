"""The Nose: volts -> response over the clean-air baseline -> lag inversion -> calibration.

A MOX sensor follows the air with a lag of seconds, d(response)/dt = (steady - response)/τ, so the response
that it would settle at is response + τ·slope, with the rise or the decay constant as the slope has it. Level
and slope come from a line fitted to the last second, and so describe the middle of that second.
"""

from collections import deque
from functools import partial

import numpy as np

from olfactbot.arrays import Floats, Ints
from olfactbot.calibration.onboard import Calibration, Onboard, fit_to_car, loaded
from olfactbot.calibration.shipped import ShippedNetwork
from olfactbot.errors import UserError
from olfactbot.messages import Observation
from olfactbot.sensors.array import SensorArray
from olfactbot.sensors.baseline import CleanAir
from olfactbot.sensors.climate import resistance_factor
from olfactbot.sensors.curves import InvertedCurves
from olfactbot.sensors.divider import Divider

WINDOW_S = 1.0
# What is left of a lingering response if the decay is half as slow again as we think, noise included.
ECHO_SHARE = 0.45
# How many standard deviations of the error from another gas go into the floor.
CROSS_SDS = 2


def window_s(array: SensorArray) -> float:
    """How many seconds of readings go into each ppm. Sensors with no lag need only the last."""
    return WINDOW_S if any(model.rise_s or model.decay_s for model in array.channel_models) else 0.0


class Nose:
    """`smell` serves one car. The steps that it is made of also take a row for each of many."""

    def __init__(
        self,
        array: SensorArray,
        gas: str,
        baseline_volts: Floats,
        calibration: Calibration | None = None,
        clean_air: CleanAir | None = None,
    ) -> None:
        self._divider = Divider(array)
        self._fit = partial(fit_to_car, loaded(calibration), array, gas)
        self.clean_air = clean_air or CleanAir(baseline_volts.shape)
        models = array.channel_models
        self._rise_s = np.array([model.rise_s for model in models])
        self._decay_s = np.array([model.decay_s for model in models])
        self.window_s = window_s(array)
        self._baseline = self._divider.signals(baseline_volts)
        self._calibrate()
        self._stand_ins = _stand_ins(array, baseline_volts)
        self._baseline_climate: float | None = None
        self._recent: deque[tuple[Observation, Floats]] = deque()

    def smell(self, observation: Observation) -> Observation:
        """Fill in `ppm` and the fields that qualify it. Call it with every observation, in order."""
        response = self._response(observation)
        self.follow_clean_air(observation.time_s, response)
        self._recent.append((observation, response))
        while observation.time_s - self._recent[0][0].time_s > self.window_s + 1e-6:
            self._recent.popleft()
        level, correction = self.level_and_correction(
            np.array([seen.time_s for seen, _ in self._recent]),
            np.array([response for _, response in self._recent]) / self.clean_air.level,
        )
        rows = np.array([level + correction, 1 + ECHO_SHARE * np.maximum(level - 1, 0), level])
        ppm, cross_ppm = self._read(rows)
        observation.ppm, echo_ppm, observation.lagging_ppm = ppm
        observation.floor_ppm, observation.cross_ppm = echo_ppm + CROSS_SDS * cross_ppm, cross_ppm
        observation.ppm_pose = self._recent[len(self._recent) // 2][0].pose
        return observation

    def _read(self, rows: Floats) -> tuple[Floats, Floats]:
        """The ppm for each row of responses, and the error that another gas may cause in the first."""
        calibration = self.calibration
        if isinstance(calibration, ShippedNetwork):
            ppm, other_ppm = calibration.both_gases(rows)
            # Gas that has just left still lingers in the sensors, and its lag is undone no more surely.
            other_ppm = other_ppm.max(axis=0)
            return ppm, calibration.cross_ppm(ppm[0], other_ppm) if other_ppm.any() else other_ppm
        # A user's function need not take more than one row.
        takes_rows = isinstance(calibration, Onboard | InvertedCurves)
        ppm = calibration(rows) if takes_rows else np.array([calibration(row) for row in rows])
        return ppm, np.zeros_like(ppm[0])

    def follow_clean_air(self, time_s: float | Floats, response: Floats) -> None:
        """Lower `clean_air.level` where the response shows that the baseline was taken in gas."""
        if self.clean_air.follow(time_s, response):
            self._calibrate()

    def _calibrate(self) -> None:
        self.calibration = self._fit(self._divider.volts(self._baseline * self.clean_air.level))

    def _response(self, observation: Observation) -> Floats:
        change = 1.0
        if observation.temperature_c is not None and observation.humidity_pct is not None:
            climate = resistance_factor(observation.temperature_c, observation.humidity_pct)
            self._baseline_climate = self._baseline_climate or climate
            change = climate / self._baseline_climate
        return self.response(observation.volts, change)

    def response(self, volts: Floats, climate_change: float | Floats) -> Floats:
        """`climate_change` is the factor by which the climate has moved a resistance since the baseline."""
        response = self._divider.signals(volts) / self._baseline
        return (response * np.where(self._divider.mox, climate_change, 1)).take(self._stand_ins)

    def level_and_correction(self, times_s: Floats, responses: Floats) -> tuple[Floats, Floats]:
        """Time is the first axis of `responses`."""
        count = len(times_s)
        level = responses.sum(axis=0) / count
        # A slope over much less than the window is mostly noise.
        if times_s[-1] - times_s[0] <= 0.45 * self.window_s:
            return level, np.zeros_like(level)
        times_s = times_s - times_s.sum() / count
        slope = (times_s @ responses.reshape(count, -1)).reshape(level.shape) / (times_s @ times_s)
        return level, np.where(slope > 0, self._rise_s, self._decay_s) * slope


def _stand_ins(array: SensorArray, baseline_volts: Floats) -> Ints:
    """The channel to read for each: itself or, if it is dead, a live one of the same model."""
    models = [channel.model for channel in array.channels]
    stand_ins = np.arange(baseline_volts.size).reshape(-1, len(models))
    is_dead = baseline_volts.reshape(stand_ins.shape) <= 0
    if is_dead.all(axis=1).any():
        raise UserError(
            "Every gas sensor reads 0 V in clean air, so the car cannot smell. Check their power."
        )
    for car, dead in np.argwhere(is_dead):
        twins = [live for live in np.flatnonzero(~is_dead[car]) if models[live] == models[dead]]
        stand_ins[car, dead] += twins[0] - dead if twins else 0
    return stand_ins.reshape(baseline_volts.shape)
