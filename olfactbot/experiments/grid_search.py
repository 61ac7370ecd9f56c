"""One search on a grid, with its table, picture and video."""

import math
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from olfactbot.arrays import Floats
from olfactbot.controllers.grid.protocol import GridPolicy, choose
from olfactbot.envs.grid import GridEnv
from olfactbot.errors import UserError
from olfactbot.experiments.episode import Episode
from olfactbot.experiments.grid_episodes import policy_for
from olfactbot.messages import Outcome
from olfactbot.scenarios.grid import GridScenario

MAX_FRAMES, FRAME_MS = 240, 120


def search_grid(
    scenario: GridScenario, controller: object, name: str, seed: int
) -> tuple[Episode, dict[str, Floats], Callable[..., None]]:
    """The episode, its table, and a function that saves its picture and, given a second path, its video.

    A cell counts as a metre and a step as a second.
    """
    policy = policy_for(scenario, controller) if isinstance(controller, str) else controller
    if not isinstance(policy, GridPolicy):
        raise UserError(f"{name} is not a policy for a grid. Give it reset(problem, seed) and act(belief).")
    env = GridEnv(scenario, render_mode="rgb_array")
    env.reset(seed=seed)
    policy.reset(env.problem, seed)
    belief, moves, rows, slowest_s = env.belief, [], [], 0.0
    while True:
        rows.append((belief.steps, *belief.position, belief.hits, belief.entropy_bits))
        if env.outcome:
            break
        started = time.perf_counter()
        moves.append(choose(policy, belief, seed))
        slowest_s = max(slowest_s, time.perf_counter() - started)
        env.step(moves[-1])

    axes = [f"{axis}_cell" for axis in "xyz"[: len(belief.cell)]]
    names = ("step", *axes, "hits", "entropy_bits")
    columns = dict(zip(names, map(np.array, zip(*rows, strict=True)), strict=True))
    path = np.column_stack([columns[axis] for axis in axes])
    travelled = int(np.abs(np.diff(path, axis=0)).sum())
    episode = Episode(
        outcome=env.outcome,
        error_m=0.0 if env.outcome is Outcome.FOUND else None,
        time_s=float(len(moves)),
        path_m=float(travelled),
        collisions=len(moves) - travelled,
        steps=len(moves),
        declared_m=None,
        slowest_decision_s=slowest_s,
    )
    title = f"{name} in {scenario.name}, seed {seed}: {summary(episode)}"
    return episode, columns, partial(_draw, env, seed, moves, title, path, columns)


def summary(episode: Episode) -> str:
    return f"{episode.outcome} after {episode.steps:,} step{'' if episode.steps == 1 else 's'}"


def _draw(
    env: GridEnv,
    seed: int,
    moves: Sequence[int],
    title: str,
    path: np.ndarray,
    columns: dict[str, np.ndarray],
    picture: Path,
    video: Path | None = None,
) -> None:
    """The moves are made again, now that their number says which beliefs to keep."""
    from olfactbot.plots.frames import save_gif
    from olfactbot.plots.grid import GridView, draw_grid_search, steps_shown

    _, info = env.reset(seed=seed)
    shown, every = steps_shown(env.problem.shape.tolist(), len(moves)), math.ceil(len(moves) / MAX_FRAMES)
    beliefs, frames = {}, []
    for step in range(len(moves) + 1):
        if step:
            env.step(moves[step - 1])
        if step in shown:
            beliefs[step] = env.belief.probabilities.copy()
        if video and (step % every == 0 or env.outcome):
            frames.append(Image.fromarray(env.render()))
    view = GridView(title, path, columns["hits"], columns["entropy_bits"], info["source"], beliefs)
    draw_grid_search(picture, view)
    if video:
        save_gif(video, frames, FRAME_MS)
