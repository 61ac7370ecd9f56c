"""The plume over open ground, with its widths and the wind vane's error inferred.

With r the distance from the source, and both widths starting from an inferred initial size:

    σy ∝ r^p                          p is near 0.55 for a narrow plume, and nears 1 for one that meanders
    σz ∝ r^q (1 + r/150 m)^g          air near the ground is neutral, so stability (g) tells only further on
    u = u_measured (z̄/3 m)^0.15       the plume speeds up as its mean height z̄ grows

These follow surface-layer similarity (van Ulden 1978; Venkatram et al. 2013). The stability class only
centres the priors. Both widths are greater when the wind veers or drops. Offsets run along the chord of an
arc around the source: the usual formula for a narrow plume, and still sound for a wide one.
"""

import math
from typing import NamedTuple

import numpy as np

from olfactbot.arrays import Floats, Ints
from olfactbot.dispersion.gaussian import STABILITY_CLASSES
from olfactbot.inference.measurements import Means
from olfactbot.inference.model import Coupling, Prediction
from olfactbot.inference.priors import Distributions, LogNormal, LogUniform, Normal, Uniform
from olfactbot.simd import compiled, f32, fade, inlined, log

REACH_M = (1.0, 100.0)
"""Widths are stated at the *reach*: the sensors' spread, kept within these limits."""
PIECES_PER_BEAM, MEANDER_M_S, VANE_RAD = 5, 0.2, math.radians(7)
MOST_SKIRT, SKIRT_WIDTHS = 0.4, 2.5
"""Up to this share of the gas strays into a skirt that is so many times as wide."""
NEUTRAL_DEPTH_M, NEUTRAL_AT_M, DEPTH_EXPONENT = 2.3, 50.0, 0.8
INSTABILITIES, BUOYANT_M = (1.5, 1.1, 0.6, 0.1, -0.15, -0.25), 150.0
"""The exponent g of each class from A to F, and the distance at which it begins to tell."""
STEADY_VEER_RAD, MOST_VEERS, VEER_EXPONENT = math.radians(3.5), 4.0, 0.4
WIND_HEIGHT_M, WIND_EXPONENT = 3.0, 0.15
WIDTH_EXPONENT, USUAL_ANGLE, EXPONENT_PER_ANGLE, EXPONENT_LIMITS = 0.76, 0.08, 0.27, (0.5, 0.93)
"""The exponent p, at this width over the distance at 100 m, and its gain for each factor of e in that."""


class _Plume(NamedTuple):
    x_m: Floats
    y_m: Floats
    z_m: Floats
    width_m: Floats
    depth_factor: Floats
    extra_width_exponent: Floats
    depth_exponent: Floats
    extra_instability: Floats
    initial_share: Floats
    meander_share: Floats
    skirt_share: Floats
    lull_exponent: Floats
    wind_offset_rad: Floats


class _Pieces(NamedTuple):
    """Points, and the pieces of beams, each in its own wind's frame: x runs downwind."""

    x_m: Floats
    y_m: Floats
    z_m: Floats
    half_x_m: Floats
    half_y_m: Floats
    east: Floats
    north: Floats
    dilution: Floats
    spread: Floats
    meander: Floats
    """This and `spread` scale variances, and average 1."""
    swing: Floats
    """The variance of the directions of the winds behind the mean."""
    instability: Floats
    mixing: Floats
    lull: Floats
    """The logarithm of the usual speed over this one."""


class OpenPlume:
    """A forward model for means. The record that it is made with sets its reach and centres its priors."""

    def __init__(self, means: Means) -> None:
        points_m = np.unique(means.nodes()[0], axis=0)
        self._origin_m = points_m[:, :2].mean(axis=0)
        self._reach_m = float(np.clip(np.sqrt(points_m[:, :2].var(axis=0).sum()), *REACH_M))
        width_m, meander_m = self._usual(means)
        self._usual_m_s = math.exp(np.average(np.log(means.speeds_m_s), weights=means.counts))
        self._variances_m2 = np.mean(width_m**2), np.mean(meander_m**2)
        depth_m = NEUTRAL_DEPTH_M * (self._reach_m / NEUTRAL_AT_M) ** DEPTH_EXPONENT
        self.usual_s_m3 = float(np.median(1 / (math.pi * width_m * depth_m * means.speeds_m_s)))
        self.priors: Distributions = {
            "width_m": LogNormal(math.sqrt(sum(self._variances_m2)), 0.7),
            "depth_factor": LogNormal(1, 0.35),
            "extra_width_exponent": Normal(0, 0.07),
            "depth_exponent": Normal(DEPTH_EXPONENT, 0.08),
            "extra_instability": Normal(0, 0.3),
            "initial_share": LogNormal(0.08, 0.6),
            "meander_share": Uniform(0, 1),
            "lull_exponent": Uniform(0, 0.8 * (np.ptp(means.speeds_m_s) > 0.01)),
            "skirt_share": LogUniform(0.003, MOST_SKIRT),
            "wind_offset_rad": Normal(0, VANE_RAD),
        }

    def at(self, means: Means) -> Coupling:
        nodes_m, owners = means.nodes(PIECES_PER_BEAM)
        (width_m, meander_m), counts = self._usual(means), np.bincount(owners)
        headings, plane = np.exp(1j * np.angle(means.headings)), np.array([1, 1j])
        middles_m = (nodes_m[:, :2] - self._origin_m) @ plane / headings[owners]
        halves_m = (means.ends_m - means.points_m)[:, :2] @ plane / headings / (2 * counts)
        of_means = (
            *(halves_m.real, halves_m.imag, headings.real, headings.imag, 1 / (means.speeds_m_s * counts)),
            *(width_m**2 / self._variances_m2[0], meander_m**2 / self._variances_m2[1]),
            *(
                2 * (1 - np.abs(means.headings)),
                np.interp(means.stability, range(6), INSTABILITIES),
                _mixing(means),
            ),
            np.log(self._usual_m_s / means.speeds_m_s),
        )
        columns = middles_m.real, middles_m.imag, nodes_m[:, 2], *(each[owners] for each in of_means)
        pieces, starts = _Pieces(*(np.array(each, f32) for each in columns)), np.r_[0, np.cumsum(counts)]
        return lambda theta: Prediction(
            _respond(theta.pack(_Plume), pieces, starts, self._origin_m, self._reach_m)
        )

    def _usual(self, means: Means) -> tuple[Floats, Floats]:
        """The width at the reach for each mean's class, and the meander there in its wind."""
        widths_m = [width.at(np.array(self._reach_m)) for width, _ in STABILITY_CLASSES.values()]
        return np.interp(means.stability, range(6), widths_m) * _mixing(
            means
        ), MEANDER_M_S * self._reach_m / means.speeds_m_s


def _mixing(means: Means) -> Floats:
    """Eddies that turn the wind also widen and deepen the plume."""
    return np.clip(means.veers_rad / STEADY_VEER_RAD, 1, MOST_VEERS) ** VEER_EXPONENT


@inlined
def _lower_tail(widths: np.float32) -> np.float32:
    """The normal distribution function, to within 0.02% of 1 (Page 1977)."""
    size = abs(widths)
    tail = fade(size * (f32(1.5976) + f32(0.070566) * size * size))
    return (tail if widths < 0 else f32(1)) / (f32(1) + tail)


@inlined
def _blurred(across: np.float32, half: np.float32, width2: np.float32) -> np.float32:
    """√(2π) times a Gaussian's mean over a piece that reaches `half` to either side, if that is short."""
    per_width2 = f32(1) / (width2 + half * half * f32(1 / 3))
    return fade(f32(0.5) * across * across * per_width2) * np.sqrt(per_width2)


@inlined
def _integrated(across: np.float32, half: np.float32, width2: np.float32) -> np.float32:
    """The same for a piece of any length."""
    per_width = f32(1) / np.sqrt(width2)
    middle, reach = -abs(across) * per_width, abs(half) * per_width
    inside = (_lower_tail(middle + reach) - _lower_tail(middle - reach)) * f32(math.sqrt(math.pi / 2))
    return inside / abs(half) if reach > f32(0.5) else _blurred(across, half, width2)


@inlined
def _upright(z: np.float32, height: np.float32, depth2: np.float32) -> np.float32:
    """√(2π) times the vertical profile, with the ground's reflection, over the plume's relative speed."""
    mean_height2, per_depth2 = f32(2 / math.pi) * depth2 + height * height, f32(1) / depth2
    faster = f32(WIND_EXPONENT / 2) * log(mean_height2 * f32(WIND_HEIGHT_M**-2))
    direct = fade(faster + f32(0.5) * (z - height) * (z - height) * per_depth2)
    reflected = fade(faster + f32(0.5) * (z + height) * (z + height) * per_depth2)
    return (direct + reflected) * np.sqrt(per_depth2)


@compiled
def _respond(plume: _Plume, at: _Pieces, starts: Ints, origin_m: Floats, reach_m: float) -> Floats:
    count, has_beams, per_reach = len(at.x_m), len(at.x_m) >= len(starts), f32(1 / reach_m)
    responses, shares = np.empty((len(plume.x_m), len(starts) - 1), f32), np.empty(count, f32)
    for row in range(len(responses)):
        x, y = f32(plume.x_m[row] - origin_m[0]), f32(plume.y_m[row] - origin_m[1])
        cos, sin = f32(math.cos(plume.wind_offset_rad[row])), f32(math.sin(plume.wind_offset_rad[row]))
        height, width = f32(plume.z_m[row]), f32(plume.width_m[row])
        meander, skirt = f32(plume.meander_share[row]), f32(plume.skirt_share[row])
        angle = width / reach_m * (REACH_M[1] / reach_m) ** (WIDTH_EXPONENT - 1)
        usual = WIDTH_EXPONENT + EXPONENT_PER_ANGLE * math.log(angle / USUAL_ANGLE)
        power = f32(min(max(usual, EXPONENT_LIMITS[0]), EXPONENT_LIMITS[1]) + plume.extra_width_exponent[row])
        depth = f32(plume.depth_factor[row] * NEUTRAL_DEPTH_M * (reach_m / NEUTRAL_AT_M) ** DEPTH_EXPONENT)
        depth_power, instability = f32(plume.depth_exponent[row]), f32(plume.extra_instability[row])
        initial2, lull = f32((plume.initial_share[row] * width) ** 2), f32(plume.lull_exponent[row])
        for n in range(count):
            dx = at.x_m[n] - x * at.east[n] - y * at.north[n]
            dy = at.y_m[n] - y * at.east[n] + x * at.north[n]
            along, across = dx * cos + dy * sin, dy * cos - dx * sin
            half = at.half_y_m[n] * cos - at.half_x_m[n] * sin
            # A piece of a beam takes the widths of its point nearest to the plume's axis.
            slide = -across * half / (half * half + f32(0.05) * along * along + f32(1e-6))
            slide = min(max(slide, f32(-1)), f32(1))
            along += slide * (at.half_x_m[n] * cos + at.half_y_m[n] * sin)
            distance = np.sqrt(along * along + (across + slide * half) ** 2 + f32(1e-8))
            log_distance = log(distance * per_reach)

            width2 = width * width * ((f32(1) - meander) * at.spread[n] + meander * at.meander[n])
            width2 = width2 * fade(f32(-2) * power * log_distance) + distance**2 * at.swing[n] + initial2
            buoyancy = (instability + at.instability[n]) * log(f32(1) + distance * f32(1 / BUOYANT_M))
            grown = depth * at.mixing[n] * fade(-depth_power * log_distance - buoyancy - lull * at.lull[n])
            # Aloft, a plume is about as deep as it is wide.
            aloft2 = width2 * height * height / (f32(4) * width2 + height * height)

            core = _integrated(across, half, width2) if has_beams else _blurred(across, half, width2)
            wide, behind = _blurred(across, half, f32(SKIRT_WIDTHS**2) * width2), distance - along
            sideways = ((f32(1) - skirt) * core + skirt * wide) * fade(f32(0.5) * behind * behind / width2)
            upright = _upright(at.z_m[n], height, grown * grown + initial2 + aloft2)
            shares[n] = sideways * upright * at.dilution[n] * f32(1 / math.tau)
        for mean in range(len(starts) - 1):
            responses[row, mean] = (
                shares[starts[mean] : starts[mean + 1]].sum() if has_beams else shares[mean]
            )
    return responses
