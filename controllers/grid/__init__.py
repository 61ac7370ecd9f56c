"""Policies for the grid benchmark. They see a belief, and never the source."""

from olfactbot.controllers.grid.protocol import GridPolicy
from olfactbot.controllers.grid.registry import BUILT_IN, make_policy
from olfactbot.gridworld.belief import GridBelief
from olfactbot.gridworld.problem import GridProblem

__all__ = ["BUILT_IN", "GridBelief", "GridPolicy", "GridProblem", "make_policy"]
