"""A plume played back from frames on a grid, kept in an NPZ file."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.ndimage import map_coordinates

from olfactbot.airflow.frames import time_shares
from olfactbot.arrays import Floats
from olfactbot.errors import UserError
from olfactbot.files import atomic
from olfactbot.io.archives import read_arrays
from olfactbot.io.versions import check_version
from olfactbot.plumes.plume import Plume, PlumeWind
from olfactbot.timeline import Timeline
from olfactbot.units import gas_name, ppm_per_mg_m3

FORMAT = 1
MAX_BYTES = 4_000_000_000
HIGHEST = 1e9
"""Far above a pure gas. Larger values are some program's mark for a gap."""
FASTEST_M_S = 150.0
AXES = ("time_s", "x_m", "y_m", "z_m")
WIND = ("u_m_s", "v_m_s", "w_m_s")


@dataclass(frozen=True, eq=False)
class Recording:
    times_s: Floats
    axes_m: tuple[Floats, ...]
    """The x, y and z at which the values lie."""
    mg_m3: dict[str, Floats]
    """For each gas, shape (times, x, y, z)."""
    wind_m_s: tuple[Floats, ...] = ()
    """u, v and w in the same shape, or nothing."""

    def save(self, path: str | Path) -> None:
        arrays: dict[str, Any] = dict(zip(AXES, (self.times_s, *self.axes_m), strict=True))
        arrays |= {f"{gas}_mg_m3": frames for gas, frames in self.mg_m3.items()}
        arrays |= dict(zip(WIND, self.wind_m_s, strict=False))
        with atomic(Path(path)) as draft, draft.open("wb") as file:
            np.savez_compressed(file, format=FORMAT, **arrays)


class RecordedPlume:
    """Linear in space and time. It is 0 more than half a spacing beyond the grid; one layer fills an axis."""

    def __init__(self, recording: Recording, loop: bool = True) -> None:
        self.gases = tuple(recording.mg_m3)
        self._recording, self._timeline, self._time_s = recording, Timeline(recording.times_s, loop), 0.0
        reach_m = [
            (1.5 * along[0] - 0.5 * along[1], 1.5 * along[-1] - 0.5 * along[-2])
            if len(along) > 1
            else (-np.inf, np.inf)
            for along in recording.axes_m
        ]
        self._low_m, self._high_m = np.transpose(reach_m)
        self._shares = time_shares(recording.times_s, loop).astype(np.float32)
        now = partial(self._now, recording.wind_m_s)
        self.wind = PlumeWind(now, self._mean_wind) if recording.wind_m_s else None

    def advance(self, dt_s: float) -> None:
        self._time_s += dt_s

    def concentration(self, points_m: Floats) -> Floats:
        inside = ((self._low_m <= points_m) & (points_m <= self._high_m)).all(axis=1, keepdims=True)
        return self._now(self._recording.mg_m3.values(), points_m) * inside

    def _now(self, series: Iterable[Floats], points_m: Floats) -> Floats:
        before, after, share = self._timeline.around(self._time_s)
        values = self._at((frames[when] for frames in series for when in (before, after)), points_m)
        return (1 - share) * values[:, ::2] + share * values[:, 1::2]

    def _mean_wind(self, points_m: Floats) -> Floats:
        return self._at((np.tensordot(self._shares, each, 1) for each in self._recording.wind_m_s), points_m)

    def _at(self, frames: Iterable[Floats], points_m: Floats) -> Floats:
        axes = zip(points_m.T, self._recording.axes_m, strict=True)
        places = np.array([np.interp(at_m, along_m, np.arange(len(along_m))) for at_m, along_m in axes])
        return np.column_stack(
            [map_coordinates(each, places, float, order=1, mode="nearest") for each in frames]
        )


def record(plume: Plume, xs_m: Floats, ys_m: Floats, zs_m: Floats, frames: int, frame_s: float) -> Recording:
    """Run a plume on from where it is, and keep what it holds at the points of a grid."""
    axes_m = tuple(np.array(along, float, ndmin=1) for along in (xs_m, ys_m, zs_m))
    points_m = np.stack(np.meshgrid(*axes_m, indexing="ij"), axis=-1)
    values = np.empty((len(plume.gases), frames, *points_m.shape[:3]), np.float32)
    for frame in range(frames):
        values[:, frame] = plume.concentration(points_m.reshape(-1, 3)).T.reshape(values[:, frame].shape)
        plume.advance(frame_s)
    return Recording(frame_s * np.arange(frames), axes_m, dict(zip(plume.gases, values, strict=True)))


def load_recording(path: str | Path) -> Recording:
    arrays = read_arrays(
        Path(path), MAX_BYTES, "is not a whole NPZ file of numbers. Save it with numpy.savez."
    )
    check_version(path, arrays.pop("format", FORMAT), FORMAT)
    try:
        # Without heights, the frames hold at every height.
        times_s, *axes_m = axes = [_axis(arrays, name) for name in (AXES if "z_m" in arrays else AXES[:3])]
        shape = tuple(map(len, axes))
        gases = dict(
            _gas(name, arrays[name], shape) for name in arrays if name.lower().endswith(("_mg_m3", "_ppm"))
        )
        if not gases:
            raise UserError("it holds no gas. Name the frames as in ethanol_mg_m3 or ethanol_ppm.")
        wind_m_s = _wind(arrays, shape)
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    return Recording(times_s, (*axes_m, np.zeros(1))[:3], gases, wind_m_s)


def _axis(arrays: Mapping[str, Any], name: str) -> Floats:
    if name not in arrays:
        raise UserError(f"it has no array '{name}'. It needs time_s, x_m, y_m and, if 3-D, z_m.")
    values = np.atleast_1d(_numbers(name, arrays[name])).astype(float)
    if values.ndim > 1 or not values.size or (np.diff(values) <= 0).any():
        raise UserError(f"{name} must be one row of rising numbers.")
    return values


def _gas(name: str, values: Any, shape: tuple[int, ...]) -> tuple[str, Floats]:
    gas = gas_name(name.lower().removesuffix("_mg_m3").removesuffix("_ppm"))
    # A solver's undershoots are not gas.
    frames = np.maximum(_frames(name, values, shape), 0)
    if frames.max() > HIGHEST:
        raise UserError(f"{name} has a value of {values.max():g}. Write 0 where there is no gas.")
    frames = frames.astype(np.float32, copy=False)
    if name.lower().endswith("_ppm"):
        frames /= ppm_per_mg_m3(gas)
    return gas, frames


def _wind(arrays: Mapping[str, Any], shape: tuple[int, ...]) -> tuple[Floats, ...]:
    given = {name: _frames(name, arrays[name], shape) for name in WIND if name in arrays}
    if not given:
        return ()
    if not given.keys() >= set(WIND[:2]):
        raise UserError(f"its wind needs both u_m_s and v_m_s, and has only {' and '.join(given)}.")
    if max(np.abs(frames).max() for frames in given.values()) > FASTEST_M_S:
        raise UserError(f"its wind is over {FASTEST_M_S:g} m/s in places. Write 0 where there is no air.")
    level = np.zeros(given["u_m_s"].shape, np.float32)
    return tuple(given.get(name, level).astype(np.float32, copy=False) for name in WIND)


def _frames(name: str, values: Any, shape: tuple[int, ...]) -> Floats:
    if values.shape != shape:
        raise UserError(
            f"{name} has the shape {values.shape}, but {', '.join(AXES[: len(shape)])} need {shape}."
        )
    return _numbers(name, values).reshape((*shape, 1)[:4])


def _numbers(name: str, values: Any) -> Floats:
    if values.dtype.kind not in "fiu" or not np.isfinite(values).all():
        raise UserError(f"{name} must hold only finite numbers. Write 0 where there is no gas.")
    return values
