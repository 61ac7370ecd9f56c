"""What a solve gives: a converged wind, or an error and no wind at all."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from olfactbot.airflow.field import WindField
from olfactbot.errors import UserError


class Convergence(NamedTuple):
    iterations: int
    residual: float
    smoothing_m_s: float
    """Above 0 if the flow would settle only when differences between cells below this were damped."""


@dataclass(frozen=True)
class Solution:
    field: WindField
    convergence: Convergence
    cached: bool = False


class NotConverged(UserError):
    """`unmet` says which criterion failed, and by how much."""

    def __init__(self, convergence: Convergence, unmet: str, cells: int) -> None:
        super().__init__(convergence, unmet, cells)
        self.convergence, self._unmet, self.cells = convergence, unmet, cells

    def __str__(self) -> str:
        iterations, residual, _ = self.convergence
        if not math.isfinite(residual):
            return (
                f"The airflow diverged at iteration {iterations}, so it was not used. "
                "Check the openings' sizes and speeds, or try another airflow.cell_m."
            )
        return (
            f"The airflow did not converge in {iterations} iterations, so it was not used: {self._unmet}. "
            "Raise airflow.max_iterations, or use a larger airflow.cell_m."
        )
