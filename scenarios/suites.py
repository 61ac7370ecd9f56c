"""Where the names given to `compare` and `tune` become lists of scenarios."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from olfactbot.scenarios.grid import AnyScenario, load_any_scenario
from olfactbot.scenarios.loading import STRESS

STRESS_CASES: dict[str, dict[str, Any]] = {
    "no-anemometer": {"car.anemometer": False, "imperfections.wind_error_deg": 20},
    **{
        f"{speed}-{side}": {"imperfections.lag_factor": factor, "imperfections.lag_acts_on": side}
        for side in ("conductance", "resistance")
        for speed, factor in (("fast", 0.5), ("slow", 1.5))
    },
    "gains": {"imperfections.gain_error": 0.5},
    "drift": {"imperfections.drift_per_h": 2, "imperfections.humidity_step_pct": 30},
    "dead-sensor": {"imperfections.dead_sensors": 1},
    "baseline-in-gas": {"imperfections.baseline_ppm": 100},
    "odometry": {"imperfections.odometry_scale": 0.02, "imperfections.gyro_bias_rad_s": 0.01},
    "weak-source": {"sources.0.rate_mg_s": [2, 20]},
    "no-source": {"sources": []},
}
"""Each is `gusts` with one thing wrong."""


def load_scenarios(
    name: str | Path | AnyScenario, overrides: Mapping[str, Any] | None = None
) -> list[AnyScenario]:
    """The scenarios that a name stands for, each with a name of its own and with `overrides` applied."""
    if name != STRESS:
        return [load_any_scenario(name, overrides)]
    return [
        load_any_scenario("gusts", {**changes, **(overrides or {}), "name": f"{STRESS}/{case}"})
        for case, changes in STRESS_CASES.items()
    ]
