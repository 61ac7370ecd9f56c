"""Controllers by name."""

import inspect
from collections.abc import Mapping
from typing import Any

from olfactbot.controllers.protocol import Controller
from olfactbot.errors import UserError, suggest
from olfactbot.plugins import load_class

BUILT_IN = {
    "infotaxis": "olfactbot.controllers.bayesian.infotaxis:Infotaxis",
    "zigzag": "olfactbot.controllers.reactive.zigzag:Zigzag",
    "surge-cast": "olfactbot.controllers.reactive.surge_cast:SurgeCast",
    "spiral": "olfactbot.controllers.reactive.spiral:Spiral",
    "chemotaxis": "olfactbot.controllers.reactive.chemotaxis:Chemotaxis",
    "sweep": "olfactbot.controllers.reactive.sweep:Sweep",
}


def short_name(name: str) -> str:
    """What a scenario's [controllers] table calls a controller: its built-in name, or its class's."""
    return name.rpartition(":")[2]


def make_controller(name: str, parameters: Mapping[str, Any] | None = None) -> Controller:
    """A built-in controller, or a user's `module:Class`, given `parameters` as keyword arguments."""
    if name not in BUILT_IN and ":" not in name:
        raise UserError(
            f"'{name}' is not a controller. {suggest(name, BUILT_IN)} Give your own as module:Class."
        )
    kind = load_class(BUILT_IN.get(name, name))
    if not issubclass(kind, Controller):
        raise UserError(f"{name} is not a controller. Give it reset(mission, seed) and act(observation).")
    return construct(kind, name, parameters)


def construct(kind: type, name: str, parameters: Mapping[str, Any] | None) -> Any:
    """Call the class with `parameters` as keywords, naming any that it does not take."""
    try:
        inspect.signature(kind).bind(**parameters or {})
    except TypeError as error:
        raise UserError(f"{name}: {error}. Its parameters go under controllers.{short_name(name)}.") from None
    return kind(**parameters or {})
