"""Steps between a representation and a classifier."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from modeling.arrays import Floats, dense, objects
from modeling.classifiers.standardise import Standardise
from modeling.representations.table import FACTS, Table


class WithinLanguage(BaseEstimator):
    """Z-scores against the training controls of each row's own language.

    A language with few controls borrows its spread from the others. One with none is measured against all controls.
    """

    BORROWED = 5  # people's worth

    def fit(self, X: Floats, language: Any, control: Any) -> Self:
        self.all_ = Standardise(unit_rows=False).fit(X)
        Z = np.where(np.isfinite(X), self.all_.transform(X), np.nan)
        own = {code: Z[control & (language == code)] for code in np.unique(language[control])}
        self.means_ = {code: Standardise().fit(rows).mean_ for code, rows in own.items()}
        squares = {code: np.nansum((rows - self.means_[code]) ** 2, axis=0) for code, rows in own.items()}
        # What is constant among controls keeps some spread, or the cases would be infinitely far away.
        shared = np.maximum(sum(squares.values()) / max(control.sum() - len(own), 1), 0.05)
        self.spreads_ = {
            code: np.sqrt((squares[code] + self.BORROWED * shared) / (len(rows) - 1 + self.BORROWED))
            for code, rows in own.items()
        }
        self.others_ = Standardise().fit(Z[control]).mean_, np.sqrt(shared)
        return self

    def transform(self, X: Floats, language: Any) -> Floats:
        Z = np.where(np.isfinite(X), self.all_.transform(X), np.nan)
        for code in np.unique(language):
            mean, spread = (self.means_[code], self.spreads_[code]) if code in self.means_ else self.others_
            Z[language == code] = (Z[language == code] - mean) / spread
        return Z


class Descriptors(TransformerMixin, BaseEstimator):
    """Facts about the rows as numbers: one of `FACTS`, the story, the length or a covariate."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names

    def fit(self, table: Table, y: Any = None) -> Self:
        self.levels_ = [_shared(values) if values.dtype == object else None for values in self._values(table)]
        self.standardise_ = Standardise(unit_rows=False).fit(self._numbers(table))
        return self

    def transform(self, table: Table) -> Floats:
        return self.standardise_.transform(self._numbers(table))

    def _values(self, table: Table) -> list[Any]:
        facts = {name: [getattr(table, name)] for name in (*FACTS, "story")}
        facts["length"] = [np.log1p(table.words), np.log(table.samples)]
        return [values for name in self.names for values in facts.get(name) or [table.covariates[name]]]

    def _numbers(self, table: Table) -> Floats:
        pairs = zip(self._values(table), self.levels_, strict=True)
        return (
            np.column_stack([values if levels is None else values[:, None] == levels for values, levels in pairs]) * 1.0
        )


def _shared(values: Any) -> Any:
    """The levels that two or more rows have, or else the first. A level of one row teaches nothing about another."""
    rows = Counter(values)  # np.unique would sort every row's string
    return objects(sorted(level for level in rows if rows[level] > 1) or [min(rows)])


class RegressOut(BaseEstimator):
    """Removes from each feature what the named descriptors predict of it by least squares."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names

    def fit(self, X: Any, table: Table) -> Self:
        self.descriptors_ = Descriptors(self.names).fit(table)
        self.slopes_ = np.linalg.pinv(self.descriptors_.transform(table), rcond=1e-10) @ X
        return self

    def transform(self, X: Any, table: Table) -> Floats:
        return dense(X) - self.descriptors_.transform(table) @ self.slopes_
