"""Means over participants, and tests of their differences. Relatives are not counted as independent."""

import numpy as np
from scipy import stats

from modeling.arrays import Floats, Integers
from modeling.records.estimate import UNKNOWN, Estimate, estimate
from studies.exports.masking import SMALLEST_SHOWN


class Mean:
    """Of a rate, among the people who have one. It is unknown if they are too few to be shown."""

    def __init__(self, values: Floats, cv_group: Integers) -> None:
        known = np.isfinite(values)
        _, owner = np.unique(cv_group[known], return_inverse=True)
        self.cv_groups = int(owner.max(initial=-1)) + 1
        self.known = bool(known.sum() >= SMALLEST_SHOWN and self.cv_groups > 1)
        if self.known:
            self.value = float(values[known].mean())
            residuals = np.bincount(owner, values[known] - self.value)
            self.variance = float((residuals**2).sum() * self.cv_groups / (self.cv_groups - 1) / known.sum() ** 2)

    def interval(self) -> Estimate:
        if not self.known:
            return UNKNOWN
        reach = stats.t.ppf(0.975, self.cv_groups - 1) * np.sqrt(self.variance)
        return estimate(self.value, max(self.value - reach, 0), self.value + reach)


def welch(first: Mean, second: Mean) -> tuple[float, float] | None:
    """Welch's t and its two-sided p. None if either mean is unknown, or nobody differs."""
    if not (first.known and second.known and (variance := first.variance + second.variance) > 1e-24):
        return None
    freedom = variance**2 / sum(each.variance**2 / (each.cv_groups - 1) for each in (first, second))
    t = (first.value - second.value) / np.sqrt(variance)
    return float(t), float(2 * stats.t.sf(abs(t), freedom))


def holm(p: list[float]) -> list[float]:
    """Each p, adjusted for having made all these tests."""
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(np.array(p)[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1).tolist()
