"""The default calibration, which reads ethanol and methane on any head with the standard three sensors.

A network trained on mixtures tells the two apart, at some cost in noise. So where it finds none of the other
gas, the reading is that of a calibration for one gas: a second network for ethanol, or methane's curves.
"""

from functools import cache
from pathlib import Path

import numpy as np

from olfactbot.arrays import Floats, Ints
from olfactbot.calibration.model import Model
from olfactbot.sensors.array import SensorArray
from olfactbot.sensors.curves import InvertedCurves

SHIPPED = Path(__file__).with_name("models") / "ethanol_methane.json"
ETHANOL_ALONE = SHIPPED.with_name("ethanol.json")
GASES = ("ethanol", "methane")
# Gas only raises a response. One well below 1 is the lag inversion overshooting, and means clean air.
LEAST_RESPONSE = 0.9
PURE_GAS_PPM = 1e6
# For each gas sought, the error that the other causes (a standard deviation), as a share of the other's
# response. It was measured through the Nose, with errors of gain and lag.
CROSS_SHARES = {"ethanol": 0.3, "methane": 0.5}
# The other gas begins to count, and counts in full, when it raises some sensor's response by this much.
TRACE, PLAIN = 0.07, 0.2


@cache
def shipped_model(path: Path = SHIPPED) -> Model:
    """For the standard array. It reads responses, so it suits any units."""
    return Model.load(path)


def standard_channels(array: SensorArray) -> Ints | None:
    """For each head, its channels in the standard order. None unless every head has just those sensors."""
    standard, models, heads = SensorArray(), array.channel_models, array.channel_heads
    wanted = standard.channel_models[: len(standard.channels) // len(standard.heads)]
    rows = []
    for head in range(len(array.heads)):
        own = np.flatnonzero(heads == head)
        if len(own) != len(wanted) or any(model not in [models[at] for at in own] for model in wanted):
            return None
        rows.append(sorted(own, key=lambda at: wanted.index(models[at])))
    return np.array(rows)


class ShippedNetwork:
    """Responses per channel to ppm of `gas` per head. `channels` are the array's `standard_channels`."""

    def __init__(self, array: SensorArray, gas: str, channels: Ints) -> None:
        self._gas, self._other = gas, GASES[1 - GASES.index(gas)]
        self._channels, self._inverted = channels, InvertedCurves(array, gas)
        curves = np.array([array.sensitivities(name) for name in (gas, self._other)])
        self._curves, self._other_curves = curves[..., channels[0]]
        knees_ppm, exponents = self._other_curves
        self._counts_ppm = [
            (knees_ppm * ((1 + rise) ** (1 / exponents) - 1)).min() for rise in (TRACE, PLAIN)
        ]

    def __call__(self, responses: Floats) -> Floats:
        return self.both_gases(responses)[0]

    def both_gases(self, responses: Floats) -> tuple[Floats, Floats]:
        """The ppm of the gas sought, and of the other, which is 0 if it may be noise."""
        readings = np.maximum(responses, LEAST_RESPONSE).take(self._channels, axis=-1)
        mixed = _read(shipped_model(), readings)
        if self._gas == "ethanol":
            alone = _read(shipped_model(ETHANOL_ALONE), readings)["ethanol"]
        else:
            alone = np.minimum(self._inverted(responses), PURE_GAS_PPM)
        share = np.interp(mixed[self._other], self._counts_ppm, (0, 1))
        return share * mixed[self._gas] + (1 - share) * alone, share * mixed[self._other]

    def cross_ppm(self, ppm: Floats, other_ppm: Floats) -> Floats:
        """How far `other_ppm` may put `ppm` out at each head, going by the sensor that it disturbs least."""
        (knees_ppm, exponents), (other_knees_ppm, other_exponents) = self._curves, self._other_curves
        excess = (1 + other_ppm[:, None] / other_knees_ppm) ** other_exponents - 1
        base_ppm = knees_ppm + ppm[:, None]
        doubt = CROSS_SHARES[self._gas] * excess / (base_ppm / knees_ppm) ** exponents
        return (base_ppm * ((1 + doubt) ** (1 / exponents) - 1)).min(axis=1)


def _read(model: Model, readings: Floats) -> dict[str, Floats]:
    """Each gas's ppm by the model's first side, whose three sensors are the last axis of `readings`."""
    network, shape = model.networks[0], readings.shape
    levels = network.layers.levels(network.features(readings.reshape(-1, shape[-1])))
    return {
        gas: np.minimum(scale.concentrations(level), PURE_GAS_PPM).reshape(shape[:-1])
        for gas, scale, level in zip(GASES, model.scales, levels.T, strict=False)
    }
