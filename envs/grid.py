"""The grid benchmark as an environment."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from olfactbot.envs.spaces import check_render_mode
from olfactbot.errors import UserError
from olfactbot.gridworld.belief import HITS, GridBelief
from olfactbot.gridworld.problem import build_problem
from olfactbot.gridworld.world import MAX_SEED, GridWorld, advance, begin, check_seed, count_hits, is_stuck
from olfactbot.messages import Outcome
from olfactbot.scenarios.grid import GridScenario, load_grid_scenario


class GridEnv(gymnasium.Env[dict[str, Any], Any]):
    """A searcher that moves a cell at a time, counts hits, and must step on the source.

    ## Action space
    0 is -x, 1 is +x, 2 is -y, 3 is +y, 4 is -z and 5 is +z, as far as the grid has axes. A move into a wall
    takes a step and goes nowhere.

    ## Observation space
    `position`, the cell; `hits`, the latest count; and `belief`, the exact chance that each cell holds the
    source. `info` has the true `source`, and at the end `outcome` and `is_success`. Policies take the
    attribute `belief`.

    ## Rewards
    -1 a step.

    ## Episode end
    Reaching the source terminates an episode. The problem's step limit truncates it, and in still air so
    does going straight back nine times in a row.

    >>> env = GridEnv("grid-windy")
    >>> observation, info = env.reset(seed=0)
    >>> observation["belief"].shape, observation["position"].tolist(), observation["hits"]
    ((81, 41), [65, 20], 1)
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 8}  # noqa: RUF012
    _world: GridWorld

    def __init__(
        self,
        scenario: str | Path | GridScenario = "grid-small",
        *,
        overrides: Mapping[str, Any] | None = None,
        render_mode: str | None = None,
    ) -> None:
        self.render_mode = check_render_mode(render_mode, self.metadata)
        self.scenario = load_grid_scenario(scenario, overrides)
        self.problem = build_problem(self.scenario.grid)
        self._moves = 2 * len(self.problem.shape)
        self.action_space = spaces.Discrete(self._moves)
        self.observation_space = spaces.Dict(
            belief=spaces.Box(0, 1, self.problem.shape.tolist(), np.float32),
            hits=spaces.Discrete(self.problem.levels),
            position=spaces.MultiDiscrete(self.problem.shape),
        )
        self.outcome: Outcome | None = None
        self._running = False

    @property
    def belief(self) -> GridBelief:
        return self._world.belief

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """A seed gives the search that it gives in `search` and `compare`."""
        super().reset(seed=seed)
        chosen = int(self.np_random.integers(MAX_SEED)) if seed is None else check_seed(seed)
        self._world, self.outcome, self._running = begin(self.problem, chosen), None, True
        return self._observation(), self._info()

    def step(self, action: Any) -> tuple[dict[str, Any], float, bool, bool, dict[str, Any]]:
        if not self._running:
            raise gymnasium.error.ResetNeeded("No search is under way. Call reset().")
        if not self.action_space.contains(action):
            raise UserError(f"{action!r:.60} is not a move. Give a whole number from 0 to {self._moves - 1}.")
        belief = self.belief
        found, _ = advance(self._world, int(action))
        if found:
            self.outcome = Outcome.FOUND
            belief.p[:] = belief.p_bits[:] = belief.latest[HITS] = 0
            belief.p.reshape(self.problem.shape)[belief.position] = 1
        else:
            count_hits(self._world)
            if is_stuck(self._world):
                self.outcome = Outcome.STUCK
            elif belief.steps >= self.problem.step_limit:
                self.outcome = Outcome.TIMEOUT
        self._running = self.outcome is None
        return self._observation(), -1.0, found, not (found or self._running), self._info()

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        from olfactbot.plots.grid import grid_frame

        visited = self.belief.visits.reshape(self.problem.shape) > 0
        return grid_frame(self.belief.probabilities, visited, self.belief.cell, self._world.source)

    def _observation(self) -> dict[str, Any]:
        belief = self.belief
        probabilities = belief.probabilities.astype(np.float32)
        return {"belief": probabilities, "hits": belief.hits, "position": belief.cell.copy()}

    def _info(self) -> dict[str, Any]:
        ending = {"outcome": self.outcome, "is_success": self.outcome is Outcome.FOUND}
        return {"source": self._world.source.copy()} | (ending if self.outcome else {})
