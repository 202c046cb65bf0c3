"""Measures as clinicians read them: against what is usual for a person's age and gender."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from modeling.arrays import Floats, Names
from modeling.classifiers.standardise import Standardise
from modeling.representations.scaling import Descriptors
from modeling.representations.table import Table

FURTHEST = 4.0  # standard deviations; beyond that, one odd value would decide the score


class Normed(TransformerMixin, BaseEstimator):
    """Another transformer's features, less what age and gender predict of them within the training classes.

    A slope is shrunk by its own uncertainty, since a slope that is only noise would put age into the feature.
    With `root`, the features are shares, whose square roots have an even spread. A numeric target gets no norms.
    """

    def __init__(self, inner: Any, root: bool = False) -> None:
        self.inner, self.root = inner, root

    def fit(self, table: Table, y: Any) -> Self:
        self.inner.fit(table, y)
        self.standardise_ = Standardise(unit_rows=False).fit(self._raw(table))
        self.descriptors_ = Descriptors(["age", "gender"]).fit(table)
        facts, Z = self.descriptors_.transform(table), np.nan_to_num(self._scores(table))
        self.slopes_ = np.zeros((facts.shape[1], Z.shape[1]))
        if y.dtype.kind != "f":
            for here in (y == label for label in np.unique(y)):
                facts[here] -= facts[here].mean(axis=0)
                Z[here] -= Z[here].mean(axis=0)
            slopes = np.linalg.pinv(facts, rcond=1e-8) @ Z
            explained, left = ((facts @ slopes) ** 2).sum(axis=0), (Z - facts @ slopes).var(axis=0)
            by_chance = 2 * np.linalg.matrix_rank(facts, tol=1e-6) * left
            self.slopes_ = slopes * np.clip(1 - by_chance / np.maximum(explained, 1e-12), 0, 1)
        return self

    def transform(self, table: Table) -> Floats:
        return self._scores(table) - self.descriptors_.transform(table) @ self.slopes_

    def get_feature_names_out(self, input_features: Any = None) -> Names:
        return self.inner.get_feature_names_out()

    def _raw(self, table: Table) -> Floats:
        return np.sqrt(self.inner.transform(table)) if self.root else self.inner.transform(table)

    def _scores(self, table: Table) -> Floats:
        raw = self._raw(table)
        return np.where(np.isfinite(raw), self.standardise_.transform(raw).clip(-FURTHEST, FURTHEST), np.nan)
