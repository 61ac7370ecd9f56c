"""Observations and commands as gymnasium sees them."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from olfactbot.arrays import Floats
from olfactbot.car import Car
from olfactbot.envs.anemometer import MAX_WIND_M_S
from olfactbot.errors import UserError, suggest
from olfactbot.messages import Command, Observation, Pose
from olfactbot.rooms.room import Room

# A knock can throw a car past its own limits for a moment.
OVERSHOOT = 2.0


def check_render_mode(mode: str | None, metadata: dict[str, Any]) -> str | None:
    if mode is not None and mode not in metadata["render_modes"]:
        raise UserError(f"'{mode}' is not a render mode. {suggest(mode, metadata['render_modes'])}")
    return mode


def box(low: Any, high: Any) -> spaces.Box:
    return spaces.Box(np.array(low, np.float32), np.array(high, np.float32))


def action_space() -> spaces.Box:
    return box([-1] * 3, [1] * 3)


def to_command(action: Floats, car: Car, pose: Pose) -> Command:
    values = np.asarray(action, float)
    if values.shape != (3,):
        raise UserError(f"{action!r:.60} is not an action. Give speed, turn rate and declare.")
    speed, turn, declare = values.tolist()
    if math.isnan(declare):
        return Command(source=(declare, declare))  # Which stops the car, as any NaN does.
    source = (pose.x_m, pose.y_m) if declare > 0 else None
    return Command(speed * car.max_speed_m_s, turn * car.max_turn_rad_s, source)


class ObservationLayout:
    """The space of a car's observations. It has no key for a sensor that the car lacks."""

    def __init__(self, car: Car, room: Room, time_limit_s: float) -> None:
        # Drift, or wheels spinning against a wall, carry odometry outside the room.
        low_m, high_m = np.array(room.low_m[:2]), np.array(room.high_m[:2])
        size_m = high_m - low_m
        limits = np.array([car.max_speed_m_s, car.max_turn_rad_s]) * OVERSHOOT
        channels, beams = len(car.sensors.channels), len(car.range_finders.angles_deg)
        boxes = {
            "time_s": box([0], [time_limit_s + car.step_s]),
            "pose": box([*low_m - size_m, -math.pi], [*high_m + size_m, math.pi]),
            "velocity": box(-limits, limits),
            "volts": box([0] * channels, [car.sensors.supply_v] * channels),
            "bumper": box([0], [1]),
        }
        if beams:
            boxes["ranges_m"] = box([0] * beams, [car.range_finders.max_range_m] * beams)
        if car.anemometer:
            boxes["wind_m_s"] = box([-MAX_WIND_M_S] * 2, [MAX_WIND_M_S] * 2)
        if car.climate_sensor:
            boxes["climate"] = box([-40, 0], [85, 100])
        self.space = spaces.Dict(dict(boxes))
        self._low = np.concatenate([part.low for part in boxes.values()])
        self._high = np.concatenate([part.high for part in boxes.values()])
        ends = np.cumsum([part.low.size for part in boxes.values()]).tolist()
        self.slices = dict(zip(boxes, map(slice, [0, *ends[:-1]], ends), strict=True))

    def pack(self, seen: Observation) -> dict[str, Floats]:
        return self.split(self.flatten(seen))

    def flatten(self, seen: Observation) -> list[Any]:
        values = [seen.time_s, *seen.pose, seen.speed_m_s, seen.turn_rad_s, *seen.volts.tolist(), seen.bumper]
        values += seen.ranges_m.tolist()
        if "wind_m_s" in self.slices:
            values += seen.wind_m_s or (0, 0)
        if "climate" in self.slices:
            values += [seen.temperature_c, seen.humidity_pct]
        return values

    def split(self, values: ArrayLike) -> dict[str, Floats]:
        """The parts of one flattened observation, or of a row for each of many cars."""
        flat = np.minimum(np.maximum(np.array(values, np.float32), self._low), self._high)
        return {key: flat[..., part] for key, part in self.slices.items()}
