import subprocess
import sys

import numpy as np
import pytest

from olfactbot.calibration.chamber import simulate_chamber
from olfactbot.calibration.onboard import check_fit, fit_to_car
from olfactbot.calibration.shipped import ETHANOL_ALONE, ShippedNetwork, shipped_model
from olfactbot.errors import UserError
from olfactbot.sensors.array import SensorArray
from olfactbot.sensors.curves import InvertedCurves
from olfactbot.sensors.divider import Divider
from olfactbot.sensors.imperfections import Imperfections
from olfactbot.sensors.simulated import SimulatedArray

ARRAY = SensorArray()
KNEES_PPM, EXPONENTS = ARRAY.sensitivities("ethanol")
SHIPPED = fit_to_car(None, ARRAY, "ethanol", np.ones(6))


def other_array(heads):
    channels = [{"name": f"{head}_tgs2620", "model": "TGS2620", "head": head} for head in heads]
    return SensorArray(heads=[{"name": head} for head in heads], channels=channels)


def test_the_network_is_the_default_only_for_its_own_sensors():
    assert isinstance(SHIPPED, ShippedNetwork)
    assert isinstance(fit_to_car(None, ARRAY, "methane", np.ones(6)), ShippedNetwork)
    assert isinstance(fit_to_car(None, other_array(["left", "right"]), "ethanol", np.ones(2)), InvertedCurves)


def test_it_reads_steady_ethanol_on_units_that_it_has_not_seen():
    levels = np.array([0, *np.geomspace(0.5, 15_000, 40)])
    columns = simulate_chamber(["ethanol"], levels, readings="response", units=20, seed=99)
    *responses, ppm = columns.values()
    errors = np.abs(SHIPPED(np.column_stack(responses)) - ppm[:, None])
    assert (errors <= np.maximum(0.2 * ppm, 1)[:, None]).all()


def test_it_keeps_rising_far_beyond_its_range():
    ppm = np.geomspace(0.01, 300_000, 2000)[:, None]
    assert (np.diff(SHIPPED((1 + ppm / KNEES_PPM) ** EXPONENTS), axis=0) > 0).all()


def test_each_head_reads_its_own_air():
    ppm = np.repeat([10, 300], 3)
    np.testing.assert_allclose(SHIPPED((1 + ppm / KNEES_PPM) ** EXPONENTS), [10, 300], rtol=0.05)


def test_an_overshooting_lag_inversion_reads_as_clean_air():
    assert SHIPPED(np.random.default_rng(0).uniform(-2, 1, (2000, 6))).max() < 0.5


def test_a_users_model_of_volts_is_fed_volts(chamber_model):
    # The same seed gives the units that the chamber had.
    sensors = SimulatedArray(ARRAY, ["ethanol", "methane"], Imperfections(), np.random.default_rng(0))
    baseline, divider = sensors.measure_baseline(50), Divider(ARRAY)
    responses = divider.signals(sensors.settle(np.array([[500.0, 900], [1500, 300]]))) / divider.signals(
        baseline
    )
    for gas, ppm in (("ethanol", [500, 1500]), ("methane", [900, 300])):
        np.testing.assert_allclose(fit_to_car(chamber_model, ARRAY, gas, baseline)(responses), ppm, rtol=0.12)


def test_a_model_of_volts_reads_other_units_alike(chamber_model):
    responses = (1 + np.array([[0], [300], [1500]]) / KNEES_PPM) ** EXPONENTS
    for baseline in ([0.3] * 6, [0.9, 0.3, 0.6, 0.4, 0.5, 0.7]):
        read = fit_to_car(chamber_model, ARRAY, "ethanol", np.array(baseline))
        np.testing.assert_allclose(read(responses)[:, 0], [0, 300, 1500], rtol=0.1, atol=0.1)


def test_a_model_reads_gas_fainter_than_its_weakest_exposure_and_still_tells_gases_apart(chamber_model):
    read, ppm = fit_to_car(chamber_model, ARRAY, "ethanol", np.ones(6)), np.geomspace(1, 200, 12)[:, None]
    np.testing.assert_allclose(read((1 + ppm / KNEES_PPM) ** EXPONENTS) / ppm, 1, rtol=0.1)
    knees_ppm, exponents = ARRAY.sensitivities("methane")
    assert (read((1 + ppm / knees_ppm) ** exponents) < 0.1 * ppm).all()


def test_a_model_for_other_gases_channels_or_heads_is_refused():
    with pytest.raises(UserError, match="the search is for methane"):
        check_fit(ETHANOL_ALONE, ARRAY, "methane")
    with pytest.raises(UserError, match="'left_tgs2611_response', which this car does not have"):
        check_fit(shipped_model(), other_array(["left", "right"]), "ethanol")
    with pytest.raises(UserError, match="no channel on head 'right'"):
        check_fit(shipped_model().side("left"), ARRAY, "ethanol")


def test_using_it_imports_no_heavy_library():
    code = (
        "import sys; from olfactbot.calibration.shipped import shipped_model; shipped_model(); "
        "assert not {'sklearn', 'pandas', 'scipy', 'deap'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_many_cars_read_a_users_model_as_each_would_alone(chamber_model):
    baselines, responses = np.random.default_rng(0).uniform([[[0.3]], [[1]]], [[[0.7]], [[9]]], (2, 4, 6))
    alone = [
        fit_to_car(chamber_model, ARRAY, "ethanol", b)(r) for b, r in zip(baselines, responses, strict=True)
    ]
    np.testing.assert_allclose(fit_to_car(chamber_model, ARRAY, "ethanol", baselines)(responses), alone)
