"""Showing a simulated world: as frames from above, or in a window."""

import logging

import numpy as np
from PIL import Image

from olfactbot.arrays import Floats
from olfactbot.envs.window import NO_WINDOW, Scene, Window
from olfactbot.envs.world import World
from olfactbot.messages import Point
from olfactbot.plots.floor import SourceMark
from olfactbot.plots.frames import TopView
from olfactbot.rooms.plan import FloorPlan


def source_marks(world: World) -> list[SourceMark]:
    floor_m = world.layout.room.floor_m
    return [
        SourceMark(each.gas, each.position_m[:2], each.position_m[2] - floor_m, each.radius_m)
        for each in world.layout.sources
    ]


class Renderer:
    """Draws a world and its first robot, with a trail through the poses at which it was drawn."""

    def __init__(self, window: Window | None = None) -> None:
        self._world: World | None = None
        self._window = window

    def frame(self, world: World, belief_m: Floats | None = None) -> Image.Image:
        ppm, robot = self._look(world), world.robots[0]
        caption = f"{world.time_s:.1f} s"
        return self._view.frame(
            ppm,
            robot.true_pose,
            robot.car.radius_m,
            self._trail_m,
            world.layout.goals_m,
            source_marks(world),
            caption,
            belief_m,
        )

    def show(self, world: World) -> None:
        """Update the window, at the pace of real time, for as long as it is open."""
        if self._window is None:
            self._window = Window()
            if not self._window.is_open:
                logging.getLogger(__name__).warning(NO_WINDOW)
        if self._window.is_open:
            is_new, robot = world is not self._world, world.robots[0]
            floor = np.asarray(self._view_of(world).gas(self._look(world)))
            scene = Scene(FloorPlan(world.layout.room), robot.car, source_marks(world)) if is_new else None
            self._window.show(scene, robot.true_pose, floor, robot.car.step_s)

    def close(self) -> None:
        if self._window:
            self._window.close()
            self._window = None
        self._world = None

    def _view_of(self, world: World) -> TopView:
        if world is not self._world:
            self._world, self._view = world, TopView(FloorPlan(world.layout.room))
            self._trail_m: list[Point] = []
        return self._view

    def _look(self, world: World) -> Floats:
        view = self._view_of(world)
        self._trail_m.append(world.robots[0].body.pose[:2])
        maps = world.ppm_maps(view.xs_m, view.ys_m)
        return np.array([maps.pop(world.scenario.search.gas), *maps.values()])
