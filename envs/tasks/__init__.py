"""Tasks: what a robot is asked to do, when its episode ends, and how it is scored."""

from olfactbot.envs.tasks.base import Task
from olfactbot.envs.tasks.peak import FindPeak
from olfactbot.envs.tasks.source import FindSource

__all__ = ["TASKS", "FindPeak", "FindSource", "Task"]

TASKS: dict[str, type[Task]] = {"source": FindSource, "peak": FindPeak}
"""By a scenario's `search.goal`."""
