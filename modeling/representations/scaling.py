"""Steps between a representation and a classifier."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from modeling.representations.columns import Floats
from modeling.representations.table import Table


class Standardise(TransformerMixin, BaseEstimator):
    """Z-scores, with missing values at the mean. With `unit_rows`, rows have unit length on average, as TF-IDF's do,
    so that one grid of penalties suits every representation."""

    def __init__(self, unit_rows: bool = True) -> None:
        self.unit_rows = unit_rows

    def fit(self, X: Floats, y: Any = None) -> Self:
        known = np.isfinite(X)
        count = np.maximum(known.sum(axis=0), 1)
        self.mean_ = np.where(known, X, 0).sum(axis=0) / count
        spread = np.sqrt((np.where(known, X - self.mean_, 0) ** 2).sum(axis=0) / count)
        varies = spread > 1e-10 * np.maximum(np.abs(self.mean_), 1e-100)
        self.scale_ = np.where(varies, spread, np.inf) * np.sqrt(max(varies.sum(), 1) if self.unit_rows else 1)
        return self

    def transform(self, X: Floats) -> Floats:
        return np.where(np.isfinite(X), X - self.mean_, 0) / self.scale_


class Descriptors(TransformerMixin, BaseEstimator):
    """Facts about the rows as numbers: age, gender, site, transcriber, language, length, or a covariate's name."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names

    def fit(self, table: Table, y: Any = None) -> Self:
        self.levels_ = [np.unique(values) if values.dtype == object else None for values in self._values(table)]
        self.standardise_ = Standardise(unit_rows=False).fit(self._numbers(table))
        return self

    def transform(self, table: Table) -> Floats:
        return self.standardise_.transform(self._numbers(table))

    def _values(self, table: Table) -> list[Any]:
        facts = {name: [getattr(table, name)] for name in ("age", "gender", "site", "transcriber", "language")}
        facts["length"] = [np.log1p(table.words), np.log(table.samples)]
        return [values for name in self.names for values in facts.get(name) or [table.covariates[name]]]

    def _numbers(self, table: Table) -> Floats:
        pairs = zip(self._values(table), self.levels_, strict=True)
        return (
            np.column_stack([values if levels is None else values[:, None] == levels for values, levels in pairs]) * 1.0
        )


class RegressOut(BaseEstimator):
    """Removes from each feature what the named descriptors predict of it by least squares."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names

    def fit(self, X: Any, table: Table) -> Self:
        self.descriptors_ = Descriptors(self.names).fit(table)
        self.slopes_ = np.linalg.pinv(self.descriptors_.transform(table), rcond=1e-10) @ X
        return self

    def transform(self, X: Any, table: Table) -> Floats:
        return (X.toarray() if sparse.issparse(X) else X) - self.descriptors_.transform(table) @ self.slopes_
