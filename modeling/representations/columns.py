"""One extractor's values for many rows."""

from array import array
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from features.extractor import Shape
from modeling.arrays import Floats, Integers, objects
from modeling.representations.sequences import Sequences

T = TypeVar("T")


def once_a_cohort(build: Callable[[NDArray[np.object_]], T]) -> Callable[[NDArray[np.object_]], T]:
    """Remembers what was built from the latest column names. Every fold of a run has the very same array."""
    latest: tuple[NDArray[np.object_], T] | None = None

    def remembered(names: NDArray[np.object_]) -> T:
        nonlocal latest
        if (found := latest) is None or found[0] is not names:
            latest = found = (names, build(names))
        return found[1]

    return remembered


@dataclass(frozen=True)
class Counts:
    """The columns cover the whole cohort, in alphabetical order. A representation picks its own in `fit`."""

    matrix: sparse.csr_array
    names: NDArray[np.object_]

    @classmethod
    def of(cls, rows: Iterable[dict[str, int] | None]) -> Self:
        numbers: dict[str, int] = {}
        indices, counts, ends = array("i"), array("f"), array("q", [0])
        for row in rows:
            if row:
                indices.extend([numbers.setdefault(name, len(numbers)) for name in row])
                counts.extend(row.values())
            ends.append(len(indices))
        names = sorted(numbers)
        ranks = np.empty(len(names), dtype=np.int32)
        ranks[[numbers[name] for name in names]] = np.arange(len(names))
        parts = (np.asarray(counts), ranks[np.asarray(indices)], np.asarray(ends, dtype=np.int32))
        matrix = sparse.csr_array(parts, shape=(len(ends) - 1, len(names)))
        matrix.sort_indices()
        return cls(matrix, objects(names))

    def take(self, rows: Integers) -> Self:
        return type(self)(self.matrix[rows], self.names)

    def join(self, members: sparse.csr_array) -> Self:
        """`members` has a row for each joined row, with ones for the rows that it takes in."""
        joined = members @ self.matrix
        joined.sort_indices()
        return type(self)(joined, self.names)


@dataclass(frozen=True)
class Measures:
    matrix: Floats  # NaN where there is no value
    names: NDArray[np.object_]

    @classmethod
    def of(cls, rows: Iterable[dict[str, float | str] | None]) -> Self:
        given = [row or {} for row in rows]
        names = sorted({name for row in given for name in row})
        cells = [[np.nan if isinstance(v := row.get(name, ""), str) else v for name in names] for row in given]
        return cls(np.array(cells, dtype=float).reshape(len(given), len(names)), objects(names))

    def take(self, rows: Integers) -> Self:
        return type(self)(self.matrix[rows], self.names)

    def join(self, members: sparse.csr_array) -> Self:
        """The mean of the values that there are."""
        known = np.isfinite(self.matrix)
        with np.errstate(invalid="ignore"):
            return type(self)(members @ np.where(known, self.matrix, 0) / (members @ known.astype(float)), self.names)


@dataclass(frozen=True)
class Vectors(Measures):
    """Measures that come as arrays, and are named by their place."""

    @classmethod
    def of(cls, rows: Iterable[Any]) -> Self:
        given = [() if row is None else row for row in rows]
        width = max(map(len, given), default=0)
        matrix: Any = np.full((len(given), width), np.nan, dtype=np.float32)
        for number, row in enumerate(given):
            matrix[number, : len(row)] = row
        return cls(matrix, objects(f"dimension {place + 1}" for place in range(width)))


@dataclass(frozen=True)
class Items:
    values: NDArray[np.object_]
    # By the identities of a joined row's values: those values, which keeps the identities theirs, and what was derived.
    _derived: dict[tuple[int, ...], tuple[list[Any], Any]] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, rows: Iterable[Any]) -> Self:
        return cls(objects(rows))

    def take(self, rows: Integers) -> Self:
        return type(self)(self.values[rows], self._derived)

    def join(self, members: sparse.csr_array) -> Self:
        """A list of the members' values."""
        lists = (list(self.values[members.indices[start:end]]) for start, end in pairwise(members.indptr))
        return type(self)(objects(lists), self._derived)

    def derived(self, compute: Callable[[list[Any]], T]) -> list[T]:
        """For each joined row. It sees no label, so folds share it. One column serves one function."""
        keys = [tuple(map(id, values)) for values in self.values]
        for key, values in zip(keys, self.values, strict=True):
            if key not in self._derived:
                self._derived[key] = (values, compute(values))
        return [self._derived[key][1] for key in keys]


Column = Counts | Measures | Items | Sequences
COLUMN_OF: dict[Shape, Any] = {
    Shape.COUNTS: Counts,
    Shape.MEASURES: Measures,
    Shape.SEQUENCE: Sequences,
    Shape.VECTOR: Vectors,
    Shape.ITEMS: Items,
}
