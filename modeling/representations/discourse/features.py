"""Every feature of the discourse method: the per-sample measures, and those that are learned from other texts."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from features.extractor import Extractor
from features.text.discourse.family import Family, Measure
from features.text.discourse.measures import DISCOURSE_MEASURES, FAMILIES, UNIFORM_MEASURES
from features.text.discourse.surface import PAPER
from features.text.word_sequences import PLAIN_WORDS, TRIGRAMS
from modeling.arrays import Floats, Names, objects
from modeling.classifiers.base import Setup
from modeling.classifiers.standardise import Standardise
from modeling.representations.discourse.ngrams import NgramModel
from modeling.representations.discourse.reference_corpus import ReferenceCorpus
from modeling.representations.discourse.semantic import Content, Near
from modeling.representations.measured import Measured
from modeling.representations.table import Table

_LOG_PROBABILITY = (
    "Mean natural log-probability of a word{}, under a model that has not read the speaker or their family."
)
_LIKELIHOODS = tuple(
    Measure(f"ngram_{order}", f"{name} likelihood", _LOG_PROBABILITY.format(given), words=1)
    for order, name, given in (
        (1, "Unigram", ""),
        (2, "Bigram", " given the one before"),
        (3, "Trigram", " given the two before"),
    )
)
_SEMANTIC = (
    Measure(
        "k_near",
        "k-near",
        "Share of cases among the k training participants with the highest cosine in the LSA space, relatives aside.",
        words=1,
    ),
    Measure("near_similarity", "Closeness to neighbours", "Mean cosine with the same k.", "Rises with it.", words=1),
    Measure("content", "Amount of content", "Length of the text's LSA vector.", "Grows with it.", words=1),
    Measure("content_per_word", "Content per word", "That length ÷ words.", "Falls with it.", words=1),
)
# These depend on other texts, so they exist only inside a run, where the classes below compute them.
LEARNED = (
    Family("statistical", "Statistical", PAPER, _LIKELIHOODS),
    Family("semantic", "Semantic", PAPER, _SEMANTIC),
)
REFERENCE = (*FAMILIES[:2], *LEARNED, *FAMILIES[2:])
FEATURE_CLASSES = {family.key: family.title for family in REFERENCE}
_DESCRIBED = {measure.key: (measure.title, family.key) for family in REFERENCE for measure in family.measures}


def describe(feature: str) -> str:
    if feature not in _DESCRIBED:
        return f"k-near, for class {int(feature.removeprefix('k_near_')) + 1}"
    return _DESCRIBED[feature][0]


def class_of(feature: str) -> str:
    return _DESCRIBED.get(feature, _DESCRIBED["k_near"])[1]


def measured_by(options: Mapping[str, Any]) -> Extractor:
    return UNIFORM_MEASURES if options["sentences"] == "uniform" else DISCOURSE_MEASURES


def needs(options: Mapping[str, Any]) -> tuple[Extractor, ...]:
    further = {"statistical": TRIGRAMS, "semantic": PLAIN_WORDS}
    return (measured_by(options), *(extractor for key, extractor in further.items() if key in options["features"]))


def near_cases(options: Mapping[str, Any]) -> list[str]:
    return [name.strip() for name in options["near_cases"].split(",") if name.strip()]


class Likelihoods(TransformerMixin, BaseEstimator):
    """Under the reference corpus's model; or else under that of the training rows outside the row's own unit."""

    def __init__(self, reference: ReferenceCorpus | None, prior: float) -> None:
        self.reference, self.prior = reference, prior

    def fit_transform(self, table: Table, y: Any = None) -> Floats:
        self.model_ = self.reference.ngrams if self.reference else NgramModel.of_counts(table[TRIGRAMS])
        return self.model_.score(table[TRIGRAMS], self.prior, None if self.reference else table.cv_group)

    def transform(self, table: Table) -> Floats:
        return self.model_.score(table[TRIGRAMS], self.prior)

    def get_feature_names_out(self, input_features: Any = None) -> list[str]:
        return [measure.key for measure in _LIKELIHOODS]


class DiscourseFeatures(TransformerMixin, BaseEstimator):
    """The chosen classes of features, as z-scores against the training rows. A missing value stays NaN."""

    def __init__(self, setup: Setup, learned: bool = True, with_near: bool = True) -> None:
        self.setup, self.learned, self.with_near = setup, learned, with_near

    def fit(self, table: Table, y: Any) -> Self:
        self.fit_transform(table, y)
        return self

    def fit_transform(self, table: Table, y: Any) -> Floats:
        options, reference = self.setup.options, self.setup.resources.get("reference")
        names = [measure.key for family in FAMILIES if family.key in options["features"] for measure in family.measures]
        self.steps_: list[Any] = [Measured(measured_by(options), names)]
        self.near_: Near | None = None
        if self.learned and "statistical" in options["features"]:
            self.steps_.append(Likelihoods(reference, options["smoothing"]))
        if self.learned and "semantic" in options["features"]:
            self.steps_.append(Content(reference, options["dimensions"], self.setup.seed))
            if self.with_near:
                self.near_ = Near(reference, options["dimensions"], options["neighbours"], near_cases(options))
                self.steps_.append(self.near_)
        X = np.hstack([step.fit_transform(table, y) for step in self.steps_])
        if not np.isfinite(X).any():
            raise ValueError("no training text supports any of the chosen features")
        self.scale_ = Standardise(unit_rows=False).fit(X)
        return self._scaled(X)

    def transform(self, table: Table) -> Floats:
        return self._scaled(np.hstack([step.transform(table) for step in self.steps_]))

    def get_feature_names_out(self, input_features: Any = None) -> Names:
        return objects(name for step in self.steps_ for name in step.get_feature_names_out())

    def _scaled(self, X: Floats) -> Floats:
        return np.where(np.isfinite(X), self.scale_.transform(X), np.nan)
