"""A simulated gas-sensor array: ppm -> response -> lag -> noise and drift -> divider -> filter -> ADC."""

import math
from collections.abc import Sequence

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.jit import njit
from olfactbot.sensors.array import SensorArray
from olfactbot.sensors.climate import REFERENCE_HUMIDITY_PCT, REFERENCE_TEMPERATURE_C, resistance_factor
from olfactbot.sensors.imperfections import Imperfections
from olfactbot.sensors.models import MoxModel

UNIT = np.dtype(
    [
        ("head", np.int64),
        ("mox", np.bool_),
        ("lag_on_resistance", np.bool_),
        ("rise_s", float),
        ("decay_s", float),
        ("gain", float),
        ("noise", float),
        ("drift_per_s", float),
        # In clean air: load over sensor resistance for a MOX sensor, volts for a linear one.
        ("clean_signal", float),
        ("response", float),
        ("volts", float),
        # What one step of `step_s` leaves of each lag, and its drift: kept, as the step seldom changes.
        ("step_s", float),
        ("rise_kept", float),
        ("decay_kept", float),
        ("filter_kept", float),
        ("drift", float),
    ],
    align=True,
)


class SimulatedArray:
    """One set of sensor units, drawn from the makers' spread, that starts out warm and in clean air."""

    def __init__(
        self, array: SensorArray, gases: Sequence[str], imperfections: Imperfections, rng: np.random.Generator
    ) -> None:
        self._rng = rng
        self.units = _draw_units(array, imperfections, rng)
        curves = np.array([array.sensitivities(gas) for gas in gases]).reshape(-1, 2, len(self.units))
        self.curves = np.ascontiguousarray(curves.transpose(2, 0, 1))
        self.circuit = (array.supply_v, array.filter_s, array.adc_bits)
        self.set_climate(REFERENCE_TEMPERATURE_C, REFERENCE_HUMIDITY_PCT)
        self._clean_air = np.zeros((len(array.heads), len(gases)))
        self.settle(self._clean_air)

    def set_climate(self, temperature_c: float, humidity_pct: float) -> None:
        self._climate = resistance_factor(temperature_c, humidity_pct)

    def read(self, ppm: Floats, dt_s: float) -> Floats:
        """Volts per channel after `dt_s` in `ppm`, which has shape (heads, gases)."""
        noise, volts = self._rng.standard_normal(len(self.units)), np.empty(len(self.units))
        read_units(self.units, self.curves, ppm, noise, dt_s, self._climate, *self.circuit, volts)
        return volts

    def settle(self, ppm: Floats) -> Floats:
        """Volts per channel once the lags have died away, with no time passing for the drift."""
        return self.read(ppm, math.inf)

    def measure_baseline(self, readings: int, ppm: Floats | float = 0.0) -> Floats:
        """The mean of noisy readings before the gas is released, in air that holds `ppm` of each gas."""
        return np.mean([self.settle(self._clean_air + ppm) for _ in range(readings)], axis=0)


def _draw_units(array: SensorArray, flaws: Imperfections, rng: np.random.Generator) -> np.ndarray:
    units = np.zeros(len(array.channels), UNIT)
    units["head"] = array.channel_heads
    units["lag_on_resistance"] = flaws.lag_acts_on == "resistance"
    units["response"] = 1
    units["step_s"] = math.nan
    for unit, channel, model in zip(units, array.channels, array.channel_models, strict=True):
        unit["rise_s"], unit["decay_s"] = flaws.lag_factor * model.rise_s, flaws.lag_factor * model.decay_s
        if isinstance(model, MoxModel):
            r0_ohm = model.r0_ohm * (1 + flaws.r0_spread * rng.uniform(-1, 1))
            unit["mox"] = True
            unit["clean_signal"] = channel.load_ohm / (r0_ohm * model.clean_air_ratio)
            unit["noise"] = flaws.resistance_noise
            unit["drift_per_s"] = flaws.drift_per_h / 3600 * rng.uniform(-1, 1)
        else:
            unit["clean_signal"] = model.offset_v
    units["gain"] = 1
    if flaws.gain_error:
        units["gain"] += flaws.gain_error * rng.choice((-1, 1), len(units))
    if flaws.dead_sensors:
        units["clean_signal"][rng.permutation(len(units))[: flaws.dead_sensors]] = 0
    return units


@njit(cache=True)
def _kept(dt_s: float, lag_s: float) -> float:
    return math.exp(-dt_s / lag_s) if lag_s else 0.0


@njit(cache=True)
def _approach(value: float, target: float, kept: float) -> float:
    return target + (value - target) * kept


@njit(cache=True, error_model="numpy")
def read_units(
    units: np.ndarray,
    curves: Floats,
    ppm: Floats,
    noise: Floats,
    dt_s: float,
    climate: float,
    supply_v: float,
    filter_s: float,
    adc_bits: int,
    readings: Floats,
) -> None:
    for channel in range(len(units)):
        unit = units[channel]
        if unit.step_s != dt_s:
            unit.step_s, unit.filter_kept = dt_s, _kept(dt_s, filter_s)
            unit.rise_kept, unit.decay_kept = _kept(dt_s, unit.rise_s), _kept(dt_s, unit.decay_s)
            unit.drift = math.exp(unit.drift_per_s * dt_s) if dt_s < math.inf else 1.0

        steady = 1.0
        for gas in range(curves.shape[1]):
            knee_ppm, exponent = curves[channel, gas, 0], curves[channel, gas, 1]
            steady += unit.gain * ((1 + ppm[unit.head, gas] / knee_ppm) ** exponent - 1)

        kept = unit.rise_kept if steady > unit.response else unit.decay_kept
        if unit.mox and unit.lag_on_resistance:
            unit.response = 1 / _approach(1 / unit.response, 1 / steady, kept)
        else:
            unit.response = _approach(unit.response, steady, kept)
        unit.clean_signal *= unit.drift

        signal = unit.clean_signal * unit.response * math.exp(unit.noise * noise[channel])
        volts = supply_v * signal / (signal + climate) if unit.mox else min(signal, supply_v)
        unit.volts = _approach(unit.volts, volts, unit.filter_kept)

        readings[channel] = unit.volts
        if adc_bits:
            count_v = supply_v / (1 << adc_bits)
            readings[channel] = min(round(unit.volts / count_v) * count_v, supply_v - count_v)
