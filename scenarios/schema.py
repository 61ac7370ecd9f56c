"""What a scenario file may say. Every key is optional, and defaults to its value in `breeze`."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, model_validator

from olfactbot.airflow.settings import Airflow
from olfactbot.car import Car
from olfactbot.dispersion.gaussian import require_wind
from olfactbot.errors import UserError
from olfactbot.ranges import OrRange, as_pair, ends, in_order
from olfactbot.scenarios.air_settings import PlumeSettings, WindSettings
from olfactbot.scenarios.coherence import conflicts
from olfactbot.scenarios.rooms import RoomSettings
from olfactbot.sensors.imperfections import Imperfections
from olfactbot.settings import Gas, Settings


def _above_zero(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] <= 0:
        raise UserError("it must be above 0. For clean air, write sources = [].")
    return span


Number = Annotated[float, Field(ge=-1e9, le=1e9)]
Span = Annotated[tuple[Number, Number], BeforeValidator(as_pair), AfterValidator(in_order)]
"""A number, or a range that each episode draws from."""
Place = Annotated[Span | None, BeforeValidator(lambda value: None if value == "anywhere" else value)]
"""A Span, or None for "anywhere" on the floor that the car can reach."""


class CrateSettings(Settings):
    """Cubes that each episode places afresh. They are on no map, and block the car but not the gas."""

    count: int = Field(0, ge=0, le=200)
    size_m: float = Field(0.6, ge=0.05)


class AirSettings(Settings):
    temperature_c: float = Field(20.0, ge=-40, le=60)
    humidity_pct: float = Field(65.0, ge=0, le=100)
    pressure_kpa: float = Field(101.325, ge=30, le=120)
    background_ppm: Annotated[float, Field(ge=0, le=100_000), OrRange] = 0.0
    """The mission's gas, everywhere, after the baseline was taken."""
    background_swing: float = Field(0.3, ge=0, le=1)
    """The share by which it wanders above and below that."""


class SourceSettings(Settings):
    gas: Gas = "ethanol"
    x_m: Place = (1.0, 4.0)
    y_m: Place = (1.0, 5.0)
    z_m: Annotated[float, OrRange] = 0.15
    """Above the floor, or the furniture that it stands on."""
    on_furniture: float = Field(0.0, ge=0, le=1)
    """The share of episodes in which it stands on a low box."""
    radius_m: float = Field(0.1, ge=0, le=10)
    """Of its footprint."""
    rate_mg_s: Annotated[Span, AfterValidator(_above_zero)] = (20.0, 200.0)
    start_s: float | None = Field(None, ge=-14_400, le=1e9)
    stop_s: float | None = Field(None, ge=-14_400)
    """Both count from the start of the search."""
    on_s: Annotated[float, Field(ge=0.01, le=14_400), OrRange] | None = None
    off_s: Annotated[float, Field(ge=0, le=14_400), OrRange] | None = None
    """Together they make it pulse: from `start_s`, or else from a moment that the seed picks."""

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if self.start_s is not None and self.stop_s is not None and self.stop_s <= self.start_s:
            raise UserError("stop_s must be later than start_s.")
        if self.on_furniture and (self.x_m or self.y_m):
            raise UserError('on_furniture chooses the place. Set x_m and y_m to "anywhere".')
        if (self.on_s is None) != (self.off_s is None):
            raise UserError("a source that pulses needs both on_s and off_s.")
        return self

    @property
    def is_timed(self) -> bool:
        return (self.start_s, self.stop_s, self.on_s) != (None, None, None)


class StartSettings(Settings):
    x_m: Place = (7.0, 9.0)
    y_m: Place = (1.0, 5.0)
    heading_deg: Span = (-180.0, 180.0)
    goal_distance_m: Span | None = None
    min_peak_fraction: float = Field(0.0, ge=0, le=1)


class SearchSettings(Settings):
    gas: Gas = "ethanol"
    goal: Literal["source", "peak"] = "source"
    found_radius_m: PositiveFloat = 0.5
    time_limit_s: float = Field(300.0, ge=1, le=14_400)


class Scenario(Settings):
    format: Literal[1] = 1
    name: str = "scenario"
    description: str = ""
    physics: Literal["pybullet", "kinematic"] = "pybullet"
    room: RoomSettings = RoomSettings()
    crates: CrateSettings = CrateSettings()
    air: AirSettings = AirSettings()
    wind: WindSettings = WindSettings()
    airflow: Airflow = Airflow()
    plume: PlumeSettings = PlumeSettings()
    sources: tuple[SourceSettings, ...] = Field((SourceSettings(),), max_length=100)
    start: StartSettings = StartSettings()
    search: SearchSettings = SearchSettings()
    car: Car = Car()
    imperfections: Imperfections = Imperfections()
    controllers: dict[str, dict[str, Any]] = Field(default_factory=dict)

    @property
    def wind_kind(self) -> str:
        if self.wind.kind or self.wind.file:
            return self.wind.kind or "imported"
        if self.room.plans or any(each.inflow_m_s for each in self.room.openings) or self.airflow.lid_m_s:
            return "solved"
        if self.room.outdoors:
            return "solved" if self.room.boxes or self.room.file else "profile"
        return "uniform"

    @property
    def closed(self) -> bool:
        """A room with no openings and no wind keeps its gas."""
        still = self.wind_kind == "uniform" and not self.wind.speed_m_s
        return still and not (self.room.openings or self.room.outdoors)

    @property
    def plume_kind(self) -> str:
        plume = self.plume
        if plume.kind or plume.file:
            return plume.kind or "recorded"
        unsteady = self.wind.varies or self.closed or any(source.is_timed for source in self.sources)
        asked = plume.filaments != PlumeSettings().filaments
        return "filaments" if unsteady or asked or self.wind_kind != "uniform" else "gaussian"

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        if conflict := next(conflicts(self), None):
            raise UserError(conflict)
        if self.plume_kind == "gaussian":
            try:
                require_wind(ends(self.wind.speed_m_s)[0])
            except UserError as error:
                raise UserError(f"wind.speed_m_s: {error}") from None
        released = [source.gas for source in self.sources]
        if released and self.search.gas not in released:
            raise UserError(
                f"search.gas is {self.search.gas}, which no source releases. Set it to {released[0]}, "
                "or write sources = [] for clean air."
            )
        if self.search.goal == "peak" and released.count(self.search.gas) != 1:
            raise UserError(f"search.goal = 'peak' needs exactly one source of {self.search.gas}.")
        return self
