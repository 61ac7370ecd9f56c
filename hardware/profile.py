"""Car profiles: a car's description, and what a driver must know about its board."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from olfactbot.car import Car
from olfactbot.errors import UserError, suggest
from olfactbot.hardware.protocol import GAS_PINS, MULTIPLEXED_PINS, SONARS
from olfactbot.scenarios import Scenario, load_scenario
from olfactbot.settings import Settings, read_toml, validate

PROFILES = Path(__file__).with_name("profiles")
# Commands must come well within the firmware's timeout, and no faster than its reports.
MIN_HZ, MAX_HZ = 5, 50
# Fewer ticks are too coarse for the speed loop, and more keep a 16 MHz board too busy counting.
MIN_TICKS_S, MAX_TICKS_S = 100, 10_000
# Room for the steering to make up for tyres that slip more than it expects.
TURN_MARGIN = 1.5

Pin = Annotated[int, Field(ge=0, le=99)]


class BoardSettings(Settings):
    firmware: Literal["olfactbot", "ros_arduino_bridge"] = "olfactbot"
    baud: int | None = Field(None, ge=1200, le=4_000_000)
    """The firmware's own rate, if left out."""
    motor_rpm: float = Field(330.0, ge=10, le=3000)
    """A wheel's free speed at full power."""
    gas_pins: tuple[Pin, ...] | None = None
    """Each channel's analog input: 0 for A0, and for our firmware 8 to 10 for a multiplexer's Y1 to Y3.

    They go in order from A0, if left out.
    """
    sonar_pins: tuple[Pin, ...] = ()
    """For ros_arduino_bridge, each range finder's pin."""
    reserved_pins: tuple[Pin, ...] | None = None
    """For ros_arduino_bridge, the pins of its motors and encoders. Those of an Uno's L298, if left out."""
    wind_full_scale_m_s: float = Field(5.0, gt=0, le=100)
    """The wind at which an output reaches the supply. Half the supply is calm."""
    settle_s: float = Field(20.0, ge=2, le=600)
    """How long the gas sensors must hold steady to count as warm."""


class Tolerances(Settings):
    """How wrong odometry may be, either way. The defaults are for a car that has not been measured."""

    wheel_radius_pct: float = Field(10.0, ge=0, le=50)
    skid_pct: float = Field(5.0, ge=0, le=50)
    """Of the track and the skid together. This and the next two matter only without a gyro."""
    wheel_mismatch_pct: float = Field(0.3, ge=0, le=10)
    """Between the left and right wheels' sizes."""
    slip_deg: float = Field(2.0, ge=0, le=90)
    """The chance error in heading after one circle's worth of turning. It grows as the square root."""
    gyro_scale_pct: float = Field(3.0, ge=0, le=50)
    gyro_bias_deg_s: float = Field(0.15, ge=0, le=10)
    """What is left once the bias has been measured at the start."""
    start_m: float = Field(0.03, ge=0, le=0.2)
    start_deg: float = Field(3.0, ge=0, le=45)
    overstep_m: float = Field(0.2, ge=0, le=100)
    """How far over a line the car's centre may be, if every error is at its worst."""


class Profile(Settings):
    format: Literal[1] = 1
    car: Car = Car()
    board: BoardSettings = BoardSettings()
    tolerances: Tolerances = Tolerances()

    @property
    def gas_pins(self) -> tuple[int, ...]:
        if self.board.gas_pins is not None:
            return self.board.gas_pins
        count = len(self.car.sensors.channels)
        return GAS_PINS[:count] if self.board.firmware == "olfactbot" else tuple(range(count))

    def gas_pin_name(self, pin: int) -> str:
        """One of `gas_pins`, as it is marked on the board or on the multiplexer."""
        if self.board.firmware == "olfactbot" and pin in MULTIPLEXED_PINS:
            return f"Y{MULTIPLEXED_PINS.index(pin) + 1}"
        return f"A{pin}"

    @property
    def ticks_per_rad(self) -> float:
        return self.car.ticks_per_turn / math.tau

    @property
    def free_ticks_s(self) -> int:
        return round(self.board.motor_rpm / 60 * self.car.ticks_per_turn)

    @property
    def limit_ticks_s(self) -> int:
        """The outer wheels' speed in the fastest turn at the top speed."""
        car = self.car
        rim_m_s = car.max_speed_m_s + TURN_MARGIN * car.max_turn_rad_s * car.skid_track_m / 2
        return min(math.ceil(rim_m_s / car.wheel_radius_m * self.ticks_per_rad), self.free_ticks_s)

    @model_validator(mode="after")
    def _check(self) -> Self:
        car, channels = self.car, len(self.car.sensors.channels)
        if not MIN_HZ <= car.control_hz <= MAX_HZ:
            raise UserError(f"a real car needs a car.control_hz from {MIN_HZ} to {MAX_HZ}.")
        if car.climate_sensor:
            raise UserError("neither firmware reads a climate sensor. Set car.climate_sensor = false.")
        if self.board.firmware == "olfactbot" and (
            channels > len(GAS_PINS) or {*self.gas_pins} - {*GAS_PINS}
        ):
            raise UserError(
                f"the firmware reads at most {len(GAS_PINS)} gas channels, on board.gas_pins 0 to 5 and, "
                "through a multiplexer, 8 to 10."
            )
        if len(self.gas_pins) != channels or len(set(self.gas_pins)) != channels:
            raise UserError(f"board.gas_pins must give each of the {channels} channels a pin of its own.")
        if (top_m_s := self.board.motor_rpm / 60 * math.tau * car.wheel_radius_m) < car.max_speed_m_s:
            raise UserError(
                f"the motors reach only {top_m_s:.2f} m/s. Lower car.max_speed_m_s, or correct "
                "board.motor_rpm."
            )
        if self.board.firmware == "olfactbot":
            self._check_our_board()
        else:
            self._check_bridge()
        return self

    def _check_our_board(self) -> None:
        if len(self.car.range_finders.angles_deg) > SONARS:
            raise UserError(f"the firmware reads at most {SONARS} of car.range_finders.angles_deg.")
        if self.board.sonar_pins:
            raise UserError("our firmware has its sonars' pins in pins.h. Remove board.sonar_pins.")
        if self.board.reserved_pins is not None:
            raise UserError("our firmware has all its pins in pins.h. Remove board.reserved_pins.")
        if not MIN_TICKS_S <= self.limit_ticks_s <= MAX_TICKS_S or self.free_ticks_s >= 1 << 16:
            raise UserError(
                f"the encoders would give {self.limit_ticks_s} ticks a second at the speed limit, and the "
                f"firmware needs {MIN_TICKS_S} to {MAX_TICKS_S}. Check car.ticks_per_turn, the limits and "
                "board.motor_rpm."
            )

    def _check_bridge(self) -> None:
        if self.car.gyro or self.car.anemometer or self.car.encoders != 2:
            raise UserError(
                "ros_arduino_bridge reads two encoders, and no gyro or wind sensor. Under [car], set "
                "encoders = 2, gyro = false and anemometer = false."
            )
        if len(self.board.sonar_pins) != len(self.car.range_finders.angles_deg):
            raise UserError("give one of board.sonar_pins for each of car.range_finders.angles_deg.")


def profile_path(name: str | Path) -> Path:
    """The file of a built-in profile, or the user's own."""
    built_in = {path.stem: path for path in sorted(PROFILES.glob("*.toml"))}
    if str(name) in built_in:
        return built_in[str(name)]
    if not Path(name).suffix and not Path(name).is_file():
        raise UserError(
            f"'{name}' is neither a built-in car profile nor a file. {suggest(str(name), built_in)}"
        )
    return Path(name)


def load_profile(name: str | Path) -> Profile:
    if not (values := read_toml(profile_path(name))):
        raise UserError(f"{name} describes no car. Start from `olfactbot car profile`.")
    return validate(Profile, values, str(name))


def equip(
    scenario: str | Path | Scenario,
    profile: str | Path | Profile | None,
    overrides: Mapping[str, Any] | None = None,
) -> tuple[Scenario, Profile]:
    """A scenario and a profile with the same car: the profile's if one is given, or else the scenario's.

    The overrides come last, and may set `board.` and `tolerances.` keys as well as the scenario's.
    """
    changes: dict[str, Any] = {}
    tables: dict[str, dict[str, Any]] = {"board": {}, "tolerances": {}}
    if profile is not None:
        given = profile if isinstance(profile, Profile) else load_profile(profile)
        changes["car"] = given.car.model_dump(mode="json")
        tables = given.model_dump(include=set(tables))
    for key, value in (overrides or {}).items():
        table, _, name = key.partition(".")
        if table in tables and name:
            tables[table][name] = value
        else:
            changes[key] = value
    loaded = load_scenario(scenario, changes)
    return loaded, validate(Profile, {"car": loaded.car, **tables}, loaded.name)
