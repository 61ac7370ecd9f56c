"""A source in air whose flow is known: any Response, and above all the adjoint fields of a room or site."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np

from olfactbot.arrays import Floats, Ints
from olfactbot.dispersion.response import Response
from olfactbot.inference.measurements import Means
from olfactbot.inference.model import Coupling, Prediction
from olfactbot.inference.priors import Distributions, Theta


class KnownFlow:
    """A forward model with no parameters of its own.

    Args:
        flows: Gives the number of each mean's flow, and a factor for a wind that is slower than that flow's.
        response: Gives the response in the flow of that number.
    """

    priors: ClassVar[Distributions] = {}

    def __init__(
        self, flows: Callable[[Means], tuple[Ints, Floats]], response: Callable[[int], Response]
    ) -> None:
        self._flows, self._response = flows, response

    def at(self, means: Means) -> Coupling:
        (nodes_m, owners), (flows, factors), parts = means.nodes(), self._flows(means), []
        for flow in np.unique(flows).tolist():
            chosen = flows[owners] == flow
            served, starts, counts = np.unique(owners[chosen], return_index=True, return_counts=True)
            parts.append((self._response(flow), nodes_m[chosen], served, starts, factors[served] / counts))

        def coupling(theta: Theta) -> Prediction:
            sources_m, s_m3 = theta.positions_m, np.empty((theta.samples, len(means)))
            for response, points_m, served, starts, scales in parts:
                at_nodes = response(sources_m, points_m)
                summed = (
                    at_nodes if len(starts) == len(points_m) else np.add.reduceat(at_nodes, starts, axis=1)
                )
                s_m3[:, served] = summed * scales
            return Prediction(s_m3)

        return coupling
