"""A search, step by step, as a table."""

import math
from pathlib import Path

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.envs import CarEnv
from olfactbot.messages import Command, Observation
from olfactbot.tables import write_table


def trajectory_row(env: CarEnv, seen: Observation, command: Command) -> dict[str, float]:
    """What the car measured and was told, then the truth if there is one. NaN marks a missing reading."""
    car, gas = env.scenario.car, env.scenario.search.gas
    heads = [head.name for head in car.sensors.heads]
    assert seen.ppm is not None
    row = {
        "time_s": seen.time_s,
        **seen.pose._asdict(),
        "speed_m_s": seen.speed_m_s,
        "turn_rad_s": seen.turn_rad_s,
    }
    row |= {f"{head}_{gas}_ppm": ppm for head, ppm in zip(heads, seen.ppm.tolist(), strict=True)}
    row |= {
        f"{each.name}_v": volts for each, volts in zip(car.sensors.channels, seen.volts.tolist(), strict=True)
    }
    row |= {f"range_{number}_m": range_m for number, range_m in enumerate(seen.ranges_m.tolist(), 1)}
    row["bumper"] = int(seen.bumper)
    if car.anemometer:
        row["wind_forward_m_s"], row["wind_left_m_s"] = seen.wind_m_s or (math.nan, math.nan)
    if seen.temperature_c is not None and seen.humidity_pct is not None:
        row |= {"temperature_c": seen.temperature_c, "humidity_pct": seen.humidity_pct}
    row |= {"command_speed_m_s": command.speed_m_s, "command_turn_rad_s": command.turn_rad_s}
    if truth := env.truth():
        row |= dict(
            zip(("true_x_m", "true_y_m", "true_heading_rad"), truth["true_pose"].tolist(), strict=True)
        )
        row |= {
            f"true_{head}_{gas}_ppm": ppm for head, ppm in zip(heads, truth["true_ppm"].tolist(), strict=True)
        }
    return row


class Trajectory:
    """A watcher that keeps a row per step. Index it by column."""

    def __init__(self, env: CarEnv) -> None:
        self._env = env
        self.rows: list[dict[str, float]] = []

    def __call__(self, seen: Observation, command: Command) -> None:
        self.rows.append(trajectory_row(self._env, seen, command))

    def __getitem__(self, column: str) -> Floats:
        return np.array([row[column] for row in self.rows])

    def columns(self) -> dict[str, Floats]:
        return {name: self[name] for name in self.rows[0]}

    def save(self, path: Path) -> None:
        write_table(path, {name: values.round(7) for name, values in self.columns().items()})
