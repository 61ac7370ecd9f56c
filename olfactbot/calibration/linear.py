"""The linear calibration α·(raw - β), which makes sensors of one kind agree without a reference gas.

All sensors breathe the same air while a source is switched on and off. β is a sensor's level with the source
off, and α scales its swing to the mean swing of all.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import PositiveInt, model_validator
from scipy.ndimage import median_filter

from olfactbot.arrays import Bools, Floats
from olfactbot.calibration.stored import Stored, Vector
from olfactbot.errors import UserError

MIN_SPELL_ROWS = 3
# A sensor's mean swing must be this many times its scatter from cycle to cycle, and from row to row.
MIN_SIGNAL_TO_NOISE = 3


class LinearCalibration(Stored):
    """The errors are standard deviations over the `cycles`."""

    format: str = "olfactbot linear calibration"
    version: int = 1
    inputs: list[str]
    alpha: Vector
    beta: Vector
    alpha_error: Vector
    beta_error: Vector
    cycles: PositiveInt

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        if any(
            len(v) != len(self.inputs) for v in (self.alpha, self.beta, self.alpha_error, self.beta_error)
        ):
            raise ValueError("it needs an alpha and a beta for each input")
        return self

    @classmethod
    def fit(cls, readings: Floats, inputs: Sequence[str], on: Bools | None = None) -> Self:
        """`readings` are in order of time. Unless `on` says when the source ran, it is when they are high."""
        on = _find_on(readings) if on is None else on
        off_levels, on_levels = _plateaus(readings, on)
        swings = on_levels - off_levels
        swing = swings.mean(axis=0)
        jitter = np.median(np.abs(np.diff(readings, axis=0)), axis=0)
        unclear = np.abs(swing) <= MIN_SIGNAL_TO_NOISE * np.maximum(swings.std(axis=0), jitter)
        if unclear.any():
            raise UserError(
                f"'{inputs[unclear.argmax()]}' does not follow the on/off cycles. Name the sensors that do "
                "with `inputs`, or the column that tells when the source was on with `state`."
            )
        return cls(
            inputs=list(inputs),
            alpha=np.abs(swing).mean() / swing,
            beta=off_levels.mean(axis=0),
            alpha_error=(np.abs(swings).mean(axis=1, keepdims=True) / swings).std(axis=0),
            beta_error=off_levels.std(axis=0),
            cycles=len(swings),
        )

    def apply(self, readings: ArrayLike) -> Floats:
        return self.alpha * (np.asarray(readings, float) - self.beta)


def _find_on(readings: Floats) -> Bools:
    """Follow the sensors' common signal with two thresholds, so that noise cannot make it chatter."""
    standard = (readings - np.median(readings, axis=0)) / (readings.std(axis=0) + 1e-300)
    # A sensor that falls while most rise is turned over.
    signs = np.where(standard.T @ np.median(standard, axis=1) < 0, -1, 1)
    common = median_filter(np.median(standard * signs, axis=1), MIN_SPELL_ROWS, mode="nearest")
    low, high = np.percentile(common, [2, 98])
    above, below = common > low + 0.65 * (high - low), common < low + 0.35 * (high - low)
    return above[np.maximum.accumulate(np.where(above | below, np.arange(len(common)), 0))]


def _plateaus(readings: Floats, on: Bools) -> tuple[Floats, Floats]:
    """The off and on levels of each cycle, from the late part of each spell, when sensors have settled."""
    spells = np.split(np.arange(len(on)), np.flatnonzero(np.diff(on)) + 1)

    def level(spell: np.ndarray) -> Floats:
        # The very end may hold the start of the next change.
        return np.median(readings[spell[int(0.6 * len(spell)) : int(0.9 * len(spell)) + 1]], axis=0)

    def is_whole(place: int) -> bool:
        usual = np.median([len(spell) for spell in spells[place % 2 :: 2]])
        cut_short = place == len(spells) - 1 and len(spells[place]) < 0.7 * usual
        return len(spells[place]) >= MIN_SPELL_ROWS and not cut_short

    cycles = []
    for place, spell in enumerate(spells):
        if on[spell[0]] and is_whole(place):
            offs = [n for n in (place - 1, place + 1) if 0 <= n < len(spells) and is_whole(n)]
            cycles += [(level(spells[off]), level(spell)) for off in offs[:1]]
    if not cycles:
        raise UserError("The readings hold no whole on/off cycle. Record until they settle, both on and off.")
    off_levels, on_levels = np.array(cycles).transpose(1, 0, 2)
    return off_levels, on_levels
