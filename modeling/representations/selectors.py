"""Feature selection that reads the labels: ANOVA, and genetic programming. Both take any numeric matrix."""

from typing import Any, Self

import numpy as np
from scipy import special
from sklearn.base import BaseEstimator, clone
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import validate_data

from modeling.arrays import Floats, Integers, dense, membership
from modeling.classifiers.genetic import GeneticClassifier
from modeling.representations.columns import Measures

LEAST_KNOWN = 0.7  # of each class; a feature that is missing more often would measure the recordings


def anova(X: Floats, label: Integers) -> Floats:
    """Each column's p-value by the one-way F test, skipping NaN. NaN for one that is constant or too often missing."""
    known, classes = np.isfinite(X), np.eye(label.max() + 1)[label].T
    counts = classes @ known
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = X.sum(axis=0, where=known) / counts.sum(axis=0)
        centred = np.where(known, X - mean, 0)
        total, between = (centred**2).sum(axis=0), ((classes @ centred) ** 2 / counts).sum(axis=0)
        freedom = counts.sum(axis=0) - len(classes)
        p = special.fdtrc(len(classes) - 1, freedom, between / (len(classes) - 1) * freedom / np.abs(total - between))
    common = (counts >= LEAST_KNOWN * classes.sum(axis=1, keepdims=True)).all(axis=0)
    return np.where(common & (total > 1e-12 * mean**2), p, np.nan)


class _Selector(SelectorMixin, BaseEstimator):
    ranking_: Integers  # the kept columns, best first

    def _get_support_mask(self) -> Any:
        return np.isin(np.arange(self.n_features_in_), self.ranking_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.target_tags.required = True
        return tags


class AnovaPruning(_Selector):
    """Keeps the features with p below `alpha`, but at least the `fewest` best. Of identical columns it keeps the first.

    A speaker's rows are not independent, so with `groups` the test is on each group's means.
    """

    def __init__(self, alpha: float = 0.05, fewest: int = 1) -> None:
        self.alpha, self.fewest = alpha, fewest

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        X, y = validate_data(self, dense(X), y, ensure_all_finite="allow-nan", dtype=float)
        label = np.unique(y, return_inverse=True)[1]
        if groups is not None:
            pairs = np.unique(groups, return_inverse=True)[1] * (label.max() + 1) + label
            _, first, owner = np.unique(pairs, return_index=True, return_inverse=True)
            X, label = Measures(X, np.empty(0, object)).join(membership(owner, len(first))).matrix, label[first]
        self.pvalues_ = anova(X, label)
        distinct: dict[bytes, int] = {}
        for column in np.argsort(self.pvalues_, kind="stable")[: np.isfinite(self.pvalues_).sum()]:
            if self.pvalues_[column] >= self.alpha and len(distinct) >= self.fewest:
                break
            distinct.setdefault(X[:, column].tobytes(), column)
        if not distinct:
            raise ValueError("no feature varies and is known for most of each class")
        self.ranking_ = np.array(list(distinct.values()))
        return self


class GeneticSelection(_Selector):
    """Keeps the `count` features that the best trees of several runs use most often.

    Ties go to the feature that more of the last generations use, and then to the earlier column.
    """

    def __init__(
        self, classifier: GeneticClassifier | None = None, runs: int = 10, count: int = 16, random_state: Any = None
    ) -> None:
        self.classifier, self.runs, self.count, self.random_state = classifier, runs, count, random_state

    def fit(self, X: Any, y: Any, sample_weight: Floats | None = None) -> Self:
        X, y = validate_data(self, dense(X), y, ensure_all_finite="allow-nan")
        seeds = np.random.default_rng(self.random_state).integers(2**31, size=self.runs).tolist()
        template = self.classifier or GeneticClassifier()
        self.runs_ = [clone(template).set_params(random_state=seed).fit(X, y, sample_weight) for seed in seeds]
        evolved = [each for run in self.runs_ for each in run.evolved_]
        chosen = np.concatenate([each.features for each in evolved])
        self.frequency_ = np.bincount(chosen, minlength=X.shape[1]) / len(evolved)
        self.ranking_ = np.lexsort((-np.sum([each.usage for each in evolved], axis=0), -self.frequency_))[: self.count]
        return self
