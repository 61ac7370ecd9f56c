"""Iterating a flow until it is steady."""

import math
from collections.abc import Callable

import numpy as np

from olfactbot.airflow.rans.anderson import Anderson
from olfactbot.airflow.rans.flow import Flow
from olfactbot.airflow.settings import Airflow
from olfactbot.airflow.solution import Convergence, NotConverged, Solution
from olfactbot.rooms.grid import Grid

Report = Callable[[float, str], None]

BLEND_FROM, BLEND_EVERY, BLEND_MEMORY = 128, 16, 16
LARGEST_CHANGE = 5
"""In tolerances. The residual is a sum, in which much settled air could hide a wake that still moves."""
PATIENCE = 250
"""A flow has stalled if its residual does not halve in this many iterations, or more on a long grid."""
SMOOTHING_SHARES = (0.0, 0.01, 0.03, 0.1, 0.3, 1.0)
"""Each stall moves to the next of these: the share of the driving speed below which slopes fade."""


def solve(grid: Grid, settings: Airflow, report: Report | None = None) -> Solution:
    """The steady wind, or NotConverged. `report` gets the share of the work done and a line of text."""
    # Freeing one large block makes glibc keep the iterations' temporaries, not fault them in again each time.
    np.empty(4_000_000)
    run = _Run(Flow(grid, settings), settings, report)
    patience = max(PATIENCE, 2 * max(grid.shape))
    for share in SMOOTHING_SHARES:
        if run.settle(share, patience if share < SMOOTHING_SHARES[-1] else math.inf):
            break
    else:
        raise NotConverged(run.convergence, run.unmet, grid.solid.size)
    solution = run.solution()
    # A swinging flow often has a steady state that can be reached only from nearby, so let the calm one go.
    if share and run.settle(0.0, 2 * patience):
        return run.solution()
    return solution


class _Run:
    """One flow's iterations, which count towards one limit whatever the smoothing."""

    def __init__(self, flow: Flow, settings: Airflow, report: Report | None) -> None:
        self._flow, self._settings, self._report = flow, settings, report
        self._start = flow.unknowns()
        self._anderson = Anderson(self._start.size, BLEND_MEMORY)
        self.convergence = Convergence(0, 1.0, 0.0)
        self.unmet = ""

    def settle(self, share: float, patience: float) -> bool:
        """Iterate at this smoothing. False if the flow stalls, diverges or runs out of iterations."""
        flow = self._flow
        flow.smoothing_m_s = share * flow.speed_m_s
        self._anderson.forget()
        iteration, residual, _ = self.convergence
        mark, marked_at = math.inf, iteration
        while math.isfinite(residual) and iteration < min(
            marked_at + patience + 1, self._settings.max_iterations
        ):
            iteration, residual = iteration + 1, flow.iterate()
            self.convergence = Convergence(iteration, residual, flow.smoothing_m_s)
            self.unmet = self._unmet_criterion(residual)
            if not self.unmet:
                return True
            if residual < mark / 2:
                mark, marked_at = residual, iteration
            if iteration % BLEND_EVERY == 0 and math.isfinite(residual):
                self._blend()
        return False

    def solution(self) -> Solution:
        return Solution(self._flow.field(), self.convergence)

    def _unmet_criterion(self, residual: float) -> str:
        """In words, for the latest iteration. Empty once the flow has converged."""
        tolerance, speed_m_s = self._settings.tolerance, self._flow.speed_m_s
        if not residual <= tolerance:
            return f"its residual is {residual:.3g} and must fall to {tolerance:g}"
        if not (change := self._flow.largest_change()) <= LARGEST_CHANGE * tolerance:
            return (
                f"its residual is low enough, but a velocity still changes by {change * speed_m_s:.3g} m/s "
                f"in an iteration, which must fall to {LARGEST_CHANGE * tolerance * speed_m_s:.3g} m/s"
            )
        return ""

    def _blend(self) -> None:
        flow, (iteration, residual, _) = self._flow, self.convergence
        if iteration > BLEND_FROM:
            result = flow.unknowns()
            flow.restore(self._anderson.blend(result, (result - self._start) * flow.weights))
        self._start = flow.unknowns()
        if self._report:
            done = math.log(residual) / math.log(self._settings.tolerance)
            self._report(done, f"iteration {iteration}, residual {residual:.1e}")
