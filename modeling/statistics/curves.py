"""ROC, precision-recall and calibration curves. They lie on fixed grids or in bins, so no point is a person."""

from typing import Any

import numpy as np
from scipy.stats import beta

from modeling.arrays import Floats
from modeling.records.estimate import estimate
from modeling.records.summary import Bin, CalibrationCurve
from modeling.statistics.auc import Block, fold_weight

GRID = np.linspace(0, 1, 51)
DRAWS = 1000
FEWEST_IN_BIN = 10


def ranking_curves(blocks: list[Block], case: np.ndarray, label: int, design_effect: float) -> Any:
    """The folds' ROC curves averaged, and precision against recall as they imply it at the cohort's prevalence.

    Bands come from Jeffreys' posterior for both rates at each point, on the number of people over `design_effect`.
    """
    hits, alarms = np.zeros((2, len(GRID)))
    total = 0.0
    for people, scores in blocks:
        if case[people].any() and not case[people].all():
            order = np.argsort(-scores[:, label], kind="stable")
            steps, ranked = np.flatnonzero(np.diff(scores[order, label], append=-np.inf)), case[people[order]]
            true, false = (np.append(0, np.cumsum(side)[steps]) / side.sum() for side in (ranked, ~ranked))
            weight = fold_weight(ranked.sum(), (~ranked).sum())
            hits += weight * np.interp(GRID + 1e-9, false, true)
            alarms += weight * np.interp(GRID - 1e-9, true, false)
            total += weight
    if not total:
        return {}
    scored = case[np.unique(np.concatenate([people for people, _ in blocks]))]
    rng, prevalence = np.random.default_rng(0), scored.mean()

    def drawn(rates: Floats, people: int) -> Floats:
        size = people / design_effect
        return rng.beta(rates * size + 0.5, (1 - rates).clip(0) * size + 0.5, size=(DRAWS, len(GRID)))

    def precision(false_alarms: Floats) -> Floats:
        return GRID[1:] * prevalence / (GRID[1:] * prevalence + false_alarms[..., 1:] * (1 - prevalence))

    hits, alarms, cases, controls = hits / total, alarms / total, scored.sum(), (~scored).sum()
    other_hits = drawn(np.interp(drawn(GRID, controls), GRID, hits), cases)
    other_alarms = drawn(np.interp(drawn(GRID, cases), GRID, alarms), controls)
    return {
        "roc": _band(GRID, hits, other_hits),
        "precision_recall": _band(GRID[1:], precision(alarms), precision(other_alarms)),
        "prevalence": float(prevalence),
    }


def calibration(probability: Floats, case: np.ndarray, design_effect: float) -> CalibrationCurve:
    bins: list[Bin] = []
    for members in np.array_split(np.argsort(probability, kind="stable"), np.clip(len(case) // FEWEST_IN_BIN, 1, 8)):
        cases, others = case[members].sum() / design_effect, (~case[members]).sum() / design_effect
        observed = estimate(case[members].mean(), *beta.ppf([0.025, 0.975], cases + 0.5, others + 0.5))
        bins.append({"predicted": float(probability[members].mean()), "observed": observed, "people": len(members)})
    return {"bins": bins, "brier": float(np.mean((probability - case) ** 2)), "brier_of_base_rate": float(case.var())}


def _band(x: Floats, y: Floats, draws: Floats) -> dict[str, list[float]]:
    low, high = np.quantile(draws, [0.025, 0.975], axis=0)
    lines = {"x": x, "y": y, "low": np.minimum(low, y), "high": np.maximum(high, y)}
    return {name: line.round(4).tolist() for name, line in lines.items()}
