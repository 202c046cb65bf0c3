"""scikit-learn's random forest and AdaBoost, tree for tree, without their overhead.

On a cohort's few rows, scikit-learn spends nine tenths of an ensemble's time cloning and validating each tree.
benchmarks/drop_ins.py measures the difference, and the tests compare both with the originals.
The compiled parts are imported on first use, since numba takes long to load.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from modeling.arrays import Floats, Integers

# Every node of our own trees reads whole columns, so their cost is quadratic. Larger forests are scikit-learn's.
MOST_ROWS = 1000


def _seeds(random_state: int | None, count: int) -> Integers:
    return np.random.RandomState(random_state).randint(np.iinfo(np.int32).max, size=count)


def _require_finite(X: Any) -> None:
    columns = _columns(X)
    if not np.isfinite(columns.data if sparse.issparse(columns) else columns).all():
        raise ValueError("the features hold missing or infinite values")


@dataclass(frozen=True)
class _Stump:
    column: int
    threshold: float
    below: int  # the class that it votes for there
    above: int

    @classmethod
    def at(cls, column: int, threshold: float, columns: Any, labels: Integers, weights: Floats) -> Self:
        above, classes = _column(columns, column) > np.float64(threshold), labels.max() + 1
        sides = np.bincount(above * classes + labels, weights, 2 * classes).reshape(2, classes)
        return cls(column, threshold, *sides.argmax(axis=1))

    @classmethod
    def after_a_tie(cls, columns: Any, labels: Integers, weights: Floats, random: Any) -> Self:
        """scikit-learn's own order of trying the columns breaks it."""
        fitted = DecisionTreeClassifier(max_depth=1, random_state=random).fit(
            columns, labels, weights, check_input=False
        )
        tree = fitted.tree_
        votes = tree.value[:, 0].argmax(axis=1)
        if tree.node_count == 1:
            return cls(0, np.inf, votes[0], votes[0])
        return cls(tree.feature[0], tree.threshold[0], votes[1], votes[2])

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


class RandomForest(ClassifierMixin, BaseEstimator):
    def __init__(self, n_estimators: int = 100, min_samples_leaf: int = 1, random_state: int | None = None) -> None:
        self.n_estimators, self.min_samples_leaf, self.random_state = n_estimators, min_samples_leaf, random_state

    def fit(self, X: Any, y: Any, sample_weight: Floats | None = None) -> Self:
        _require_finite(X)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(y) > MOST_ROWS:
            self.trees_: Any = RandomForestClassifier(**self.get_params()).fit(X, y, sample_weight)
            return self
        from modeling.classifiers import forest, splits

        seeds, tried = _seeds(self.random_state, self.n_estimators), max(1, int(np.sqrt(X.shape[1])))
        self.trees_ = forest.grow(
            splits.SortedColumns.of(X, labels), seeds, sample_weight, tried, self.min_samples_leaf
        )
        return self

    def predict_proba(self, X: Any) -> Floats:
        if isinstance(self.trees_, RandomForestClassifier):
            return self.trees_.predict_proba(X)
        from modeling.classifiers import forest

        rows = sparse.csr_array(X, dtype=np.float32)
        starts, features = rows.indptr.astype(np.intp), rows.indices.astype(np.intp)
        return forest.summed_shares(self.trees_, starts, features, rows.data, rows.shape[1]) / self.n_estimators

    def predict(self, X: Any) -> Any:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class AdaBoost(ClassifierMixin, BaseEstimator):
    """SAMME over stumps. Where no stump beats chance, it scores everyone alike."""

    def __init__(self, n_estimators: int = 50, random_state: int | None = None) -> None:
        self.n_estimators, self.random_state = n_estimators, random_state

    def fit(self, X: Any, y: Any, sample_weight: Floats | None = None) -> Self:
        from modeling.classifiers import splits

        _require_finite(X)
        self.classes_, labels = np.unique(y, return_inverse=True)
        columns, sorted_columns, self.stumps_ = _columns(X), splits.SortedColumns.of(X, labels), []
        root, random = splits.Node.empty(len(y), len(self.classes_)), np.random.RandomState(0)
        weights = np.ones(len(y)) if sample_weight is None else np.array(sample_weight, dtype=float)
        for seed in _seeds(self.random_state, self.n_estimators):
            weights = np.maximum(weights / weights.sum(), np.finfo(float).eps)
            root.weights[:-1], root.totals[:] = weights, np.bincount(labels, weights)
            column, threshold = splits.best_stump(sorted_columns, root)
            if column < 0:
                random.seed(seed)  # much quicker than making a new generator
                stump = _Stump.after_a_tie(columns, labels, weights, random)
            else:
                stump = _Stump.at(column, threshold, columns, labels, weights)
            wrong = stump.votes(columns) != labels
            error = (wrong * weights).sum() / weights.sum()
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
