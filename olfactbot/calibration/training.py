"""From readings and known concentrations to a Model.

Each network of an ensemble first learns without one fold of the exposures. Its errors on that fold give the
held-out scores and the intervals, at no extra cost. Then it goes on to learn from every row.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import product
from threading import Event

import numpy as np
from threadpoolctl import threadpool_limits

from olfactbot.arrays import Bools, Floats, Ints
from olfactbot.calibration.blocks import in_blocks
from olfactbot.calibration.cuckoo import Variant
from olfactbot.calibration.ensemble import Ensemble
from olfactbot.calibration.folds import NEVER, assign_folds
from olfactbot.calibration.merging import merge
from olfactbot.calibration.model import Model, margins_of
from olfactbot.calibration.network import Network
from olfactbot.calibration.out_of_distribution import OutlierDetector
from olfactbot.calibration.placeholders import concentration_placeholder
from olfactbot.calibration.rounds import Convergence, run_rounds
from olfactbot.calibration.scaling import MAX_VALUE, InputScale, LevelScale, level_errors, true_levels
from olfactbot.calibration.sides import find_sides
from olfactbot.errors import UserError

HIDDEN, MEMBERS = 8, 10
# With fewer rows the time goes on Python's own overhead, which threads cannot share.
THREADED_ROWS = 1000
# A row is suspect if it is fitted this many times worse than the median row, and by this many levels.
SUSPECT_RATIO, SUSPECT_LEVELS = 10, 0.2
# Features that vary less than this are at rest.
RESTING_SPREAD = 0.2


@dataclass(frozen=True)
class Training:
    """`predicted` is for the rows `held_out`, each by networks that had not seen its exposure.

    `suspect` rows disagree with the rest, and had next to no say in the model. `typical` picks the
    held-out rows that are neither suspect nor unfamiliar.
    """

    model: Model
    held_out: Bools
    predicted: Floats
    typical: Bools
    suspect: Bools
    convergence: list[Convergence]


def train(
    readings: Floats,
    concentrations: Floats,
    inputs: Sequence[str],
    targets: Sequence[str],
    *,
    exposures: Ints | None = None,
    hidden: int = HIDDEN,
    members: int = MEMBERS,
    start: Variant | None = "adaptive",
    seed: int | np.random.Generator | None = 0,
    report: Callable[[float, str], None] = lambda done, detail: None,
) -> Training:
    """`start` is the cuckoo search for the first weights; None draws them at random."""
    _check(readings, concentrations, targets, hidden, members)
    rng = np.random.default_rng(seed)
    concentrations = np.maximum(concentrations, 0)
    scales = [LevelScale.fit(gas) for gas in concentrations.T]
    levels = true_levels(scales, concentrations)
    folds = assign_folds(concentrations, exposures, members)
    held_out = folds != NEVER
    training_rows = folds != (np.arange(members) % (folds.max() + 1))[:, None]
    # Inputs go in an order of their own, so that the result does not depend on the table's.
    sides = {
        side: sorted(columns, key=lambda column: readings[:, column].sum())
        for side, columns in sorted(find_sides(inputs, targets).items())
    }
    convergence: list[Convergence] = []
    done = dict.fromkeys(product(sides, targets), 0.0)
    cancelled = Event()

    def train_gas(
        side: str, features: Floats, gas: int, rng: np.random.Generator
    ) -> tuple[Floats, Floats, Convergence]:
        def progress(share: float) -> None:
            if cancelled.is_set():
                raise CancelledError
            done[side, targets[gas]] = share
            report(sum(done.values()) / len(done), f"{side} {targets[gas]}".strip())

        absent = _masked(features, concentrations[:, gas] == 0)
        ensemble = Ensemble(features, levels[:, gas], absent, rng)
        curves = Convergence(
            side, targets[gas], np.sqrt(ensemble.start(training_rows, hidden, start)), [], []
        )
        unseen = run_rounds(ensemble, training_rows, curves, progress)
        return ensemble.weights, unseen, curves

    def train_side(side: str) -> tuple[Network, Floats, Bools, Bools]:
        scale = InputScale.fit(own := readings.take(sides[side], axis=1))
        features = in_blocks(scale.features, own)
        with ThreadPoolExecutor(os.cpu_count() if len(readings) >= THREADED_ROWS else 1) as pool:
            trained = pool.map(
                partial(train_gas, side, features), range(len(targets)), rng.spawn(len(targets))
            )
            try:
                weights, by_gas, curves = zip(*trained, strict=True)
            except BaseException:
                cancelled.set()  # or Ctrl-C would wait for every thread to finish
                raise
        convergence.extend(curves)
        layers, unseen = merge(weights, features, levels, concentrations > 0), np.column_stack(by_gas)
        errors = level_errors(scales, in_blocks(layers.levels, features), concentrations)
        suspect = _suspect(np.abs(errors), concentrations > 0)
        detector, outlying = OutlierDetector.fit(features, concentrations, folds, ~suspect, rng)
        # Intervals are for familiar readings, so one that would have been marked does not widen them.
        outlying &= not outlying[held_out].all()
        margins = margins_of(scales, unseen[~outlying[held_out]], concentrations[held_out & ~outlying])
        parts = {"scale": scale, "layers": layers, "detector": detector, "margins": margins}
        return Network(side=side, columns=sides[side], **parts), unseen, suspect, outlying

    # On matrices this small threads cost more than they gain, and the result would depend on their number.
    with threadpool_limits(1, "blas"):
        networks, by_side, suspects, outliers = zip(*map(train_side, sides), strict=True)
    unseen, familiar = np.mean(by_side, axis=0), held_out & ~np.all(outliers, axis=0)
    margins = margins_of(scales, unseen[familiar[held_out]], concentrations[familiar])
    model = Model(inputs=[*inputs], targets=[*targets], scales=scales, networks=[*networks], margins=margins)
    suspect = np.any(suspects, axis=0)
    typical = (familiar & ~suspect)[held_out]
    return Training(model, held_out, model.concentrations(unseen), typical, suspect, convergence)


def _check(
    readings: Floats, concentrations: Floats, targets: Sequence[str], hidden: int, members: int
) -> None:
    if readings.ndim != 2 or concentrations.shape != (len(readings), len(targets)) or len(readings) < 3:
        raise UserError("Give at least 3 rows of readings, and for each a concentration of each target.")
    if not (np.abs(readings).max() < MAX_VALUE and np.abs(concentrations).max() < MAX_VALUE):
        raise UserError(
            f"Some readings or concentrations are NaN or beyond {MAX_VALUE:g}. Leave those rows out."
        )
    if not (1 <= hidden <= 32 and 2 <= members <= 50):
        raise UserError("Choose from 1 to 32 hidden units, and from 2 to 50 members.")
    for target, values in zip(targets, concentrations.T, strict=True):
        if (placeholder := concentration_placeholder(values)) is not None:
            raise UserError(f"{placeholder:g} is no concentration of {target}. Leave those rows out.")


def _masked(features: Floats, absent: Bools) -> Bools:
    """The rows without the gas, if other gases move the sensors there: any output below zero will then do.

    Plain clean air stays an exact target, or the network would be blind from there to the weakest exposure.
    """
    return absent & (absent.any() and features[absent].std(axis=0).max() > RESTING_SPREAD)


def _suspect(errors: Floats, present: Bools) -> Bools:
    suspect = np.zeros(len(errors), bool)
    for error, rows in zip(errors.T, present.T, strict=True):
        if rows.any():
            suspect |= error > max(SUSPECT_RATIO * np.median(error[rows]), SUSPECT_LEVELS)
    # Faults are a minority.
    return suspect & (suspect.mean() < 0.3)
