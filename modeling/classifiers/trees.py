"""scikit-learn's random forest and AdaBoost, tree for tree, without their overhead.

On a cohort's few rows, scikit-learn spends nine tenths of an ensemble's time cloning and validating each tree. These
call its tree builder directly with the same seeds. That builder is not public, hence the pin in requirements.txt; the
tests compare both with the originals.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.tree._criterion import Gini
from sklearn.tree._splitter import BestSparseSplitter, BestSplitter
from sklearn.tree._tree import DepthFirstTreeBuilder, Tree

from modeling.arrays import Floats, Integers

_LARGEST = np.iinfo(np.int32).max


class _Grower:
    def __init__(self, X: Any, y: Any, seed: int | None) -> None:
        self.classes, labels = np.unique(y, return_inverse=True)
        self.labels = labels
        self.X = _columns(X)
        if not np.isfinite(self.X.data if sparse.issparse(X) else self.X).all():
            raise ValueError("the features hold missing or infinite values")
        self._y = np.ascontiguousarray(labels[:, None], dtype=float)
        self._counts = np.array([len(self.classes)], dtype=np.intp)
        self._seeds, self.random = np.random.RandomState(seed), np.random.RandomState(0)

    def next_seed(self) -> int:
        self.seed = self._seeds.randint(_LARGEST)
        return self.seed

    def grow(self, X: Any, weights: Floats, features: int, leaf: int = 1, depth: int = _LARGEST) -> Any:
        self.random.seed(self.seed)
        splitter_class = BestSparseSplitter if sparse.issparse(X) else BestSplitter
        splitter = splitter_class(Gini(1, self._counts), features, leaf, 0.0, self.random, None)
        tree = Tree(X.shape[1], self._counts, 1)
        DepthFirstTreeBuilder(splitter, 2 * leaf, leaf, 0.0, depth, 0.0).build(tree, X, self._y, weights, None)
        return tree


@dataclass(frozen=True)
class _Stump:
    column: int
    threshold: float
    below: int  # the class that it votes for there
    above: int

    @classmethod
    def grown(cls, grower: _Grower, best_columns: Integers, weights: Floats) -> "_Stump":
        """Only a tie needs all the columns, so that scikit-learn's order of trying them breaks it."""
        alone = len(best_columns) == 1
        X = _column(grower.X, best_columns[0])[:, None] if alone else grower.X
        tree = grower.grow(X, weights, X.shape[1], depth=1)
        votes = tree.value[:, 0].argmax(axis=1)
        if tree.node_count == 1:
            return cls(0, np.inf, votes[0], votes[0])
        return cls(best_columns[0] if alone else tree.feature[0], tree.threshold[0], votes[1], votes[2])

    def votes(self, columns: Any) -> Integers:
        return np.where(_column(columns, self.column) <= np.float64(self.threshold), self.below, self.above)


def _columns(X: Any) -> Any:
    return sparse.csc_array(X, dtype=np.float32) if sparse.issparse(X) else np.asfortranarray(X, np.float32)


def _column(columns: Any, number: int) -> Any:
    if not sparse.issparse(columns):
        return columns[:, number]
    entries, values = slice(*columns.indptr[number : number + 2]), np.zeros(columns.shape[0], np.float32)
    values[columns.indices[entries]] = columns.data[entries]
    return values


def _rows(X: Any) -> Any:
    return sparse.csr_array(X, dtype=np.float32) if sparse.issparse(X) else np.ascontiguousarray(X, np.float32)


class RandomForest(ClassifierMixin, BaseEstimator):
    def __init__(self, n_estimators: int = 100, min_samples_leaf: int = 1, random_state: int | None = None) -> None:
        self.n_estimators, self.min_samples_leaf, self.random_state = n_estimators, min_samples_leaf, random_state

    def fit(self, X: Any, y: Any, sample_weight: Floats | None = None) -> Self:
        grower, (rows, columns) = _Grower(X, y, self.random_state), X.shape
        self.classes_, self.trees_ = grower.classes, []
        chances = None if sample_weight is None else sample_weight / np.sum(sample_weight)
        for _ in range(self.n_estimators):
            grower.random.seed(grower.next_seed())
            drawn = np.bincount(grower.random.choice(rows, rows, p=chances), minlength=rows).astype(float)
            self.trees_.append(grower.grow(grower.X, drawn, max(1, int(np.sqrt(columns))), self.min_samples_leaf))
        return self

    def predict_proba(self, X: Any) -> Floats:
        rows = _rows(X)
        return np.mean([tree.predict(rows) for tree in self.trees_], axis=0)

    def predict(self, X: Any) -> Any:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class AdaBoost(ClassifierMixin, BaseEstimator):
    """SAMME over stumps. Where no stump beats chance, it scores everyone alike."""

    def __init__(self, n_estimators: int = 50, random_state: int | None = None) -> None:
        self.n_estimators, self.random_state = n_estimators, random_state

    def fit(self, X: Any, y: Any, sample_weight: Floats | None = None) -> Self:
        from modeling.classifiers.stumps import SortedColumns  # loads numba

        grower = _Grower(X, y, self.random_state)
        sorted_columns = SortedColumns(grower.X, grower.labels)
        self.classes_, self.stumps_ = grower.classes, []
        weights = np.ones(len(y)) if sample_weight is None else np.array(sample_weight, dtype=float)
        for _ in range(self.n_estimators):
            weights = np.maximum(weights / weights.sum(), np.finfo(float).eps)
            grower.next_seed()
            stump = _Stump.grown(grower, sorted_columns.best(weights), weights)
            wrong = stump.votes(grower.X) != grower.labels
            error = np.average(wrong, weights=weights)
            if error >= 1 - 1 / len(self.classes_):
                break
            say = np.log((1 - error) / error) + np.log(len(self.classes_) - 1) if error > 0 else 1.0
            self.stumps_.append((stump, say))
            if error <= 0:
                break
            weights = np.exp(np.log(weights) + say * wrong)
        return self

    def staged_decision_function(self, X: Any) -> Iterator[Floats]:
        columns, classes = _columns(X), len(self.classes_)
        ballots = np.where(np.eye(classes), 1, -1 / (classes - 1))
        votes, total = np.zeros((X.shape[0], classes)), 0.0
        stages: Sequence[tuple[_Stump | None, float]] = self.stumps_ if self.stumps_ else [(None, 1.0)]
        for stump, say in stages:
            total += say
            if stump is not None:
                votes += say * ballots[stump.votes(columns)]
            yield (votes[:, 1] - votes[:, 0] if classes == 2 else votes) / total

    def decision_function(self, X: Any) -> Floats:
        return deque(self.staged_decision_function(X), maxlen=1)[0]

    def predict(self, X: Any) -> Any:
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]
