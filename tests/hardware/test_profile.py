from pathlib import Path

import pytest

from olfactbot.car import Car
from olfactbot.errors import UserError
from olfactbot.hardware.profile import Profile, equip, load_profile
from olfactbot.sensors.catalogue import CATALOGUE
from olfactbot.units import ppm_per_mg_m3

TEN = [{"name": f"c{n}", "model": "MQ-2", "head": ("left", "right")[n % 2]} for n in range(10)]


def test_the_standard_profile_is_the_simulators_car():
    assert load_profile("standard") == Profile(car=Car())


def test_overrides_win_over_the_profile_and_the_profile_over_the_scenario():
    scenario, profile = equip("crates", "two_mq3", {"car.max_speed_m_s": 0.1, "board.motor_rpm": 100})
    assert scenario.car == profile.car
    assert (profile.car.max_speed_m_s, profile.car.gyro, profile.board.motor_rpm) == (0.1, False, 100)
    assert scenario.crates.count == 4


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"car.sensors.channels": TEN}, "at most 9 gas channels"),
        ({"board.gas_pins": [0, 1, 2, 3, 4, 6]}, "0 to 5"),
        ({"car.range_finders.angles_deg": [0] * 6}, "at most 5"),
        ({"car.control_hz": 2}, "from 5 to 50"),
        ({"car.climate_sensor": True}, "climate_sensor = false"),
        ({"car.ticks_per_turn": 20}, "ticks a second"),
        ({"car.ticks_per_turn": 40_000}, "ticks a second"),
        ({"board.motor_rpm": 30}, "motors reach only 0.13 m/s"),
        ({"board.gas_pins": [0, 1, 2, 3, 4, 4]}, "a pin of its own"),
        ({"board.sonar_pins": [3]}, "pins.h"),
        ({"board.firmware": "ros_arduino_bridge"}, "gyro = false"),
        ({"board.moter_rpm": 1}, "Did you mean 'motor_rpm'"),
    ],
)
def test_a_car_that_the_firmware_cannot_serve_is_refused_with_the_cure(changes, message):
    with pytest.raises(UserError, match=message):
        equip("breeze", "standard", changes)


def test_an_empty_profile_is_not_taken_for_the_standard_car(tmp_path):
    (tmp_path / "mine.toml").touch()
    with pytest.raises(UserError, match="describes no car"):
        load_profile(tmp_path / "mine.toml")


def test_a_misspelt_profile_gets_a_suggestion():
    with pytest.raises(UserError, match="Did you mean 'two_mq3'"):
        load_profile("two-mq3")


@pytest.mark.parametrize(
    ("name", "ppm"),
    [("MQ-2", 3616.1 * 2**-2.675), ("MQ-135", 77.255 * 2**-3.18), ("MQ-3", 0.3934 * 2**-1.504)],
)
def test_the_mq_curves_invert_the_published_fits(name, ppm):
    # The MQ-3's fit is in mg/L.
    ppm *= 1000 * ppm_per_mg_m3("ethanol") if name == "MQ-3" else 1
    curve = CATALOGUE[name].curves["ethanol"]
    assert curve.a * ppm**curve.b == pytest.approx(2, rel=0.005)


def test_a_saved_profile_in_format_1_opens_and_a_later_one_asks_for_an_upgrade(tmp_path):
    saved = Path(__file__).with_name("profile_format_1.toml")
    assert (load_profile(saved).car.ticks_per_turn, load_profile(saved).board.motor_rpm) == (1320, 330)
    (tmp_path / "later.toml").write_text(saved.read_text().replace("format = 1", "format = 2"))
    with pytest.raises(UserError, match="upgrade"):
        load_profile(tmp_path / "later.toml")
