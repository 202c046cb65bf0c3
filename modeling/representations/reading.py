"""Representations of what the pretrained language model made of a person's texts."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from features.text import reading
from modeling.arrays import Floats, Names, objects
from modeling.representations.table import Table


class States(TransformerMixin, BaseEstimator):
    """The mean of its hidden states, and their spread."""

    def fit(self, table: Table, y: Any = None) -> Self:
        width = reading.states(_sums(table))[0].shape[1]
        self.names_ = objects(f"{kind} {place + 1}" for kind in ("mean", "spread") for place in range(width))
        return self

    def transform(self, table: Table) -> Floats:
        if not table[reading.READING].matrix.size:
            return np.full((len(table), len(self.names_)), np.nan)
        return np.hstack(reading.states(table[reading.READING].matrix))

    def get_feature_names_out(self, input_features: Any = None) -> Names:
        return self.names_


class Surprisal(TransformerMixin, BaseEstimator):
    """It is missing for anyone with an unchecked machine transcript, as on the measures page."""

    def fit(self, table: Table, y: Any = None) -> Self:
        _sums(table)
        return self

    def transform(self, table: Table) -> Floats:
        if not table[reading.READING].matrix.size:
            return np.full((len(table), len(reading.SURPRISAL)), np.nan)
        unchecked = np.array([any(samples) for samples in table[reading.IS_UNCHECKED].values])
        return np.where(unchecked[:, None], np.nan, reading.surprisal(table[reading.READING].matrix))

    def get_feature_names_out(self, input_features: Any = None) -> Names:
        return objects(reading.SURPRISAL)


def _sums(table: Table) -> Floats:
    sums = table[reading.READING].matrix
    if not np.isfinite(sums).any():
        raise ValueError("the language model does not read this language")
    return sums
