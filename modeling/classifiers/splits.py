"""Find the split of a column that leaves the least Gini impurity, for the trees of a forest and for boosting's stumps.

scikit-learn sorts a column again for every node. Here the columns are sorted once.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numba import njit
from scipy import sparse

from modeling.arrays import Floats, Integers

SAME_VALUE = np.float32(1e-7)  # scikit-learn does not split between values that are this close
NEARLY_TIED = 1e-7  # for weights that sum to 1, more than rounding can do


class SortedColumns(NamedTuple):
    """Each column's entries by rising value. One entry, with a row number past the last, stands for all its zeros."""

    starts: Any  # indexes are unsigned, which spares numba the test for negative ones
    rows: Any
    values: Any
    has_zeros: Any
    labels: Any  # of the rows

    @classmethod
    def of(cls, X: Any, labels: Integers) -> Self:
        entries, (rows, columns) = sparse.coo_array(X, dtype=np.float32), X.shape
        has_zeros = np.bincount(entries.col, minlength=columns) < rows
        with_zeros = np.flatnonzero(has_zeros)
        column = np.concatenate((entries.col, with_zeros))
        row = np.concatenate((entries.row, np.full(len(with_zeros), rows))).astype(np.uint32)
        value = np.concatenate((entries.data, np.zeros(len(with_zeros), np.float32)))
        order = np.lexsort((value, column))
        starts = np.searchsorted(column[order], np.arange(columns + 1)).astype(np.uint32)
        return cls(starts, row[order], value[order], has_zeros, labels.astype(np.uint32))


class Node(NamedTuple):
    """The rows that are to be split, and room to work in."""

    weights: Floats  # of each row, and 0 outside the node; then a 1 for the entry that stands for zeros
    totals: Floats  # of each class
    entries: Any
    left: Floats
    zeros: Floats

    @classmethod
    def empty(cls, rows: int, classes: int) -> Self:
        weights = np.append(np.zeros(rows), 1)
        return cls(weights, np.zeros(classes), np.empty(rows + 2, np.uint32), np.empty(classes), np.empty(classes))


@njit(cache=True, nogil=True, error_model="numpy", forceinline=True)
def best_split(
    columns: SortedColumns, column: int, node: Node, size: int, leaf: int, to_beat: float
) -> tuple[float, float, float]:
    """The least impurity, the next least, and the threshold, of the splits that come near `to_beat` or under it.

    The threshold is NaN if the column is constant in this node.
    """
    rows, values, labels = columns.rows, columns.values, columns.labels
    weights, totals, entries, left, zeros = node
    count = np.uint32(0)
    for entry in range(columns.starts[column], columns.starts[column + 1]):
        entries[count] = entry
        count += np.uint32(weights[rows[entry]] > 0)
    zero_rows, total, right_squares = size, 0.0, 0.0
    for label in range(len(totals)):
        left[label], zeros[label] = 0.0, totals[label]
        total, right_squares = total + totals[label], right_squares + totals[label] ** 2
    if columns.has_zeros[column]:
        for place in range(count):
            row = rows[entries[place]]
            if row < len(labels):
                zeros[labels[row]] -= weights[row]
                zero_rows -= 1
    best, second, purity = np.inf, np.inf, max(total - to_beat - 2 * NEARLY_TIED, 0.0)
    threshold, lowest, before = np.inf, np.float32(0), np.float32(0)
    left_size, left_weight, left_squares = 0, 0.0, 0.0
    for place in range(count):
        row, value = rows[entries[place]], values[entries[place]]
        if row == len(labels) and not zero_rows:
            continue  # no row of the node is zero
        if not left_size:
            lowest = value
        elif value > before + SAME_VALUE and leaf <= left_size <= size - leaf:
            right_weight = total - left_weight
            # The same comparison without its divisions rules out most splits.
            if left_squares * right_weight + right_squares * left_weight >= purity * left_weight * right_weight:
                impurity = _impurity(right_weight, right_squares) + _impurity(left_weight, left_squares)
                second = min(second, max(impurity, best))
                if impurity < best:
                    best, threshold = impurity, np.float64(before) / 2 + np.float64(value) / 2
                    purity = max(purity, total - best - 2 * NEARLY_TIED)
        before = value
        if row < len(labels):
            label, weight = labels[row], weights[row]
            left_squares += weight * (2 * left[label] + weight)
            right_squares -= weight * (2 * (totals[label] - left[label]) - weight)
            left[label] += weight
            left_size, left_weight = left_size + 1, left_weight + weight
        else:
            left_size, left_weight, left_squares, right_squares = left_size + zero_rows, 0.0, 0.0, 0.0
            for label in range(len(totals)):
                left[label] += zeros[label]
                left_weight += left[label]
                left_squares += left[label] ** 2
                right_squares += (totals[label] - left[label]) ** 2
    return best, second, threshold if before > lowest + SAME_VALUE else np.nan


@njit(cache=True, nogil=True, error_model="numpy", forceinline=True)
def _impurity(weight: float, squares: float) -> float:
    """Gini's, times the weight. `squares` sums the squared weights of the classes."""
    weight = max(weight, 1e-100)
    return weight * min(max(1 - squares / (weight * weight), 0.0), 1.0)


@njit(cache=True, nogil=True, error_model="numpy")
def best_stump(columns: SortedColumns, node: Node) -> tuple[int, float]:
    """Its column and threshold. The column is -1 if another split is as good, or there is none."""
    best = second = np.inf
    chosen, threshold, leaf = -1, np.inf, 1
    for column in range(len(columns.starts) - 1):
        least, next_least, at = best_split(columns, column, node, len(columns.labels), leaf, best)
        second = min(second, next_least, max(least, best))
        if least < best:
            best, chosen, threshold = least, column, at
    return chosen if second - best > NEARLY_TIED else -1, threshold
