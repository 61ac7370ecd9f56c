"""Zigzagging up a plume to its source, smelling all the way.

Legs keep to one side while the gas grows and cross back when it fades. The car keeps off the place where the
plume seems to begin. If that place stays put over two approaches and a cast behind it, it is the source.
"""

import math
from itertools import takewhile

import numpy as np
from pydantic import Field
from scipy.signal import convolve

from olfactbot.controllers.reactive.apex import Apex
from olfactbot.controllers.reactive.base import STRONG_SHARE, Driving, Reactive
from olfactbot.messages import Mission, Observation, Point
from olfactbot.settings import Settings

SHORTEST_STEP_M = 0.35
CAST_AHEAD_M = 0.35
SAME_PLACE_M = 0.3
RUN_UP_M = 0.6
WIDEST_CAST_M = 2.5
KEEP_OFF_M, KEEP_OFF_COST, FIT_EVERY_S = 0.5, 400.0, 0.3


class ZigzagSettings(Settings):
    first_step_m: float = Field(0.8, ge=0.1, le=10)
    first_angle_deg: float = Field(45.0, ge=5, le=85)
    """From straight upwind."""
    cast_m: float = Field(0.7, gt=0)
    """How far to the side the car looks for a plume that it has lost."""


class PlumeTracking(Reactive[ZigzagSettings]):
    name, settings_kind = "zigzag", ZigzagSettings

    def reset(self, mission: Mission, seed: int) -> None:
        super().reset(mission, seed)
        self._apex, self._fitted_s = Apex(mission, self.map.cells), -math.inf
        self._keep_off_m = mission.car.radius_m + KEEP_OFF_M
        cell_m = self.map.cells.cell_m
        offsets_m = cell_m * np.arange(-(reach := int(self._keep_off_m / cell_m)), reach + 1)
        self._cone = np.maximum(1 - np.hypot(offsets_m[:, None], offsets_m) / self._keep_off_m, 0)
        self._apex_m: Point | None = None

    @property
    def best_guess_m(self) -> Point:
        return self._apex_m or self.contact.point_m

    def script(self) -> Driving:
        step_m, last_end_m = self.settings.first_step_m, None
        yield from self.leg(step_m, math.radians(self.settings.first_angle_deg))
        yield from self.find_gas()
        approach_s, run_up_m = 0.0, self._keep_off_m + RUN_UP_M
        while True:
            yield from self._follow(step_m)
            end_m = self.best_guess_m
            if self.strong_s < approach_s:
                yield from self._regain()
            elif last_end_m and math.dist(last_end_m, end_m) < SAME_PLACE_M and self._is_borne_out:
                yield from self._cast(end_m)
                if math.dist(self.best_guess_m, end_m) < SAME_PLACE_M:
                    yield from self.declare(self.best_guess_m)
            step_m, last_end_m, approach_s = SHORTEST_STEP_M, self.best_guess_m, self.seen.time_s
            yield from self.drive_to(self.facing_wind(last_end_m).to_room(-run_up_m, 0))

    @property
    def _is_borne_out(self) -> bool:
        """Whether the gas has been followed about as near to the apex as the car may go."""
        return math.dist(self.contact.point_m, self.best_guess_m) < self._keep_off_m + RUN_UP_M

    def _regain(self) -> Driving:
        """Cross the wind ever wider behind the last contact, until the gas is strong again."""
        lost_s, width_m = self.seen.time_s, self.settings.cast_m
        while self.strong_s < lost_s:
            self.side, width_m = -self.side, min(1.5 * width_m, WIDEST_CAST_M)
            aside_m = self.facing_wind(self.contact.point_m).to_room(-CAST_AHEAD_M, self.side * width_m)
            yield from takewhile(lambda _: self.strong_s < lost_s, self.drive_to(aside_m))

    def _sniff(self, seen: Observation) -> None:
        super()._sniff(seen)
        assert seen.ppm is not None and seen.floor_ppm is not None
        self._apex.wind.add(seen)
        if not self.strongest.ppm or seen.time_s < self._fitted_s + FIT_EVERY_S - 1e-6:
            return
        # Most of `floor_ppm` is real gas while the car is in the plume.
        self._fitted_s, ppm = seen.time_s, np.maximum(seen.ppm - self.background_ppm - seen.floor_ppm / 3, 0)
        self._apex.add(seen, ppm.tolist(), self.strongest.ppm**-0.5)
        if fit := self._apex.fit():
            self._apex_m, chances = fit
            near = convolve(chances.reshape(self.map.hazard_per_m.shape), self._cone, "same")
            self.map.hazard_per_m = KEEP_OFF_COST * near.round(2).clip(0)

    def _follow(self, step_m: float) -> Driving:
        """Zigzag upwind for as long as the contact advances."""
        first_angle_rad, fruitless_legs = math.radians(self.settings.first_angle_deg), 0
        while fruitless_legs < 2:
            before_m, angle_rad = self.contact.point_m, first_angle_rad
            strong_ppm = STRONG_SHARE * self.strongest.ppm
            if self.now.ppm < max(0.8 * self.leg_peak.ppm, strong_ppm):
                # The gas has faded: turn back, steeply enough to cross the line where it was strongest.
                peak = self.leg_peak if self.leg_peak.ppm > strong_ppm else self.contact
                across_m = self.facing_wind(self.seen.pose[:2]).to_car(*peak.point_m)[1]
                self.side = 1 if across_m > 0 else -1
                if self.now.ppm < 0.2 * self.leg_peak.ppm:
                    step_m = max(0.75 * step_m, SHORTEST_STEP_M)
                angle_rad = max(angle_rad, math.atan2(abs(across_m) + 0.1, step_m * math.cos(angle_rad)))
            yield from self.leg(step_m * math.cos(first_angle_rad) / math.cos(angle_rad), angle_rad)
            fruitless_legs = 0 if self._has_advanced(before_m) else fruitless_legs + 1

    def _cast(self, end_m: Point) -> Driving:
        """Cross the wind just beyond where the gas ends."""
        frame = self.facing_wind(end_m)
        self.side = 1 if frame.to_car(*self.seen.pose[:2])[1] > 0 else -1
        for across in (self.side, 0, -self.side):
            yield from self.drive_to(frame.to_room(CAST_AHEAD_M + KEEP_OFF_M, across * self.settings.cast_m))

    def _has_advanced(self, from_m: Point) -> bool:
        return math.dist(self.contact.point_m, from_m) > SAME_PLACE_M / 2
