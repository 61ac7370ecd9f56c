"""A trained model at work on a car: from each channel's response to the ppm at each head."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.calibration.dataset import gas_of
from olfactbot.calibration.low_range import LowRange
from olfactbot.calibration.model import Model
from olfactbot.calibration.network import Network
from olfactbot.calibration.shipped import (
    GASES,
    LEAST_RESPONSE,
    PURE_GAS_PPM,
    ShippedNetwork,
    standard_channels,
)
from olfactbot.errors import UserError
from olfactbot.sensors.array import SensorArray
from olfactbot.sensors.curves import InvertedCurves
from olfactbot.sensors.divider import Divider
from olfactbot.tables.cells import name_key

Calibration = Callable[[Floats], Floats] | Model | str | Path
"""A model, its file, or any function from the response of each channel to the ppm at each head."""

# A model trained down to this level covers all that a search can use.
FAINT_PPM = 1.0
CLEAN_SPREAD = 0.05


def loaded(calibration: Any) -> Any:
    """The model, if `calibration` names its file; anything else is returned as it is."""
    return Model.load(calibration) if isinstance(calibration, str | Path) else calibration


def fit_to_car(
    calibration: Calibration | None, array: SensorArray, gas: str, baseline_volts: Floats
) -> Callable[[Floats], Floats]:
    """The default is the shipped model where it applies, and elsewhere the sensors' curves."""
    if calibration is None:
        channels = standard_channels(array) if gas in GASES else None
        return InvertedCurves(array, gas) if channels is None else ShippedNetwork(array, gas, channels)
    calibration = loaded(calibration)
    if isinstance(calibration, Model):
        return Onboard(calibration, array, gas, baseline_volts)
    return calibration


def check_fit(calibration: Calibration | None, array: SensorArray, gas: str) -> None:
    """Refuse a model for other channels or gases, before any time goes on a baseline."""
    fit_to_car(calibration, array, gas, np.full(len(array.channels), array.supply_v / 2))


class Onboard:
    """A model's inputs are named `<channel>_response` or `<channel>_v`, and a target `<gas>_ppm`.

    Channels are the last axis of the responses, and any axes before it are cars.
    """

    def __init__(self, model: Model, array: SensorArray, gas: str, baseline_volts: Floats) -> None:
        self._array, self._divider = array, Divider(array)
        self._target = _target_of(model, gas)
        self._scale = model.scales[self._target]
        self._channels, self._in_volts = _channels_of(model, array)
        self._takes_volts = bool(self._in_volts.any())
        self._networks = [self._network_of(model, head) for head in range(len(array.heads))]
        self._baseline = self._divider.signals(self._clean_volts(baseline_volts))
        self._low_ranges = [self._low_range_of(network, gas) for network in self._networks]

    def __call__(self, responses: Floats) -> Floats:
        responses = np.maximum(responses, LEAST_RESPONSE)
        ppm = np.empty((*responses.shape[:-1], len(self._networks)))
        for head, (network, low_range) in enumerate(zip(self._networks, self._low_ranges, strict=True)):
            to_ppm = partial(self._ppm, network)
            ppm[..., head] = low_range.read(to_ppm, responses) if low_range else to_ppm(responses)
        return np.minimum(ppm, PURE_GAS_PPM)

    def _ppm(self, network: Network, responses: Floats) -> Floats:
        readings = responses.take(self._channels, axis=-1)
        if self._takes_volts:
            volts = self._divider.volts(responses * self._baseline)
            readings = np.where(self._in_volts, volts.take(self._channels, axis=-1), readings)
        levels = network.layers.levels(network.features(readings))
        return self._scale.concentrations(levels[..., self._target, None])[..., 0]

    def _clean_volts(self, baseline_volts: Floats) -> Floats:
        """The model's own clean air where it has seen any, so that other units and drift cancel out."""
        volts = np.array(baseline_volts, float)
        for network in self._networks if self._takes_volts else ():
            ppm = network.detector.concentrations.sum(axis=1)
            if ppm.min() <= FAINT_PPM:
                readings = network.examples(ppm == ppm.min())
                # Rows with none of the targets may still hold some other gas.
                totals = readings.sum(axis=1)
                clean = readings[totals <= totals.min() + CLEAN_SPREAD * abs(totals.min())].mean(axis=0)
                in_volts = self._in_volts[network.columns]
                volts[..., self._channels[network.columns][in_volts]] = clean[in_volts]
        return volts

    def _low_range_of(self, network: Network, gas: str) -> LowRange | None:
        ppm = network.detector.concentrations[:, self._target]
        if not ppm.any() or (weakest_ppm := ppm[ppm > 0].min()) <= FAINT_PPM:
            return None
        exposures, channels = network.examples(ppm > 0), self._channels[network.columns]
        volts = np.zeros((len(exposures), len(self._array.channels)))
        volts[:, channels] = exposures
        responses = (self._divider.signals(volts) / np.atleast_2d(self._baseline).mean(axis=0))[:, channels]
        exposures = np.where(self._in_volts[network.columns], responses, exposures)
        return LowRange(self._array.sensitivities(gas)[1], channels, exposures, weakest_ppm)

    def _network_of(self, model: Model, head: int) -> Network:
        """The head's own network, or else one that reads it together with others."""
        heads = self._array.channel_heads[self._channels]
        reading = [network for network in model.networks if head in heads[network.columns]]
        if not reading:
            raise UserError(
                f"The calibration reads no channel on head '{self._array.heads[head].name}'. Train it on the "
                "channels of every head."
            )
        return max(reading, key=lambda network: np.mean(heads[network.columns] == head))


def _target_of(model: Model, gas: str) -> int:
    gases = list(map(gas_of, model.targets))
    if gas in gases:
        return gases.index(gas)
    raise UserError(
        f"The calibration predicts {', '.join(model.targets)}, but the search is for {gas}. Train one whose "
        f"target is {gas}_ppm."
    )


def _channels_of(model: Model, array: SensorArray) -> tuple[np.ndarray, np.ndarray]:
    """For each input, its channel and whether it is in volts."""
    known = {
        f"{name_key(channel.name)}_{ending}": (place, ending != "response")
        for place, channel in enumerate(array.channels)
        for ending in ("response", "v", "volts")
    }
    if unknown := [name for name in model.inputs if name_key(name) not in known]:
        raise UserError(
            f"The calibration reads '{unknown[0]}', which this car does not have. Train it on columns named "
            f"<channel>_response or <channel>_v: {', '.join(channel.name for channel in array.channels)}."
        )
    channels, in_volts = zip(*(known[name_key(name)] for name in model.inputs), strict=True)
    return np.array(channels), np.array(in_volts)
