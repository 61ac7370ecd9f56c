"""The posterior over a lattice of possible sources, each of which is weighed in turn.

    level = 4 · ((rate × coupling + background + floor) / usual)^¼ + error

A table of a room's airflow is never quite right, and it is wrong in much the same way a step further on. So
the error is a Gaussian process over the receptors, of unknown size, and what counts is the pattern of the
readings more than their level. The fourth root lies between a logarithm, which makes too much of faint gas,
and the concentration itself, which sees only the peak.

Each receptor is conditioned on a few near ones that were read before it (Vecchia 1988), so the work grows
in proportion to their number. Each source's rate and background are integrated out by Laplace's method.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from olfactbot.arrays import Floats, Ints
from olfactbot.inference.posterior import Posterior
from olfactbot.inference.priors import LogNormal, Theta
from olfactbot.simd import compiled, f32

# The error's parts, in proportion: one that fades over ERROR_LENGTH_M, a receptor's own, and a reading's own.
FIELD_SD, RECEPTOR_SD, READING_SD, ERROR_LENGTH_M = 0.5, 0.25, 0.3, 1.2
# The usual factor on those variances where all the gas is background, and where all of it is the source's.
BACKGROUND_VARIANCE, SOURCE_VARIANCE, DEGREES_OF_FREEDOM = 0.02, 0.25, 6.0
# Part of the table's error is the same everywhere, so a receptor's weight has halved once so many are read.
HALVED_AT = 130
# What a receptor with no gas says of the error's size, against one with gas.
CLEAN_SHARE = 0.25
NEIGHBOURS, BLOCK, LONGEST_STEP = 6, 128, 0.7


class Lattice(NamedTuple):
    """Where sources may be and readings are taken, as rows of x, y and z, and how the two are coupled."""

    sources_m: Floats
    receptors_m: Floats
    couplings: Floats
    """With a row for each receptor."""


class LatticeFit:
    """Call `add` with readings, and `fit` now and then. Each fit carries on from the last.

    Args:
        lattice: The sources to weigh.
        log_priors: One for each of them, up to a constant.
        rate: The prior of the rate, in the readings' unit over the couplings'.
        background: The prior of the background, which is the same everywhere.
        floor: The level below which the sensors' noise is an amount, and above which it is a share.
        weight: What a receptor counts for. It is under 1, since the real error is not as simple as this one.
    """

    def __init__(
        self,
        lattice: Lattice,
        log_priors: Floats,
        rate: LogNormal,
        background: LogNormal,
        floor: float,
        weight: float,
    ) -> None:
        self._lattice, self._floor, self._first_weight = lattice, floor, weight
        self._log_priors = log_priors - logsumexp(log_priors)
        self._usual_logs = np.log([[rate.median], [background.median]])
        self._prior_precisions = np.array([[rate.sd], [background.sd]]) ** -2.0
        # A last source, with no gas, is the rival.
        self._couplings = np.pad(lattice.couplings, [(0, 0), (0, 1)]).astype(f32)
        self._logs = self._usual_logs.repeat(self._couplings.shape[1], axis=1)
        self._distances_m = cdist(lattice.receptors_m, lattice.receptors_m)
        self._field = FIELD_SD**2 * np.exp(-self._distances_m / ERROR_LENGTH_M)
        self._totals, self.counts = np.zeros((2, len(lattice.receptors_m)))
        self._read, self._neighbours = np.empty(0, int), np.empty((0, NEIGHBOURS), int)
        self._variance, self._background = SOURCE_VARIANCE, 0.0

    def add(self, receptors: Ints, values: Floats) -> None:
        """Take in readings, with the number of the receptor that each is nearest."""
        for receptor, value in zip(receptors.tolist(), values.tolist(), strict=True):
            if not self.counts[receptor]:
                nearest = np.argsort(self._distances_m[receptor, self._read])[:NEIGHBOURS]
                nearest = np.pad(nearest, (0, NEIGHBOURS - len(nearest)), constant_values=-1)
                self._read = np.append(self._read, receptor)
                self._neighbours = np.vstack([self._neighbours, nearest])
            self._totals[receptor] += value
            self.counts[receptor] += 1

    def fit(self) -> Posterior:
        """Take one Gauss-Newton step in each source's rate and background, and weigh the sources."""
        levels, usual = self._levels()
        rates, backgrounds = (np.exp(self._logs) / usual).astype(f32)
        sums = _sums(
            self._couplings,
            self._read,
            levels,
            *self._whitening(),
            rates,
            backgrounds,
            f32(self._floor / usual),
        ).astype(float)
        in_gas = np.clip(
            1 - (self._floor + self._background) / (usual * (levels / 4) ** 4), CLEAN_SHARE, 1
        ).sum()
        gas_shares = np.minimum(sums[6] / max(in_gas, 1), 1)
        usual_squares = DEGREES_OF_FREEDOM * (BACKGROUND_VARIANCE + SOURCE_VARIANCE * gas_shares)
        squares, count = usual_squares + self._weight * sums[0], DEGREES_OF_FREEDOM + self._weight * in_gas
        precision = self._weight * count / squares
        slopes = precision * sums[1:3] - self._prior_precisions * (self._logs - self._usual_logs)
        curvatures, cross = precision * sums[3:5] + self._prior_precisions, precision * sums[5]
        determinants = curvatures.prod(axis=0) - cross**2
        steps = (curvatures[::-1] * slopes - cross * slopes[::-1]) / determinants
        taken = LONGEST_STEP / np.maximum(np.abs(steps).max(axis=0), LONGEST_STEP)
        scores = (
            DEGREES_OF_FREEDOM * np.log(usual_squares)
            - count * np.log(squares)
            - (self._prior_precisions * (self._logs - self._usual_logs) ** 2).sum(axis=0)
            - np.log(determinants)
            + (2 - taken) * taken * (slopes * steps).sum(axis=0)
        ) / 2
        self._logs += taken * steps

        scores, rival = scores[:-1] + self._log_priors, scores[-1]
        weights = np.exp(scores - scores.max())
        log_odds, weights = scores.max() + np.log(weights.sum()) - rival, weights / weights.sum()
        self._variance = float(weights @ squares[:-1]) / count
        (x_m, y_m, z_m), (rates, backgrounds) = self._lattice.sources_m.T[:, None], np.exp(self._logs[:, :-1])
        self._background = float(weights @ backgrounds)
        theta = Theta(x_m=x_m, y_m=y_m, z_m=z_m, rate=rates[None], background_ppm=backgrounds)
        return Posterior(Theta(theta, number=np.arange(len(weights), dtype=float)), weights, float(log_odds))

    def forecast(self, theta: Theta, receptors: Ints, counts: Floats) -> tuple[Floats, Floats]:
        """The levels that so many new readings at each of some rows of receptors would have, given the old.

        Returns them by row, receptor and sample of `theta`; and the covariance of each row's errors.
        """
        (levels, usual), read = self._levels(), self._read
        gas = (
            theta["rate"] * self._couplings[:, theta["number"].astype(int)]
            + theta["background_ppm"]
            + self._floor
        )
        modelled = 4 * np.sqrt(np.sqrt(gas / usual))
        lasting = self._field + RECEPTOR_SD**2 * np.eye(len(self._field))
        gains = np.linalg.solve(
            lasting[np.ix_(read, read)] + np.diag(READING_SD**2 / self.counts[read]), lasting[read]
        ).T
        expected = modelled + gains @ (levels[:, None] - modelled[read])
        left = (lasting - gains @ lasting[read])[receptors[:, :, None], receptors[:, None]]
        errors = left + np.eye(receptors.shape[1]) * (READING_SD**2 / counts)[..., None]
        return expected.astype(f32)[receptors], errors * self._variance / self._weight

    def reach_m(self, posterior: Posterior) -> float:
        """How far, on average, a source lies from the receptor at which most of its gas has been read."""
        if not len(self._read):
            return 0.0
        numbers = posterior.draw(32, np.random.default_rng(0))["number"].astype(int)
        nearest = self._read[self._couplings[np.ix_(self._read, numbers)].argmax(axis=0)]
        offsets_m = self._lattice.sources_m[numbers] - self._lattice.receptors_m[nearest]
        return float(np.linalg.norm(offsets_m, axis=1).mean())

    @property
    def _weight(self) -> float:
        return self._first_weight / (1 + len(self._read) / HALVED_AT)

    def _levels(self) -> tuple[Floats, float]:
        """Those of the receptors that have been read, and the usual concentration, which sets their scale."""
        means = np.maximum(self._totals[self._read] / self.counts[self._read], 0) + self._floor
        usual = float(np.exp(np.log(means).mean())) if len(means) else self._floor
        return (4 * (means / usual) ** 0.25).astype(f32), usual

    def _whitening(self) -> tuple[Ints, Floats, Floats]:
        """Each receptor's neighbours, their weights in a forecast of its error, and 1 / its sd."""
        read, is_there = self._read, self._neighbours >= 0
        near, own = read[self._neighbours], RECEPTOR_SD**2 + READING_SD**2 / np.maximum(self.counts, 1)
        among = self._field[near[:, :, None], near[:, None]] * (is_there[:, :, None] & is_there[:, None])
        links = self._field[read[:, None], near] * is_there
        weights = np.linalg.solve(among + np.eye(NEIGHBOURS) * own[near][..., None], links[..., None])[..., 0]
        variances = FIELD_SD**2 + own[read] - (weights * links).sum(axis=1)
        return np.maximum(self._neighbours, 0), weights.astype(f32), (variances**-0.5).astype(f32)


@compiled
def _sums(
    couplings: Floats,
    read: Ints,
    levels: Floats,
    neighbours: Ints,
    weights: Floats,
    per_sd: Floats,
    rates: Floats,
    backgrounds: Floats,
    floor: float,
) -> Floats:
    """For each source, the sums over receptors of e², e·r, e·b, r², b², r·b and its share of the gas.

    e is the whitened error, and r and b are the whitened slopes in the log of the rate and of the background.
    """
    sums = np.zeros((7, len(rates)), f32)
    raw, white = np.zeros((len(read), 3 * BLOCK), f32), np.empty(3 * BLOCK, f32)
    for first in range(0, len(rates), BLOCK):
        block = slice(first, min(first + BLOCK, len(rates)))
        rate, background, totals = rates[block], backgrounds[block], np.zeros(7 * BLOCK, f32)
        for row in range(len(read)):
            coupling, own, level, scale = couplings[read[row], block], raw[row], levels[row], per_sd[row]
            for n in range(len(rate)):
                gas = rate[n] * coupling[n]
                total = gas + background[n] + floor
                root = np.sqrt(np.sqrt(total))
                totals[6 * BLOCK + n] += gas / total
                own[n] = level - f32(4) * root
                own[BLOCK + n], own[2 * BLOCK + n] = root / total * gas, root / total * background[n]
            for n in range(3 * BLOCK):
                white[n] = scale * own[n]
            for near in range(NEIGHBOURS):
                other, weight = raw[neighbours[row, near]], scale * weights[row, near]
                for n in range(3 * BLOCK):
                    white[n] -= weight * other[n]
            for n in range(BLOCK):
                e, r, b = white[n], white[BLOCK + n], white[2 * BLOCK + n]
                totals[n] += e * e
                totals[BLOCK + n] += e * r
                totals[2 * BLOCK + n] += e * b
                totals[3 * BLOCK + n] += r * r
                totals[4 * BLOCK + n] += b * b
                totals[5 * BLOCK + n] += r * b
        for kind in range(7):
            for n in range(len(rate)):
                sums[kind, first + n] = totals[kind * BLOCK + n]
    return sums
