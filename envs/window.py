"""PyBullet's 3-D window, mirroring a world.

It runs as a program of its own, because PyBullet allows one window to a process, prints to stdout, and
ends the whole process when it finds no display.
"""

import os
import pickle
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from PIL import Image

from olfactbot.car import Car
from olfactbot.envs.bullet_scene import add_block, add_car, barriers, bullet
from olfactbot.messages import Point, Pose
from olfactbot.rooms.plan import FloorPlan

NO_WINDOW = "Cannot open a window: there is no display with OpenGL."
TEXTURE_PX = (256, 256)
BLOCK_HEIGHT_M = 0.3


class Scene(NamedTuple):
    plan: FloorPlan
    car: Car
    sources: Sequence[tuple[str, Point, float, float]]
    """The gas, place, height and radius of each."""


class Window:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._due_s = 0.0
        self.is_open = self._answers()

    def show(self, scene: Scene | None, pose: Pose, floor: np.ndarray, hold_s: float) -> None:
        assert self._process.stdin
        time.sleep(max(self._due_s - time.monotonic(), 0))
        self._due_s = time.monotonic() + hold_s
        with suppress(BrokenPipeError):
            pickle.dump((scene, pose, floor), self._process.stdin)
            self._process.stdin.flush()
        self.is_open = self._answers()

    def close(self) -> None:
        # At the end of its input the program exits, as it does if we die.
        self._process.kill()
        with suppress(BrokenPipeError):
            self._process.communicate()

    def _answers(self) -> bool:
        assert self._process.stdout
        return bool(self._process.stdout.read(1))


class _Mirror:
    """The window's side."""

    def __init__(self, scene: Scene, pose: Pose) -> None:
        bullet.resetSimulation()
        west, south, east, north = scene.plan.bounds_m
        corners = [(west, south, 0), (east, south, 0), (east, north, 0), (west, north, 0)]
        sheet = bullet.createVisualShape(
            bullet.GEOM_MESH,
            vertices=corners,
            indices=(0, 1, 2, 0, 2, 3),
            uvs=((0, 0), (1, 0), (1, 1), (0, 1)),
            normals=[(0, 0, 1)] * 4,
        )
        with TemporaryDirectory() as folder:
            Image.new("RGB", TEXTURE_PX).save(blank := Path(folder, "floor.png"))
            self._texture = bullet.loadTexture(str(blank))
        floor = bullet.createMultiBody(baseVisualShapeIndex=sheet)
        bullet.changeVisualShape(floor, -1, textureUniqueId=self._texture, specularColor=(0, 0, 0))
        for rectangle in barriers(scene.plan):
            bullet.changeVisualShape(
                add_block(0, rectangle, 0, BLOCK_HEIGHT_M), -1, rgbaColor=(0.6, 0.62, 0.66, 1)
            )
        for _, point_m, height_m, radius_m in scene.sources:
            size = {"radius": max(radius_m, 0.02), "length": max(height_m, 0.02)}
            stand = bullet.createVisualShape(bullet.GEOM_CYLINDER, rgbaColor=(0.8, 0.1, 0.1, 1), **size)
            bullet.createMultiBody(baseVisualShapeIndex=stand, basePosition=(*point_m, size["length"] / 2))
        self._car = add_car(0, scene.car, pose)
        self._centre_m = bullet.getBasePositionAndOrientation(self._car)[0][2]
        distance_m = 0.52 * max(east - west, 1.4 * (north - south))
        bullet.resetDebugVisualizerCamera(
            distance_m, 0, -62, ((west + east) / 2, 0.58 * south + 0.42 * north, 0)
        )

    def update(self, pose: Pose, floor: np.ndarray) -> None:
        heading = bullet.getQuaternionFromEuler((0, 0, pose.heading_rad))
        bullet.resetBasePositionAndOrientation(self._car, (pose.x_m, pose.y_m, self._centre_m), heading)
        pixels = Image.fromarray(floor).resize(TEXTURE_PX, Image.Resampling.BILINEAR)
        bullet.changeTexture(self._texture, list(pixels.tobytes()), *TEXTURE_PX)


def _serve() -> None:
    answers = os.dup(1)
    os.dup2(2, 1)
    bullet.connect(bullet.GUI)
    bullet.configureDebugVisualizer(bullet.COV_ENABLE_GUI, False)
    bullet.configureDebugVisualizer(bullet.COV_ENABLE_SHADOWS, False)
    while True:
        os.write(answers, b".")
        scene, pose, floor = pickle.load(sys.stdin.buffer)
        if scene:
            mirror = _Mirror(scene, pose)
        mirror.update(pose, floor)


if __name__ == "__main__":
    _serve()
