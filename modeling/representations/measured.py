from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from features.extractor import Extractor
from modeling.arrays import Floats, Names, objects
from modeling.representations.table import Table


class Measured(TransformerMixin, BaseEstimator):
    """An extractor's measures as they are: the named ones, or else those that some training row has."""

    def __init__(self, extractor: Extractor, names: list[str] | None = None) -> None:
        self.extractor, self.names = extractor, names

    def fit(self, table: Table, y: Any = None) -> Self:
        measures = table[self.extractor]
        known = measures.names[np.isfinite(measures.matrix).any(axis=0)]
        self.names_ = known if self.names is None else objects(self.names)
        return self

    def transform(self, table: Table) -> Floats:
        measures = table[self.extractor]
        columns = {name: column for column, name in enumerate(measures.names)}
        padded = np.pad(measures.matrix, ((0, 0), (0, 1)), constant_values=np.nan)
        return padded[:, [columns.get(name, -1) for name in self.names_]]

    def get_feature_names_out(self, input_features: Any = None) -> Names:
        return self.names_
