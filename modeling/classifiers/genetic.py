"""Genetic programming as a scikit-learn classifier."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from modeling.arrays import Floats, dense
from modeling.classifiers.standardise import Standardise


class GeneticClassifier(ClassifierMixin, BaseEstimator):
    """One expression over standardised features, whose sign is the class. With more classes, one for each.

    `most_features` caps a tree's features. `parsimony` is the bonus in fitness for using few, which fades over the
    generations. `similarity` is the bonus of a mate that has the same features. A missing value counts as the mean.
    """

    def __init__(
        self,
        population: int = 3000,
        generations: int = 30,
        most_features: int = 30,
        parsimony: float = 0.2,
        similarity: float = 0.2,
        random_state: Any = None,
    ) -> None:
        self.population, self.generations, self.most_features = population, generations, most_features
        self.parsimony, self.similarity, self.random_state = parsimony, similarity, random_state

    def fit(self, X: Any, y: Any, sample_weight: Floats | None = None) -> Self:
        from modeling.classifiers.evolution import evolve  # loads numba

        X, y = validate_data(self, dense(X), y, ensure_all_finite="allow-nan")
        self.classes_ = np.unique(y)
        if len(self.classes_) < 2:
            raise ValueError("the training rows hold one class")
        self.standardise_ = Standardise(unit_rows=False).fit(X)
        X, weights = self.standardise_.transform(X), np.ones(len(y)) if sample_weight is None else sample_weight
        settings, two = self.get_params(), len(self.classes_) == 2
        rng = np.random.default_rng(settings.pop("random_state"))
        self.evolved_ = []
        for label in self.classes_[1:] if two else self.classes_:
            own = y == label
            # One class against many could do well by never being chosen.
            evened = weights if two else weights / np.where(own, weights[own].sum(), weights[~own].sum())
            self.evolved_.append(evolve(X, own, np.asarray(evened), rng, **settings))
        self.spread_ = np.maximum(np.median(np.abs(self._values(X)), axis=0), 1e-12)
        return self

    def decision_function(self, X: Any) -> Floats:
        """The expression's value, squashed: a division can make it as large as it likes."""
        check_is_fitted(self)
        X = validate_data(self, dense(X), reset=False, ensure_all_finite="allow-nan")
        scores = np.tanh(self._values(self.standardise_.transform(X)) / self.spread_)
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> Any:
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]

    def expressions(self, names: Sequence[str]) -> list[str]:
        from modeling.classifiers.expressions import written

        return [written(each.tree, names, each.constants) for each in self.evolved_]

    def _values(self, X: Floats) -> Floats:
        from modeling.classifiers.expressions import values

        outputs = np.column_stack([values(each.tree, X, each.constants) for each in self.evolved_])
        return np.nan_to_num(outputs, posinf=1e38, neginf=-1e38)
