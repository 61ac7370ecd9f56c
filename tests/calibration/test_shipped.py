"""The default calibration in mixtures, through the Nose."""

import runpy
from pathlib import Path

import numpy as np
import pytest

from olfactbot.calibration.nose import Nose
from olfactbot.calibration.onboard import fit_to_car
from olfactbot.calibration.shipped import ETHANOL_ALONE, GASES, shipped_model
from olfactbot.hardware.profile import load_profile
from olfactbot.messages import Observation, Pose
from olfactbot.sensors.array import SensorArray
from olfactbot.sensors.curves import InvertedCurves
from olfactbot.sensors.imperfections import Imperfections
from olfactbot.sensors.simulated import SimulatedArray

ARRAY = SensorArray()


def smell(gas, ppm, other_ppm, calibration=None, **flaws):
    """Each field of the observations, by step and head, in air that has settled at its first values."""
    sensors = SimulatedArray(
        ARRAY, sorted(GASES, key=gas.__ne__), Imperfections(**flaws), np.random.default_rng(77)
    )
    nose = Nose(ARRAY, gas, sensors.measure_baseline(50), calibration)
    airs = np.repeat(np.column_stack(np.broadcast_arrays(ppm, other_ppm))[:, None], 2, axis=1).astype(float)
    sensors.settle(airs[0])
    seen = [
        nose.smell(Observation(step / 10, Pose(0, 0, 0), 0, 0, sensors.read(air, 0.1), [], False))
        for step, air in enumerate(airs)
    ]
    names = ("ppm", "floor_ppm", "cross_ppm", "lagging_ppm")
    return {name: np.array([getattr(each, name) for each in seen]) for name in names}


def steady(array, ethanol_ppm, methane_ppm):
    curves = zip(map(array.sensitivities, GASES), (ethanol_ppm, methane_ppm), strict=True)
    return sum((1 + ppm / knees_ppm) ** exponents for (knees_ppm, exponents), ppm in curves) - 1


@pytest.mark.parametrize("gas", GASES)
@pytest.mark.parametrize(("ppm", "other_ppm"), [(100, 100), (500, 2000), (20_000, 20_000)])
def test_either_gas_is_read_beside_the_other(gas, ppm, other_ppm):
    assert smell(gas, [ppm] * 60, other_ppm)["ppm"].mean() == pytest.approx(ppm, rel=0.25)


@pytest.mark.parametrize("gas", GASES)
@pytest.mark.parametrize("flaws", [{}, {"gain_error": 0.2}, {"lag_factor": 1.3}])
@pytest.mark.parametrize("peak_ppm", [1000, 20_000])
def test_a_whiff_of_the_other_gas_stays_near_the_floor_as_it_rises_and_decays(gas, flaws, peak_ppm):
    seen = smell(gas, 0, np.repeat([0, peak_ppm, 0], [15, 20, 100]), **flaws)
    assert seen["ppm"].max() < 0.02 * peak_ppm
    assert np.mean(seen["ppm"][15:] > seen["floor_ppm"][15:] + 2) < 0.1


def test_cross_ppm_is_about_the_error_that_the_other_gas_causes():
    mixed, alone = (smell("ethanol", [20] * 100, methane, gain_error=0.1) for methane in (1000, 0))
    assert 0.4 < np.sqrt(np.mean((mixed["ppm"] - alone["ppm"]) ** 2)) / mixed["cross_ppm"].mean() < 2
    assert alone["cross_ppm"].mean() < 0.01 and (mixed["floor_ppm"] > mixed["cross_ppm"]).all()


@pytest.mark.parametrize("gas", GASES)
def test_one_gas_alone_reads_as_by_a_calibration_for_that_gas(gas):
    ppm = np.repeat([0, 2, 50, 5, 0], 40)
    one_gas = smell(gas, ppm, 0, ETHANOL_ALONE if gas == "ethanol" else InvertedCurves(ARRAY, gas))
    errors = [np.sqrt(np.mean((seen["ppm"][5:].T - ppm[:-5]) ** 2)) for seen in (smell(gas, ppm, 0), one_gas)]
    assert errors[0] < 1.05 * errors[1] and not one_gas["cross_ppm"].any()


def test_lagging_ppm_follows_the_sensors_and_not_the_air():
    seen = smell("ethanol", np.repeat([200, 0], [30, 20]), 0)
    assert seen["lagging_ppm"][29] == pytest.approx([200, 200], rel=0.1)
    assert (seen["lagging_ppm"][-1] > 100).all() and seen["ppm"][-10:].mean() < 30


def test_it_serves_any_number_of_standard_heads_with_channels_in_any_order():
    mast = load_profile("mast").car.sensors
    order = np.random.default_rng(0).permutation(9)
    array = SensorArray(heads=mast.heads, channels=[mast.channels[at] for at in order])
    ethanol_ppm, methane_ppm = np.array([[10, 300, 0], [0, 500, 3000]])[:, array.channel_heads]
    ppm = fit_to_car(None, array, "ethanol", np.ones(9))(steady(array, ethanol_ppm, methane_ppm))
    np.testing.assert_allclose(ppm, [10, 300, 0], rtol=0.15, atol=2)


def test_the_script_remakes_the_network():
    model = runpy.run_path(Path(__file__).parents[2] / "examples/train_shipped_network.py")["make"]()
    readings = steady(ARRAY, *10 ** np.random.default_rng(0).uniform(2, 4, (2, 500, 1)))
    assert np.percentile(abs(model.predict(readings) / shipped_model().predict(readings) - 1), 90) < 0.15
