"""Representations of additive counts: tags and words."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from features.extractor import Extractor
from modeling.arrays import Floats, Integers, Names, membership
from modeling.representations.columns import Counts
from modeling.representations.table import Table


def users(counts: Counts, person: Integers) -> Integers:
    """For each column, the number of people who use it."""
    people, owner = np.unique(person, return_inverse=True)
    matrix = counts.matrix if len(people) == len(person) else membership(owner, len(people)) @ counts.matrix
    return np.bincount(matrix.indices, minlength=matrix.shape[1])


def merged(counts: Counts, into: Callable[[str], str]) -> Counts:
    """Sum the columns that get the same new name."""
    names, target = np.unique([into(name) for name in counts.names], return_inverse=True)
    return spread_over(counts, Counts(sparse.csr_array(membership(target, len(names)).T), names.astype(object)))


def spread_over(counts: Counts, parts: Counts) -> Counts:
    """`parts` has a row for each column of `counts`. Converting the product twice sorts it in linear time."""
    return Counts(sparse.csr_array((counts.matrix @ parts.matrix).tocsc()), parts.names)


class RawCounts(TransformerMixin, BaseEstimator):
    """The counts of whatever `min_people` or more training participants use; of fewer people, what all use."""

    def __init__(self, extractor: Extractor, merge: Callable[[str], str] | None = None, min_people: int = 2) -> None:
        self.extractor, self.merge, self.min_people = extractor, merge, min_people

    def fit(self, table: Table, y: Any = None) -> Self:
        self._choose(self._counts(table), table.person)
        return self

    def _choose(self, counts: Counts, person: Integers) -> None:
        fewest = min(self.min_people, len(np.unique(person)))
        places = np.flatnonzero(users(counts, person) >= fewest)
        self.names_ = counts.names[places]
        self._pick(counts.names, places, np.arange(len(places)))
        if not len(self.names_):
            raise ValueError(f"nothing is used by {fewest} or more training participants")

    def transform(self, table: Table) -> Any:
        return self._kept(self._counts(table))

    def get_feature_names_out(self, input_features: Any = None) -> Names:
        return self.names_

    def _counts(self, table: Table) -> Counts:
        return merged(table[self.extractor], self.merge) if self.merge else table[self.extractor]

    def _kept(self, counts: Counts) -> sparse.csr_array:
        """Columns are found by name, so a fitted model can read another cohort's table."""
        if counts.names is not self._source:
            places = np.searchsorted(counts.names, self.names_)
            present = np.flatnonzero(np.append(counts.names, [""])[places] == self.names_)
            self._pick(counts.names, places[present], present)
        # The columns keep their order, so this needs none of the sorting that a matrix product would.
        matrix = counts.matrix
        columns = self._column_of[matrix.indices]
        kept = np.flatnonzero((columns >= 0) & (matrix.data != 0))
        parts = (matrix.data[kept].astype(float), columns[kept], np.searchsorted(kept, matrix.indptr).astype(np.int32))
        return sparse.csr_array(parts, shape=(matrix.shape[0], len(self.names_)))

    def _pick(self, source: Names, places: Integers, columns: Integers) -> None:
        self._column_of = np.full(len(source), -1, np.int32)
        self._column_of[places] = columns
        self._source = source


class Proportions(RawCounts):
    """Each count as a share of all the row's counts. A row without any has no shares, and gets NaN."""

    def transform(self, table: Table) -> Floats:
        counts = self._counts(table)
        with np.errstate(invalid="ignore"):
            return self._kept(counts).toarray() / counts.matrix.sum(axis=1, dtype=float)[:, None]


class TfIdf(RawCounts):
    """(1 + log count) × smoothed inverse document frequency, in rows of unit length.

    It equals TfidfTransformer's, whose checks of input take most of its time here (benchmarks/drop_ins.py).
    """

    def fit(self, table: Table, y: Any = None) -> Self:
        self.fit_transform(table)
        return self

    def fit_transform(self, table: Table, y: Any = None) -> sparse.csr_array:
        counts = self._counts(table)
        self._choose(counts, table.person)
        kept = self._kept(counts)
        self.idf_ = 1 + np.log((1 + len(table)) / (1 + np.bincount(kept.indices, minlength=kept.shape[1])))
        return self.weigh(kept)

    def transform(self, table: Table) -> sparse.csr_array:
        return self.weigh(self.tallies(table))

    def tallies(self, table: Table) -> sparse.csr_array:
        """All that `weigh` needs, and additive over samples."""
        return self._kept(self._counts(table))

    def weigh(self, tallies: sparse.csr_array) -> sparse.csr_array:
        weights = sparse.csr_array(tallies)
        weights.data = (1 + np.log(weights.data)) * self.idf_[weights.indices]
        weights.data /= np.repeat(np.sqrt(weights.power(2).sum(axis=1)), np.diff(weights.indptr))
        return weights
