"""When filaments leave their sources, and with how much gas and buoyancy."""

import math
from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from olfactbot.airflow.wind import Wind
from olfactbot.arrays import Floats
from olfactbot.errors import UserError
from olfactbot.plumes.motion import FILAMENT, Filaments
from olfactbot.plumes.plume import Source
from olfactbot.plumes.settings import FilamentSettings
from olfactbot.rooms.walls import Walls, air_cell
from olfactbot.units import MOLAR_MASS_G_MOL, gas_name, ppm_per_mg_m3

AIR_G_MOL = 28.965
GRAVITY_M_S2 = 9.81
# Briggs's bent-over plume, z = 1.6 (F x² / π)^⅓ / U, of radius 0.6 z = 2σ, rises at w² = RISE · F / (U σ).
RISE = 4 / 9 * 1.6**3 * 0.6 / (2 * math.pi)
FILAMENTS_PER_BATCH = 128


def buoyancy_flux_m4_s3(source: Source) -> float:
    """Positive for a gas that is lighter than air."""
    volume_m3_s = source.rate_mg_s * ppm_per_mg_m3(source.gas) * 1e-6
    return GRAVITY_M_S2 * volume_m3_s * (1 - MOLAR_MASS_G_MOL[gas_name(source.gas)] / AIR_G_MOL)


def lift(source: Source, wind_m_s: float, sigma_m: float) -> float:
    """A filament's speed of rise times √σ.

    It follows from the buoyancy per metre of plume, so the number of filaments a second has no say in it.
    In calm air the gas's own rise is what draws the plume out.
    """
    strength = RISE * buoyancy_flux_m4_s3(source)
    speed_m_s = math.hypot(wind_m_s, (abs(strength) / sigma_m) ** (1 / 3), 1e-9)
    return math.copysign(math.sqrt(abs(strength) / speed_m_s), strength)


class Release:
    """Filaments are due at even intervals and are made a batch ahead, so the step has no say in them."""

    def __init__(
        self,
        sources: Sequence[Source],
        wind: Wind,
        walls: Walls,
        settings: FilamentSettings,
        start_s: float,
        rng: np.random.Generator,
    ) -> None:
        self.gases = tuple(dict.fromkeys(source.gas for source in sources))
        self._sources, self._wind, self._settings, self._rng = sources, wind, settings, rng
        self._positions_m = np.array([source.position_m for source in sources], float).reshape(-1, 3)
        self._cells = np.zeros((len(sources), 3), np.int16)
        for index, position_m in enumerate(self._positions_m):
            if not air_cell(walls.edges_m, walls.runs, self._positions_m, index, self._cells[index]):
                raise UserError(
                    f"The source at {position_m.round(3).tolist()} is inside a solid or outside the room. "
                    "Move it into the air."
                )
        self._start_s = self._made_until_s = start_s
        self._waiting, self._centres_m = np.empty(0, FILAMENT), np.empty((0, 3))
        self._due_s: list[float] = []
        self._taken = 0

    def until(self, time_s: float) -> tuple[Filaments, Floats]:
        """The filaments born since the last call and before `time_s`, with their centres."""
        while self._made_until_s < time_s:
            self._make_batch()
        first, self._taken = self._taken, bisect_left(self._due_s, time_s, self._taken)
        return self._waiting[first : self._taken], self._centres_m[first : self._taken]

    def _make_batch(self) -> None:
        from_s = self._made_until_s
        self._made_until_s += FILAMENTS_PER_BATCH / self._settings.per_s
        made = [self._make(index, from_s, self._made_until_s) for index in range(len(self._sources))]
        waiting = np.concatenate([self._waiting[self._taken :], *made], dtype=FILAMENT)
        self._waiting, self._taken = waiting[np.argsort(waiting["born_s"], kind="stable")], 0
        self._due_s = self._waiting["born_s"].tolist()
        self._centres_m = self._positions_m[self._waiting["source"]]

    def _make(self, index: int, from_s: float, to_s: float) -> Filaments:
        source, per_s = self._sources[index], self._settings.per_s
        start_s = max(source.start_s, self._start_s)
        first, last = (math.ceil((time_s - start_s) * per_s) for time_s in (from_s, min(to_s, source.stop_s)))
        born_s = start_s + np.arange(max(first, 0), last) / per_s
        open_s = np.minimum(1 / per_s, source.stop_s - born_s)
        if source.pulse:
            open_s = source.pulse.open_s(born_s, born_s + open_s)
            born_s, open_s = born_s[open_s > 1e-9], open_s[open_s > 1e-9]
        filaments = np.zeros(len(born_s), FILAMENT)
        filaments["born_s"], filaments["mass_mg"] = born_s, source.rate_mg_s * open_s
        if self._settings.buoyancy:
            wind_m_s = self._wind.velocity(self._positions_m[index : index + 1], from_s)[0]
            filaments["lift"] = lift(source, math.hypot(*wind_m_s), self._settings.sigma_m)
        filaments["fluctuation"] = self._rng.standard_normal((len(born_s), 3))
        filaments["cell"] = self._cells[index]
        filaments["source"] = index
        filaments["gas"] = self.gases.index(source.gas)
        return filaments
