"""AUC over folds, with intervals over participants.

People are compared only within a fold, since scores of different models do not share a scale. docs/evaluation.md
describes the intervals, and benchmarks/coverage.py measures them.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq

from modeling.arrays import Floats, Integers
from modeling.records.estimate import UNKNOWN, Estimate, Z, estimate

Block = tuple[Integers, Floats]  # people whom one model scored, and their scores for each class

# In cross-validation each person also shapes the models that score the others, which multiplies the variance. The
# weaker the signal, the more of each model is this shared noise. Both factors come from simulation.
INFLATION_AT_CHANCE, INFLATION_AT_CEILING = 2.25, 1.0
# What the data say of a variance or a correlation is weighed against this many people's worth of the usual value.
PRIOR_PEOPLE = 0.25


def classes_ranked(classes: int) -> range:
    """With two classes, ranking the cases says everything."""
    return range(1 if classes == 2 else 0, classes)


def placements(scores: Floats, others: Floats) -> Floats:
    """For each score, the share of the others that it beats. Ties count half."""
    ordered = np.sort(others)
    return (np.searchsorted(ordered, scores, "left") + np.searchsorted(ordered, scores, "right")) / (2 * len(ordered))


def fold_auc(scores: Floats, y: Integers) -> float:
    """With more than two classes, the mean of each against the rest. NaN if there is no pair to compare."""
    masks = [(label, y == label) for label in classes_ranked(scores.shape[1])]
    each = [placements(scores[m, k], scores[~m, k]).mean() for k, m in masks if m.any() and not m.all()]
    return float(np.mean(each)) if each else np.nan


def fold_weight(cases: int, controls: int) -> float:
    """Inversely proportional to the variance of the fold's AUC at chance."""
    return cases * controls / (cases + controls)


@dataclass(frozen=True)
class Auc:
    value: float
    influence: Floats  # each unit's share of the value's error (DeLong)
    standing: Floats  # how far each person ranks above their own class
    sizes: list[tuple[float, float]]  # for each class that is ranked: how many people's worth it is, and the rest
    crossed: bool  # whether the scored people were also trained on, in other folds
    compared: np.ndarray  # a mask of those who were in some pair
    inflation_at_chance: float = INFLATION_AT_CHANCE

    @property
    def all_tied(self) -> bool:
        return self.value == 0.5 and not self.influence.any()

    @property
    def prior_variance(self) -> float:
        """The measured variance says little when few pairs are out of order."""
        return self._usual_variance(0.5) * PRIOR_PEOPLE / min(min(pair) for pair in self.sizes)

    def at_chance(self) -> "Auc":
        return replace(self, value=0.5, influence=np.zeros_like(self.influence))

    def inflation(self, truth: float) -> float:
        strength, most = max(0.0, 2 * truth - 1) ** 3, self.inflation_at_chance
        return most + (INFLATION_AT_CEILING - most) * strength if self.crossed else 1.0

    def interval(self) -> Estimate:
        """All true values from which this one lies within 1.96 standard errors, as in Wilson's interval."""
        if self.all_tied:
            return estimate(0.5, 0.5, 0.5)
        prior = self.prior_variance
        correction = (self.influence @ self.influence + prior) / (self._usual_variance(self.value) + prior)

        def excess(truth: float) -> float:
            variance = self._usual_variance(truth) * correction * self.inflation(truth)
            return float(abs(self.value - truth) - Z * np.sqrt(variance))

        inside = min(max(self.value, 1e-9), 1 - 1e-9)
        low = brentq(excess, 0, inside) if self.value > 1e-9 else 0
        high = brentq(excess, inside, 1) if self.value < 1 - 1e-9 else 1
        return estimate(self.value, low, high)

    def _usual_variance(self, truth: float) -> float:
        """Hanley and McNeil's, in Newcombe's symmetric form."""
        shape = (1 - truth) / (2 - truth) + truth / (1 + truth)
        each = [truth * (1 - truth) * (1 + ((m + n) / 2 - 1) * shape) / (m * n) for m, n in self.sizes]
        return float(np.mean(each)) / max(1, len(each) - 1)


def auc(
    blocks: list[Block], y: Integers, cv_group: Integers, labels: Iterable[int] | None = None, crossed: bool = True
) -> Auc | None:
    """The weighted mean of the folds' AUCs. None if no fold holds a pair to compare."""
    values, influences, sizes = [], [], []
    standing, compared = np.zeros(len(y)), np.zeros(len(y), dtype=bool)
    for label in classes_ranked(int(y.max()) + 1) if labels is None else labels:
        share, placed = np.zeros((2, len(y)))
        for people, scores in blocks:
            case = y[people] == label
            if case.any() and not case.all():
                cases, controls = scores[case, label], scores[~case, label]
                weight = fold_weight(len(cases), len(controls)) / np.where(case, len(cases), len(controls))
                share[people] += weight
                placed[people[case]] += weight[case] * placements(cases, controls)
                placed[people[~case]] += weight[~case] * (1 - placements(controls, cases))
                standing[people[case]] += placements(cases, cases) - 0.5
                standing[people[~case]] -= placements(controls, controls) - 0.5
        if share.any():
            values.append(placed.sum() / share.sum())
            influences.append(np.bincount(cv_group, placed - values[-1] * share) * 2 / share.sum())
            sizes.append((_effective_size(share[y == label]), _effective_size(share[y != label])))
            compared |= share > 0
    if not values:
        return None
    influence = np.mean(influences, axis=0)
    influence[np.abs(influence) < 1e-14] = 0
    return Auc(round(float(np.mean(values)), 12), influence, standing, sizes, crossed, compared)


def _effective_size(weights: Floats) -> float:
    """Kish's: how many people of equal weight would be as informative."""
    return round(float(weights.sum() ** 2 / (weights @ weights)), 9)


def interval(ranked: Auc | None) -> Estimate:
    return ranked.interval() if ranked else UNKNOWN


def difference(first: Auc, second: Auc) -> Estimate:
    """First minus second, on the same people: the two intervals combined through their correlation (Newcombe)."""
    a, b, prior = first.interval(), second.interval(), first.prior_variance
    lengths = float(np.linalg.norm(first.standing) * np.linalg.norm(second.standing))
    usual = first.standing @ second.standing / lengths if lengths else 0.0
    variances = [each.influence @ each.influence + prior for each in (first, second)]
    correlation = (first.influence @ second.influence + usual * prior) / np.sqrt(np.prod(variances))

    def reach(one: float, other: float) -> float:
        # Newcombe has `one - other` for `unequal`, by which two equal runs with skewed intervals would seem to differ.
        unequal = ((a["high"] - a["low"]) - (b["high"] - b["low"])) / 2 if correlation > 0 else one - other
        return float(np.sqrt(max((1 - correlation) * (one**2 + other**2) + correlation * unequal**2, 0)))

    value = first.value - second.value
    below = reach(a["value"] - a["low"], b["high"] - b["value"])
    above = reach(a["high"] - a["value"], b["value"] - b["low"])
    return estimate(value, value - below, value + above)


def within(blocks: Iterable[Block], chosen: np.ndarray) -> list[Block]:
    """The same folds, with only the chosen people."""
    return [(people[chosen[people]], scores[chosen[people]]) for people, scores in blocks]
