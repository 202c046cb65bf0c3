"""The confusion matrix, and the rates that follow from it."""

from typing import Any

import numpy as np

from modeling.arrays import Floats, Integers
from modeling.records.estimate import UNKNOWN, Estimate, estimate
from modeling.statistics.auc import Auc

DRAWS = 4000


def confusion(y: Integers, decided: Integers, classes: int) -> Integers:
    """Rows are true classes and columns are decisions."""
    return np.bincount(y * classes + decided, minlength=classes**2).reshape(classes, classes)


def clustering(correct: np.ndarray, cv_group: Integers) -> float:
    """How many times the variance of accuracy grows because relatives are right or wrong together."""
    error = correct - correct.mean()
    return max(1.0, float((np.bincount(cv_group, error) ** 2).sum() / (error**2).sum())) if error.any() else 1.0


class Rates:
    """Intervals come from Jeffreys' posterior for each row of the matrix, whose counts are first divided by
    `design_effect`, the factor by which cross-validation and families inflate variance."""

    def __init__(self, matrix: Any, design_effect: float) -> None:
        self.matrix, self.design_effect = np.asarray(matrix, dtype=float), design_effect
        classes = len(self.matrix)
        prior = np.where(np.eye(classes), 0.5, 0.5 / (classes - 1))
        drawn = np.random.default_rng(0).gamma(self.matrix / design_effect + prior, size=(DRAWS, classes, classes))
        drawn *= self.matrix.sum(axis=1, keepdims=True) / drawn.sum(axis=2, keepdims=True)
        cells = np.concatenate((self.matrix[None], drawn))  # the observed matrix, then the draws
        right, true, decided = np.diagonal(cells, axis1=1, axis2=2), cells.sum(axis=2), cells.sum(axis=1)
        total = true.sum(axis=1, keepdims=True)
        with np.errstate(invalid="ignore"):
            self.each = {
                "sensitivity": right / true,
                "specificity": 1 - (decided - right) / (total - true),
                "precision": right / decided,
                "f1": 2 * right / (true + decided),
            }
            self.accuracy = right.sum(axis=1) / total[:, 0]

    def overall(self) -> dict[str, Estimate]:
        """Of the cases; with more than two classes, the mean over classes."""
        two = len(self.matrix) == 2
        rates = {name: values[:, 1] if two else values.mean(axis=1) for name, values in self.each.items()}
        rates = {"balanced_accuracy": self.each["sensitivity"].mean(axis=1), **rates, "accuracy": self.accuracy}
        return {name: _estimate(values) for name, values in rates.items()}

    def of_class(self, label: int) -> dict[str, Estimate]:
        return {name: _estimate(values[:, label]) for name, values in self.each.items()}

    def predictive_values(self, label: int, prevalence: float) -> dict[str, Estimate]:
        """Where this share of people is of the class: how often a decision for it, and against it, is right."""
        hit, pass_over = self.each["sensitivity"][:, label], self.each["specificity"][:, label]
        with np.errstate(invalid="ignore"):
            positive = hit * prevalence / (hit * prevalence + (1 - pass_over) * (1 - prevalence))
            negative = pass_over * (1 - prevalence) / (pass_over * (1 - prevalence) + (1 - hit) * prevalence)
        return {"positive": _estimate(positive), "negative": _estimate(negative)}


def held_out_rates(y: Integers, decided: Integers, cv_group: Integers, ranked: Auc, classes: int) -> Rates:
    """Of cross-validated decisions, from the models whose AUC is given."""
    matrix = confusion(y, decided, classes)
    return Rates(matrix, ranked.inflation(ranked.value) * clustering(decided == y, cv_group))


def _estimate(values: Floats) -> Estimate:
    return estimate(values[0], *np.nanquantile(values[1:], [0.025, 0.975])) if np.isfinite(values[0]) else UNKNOWN
