"""Ridge regression, without scikit-learn's second of imports."""

import numpy as np

from olfactbot.arrays import Floats


def ridge(inputs: Floats, outputs: Floats, penalty: float) -> tuple[Floats, Floats]:
    """The coefficients, and the intercept, which is not penalised."""
    centred = inputs - inputs.mean(axis=0)
    matrix = np.linalg.solve(centred.T @ centred + penalty * np.eye(inputs.shape[1]), centred.T @ outputs)
    return matrix, outputs.mean(axis=0) - inputs.mean(axis=0) @ matrix
