"""What the network sees of a map: its grey levels, how it differs from the room's usual map, and the wind.

Gas from the floor reaches the map's height metres downwind, so the brightest spot is not the source. The sign
of a source is faint and lies upwind: the place where the air starts to gain gas along its path.
"""

import numpy as np
import torch
from scipy.ndimage import distance_transform_edt
from torch import Tensor
from torch.nn import functional

from olfactbot.arrays import Floats
from olfactbot.recognition.cnn.dataset import Dataset

GREY, AIR, SCALARS, CHANNELS = 0, 1, 4, 10
"""Positions among the channels. Those after the scalars are the x and y of vectors."""
FAINT = 0.1
TINY = 1e-12


class Encoder:
    """Neither the unit of a map, nor the release rate, nor an even background changes its channels."""

    def __init__(self, dataset: Dataset, device: torch.device) -> None:
        self._device = device
        self._size = self.tensor(dataset.frame.size)
        self._air = self.tensor(dataset.air)
        rows, columns = distance_transform_edt(~dataset.air, return_distances=False, return_indices=True)
        self._nearest_air = (rows * dataset.frame.shape[1] + columns).ravel()
        speed_m_s = float(np.sqrt((dataset.wind_m_s[2:] ** 2).sum(axis=0).mean()))
        self._windy, self._wind = speed_m_s > 0, self.tensor(dataset.wind_m_s / (speed_m_s or 1))

        logs, slopes = self._logs_and_slopes(self.grey(dataset.maps))
        self._usual_log, self._usual_slopes = logs.mean(dim=0), slopes.median(dim=0).values
        self._log_scale = (logs - self._usual_log).std() + 1e-3
        deviations = (slopes - self._usual_slopes).abs().transpose(0, 1).flatten(1)
        # Where most of the floor is clean air, the median is 0.
        scales = torch.maximum(2 * deviations.median(dim=1).values, 0.2 * deviations.mean(dim=1))
        self._slope_scales = scales[:, None, None] + 1e-6

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(np.ascontiguousarray(array, np.float32), device=self._device)

    def grey(self, maps: Floats) -> Tensor:
        """From 0 to 1. These are floats, since 256 levels would round away the start of a plume."""
        filled = maps.reshape(len(maps), -1).take(self._nearest_air, axis=1)
        filled -= filled.min(axis=1, keepdims=True)
        tops = filled.max(axis=1, keepdims=True)
        return self.tensor((filled / np.where(tops > 0, tops, 1)).reshape(maps.shape))

    def __call__(self, maps: Floats, gains: Floats | None = None) -> Tensor:
        """Shape (maps, CHANNELS, rows, columns). `gains` scale each map's departure from the usual."""
        grey = self.grey(maps)
        logs, slopes = self._logs_and_slopes(grey)
        gain = 1.0 if gains is None else self.tensor(gains)[:, None, None, None]
        unusual = gain * (logs - self._usual_log)[:, None] / self._log_scale
        slopes = gain * (slopes - self._usual_slopes) / self._slope_scales
        slopes = 0.6 * slopes.abs().log1p().copysign(slopes)
        air, wind = (fixed.expand(len(maps), -1, -1, -1) for fixed in (self._air[None], self._wind))
        return torch.cat([2 * grey[:, None], air, unusual, slopes, wind], dim=1) * self._air

    def crops(self, channels: Tensor, centres: Floats, turns: Floats, side: int) -> Tensor:
        """Squares of `side` pixels. Each 2 x 2 of `turns` takes a step in the crop to one on the map."""
        to_map = (
            self.tensor(np.concatenate([turns * side, 2 * centres[..., None]], axis=2)) / self._size[:, None]
        )
        to_map[..., 2] -= 1
        grid = functional.affine_grid(to_map, [len(channels), CHANNELS, side, side], align_corners=False)
        crops = functional.grid_sample(channels, grid, align_corners=False)
        vectors = crops[:, SCALARS:].reshape(len(crops), -1, 2, side * side)
        turned = self.tensor(np.linalg.inv(turns))[:, None] @ vectors
        return torch.cat([crops[:, :SCALARS], turned.reshape(len(crops), -1, side, side)], dim=1)

    def _logs_and_slopes(self, grey: Tensor) -> tuple[Tensor, Tensor]:
        """Relative slopes: along the wind (or, with none known, the curvature), along x and along y."""
        level = grey / (grey.mean(dim=(1, 2), keepdim=True) + TINY) + FAINT
        padded = functional.pad(level, (1, 1, 1, 1), mode="replicate")
        west, east = padded[:, 1:-1, :-2], padded[:, 1:-1, 2:]
        south, north = padded[:, :-2, 1:-1], padded[:, 2:, 1:-1]
        along_x, along_y = (east - west) / 2, (north - south) / 2
        if self._windy:
            gained = along_x * self._wind[2] + along_y * self._wind[3]
        else:
            gained = west + east + south + north - 4 * level
        return level.log(), torch.stack([gained, along_x, along_y], dim=1) / level[:, None]
