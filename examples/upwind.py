"""A whole controller: olfactbot search --controller examples.upwind:Upwind"""

import math

from olfactbot import Command, Mission, Navigator, Observation, Pose


class Upwind:
    """Sways across the wind just beyond the strongest gas so far, and declares that once it stands."""

    def __init__(self, patience_s: float = 25.0) -> None:
        self.patience_s = patience_s

    def reset(self, mission: Mission, seed: int) -> None:
        self.navigator, self.upwind_rad = Navigator(mission), mission.wind_towards_rad + math.pi
        self.best_m, self.best_ppm, self.best_s = mission.start[:2], 0.0, 0.0

    def act(self, seen: Observation) -> Command:
        self.navigator.see(seen)
        if seen.ppm.max() > 1.05 * self.best_ppm:
            self.best_m, self.best_ppm, self.best_s = seen.ppm_pose[:2], seen.ppm.max(), seen.time_s
        waited_s = seen.time_s - self.best_s
        if waited_s > self.patience_s and self.best_ppm > 100:
            return Command(source=self.best_m)
        sway_m = (0.2 + 0.05 * waited_s) * math.sin(0.5 * seen.time_s)
        return self.navigator.drive_to(Pose(*self.best_m, self.upwind_rad).to_room(0.4, sway_m))
