"""The n-gram model's inner loops. Numba is slow to import, so this module is loaded on first use."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from modeling.arrays import Floats, Integers

Places = NDArray[np.int32]
Tallies = NDArray[np.float32]


@njit(cache=True, nogil=True)
def tally(totals: Floats, parts: Places, trigrams: Places, counts: Tallies, sign: float) -> None:
    for entry in range(len(trigrams)):
        for part in parts[trigrams[entry]]:
            totals[part] += sign * counts[entry]


@njit(cache=True, nogil=True)
def log_likelihoods(
    totals: Floats, parts: Places, trigrams: Places, counts: Tallies, priors: Floats, unseen: float
) -> Floats:
    """The mean for each order. `parts` holds, for each trigram, where each order's context and n-gram are tallied."""
    sums = np.zeros(3)
    for entry in range(len(trigrams)):
        own, chance = parts[trigrams[entry]], unseen
        for order in range(3):
            chance = (totals[own[2 * order + 1]] + priors[order] * chance) / (totals[own[2 * order]] + priors[order])
            sums[order] += counts[entry] * np.log(chance)
    return sums / counts.sum() if len(counts) else sums * np.nan


@njit(cache=True, nogil=True)
def score_rows(
    totals: Floats,
    parts: Places,
    ends: Integers,
    trigrams: Places,
    counts: Tallies,
    cv_group: Integers,
    priors: Floats,
    unseen: float,
) -> Floats:
    """Of a sparse matrix's rows. Each `unit` from 0 up is taken out of the totals while its rows are scored."""
    scored, rows, first = np.empty((len(cv_group), 3)), np.argsort(cv_group), 0
    while first < len(rows):
        last = first + 1
        while last < len(rows) and cv_group[rows[last]] == cv_group[rows[first]]:
            last += 1
        inside = rows[first : last if cv_group[rows[first]] >= 0 else first]
        for row in inside:
            tally(totals, parts, trigrams[ends[row] : ends[row + 1]], counts[ends[row] : ends[row + 1]], -1.0)
        for row in rows[first:last]:
            span = slice(ends[row], ends[row + 1])
            scored[row] = log_likelihoods(totals, parts, trigrams[span], counts[span], priors, unseen)
        for row in inside:
            tally(totals, parts, trigrams[ends[row] : ends[row + 1]], counts[ends[row] : ends[row + 1]], 1.0)
        first = last
    return scored
