"""Fisher's linear discriminant, and stepwise selection for it that leaves each unit out without refitting."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.covariance import ledoit_wolf

from modeling.arrays import Floats, Integers, membership
from modeling.classifiers.base import Classifier
from modeling.classifiers.standardise import Standardise

# Added to the within-class variance of standardised features. Constant and collinear features then change nothing,
# and one that separates the classes perfectly gets a large weight where it would get an undefined one.
RIDGE = 1e-9
# With fewer, the covariance is nearly singular, and no threshold carries over from one fold's scores to another's.
ROWS_A_FEATURE = 2
# The same holds where a feature happens not to vary within the classes, so that only RIDGE sets the scores' scale.
# Such scores are scaled down to those of classes that are clearly apart. Both figures are gaps in log odds.
DEGENERATE, CLEAR = 1e6, 25


def _class_means(X: Floats, y: Integers) -> tuple[Floats, Floats]:
    sizes = np.bincount(y).astype(float)
    return (y == np.arange(len(sizes))[:, None]) @ X / sizes[:, None], sizes


class Fisher(ClassifierMixin, BaseEstimator):
    """Classes share one covariance, which is shrunk if rows are few. Their priors are their shares of the rows."""

    def fit(self, X: Floats, y: Integers) -> Self:
        self.classes_, labels = np.unique(y, return_inverse=True)
        self.standardise_ = Standardise(unit_rows=False).fit(X)
        Z = self.standardise_.transform(X)
        means, sizes = _class_means(Z, labels)
        within = Z - means[labels]
        covariance = within.T @ within / len(Z)
        if len(Z) < ROWS_A_FEATURE * Z.shape[1]:
            covariance = ledoit_wolf(within, assume_centered=True)[0]
        self.weights_ = np.linalg.solve(covariance + RIDGE * np.eye(Z.shape[1]), means.T)
        separation = np.ptp(means @ self.weights_, axis=0).max()
        if separation > DEGENERATE:
            self.weights_ *= CLEAR / separation
        self.offsets_ = np.log(sizes / len(Z)) - np.einsum("cf,fc->c", means, self.weights_) / 2
        return self

    def decision_function(self, X: Floats) -> Floats:
        """One column a class."""
        return self.standardise_.transform(X) @ self.weights_ + self.offsets_

    def predict(self, X: Floats) -> NDArray[Any]:
        return self.classes_[self.decision_function(X).argmax(axis=1)]


class LeftOut:
    """The discriminants that each leave one unit out, grown together one feature at a time.

    Leaving a unit out is a low-rank change to the within-class scatter. Each unit keeps a partial Cholesky factor
    of its own scatter, so trying every further feature on every row costs one pass over the data.
    """

    def __init__(self, X: Floats, y: Integers, cv_group: Integers) -> None:
        Z = Standardise(unit_rows=False).fit(X).transform(X)
        means, sizes = _class_means(Z, y)
        self.owner = np.unique(cv_group, return_inverse=True)[1]
        cv_groups, classes = self.owner.max() + 1, len(sizes)
        self.within, self.members = Z - means[y], membership(self.owner, cv_groups)
        cell = self.owner * classes + y
        remaining = sizes - np.bincount(cell, minlength=cv_groups * classes).reshape(cv_groups, classes)
        self.sums = (membership(cell, cv_groups * classes) @ self.within).reshape(cv_groups, classes, -1)
        self.shifts = self.sums / np.maximum(remaining, 1)[:, :, None]  # how far each class's mean moves
        self.rows = remaining.sum(axis=1)[:, None]
        squares = self.within**2
        scatter = squares.sum(axis=0) - self.members @ squares - (self.sums * self.shifts).sum(axis=1)
        self.variances = np.maximum(scatter / self.rows, 0) + RIDGE  # what the chosen features leave unexplained
        self.gaps = Z[:, None, :] - (means - self.shifts)[self.owner]  # from each row to each mean, likewise
        with np.errstate(divide="ignore"):
            self.scores = np.log(remaining / self.rows)[self.owner]
        self.factors: list[Floats] = []

    def decisions(self) -> Integers:
        """Rows × features: each row's class, if that feature were added."""
        return (self.scores[:, :, None] - self.gaps**2 / (2 * self.variances[self.owner, None, :])).argmax(axis=1)

    def add(self, feature: int) -> None:
        products = self.within * self.within[:, [feature]]
        moved = np.einsum("uc,ucf->uf", self.sums[:, :, feature], self.shifts)
        covariances = (products.sum(axis=0) - self.members @ products - moved) / self.rows
        for earlier in self.factors:
            covariances -= earlier * earlier[:, [feature]]
        spread = np.sqrt(self.variances[:, [feature]])
        factor, whitened = covariances / spread, self.gaps[:, :, feature] / spread[self.owner]
        self.scores = self.scores - whitened**2 / 2
        self.gaps = self.gaps - whitened[:, :, None] * factor[self.owner, None, :]
        self.variances = np.maximum(self.variances - factor**2, RIDGE)
        self.factors.append(factor)


def stepwise(X: Floats, y: Integers, cv_group: Integers, most: int, *, early_stop: bool = True) -> list[int]:
    """Columns in the order of their entry. Each most raises the accuracy with every unit left out in turn.

    Ties go to the higher balanced accuracy, then to the earlier column. The first always enters, so there is a model.
    """
    models, weights = LeftOut(X, y, cv_group), 1 / np.bincount(y)[y]
    chosen: list[int] = []
    reached = -1
    while len(chosen) < min(most, X.shape[1]):
        right = models.decisions() == y[:, None]
        # A feature that is constant, or follows from those chosen, has nothing to add.
        counts = np.where(np.abs(models.gaps).max(axis=(0, 1)) > 1e-6, right.sum(axis=0), -1)
        counts[chosen] = -2
        best = int(np.lexsort((-(weights @ right).round(9), -counts))[0])
        if chosen and early_stop and counts[best] <= reached:
            break
        chosen.append(best)
        reached = counts[best]
        models.add(best)
    return chosen


FISHER = Classifier("lda", "Linear discriminant", lambda _: Fisher(), weighted=False)
