import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from olfactbot.calibration.nose import Nose
from olfactbot.errors import UserError
from olfactbot.messages import Observation, Pose
from olfactbot.sensors.array import SensorArray
from olfactbot.sensors.curves import InvertedCurves
from olfactbot.sensors.imperfections import Imperfections
from olfactbot.sensors.simulated import SimulatedArray

BARE = SensorArray(filter_s=0, adc_bits=0)


def rig(gas="ethanol", seed=0):
    flaws = Imperfections(resistance_noise=0, drift_per_h=0)
    sensors = SimulatedArray(BARE, [gas], flaws, np.random.default_rng(seed))
    return sensors, Nose(BARE, gas, sensors.measure_baseline(1), InvertedCurves(BARE, gas))


def observe(time_s, volts, **climate):
    return Observation(time_s, Pose(time_s, 0, 0), 1, 0, volts, np.empty(0), False, **climate)


@given(
    st.sampled_from(["ethanol", "methane"]), st.floats(0, 15_000), st.floats(0, 15_000), st.integers(0, 99)
)
def test_steady_gas_reads_true_whatever_the_units_r0(gas, left, right, seed):
    sensors, nose = rig(gas, seed)
    seen = nose.smell(observe(0, sensors.settle(np.array([[left], [right]]))))
    assert seen.ppm == pytest.approx([left, right], rel=1e-6, abs=1e-6)


@pytest.mark.parametrize("step_s", [0.1, 0.23])
@pytest.mark.parametrize(("before", "after"), [(0.0, 300.0), (300.0, 30.0)])
def test_a_step_reads_true_long_before_the_sensor_settles(before, after, step_s):
    sensors, nose = rig()
    nose.smell(observe(0, sensors.settle(np.full((2, 1), before))))
    for time_s in np.arange(step_s, 1.5, step_s):
        seen = nose.smell(observe(time_s, sensors.read(np.full((2, 1), after), step_s)))
    assert seen.ppm == pytest.approx([after] * 2, rel=0.02)
    assert seen.pose.x_m - seen.ppm_pose.x_m == pytest.approx(0.5, abs=0.11)


def test_a_climate_sensor_cancels_a_change_of_humidity():
    sensors, nose = rig()
    nose.smell(observe(0, sensors.settle(np.zeros((2, 1))), temperature_c=20, humidity_pct=65))
    sensors.set_climate(25, 90)
    seen = nose.smell(observe(5, sensors.settle(np.full((2, 1), 40.0)), temperature_c=25, humidity_pct=90))
    assert seen.ppm == pytest.approx([40, 40])


@pytest.mark.parametrize("volts", [0.0, 5.0])
def test_a_reading_on_a_rail_stays_finite(volts):
    ppm = rig()[1].smell(observe(0, np.full(6, volts))).ppm
    assert np.isfinite(ppm).all() and (ppm >= 0).all()


def test_a_gas_that_no_sensor_smells_is_refused():
    with pytest.raises(UserError, match="has a curve for ammonia"):
        InvertedCurves(BARE, "ammonia")


def test_the_floor_covers_the_echo_of_a_sensor_that_recovers_slowly():
    flaws = Imperfections(resistance_noise=0, drift_per_h=0, lag_factor=1.5)
    sensors = SimulatedArray(BARE, ["ethanol"], flaws, np.random.default_rng(0))
    nose = Nose(BARE, "ethanol", sensors.measure_baseline(1), InvertedCurves(BARE, "ethanol"))
    sensors.settle(np.full((2, 1), 1000.0))
    for step in range(50):
        seen = nose.smell(observe(step / 10, sensors.read(np.zeros((2, 1)), 0.1)))
    assert 50 < seen.ppm[0] < seen.floor_ppm[0] < 2 * seen.ppm[0]


@pytest.mark.parametrize("seed", range(8))
def test_a_dead_channel_is_replaced_by_its_twin(seed):
    flaws = Imperfections(resistance_noise=0, dead_sensors=1)
    sensors = SimulatedArray(BARE, ["ethanol"], flaws, np.random.default_rng(seed))
    nose = Nose(BARE, "ethanol", sensors.measure_baseline(1), InvertedCurves(BARE, "ethanol"))
    volts = sensors.settle(np.full((2, 1), 80.0))
    assert (volts == 0).sum() == 1
    assert nose.smell(observe(0, volts)).ppm == pytest.approx([80, 80])


def test_a_nose_with_no_live_channel_is_refused():
    with pytest.raises(UserError, match="cannot smell"):
        Nose(BARE, "ethanol", np.zeros(6))


def smell_for(nose, sensors, ppm, seconds, start_s):
    for step in range(round(10 * seconds)):
        seen = nose.smell(observe(start_s + step / 10, sensors.read(np.full((2, 1), float(ppm)), 0.1)))
    return seen.ppm


@pytest.mark.parametrize("baseline_ppm", [30, 300, 3000])
def test_a_baseline_taken_in_gas_is_replaced_once_the_air_is_clean(baseline_ppm):
    sensors = SimulatedArray(BARE, ["ethanol"], Imperfections(resistance_noise=0), np.random.default_rng(0))
    nose = Nose(BARE, "ethanol", sensors.measure_baseline(1, baseline_ppm), InvertedCurves(BARE, "ethanol"))
    smell_for(nose, sensors, 0, 150, 0)
    assert "the baseline was taken in gas" in nose.clean_air.doubt
    assert smell_for(nose, sensors, 20, 30, 150) == pytest.approx([20, 20], rel=0.1)


@pytest.mark.parametrize("noise", [0.01, 0.3])
def test_noise_and_a_glitch_leave_a_good_baseline_alone(noise):
    flaws = Imperfections(resistance_noise=noise, drift_per_h=0)
    sensors = SimulatedArray(BARE, ["ethanol"], flaws, np.random.default_rng(0))
    nose = Nose(BARE, "ethanol", sensors.measure_baseline(500), InvertedCurves(BARE, "ethanol"))
    smell_for(nose, sensors, 0, 30, 0)
    for step in range(20):
        nose.smell(observe(30 + step / 10, np.zeros(6)))
    smell_for(nose, sensors, 0, 30, 32)
    assert (nose.clean_air.level == 1).all() and nose.clean_air.doubt is None
