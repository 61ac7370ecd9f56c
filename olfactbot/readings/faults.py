"""Sensors that die, stick, drift or read high, as far as the readings alone can show."""

import math
from typing import NamedTuple

import numpy as np

from olfactbot.arrays import Bools, Floats
from olfactbot.readings.background import Excess
from olfactbot.readings.survey import Survey

LEAST_RUN, RUN_CHANCE = 10, 1e-12
COARSE_SHARE, COARSE_RUNS = 0.15, 20
"""A sensor that repeats this often is stuck only if a run is so many times its longest at any other value."""
LARGE_SHARE, LARGE_IN_NOISES = 0.35, 6
"""An offset or a drift is a fault if it passes both this share of the background and so many noises."""
UNCHANGING = "Most of the readings never change, so the sensors may not have been working. Check them."


class Fault(NamedTuple):
    kind: str
    """One of "dead", "stuck", "drifts", "offset", "disagrees" and "alone"."""
    text: str
    """What the sensor did, as the rest of a sentence that begins with its name."""
    may_be_gas: bool = False


def stuck(survey: Survey) -> tuple[Bools, dict[str, Fault]]:
    """The readings that repeat one value for longer than the other sensors ever would, and who gave them."""
    sensors, bad, faults = survey.rows_by_sensor(), np.zeros(len(survey), bool), {}
    # Coarse or clipped sensors repeat themselves in clean air.
    usual = float(np.quantile([_repeats_in_clean_air(survey.values[rows]) for rows in sensors], 0.2))
    for rows in sensors:
        values = survey.values[rows]
        runs = np.cumsum(np.r_[0, values[1:] != values[:-1]])
        lengths = np.bincount(runs)[runs]
        value = values[lengths.argmax()]
        share = np.clip(max(usual, _repeats_in_clean_air(values[values != value])), 1e-9, 1 - 1e-9)
        longest = max(LEAST_RUN, math.log(RUN_CHANCE) / math.log(share))
        if share > COARSE_SHARE:
            longest = max(longest, COARSE_RUNS * lengths[values != value].max(initial=0))
        if (repeated := (lengths > longest) & (values == value)).any():
            bad[rows] = repeated
            text = f"stayed at {value:g} for {np.count_nonzero(repeated):,} readings, which were left out"
            faults[survey.names[survey.sensors[rows[0]]]] = Fault("stuck" if value > 0 else "dead", text)
    return bad, faults


def is_unchanging(survey: Survey) -> bool:
    """Whether no sensor's reading ever changed, in a record that is long enough for that to be odd."""
    sensors = survey.rows_by_sensor()
    is_known = survey.noise is not None or survey.background is not None
    is_long = len(survey) > LEAST_RUN * len(sensors)
    return is_long and not is_known and not any(np.ptp(survey.values[rows]) for rows in sensors)


def strayed(survey: Survey, above: Excess) -> dict[str, Fault]:
    """The sensors whose offsets are far beyond the usual."""
    large, unit, faults = max(LARGE_SHARE * above.scale, LARGE_IN_NOISES * above.noise), survey.unit, {}
    for name, offsets in zip(survey.names, above.offsets, strict=False):
        offsets = offsets[~np.isnan(offsets)]
        if len(offsets) and np.abs(offsets).max() > large:
            most = float(offsets[np.abs(offsets).argmax()])
            if np.ptp(offsets) > large:
                text = f"drifted by {np.ptp(offsets):.2g} {unit}, which was taken off its readings"
            else:
                text = f"read {most:+.2g} {unit} beside the others, which was taken off its readings"
            faults[name] = Fault(
                "drifts" if np.ptp(offsets) > large else "offset", text, most > 0 and survey.is_one_wind()
            )
    return faults


def warnings_of(faults: dict[str, Fault], is_detected: bool) -> dict[str, str]:
    """One warning that names them all, and another if a fault may hide the only source."""
    found = (
        {"faulty_sensor": " ".join(f"Sensor {name} {each.text}." for name, each in faults.items())}
        if faults
        else {}
    )
    if not is_detected and (raised := [name for name, each in faults.items() if each.may_be_gas]):
        found["inconclusive"] = (
            f"A source would rest on sensor {' and '.join(raised)} alone, in one wind or with no regard to "
            "it, and a fault looks the same. Check the sensor, or take readings in other winds."
        )
    return found


def _repeats_in_clean_air(values: Floats) -> float:
    if len(values) < 2:
        return 0.0
    return float(np.mean((values[1:] == values[:-1])[values[:-1] <= np.median(values[:-1])]))
