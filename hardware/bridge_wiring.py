"""Which cars ros_arduino_bridge can drive safely, judged from their profiles."""

import math

from olfactbot.hardware.bridge_loop import FRAME_S
from olfactbot.hardware.faults import CarFault
from olfactbot.hardware.profile import Profile

# An Uno numbers its analog inputs on from its digital pins.
A0 = 14
SERIAL_PINS = (0, 1)
# As the firmware comes for an Uno with an L298.
MOTOR_PINS, ENCODER_PINS = (5, 6, 9, 10, 12, 13), (2, 3, A0 + 4, A0 + 5)
OTHER_WIRING = "If your motors and encoders are wired otherwise, list their pins in board.reserved_pins."
# Ticks a frame at the top speed. With fewer, the slowest speed that can be asked for is over half of it.
MIN_TOP_TICKS = 2


def reserved_pins(profile: Profile) -> dict[int, str]:
    """The pins that the firmware needs for itself, and what for."""
    if profile.board.reserved_pins is None:
        wheels = dict.fromkeys(MOTOR_PINS, "the motors") | dict.fromkeys(ENCODER_PINS, "the encoders")
    else:
        wheels = dict.fromkeys(profile.board.reserved_pins, "a motor or an encoder")
    return wheels | dict.fromkeys(SERIAL_PINS, "the serial link")


def check_wiring(profile: Profile) -> None:
    """Raise a CarFault if a sensor shares a pin, or the encoders are too coarse for the speed loop."""
    taken = reserved_pins(profile)
    for pin in profile.gas_pins:
        if user := taken.get(A0 + pin):
            raise CarFault(
                f"board.gas_pins has a sensor on A{pin}, which ros_arduino_bridge uses for {user}. Move it "
                f"to another analog pin, and change the car's profile to match. {OTHER_WIRING}"
            )
        taken[A0 + pin] = f"the gas sensor on A{pin}"
    for pin in profile.board.sonar_pins:
        if user := taken.get(pin):
            raise CarFault(
                f"board.sonar_pins has a sonar on pin {pin}, which ros_arduino_bridge uses for {user}. Move "
                "it to a free pin (4, 7, 8 or 11 on an Uno), and change the car's profile to match. With no "
                f"sonar, set both board.sonar_pins and car.range_finders.angles_deg to []. {OTHER_WIRING}"
            )
        taken[pin] = "another sonar"
    car = profile.car
    top_ticks = car.max_speed_m_s / car.wheel_radius_m * profile.ticks_per_rad * FRAME_S
    if top_ticks < MIN_TOP_TICKS:
        raise CarFault(
            f"The encoders are too coarse: ros_arduino_bridge cannot hold a speed under "
            f"{car.max_speed_m_s / top_ticks:.2f} m/s with them, and car.max_speed_m_s is "
            f"{car.max_speed_m_s:g}. Raise that, or fit encoders with a car.ticks_per_turn of at least "
            f"{math.ceil(car.ticks_per_turn * MIN_TOP_TICKS / top_ticks)}."
        )
