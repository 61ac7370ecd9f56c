"""Quick frames of a running search, for videos and `rgb_array`. Pillow draws one in a few milliseconds."""

from collections.abc import Sequence
from itertools import chain, cycle
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from PIL import Image, ImageDraw

from olfactbot.arrays import Floats
from olfactbot.files import atomic
from olfactbot.messages import Point, Pose
from olfactbot.plots.floor import SourceMark, gas_scale, label_sides, pixel_centres
from olfactbot.plots.style import BLUE, GAS_COLOURS, GREEN, GREY, INK, RED
from olfactbot.rooms.plan import FloorPlan

GAS_PIXELS = 160
ZOOM = 4
WALL_PX = 8
OTHER_GAS_COLOURS = ("Purples", "Greens", "Blues")


class TopView:
    def __init__(self, plan: FloorPlan) -> None:
        self._plan = plan
        self.xs_m, self.ys_m = pixel_centres(plan, GAS_PIXELS)
        """Where to sample the gas."""
        self._size_px = np.array([len(self.xs_m), len(self.ys_m)]) * ZOOM
        self._px_per_m = self._size_px / (plan.bounds_m[2:] - plan.bounds_m[:2])
        self._strongest_ppm: Floats = np.zeros(1)

    def gas(self, ppm: Floats) -> Image.Image:
        """The floor, coloured by `ppm`: a map of each gas, the mission's first, with rows from the south."""
        # The scale only ever grows, so that the colours do not flicker.
        self._strongest_ppm = np.maximum(self._strongest_ppm, ppm.max(axis=(1, 2)))
        names = chain([GAS_COLOURS], cycle(OTHER_GAS_COLOURS))
        layers = [
            colormaps[name](gas_scale(np.array([gas.min(), strongest]))(gas[::-1]), bytes=True)
            for gas, strongest, name in zip(ppm, self._strongest_ppm, names, strict=False)
        ]
        return Image.fromarray(np.min(layers, axis=0)).convert("RGB")

    def frame(
        self,
        ppm: Floats,
        pose: Pose,
        radius_m: float,
        trail_m: Sequence[Point],
        goals_m: Sequence[Point],
        sources: Sequence[SourceMark],
        caption: str,
        belief_m: Floats | None = None,
    ) -> Image.Image:
        width, height = self._size_px.tolist()
        frame = Image.new("RGB", (width + 2 * WALL_PX, height + 2 * WALL_PX), INK)
        frame.paste(self.gas(ppm).resize((width, height), Image.Resampling.BILINEAR), (WALL_PX, WALL_PX))
        pen = ImageDraw.Draw(frame)
        for west, south, east, north in self._plan.obstacles_m:
            pen.rectangle(self._pixels([(west, north), (east, south)]), GREY)
        for point in self._pixels([] if belief_m is None else belief_m):
            pen.circle(point, 1, GREEN)
        for source, side in label_sides(sources):
            ((x, y),), footprint_px = self._pixels([source.point_m]), source.radius_m * self._px_per_m[0]
            pen.circle((x, y), max(footprint_px, 2), "white", RED, 2)
            half_px = pen.textlength(source.label, font_size=13) / 2 + WALL_PX
            place = float(np.clip(x, half_px, frame.width - half_px)), y - side * (footprint_px + 14)
            pen.text(place, source.label, INK, anchor="mm", font_size=13, stroke_width=2, stroke_fill="white")
        for point in self._pixels(goals_m):
            pen.circle(point, 3, INK)
        pen.line(self._pixels(trail_m), BLUE, 2)
        centre, nose = self._pixels([pose[:2], pose.to_room(radius_m, 0)])
        pen.circle(centre, max(radius_m * self._px_per_m[0], 3), BLUE, "white")
        pen.line([centre, nose], "white", 3)
        pen.text((2 * WALL_PX, 1.5 * WALL_PX), caption, INK, font_size=14)
        return frame

    def _pixels(self, points_m: Sequence[Point] | Floats) -> list[tuple[float, float]]:
        west, _, _, north = self._plan.bounds_m
        pixels = (np.reshape(points_m, (-1, 2)) - (west, north)) * self._px_per_m * (1, -1) + WALL_PX
        return [(x, y) for x, y in pixels.tolist()]


def save_gif(path: Path, frames: Sequence[Image.Image], frame_ms: int) -> None:
    durations_ms = [frame_ms] * (len(frames) - 1) + [1500]
    with atomic(path) as draft:
        frames[0].save(draft, save_all=True, append_images=frames[1:], duration=durations_ms, loop=0)
