"""ROC, precision-recall and calibration curves. They lie on fixed grids or in bins, so no point is a person."""

from typing import Any

import numpy as np
from scipy.stats import beta

from modeling.evaluation.auc import Block, estimate, fold_weight
from modeling.representations.columns import Floats, Integers

GRID = np.linspace(0, 1, 51)
RESAMPLES = 200
FEWEST_IN_BIN = 10


def ranking_curves(
    blocks: list[Block], case: np.ndarray, label: int, unit: Integers, inflation: float
) -> dict[str, Any]:
    """The folds' ROC curves averaged, and precision against recall as they imply it at the cohort's prevalence.

    Bands come from reweighting units at random, with the variance that cross-validation adds.
    """
    rng = np.random.default_rng(0)
    drawn = rng.gamma(1 / inflation, inflation, size=(RESAMPLES, unit.max() + 1)) + 1e-9
    weights = np.vstack((np.ones(unit.max() + 1), drawn))
    hits, alarms = np.zeros((2, RESAMPLES + 1, len(GRID)))
    total = 0.0
    for people, scores in blocks:
        is_case = case[people]
        if is_case.any() and not is_case.all():
            order = np.argsort(-scores[:, label], kind="stable")
            steps = np.flatnonzero(np.diff(scores[order, label], append=-np.inf))
            ranked = weights[:, unit[people[order]]]
            true, false = (_cumulative(ranked * side)[:, [0, *steps + 1]] for side in (is_case[order], ~is_case[order]))
            weight = fold_weight(is_case.sum(), (~is_case).sum())
            hits += weight * np.array([np.interp(GRID + 1e-9, x, y) for x, y in zip(false, true, strict=True)])
            alarms += weight * np.array([np.interp(GRID - 1e-9, y, x) for x, y in zip(false, true, strict=True)])
            total += weight
    if not total:
        return {}
    prevalence = case[np.unique(np.concatenate([people for people, _ in blocks]))].mean()
    precision = GRID[1:] * prevalence / (GRID[1:] * prevalence + alarms[:, 1:] / total * (1 - prevalence))
    return {
        "roc": _band(GRID, hits / total),
        "precision_recall": _band(GRID[1:], precision),
        "prevalence": float(prevalence),
    }


def calibration(probability: Floats, case: np.ndarray, inflation: float) -> dict[str, Any]:
    bins = []
    for members in np.array_split(np.argsort(probability, kind="stable"), np.clip(len(case) // FEWEST_IN_BIN, 1, 8)):
        cases, others = case[members].sum() / inflation, (~case[members]).sum() / inflation
        observed = estimate(case[members].mean(), *beta.ppf([0.025, 0.975], cases + 0.5, others + 0.5))
        bins.append({"predicted": float(probability[members].mean()), "observed": observed, "people": len(members)})
    return {"bins": bins, "brier": float(np.mean((probability - case) ** 2)), "brier_of_base_rate": float(case.var())}


def _cumulative(weights: Floats) -> Floats:
    sums = np.cumsum(np.pad(weights, ((0, 0), (1, 0))), axis=1)
    return sums / sums[:, -1:]


def _band(x: Floats, curves: Floats) -> dict[str, list[float]]:
    low, high = np.quantile(curves[1:], [0.025, 0.975], axis=0)
    lines = {"x": x, "y": curves[0], "low": np.minimum(low, curves[0]), "high": np.maximum(high, curves[0])}
    return {name: line.round(4).tolist() for name, line in lines.items()}
