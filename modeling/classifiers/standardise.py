"""Z-scores without scikit-learn's checks of input, which take most of StandardScaler's time on a cohort's few rows.

benchmarks/drop_ins.py measures the difference.
"""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from modeling.arrays import Floats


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
