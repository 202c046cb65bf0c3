"""Representations of the sets of measures that pool a person's samples themselves."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from features.extractor import MeasureSet, Use
from features.timing import measures as timing
from modeling.arrays import Floats, Names, objects
from modeling.representations.table import Table


class Pooled(TransformerMixin, BaseEstimator):
    """A set's measures over all of a person's samples together. It keeps those that enough rows have."""

    def __init__(self, measures: MeasureSet, least_known: float = 0.2) -> None:
        self.measures, self.least_known = measures, least_known

    def fit(self, table: Table, y: Any = None) -> Self:
        offered = objects(each.name for each in self.measures.definitions if each.use is Use.MEASURE)
        known = np.isfinite(_matrix(self.measures, table, offered))
        self.names_ = offered[known.mean(axis=0) >= self.least_known]
        if not len(self.names_):
            lacking = table[self.measures.extractors[0]].values[known[:, 0].argmin()]
            raise ValueError(_pooled(self.measures, lacking).get(offered[0], "Too few have a sample that it reads"))
        return self

    def transform(self, table: Table) -> Floats:
        return _matrix(self.measures, table, self.names_)

    def get_feature_names_out(self, input_features: Any = None) -> Names:
        return self.names_


class Partner(TransformerMixin, BaseEstimator):
    """How the interviewer spoke with each person: how often, how much, how fast and how soon."""

    def fit(self, table: Table, y: Any = None) -> Self:
        return self

    def transform(self, table: Table) -> Floats:
        names = [each.name for each in timing.DEFINITIONS if each.use is Use.CHECK]
        turns = [
            sum(len(each["partner"]["turn_words"]) for each in samples if each)
            for samples in table[timing.TURN_TIMING].values
        ]
        return np.column_stack((_matrix(timing.MEASURES, table, names), np.log1p(turns)))


def _matrix(measures: MeasureSet, people: Table, names: Iterable[str]) -> Floats:
    """NaN where a person lacks a measure."""
    places = {each.name: place for place, each in enumerate(measures.definitions)}

    def numbers(values: list[Any]) -> Floats:
        row = _pooled(measures, values)
        return np.array([np.nan if isinstance(value := row.get(name, ""), str) else value for name in places], float)

    rows = np.reshape(people[measures.extractors[0]].derived(numbers), (len(people), len(places)))
    return rows[:, [places[name] for name in names]]


def _pooled(measures: MeasureSet, values: list[Any]) -> dict[str, Any]:
    assert measures.pool
    given = [value for value in values if value is not None]
    return measures.pool(given) if given else {}
