"""Find where a gas comes from.

`search` runs one simulated search, `compare` and `tune` run many, and `locate` finds a source from readings.
Each name is imported when it is first used.

>>> import olfactbot
>>> print(olfactbot.search("breeze", seed=1).episode.outcome)
found
"""

import importlib as _importlib
import pkgutil as _pkgutil

# From a checkout, this folder hides the installed package, which holds envs, controllers and the rest.
__path__ = _pkgutil.extend_path(__path__, __name__)
__version__ = "0.1.0"

# __init__.pyi repeats these for editors and type checkers.
_NAMES = {
    "calibration.estimator": ["BPRegressor"],
    "controllers.bayesian": ["Candidates", "GoalPlanner", "Infotaxis", "PlumeBelief", "StoppingRule"],
    "controllers.navigator": ["Navigator"],
    "errors": ["UserError"],
    "experiments.compare": ["compare"],
    "experiments.comparison": ["Comparison"],
    "experiments.scenario_files": ["load_scenario"],
    "experiments.search": ["SearchResult", "search"],
    "experiments.tune": ["Tuning", "tune"],
    "locating.locate": ["locate"],
    "locating.results": ["LocateResult"],
    "messages": ["Command", "Mission", "Observation", "Pose"],
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'olfactbot' has no attribute {name!r}")
    return getattr(_importlib.import_module(f"olfactbot.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
