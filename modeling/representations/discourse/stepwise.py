from typing import Any, Self

from sklearn.base import BaseEstimator, TransformerMixin

from modeling.arrays import Floats, Integers, Names
from modeling.classifiers.discriminant import stepwise
from modeling.representations.table import Table


class Stepwise(TransformerMixin, BaseEstimator):
    """Those features of another representation that stepwise discriminant analysis picks on the training rows."""

    def __init__(self, source: Any, most: int) -> None:
        self.source, self.most = source, most

    def fit(self, table: Table, y: Integers) -> Self:
        self.fit_transform(table, y)
        return self

    def fit_transform(self, table: Table, y: Integers) -> Floats:
        X = self.source.fit_transform(table, y)
        self.chosen_ = stepwise(X, y, table.cv_group, self.most)
        return X[:, self.chosen_]

    def transform(self, table: Table) -> Floats:
        return self.source.transform(table)[:, self.chosen_]

    def get_feature_names_out(self, input_features: Any = None) -> Names:
        return self.source.get_feature_names_out()[self.chosen_]
