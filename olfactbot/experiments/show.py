"""Watchers that show a search, and the picture made from what they saw."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from olfactbot.arrays import Floats
from olfactbot.controllers import Believer, Controller
from olfactbot.envs import CarEnv, SimulatedCarEnv
from olfactbot.envs.rendering import Renderer, source_marks
from olfactbot.envs.window import NO_WINDOW, Window
from olfactbot.errors import UserError
from olfactbot.experiments.episode import Episode
from olfactbot.experiments.trajectory import Trajectory
from olfactbot.mapping.gas_map import GasMap
from olfactbot.messages import Command, Observation
from olfactbot.plots.floor import pixel_centres
from olfactbot.plots.frames import save_gif
from olfactbot.plots.search import SearchView
from olfactbot.rooms.plan import FloorPlan

MAX_KEPT = 240
FRAME_MS = 80
SAME_HEIGHT_M = 0.1


class _Sampler:
    """Says when to keep a snapshot. As a search drags on, it drops every other one and slows down."""

    def __init__(self, every_s: float) -> None:
        self._every_s, self._next_s = every_s, 0.0

    def is_due(self, seen: Observation, command: Command, kept: list) -> bool:
        if seen.time_s < self._next_s and command.source is None:
            return False
        if len(kept) >= MAX_KEPT:
            del kept[1::2]
            self._every_s *= 2
        self._next_s = seen.time_s + self._every_s - 1e-6
        return True


def _belief_in_room(env: CarEnv, controller: Controller, seen: Observation) -> Floats | None:
    """Where the belief points from the car's true pose."""
    if not isinstance(controller, Believer):
        return None
    xs_and_ys_m: Any = np.reshape(controller.belief_m(), (-1, 2)).T
    return np.column_stack(env.pose.to_room(*seen.pose.to_car(*xs_and_ys_m)))


class Beliefs:
    def __init__(self, env: CarEnv, controller: Controller) -> None:
        self._env, self._controller, self._sampler = env, controller, _Sampler(1.0)
        self._kept: list[tuple[float, Floats]] = []

    def __call__(self, seen: Observation, command: Command) -> None:
        if self._sampler.is_due(seen, command, self._kept):
            belief_m = _belief_in_room(self._env, self._controller, seen)
            self._kept += [] if belief_m is None else [(seen.time_s, belief_m)]

    def early_middle_and_last(self) -> dict[float, Floats]:
        last = len(self._kept) - 1
        return dict(self._kept[round(share * last)] for share in (0.2, 0.6, 1)) if self._kept else {}


class Film:
    def __init__(self, env: SimulatedCarEnv, controller: Controller) -> None:
        self._env, self._controller, self._sampler, self._renderer = (
            env,
            controller,
            _Sampler(0.4),
            Renderer(),
        )
        self._frames: list[Image.Image] = []

    def __call__(self, seen: Observation, command: Command) -> None:
        if self._sampler.is_due(seen, command, self._frames):
            frame = self._renderer.frame(self._env.world, _belief_in_room(self._env, self._controller, seen))
            self._frames.append(frame.quantize(method=Image.Quantize.FASTOCTREE))

    def save(self, path: Path) -> None:
        save_gif(path, self._frames, FRAME_MS)


class LiveView:
    """Closing the window lets the search run on at full speed."""

    def __init__(self, env: SimulatedCarEnv) -> None:
        window = Window()
        self._env, self._renderer = env, Renderer(window)
        if not window.is_open:
            self.close()
            raise UserError(f"{NO_WINDOW} Use `video` in place of `gui`, or run under xvfb-run.")

    def __call__(self, seen: Observation, command: Command) -> None:
        self._renderer.show(self._env.world)

    def close(self) -> None:
        self._renderer.close()


def view_of(
    env: CarEnv, label: str, episode: Episode, trajectory: Trajectory, beliefs: Beliefs, sensed: GasMap
) -> SearchView:
    gas, heads = env.mission.gas, [head.name for head in env.mission.car.sensors.heads]
    view = SearchView(
        title=f"{label}: {episode.summary}",
        gas=gas,
        plan=FloorPlan(env.room),
        times_s=trajectory["time_s"],
        path_m=np.column_stack([trajectory["x_m"], trajectory["y_m"]]),
        ppm={head: trajectory[f"{head}_{gas}_ppm"] for head in heads},
        sensed=sensed,
        declared_m=episode.declared_m,
        region_m=episode.region_m,
        openings=env.room.openings,
        beliefs_m=beliefs.early_middle_and_last(),
    )
    if isinstance(env, SimulatedCarEnv):
        view.plan = FloorPlan(env.world.layout.room)
        view.path_m = np.column_stack([trajectory["true_x_m"], trajectory["true_y_m"]])
        view.true_ppm = {head: trajectory[f"true_{head}_{gas}_ppm"] for head in heads}
        world, pixels = env.world, pixel_centres(view.plan, 400)
        view.plume_ppm, view.sources = world.ppm_maps(*pixels)[gas], source_marks(world)
        sensors_m = env.mission.car.sensors.heads[0].height_m
        # A plume that the colours do not show is outlined at its source's height.
        unseen = {(each.gas, round(each.height_m, 2)) for each in view.sources}
        view.outlines_ppm = {
            f"{name} at {z_m:.2f} m": world.ppm_maps(*pixels, world.layout.room.floor_m + z_m)[name]
            for name, z_m in sorted(unseen)
            if name != gas or abs(z_m - sensors_m) > SAME_HEIGHT_M
        }
        view.goals_m, view.goal_name = env.world.layout.goals_m, env.mission.goal
    return view
