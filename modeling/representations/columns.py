"""One extractor's values for many rows."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from features.extractor import Shape
from modeling.representations.sequences import Sequences

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]


def objects(values: Iterable[Any]) -> NDArray[np.object_]:
    return np.fromiter(values, dtype=object)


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

    @classmethod
    def of(cls, rows: Iterable[Any]) -> Self:
        return cls(objects(rows))

    def take(self, rows: Integers) -> Self:
        return type(self)(self.values[rows])

    def join(self, members: sparse.csr_array) -> Self:
        """A list of the members' values."""
        return type(self)(objects(list(self.values[rows]) for rows in np.split(members.indices, members.indptr[1:-1])))


@dataclass(frozen=True)
class Observations(Items):
    """Each row holds {name: a number for each observation}."""

    def spread(self) -> tuple[Integers, Measures]:
        """One row an observation: the row that each came from, and its values."""
        names = sorted({name for row in self.values for name in row or ()})
        sizes = [len(next(iter(row.values()))) if row else 0 for row in self.values]
        blocks = [
            np.column_stack([row.get(name, np.full(size, np.nan)) for name in names])
            for row, size in zip(self.values, sizes, strict=True)
            if size
        ]
        matrix = np.vstack(blocks).astype(float) if blocks else np.empty((0, len(names)))
        return np.repeat(np.arange(len(sizes)), sizes), Measures(matrix, objects(names))


Column = Counts | Measures | Items | Sequences
COLUMN_OF: dict[Shape, Any] = {
    Shape.COUNTS: Counts,
    Shape.MEASURES: Measures,
    Shape.OBSERVATIONS: Observations,
    Shape.SEQUENCE: Sequences,
    Shape.VECTOR: Vectors,
    Shape.ITEMS: Items,
}
