"""Applying a saved calibration to a table's raw readings."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.errors import UserError
from olfactbot.readings.columns import Given, gas_in, sensor_columns
from olfactbot.tables import Table
from olfactbot.units import gas_name

if TYPE_CHECKING:
    from olfactbot.calibration.stored import Stored

SHIPPED = "shipped"
"""In place of a file, this names the standard car's own network."""


def gains_and_zeros(names: list[str], given: Given) -> tuple[Floats, Floats]:
    """Each sensor's α and β under a linear calibration: 1 and 0 if none is given."""
    if given.calibration is not None:
        from olfactbot.calibration.linear import LinearCalibration

        if isinstance(fit := _load(Path(given.calibration)), LinearCalibration):
            found = sensor_columns(names, fit.inputs)
            if absent := [name for place, name in enumerate(names) if place not in found]:
                raise UserError(f"{given.calibration} has no sensor '{absent[0]}'. Calibrate all together.")
            places = [fit.inputs.index(found[place]) for place in range(len(names))]
            return fit.alpha[places], fit.beta[places]
    return np.ones(len(names)), np.zeros(len(names))


def predicted(table: Table, given: Given) -> tuple[str, Floats] | None:
    """The name and the values of the gas that a trained network reads from each row, if one is given."""
    if given.calibration is None:
        return None
    from olfactbot.calibration.dataset import readings_of
    from olfactbot.calibration.model import Model

    if not isinstance(fit := _load(Path(given.calibration)), Model):
        return None
    gas = given.gas or ("ethanol" if Path(given.calibration) == Path(SHIPPED) else None)
    targets = [name for name in fit.targets if not gas or gas_in(name) in (None, gas_name(gas))]
    if len(targets) != 1:
        raise UserError(f"{given.calibration} predicts {', '.join(fit.targets)}. Choose one gas with `gas`.")
    readings = readings_of(table, fit.inputs)
    whole, values = ~np.isnan(readings).any(axis=1), np.full(len(table), np.nan)
    values[whole] = fit.predict(readings[whole])[:, fit.targets.index(targets[0])]
    return targets[0], values


def _load(path: Path) -> "Stored":
    from olfactbot.calibration.linear import LinearCalibration
    from olfactbot.calibration.model import Model
    from olfactbot.calibration.shipped import shipped_model
    from olfactbot.calibration.stored import Stored, load_one_of

    if path == Path(SHIPPED):
        return shipped_model()
    kinds: list[type[Stored]] = [Model, LinearCalibration]
    return load_one_of(kinds, path)
