"""Waiting for heated sensors to settle, and measuring a standing car in clean air.

Opening the port restarts the board but not the heaters, so no clock says how long they have been on. The
sensors count as warm once their readings have stopped drifting.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.hardware.driver import Driver, Reading
from olfactbot.hardware.faults import CarFault
from olfactbot.hardware.health import Watch
from olfactbot.hardware.person import Operator
from olfactbot.hardware.protocol import ADC_COUNTS

QUARTERS = 4
DRIFT, DRIFT_COUNTS = 0.01, 0.5
# A sensor whose heater has only just come on still reads as cold, or at either end of the scale.
COLD_S = 20.0
MAX_WAIT_S = 900.0


@dataclass(frozen=True)
class Baseline:
    volts: Floats
    gyro_bias_rad_s: float


def warm_up(driver: Driver, operator: Operator) -> Baseline:
    readings = settle(driver, operator, "Warming up")
    return Baseline(mean_volts(readings, QUARTERS)[-1], gyro_bias_rad_s(readings))


def settle(driver: Driver, operator: Operator, doing: str) -> Sequence[Reading]:
    """Stand until the means over each quarter of `board.settle_s` agree, and return that stretch."""
    profile, watch = driver.profile, Watch(driver.profile, COLD_S)
    sensors, settle_s = profile.car.sensors, profile.board.settle_s
    window = deque([driver.stand()])
    began_s = window[0].time_s
    while True:
        window.append(reading := driver.stand())
        sound = watch.check(reading)
        waited_s = reading.time_s - began_s
        if not sound or waited_s < settle_s or len(window) < QUARTERS:
            operator.show(f"{doing}: {waited_s:.0f} s of at least {settle_s:g}")
            continue
        while reading.time_s - window[0].time_s > settle_s and len(window) > QUARTERS:
            window.popleft()
        means = mean_volts(window, QUARTERS)
        excess = np.ptp(means, axis=0) / (DRIFT * means[-1] + DRIFT_COUNTS * sensors.supply_v / ADC_COUNTS)
        if excess.max() <= 1:
            return window
        drifting = f"{sensors.channels[excess.argmax()].name} drifts {excess.max():.1f} times too fast"
        if waited_s > MAX_WAIT_S + settle_s:
            raise CarFault(
                f"After {waited_s / 60:.0f} minutes, {drifting} to count as steady. Keep the air the same, "
                "and check the heaters' supply. New sensors need a day or two of heating before they hold "
                "still."
            )
        operator.show(f"{doing}: {drifting}, after {waited_s:.0f} s")


def mean_volts(readings: Sequence[Reading], parts: int) -> Floats:
    """A row for each of so many equal stretches."""
    volts = np.array([reading.volts for reading in readings])
    return np.array([part.mean(axis=0) for part in np.array_split(volts, min(parts, len(volts)))])


def gyro_bias_rad_s(readings: Sequence[Reading]) -> float:
    samples = np.array([(each.time_s, each.yaw_rad) for each in readings if each.yaw_rad is not None])
    if len(samples) < 2:
        return 0.0
    elapsed_s, turned_rad = np.diff(samples, axis=0).T
    # The median passes over someone setting the car straight meanwhile.
    return float(np.median(turned_rad / elapsed_s))
