"""The numbers that define one problem of the grid benchmark."""

from typing import Self

from pydantic import Field, model_validator

from olfactbot.errors import UserError
from olfactbot.settings import Settings


class GridSettings(Settings):
    dimensions: int = Field(2, ge=1, le=3)
    lambda_cells: float = Field(1.0, ge=1, le=500)
    """λ, the dispersion length."""
    intensity: float = Field(1.0, ge=1e-6, le=100)
    """R, the source's strength per step."""
    windy: bool = False

    @model_validator(mode="after")
    def _check_wind(self) -> Self:
        if self.windy and (self.dimensions, self.lambda_cells) != (2, 1):
            raise UserError(
                "the windy problem has two dimensions, and its wind fixes λ. "
                "Leave out dimensions and lambda_cells, or set windy = false."
            )
        return self
