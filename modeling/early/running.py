"""A column's values for ever longer beginnings of each timeline, a block of steps at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numba import njit
from scipy import sparse

from modeling.arrays import Integers, membership
from modeling.representations.columns import Counts, Measures


@dataclass(frozen=True)
class Block:
    """Consecutive steps. Each takes in the rows from `first` up to `end`; those before `start` are already summed."""

    start: int
    first: Integers
    end: Integers

    @property
    def rows(self) -> Integers:
        return np.arange(self.start, self.end[-1])

    @classmethod
    def cut(cls, first: Integers, end: Integers, size: int) -> list["Block"]:
        """Each block adds about `size` rows, or else one step's."""
        cuts = np.flatnonzero(np.diff((end - 1) // size)) + 1
        return list(map(cls, [0, *end[cuts - 1]], np.split(first, cuts), np.split(end, cuts)))


def running_sums(additive: Callable[[Integers], Any], blocks: list[Block]) -> Iterator[Any]:
    """`additive` gives some rows of a matrix, sparse or dense as the sums will be. Each row is asked for once."""
    carried = None
    for block in blocks:
        values, owner = additive(block.rows), np.searchsorted(block.end, block.rows, side="right")
        added = sparse.csr_array(membership(owner, len(block.end)) @ values)
        added.sort_indices()
        opens = block.first == np.append(block.start, block.end[:-1])
        indices, data = carried or (added.indices[:0], added.data[:0])
        data, indices, ends = _accumulate(added.indptr, added.indices, added.data, opens, indices, data, added.shape[1])
        carried = indices[ends[-2] :].copy(), data[ends[-2] :].copy()
        sums = sparse.csr_array((data, indices, ends), shape=added.shape)
        yield sums if sparse.issparse(values) else sums.toarray()


def running(column: Any, rows: int, blocks: list[Block]) -> Iterator[Any]:
    """What `column.join` would give for each block's steps. The column has this many `rows`."""
    if isinstance(column, Counts):
        yield from (replace(column, matrix=sums) for sums in running_sums(column.matrix.__getitem__, blocks))
    elif isinstance(column, Measures):

        def values_and_known(some: Integers) -> Any:
            known = np.isfinite(column.matrix[some])
            return np.hstack((np.where(known, column.matrix[some], 0), known), dtype=float)

        for sums in running_sums(values_and_known, blocks):
            with np.errstate(invalid="ignore"):
                means = np.divide(*np.hsplit(sums, 2))
            yield replace(column, matrix=means)
    else:  # such a column has no sum: a joined row refers to its samples
        for block in blocks:
            taken = np.concatenate(list(map(np.arange, block.first, block.end)), dtype=np.int32)
            ends = np.append(0, np.cumsum(block.end - block.first)).astype(np.int32)
            yield column.join(sparse.csr_array((np.ones(len(taken), np.float32), taken, ends), (len(block.end), rows)))


@njit(cache=True, nogil=True)
def _accumulate(
    ends: Any, indices: Any, data: Any, opens: Any, before_indices: Any, before: Any, width: int
) -> tuple[Any, Any, Any]:
    """Merge each sorted sparse row into the sum before it, which starts anew where a row `opens` a timeline."""
    room, size = 0, len(before)
    for row in range(len(opens)):
        size = min((0 if opens[row] else size) + ends[row + 1] - ends[row], width)
        room += size
    sums, places, bounds = np.empty(room, data.dtype), np.empty(room, indices.dtype), np.zeros_like(ends)
    out = 0
    for row in range(len(opens)):
        old = len(before) if opens[row] else 0
        new, stop = ends[row], ends[row + 1]
        while old < len(before) or new < stop:
            if new == stop or (old < len(before) and before_indices[old] < indices[new]):
                places[out], sums[out] = before_indices[old], before[old]
                old += 1
            else:
                places[out], sums[out] = indices[new], data[new]
                if old < len(before) and before_indices[old] == indices[new]:
                    sums[out] += before[old]
                    old += 1
                new += 1
            out += 1
        bounds[row + 1] = out
        before_indices, before = places[bounds[row] : out], sums[bounds[row] : out]
    return sums[:out], places[:out], bounds
