"""Searching with a belief about the source. `Infotaxis` is made of parts that can be replaced."""

from olfactbot.controllers.bayesian.belief import Belief
from olfactbot.controllers.bayesian.infotaxis import Infotaxis
from olfactbot.controllers.bayesian.planner import GoalPlanner
from olfactbot.controllers.bayesian.plume_belief import PlumeBelief
from olfactbot.controllers.bayesian.rewards import Candidates
from olfactbot.controllers.bayesian.search import Search
from olfactbot.controllers.bayesian.stopping import StoppingRule

__all__ = ["Belief", "Candidates", "GoalPlanner", "Infotaxis", "PlumeBelief", "Search", "StoppingRule"]
