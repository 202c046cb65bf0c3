"""Five Bayesian classifiers, which differ in how they estimate the density of the features within a class."""

from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.covariance import ledoit_wolf_shrinkage
from sklearn.utils.validation import check_is_fitted, validate_data

from modeling.arrays import Floats, Integers, dense
from modeling.classifiers.base import Classifier
from modeling.classifiers.standardise import Standardise

LEAST_VARIANCE = 1e-3  # of a feature's variance over all classes
LEAST_COMPONENT_VARIANCE = 0.05  # a component can otherwise collapse onto one speaker
LEAST_SHRINKAGE = 0.05


class _Bayesian(ClassifierMixin, BaseEstimator):
    """Priors are the classes' shares of the weight. Features are standardised, and a missing one counts as the mean."""

    def fit(self, X: Any, y: Any, sample_weight: Floats | None = None) -> Self:
        X, y = validate_data(self, dense(X), y, ensure_all_finite="allow-nan")
        self.classes_, label = np.unique(y, return_inverse=True)
        weights = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight, dtype=float)
        self.priors_ = np.bincount(label, weights) / weights.sum()
        self.standardise_ = Standardise(unit_rows=False).fit(X)
        X = self.standardise_.transform(X)
        shares = [weights * (label == number) / weights[label == number].sum() for number in range(len(self.classes_))]
        self._prepare(X, np.array(shares))
        self.densities_ = [self._estimate(X[share > 0], share[share > 0]) for share in shares]
        return self

    def predict_joint_log_proba(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = self.standardise_.transform(validate_data(self, dense(X), reset=False, ensure_all_finite="allow-nan"))
        return np.column_stack([self._log_density(X, each) for each in self.densities_]) + np.log(self.priors_)

    def predict_proba(self, X: Any) -> Floats:
        return softmax(self.predict_joint_log_proba(X), axis=1)

    def predict(self, X: Any) -> Any:
        best = self.predict_joint_log_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _prepare(self, X: Floats, shares: Floats) -> None:
        """Learn what the classes have in common. `shares` has a row of weights for each, which sums to one."""

    def _estimate(self, X: Floats, weights: Floats) -> Any:
        raise NotImplementedError

    def _log_density(self, X: Floats, density: Any) -> Floats:
        raise NotImplementedError


class _Histograms(_Bayesian):
    """Each feature has its own histogram, with one row added to every bin."""

    edges_: Floats  # inner edges × features

    def _bins(self, X: Floats) -> Integers:
        return (X[:, None, :] > self.edges_).sum(axis=1)

    def _estimate(self, X: Floats, weights: Floats) -> Floats:
        bins, count = self._bins(X), len(self.edges_) + 1
        shares = np.array([weights @ (bins == number) for number in range(count)])
        return np.log((shares * len(X) + 1) / (len(X) + count))

    def _log_density(self, X: Floats, density: Floats) -> Floats:
        return np.take_along_axis(density, self._bins(X), axis=0).sum(axis=1)


class UniformBins(_Histograms):
    """Bins of equal width over the training range. The outer ones reach to infinity."""

    def __init__(self, bins: int = 5) -> None:
        self.bins = bins

    def _prepare(self, X: Floats, shares: Floats) -> None:
        self.edges_ = np.linspace(X.min(axis=0), X.max(axis=0), self.bins + 1)[1:-1]


class OptimalThreshold(_Histograms):
    """Two bins, cut where the feature alone best separates the classes."""

    def _prepare(self, X: Floats, shares: Floats) -> None:
        order = np.argsort(X, axis=0, kind="stable")
        ordered = np.take_along_axis(X, order, axis=0)
        below = np.cumsum(shares[:, order], axis=1)[:, :-1]
        right = np.where(np.diff(ordered, axis=0) > 0, below.max(axis=0) + (1 - below).max(axis=0), 0)
        middles = (ordered[1:] + ordered[:-1]) / 2
        self.edges_ = np.take_along_axis(middles, right.argmax(axis=0)[None], axis=0)


def _unbiased(weights: Floats) -> float:
    """n / (n − 1), for unequal weights."""
    return 1 / max(1 - float(weights @ weights), 1e-12)


def _log_normal(X: Floats, mean: Floats, variance: Floats) -> Floats:
    return -0.5 * ((X - mean) ** 2 / variance + np.log(2 * np.pi * variance)).sum(axis=-1)


class NaiveGaussian(_Bayesian):
    def _estimate(self, X: Floats, weights: Floats) -> tuple[Floats, Floats]:
        mean = weights @ X
        return mean, np.maximum(weights @ (X - mean) ** 2 * _unbiased(weights), LEAST_VARIANCE)

    def _log_density(self, X: Floats, density: tuple[Floats, Floats]) -> Floats:
        return _log_normal(X, *density)


class DiagonalMixture(_Bayesian):
    """Fitted by EM, from equal slices along the class's first principal axis. scikit-learn's takes no weights."""

    def __init__(self, components: int = 2, iterations: int = 100) -> None:
        self.components, self.iterations = components, iterations

    def _estimate(self, X: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
        count, centred = min(self.components, len(X)), X - weights @ X
        ranks = np.argsort(np.argsort(centred @ np.linalg.svd(centred, full_matrices=False)[2][0]))
        belonging, before = np.eye(count)[ranks * count // len(X)].T, -np.inf
        for _ in range(self.iterations):
            mass = belonging * weights + 1e-12
            shares = mass.sum(axis=1, keepdims=True)
            means = mass @ X / shares
            mixture = (shares, means, np.maximum(mass @ X**2 / shares - means**2, LEAST_COMPONENT_VARIANCE))
            joint = self._joint(X, *mixture)
            total = np.logaddexp.reduce(joint, axis=0)
            if weights @ total - before < 1e-3:
                break
            belonging, before = np.exp(joint - total), weights @ total
        return mixture

    def _joint(self, X: Floats, shares: Floats, means: Floats, variances: Floats) -> Floats:
        return np.log(shares) + _log_normal(X, means[:, None], variances[:, None])

    def _log_density(self, X: Floats, density: tuple[Floats, Floats, Floats]) -> Floats:
        return np.logaddexp.reduce(self._joint(X, *density), axis=0)


class FullGaussian(_Bayesian):
    """The covariance is shrunk towards a multiple of the identity, by Ledoit and Wolf's rule unless told how far."""

    def __init__(self, shrinkage: float | None = None) -> None:
        self.shrinkage = shrinkage

    def _estimate(self, X: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
        mean, shrinkage = weights @ X, self.shrinkage
        if shrinkage is None:
            shrinkage = max(ledoit_wolf_shrinkage(X), LEAST_SHRINKAGE) if len(X) > 2 else 1
        variances, axes = np.linalg.eigh(((X - mean).T * weights) @ (X - mean) * _unbiased(weights))
        return mean, axes, np.maximum((1 - shrinkage) * variances + shrinkage * variances.mean(), LEAST_VARIANCE)

    def _log_density(self, X: Floats, density: tuple[Floats, Floats, Floats]) -> Floats:
        mean, axes, variances = density
        return _log_normal(X @ axes, mean @ axes, variances)


ALL = (
    Classifier("gaussian", "Naive Gaussian", lambda _: NaiveGaussian()),
    Classifier("bins", "Uniform bins", lambda _: UniformBins(), {"bins": (5, 2, 3, 4, 6, 7, 8, 9, 10)}),
    Classifier("threshold", "Optimal threshold", lambda _: OptimalThreshold()),
    Classifier("mixture", "Gaussian mixture", lambda _: DiagonalMixture(), {"components": (2, 3)}),
    Classifier("multivariate", "Multivariate Gaussian", lambda _: FullGaussian()),
)
