"""What can still be said about the source when a search is cut short."""

import numpy as np

from olfactbot.controllers import Believer, Controller
from olfactbot.messages import Point


def best_guess(controller: Controller) -> tuple[Point, float] | None:
    """The middle of a controller's belief, and the radius that holds 90% of it. None if it has none."""
    if not isinstance(controller, Believer):
        return None
    places_m = np.reshape(controller.belief_m(), (-1, 2))
    if not len(places_m) or not np.isfinite(places_m).all():
        return None
    x_m, y_m = np.median(places_m, axis=0).tolist()
    return (x_m, y_m), float(np.quantile(np.hypot(*(places_m - (x_m, y_m)).T), 0.9))
