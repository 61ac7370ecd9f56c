"""Where a plume begins, told from how it narrows and strengthens upwind, before the car gets there."""

import cmath

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.controllers.senses import WindLog
from olfactbot.messages import Mission, Observation, Point
from olfactbot.rooms.routes import FloorCells

AGES_S = np.linspace(0.5, 30, 60)
SPREADS = np.geomspace(0.04, 0.32, 10, dtype=np.float32)[:, None]
# The sensors blur a plume to about this width, however thin it is.
LEAST_WIDTH_M = 0.07
# A place is e times less likely for each 1/FREEDOM by which it fits worse. No cone fits to MODEL_ERROR.
FREEDOM, MODEL_ERROR = 15, 0.02


class Apex:
    """Fits a cone to the readings by least squares on their square roots, with its tip at each cell in turn.

    Air that passed `miss` from the tip, `d` metres ago, holds gas in proportion to exp(-miss²/2w²)/w², where
    the width w grows with d at one of `SPREADS`.
    """

    def __init__(self, mission: Mission, cells: FloorCells) -> None:
        self._places = (cells.xs_m[:, None] + 1j * cells.ys_m).ravel()
        self.wind = WindLog(mission, AGES_S[-1])
        self._total = 0.0
        self._heads = mission.car.sensors.heads
        self._products, self._squares = np.zeros((2, len(SPREADS), len(self._places)), np.float32)

    def add(self, seen: Observation, ppm: list[float], weight: float) -> None:
        """Take in each head's gas above the background."""
        assert seen.ppm_pose is not None
        trail = -self.wind.means(AGES_S) * AGES_S
        to_upwind = cmath.rect(1, -cmath.phase(trail[len(trail) // 8]))
        trail = np.append(0, trail * to_upwind)
        for head, level in zip(self._heads, ppm, strict=True):
            tips = (self._places - complex(*seen.ppm_pose.to_room(head.forward_m, head.left_m))) * to_upwind
            miss_m = tips.imag - np.interp(tips.real, np.maximum.accumulate(trail.real), trail.imag)
            widths_m = LEAST_WIDTH_M + SPREADS * np.maximum(tips.real, 0).astype(np.float32)
            # Upwind of its tip, the cone fades twice as fast as at its sides.
            off_m2 = (miss_m**2 + 4 * np.minimum(tips.real, 0) ** 2).astype(np.float32)
            roots = np.exp(-np.minimum(off_m2 / (4 * widths_m**2), 20)) / widths_m
            self._products += weight * level**0.5 * roots
            self._total += weight * level
            self._squares += weight * roots**2

    def fit(self) -> tuple[Point, Floats] | None:
        """The best place for the tip, and a rough chance for each cell. None until there has been gas."""
        if not self._total:
            return None
        misfits = self._total - (self._products**2 / (self._squares + 1e-9)).max(axis=0)
        chances = np.exp(-FREEDOM * (misfits - misfits.min()) / (misfits.min() + MODEL_ERROR * self._total))
        tip = self._places[misfits.argmin()]
        return (float(tip.real), float(tip.imag)), chances / chances.sum()
