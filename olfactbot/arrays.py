"""Names for the arrays that pass between modules, and numbering their rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def number_rows(columns: list[np.ndarray]) -> Ints:
    """Number the distinct rows from 0, in sorted order."""
    numbers = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        distinct, places = np.unique(column, return_inverse=True)
        if len(distinct) > 1:
            numbers = np.unique(numbers * len(distinct) + places, return_inverse=True)[1]
    return numbers
