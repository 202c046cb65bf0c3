"""Grow the trees of a small random forest, and send rows down them.

Rows and features are drawn in the order in which scikit-learn draws them, so a seed gives the same trees here as there.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from modeling.arrays import Floats, Integers
from modeling.classifiers.splits import Node, SortedColumns, best_split

LEAF = -1
_SEEDS = 2**31 - 1


class Trees(NamedTuple):
    """Each array has a row for each tree and a column for each node. A node's children stand side by side."""

    feature: Integers
    threshold: Floats
    left_child: Integers
    shares: Floats  # of each class


class _Draws(NamedTuple):
    state: Integers  # of a 32-bit xorshift generator
    features: Integers  # shuffled as they are drawn
    constant: Integers  # starts with the features that are known to be constant in the node


def grow(columns: SortedColumns, seeds: Integers, weights: Floats | None, tried: int, leaf: int) -> Trees:
    """`weights` are the rows' chances of being drawn, and `tried` is the number of features drawn for each node."""
    rows, classes, width = len(columns.labels), int(columns.labels.max()) + 1, len(columns.starts) - 1
    states, numbers = _random_numbers(seeds, rows, weights is None)
    if weights is None:
        drawn = numbers.astype(np.intp)
    else:
        cumulative = np.cumsum(weights / np.sum(weights))
        drawn = np.searchsorted(cumulative / cumulative[-1], numbers, "right")
    shape = (len(seeds), 2 * rows)
    trees = Trees(np.full(shape, LEAF), np.zeros(shape), np.zeros(shape, np.intp), np.zeros((*shape, classes)))
    node, waiting, values = Node.empty(rows, classes), np.zeros((rows + 1, 4), np.intp), np.zeros(rows + 1)
    for tree, sample in enumerate(drawn):
        times, draws = np.bincount(sample, minlength=rows), _Draws(states[tree:], np.arange(width), np.arange(width))
        _grow_one(columns, times, times.nonzero()[0], draws, tried, leaf, trees, tree, node, waiting, values)
    return trees


@njit(cache=True, nogil=True)
def _random_numbers(seeds: Integers, rows: int, whole: bool) -> tuple[Integers, Floats]:
    """For each seed, a state for drawing features, and a row number or a fraction for each row of the bootstrap."""
    states, numbers = np.empty(len(seeds), np.intp), np.empty((len(seeds), rows))
    for tree in range(len(seeds)):
        np.random.seed(seeds[tree])  # numba's own generator, and not NumPy's global one
        states[tree] = np.random.randint(0, _SEEDS)
        np.random.seed(seeds[tree])
        for row in range(rows):
            numbers[tree, row] = np.random.randint(0, rows) if whole else np.random.random()
    return states, numbers


@njit(cache=True, nogil=True, error_model="numpy")
def _grow_one(
    columns: SortedColumns,
    times: Integers,
    members: Integers,
    draws: _Draws,
    tried: int,
    leaf: int,
    trees: Trees,
    tree: int,
    node: Node,
    waiting: Integers,
    values: Floats,
) -> None:
    """Depth first. Each waiting node has its number, its span of `members`, and its count of constant features."""
    waiting[0, 0], waiting[0, 1], waiting[0, 2], waiting[0, 3] = 0, 0, len(members), 0
    top, nodes = 0, 1
    while top >= 0:
        number, start, end, known = waiting[top, 0], waiting[top, 1], waiting[top, 2], waiting[top, 3]
        top -= 1
        node.weights[:-1], node.totals[:], weight = 0, 0, 0
        for row in members[start:end]:
            node.weights[row] = times[row]
            node.totals[columns.labels[row]] += times[row]
            weight += times[row]
        for label in range(len(node.totals)):
            trees.shares[tree, number, label] = node.totals[label] / weight
        if end - start < 2 * leaf or node.totals[columns.labels[members[start]]] == weight:
            continue
        feature, threshold, known = _choose(columns, node, end - start, leaf, draws, tried, known)
        if feature == LEAF:
            continue
        trees.feature[tree, number], trees.threshold[tree, number] = feature, threshold
        trees.left_child[tree, number] = nodes
        values[:] = 0
        for entry in range(columns.starts[feature], columns.starts[feature + 1]):
            values[columns.rows[entry]] = columns.values[entry]
        middle = start
        for place in range(start, end):
            if values[members[place]] <= threshold:
                members[middle], members[place] = members[place], members[middle]
                middle += 1
        for child, first, last in ((nodes + 1, middle, end), (nodes, start, middle)):
            top += 1
            waiting[top, 0], waiting[top, 1], waiting[top, 2], waiting[top, 3] = child, first, last, known
        nodes += 2


@njit(cache=True, nogil=True, error_model="numpy")
def _choose(
    columns: SortedColumns, node: Node, size: int, leaf: int, draws: _Draws, tried: int, known: int
) -> tuple[int, float, int]:
    """The best of `tried` features, or of as many more as it takes to draw one that varies.

    `known` features were constant in the parent. The last value returned is how many are known to be constant now.
    """
    state, features, constant = draws
    # `features` is kept in five runs: known constants that were drawn again, the other known constants, new constants,
    # features not yet drawn (up to `unused`), and those that were drawn and vary. A draw is from the second and fourth.
    drawn, redrawn, constants, unused = 0, 0, known, len(features)
    chosen, threshold, least = LEAF, 0.0, np.inf
    while unused > constants and (drawn < tried or unused == len(features)):
        place = redrawn + _next(state) % (len(features) - drawn)
        drawn += 1
        if place < known:
            target, redrawn = redrawn, redrawn + 1
        else:
            place += constants - known
            impurity, _, at = best_split(columns, features[place], node, size, leaf, least)
            if np.isnan(at):
                constant[constants] = features[place]
                target, constants = constants, constants + 1
            else:
                target = unused = unused - 1
                if impurity < least:
                    chosen, threshold, least = features[place], at, impurity
        features[place], features[target] = features[target], features[place]
    for place in range(known):
        features[place] = constant[place]
    return chosen, threshold, constants


@njit(cache=True, nogil=True)
def _next(state: Integers) -> int:
    """Marsaglia's xorshift, cut to 31 bits."""
    bits = max(state[0], 1)
    bits ^= (bits << 13) & 0xFFFFFFFF
    bits ^= bits >> 17
    bits ^= (bits << 5) & 0xFFFFFFFF
    state[0] = bits
    return bits & _SEEDS


@njit(cache=True, nogil=True)
def summed_shares(trees: Trees, starts: Integers, features: Integers, values: Any, width: int) -> Floats:
    """For each row of a CSR matrix, the classes' shares in the leaves that it reaches."""
    sums, row_values = np.zeros((len(starts) - 1, trees.shares.shape[2])), np.zeros(width)
    for row in range(len(sums)):
        for entry in range(starts[row], starts[row + 1]):
            row_values[features[entry]] = values[entry]
        for tree in range(len(trees.feature)):
            number = 0
            while trees.feature[tree, number] != LEAF:
                above = row_values[trees.feature[tree, number]] > trees.threshold[tree, number]
                number = trees.left_child[tree, number] + above
            for label in range(sums.shape[1]):
                sums[row, label] += trees.shares[tree, number, label]
        for entry in range(starts[row], starts[row + 1]):
            row_values[features[entry]] = 0
    return sums
