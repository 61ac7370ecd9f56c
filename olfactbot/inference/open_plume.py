"""The Gaussian plume over open ground, with its widths and the wind vane's error inferred.

Each width is a power of the distance, plus an initial size. The stability class only centres their priors.
Part of the sideways width is meander, which grows in a light wind. Distances run from the source, and offsets
along the chord of an arc around it: the usual formula for a narrow plume, and still sound for a wide one.
"""

import math
from typing import NamedTuple

import numpy as np

from olfactbot.arrays import Floats, Ints, number_rows
from olfactbot.dispersion.gaussian import STABILITY_CLASSES, cross_section
from olfactbot.inference.measurements import Means
from olfactbot.inference.model import Coupling, Prediction
from olfactbot.inference.priors import Distributions, LogNormal, Normal, Uniform
from olfactbot.inference.student_noise import compiled
from olfactbot.jit import njit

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


class _Plume(NamedTuple):
    x_m: Floats
    y_m: Floats
    z_m: Floats
    width_m: Floats
    depth_factor: Floats
    width_exponent: Floats
    depth_exponent: Floats
    initial_share: Floats
    meander_share: Floats
    wind_offset_rad: Floats


class OpenPlume:
    """A forward model for means. The record that it is made with sets its reach and centres its priors."""

    def __init__(self, means: Means) -> None:
        points_m = np.unique(means.nodes()[0], axis=0)
        self._reach_m = float(np.clip(np.sqrt(points_m[:, :2].var(axis=0).sum()), *REACH_M))
        width_m, depth_m, exponent, meander_m = self._usual(means)
        self._variances_m2 = np.mean(width_m**2), np.mean(meander_m**2)
        self.usual_s_m3 = float(np.median(1 / (math.pi * width_m * depth_m * means.speeds_m_s)))
        self.priors: Distributions = {
            "width_m": LogNormal(math.sqrt(sum(self._variances_m2)), 0.7),
            "depth_factor": LogNormal(DEPTH_FACTOR, 0.4),
            "width_exponent": Normal(0.76, 0.08),
            "depth_exponent": Normal(float(exponent.mean()), 0.2),
            "initial_share": LogNormal(0.1, 0.6),
            "meander_share": Uniform(0, 1),
            "wind_offset_rad": Normal(0, math.radians(7)),
        }

    def at(self, means: Means) -> Coupling:
        nodes_m, owners = means.nodes()
        # The widths are worked out once for each point, and serve all its winds.
        points = number_rows(list(nodes_m.T))
        order = np.argsort(points, kind="stable")
        starts = np.searchsorted(points[order], np.arange(points.max() + 2))
        width_m, depth_m, _, meander_m = self._usual(means)
        nodes, heading = np.bincount(owners), np.exp(1j * np.angle(means.headings))
        across_m = ((means.ends_m - means.points_m)[:, :2] @ np.array([1, 1j]) / heading).imag

        winds = np.empty(len(means), WIND)
        winds["east"], winds["north"] = heading.real, heading.imag
        winds["dilution"], winds["depth_m"] = 1 / (means.speeds_m_s * nodes), depth_m
        winds["spread"], winds["meander"] = (
            width_m**2 / self._variances_m2[0],
            meander_m**2 / self._variances_m2[1],
        )
        winds["swing"], winds["smear_m2"] = 2 * (1 - np.abs(means.headings)), (across_m / nodes) ** 2 / 6
        sensors = nodes_m[order[starts[:-1]]], starts, owners[order], winds, self._reach_m
        return lambda theta: Prediction(_respond(theta.pack(_Plume), *sensors))

    def _usual(self, means: Means) -> tuple[Floats, ...]:
        """For each mean's class and wind: the width, the depth, its exponent and the meander at the reach."""
        reach = np.array(self._reach_m)
        classes = np.array([[y.at(reach), z.at(reach), z.exponent] for y, z in STABILITY_CLASSES.values()])
        by_class = (np.interp(means.stability, range(len(classes)), column) for column in classes.T)
        return *by_class, MEANDER_M_S * self._reach_m / means.speeds_m_s


@compiled
def _respond(
    plume: _Plume, points: Floats, starts: Ints, owners: Ints, winds: np.ndarray, reach: float
) -> Floats:
    responses = np.zeros((len(plume.x_m), len(winds)))
    for row in range(len(responses)):
        x, y, height, width = plume.x_m[row], plume.y_m[row], plume.z_m[row], plume.width_m[row]
        width_power, depth_power = plume.width_exponent[row], plume.depth_exponent[row]
        cos, sin = math.cos(plume.wind_offset_rad[row]), math.sin(plume.wind_offset_rad[row])
        initial2, meander_share = (plume.initial_share[row] * width) ** 2, plume.meander_share[row]
        meander = meander_share * (width / reach) ** 2
        for point in range(len(points)):
            dx, dy, z = points[point, 0] - x, points[point, 1] - y, points[point, 2]
            dx, dy = dx * cos + dy * sin, dy * cos - dx * sin
            distance = math.sqrt(dx * dx + dy * dy) + 1e-9
            log_distance = math.log(distance / reach)
            spread2 = (1 - meander_share) * width**2 * math.exp(2 * width_power * log_distance)
            deeper = plume.depth_factor[row] * math.exp(depth_power * log_distance)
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
