"""One ridge regression on several parts side by side, which is a ridge on the weighted sum of their linear kernels.

It is solved by conjugate gradients, for all inner folds and penalties at once. No kernel is ever built, so time and
memory grow in proportion to the cohort.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg, sparse

from modeling.arrays import Floats, Integers

SCREENING_PENALTY = 2.0  # with which each part is tried alone
PENALTIES = (1.0, 0.3, 4.0)  # for rows of unit length; the first wins a tie
# A part's weight is its prior × (r² + DOUBT / people), where r is its own inner correlation with the outcome. In a
# small cohort r² is mostly noise, and the weights stay near the priors.
DOUBT = 1.5
TOLERANCE, INNER_TOLERANCE, MOST_STEPS = 3e-3, 2e-2, 200


@dataclass(frozen=True)
class Weights:
    """A fitted part's contribution to the scores. With two classes it has one row, which is towards the cases."""

    coef_: Floats
    intercept_: Floats
    two_classes: bool

    def scores(self, X: Any) -> Floats:
        scores = X @ self.coef_.T + self.intercept_
        return np.hstack((-scores, scores)) if self.two_classes else scores


class Part:
    """The features of those people who have any, centred on their mean and scaled to unit variance in all.

    Whoever lacks the part stands at that mean, so that lacking it says nothing.
    """

    def __init__(self, X: Any, rows: Integers) -> None:
        self.X, self.rows = X.astype(np.float32), rows
        self.mean = np.asarray(X.mean(axis=0), dtype=np.float32).ravel()
        squares = (X.data if sparse.issparse(X) else X) ** 2
        self.variance = float(squares.sum() / len(rows) - self.mean @ self.mean)
        if self.variance < 1e-5 * squares.sum() / len(rows) or not self.variance:
            raise ValueError("it has no values that differ between people")

    def weights(self, dual: Any) -> Any:
        own = dual[self.rows]
        return (self.X.T @ own - np.outer(self.mean, own.sum(axis=0))) / np.float32(self.variance)

    def kernel_times(self, dual: Any) -> Any:
        weights, product = self.weights(dual), np.zeros_like(dual)
        product[self.rows] = self.X @ weights - self.mean @ weights
        return product


@dataclass(frozen=True)
class JointFit:
    shares: Floats  # of the parts, summing to 1
    penalty: float
    dual: Floats  # people × targets
    scores: Floats
    inner_scores: Floats  # people × targets, each from a fit that had not seen them
    inner_correlation: float


def fit_jointly(parts: Sequence[Part], priors: Floats, targets: Floats, nuisance: Floats, fold: Integers) -> JointFit:
    """`nuisance` has a column for each direction, the constant among them, that the fit need not explain."""
    training = fold != np.unique(fold)[:, None]
    inner, whole = _Problem(targets, nuisance, training), _Problem(targets, nuisance, np.ones((1, len(fold)), bool))
    shares = priors / priors.sum()
    if len(parts) > 1:
        alone = np.array([inner.correlations(part.kernel_times, (SCREENING_PENALTY,))[1][0] for part in parts])
        shares = shares * (np.maximum(alone, 0) ** 2 + DOUBT / len(fold))
        shares /= shares.sum()

    def kernel_times(dual: Any) -> Any:
        return sum(np.float32(share) * part.kernel_times(dual) for share, part in zip(shares, parts, strict=True))

    scores, correlations = inner.correlations(kernel_times, PENALTIES)
    best = int(np.argmax(correlations.round(3)))
    dual = whole.solve(kernel_times, (PENALTIES[best],), TOLERANCE)[:, 0, 0]
    return JointFit(
        shares,
        PENALTIES[best],
        dual,
        kernel_times(dual).astype(float),
        scores[:, best].astype(float),
        float(correlations[best]),
    )


def best_scale(scores: Floats, targets: Floats) -> float:
    """The factor that brings held-out predictions closest to a score, since the grid of penalties is coarse."""
    return float(np.clip((scores * targets).sum() / max((scores**2).sum(), 1e-12), 0.02, 2))


class _Problem:
    """Arrays of dual coefficients are people × folds × penalties × targets."""

    def __init__(self, targets: Floats, nuisance: Floats, training: np.ndarray) -> None:
        self.targets, self.nuisance, self.training = targets, nuisance, training
        self.bases = [linalg.orth(nuisance * own[:, None], 1e-8).astype(np.float32) for own in training]

    def correlations(self, kernel_times: Callable[[Any], Any], penalties: Sequence[float]) -> tuple[Any, Floats]:
        """For each penalty, everyone's held-out scores, and their correlation with the targets beyond the nuisance."""
        dual = self.solve(kernel_times, penalties, INNER_TOLERANCE)
        everywhere = kernel_times(dual.reshape(len(dual), -1)).reshape(dual.shape)
        scores = everywhere[np.arange(len(dual)), self.training.argmin(axis=0)]
        basis = linalg.orth(self.nuisance, 1e-8)
        own = scores - np.tensordot(basis, np.tensordot(basis.T, scores, 1), 1)
        wanted = self.targets - basis @ (basis.T @ self.targets)
        lengths = np.sqrt((own**2).sum(axis=(0, 2)) * (wanted**2).sum())
        return scores, np.einsum("ipt,it->p", own, wanted) / np.maximum(lengths, 1e-12)

    def solve(self, kernel_times: Callable[[Any], Any], penalties: Sequence[float], tolerance: float) -> Any:
        people, targets = self.targets.shape
        shape = (people, len(self.bases), len(penalties), targets)
        penalty = np.array(penalties, dtype=np.float32)[:, None]
        residual = self._projected(np.broadcast_to(self.targets[:, None, None], shape).astype(np.float32))
        dual, direction, error = np.zeros_like(residual), residual.copy(), (residual**2).sum(axis=0)
        enough = tolerance**2 * error
        for _ in range(MOST_STEPS):
            if not (unfinished := error > enough).any():
                break
            image = self._projected(kernel_times(direction.reshape(people, -1)).reshape(shape)) + penalty * direction
            step = np.divide(error, (direction * image).sum(axis=0), out=np.zeros_like(error), where=unfinished)
            dual += step * direction
            residual -= step * image
            error, before = (residual**2).sum(axis=0), error
            direction = residual + np.divide(error, before, out=np.zeros_like(error), where=unfinished) * direction
        return dual

    def _projected(self, values: Any) -> Any:
        """In each fold, onto its training people, and clear of the nuisance."""
        projected = np.empty(values.shape, dtype=np.float32)
        for fold, (own, basis) in enumerate(zip(self.training, self.bases, strict=True)):
            columns = values[:, fold].reshape(len(own), -1) * own[:, None]
            projected[:, fold] = (columns - basis @ (basis.T @ columns)).reshape(values[:, fold].shape)
        return projected
