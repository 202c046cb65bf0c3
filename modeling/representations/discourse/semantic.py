"""Features from an LSA space: the amount of content, and k-near."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from features.text.word_sequences import PLAIN_WORDS
from loquela.errors import UserError
from modeling.arrays import Floats, Integers
from modeling.classifiers.standardise import Standardise
from modeling.representations.columns import Counts
from modeling.representations.discourse.lsa import Space, unit_length
from modeling.representations.discourse.reference_corpus import ReferenceCorpus
from modeling.representations.table import Table
from studies.formats.values import fold

_AT_ONCE = 1_000  # rows whose similarities are held together


def _passages(table: Table) -> Counts:
    """Counts for each sample that the row stands for, so that giving more samples is not having more content."""
    counts = table[PLAIN_WORDS]
    matrix = counts.matrix.astype(float)
    matrix.data /= np.repeat(table.samples, np.diff(matrix.indptr))
    return Counts(matrix, counts.names)


def _amounts(space: Space, passages: Counts) -> Floats:
    lengths, words = np.linalg.norm(space.vectors(passages), axis=1), passages.matrix.sum(axis=1)
    lengths[words == 0] = np.nan
    return np.column_stack((lengths, lengths / np.maximum(words, 1e-9)))


class Content(TransformerMixin, BaseEstimator):
    """The length of each row's vector, and that length for each word.

    A passage is longer in a space that it helped to make, so training rows would not be like held-out ones. Without a
    reference corpus, each random half of the training CV groups is therefore measured in the other half's space, in
    z-scores, and a held-out row gets the mean of both.
    """

    def __init__(self, reference: ReferenceCorpus | None, dimensions: int, seed: int) -> None:
        self.reference, self.dimensions, self.seed = reference, dimensions, seed

    def fit_transform(self, table: Table, y: Any = None) -> Floats:
        passages = _passages(table)
        if self.reference:
            parts = [(self.reference.space(self.dimensions), np.arange(len(table)))]
        else:
            cv_groups, owner = np.unique(table.cv_group, return_inverse=True)
            side = np.random.default_rng(self.seed).permutation(len(cv_groups))[owner] % 2
            halves = [np.flatnonzero(side == number) for number in (0, 1)]
            parts = [(Space(passages.take(own), self.dimensions), other) for own, other in (halves, halves[::-1])]
        features, self.rulers_ = np.empty((len(table), 2)), []
        for space, rows in parts:
            amounts = _amounts(space, passages.take(rows))
            self.rulers_.append((space, scale := Standardise(unit_rows=False).fit(amounts)))
            features[rows] = scale.transform(amounts)
        return features

    def transform(self, table: Table) -> Floats:
        passages = _passages(table)
        return np.mean([scale.transform(_amounts(space, passages)) for space, scale in self.rulers_], axis=0)

    def get_feature_names_out(self, input_features: Any = None) -> list[str]:
        return ["content", "content_per_word"]


class Near(TransformerMixin, BaseEstimator):
    """k-near: the share of cases among the k most similar training rows, and the mean cosine with those rows.

    Nobody is a neighbour of their own unit. Cases are the named groups; or else each class but the first, in turn.
    """

    def __init__(self, reference: ReferenceCorpus | None, dimensions: int, k: int, cases: Sequence[str] = ()) -> None:
        self.reference, self.dimensions, self.k, self.cases = reference, dimensions, k, cases

    def fit(self, table: Table, y: Integers) -> Self:
        passages = _passages(table)
        self.space_ = self.reference.space(self.dimensions) if self.reference else Space(passages, self.dimensions)
        self.known_ = unit_length(self.space_.vectors(passages) if self.reference else self.space_.passages)
        self.person_, self.unit_ = table.person, table.cv_group
        self.is_case_ = y[:, None] == np.arange(1, y.max() + 1)
        if self.cases:
            self.is_case_ = np.isin([fold(group) for group in table.group], [fold(c) for c in self.cases])[:, None]
            if self.is_case_.all() or not self.is_case_.any():
                raise UserError(
                    "The cases for k-near must be some, but not all, of the groups in the contrast, "
                    "with enough people to be in every training fold."
                )
        return self

    def fit_transform(self, table: Table, y: Integers) -> Floats:
        return self._features(*self.fit(table, y)._nearest(self.known_, table.cv_group))

    def transform(self, table: Table) -> Floats:
        return self._features(*self.neighbours(table))

    def neighbours(self, table: Table) -> tuple[Integers, Floats]:
        """Rows × k: training rows, the nearest first, and their cosines. NaN marks a place that nobody fills."""
        return self._nearest(unit_length(self.space_.vectors(_passages(table))), table.cv_group)

    def get_feature_names_out(self, input_features: Any = None) -> list[str]:
        further = (f"k_near_{number + 1}" for number in range(1, self.is_case_.shape[1]))
        return ["k_near", *further, "near_similarity"]

    def _nearest(self, vectors: Floats, cv_group: Integers) -> tuple[Integers, Floats]:
        k = min(self.k, len(self.known_))
        rows, cosines = np.empty((len(vectors), k), dtype=np.intp), np.empty((len(vectors), k))
        for start in range(0, len(vectors), _AT_ONCE):
            here = slice(start, start + _AT_ONCE)
            distances = -(vectors[here] @ self.known_.T).round(12)
            barred = (
                (cv_group[here, None] == self.unit_)
                | ~vectors[here].any(axis=1, keepdims=True)
                | ~self.known_.any(axis=1)
            )
            distances[barred] = np.inf
            nearest = np.argpartition(distances, k - 1, axis=1)[:, :k]
            order = np.take_along_axis(distances, nearest, axis=1).argsort(axis=1, kind="stable")
            rows[here] = np.take_along_axis(nearest, order, axis=1)
            cosines[here] = -np.take_along_axis(distances, rows[here], axis=1)
        return rows, np.where(np.isfinite(cosines), cosines, np.nan)

    def _features(self, rows: Integers, cosines: Floats) -> Floats:
        filled = np.isfinite(cosines)
        sums = np.column_stack(((self.is_case_[rows] & filled[:, :, None]).sum(axis=1), np.nansum(cosines, axis=1)))
        with np.errstate(invalid="ignore"):
            return sums / filled.sum(axis=1, keepdims=True)
