"""Representations of the sets of measures that pool a person's samples themselves."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from features.extractor import MeasureSet, Use
from features.timing import measures as timing
from modeling.arrays import Floats, Names, objects
from modeling.representations.table import Table


class Pooled(TransformerMixin, BaseEstimator):
    """A set's measures over all of a person's samples together. It keeps those that some training row has."""

    def __init__(self, measures: MeasureSet) -> None:
        self.measures = measures

    def fit(self, table: Table, y: Any = None) -> Self:
        rows = _rows(self.measures, table)
        offered = [each.name for each in self.measures.definitions if each.use is Use.MEASURE]
        self.names_ = objects(name for name in offered if any(_is_number(row.get(name)) for row in rows))
        if not len(self.names_):
            reason = next((row[offered[0]] for row in rows if row), "Nobody has a sample that it can read")
            raise ValueError(reason)
        return self

    def transform(self, table: Table) -> Floats:
        return _matrix(_rows(self.measures, table), self.names_)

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
        return np.column_stack((_matrix(_rows(timing.MEASURES, table), names), np.log1p(turns)))


def _matrix(rows: list[dict[str, Any]], names: Any) -> Floats:
    cells = [[row[name] if _is_number(row.get(name)) else np.nan for name in names] for row in rows]
    return np.array(cells, dtype=float).reshape(len(rows), len(names))


def _rows(measures: MeasureSet, people: Table) -> list[dict[str, Any]]:
    def pool(values: list[Any]) -> dict[str, Any]:
        assert measures.pool
        given = [value for value in values if value is not None]
        return measures.pool(given) if given else {}

    return people[measures.extractors[0]].derived(pool)


def _is_number(value: Any) -> bool:
    return value is not None and not isinstance(value, str)
