"""From cached sentences to observations, and from those to the few features that a classifier gets."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from features.extractor import Extractor
from features.speech.families import FEATURES, SENTENCE_FEATURES
from features.speech.measures import ACOUSTICS
from features.speech.statistics import statistics
from modeling.arrays import Floats, Integers, Names, class_weights, objects
from modeling.classifiers.standardise import Standardise
from modeling.representations.base import Representation
from modeling.representations.columns import Measures
from modeling.representations.selectors import AnovaPruning, GeneticSelection
from modeling.representations.table import Table

MOST_DEVIATIONS = 4  # one tracking error would otherwise decide a Gaussian's verdict on a person
_NAMES = objects(FEATURES)
_AT_ONCE = 64  # observations


def extractor_of(options: Mapping[str, Any]) -> Extractor:
    return ACOUSTICS[options.get("channel", "mix")]


def observations(samples: Table, extractor: Extractor, size: int) -> Table:
    """A row for every `size` consecutive sentences that a person spoke for one story, in one file or in several.

    What is left over joins the last observation. Someone with fewer sentences has one observation of them all.
    """
    values = samples[extractor].values
    tellings: dict[tuple[int, str, str], list[int]] = {}
    for row, acoustics in enumerate(values):
        if acoustics and len(acoustics["sentences"]):
            tellings.setdefault((samples.person[row], samples.story[row], samples.language[row]), []).append(row)
    sources: list[int] = []
    groups: list[Floats] = []
    for rows in tellings.values():
        parts = [values[row]["sentences"] for row in rows]
        sentences, source = np.concatenate(parts), np.repeat(rows, [len(part) for part in parts])
        starts = size * np.arange(max(len(sentences) // size, 1))
        sources.extend(source[starts])
        groups.extend(np.split(sentences, starts[1:]))
    matrix, lengths = np.empty((len(groups), len(FEATURES))), np.array([len(group) for group in groups])
    for length in np.unique(lengths):
        same = np.flatnonzero(lengths == length)
        for part in np.split(same, range(_AT_ONCE, len(same), _AT_ONCE)):
            matrix[part] = statistics(np.array([groups[n].T for n in part])).reshape(len(part), -1)
    table = samples.only().take(np.array(sources, dtype=np.intp))
    return replace(table, columns={extractor.key: Measures(matrix, _NAMES)})


class Observed(Representation):
    """Its rows depend on a setting, so they are made from the cached sentences when they are asked for."""

    def rows(self, samples: Table, options: Mapping[str, Any]) -> Table:
        return observations(samples, extractor_of(options), options["sentences"])


class Selected(TransformerMixin, BaseEstimator):
    """What is left after ANOVA on people's means and, if given, genetic programming; as bounded z-scores."""

    def __init__(self, extractor: Extractor, pruning: AnovaPruning, genetic: GeneticSelection | None = None) -> None:
        self.extractor, self.pruning, self.genetic = extractor, pruning, genetic

    def fit(self, table: Table, y: Integers) -> Self:
        X, weights = table[self.extractor].matrix, class_weights(y, table.person)
        self.pruned_ = self.pruning.fit(X, y, table.person).ranking_
        self.standardise_ = Standardise(unit_rows=False).fit(X[:, self.pruned_])
        scores = self._scores(table)
        self.kept_ = self.genetic.fit(scores, y, weights).ranking_ if self.genetic else np.arange(len(self.pruned_))
        self.class_means_ = np.array([np.average(scores, 0, weights * (y == label)) for label in np.unique(y)])
        return self

    def transform(self, table: Table) -> Floats:
        return self._scores(table)[:, self.kept_]

    def get_feature_names_out(self, input_features: Any = None) -> Names:
        return _NAMES[self.pruned_[self.kept_]]

    def _scores(self, table: Table) -> Floats:
        scores = self.standardise_.transform(table[self.extractor].matrix[:, self.pruned_])
        return scores.clip(-MOST_DEVIATIONS, MOST_DEVIATIONS)


class MeanVoice(TransformerMixin, BaseEstimator):
    """Each feature's mean over all of a person's sentences, for methods that take one row a person."""

    def __init__(self, extractor: Extractor) -> None:
        self.extractor = extractor

    def fit(self, table: Table, y: Any = None) -> Self:
        self.known_ = np.isfinite(self._means(table)).any(axis=0)
        return self

    def transform(self, table: Table) -> Floats:
        return self._means(table)[:, self.known_]

    def get_feature_names_out(self, input_features: Any = None) -> Names:
        return objects(SENTENCE_FEATURES)[self.known_]

    def _means(self, table: Table) -> Floats:
        means = np.full((len(table), len(SENTENCE_FEATURES)), np.nan)
        for row, recordings in enumerate(table[self.extractor].values):
            if heard := [acoustics["sentences"] for acoustics in recordings if acoustics]:
                sentences = np.concatenate(heard)
                counts = np.isfinite(sentences).sum(axis=0)
                np.divide(np.nansum(sentences, axis=0), counts, out=means[row], where=counts > 0)
        return means


class RecordingProperties(TransformerMixin, BaseEstimator):
    """How each sample was recorded, and what its pauses sound like."""

    def __init__(self, extractor: Extractor) -> None:
        self.extractor = extractor

    def fit(self, table: Table, y: Any = None) -> Self:
        self.names_ = objects(sorted({name for row in self._rows(table) for name in row}))
        return self

    def transform(self, table: Table) -> Floats:
        cells = [[row.get(name, np.nan) for name in self.names_] for row in self._rows(table)]
        return np.array(cells, dtype=float).reshape(len(table), len(self.names_))

    def get_feature_names_out(self, input_features: Any = None) -> Names:
        return self.names_

    def _rows(self, table: Table) -> list[dict[str, float]]:
        return [acoustics["properties"] if acoustics else {} for acoustics in table[self.extractor].values]
