"""The Gaussian plume over open ground, with its widths and the wind vane's error inferred.

Each width is a power of the distance, plus an initial size. The stability class only centres their priors.
Part of the sideways width is meander, which grows in a light wind. Distances run from the source, and offsets
along the chord of an arc around it: the usual formula for a narrow plume, and still sound for a wide one.
"""

import math

import numpy as np

from olfactbot.arrays import Floats, Ints
from olfactbot.dispersion.gaussian import STABILITY_CLASSES, cross_section
from olfactbot.inference.misfit import compiled
from olfactbot.inference.priors import Normal, Uniform
from olfactbot.inference.source_model import NODES_PER_BEAM, Box, SourceModel
from olfactbot.jit import njit
from olfactbot.readings.means import Means
from olfactbot.readings.survey import number_rows

REACH_M = (1.0, 100.0)
"""Widths are stated at the *reach*: the sensors' spread, kept within these limits."""
MEANDER_M_S = 0.2
DEPTH_FACTOR = 0.72
"""Gas near the ground moves slower than the anemometer's wind, which acts like a shallower plume."""
FARTHEST_WIDTHS = 4.5

# What the compiled loop needs of each mean. `spread` and `meander` scale variances, and average 1. `swing`
# is the variance of its winds' directions, and `smear_m2` blurs a beam's nodes into a line.
WIND = np.dtype(
    [
        (name, float)
        for name in ("east", "north", "dilution", "spread", "meander", "swing", "smear_m2", "depth_m")
    ]
)

_cross_section = njit(inline="always", fastmath=True, error_model="numpy")(cross_section)


class OpenPlume(SourceModel):
    def __init__(self, means: Means, box: Box) -> None:
        nodes_m, owners = means.nodes(NODES_PER_BEAM)
        # The widths are worked out once for each point, and serve all its winds.
        points = number_rows(list(nodes_m.T))
        order = np.argsort(points, kind="stable")
        self._owners, self._starts = (
            owners[order],
            np.searchsorted(points[order], np.arange(points.max() + 2)),
        )
        self._points_m = nodes_m[order[self._starts[:-1]]]
        self._reach_m = reach_m = float(np.clip(np.sqrt(self._points_m[:, :2].var(axis=0).sum()), *REACH_M))

        reach = np.array(reach_m)
        classes = np.array([[y.at(reach), z.at(reach), z.exponent] for y, z in STABILITY_CLASSES.values()])
        width_m, depth_m, exponent = (np.interp(means.stability, range(len(classes)), c) for c in classes.T)
        meander_m = MEANDER_M_S * reach_m / means.speeds_m_s
        nodes, heading = np.bincount(owners), np.exp(1j * np.angle(means.headings))
        across_m = ((means.ends_m - means.points_m)[:, :2] @ np.array([1, 1j]) / heading).imag

        self._winds = winds = np.empty(len(means), WIND)
        winds["east"], winds["north"] = heading.real, heading.imag
        winds["dilution"], winds["depth_m"] = 1 / (means.speeds_m_s * nodes), depth_m
        winds["spread"], winds["meander"] = (each**2 / np.mean(each**2) for each in (width_m, meander_m))
        winds["swing"], winds["smear_m2"] = 2 * (1 - np.abs(means.headings)), (across_m / nodes) ** 2 / 6
        own: dict[str, Uniform | Normal] = {
            "log_width_m": Normal(math.log(np.mean(width_m**2 + meander_m**2)) / 2, 0.7),
            "log_depth_factor": Normal(math.log(DEPTH_FACTOR), 0.4),
            "width_exponent": Normal(0.76, 0.08),
            "depth_exponent": Normal(float(exponent.mean()), 0.2),
            "log_initial_share": Normal(math.log(0.1), 0.6),
            "meander_share": Uniform(0, 1),
            "wind_offset_rad": Normal(0, math.radians(7)),
        }
        super().__init__(
            means, box, float(np.median(1 / (math.pi * width_m * depth_m * means.speeds_m_s))), own
        )

    def respond(self, values: Floats) -> Floats:
        return _respond(values, self._points_m, self._starts, self._owners, self._winds, self._reach_m)


@compiled
def _respond(
    values: Floats, points: Floats, starts: Ints, owners: Ints, winds: np.ndarray, reach: float
) -> Floats:
    responses = np.zeros((len(values), len(winds)))
    for row in range(len(values)):
        x, y, height, _, log_width, log_depth, width_power, depth_power = values[row, :8]
        log_initial, meander_share, offset = values[row, 8:11]
        initial2, cos, sin = math.exp(2 * (log_initial + log_width)), math.cos(offset), math.sin(offset)
        meander = meander_share * (math.exp(log_width) / reach) ** 2
        for point in range(len(points)):
            dx, dy, z = points[point, 0] - x, points[point, 1] - y, points[point, 2]
            dx, dy = dx * cos + dy * sin, dy * cos - dx * sin
            distance = math.sqrt(dx * dx + dy * dy) + 1e-9
            log_distance = math.log(distance / reach)
            spread2 = (1 - meander_share) * math.exp(2 * (log_width + width_power * log_distance))
            deeper = math.exp(log_depth + depth_power * log_distance)
            for mean in owners[starts[point] : starts[point + 1]]:
                wind = winds[mean]
                across2 = 2 * distance * abs(distance - dx * wind.east - dy * wind.north)
                turning2 = distance**2 * (meander * wind.meander + wind.swing)
                width2 = spread2 * wind.spread + turning2 + initial2 + wind.smear_m2
                if across2 < FARTHEST_WIDTHS**2 * width2:
                    depth = math.sqrt((deeper * wind.depth_m) ** 2 + initial2)
                    share = _cross_section(math.sqrt(across2), z, height, math.sqrt(width2), depth)
                    responses[row, mean] += share * wind.dilution
    return responses
