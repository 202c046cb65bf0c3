"""Find the columns that give the best single split, for boosting, which asks this again after each change of weights.

scikit-learn's tree builder sorts every column for every stump. Here the columns are sorted once.
"""

from typing import Any

import numpy as np
from numba import njit
from scipy import sparse

from modeling.arrays import Floats, Integers

SAME_VALUE = np.float32(1e-7)  # scikit-learn does not split between values that are this close
SAME_PURITY = 1e-9  # far more than rounding can do


class SortedColumns:
    def __init__(self, X: Any, labels: Integers) -> None:
        entries, (rows, columns) = sparse.coo_array(X, dtype=np.float32), X.shape
        # One further entry, with the row -1, stands for all of a column's zeros.
        with_zeros = np.flatnonzero(np.bincount(entries.col, minlength=columns) < rows)
        column = np.concatenate((entries.col, with_zeros))
        value = np.concatenate((entries.data, np.zeros(len(with_zeros), np.float32)))
        order = np.lexsort((value, column))
        self._values = value[order]
        self._rows = np.concatenate((entries.row, np.full(len(with_zeros), -1))).astype(np.intp)[order]
        self._starts = np.searchsorted(column[order], np.arange(columns + 1))
        self._labels = labels

    def best(self, weights: Floats) -> Integers:
        """The columns whose best split leaves the least Gini impurity. There are several if they tie."""
        totals = np.bincount(self._labels, weights).astype(float)
        purity = _best_purities(self._starts, self._rows, self._values, self._labels, weights, totals)
        return np.flatnonzero(purity >= purity.max() - SAME_PURITY * totals.sum())


@njit(cache=True, nogil=True, error_model="numpy")
def _best_purities(
    starts: Integers, rows: Integers, values: Any, labels: Integers, weights: Floats, totals: Floats
) -> Floats:
    """A side's purity is the sum of its classes' squared weights, over its weight."""
    best, classes = np.zeros(len(starts) - 1), len(totals)
    left, zeros = np.empty(classes), np.empty(classes)
    for column in range(len(best)):
        for label in range(classes):
            left[label], zeros[label] = 0.0, totals[label]
        for entry in range(starts[column], starts[column + 1]):
            if rows[entry] >= 0:
                zeros[labels[rows[entry]]] -= weights[rows[entry]]
        for entry in range(starts[column], starts[column + 1] - 1):
            if rows[entry] >= 0:
                left[labels[rows[entry]]] += weights[rows[entry]]
            else:
                for label in range(classes):
                    left[label] += zeros[label]
            if values[entry + 1] > values[entry] + SAME_VALUE:
                left_squares = right_squares = left_weight = right_weight = 0.0
                for label in range(classes):
                    on_left, on_right = max(left[label], 0.0), max(totals[label] - left[label], 0.0)
                    left_squares, left_weight = left_squares + on_left**2, left_weight + on_left
                    right_squares, right_weight = right_squares + on_right**2, right_weight + on_right
                purity = left_squares / max(left_weight, 1e-300) + right_squares / max(right_weight, 1e-300)
                best[column] = max(best[column], purity)
    return best
