"""One ensemble's training: first without the rows that each network holds out, then with all."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from olfactbot.arrays import Bools, Floats
from olfactbot.calibration.ensemble import Ensemble

# Each stage ends by these rounds, or as soon as the networks settle.
UNWEIGHTED_ROUNDS, HELD_OUT_ROUNDS, ROUNDS = 6, 14, 18
# Rounds work on a fresh sample of a large table, which grows as the fit gets finer.
FIRST_ROWS, ROUND_ROWS, LAST_ROUND_ROWS = 600, 5000, 50_000


@dataclass(frozen=True)
class Convergence:
    """Errors in levels: the root mean square by iteration of cuckoo search, then the mean by round."""

    side: str
    target: str
    cuckoo: Floats
    training: list[float]
    held_out: list[float]


def run_rounds(
    ensemble: Ensemble, training_rows: Bools, curves: Convergence, progress: Callable[[float], None]
) -> Floats:
    """Returns the levels of the rows that were held out."""

    def converges(counted: Bools, rounds: range) -> bool:
        for number in rounds:
            sample = LAST_ROUND_ROWS if number == ROUNDS - 1 else min(FIRST_ROWS * (number + 1), ROUND_ROWS)
            settled = ensemble.improve(counted, sample)
            curves.training.append(ensemble.error(counted))
            if counted is training_rows:
                curves.held_out.append(ensemble.error(~training_rows))
            progress((number + 1) / ROUNDS)
            if settled and number:
                return True
        return False

    settled = converges(training_rows, range(UNWEIGHTED_ROUNDS))
    if ensemble.downweight_rows() or not settled:
        converges(training_rows, range(UNWEIGHTED_ROUNDS, HELD_OUT_ROUNDS))
    rows = np.flatnonzero(~training_rows.all(axis=0))
    unseen = np.average(ensemble.outputs(rows), axis=0, weights=~training_rows[:, rows])
    everything = np.ones_like(training_rows)
    if not converges(everything, range(HELD_OUT_ROUNDS, ROUNDS - 1)) or training_rows.shape[1] > ROUND_ROWS:
        converges(everything, range(ROUNDS - 1, ROUNDS))
    progress(1)
    return unseen
