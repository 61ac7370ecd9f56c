"""A scenario's [wind] and [plume] tables."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, field_validator

from olfactbot.errors import UserError, suggest
from olfactbot.plumes.settings import FilamentSettings
from olfactbot.ranges import OrRange, in_order
from olfactbot.settings import Settings

PLUME_KINDS = ("gaussian", "filaments", "grid", "recorded")
Length = Annotated[float, Field(ge=0.1, le=10_000)]


class WindSettings(Settings):
    kind: Literal["uniform", "profile", "solved", "imported"] | None = None
    """By default, whichever the other keys imply."""
    speed_m_s: Annotated[float, Field(ge=0, le=25), OrRange] = 0.5
    towards_deg: float = Field(0.0, ge=-360, le=360)
    meander_rad: Annotated[float, Field(ge=0, le=3), OrRange] = 0.0
    meander_s: float = Field(15.0, ge=1)
    eddies_rad: Annotated[float, Field(ge=0, le=1.4), OrRange] = 0.0
    """The standard deviation of the direction that eddies cause."""
    eddy_lengths_m: Annotated[tuple[Length, Length], AfterValidator(in_order)] | None = None
    """The shortest and the longest. By default, whichever suit the open air or a room."""
    file: Path | None = None
    frame_s: float = Field(1.0, ge=0.001)
    loop: bool = True
    cell_m: float | None = Field(None, ge=0.001)
    """Of the grid that takes a cloud of points."""

    @property
    def varies(self) -> bool:
        return bool(self.meander_rad or self.eddies_rad)


class WidthSettings(Settings):
    scale: float = Field(ge=1e-6, le=1000)
    exponent: float = Field(1.0, gt=0, le=3)
    initial_m: float = Field(0.0, ge=0, le=1000)


class PlumeSettings(Settings):
    kind: str | None = None
    """One of PLUME_KINDS, or module:Class. By default, whichever the other keys imply."""
    stability: Literal["custom", "A", "B", "C", "D", "E", "F"] = "custom"
    sigma_y: WidthSettings = WidthSettings(scale=0.16, initial_m=0.05)
    sigma_z: WidthSettings = WidthSettings(scale=0.1, initial_m=0.05)
    filaments: FilamentSettings = FilamentSettings()
    turbulence: Annotated[float, Field(ge=0, le=100), OrRange] = 1.0
    """A factor on the filaments' growth and fluctuation."""
    turbulence_at_m_s: float | None = Field(None, ge=0.01)
    """If given, those two are in proportion to the wind's speed, and have their stated values at this one."""
    head_start_s: float | None = Field(None, ge=0, le=14_400)
    """How long the gas has flowed when the search starts. By default, long enough to settle."""
    schmidt: float = Field(0.7, ge=0.05, le=20)
    """Eddy viscosity over the diffusivity of gas on a grid."""
    file: Path | None = None
    loop: bool = True
    options: dict[str, Any] = Field(default_factory=dict)

    @field_validator("kind")
    @classmethod
    def _check_kind(cls, kind: str | None) -> str | None:
        if kind is not None and kind not in PLUME_KINDS and ":" not in kind:
            raise UserError(
                f"'{kind}' is neither a kind of plume nor module:Class. {suggest(kind, PLUME_KINDS)}"
            )
        return kind
