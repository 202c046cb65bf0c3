from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import SVC
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from modeling.arrays import Floats


class Svm(ClassifierMixin, BaseEstimator):
    """scikit-learn's SVC. The kernel comes from one matrix product, where libsvm would take the rows pair by pair."""

    def __init__(self, kernel: str = "linear", C: float = 1.0) -> None:
        self.kernel, self.C = kernel, C

    def fit(self, X: Any, y: Any, sample_weight: Floats | None = None) -> Self:
        variance = (X.multiply(X).mean() - X.mean() ** 2) if sparse.issparse(X) else X.var()
        self.rows_, self.gamma_ = X, 1 / (X.shape[1] * variance) if variance else 1.0
        self.svc_ = SVC(kernel="precomputed", C=self.C).fit(self._kernel(X), y, sample_weight=sample_weight)
        self.classes_ = self.svc_.classes_
        return self

    def decision_function(self, X: Any) -> Floats:
        return self.svc_.decision_function(self._kernel(X))

    def predict(self, X: Any) -> Any:
        return self.svc_.predict(self._kernel(X))

    @property
    def coef_(self) -> Floats:
        if self.kernel != "linear" or len(self.classes_) > 2:
            raise AttributeError("only a linear machine for two classes has one weight a feature")
        return self.svc_.dual_coef_ @ self.rows_[self.svc_.support_]

    def _kernel(self, X: Any) -> Floats:
        products = safe_sparse_dot(X, self.rows_.T, dense_output=True)
        if self.kernel == "linear":
            return products
        distances = row_norms(X, squared=True)[:, None] + row_norms(self.rows_, squared=True) - 2 * products
        return np.exp(-self.gamma_ * np.maximum(distances, 0))
