"""Gas on a grid, carried by the wind and spread by its turbulence.

What leaves one cell enters the next, so mass is conserved. Face values are central where diffusion allows it
and upwind elsewhere, which is linear and never negative. Being linear, the steady balance is A c = q, and the
reading w·c of a sensor is also (A⁻ᵀ w)·q: one solve with the transpose gives its response to every source.
"""

import math
from functools import cache, cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.linalg import LinearOperator, gmres
from threadpoolctl import ThreadpoolController

from olfactbot.airflow.field import WindField
from olfactbot.airflow.lattice import Lattice
from olfactbot.airflow.multigrid import Multigrid, mergers
from olfactbot.airflow.projection import balanced
from olfactbot.airflow.stencil import Stencil
from olfactbot.arrays import Bools, Floats
from olfactbot.dispersion.diffusivity import SCHMIDT, diffusivity
from olfactbot.errors import UserError
from olfactbot.rooms.interpolation import interpolate, weights

TOLERANCE, LOOSEST = 1e-14, 1e-8
"""The residual aimed at, which keeps faint readings accurate; and the most that rounding may leave."""
RESTART, MOST_RESTARTS = 30, 30


class Transport:
    """Arrays of cells have the grid's shape. With releases in mg/s, concentrations are in mg/m³."""

    def __init__(
        self,
        field: WindField,
        schmidt: float = SCHMIDT,
        diffusivity_m2_s: ArrayLike | None = None,
        lifetime_s: float = math.inf,
        tolerance: float = TOLERANCE,
    ) -> None:
        """Set up the balance of gas in a wind.

        Args:
            field: The wind, and its grid.
            schmidt: Eddy viscosity over the diffusivity of gas.
            diffusivity_m2_s: A number, an array of cells or one for each axis, to replace the field's own.
            lifetime_s: The gas decays at this time constant. Even a closed room then has a steady state.
            tolerance: The residual at which a steady solve ends.
        """
        if not schmidt > 0:
            raise UserError(f"The Schmidt number is {schmidt}. It must be above 0; 0.7 is usual.")
        self.grid, self._tolerance, self._decays = field.grid, tolerance, lifetime_s < math.inf
        self._lattice = lattice = Lattice(field.grid)
        given = (
            diffusivity(field, schmidt) if diffusivity_m2_s is None else np.asarray(diffusivity_m2_s, float)
        )
        spread = np.stack(
            [lattice.pack(np.broadcast_to(given, (3, *self.grid.shape))[a]) for a in lattice.axes]
        )
        spread = np.where(lattice.air, spread, 0.0)
        if not (np.isfinite(spread) & (spread > 0))[:, lattice.air].all():
            raise UserError("The diffusivity must be a number above 0 in every cell of air.")
        flux = lattice.pack_faces(balanced(field).face_velocities_m_s or ()) * lattice.area
        conductance = (spread + lattice.ahead(spread)) / (1 + lattice.inner) * lattice.area / lattice.distance

        central = conductance + flux * lattice.ahead(lattice.width) / (2 * lattice.distance)
        self._forward = np.maximum(central, np.maximum(flux, 0)) * lattice.inner
        self._backward = (self._forward - flux) * lattice.inner
        # Air that enters is clean. Outdoors, gas also diffuses away into it.
        leaving = np.maximum(np.maximum(flux * lattice.outward, 0), conductance * lattice.sky_faces())
        self._exits = leaving > 0
        self._loss = (leaving * (lattice.outward > 0) + lattice.behind(leaving * (lattice.outward < 0))).sum(
            axis=0
        )
        self._loss = self._loss + lattice.air * lattice.volume / lifetime_s
        self._diagonal = self._loss + (self._forward + lattice.behind(self._backward)).sum(axis=0)

    def release(self, points_m: Floats, rates: ArrayLike = 1.0) -> Floats:
        """The array of cells that shares each point's rate among the air around it."""
        cells, shares = weights(self.grid, points_m)
        if len(lost := np.flatnonzero(~shares.any(axis=1))):
            place = ", ".join(f"{value:g}" for value in np.reshape(points_m, (-1, 3))[lost[0]])
            raise UserError(
                f"({place}) is outside the grid or in one of its solid cells. "
                "Move it into the air, or use smaller cells."
            )
        amounts = shares * np.reshape(rates, (-1, 1))
        totals = np.bincount(cells.ravel(), amounts.ravel(), self.grid.solid.size)
        return totals.astype(float).reshape(self.grid.shape)

    def sample(self, concentration: Floats, points_m: Floats) -> Floats:
        return interpolate(self.grid, concentration, points_m)

    def steady(self, release: Floats) -> Floats:
        """The concentration at which as much gas leaves as is released."""
        return self._solve(self._steady, release)

    def adjoint(self, sensor: Floats) -> Floats:
        """What a sensor reads per unit release in each cell. Spread the sensor over cells with `release`."""
        return self._solve(self._adjoint, sensor)

    def advance(self, concentration: Floats, release: Floats, dt_s: float) -> Floats:
        """The concentration `dt_s` later, by Heun's method in steps short enough to keep it positive."""
        if not 0 <= dt_s < math.inf:
            raise UserError(f"dt_s is {dt_s}. Gas cannot run backwards or for ever; `steady` gives its end.")
        lattice = self._lattice
        gas, gain = lattice.pack(np.asarray(concentration, float)), lattice.pack(release)
        steps = math.ceil(dt_s * self._fastest_1_s)
        return lattice.unpack(self.matrix.march(gas, gain, self._per_volume * (dt_s / max(steps, 1)), steps))

    def mass(self, concentration: Floats) -> float:
        return float((concentration * self.grid.volumes_m3).sum())

    def outflow(self, concentration: Floats) -> float:
        """The mass that leaves in a second."""
        return float((concentration * self._lattice.unpack(self._loss)).sum())

    @cached_property
    def aired(self) -> Bools:
        """The cells from which gas can leave. In the others it has no steady state."""
        return self._lattice.unpack(
            self._lattice.air if self._decays else self._lattice.joined_to(self._exits)
        )

    @cached_property
    def matrix(self) -> Stencil:
        return Stencil(self._lattice, self._diagonal, self._forward, self._backward)

    @cached_property
    def _per_volume(self) -> Floats:
        return 1 / np.where(self._lattice.air, self._lattice.volume, np.inf)

    @cached_property
    def _fastest_1_s(self) -> float:
        return float((self._diagonal * self._per_volume).max())

    @cached_property
    def _steady(self) -> Multigrid:
        aired = self._lattice.pack(self.aired)
        matrix = Stencil(self._lattice, self._diagonal * aired, self._forward * aired, self._backward * aired)
        return Multigrid(matrix, mergers(self._lattice))

    @cached_property
    def _adjoint(self) -> Multigrid:
        return self._steady.transposed()

    def _solve(self, multigrid: Multigrid, amounts: Floats) -> Floats:
        if amounts[~self.aired].any():
            raise UserError(
                "Gas has no steady state in a space that no air leaves. Give it an inlet and an outlet, "
                "or move the point out of it."
            )
        source = self._lattice.pack(np.asarray(amounts, float))
        # GMRES makes many short BLAS calls. On a busy machine, each would wait for a thread to get a core.
        with _thread_pools().limit(limits=1, user_api="blas"):
            solution = _refine(multigrid, source, self._tolerance)
        # Far upwind, rounding can leave a value a hair below 0.
        return self._lattice.unpack(np.maximum(solution, 0) if (source >= 0).all() else solution)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _refine(multigrid: Multigrid, source: Floats, tolerance: float) -> Floats:
    """Restarted GMRES, until the residual reaches `tolerance` or rounding stops its fall."""
    shape = len(source), len(source)
    matrix, cycle = (
        LinearOperator(shape, act, dtype=float) for act in (multigrid.matrix.times, multigrid.cycle)
    )
    solution, residual, size = np.zeros(len(source)), source, np.linalg.norm(source)
    for _ in range(MOST_RESTARTS):
        solution += gmres(
            matrix, residual, rtol=0, atol=tolerance * size / 2, restart=RESTART, maxiter=1, M=cycle
        )[0]
        before, residual = np.linalg.norm(residual), source - matrix @ solution
        left = np.linalg.norm(residual)
        if left <= tolerance * size or before / 2 < left <= LOOSEST * size:
            return solution
    raise UserError("The gas did not converge in this wind. Check that air flows through the room.")
