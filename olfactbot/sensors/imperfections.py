"""How a simulated car differs from its description. Controllers are never told."""

from typing import Literal

from pydantic import Field

from olfactbot.settings import Settings


class Imperfections(Settings):
    """Spreads are the half-width of a uniform draw per unit; noises are a standard deviation per reading."""

    r0_spread: float = Field(0.2, ge=0, lt=1)
    resistance_noise: float = Field(0.01, ge=0, le=0.5)
    drift_per_h: float = Field(0.02, ge=0, le=20)
    lag_acts_on: Literal["conductance", "resistance"] = "conductance"
    lag_factor: float = Field(1.0, gt=0, le=100)
    """The true time constants over the described ones."""
    gain_error: float = Field(0.0, ge=0, lt=1)
    """Each unit responds more, or less, by this share."""
    dead_sensors: int = Field(0, ge=0)
    """How many channels, drawn at random, read 0 V."""
    baseline_ppm: float = Field(0.0, ge=0, le=1e6)
    """The mission's gas in the air while the baseline is taken."""
    humidity_step_pct: float = Field(0.0, ge=-100, le=100)
    humidity_step_at_s: float = Field(15.0, ge=0)
    wind_error_deg: float = Field(0.0, ge=0, le=180)
    """The spread of the wind direction that the mission gives."""
    inflow_error: float = Field(0.3, ge=0, lt=1)
    """The spread of the speed that the mission gives for each inlet."""
    anemometer_noise_rad: float = Field(0.1, ge=0, le=3.2)
    anemometer_speed_noise: float = Field(0.05, ge=0, le=1)
    range_noise_m: float = Field(0.01, ge=0, le=1)
    exact_odometry: bool = False
    odometry_scale: float = Field(0.005, ge=0, le=0.5)
    gyro_bias_rad_s: float = Field(0.001, ge=0, le=1)
    gyro_noise_rad_s: float = Field(0.002, ge=0, le=1)
